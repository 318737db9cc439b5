// Calls the user's functions on a stream of objects.

import { awaitedLater, deferred, isThenable, type Wait } from '../base/async.js';
import { SpillwayError } from '../base/errors.js';
import { BadRow, type ObjectStream, type Put } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { Call, Calling } from '../plan/nodes.js';
import { type CallContext, callbackError } from '../plan/user-code.js';
import { isIterable, putEach } from './object-streams.js';

export interface Caller extends Calling {
  /** What messages call the callback. */
  op: string;
  /** By default, a callback gets the row's place and the run's signal. */
  contextOf?(context: RowContext): CallContext;
}

/** Takes what a callback gave for a row. */
type Deliver = (result: unknown, row: unknown, context: RowContext) => Wait;

/** What becomes of a row whose callback has thrown. Unless the row is to be set aside, the error is thrown on. */
function failed({ op, onError }: Caller, cause: unknown, row: unknown, context: RowContext): BadRow {
  const error = callbackError(op, cause, placeIn(context));
  // An error of Spillway's own is either a bad member, or a mistake that every row would meet.
  return onError === 'reject' && !(cause instanceof SpillwayError)
    ? BadRow.refused(error as SpillwayError, row, context)
    : BadRow.of(error);
}

function callOf(
  space: Workspace,
  { callback, contextOf }: Caller,
): (row: unknown, context: RowContext) => unknown {
  const { signal } = space.failure;
  return (row, context) =>
    callback(
      row,
      contextOf ? contextOf(context) : { file: context.file, line: context.line ?? context.item!, signal },
    );
}

function inTurn(space: Workspace, caller: Caller, deliver: Deliver, put: Put): Put {
  const call = callOf(space, caller);
  function fail(cause: unknown, row: unknown, context: RowContext): Wait {
    // A call that the signal has cut short says nothing of its row.
    space.checkOpen();
    return put(failed(caller, cause, row, context), context);
  }
  return (row, context) => {
    let result: unknown;
    space.checkOpen();
    if (row instanceof BadRow) return put(row, context);
    try {
      result = call(row, context);
    } catch (cause) {
      return fail(cause, row, context);
    }
    if (!isThenable(result)) return deliver(result, row, context);
    return Promise.resolve(result).then(
      (value) => deliver(value, row, context),
      (cause: unknown) => fail(cause, row, context),
    );
  };
}

/** Results and errors alike are passed on one at a time: in the order of the rows if that is kept, and else as they come. */
async function concurrently(
  space: Workspace,
  rows: ObjectStream,
  caller: Caller,
  deliver: Deliver,
  put: Put,
): Promise<void> {
  const { concurrency, ordered } = caller;
  const { default: pLimit } = await import('p-limit');
  const limit = pLimit(concurrency);
  const call = callOf(space, caller);
  const failure = deferred<never>();
  let hasFailed = false;
  /** Settles when all that has its place in the output has been passed on. */
  let passed = Promise.resolve();
  let underWay = 0;
  let oneLess = deferred();

  /** Gives the way to pass on the outcome. */
  async function attempt(row: unknown, context: RowContext): Promise<() => Wait> {
    if (row instanceof BadRow) return () => put(row, context);
    try {
      const result = await limit(() => (space.checkOpen(), call(row, context)));
      return () => deliver(result, row, context);
    } catch (cause) {
      return () => put(failed(caller, cause, row, context), context);
    }
  }

  async function pass(previous: Promise<void>, outcome: Promise<() => Wait>): Promise<void> {
    await previous;
    try {
      const passOn = await outcome;
      space.checkOpen();
      await passOn();
    } catch (error) {
      hasFailed = true;
      limit.clearQueue();
      failure.reject(error);
      throw error;
    }
    underWay--;
    oneLess.resolve();
  }

  async function untilAtMost(count: number): Promise<void> {
    while (underWay > count) {
      if (hasFailed) await failure.promise;
      await (oneLess = deferred()).promise;
    }
  }
  failure.promise.catch((error: unknown) => oneLess.reject(error));

  const start: Put = (row, context) => {
    if (hasFailed) return failure.promise;
    const outcome = attempt(row, context);
    const enqueue = (): void => void (passed = awaitedLater(pass(passed, outcome)));
    if (ordered) enqueue();
    else void outcome.then(enqueue);
    // Some rows wait their turn, so that one slow call does not idle the others.
    return ++underWay > 2 * concurrency ? untilAtMost(2 * concurrency) : undefined;
  };
  // A failure does not wait for the source, which may be waiting for input.
  await Promise.race([failure.promise, space.use(() => rows(start).finally(() => untilAtMost(0)))]);
}

/** A `BadRow` passes without a call. */
export function called(
  space: Workspace,
  rows: ObjectStream,
  caller: Caller,
  deliverTo: (put: Put) => Deliver,
): ObjectStream {
  return (put) =>
    caller.concurrency > 1
      ? concurrently(space, rows, caller, deliverTo(put), put)
      : rows(inTurn(space, caller, deliverTo(put), put));
}

/** As with arrays, a result of `flatMap` that is not iterable, or is a string, is one row. */
export function calledOn(
  space: Workspace,
  rows: ObjectStream,
  caller: Caller & Pick<Call, 'op'>,
): ObjectStream {
  const { op } = caller;
  return called(space, rows, caller, (put) => (result, row, context) => {
    if (op === 'map') return put(result, context);
    if (op !== 'flatMap') return result || op === 'forEach' ? put(row, context) : undefined;
    // The record is that of all the new rows together, and so stands for none of them.
    const own =
      context.original || context.size ? { ...context, original: undefined, size: undefined } : context;
    if (!isIterable(result)) return put(result, own);
    const fail = (cause: unknown): Wait => put(failed(caller, cause, row, context), context);
    return putEach(space, result, (each) => put(each, own), fail);
  });
}
