import type { Worker } from 'node:worker_threads';
import { type Deferred, deferred } from '../base/async.js';
import { message, option, SpillwayError } from '../base/errors.js';
import { MiB } from '../base/options.js';
import { WORKER_SOURCE } from './generated/worker-source.js';
import type { ResultOf, Task } from './tasks.js';
import type { WorkerSetup } from './worker.js';

/** When threads are worth their cost. Tests lower these, so that small inputs take the threaded path. */
export const threadPolicy = {
  /** Less input than this is done before a thread would have started. */
  leastInput: 6 * MiB,
  /** With a smaller share of the budget, a thread would spend its time on messages. */
  leastMemory: 2 * MiB,
  /** Whether tasks queue for a thread that is still starting. Otherwise the caller runs them. */
  waitsForStart: false,
};

/** `cause` is a thread's error or its exit code. */
export function threadDied(cause: unknown): SpillwayError {
  const why = cause instanceof Error ? cause.message : `exit code ${String(cause)}`;
  const problem = message`a worker thread died (${why}); try again with ${option('parallel', 1)}`;
  return new SpillwayError('ERR_SPILLWAY_WORKER', problem, { cause });
}

interface Thread {
  worker: Worker;
  /** A thread answers in the order it was asked. */
  waiting: Deferred<unknown>[];
}

/** Worker threads that run kernel tasks. They keep the process alive only while they have work. */
export class Threads {
  readonly #workers: Worker[] = [];
  readonly #ready: Thread[] = [];
  #failure: unknown;

  start(count: number, setup: WorkerSetup): void {
    while (!this.#failure && this.#workers.length < count) this.#workers.push(this.#spawn(setup));
  }

  /** Undefined while no thread is ready, so that the caller need not wait for one. */
  run<T extends Task>(task: T): Promise<ResultOf<T>> | undefined {
    if (this.#failure) throw this.#failure;
    if (this.#ready.length === 0) return undefined;
    const { worker, waiting } = this.#ready.reduce((a, b) => (b.waiting.length < a.waiting.length ? b : a));
    const result = deferred<unknown>();
    waiting.push(result);
    worker.ref();
    worker.postMessage(task);
    return result.promise as Promise<ResultOf<T>>;
  }

  /** Fails the tasks under way, and settles once no thread can touch the memory. */
  async stop(reason: unknown): Promise<void> {
    this.#fail(reason);
    await Promise.all(this.#workers.map((worker) => worker.terminate()));
  }

  #fail(reason: unknown): void {
    this.#failure ??= reason;
    for (const { waiting } of this.#ready) for (const task of waiting.splice(0)) task.reject(this.#failure);
  }

  #spawn(setup: WorkerSetup): Worker {
    // Not imported, since a small sort would wait for it to load.
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    const worker = new Worker(WORKER_SOURCE, {
      eval: true,
      workerData: { ...setup, thread: this.#workers.length },
      // The host's flags and preloaded modules are not meant for this script.
      execArgv: [],
      env: {},
      resourceLimits: { maxYoungGenerationSizeMb: 2, codeRangeSizeMb: 16 },
    });
    const thread: Thread = { worker, waiting: [] };
    const died = (cause: unknown): void => this.#fail(threadDied(cause));
    const { waitsForStart } = threadPolicy;
    if (waitsForStart) this.#ready.push(thread);
    worker.on('error', died).on('exit', died);
    worker.on('message', (result: unknown) => {
      if (this.#failure) return;
      if (result !== 'ready') thread.waiting.shift()?.resolve(result);
      else if (!waitsForStart) this.#ready.push(thread);
      if (thread.waiting.length === 0) worker.unref();
    });
    return worker;
  }
}
