import { message, option, optionError } from '../base/errors.js';
import { checkInteger, MiB, parseSize, type Size } from '../base/options.js';
import { budgetBytes } from '../engine/budget.js';
import type { ResourceOptions } from '../engine/workspace.js';
import type { ExpressionFlag } from '../expressions/expression.js';
import type { ReadOptions, WriteOptions } from '../formats/options.js';
import { checkReadOptions, type Format, formatCalled } from '../formats/registry.js';
import type { OpenOptions } from '../formats/text/input.js';
import type { TextOptions } from '../formats/text/options.js';
import type { PackedFormat } from '../io/compression.js';
import { type PartitionRequest, partitionsOf } from '../program/partitions.js';
import type { Program, ProgramInput } from '../program/program.js';
import { checkParams, type Params } from '../streams/context.js';
import { type Formatting, formatting, type PartOptions } from '../streams/format.js';
import type { StageOptions } from '../streams/stage.js';
import type { JobOutput } from './destination.js';
import type { GivenInputs } from './inputs.js';
import { type RejectsWanted, rejectsWantedBy } from './reports.js';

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
  outputOptions?: Pick<WriteOptions, 'delimiter' | 'header' | 'bom' | 'escapeFormulas'> | undefined;
  /** @internal For the command: a format in place of the job's. */
  to?: PackedFormat<Format>;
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
    to?: PackedFormat<Format>;
    expressions?: ExpressionFlag[];
  };
  rejects: RejectsWanted;
}

function overridden<Options extends object>(own: Options | undefined, given: Options | undefined): Options {
  const defined = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  return { ...own, ...Object.fromEntries(defined) } as Options;
}

export function readOptionsOf(input: ProgramInput, { overrides }: Pick<Settings, 'overrides'>): OpenOptions {
  const { inputOptions, expressions = [] } = overrides;
  if (expressions.length > 0 && ['lines', 'sequence'].includes(input.format))
    throw optionError(
      message`${option(expressions[0].flag)} needs a job that reads records with names, such as CSV or JSON, but this one reads ${input.format}`,
    );
  return { ...overridden<ReadOptions>(input.options, inputOptions), format: input.format, arrays: true };
}

export function outputFormatOf(program: Program, { overrides }: Pick<Settings, 'overrides'>): Format {
  return overrides.to?.format ?? program.output;
}

/** An extension with its dot, or nothing. */
export function outputCompressionOf(program: Program, { overrides }: Pick<Settings, 'overrides'>): string {
  return (overrides.to ?? program).compression;
}

/** Other programs know a binary table by its extension. */
export function partExtensionOf(program: Program, settings: Pick<Settings, 'overrides'>): string {
  const { binary, sink, extensions } = formatCalled(outputFormatOf(program, settings));
  return (binary && sink ? `.${extensions[0]}` : '') + outputCompressionOf(program, settings);
}

export function formattingOf(
  program: Program,
  settings: Pick<Settings, 'overrides'>,
  part?: PartOptions,
): Formatting {
  const { sheet } = settings.overrides.inputOptions ?? {};
  const namesOutput = sheet !== undefined && program.inputs.every(({ format }) => format !== 'xlsx');
  return formatting(outputFormatOf(program, settings), {
    sheet: namesOutput ? String(sheet) : undefined,
    ...overridden(program.outputOptions, settings.overrides.outputOptions),
    ...part,
  });
}

export function settingsOf(program: Program, options: RunJobOptions): Settings {
  const { memory, tmpDir, compress, parallel = 1, params = {}, splitSize = DEFAULT_SPLIT_SIZE } = options;
  const partitions = partitionsOf(program, options);
  const { inputOptions, outputOptions, to, expressions } = options;
  const overrides = { inputOptions, outputOptions, to, expressions };
  for (const input of program.inputs) checkReadOptions(readOptionsOf(input, { overrides }));
  formattingOf(program, { overrides });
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
