// The start of a run: loads the job, picks the engine, and gives every failure one way out.

import { setMaxListeners } from 'node:events';
import { message, option, optionError } from '../base/errors.js';
import { type Counters, Monitor } from '../base/monitor.js';
import { checkChoice } from '../base/options.js';
import { checkJob } from '../program/define.js';
import type { Engine, LaunchOptions, Prepared } from './engine.js';
import { checkMembersFound } from './expressions.js';
import { findModule, loadProgram } from './job-module.js';
import { Spares } from './local/spares.js';
import { Tally } from './reports.js';
import { unlessAborted } from '../program/steps.js';
import { userProgram } from '../program/user-program.js';
import { taskError } from '../program/errors.js';

/** `found` hears the path of a module before that is loaded. */
export async function prepareJob(job: unknown, found?: (path: string) => void): Promise<Prepared> {
  if (typeof job !== 'string' && !(job instanceof URL)) return { program: userProgram(checkJob(job)) };
  const path = findModule(job);
  found?.(path);
  return { program: await loadProgram(path), recipe: { module: path }, path };
}

async function engineOf({ engine = 'local', master, conf }: LaunchOptions): Promise<Engine> {
  if (checkChoice('engine', engine, ['local', 'spark']) === 'spark')
    return (await import('./spark/engine.js')).runOnSpark;
  if (master === undefined && conf === undefined) return (await import('./local/engine.js')).runLocally;
  throw optionError(
    message`${option(master === undefined ? 'conf' : 'master')} is for Spark; add ${option('engine', 'spark')}`,
  );
}

export type Prepare = (found?: (path: string) => void) => Promise<Prepared>;

export async function launch(prepare: Prepare, options: LaunchOptions): Promise<Counters> {
  const { signal, monitor = new Monitor() } = options;
  const run = new AbortController();
  setMaxListeners(0, run.signal);
  const abort = (): void => run.abort(signal!.reason);
  signal?.addEventListener('abort', abort);
  async function beforeCommit(): Promise<void> {
    checkMembersFound(monitor.counters);
    await monitor.drained();
    await options.beforeCommit?.();
    run.signal.throwIfAborted();
  }
  const spares = new Spares();
  const found = (path: string): void => void (options.engine === 'spark' || spares.startFor(path, options));
  try {
    signal?.throwIfAborted();
    const engine = await engineOf(options);
    await engine(await unlessAborted(run, () => prepare(found)), options, {
      tally: new Tally(monitor),
      run,
      spares,
      beforeCommit,
    });
    return monitor.counters;
  } catch (error) {
    run.abort(error);
    throw signal?.aborted && run.signal.reason === signal.reason
      ? signal.reason
      : taskError(run.signal.reason);
  } finally {
    signal?.removeEventListener('abort', abort);
    await spares.stop();
  }
}
