// The steps that call the user's functions on items, one at a time and in order.

import pLimit from 'p-limit';
import { after, awaitedLater, deferred, isThenable, type Wait } from '../base/async.js';
import { Mismatch, reasonOf, SpillwayError, usageError } from '../base/errors.js';
import { Enough } from '../base/handoff.js';
import { checkFunction } from '../base/options.js';
import type { Place } from '../engine/places.js';
import type { Selected } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { ItemPlace } from '../formats/cells/items.js';
import { MemberSelection } from '../formats/items.js';
import { ITEMS_PER_TURN } from '../formats/objects/sink.js';
import type { Source } from '../streams/pull.js';

/** A caller awaits each call. */
export type Put = (item: unknown, place: ItemPlace) => Wait;

/** Gives every item to `put`, and settles at the end. It is called once. */
export type ItemSource = (put: Put) => Promise<void>;

export type Callback = (row: unknown) => unknown;

/** A step that only drops items. It may be applied to one batch after another. */
export interface Sieve {
  apply(items: ItemSource): ItemSource;
  /** For a step that does not look at items: how many more it lets through. */
  readonly left?: number;
}

/** Names the row, and has the stack of the user's error. */
export function callbackError(owner: string, cause: unknown, place: Place): unknown {
  if (cause instanceof SpillwayError) return cause;
  const error = new SpillwayError('ERR_SPILLWAY_CALLBACK', `${owner} failed: ${reasonOf(cause)}`, {
    ...place,
    cause,
  });
  const frames = /\n +at [^]*/.exec(String((cause as Error | undefined)?.stack))?.[0];
  if (frames) error.stack = `${error.name}: ${error.message}${frames}`;
  return error;
}

/** For a function of the user's that must not be async. */
export function guarded<In extends unknown[]>(
  owner: string,
  callback: (...values: In) => unknown,
): (place: Place, ...values: In) => unknown {
  checkFunction(owner, callback);
  return (place, ...values) => {
    let result: unknown;
    try {
      result = callback(...values);
    } catch (cause) {
      throw callbackError(owner, cause, place);
    }
    if (!isThenable(result)) return result;
    void awaitedLater(Promise.resolve(result));
    throw usageError(`${owner} must not be async; compute its value in a map before`, place);
  };
}

/** Rejects the record if the error is that of a bad member, which a callback has read. Any other is thrown. */
export function setAside({ monitor }: Workspace, error: unknown): void {
  const record = error instanceof SpillwayError ? error.facts.details.record : undefined;
  if (!record) throw error;
  monitor.reject(record, () => error as SpillwayError);
}

/** For a row that is one of many in a result. Once code had read a part of it, it could no longer be left out alone. */
export function isSetAsideFirst(space: Workspace, { misfit }: ItemPlace): boolean {
  if (!misfit || !space.monitor.takesRejects) return false;
  setAside(space, misfit);
  return true;
}

export interface Calling {
  owner: string;
  callback: Callback;
  concurrency: number;
}

/** Takes what a callback gave for an item. */
type Deliver = (result: unknown, item: unknown, place: ItemPlace) => Wait;

function inTurn(space: Workspace, { owner, callback }: Calling, deliver: Deliver): Put {
  const fail = (cause: unknown, place: Place): void => setAside(space, callbackError(owner, cause, place));
  return (item, place) => {
    let result: unknown;
    space.checkOpen();
    try {
      result = callback(item);
    } catch (cause) {
      return fail(cause, place);
    }
    if (!isThenable(result)) return deliver(result, item, place);
    return Promise.resolve(result).then(
      (value) => deliver(value, item, place),
      (cause: unknown) => fail(cause, place),
    );
  };
}

/** Results and errors alike come in the order of the items. */
async function concurrently(
  space: Workspace,
  items: ItemSource,
  calling: Calling,
  deliver: Deliver,
): Promise<void> {
  const { owner, callback, concurrency } = calling;
  const limit = pLimit(concurrency);
  const failure = deferred<never>();
  /** For each item under way, when its result has been delivered. */
  const delivered: Promise<void>[] = [];
  let hasFailed = false;

  async function finish(
    called: Promise<unknown>,
    previous: Wait,
    item: unknown,
    place: ItemPlace,
  ): Promise<void> {
    await previous;
    await called.then(
      (result) => deliver(result, item, place),
      (cause: unknown) => setAside(space, callbackError(owner, cause, place)),
    );
  }

  const start: Put = (item, place) => {
    if (hasFailed) return failure.promise;
    const called = awaitedLater(limit(() => (space.checkOpen(), callback(item))));
    const finished = finish(called, delivered.at(-1), item, place);
    finished.catch((error: unknown) => {
      hasFailed = true;
      limit.clearQueue();
      failure.reject(error);
    });
    // Some items wait their turn, so that one slow call does not idle the others.
    return delivered.push(finished) > 2 * concurrency ? delivered.shift() : undefined;
  };
  // A failure does not wait for the source, which may be waiting for input.
  await Promise.race([failure.promise, space.use(() => items(start).finally(() => delivered.at(-1)))]);
}

function called(space: Workspace, items: ItemSource, calling: Calling, deliver: Deliver): Promise<void> {
  return calling.concurrency > 1
    ? concurrently(space, items, calling, deliver)
    : items(inTurn(space, calling, deliver));
}

export function filtering(space: Workspace, calling: Calling): Sieve {
  return {
    apply: (items) => (put) =>
      called(space, items, calling, (stays, item, place) => (stays ? put(item, place) : undefined)),
  };
}

export function mapped(space: Workspace, items: ItemSource, calling: Calling): ItemSource {
  return (put) => called(space, items, calling, (result, _item, place) => put(result, place));
}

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
    return ++count % ITEMS_PER_TURN === 0 ? after(put(item), () => space.checkpoint()) : put(item);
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

/** As with arrays, a result that is not iterable, or is a string, is one item. */
export function flatMapped(space: Workspace, items: ItemSource, calling: Calling): ItemSource {
  return (put) =>
    called(space, items, calling, (result, _item, place) => {
      if (!isIterable(result)) return put(result, place);
      const fail = (cause: unknown): void => setAside(space, callbackError(calling.owner, cause, place));
      return putEach(space, result, (item) => put(item, place), fail);
    });
}

export class Take implements Sieve {
  left: number;

  constructor(count: number) {
    this.left = count;
  }

  apply(items: ItemSource): ItemSource {
    return async (put) => {
      const enough = new Enough();
      const stop = (): never => {
        throw enough;
      };
      if (this.left === 0) return;
      try {
        await items((item, place) => (--this.left > 0 ? put(item, place) : after(put(item, place), stop)));
      } catch (error) {
        if (error !== enough) throw error;
      }
    };
  }
}

/** Each item as an object of the selected members. One that it lacks is null, and unless the items are `partial`, some item must have it. */
export function selectedItems(
  space: Workspace,
  items: ItemSource,
  selected: Selected[],
  partial = false,
): ItemSource {
  return async (put) => {
    const selection = new MemberSelection(selected);
    await items((item, place) => {
      let picked: unknown;
      try {
        picked = selection.pick(item);
      } catch (error) {
        return setAside(space, Mismatch.reported('row', error, place));
      }
      return put(picked, place);
    });
    if (!partial) selection.finish();
  };
}
