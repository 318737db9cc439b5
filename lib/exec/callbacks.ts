// The steps on objects, which call the user's functions one row at a time and in order.

import { after, awaitedLater, deferred, isThenable, type Wait } from '../base/async.js';
import { Mismatch } from '../base/errors.js';
import { Enough } from '../base/handoff.js';
import { type ObjectStream, type Put, setAside } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { MemberSelection } from '../formats/member-selection.js';
import type { Call } from '../plan/nodes.js';
import { callbackError } from '../plan/user-code.js';
import type { KeptCell } from '../types/kept.js';
import type { Selected } from '../types/names.js';
import { isIterable, putEach } from './object-streams.js';

type Calling = Pick<Call, 'op' | 'callback' | 'concurrency'>;

/** Takes what a callback gave for a row. */
type Deliver = (result: unknown, row: unknown, context: RowContext) => Wait;

function inTurn(space: Workspace, { op: owner, callback }: Calling, deliver: Deliver): Put {
  const fail = (cause: unknown, context: RowContext): void =>
    setAside(space, callbackError(owner, cause, placeIn(context)));
  return (row, context) => {
    let result: unknown;
    space.checkOpen();
    try {
      result = callback(row);
    } catch (cause) {
      return fail(cause, placeIn(context));
    }
    if (!isThenable(result)) return deliver(result, row, context);
    return Promise.resolve(result).then(
      (value) => deliver(value, row, context),
      (cause: unknown) => fail(cause, placeIn(context)),
    );
  };
}

/** Results and errors alike come in the order of the rows. */
async function concurrently(
  space: Workspace,
  rows: ObjectStream,
  calling: Calling,
  deliver: Deliver,
): Promise<void> {
  const { op: owner, callback, concurrency } = calling;
  const { default: pLimit } = await import('p-limit');
  const limit = pLimit(concurrency);
  const failure = deferred<never>();
  /** For each row under way, when its result has been delivered. */
  const delivered: Promise<void>[] = [];
  let hasFailed = false;

  async function finish(
    called: Promise<unknown>,
    previous: Wait,
    row: unknown,
    context: RowContext,
  ): Promise<void> {
    await previous;
    await called.then(
      (result) => deliver(result, row, context),
      (cause: unknown) => setAside(space, callbackError(owner, cause, placeIn(context))),
    );
  }

  const start: Put = (row, context) => {
    if (hasFailed) return failure.promise;
    const called = awaitedLater(limit(() => (space.checkOpen(), callback(row))));
    const finished = finish(called, delivered.at(-1), row, context);
    finished.catch((error: unknown) => {
      hasFailed = true;
      limit.clearQueue();
      failure.reject(error);
    });
    // Some rows wait their turn, so that one slow call does not idle the others.
    return delivered.push(finished) > 2 * concurrency ? delivered.shift() : undefined;
  };
  // A failure does not wait for the source, which may be waiting for input.
  await Promise.race([failure.promise, space.use(() => rows(start).finally(() => delivered.at(-1)))]);
}

function called(space: Workspace, rows: ObjectStream, calling: Calling, deliver: Deliver): Promise<void> {
  return calling.concurrency > 1
    ? concurrently(space, rows, calling, deliver)
    : rows(inTurn(space, calling, deliver));
}

/** As with arrays, a result of `flatMap` that is not iterable, or is a string, is one row. */
export function calledOn(space: Workspace, rows: ObjectStream, calling: Calling): ObjectStream {
  const { op } = calling;
  return (put) =>
    called(space, rows, calling, (result, row, context) => {
      if (op === 'filter') return result ? put(row, context) : undefined;
      if (op === 'map' || !isIterable(result)) return put(result, context);
      const fail = (cause: unknown): void => setAside(space, callbackError(op, cause, placeIn(context)));
      return putEach(space, result, (each) => put(each, context), fail);
    });
}

/** Lets `left.count` more rows through. It may be applied to one batch after another. */
export function taken(rows: ObjectStream, left: { count: number }): ObjectStream {
  return async (put) => {
    const enough = new Enough();
    const stop = (): never => {
      throw enough;
    };
    if (left.count === 0) return;
    try {
      await rows((row, context) => (--left.count > 0 ? put(row, context) : after(put(row, context), stop)));
    } catch (error) {
      if (error !== enough) throw error;
    }
  };
}

/** Each row as an object of the selected members. One that it lacks is null. Unless rows were dropped, some row must have it. */
export function picked(
  space: Workspace,
  rows: ObjectStream,
  selected: Selected[],
  isPartial: boolean,
): ObjectStream {
  const renamedCells = (kept: KeptCell[]): KeptCell[] =>
    selected.flatMap(({ field, alias = field }) =>
      kept.filter(({ name }) => name === field).map((cell) => ({ ...cell, name: alias })),
    );
  return async (put) => {
    const selection = new MemberSelection(selected);
    await rows((row, context) => {
      let members: unknown;
      try {
        members = selection.pick(row);
      } catch (error) {
        return setAside(space, Mismatch.reported('row', error, placeIn(context)));
      }
      return put(members, context.kept ? { ...context, kept: renamedCells(context.kept) } : context);
    });
    if (!isPartial) selection.finish();
  };
}
