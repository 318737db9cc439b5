import type { Counters } from '../base/monitor.js';
import { checkOptions } from '../base/options.js';
import { RESOURCE_OPTIONS } from '../engine/workspace.js';
import { READ_OPTIONS, type ReadOptions, WRITE_OPTIONS, type WriteOptions } from '../formats/options.js';
import type { Job, JobWithInputs } from '../program/define.js';
import { discard } from '../streams/discard.js';
import { STAGE_OPTIONS } from '../streams/stage.js';
import type { RunJobOptions } from './settings.js';

function checkRunOptions(options: RunJobOptions): void {
  checkOptions('runJob', options, [
    ...STAGE_OPTIONS,
    ...RESOURCE_OPTIONS,
    'input',
    'inputs',
    'output',
    'overwrite',
    'partitions',
    'totalOrder',
    'splitSize',
    'params',
    'engine',
    'master',
    'conf',
    'inputOptions',
    'expressions',
    'outputOptions',
    'to',
  ]);
  // Any of the job's own options can be overridden, though not every one can pass to a thread.
  checkOptions("runJob's inputOptions", (options.inputOptions ?? {}) as ReadOptions, READ_OPTIONS);
  checkOptions("runJob's outputOptions", (options.outputOptions ?? {}) as WriteOptions, WRITE_OPTIONS);
}

/** Runs a job, or the module that exports one by default. It gives the whole output, or fails. */
export async function runJob<Item, K, V, Accumulator, Out>(
  job: Job<Item, K, V, Accumulator, Out> | JobWithInputs<K, V, Accumulator, Out> | string | URL,
  options: RunJobOptions = {},
): Promise<Counters> {
  try {
    checkRunOptions(options);
    // Every job imports the package, on every thread, and few of those need the runner.
    const { launch, prepareJob } = await import('./launch.js');
    return await launch((found) => prepareJob(job, found), options);
  } catch (error) {
    const { input, inputs = {}, output }: RunJobOptions = Object(options);
    [input, ...Object.values(Object(inputs)), output].flat().forEach(discard);
    throw error;
  }
}
