import { message, option, optionError, show } from '../base/errors.js';
import { checkInteger, MiB, parseSize, type Size } from '../base/options.js';
import { budgetBytes } from '../engine/budget.js';
import type { ResourceOptions } from '../engine/workspace.js';
import type { Formatter, ReadOptions, WriteOptions } from '../formats/item-format.js';
import { checkReadOptions, createFormatter, type Format } from '../formats/items.js';
import type { TextOptions } from '../formats/text/options.js';
import { assigner } from '../keys/partitioner.js';
import type { ExpressionFlag } from '../rows/expression.js';
import type { Params } from '../streams/context.js';
import { partitionCount } from '../streams/partition.js';
import type { StageOptions } from '../streams/stage.js';
import type { JobOutput } from './destination.js';
import { screenOf } from './expressions.js';
import type { JobInput } from './inputs.js';
import type { Program } from './program.js';
import { type RejectsWanted, rejectsWantedBy } from './reports.js';

export interface RunJobOptions extends StageOptions, ResourceOptions {
  /** Files, folders or streams, in order. Standard input by default. */
  input?: JobInput | readonly JobInput[] | undefined;
  /** A folder for part files, or a stream for all parts in turn. Standard output by default. */
  output?: JobOutput | undefined;
  /** Replaces an existing output folder once the job has succeeded. */
  overwrite?: boolean | undefined;
  /** 1 by default, and at most 65,536. */
  partitions?: number | undefined;
  /** Gives each partition a range of keys, balanced by a sample, so that the parts in order are sorted. */
  totalOrder?: boolean | undefined;
  /**
   * How many worker threads run tasks. 1 by default, which is none. A job object cannot pass to another
   * thread, so only its sort uses them; name the job's module instead.
   */
  parallel?: number | undefined;
  /** About how much of a file one map task reads. 16M by default. */
  splitSize?: Size | undefined;
  /** Becomes `context.params`. */
  params?: Params | undefined;
  /** `'local'` by default. Spark needs the job's module, and paths or URIs that the whole cluster can reach. */
  engine?: 'local' | 'spark' | undefined;
  /** For Spark: the master's URL, and further properties. */
  master?: string | undefined;
  conf?: Readonly<Record<string, string>> | undefined;
  /** These override the job's own, one by one. */
  inputOptions?: TextOptions | undefined;
  outputOptions?: Pick<WriteOptions, 'delimiter' | 'header' | 'escapeFormulas'> | undefined;
  /** @internal For the command: options that the job's own override, and a format in place of the job's. */
  inputDefaults?: ReadOptions;
  /** @internal */
  to?: Format;
  /** @internal */
  expressions?: ExpressionFlag[];
}

const DEFAULT_SPLIT_SIZE = 16 * MiB;

/** The checked options of a run, as every task gets them. They are plain JSON. */
export interface Settings {
  partitions: number;
  /** Whether records get their partitions only once all of them have been sampled. */
  totalOrder: boolean;
  splitSize: number;
  params: Params;
  resources: ResourceOptions & { memory: number };
  /** Of the program's own options, which may hold classes. */
  overrides: Pick<RunJobOptions, 'inputOptions' | 'outputOptions'> & {
    inputDefaults?: ReadOptions;
    to?: Format;
    expressions?: ExpressionFlag[];
  };
  rejects: RejectsWanted;
}

function overridden<Options extends object>(own: Options | undefined, given: Options | undefined): Options {
  const defined = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  return { ...own, ...Object.fromEntries(defined) } as Options;
}

export function readOptionsOf(program: Program, { overrides }: Pick<Settings, 'overrides'>): ReadOptions {
  const { inputDefaults, inputOptions, expressions = [] } = overrides;
  const options = overridden(overridden(inputDefaults, program.inputOptions), inputOptions);
  if (expressions.length === 0) return options;
  if (!['csv', 'tsv', 'ndjson', 'json'].includes(program.input))
    throw optionError(
      message`${option(expressions[0].flag)} needs a job that reads CSV, TSV or JSON, but this one reads ${program.input}`,
    );
  return { ...options, screen: screenOf(expressions) };
}

export function outputFormatOf(program: Program, { overrides }: Pick<Settings, 'overrides'>): Format {
  return overrides.to ?? program.output;
}

export function formatterOf(program: Program, settings: Pick<Settings, 'overrides'>): Formatter {
  return createFormatter(
    outputFormatOf(program, settings),
    overridden(program.outputOptions, settings.overrides.outputOptions),
  );
}

function partitionsOf({ reduction }: Program, { partitions, totalOrder }: RunJobOptions): number {
  if (!reduction) {
    if (!totalOrder && (partitions ?? 1) === 1) return 1;
    throw optionError(
      'a job without reduce has no partitions and no order; it writes one part for each split',
    );
  }
  const { schema, partitioner = 'hash' } = reduction;
  if (totalOrder && partitioner !== 'hash')
    throw optionError(
      "a total order chooses the partitions itself; leave it out, or remove the job's partitioner",
    );
  const count = partitionCount({ partitions, partitioner });
  if (count > 1 && !totalOrder) assigner(schema, partitioner, count);
  return count;
}

function checkParams(params: Params): Params {
  for (const [name, value] of Object.entries(params))
    if (typeof value !== 'string')
      throw optionError(`params.${name} must be a string, but is ${show(value)}`);
  return { ...params };
}

export function settingsOf(program: Program, options: RunJobOptions): Settings {
  const { memory, tmpDir, compress, parallel = 1, params = {}, splitSize = DEFAULT_SPLIT_SIZE } = options;
  const partitions = partitionsOf(program, options);
  const { inputOptions, outputOptions, inputDefaults, to, expressions } = options;
  const overrides = { inputOptions, outputOptions, inputDefaults, to, expressions };
  checkReadOptions(program.input, readOptionsOf(program, { overrides }));
  formatterOf(program, { overrides });
  return {
    partitions,
    totalOrder: Boolean(options.totalOrder) && partitions > 1,
    splitSize: checkInteger('splitSize', parseSize('splitSize', splitSize), 1),
    params: checkParams(params),
    resources: {
      memory: budgetBytes(memory),
      tmpDir,
      compress,
      parallel: checkInteger('parallel', parallel, 1),
    },
    overrides,
    rejects: rejectsWantedBy(options.monitor),
  };
}
