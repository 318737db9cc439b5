// The life of a run: checks, the choice of a runner, and then the commit or the clearing up.

import { setMaxListeners } from 'node:events';
import { type Counters, Monitor } from '../base/monitor.js';
import { isGzipName, STDIN } from '../formats/io/file-source.js';
import { checkJob } from './define.js';
import { type Destination, openDestination } from './destination.js';
import { taskError } from './failures.js';
import { type Input, listInputs } from './inputs.js';
import { findModule, makeProgram, moduleRecipe } from './job-module.js';
import { runOnThreads, threadsFor } from './local/parallel.js';
import { runHere } from './local/serial.js';
import type { Program, Recipe } from './program.js';
import { Tally } from './reports.js';
import type { RunJobOptions } from './run-job.js';
import { settingsOf } from './settings.js';
import { splitsOf } from './splits.js';
import { unlessAborted } from './steps.js';
import { userProgram } from './user-program.js';

export interface Prepared {
  program: Program;
  /** Without one, tasks cannot leave this thread. */
  recipe?: Recipe;
  /** The job's file. */
  path?: string;
}

export interface LaunchOptions extends RunJobOptions {
  /** `parallel` is only an offer, for input that is large enough to gain from it. */
  threadsOptional?: boolean;
  /** The last thing that may fail the run. */
  beforeCommit?: () => Promise<void>;
}

export async function prepareJob(job: unknown): Promise<Prepared> {
  if (typeof job !== 'string' && !(job instanceof URL)) return { program: userProgram(checkJob(job)) };
  const path = findModule(job);
  return { program: await makeProgram(path), recipe: moduleRecipe(path), path };
}

/** How many bytes will be read, if that is known. */
function sizeOf(inputs: Input[]): number | undefined {
  const sizes = inputs.map((input) => ('stream' in input || isGzipName(input.path) ? NaN : input.size));
  return sizes.reduce((total, size) => total + size, 0) || undefined;
}

async function runLocally(
  { program, recipe }: Prepared,
  options: LaunchOptions,
  { target }: Destination,
  tally: Tally,
  run: AbortController,
): Promise<void> {
  const settings = settingsOf(program, options);
  const inputs = listInputs(options.input ?? STDIN, run);
  const splits = splitsOf(inputs, program, settings, tally.monitor);
  const work = { program, settings, splits, target, tally, run };
  const threads = recipe ? threadsFor(work, inputs, options.threadsOptional ?? false) : 1;
  tally.enter('sort', sizeOf(inputs));
  try {
    await (threads > 1 ? runOnThreads(work, recipe!, threads) : runHere(work));
  } finally {
    await splits.return(undefined);
  }
  tally.enter();
}

export async function launch(prepare: () => Promise<Prepared>, options: LaunchOptions): Promise<Counters> {
  const { signal, monitor = new Monitor(), overwrite = false } = options;
  const run = new AbortController();
  setMaxListeners(0, run.signal);
  const abort = (): void => run.abort(signal!.reason);
  signal?.addEventListener('abort', abort);
  let destination: Destination | undefined;
  try {
    signal?.throwIfAborted();
    const prepared = await unlessAborted(run, prepare);
    // Before the inputs are listed, since it may put back a folder that is one of them.
    destination = await openDestination(
      options.output,
      overwrite,
      [prepared.path ?? [], process.cwd()].flat(),
      run,
    );
    await runLocally(prepared, options, destination, new Tally(monitor), run);
    await options.beforeCommit?.();
    run.signal.throwIfAborted();
    await destination.commit();
    return monitor.counters;
  } catch (error) {
    run.abort(error);
    throw signal?.aborted && run.signal.reason === signal.reason
      ? signal.reason
      : taskError(run.signal.reason);
  } finally {
    signal?.removeEventListener('abort', abort);
    destination?.release();
  }
}
