import { setImmediate } from 'node:timers';

/** Nothing if the work is already done, which saves a promise for each record. */
export type Wait = void | Promise<void>;

export function after(wait: Wait, next: () => Wait): Wait {
  return wait ? wait.then(next) : next();
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

/** For a promise that is awaited later, or never if something else fails first. */
export function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** For a promise that is sure to be awaited. */
export function withResolvers<T = void>(): Deferred<T> {
  let resolve!: Deferred<T>['resolve'];
  let reject!: Deferred<T>['reject'];
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

export function deferred<T = void>(): Deferred<T> {
  const result = withResolvers<T>();
  void awaitedLater(result.promise);
  return result;
}

const TURN_MS = 8;
let turnStartedAt = 0;
const waiting: (() => void)[] = [];

/** One waiter to each turn of the event loop, so that many sorts at once hold it no longer than one. */
function startTurn(): void {
  turnStartedAt = performance.now();
  waiting.shift()!();
  if (waiting.length > 0) setImmediate(startTurn);
}

/** Lets timers, I/O and abort signals through if they have waited long. Promises alone starve them. */
export function shareEventLoop(): Wait {
  if (performance.now() - turnStartedAt < TURN_MS) return undefined;
  return new Promise((resolve) => waiting.push(resolve) === 1 && setImmediate(startTurn));
}

const MAX_STRIDE = 16;
/** Calls that come this close together are too quick to be worth a look at the clock each. */
const QUICK_MS = 0.1;

/** As `shareEventLoop`, for a loop that calls the user's code for every record, which may be quick or very slow. */
export function eventLoopSharer(): () => Wait {
  let [stride, left, latest] = [1, 1, 0];
  return () => {
    if (--left > 0) return undefined;
    const now = performance.now();
    left = stride = now - latest < QUICK_MS ? Math.min(2 * stride, MAX_STRIDE) : 1;
    latest = now;
    return now - turnStartedAt < TURN_MS ? undefined : shareEventLoop();
  };
}

/** The same items, each given only once `count` more have been taken. A failure keeps its turn among them. */
export async function* readAhead<Item>(items: AsyncIterable<Item>, count: number): AsyncGenerator<Item> {
  const held: Item[] = [];
  try {
    for await (const item of items) if (held.push(item) > count) yield held.shift()!;
  } catch (error) {
    yield* held;
    throw error;
  }
  yield* held;
}
