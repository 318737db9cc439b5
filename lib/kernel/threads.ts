import type { Worker } from 'node:worker_threads';
import { WORKER_SOURCE } from './generated/worker-source.js';
import { type Deferred, deferred } from '../base/async.js';
import { message, option, SpillwayError } from '../base/errors.js';
import { MiB } from '../base/options.js';
import { endWorker, startWorker } from '../base/workers.js';
import type { KernelRequest, KernelSetup, WorkerSetup } from './worker.js';

/** When threads are worth their cost. Tests lower these, so that small inputs take the threaded path. */
export const threadPolicy = {
  /** Less input than this is done before a thread would have started. */
  leastInput: 6 * MiB,
  /** With a smaller share of the budget, a thread would spend its time on messages. */
  leastMemory: 2 * MiB,
  /** Whether tasks queue for a thread that is still starting. Otherwise the caller runs them. */
  waitsForStart: false,
};

/** Beside other tasks, these only move bytes. Counted as equals, they would all go to one thread and leave it idle. */
const LIGHT_TASKS = ['read', 'write', 'load'];
const LIGHT_WEIGHT = 1 / 8;

function weightOf(request: KernelRequest): number {
  const isLight =
    'task' in request && LIGHT_TASKS.includes(request.task.op) && !Reflect.get(request.task, 'isDeflated');
  return isLight ? LIGHT_WEIGHT : 1;
}

/** `cause` is a thread's error or its exit code. */
export function threadDied(cause: unknown): SpillwayError {
  const why = cause instanceof Error ? cause.message : `exit code ${String(cause)}`;
  const problem = message`a worker thread died (${why}); try again with ${option('parallel', 1)}`;
  return new SpillwayError('ERR_SPILLWAY_WORKER', problem, { cause });
}

/** It answers in the order in which it was asked, and keeps the process alive only while it has work. */
class Thread {
  isReady = false;
  readonly #worker: Worker;
  readonly #waiting: (Deferred<unknown> & { weight: number })[] = [];
  #failure: unknown;

  constructor(workerData: WorkerSetup, died: (error: SpillwayError) => void) {
    // The host's flags and preloaded modules are not meant for this script.
    this.#worker = startWorker(WORKER_SOURCE, {
      eval: true,
      workerData,
      resourceLimits: { maxYoungGenerationSizeMb: 2, codeRangeSizeMb: 16 },
      execArgv: [],
      env: {},
    });
    const onDeath = (cause: unknown): void => died(threadDied(cause));
    this.#worker.on('error', onDeath).on('exit', onDeath);
    this.#worker.on('message', (result: unknown) => {
      if (this.#failure) return;
      if (result === 'ready') this.isReady = true;
      else this.#waiting.shift()!.resolve(result);
      if (this.#waiting.length === 0) this.#worker.unref();
    });
  }

  get load(): number {
    return this.#waiting.reduce((load, { weight }) => load + weight, 0);
  }

  ask(request: KernelRequest): Promise<unknown> {
    const result = deferred<unknown>();
    if (this.#failure) result.reject(this.#failure);
    else {
      this.#waiting.push({ weight: weightOf(request), ...result });
      this.#worker.ref();
      this.#worker.postMessage(request);
    }
    return result.promise;
  }

  fail(reason: unknown): void {
    this.#failure ??= reason;
    for (const task of this.#waiting.splice(0)) task.reject(this.#failure);
  }

  end(): Promise<void> {
    return endWorker(this.#worker);
  }
}

/** All threads of one workspace. If one dies, all fail. */
export class Threads {
  readonly #all: Thread[] = [];
  #failure: unknown;

  start(count: number, kernel: KernelSetup): void {
    while (!this.#failure && this.#all.length < count)
      this.#all.push(new Thread({ ...kernel, thread: this.#all.length }, (error) => this.#fail(error)));
  }

  /** Whether `ask` would find a thread. */
  get isReady(): boolean {
    return this.#all.some((thread) => thread.isReady || threadPolicy.waitsForStart);
  }

  /** Undefined while no thread is ready, so that the caller need not wait for one. */
  ask(request: KernelRequest): Promise<unknown> | undefined {
    if (this.#failure) throw this.#failure;
    let best: Thread | undefined;
    for (const thread of this.#all)
      if ((thread.isReady || threadPolicy.waitsForStart) && thread.load < (best?.load ?? Infinity))
        best = thread;
    return best?.ask(request);
  }

  /** Fails the tasks under way, and settles once no thread can touch the memory. */
  async stop(reason: unknown): Promise<void> {
    this.#fail(reason);
    await Promise.all(this.#all.map((thread) => thread.end()));
  }

  #fail(reason: unknown): void {
    this.#failure ??= reason;
    for (const thread of this.#all) thread.fail(this.#failure);
  }
}
