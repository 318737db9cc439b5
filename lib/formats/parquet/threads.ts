// The threads that run the Parquet libraries for one workspace.

import { awaitedLater } from '../../base/async.js';
import { SpillwayError } from '../../base/errors.js';
import { clamp, MiB } from '../../base/options.js';
import { workerModule } from '../../base/worker-module.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Thread } from '../../kernel/threads.js';
import { type Reply, type RequestOf, type ResultOf, type TaskName, Tasks } from './tasks.js';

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

export interface Runner {
  /** The buffers that are `moved` are of no use to the caller afterwards. */
  run<Name extends TaskName>(
    name: Name,
    request: RequestOf<Name>,
    moved?: Uint8Array,
  ): Promise<ResultOf<Name>>;
}

function inlineRunner(): Runner {
  const tasks = new Tasks();
  return { run: (name, request) => awaitedLater(tasks[name](request as never).then(([result]) => result)) };
}

function threadRunner(thread: Thread): Runner {
  async function run(name: TaskName, request: unknown, moved?: Uint8Array): Promise<never> {
    const { result, failure } = (await thread.ask(
      [name, request],
      moved && [moved.buffer as ArrayBuffer],
    )) as Reply;
    if (failure) throw new SpillwayError(failure.code, failure.problem, failure.details);
    return result as never;
  }
  return { run: (...task) => awaitedLater(run(...task)) };
}

/** Unless the caller asks for one thread, large work leaves this one, whose event loop it would hold for seconds. */
export function runnersOf(space: Workspace, work: Work, isLarge: boolean): Runner[] {
  const url =
    isLarge && space.resources.parallel !== 1 ? workerModule('formats/parquet/tasks.js') : undefined;
  if (!url) return [inlineRunner()];
  space.checkOpen();
  const count = clamp(space.budget.total / BUDGET_PER_THREAD, 1, space.budget.threads);
  return space.kernel.threads.serving(url, count, HEAP_LIMITS[work]).map(threadRunner);
}
