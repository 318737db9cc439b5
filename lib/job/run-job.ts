import type { Counters } from '../base/monitor.js';
import { type Size, warnOfUnknown } from '../base/options.js';
import { RESOURCE_OPTIONS, type ResourceOptions } from '../engine/workspace.js';
import { READ_OPTIONS, type ReadOptions, WRITE_OPTIONS, type WriteOptions } from '../formats/item-format.js';
import type { Format } from '../formats/items.js';
import type { TextOptions } from '../formats/text/options.js';
import type { Params } from '../streams/context.js';
import { STAGE_OPTIONS, type StageOptions } from '../streams/stage.js';
import type { Job } from './define.js';
import type { JobOutput } from './destination.js';
import type { JobInput } from './inputs.js';

export interface RunJobOptions extends StageOptions, ResourceOptions {
  /** Files, folders or streams, in order. Standard input by default. */
  input?: JobInput | readonly JobInput[];
  /** A folder for part files, or a stream for all parts in turn. Standard output by default. */
  output?: JobOutput;
  /** Replaces an existing output folder once the job has succeeded. */
  overwrite?: boolean;
  /** 1 by default, and at most 65,536. */
  partitions?: number;
  /** Gives each partition a range of keys, balanced by a sample, so that the parts in order are sorted. */
  totalOrder?: boolean;
  /**
   * How many worker threads run tasks. 1 by default, which is none. A job object cannot pass to another
   * thread, so only its sort uses them; name the job's module instead.
   */
  parallel?: number;
  /** About how much of a file one map task reads. 16M by default. */
  splitSize?: Size;
  /** Becomes `context.params`. */
  params?: Params;
  /** `'local'` by default. Spark needs the job's module, and paths or URIs that the whole cluster can reach. */
  engine?: 'local' | 'spark';
  /** For Spark: the master's URL, and further properties. */
  master?: string;
  conf?: Readonly<Record<string, string>>;
  /** These override the job's own, one by one. */
  inputOptions?: TextOptions;
  outputOptions?: Pick<WriteOptions, 'delimiter' | 'header' | 'escapeFormulas'>;
  /** @internal For the command: options that the job's own override, and a format in place of the job's. */
  inputDefaults?: ReadOptions;
  /** @internal */
  to?: Format;
}

/** Runs a job, or the module that exports one by default. It gives the whole output, or fails. */
export async function runJob<Item, K, V, Accumulator, Out>(
  job: Job<Item, K, V, Accumulator, Out> | string | URL,
  options: RunJobOptions = {},
): Promise<Counters> {
  warnOfUnknown('runJob', options, [
    ...STAGE_OPTIONS,
    ...RESOURCE_OPTIONS,
    'input',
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
    'outputOptions',
    'inputDefaults',
    'to',
  ]);
  // Any of the job's own options can be overridden, though not every one can pass to a thread.
  warnOfUnknown("runJob's inputOptions", options.inputOptions as ReadOptions, READ_OPTIONS);
  warnOfUnknown("runJob's outputOptions", options.outputOptions as WriteOptions, WRITE_OPTIONS);
  // Every job imports the package, on every thread, and few of those need the runner.
  const { launch, prepareJob } = await import('./launch.js');
  return launch(() => prepareJob(job), options);
}
