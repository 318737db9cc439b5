import type { ResourceLimits, Worker } from 'node:worker_threads';
import { WORKER_SOURCE } from './generated/worker-source.js';
import { type Deferred, deferred } from '../base/async.js';
import { message, option, SpillwayError } from '../base/errors.js';
import { MiB } from '../base/options.js';
import type { ResultOf, Task } from './tasks.js';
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

/** `cause` is a thread's error or its exit code. */
export function threadDied(cause: unknown): SpillwayError {
  const why = cause instanceof Error ? cause.message : `exit code ${String(cause)}`;
  const problem = message`a worker thread died (${why}); try again with ${option('parallel', 1)}`;
  return new SpillwayError('ERR_SPILLWAY_WORKER', problem, { cause });
}

/** It answers in the order in which it was asked, and keeps the process alive only while it has work. */
export class Thread {
  isReady = false;
  readonly #worker: Worker;
  readonly #waiting: Deferred<unknown>[] = [];
  #failure: unknown;

  constructor(workerData: WorkerSetup, resourceLimits: ResourceLimits, died: (error: SpillwayError) => void) {
    // Not imported, since a small sort would wait for it to load.
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    // The host's flags and preloaded modules are not meant for this script.
    this.#worker = new Worker(WORKER_SOURCE, {
      eval: true,
      workerData,
      resourceLimits,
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
    return this.#waiting.length;
  }

  /** The buffers that are `moved` are of no use to the caller afterwards. */
  ask(request: unknown, moved?: ArrayBuffer[]): Promise<unknown> {
    const result = deferred<unknown>();
    if (this.#failure) result.reject(this.#failure);
    else {
      this.#waiting.push(result);
      this.#worker.ref();
      this.#worker.postMessage(request, moved);
    }
    return result.promise;
  }

  fail(reason: unknown): void {
    this.#failure ??= reason;
    for (const task of this.#waiting.splice(0)) task.reject(this.#failure);
  }

  async terminate(): Promise<void> {
    await this.#worker.terminate();
  }
}

const KERNEL_LIMITS = { maxYoungGenerationSizeMb: 2, codeRangeSizeMb: 16 };

/** All threads of one workspace. If one dies, all fail. */
export class Threads {
  readonly #ofKernel: Thread[] = [];
  /** A format's code makes garbage, and so needs a heap that would be wasted on the kernel's threads. */
  readonly #ofModules = new Map<string, Thread[]>();
  #failure: unknown;

  start(count: number, kernel: KernelSetup): void {
    while (!this.#failure && this.#ofKernel.length < count)
      this.#ofKernel.push(this.#spawn({ ...kernel, thread: this.#ofKernel.length }, KERNEL_LIMITS));
  }

  /** Undefined while no thread is ready, so that the caller need not wait for one. */
  run<T extends Task>(request: KernelRequest<T>): Promise<ResultOf<T>> | undefined {
    if (this.#failure) throw this.#failure;
    let best: Thread | undefined;
    for (const thread of this.#ofKernel)
      if ((thread.isReady || threadPolicy.waitsForStart) && thread.load < (best?.load ?? Infinity))
        best = thread;
    return best?.ask(request) as Promise<ResultOf<T>> | undefined;
  }

  /** The threads that pass each request to a module's `answer`. The first to ask sets their number and limits. */
  serving(url: string, length: number, limits: ResourceLimits): Thread[] {
    if (this.#failure) throw this.#failure;
    if (!this.#ofModules.has(url))
      this.#ofModules.set(
        url,
        Array.from({ length }, () => this.#spawn({ url }, limits)),
      );
    return this.#ofModules.get(url)!;
  }

  /** Fails the tasks under way, and settles once no thread can touch the memory. */
  async stop(reason: unknown): Promise<void> {
    this.#fail(reason);
    await Promise.all(this.#all().map((thread) => thread.terminate()));
  }

  #all(): Thread[] {
    return [this.#ofKernel, ...this.#ofModules.values()].flat();
  }

  #fail(reason: unknown): void {
    this.#failure ??= reason;
    for (const thread of this.#all()) thread.fail(this.#failure);
  }

  #spawn(setup: WorkerSetup, limits: ResourceLimits): Thread {
    return new Thread(setup, limits, (error) => this.#fail(error));
  }
}
