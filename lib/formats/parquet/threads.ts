// The threads that run the Parquet libraries for one workspace.

import fs from 'node:fs';
import type { Worker } from 'node:worker_threads';
import { awaitedLater, type Deferred, deferred } from '../../base/async.js';
import { type ErrorCode, type ErrorFacts, SpillwayError } from '../../base/errors.js';
import { clamp, MiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Kernel } from '../../kernel/kernel.js';
import { threadDied } from '../../kernel/threads.js';
import { type RequestOf, type ResultOf, type TaskName, Tasks } from './tasks.js';

/** A thread's heap takes about this much beside the budget, so a small budget affords only one. */
const BUDGET_PER_THREAD = 64 * MiB;

/**
 * The libraries make an object of each value. Under these limits, V8 lets less of them pile up. Decoding keeps
 * its values for a whole page, so a small young generation would only slow it.
 */
const HEAP_LIMITS = {
  decode: { maxOldGenerationSizeMb: 1024 },
  encode: { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 12 },
};

type Work = keyof typeof HEAP_LIMITS;

export interface Lane {
  /** The buffers that are `moved` are of no use to the caller afterwards. */
  run<Name extends TaskName>(
    name: Name,
    request: RequestOf<Name>,
    moved?: Uint8Array,
  ): Promise<ResultOf<Name>>;
}

interface Reply {
  result?: unknown;
  failure?: ErrorFacts & { code: ErrorCode };
}

function inlineLane(): Lane {
  const tasks = new Tasks();
  return { run: (name, request) => awaitedLater(tasks[name](request as never).then(([result]) => result)) };
}

class Thread implements Lane {
  readonly #worker: Worker;
  readonly #waiting: Deferred<unknown>[] = [];
  #failure: unknown;

  constructor(script: URL, work: Work) {
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    // The host's flags and preloaded modules are not meant for this script.
    const options = { execArgv: [], env: {}, resourceLimits: HEAP_LIMITS[work] };
    const died = (cause: unknown): void => this.#fail(threadDied(cause));
    this.#worker = new Worker(script, options).on('error', died).on('exit', died);
    this.#worker.on('message', ({ result, failure }: Reply) => {
      const task = this.#waiting.shift();
      if (failure) task?.reject(new SpillwayError(failure.code, failure.problem, failure.details));
      else task?.resolve(result);
      if (this.#waiting.length === 0 && !this.#failure) this.#worker.unref();
    });
    this.#worker.unref();
  }

  run<Name extends TaskName>(
    name: Name,
    request: RequestOf<Name>,
    moved?: Uint8Array,
  ): Promise<ResultOf<Name>> {
    const result = deferred<ResultOf<Name>>();
    this.#waiting.push(result);
    if (this.#failure) this.#fail(this.#failure);
    else {
      this.#worker.ref();
      this.#worker.postMessage([name, request], moved && [moved.buffer as ArrayBuffer]);
    }
    return result.promise;
  }

  async stop(reason: unknown): Promise<void> {
    this.#fail(reason);
    await this.#worker.terminate();
  }

  #fail(reason: unknown): void {
    this.#failure ??= reason;
    for (const task of this.#waiting.splice(0)) task.reject(this.#failure);
  }
}

/** The sources and the sink of a chain share their threads, as they do their kernel. The first to ask sets their limits. */
const started = new WeakMap<Kernel, Lane[]>();

/** A program that was bundled has no such script and, as CommonJS, not even a URL. */
function workerScript(): URL | undefined {
  try {
    const script = new URL('./worker.js', import.meta.url);
    return script.pathname.endsWith('/parquet/worker.js') && fs.existsSync(script) ? script : undefined;
  } catch {
    return undefined;
  }
}

function startThreads(space: Workspace, work: Work): Lane[] {
  const script = workerScript();
  if (!script) return [inlineLane()];
  const length = clamp(space.budget.total / BUDGET_PER_THREAD, 1, space.budget.threads);
  const threads = Array.from({ length }, () => new Thread(script, work));
  space.own(async (reason) => void (await Promise.all(threads.map((thread) => thread.stop(reason)))));
  return threads;
}

/** Unless the caller asks for one thread, large work leaves this one, whose event loop it would hold for seconds. */
export function lanesOf(space: Workspace, work: Work, isLarge: boolean): Lane[] {
  if (!isLarge || space.resources.parallel === 1) return [inlineLane()];
  space.checkOpen();
  if (!started.has(space.kernel)) started.set(space.kernel, startThreads(space, work));
  return started.get(space.kernel)!;
}
