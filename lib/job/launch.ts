// The start of a run: loads the job, picks the engine, and gives every failure one way out.

import { setMaxListeners } from 'node:events';
import { message, option, optionError } from '../base/errors.js';
import { type Counters, Monitor } from '../base/monitor.js';
import { checkChoice } from '../base/options.js';
import { checkJob } from '../program/define.js';
import type { Engine, LaunchOptions, Prepared } from './engine.js';
import { checkMembersFound } from './expressions.js';
import { findModule, loadProgram } from './job-module.js';
import { Tally } from './reports.js';
import { unlessAborted } from '../program/steps.js';
import { userProgram } from '../program/user-program.js';
import { taskError } from '../program/errors.js';

export async function prepareJob(job: unknown): Promise<Prepared> {
  if (typeof job !== 'string' && !(job instanceof URL)) return { program: userProgram(checkJob(job)) };
  const path = findModule(job);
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

export async function launch(prepare: () => Promise<Prepared>, options: LaunchOptions): Promise<Counters> {
  const { signal, monitor = new Monitor() } = options;
  const run = new AbortController();
  setMaxListeners(0, run.signal);
  const abort = (): void => run.abort(signal!.reason);
  signal?.addEventListener('abort', abort);
  async function beforeCommit(): Promise<void> {
    checkMembersFound(monitor.counters);
    await options.beforeCommit?.();
    run.signal.throwIfAborted();
  }
  try {
    signal?.throwIfAborted();
    const engine = await engineOf(options);
    await engine(await unlessAborted(run, prepare), options, {
      tally: new Tally(monitor),
      run,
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
  }
}
