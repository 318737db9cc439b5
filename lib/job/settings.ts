import { message, option, optionError } from '../base/errors.js';
import { checkInteger, MiB, parseSize, type Size } from '../base/options.js';
import { budgetBytes } from '../engine/budget.js';
import type { ResourceOptions } from '../engine/workspace.js';
import type { Formatter, ReadOptions, WriteOptions } from '../formats/item-format.js';
import { checkReadOptions, createFormatter, type Format } from '../formats/items.js';
import type { TextOptions } from '../formats/text/options.js';
import type { ExpressionFlag } from '../rows/expression.js';
import { checkParams, type Params } from '../streams/context.js';
import type { StageOptions } from '../streams/stage.js';
import type { JobOutput } from './destination.js';
import { screenOf } from './expressions.js';
import type { Program, ProgramInput } from '../program/program.js';
import { type RejectsWanted, rejectsWantedBy } from './reports.js';
import type { FileFormat } from '../io/compression.js';
import { type PartitionRequest, partitionsOf } from '../program/partitions.js';
import type { GivenInputs } from './inputs.js';

export interface RunJobOptions extends StageOptions, ResourceOptions, PartitionRequest {
  /** Files, folders or streams, in order. Standard input by default. */
  input?: GivenInputs | undefined;
  /** For a job with `inputs`: those of each name. */
  inputs?: Readonly<Record<string, GivenInputs>> | undefined;
  /** A folder for part files, or a stream for all parts in turn. Standard output by default. */
  output?: JobOutput | undefined;
  /** Replaces an existing output folder once the job has succeeded. */
  overwrite?: boolean | undefined;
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
  /** @internal For the command: a format in place of the job's. */
  to?: FileFormat<Format>;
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
    to?: FileFormat<Format>;
    expressions?: ExpressionFlag[];
  };
  rejects: RejectsWanted;
}

function overridden<Options extends object>(own: Options | undefined, given: Options | undefined): Options {
  const defined = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  return { ...own, ...Object.fromEntries(defined) } as Options;
}

export function readOptionsOf(input: ProgramInput, { overrides }: Pick<Settings, 'overrides'>): ReadOptions {
  const { inputOptions, expressions = [] } = overrides;
  const options = overridden(input.options, inputOptions);
  if (expressions.length === 0) return options;
  if (!['csv', 'tsv', 'ndjson', 'json', 'parquet'].includes(input.format))
    throw optionError(
      message`${option(expressions[0].flag)} needs a job that reads CSV, TSV, JSON or Parquet, but this one reads ${input.format}`,
    );
  return { ...options, screen: screenOf(expressions) };
}

export function outputFormatOf(program: Program, { overrides }: Pick<Settings, 'overrides'>): Format {
  return overrides.to?.format ?? program.output;
}

/** An extension with its dot, or nothing. */
export function outputCompressionOf(program: Program, { overrides }: Pick<Settings, 'overrides'>): string {
  return (overrides.to ?? program).compression;
}

/** Other programs know Parquet by its extension. */
export function partExtensionOf(program: Program, settings: Pick<Settings, 'overrides'>): string {
  return (
    (outputFormatOf(program, settings) === 'parquet' ? '.parquet' : '') +
    outputCompressionOf(program, settings)
  );
}

export function formatterOf(program: Program, settings: Pick<Settings, 'overrides'>): Formatter {
  return createFormatter(
    outputFormatOf(program, settings),
    overridden(program.outputOptions, settings.overrides.outputOptions),
  );
}

export function settingsOf(program: Program, options: RunJobOptions): Settings {
  const { memory, tmpDir, compress, parallel = 1, params = {}, splitSize = DEFAULT_SPLIT_SIZE } = options;
  const partitions = partitionsOf(program, options);
  const { inputOptions, outputOptions, to, expressions } = options;
  const overrides = { inputOptions, outputOptions, to, expressions };
  for (const input of program.inputs) checkReadOptions(input.format, readOptionsOf(input, { overrides }));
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
