// Lets code that pushes its results be read by code that pulls them, one value at a time.

import { type Deferred, type Wait, withResolvers } from './async.js';

/** Unwinds a producer whose consumer wants no more. It is no failure, and never reaches the user. */
export class Enough extends Error {}

/**
 * A value that is `put` lasts until its promise settles, which is when the next is asked for. `putAhead` is for values that
 * are the consumer's to keep. It saves promises by taking all that the producer makes without a wait of its own.
 */
export type Producer<T> = (put: (value: T) => Promise<void>, putAhead: (value: T) => Wait) => Promise<void>;

const DONE = { value: undefined, done: true } as const;

/** The producer starts at the first `next`, and runs only while a value is wanted. */
export class Handoff<T> implements AsyncIterableIterator<T> {
  readonly #produce: Producer<T>;
  readonly #cancel: (() => void) | undefined;
  readonly #wanted: Deferred<IteratorResult<T, undefined>>[] = [];
  /** Set while the producer waits in `put`. */
  #paused: Deferred<void> | undefined;
  #running: Promise<void> | undefined;
  #isClosed = false;
  /** The values that were put ahead, and how many of them have been taken. */
  #ahead: T[] = [];
  #taken = 0;
  /** Whether the producer has not waited since a value was wanted. */
  #isInStride = false;
  /** A failure that no `next` was waiting for. */
  #unreported: { error: unknown } | undefined;

  /** `cancel` makes a producer end that is busy elsewhere when the consumer leaves. */
  constructor(produce: Producer<T>, cancel?: () => void) {
    this.#produce = produce;
    this.#cancel = cancel;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    if (this.#taken < this.#ahead.length)
      return Promise.resolve({ value: this.#ahead[this.#taken++], done: false });
    if (this.#isClosed) return this.#afterEnd();
    const result = withResolvers<IteratorResult<T, undefined>>();
    this.#wanted.push(result);
    this.#paused?.resolve();
    this.#paused = undefined;
    this.#running ??= this.#run();
    return result.promise;
  }

  /** Settles once the producer has ended, unless it is busy and cannot be cancelled. It then ends at its next `put`. */
  async return(): Promise<IteratorResult<T, undefined>> {
    this.#ahead = [];
    const isBusy = !this.#isClosed && !this.#paused;
    this.#close();
    if (isBusy) this.#cancel?.();
    if (!isBusy || this.#cancel) await this.#running;
    return DONE;
  }

  readonly #put = (value: T): Promise<void> => {
    if (this.#isClosed) throw new Enough();
    this.#wanted.shift()!.resolve({ value, done: false });
    return this.#wanted.length > 0 ? Promise.resolve() : (this.#paused = withResolvers()).promise;
  };

  readonly #putAhead = (value: T): Wait => {
    if (this.#isClosed) throw new Enough();
    if (this.#wanted.length === 0) {
      this.#ahead.push(value);
      return this.#isInStride ? undefined : (this.#paused = withResolvers()).promise;
    }
    this.#wanted.shift()!.resolve({ value, done: false });
    [this.#ahead, this.#taken, this.#isInStride] = [[], 0, true];
    queueMicrotask(() => (this.#isInStride = false));
  };

  async #run(): Promise<void> {
    try {
      await this.#produce(this.#put, this.#putAhead);
    } catch (error) {
      if (this.#wanted.length > 0) this.#wanted.shift()!.reject(error);
      else if (!this.#isClosed) this.#unreported = { error };
    }
    this.#close();
  }

  #close(): void {
    this.#isClosed = true;
    this.#paused?.reject(new Enough());
    this.#paused = undefined;
    for (const result of this.#wanted.splice(0)) result.resolve(DONE);
  }

  async #afterEnd(): Promise<typeof DONE> {
    const failure = this.#unreported;
    this.#unreported = undefined;
    if (failure) throw failure.error;
    return DONE;
  }
}
