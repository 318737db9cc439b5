// Streams of objects: from the user's iterables, and with a look at their first rows.

import { after, awaitedLater, deferred, type Wait } from '../base/async.js';
import { BadRow, type ObjectStream, type Put, ROWS_PER_TURN } from '../cells/object-sink.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { copyOf, isPlainObject } from '../keys/json.js';
import type { Peeked } from '../plan/bound.js';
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
  fail: (cause: unknown) => Wait,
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
    await fail(error);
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

/** The stream without its bad rows, each of which is reported before the next row is passed on. */
export function withoutBadRows(space: Workspace, rows: ObjectStream): ObjectStream {
  return (put) =>
    rows((row, context) => {
      if (!(row instanceof BadRow)) return put(row, context);
      row.report(space);
      return space.monitor.drained();
    });
}

/** The row's own members. One that throws when it is read still does. */
export function shallowCopy(row: object, { hasInvalid }: RowContext): Record<string, unknown> {
  return hasInvalid ? Object.defineProperties({}, Object.getOwnPropertyDescriptors(row)) : { ...row };
}

/** Runs the stream only as far as its first rows are asked for, and has it wait there. */
export function peeked(space: Workspace, stream: ObjectStream): Peeked {
  const held: Parameters<Put>[] = [];
  let [arrived, resumed] = [deferred(), deferred()];
  let ended: Promise<void> | undefined;
  let next: Put = (...row) => (held.push(row), arrived.resolve(), resumed.promise);
  space.own((reason) => resumed.reject(reason));

  async function holdOneMore(): Promise<boolean> {
    const { length } = held;
    if (length > 0) {
      // A source may reuse its object, so it goes on only past a row that can be copied.
      const [row, { hasInvalid }] = held[length - 1];
      if (typeof row !== 'object' || !row || !isPlainObject(row) || hasInvalid || length > EARLY_ROWS)
        return false;
      held[length - 1][0] = copyOf(row);
    }
    resumed.resolve();
    [arrived, resumed] = [deferred(), deferred()];
    ended ??= awaitedLater(space.use(() => stream((row, context) => next(row, context))));
    await Promise.race([arrived.promise, ended]);
    return held.length > length;
  }

  return {
    async first(isEnough) {
      for (let i = 0; i < held.length || (await holdOneMore()); i++) if (isEnough(held[i][0])) break;
      return held.map(([row]) => row);
    },
    async rows(put) {
      try {
        for (const row of held.splice(0)) await put(...row);
      } catch (error) {
        resumed.reject(error);
        throw error;
      }
      next = put;
      resumed.resolve();
      await ended;
    },
  };
}
