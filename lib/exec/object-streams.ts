// Streams of objects: from the user's iterables, and with a look at their first rows.

import { after, awaitedLater, deferred, type Wait } from '../base/async.js';
import { type ObjectStream, type Put, ROWS_PER_TURN } from '../cells/object-sink.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { copyOf, isPlainObject } from '../keys/json.js';
import type { Bound } from '../plan/bound.js';
import type { Source } from '../streams/pull.js';
import { EARLY_ROWS } from '../types/members.js';

export function isIterable(value: unknown): value is Source<unknown> & object {
  return (
    typeof value === 'object' && value !== null && (Symbol.asyncIterator in value || Symbol.iterator in value)
  );
}

/** `fail` takes what the source itself throws. */
export async function putEach(
  space: Workspace,
  source: Source<unknown>,
  put: (item: unknown) => Wait,
  fail: (cause: unknown) => void,
): Promise<void> {
  let isPutting = false;
  let count = 0;
  function next(item: unknown): Wait {
    isPutting = true;
    space.checkOpen();
    return ++count % ROWS_PER_TURN === 0 ? after(put(item), () => space.checkpoint()) : put(item);
  }
  try {
    if (Symbol.asyncIterator in source) {
      for await (const item of source) {
        const wait = next(item);
        if (wait) await wait;
        isPutting = false;
      }
    } else {
      for (const item of source) {
        const wait = next(item);
        if (wait) await wait;
        isPutting = false;
      }
    }
  } catch (error) {
    if (isPutting) throw error;
    fail(error);
  }
}

/** `file` is what messages call the source. */
export function numberedObjects(space: Workspace, source: Source<unknown>, file?: string): ObjectStream {
  let item = 0;
  return (put) =>
    putEach(
      space,
      source,
      (row) => put(row, { file, item: ++item }),
      (error) => {
        throw error;
      },
    );
}

/** Runs the stream until `isEnough`, and has it wait there. */
export async function peeked(
  space: Workspace,
  stream: ObjectStream,
  isEnough: (row: unknown) => boolean,
): Promise<NonNullable<Bound['resumed']>> {
  const held: Parameters<Put>[] = [];
  const [paused, resumed] = [deferred(), deferred()];
  let next: Put | undefined;
  function hold(row: unknown, context: RowContext): Wait {
    // A source may reuse its object, so it goes on only past a row that can be copied.
    const goesOn =
      typeof row === 'object' &&
      !!row &&
      isPlainObject(row) &&
      !context.hasInvalid &&
      held.length < EARLY_ROWS &&
      !isEnough(row);
    held.push([goesOn ? copyOf(row) : row, context]);
    return goesOn ? undefined : (paused.resolve(), resumed.promise);
  }
  space.own(resumed.reject);
  const ended = awaitedLater(space.use(() => stream((row, context) => (next ?? hold)(row, context))));
  await Promise.race([paused.promise, ended]);

  async function rows(put: Put): Promise<void> {
    try {
      for (const row of held.splice(0)) await put(...row);
    } catch (error) {
      resumed.reject(error);
      throw error;
    }
    next = put;
    resumed.resolve();
    await ended;
  }
  return { first: held.map(([row]) => row), rows };
}
