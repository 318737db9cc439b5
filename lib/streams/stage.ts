// The one pump. A stage's logic is a Step, which knows nothing of streams; Stage runs it as a Transform.

import { Transform, type TransformCallback, type TransformOptions } from 'node:stream';
import { after, awaitedLater, type Deferred, deferred, type Wait } from '../base/async.js';
import { optionError, show, usageError } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';

/** What every stage accepts. */
export interface StageOptions {
  /** Aborting it fails the stage and releases all that it holds. */
  signal?: AbortSignal | undefined;
  /** Gets counters, progress, warnings and rejected records. From `mapStream` on, later stages inherit it. */
  monitor?: Monitor | undefined;
}

export const STAGE_OPTIONS = ['signal', 'monitor'] as const;

/** Takes chunks one at a time, and passes its results to the next step. A caller awaits each call. */
export interface Step<In> {
  push(chunk: In): Wait;
  /** Finishes, and then ends the next step. */
  end(): Wait;
  /** Releases everything at once, and aborts the next step. It may come during another call. */
  abort(reason: unknown): void;
}

/** What flows through one side of a stage: bytes, the user's items, or batches and runs. */
export type Side = 'bytes' | 'items' | 'batches';

/** Stream buffers are outside the budget, and an item may be large. */
const HIGH_WATER = { bytes: undefined, items: 2, batches: 2 };

/** To a stream, a falsy error means success. */
function asError(thrown: unknown): Error {
  return (thrown as Error | undefined) || usageError(`user code threw ${show(thrown)}`);
}

export function checkStageOptions(options: StageOptions): StageOptions {
  const { monitor } = options;
  if (monitor !== undefined && !monitor?.counters)
    throw optionError(`monitor must be a new Monitor({ … }), but is ${show(monitor)}`);
  return options;
}

export class Stage<In, Out> extends Transform {
  readonly #step: Step<In>;
  readonly #monitor: Monitor | undefined;
  /** Set while the step waits for the reader. */
  #demand: Deferred<void> | undefined;
  #failure: unknown;
  /** The stage that this one was piped to last, if one was. */
  #follower: Stage<Out, unknown> | undefined;
  /** Set while the step works on an item that came straight from another stage. */
  #direct: Promise<void> | undefined;

  constructor(from: Side, to: Side, given: StageOptions, create: (next: Step<Out>) => Step<In>) {
    const { signal, monitor } = checkStageOptions(given);
    const options: TransformOptions = {
      signal,
      writableObjectMode: from !== 'bytes',
      readableObjectMode: to !== 'bytes',
      writableHighWaterMark: HIGH_WATER[from],
      readableHighWaterMark: HIGH_WATER[to],
    };
    super(options);
    this.#monitor = monitor;
    this.#step = create({
      push: (chunk) => this.#offer(chunk),
      end: () => {},
      abort: (reason) => this.#fail(reason),
    });
  }

  override pipe<Target extends NodeJS.WritableStream>(target: Target, options?: { end?: boolean }): Target {
    const isFollower = #step in target && this.readableObjectMode && target.writableObjectMode;
    this.#follower = isFollower ? (target as unknown as Stage<Out, unknown>) : undefined;
    return super.pipe(target, options);
  }

  override unpipe(target?: NodeJS.WritableStream): this {
    if (!target || target === this.#follower) this.#follower = undefined;
    return super.unpipe(target);
  }

  override _transform(chunk: In, _encoding: string, done: TransformCallback): void {
    let wait: Wait;
    try {
      wait = this.#direct ? this.#direct.then(() => this.#step.push(chunk)) : this.#step.push(chunk);
    } catch (error) {
      return done(asError(error));
    }
    if (wait) this.#settle(wait, done);
    else done();
  }

  override _flush(done: TransformCallback): void {
    const ended = (async () => after(this.#direct, () => this.#step.end()))();
    this.#settle(
      ended.then(() => this.#monitor?.drained()),
      done,
    );
  }

  override _read(size: number): void {
    this.#demand?.resolve();
    this.#demand = undefined;
    super._read(size);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    // With a signal that is already aborted, this is called from the base class's constructor.
    if (#step in this && (error || !this.readableEnded)) {
      this.#failure = error ?? usageError('the stream was destroyed');
      this.#demand?.reject(this.#failure);
      this.#step.abort(this.#failure);
    }
    done(error);
  }

  #offer(chunk: Out): Wait {
    if (this.destroyed) throw this.#failure;
    if (chunk === null || chunk === undefined)
      throw usageError(`a stream cannot carry ${show(chunk)}; wrap it in an object`);
    const follower = this.#follower;
    if (follower && this.#hasOneReader() && follower.#isIdle()) return follower.#take(chunk);
    return this.push(chunk) ? undefined : this.#wanted();
  }

  /** Whether a chunk that was pushed now would go at once to the pipe, and nowhere else. */
  #hasOneReader(): boolean {
    return this.readableFlowing === true && this.readableLength === 0 && this.listenerCount('data') === 1;
  }

  #isIdle(): boolean {
    return !this.#direct && this.writableLength === 0 && this.writable && this.writableCorked === 0;
  }

  /** As a write, at a tenth of its cost. An error is this stage's own, and does not reach the caller. */
  #take(chunk: In): Wait {
    try {
      const wait = this.#step.push(chunk);
      if (!wait) return undefined;
      const leave = (): void => void (this.#direct = undefined);
      return (this.#direct = wait.then(leave, (error: unknown) => (leave(), this.#fail(error))));
    } catch (error) {
      return this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.destroy(asError(error));
  }

  #wanted(): Promise<void> {
    // The push itself may have led to the stream's end.
    if (this.destroyed) throw this.#failure;
    return (this.#demand ??= deferred()).promise;
  }

  #settle(work: Promise<void>, done: TransformCallback): void {
    work.then(
      () => done(),
      (error: unknown) => done(asError(error)),
    );
  }
}

/** Passes on many items, and waits only if the next step asks it to. */
export function pushAll<T>(items: readonly T[], next: Step<T>): Wait {
  for (let i = 0; i < items.length; i++) {
    const wait = next.push(items[i]);
    if (wait) return pushRest(items, i + 1, next, wait);
  }
}

async function pushRest<T>(
  items: readonly T[],
  from: number,
  next: Step<T>,
  first: Promise<void>,
): Promise<void> {
  await first;
  for (let i = from; i < items.length; i++) {
    const wait = next.push(items[i]);
    if (wait) await wait;
  }
}

/** For callers that cannot always wait, such as `emit`: keeps their chunks in order, one at a time. */
export function queued<In>(next: Step<In>): Step<In> {
  /** Set while a push is under way. */
  let last: Wait;
  return {
    push(chunk) {
      const wait = after(last, () => next.push(chunk));
      const done: Wait = wait && awaitedLater(wait.then(() => void (last === done && (last = undefined))));
      return (last = done);
    },
    end: () => after(last, () => next.end()),
    abort: (reason) => next.abort(reason),
  };
}
