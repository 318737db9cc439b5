// A job as its author writes it.

import { optionError, show } from '../base/errors.js';
import { checkFunction, checkOptions } from '../base/options.js';
import { READ_OPTIONS, type ReadOptions, WRITE_OPTIONS, type WriteOptions } from '../formats/options.js';
import { type Format, FORMAT_NAMES, formatCalled } from '../formats/registry.js';
import { type CompressedExtension, type PackedFormat, parseFileFormat } from '../io/compression.js';
import { checkCombine, combinationOf, type CombineName } from '../keys/combine.js';
import type { Partitioner } from '../keys/partitioner.js';
import { checkSchema, type Schema } from '../keys/schema.js';
import type { Emit } from '../streams/collector.js';
import type { Context, MapContext } from '../streams/context.js';
import { checkMapper } from '../streams/map.js';
import { checkReducer, type Reducer } from '../streams/reduce.js';

/** What `setup` and `cleanup` get. A map task reads one split, and a reduce task one partition. */
export type TaskContext<K = unknown, V = unknown, Out = unknown> = Context &
  (
    | { readonly phase: 'map'; readonly emit: Emit<K, V> }
    | { readonly phase: 'reduce'; readonly emit: (output: Out) => void }
  );

/** Without a schema, `emit` takes any value, or none. */
type Optional = NonNullable<unknown> | null | void;

/** A function whose parameters are compared as loosely as a method's, for a member that may be undefined. */
type Method<Parameters extends unknown[], Result> = { call(...values: Parameters): Result }['call'];

export interface Job<Item = string, K = unknown, V = Optional, Accumulator = unknown, Out = unknown> {
  /** `'lines'` by default. */
  input?: Format | undefined;
  inputOptions?: ReadOptions | undefined;
  /** The keys and values that `map` emits. A job without `reduce` needs none. */
  schema?: Schema<K, V> | undefined;
  /** Runs before each task. It may be async. */
  setup?: Method<[context: NoInfer<TaskContext<K, V, Out>>], unknown> | undefined;
  /** It may be async. In a job without `reduce`, `emit(item)` writes an item of the output. */
  map(item: Item, emit: NoInfer<Emit<K, V>>, context: MapContext): unknown;
  /** Joins the values of equal keys, the earlier one first. A function must be associative. */
  combine?: Method<[a: NoInfer<V>, b: NoInfer<V>], NoInfer<V>> | CombineName | undefined;
  /** `'hash'` by default. */
  partitioner?: Partitioner<NoInfer<K>> | undefined;
  /** Without it the job is map-only: nothing is sorted, and the output has the order of the input. */
  reduce?: Reducer<NoInfer<K>, NoInfer<V>, Accumulator, Out> | undefined;
  /** Runs after each task whose `setup` succeeded, even one that failed. It may be async. */
  cleanup?: Method<[context: NoInfer<TaskContext<K, V, Out>>], unknown> | undefined;
  /** `'lines'` by default. It may name a compression too, as in `'csv.gz'`. */
  output?: Format | `${Format}.${CompressedExtension}` | undefined;
  outputOptions?: WriteOptions | undefined;
}

interface InputOf<Name extends Format | undefined, Item, K, V> {
  format: Name;
  options?: ReadOptions | undefined;
  map(item: Item, emit: Emit<K, V>, context: MapContext): unknown;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- only the input says what its records hold
type Unchecked = any;

/** A type on the first parameter of its `map` is your word for what its records hold. */
type NamedInput<K, V> =
  | (Omit<InputOf<'lines', string, K, V>, 'format'> & { format?: 'lines' | undefined })
  | InputOf<'csv' | 'tsv', Record<string, Unchecked>, K, V>
  | InputOf<Exclude<Format, 'lines' | 'csv' | 'tsv'>, Unchecked, K, V>;

/** A job that reads several kinds of input, each with a `map` of its own. */
export interface JobWithInputs<K = unknown, V = Optional, Accumulator = unknown, Out = unknown> extends Omit<
  Job<never, K, V, Accumulator, Out>,
  'input' | 'inputOptions' | 'map'
> {
  inputs: Record<string, NamedInput<NoInfer<K>, NoInfer<V>>>;
}

export type AnyJob = Job<unknown, unknown, unknown> | JobWithInputs<unknown, unknown>;

/** Only the one input of a job without `inputs` has no name. */
export interface JobInput extends InputOf<Format, unknown, unknown, unknown> {
  name: string | undefined;
}

export function inputsOf(job: AnyJob): JobInput[] {
  if (!('inputs' in job && job.inputs)) {
    const own = job as Job<unknown, unknown, unknown>;
    return [
      { name: undefined, format: own.input ?? 'lines', options: own.inputOptions, map: own.map.bind(own) },
    ];
  }
  return Object.entries(job.inputs).map(([name, input]) => {
    return { name, format: input.format ?? 'lines', options: input.options, map: input.map.bind(input) };
  });
}

export function outputOf({ output }: AnyJob): Required<PackedFormat<Format>> {
  const [format] = String(output ?? 'lines').split('.') as [Format];
  formatCalled(format);
  return { ...parseFileFormat('output', output ?? format, FORMAT_NAMES), format };
}

const MEMBERS = [
  'input',
  'inputOptions',
  'inputs',
  'schema',
  'setup',
  'map',
  'combine',
  'partitioner',
  'reduce',
  'cleanup',
  'output',
  'outputOptions',
] satisfies (keyof Job | keyof JobWithInputs)[] as string[];

function checkSoleInput({ input, inputOptions, map }: Job): void {
  checkOptions("a job's inputOptions", inputOptions ?? {}, READ_OPTIONS);
  formatCalled(input ?? 'lines');
  checkMapper("the job's map", map);
}

function checkNamedInputs(job: JobWithInputs & Partial<Job>): void {
  const stray = (['input', 'inputOptions', 'map'] as const).find((name) => job[name] !== undefined);
  if (stray)
    throw optionError(
      `a job with inputs has no ${stray} of its own; give each input its format, options and map`,
    );
  const inputs =
    typeof job.inputs === 'object' && !Array.isArray(job.inputs) ? Object.entries(job.inputs ?? {}) : [];
  if (inputs.length === 0)
    throw optionError(
      `a job's inputs must be such as { users: { format, map } }, but are ${show(job.inputs)}`,
    );
  for (const [name, input] of inputs) {
    const owner = `the input ${show(name)}`;
    if (!/^[^=]+$/.test(name)) throw optionError(`${owner} needs a name without "=", as in users=users.csv`);
    checkOptions(owner, input, ['format', 'options', 'map']);
    checkOptions(owner, input?.options ?? {}, READ_OPTIONS);
    checkMapper(`the map of ${owner}`, input?.map);
    formatCalled(input.format ?? 'lines');
  }
}

export function checkJob(candidate: unknown): AnyJob {
  if (typeof candidate !== 'object' || candidate === null)
    throw optionError(`a job must be an object such as { map, reduce }, but is ${show(candidate)}`);
  // A misspelled reduce would quietly make the job map-only.
  const unknown = Object.keys(candidate).find((name) => !MEMBERS.includes(name));
  if (unknown !== undefined)
    throw optionError(`a job has no member ${show(unknown)}; it may have ${MEMBERS.join(', ')}`);

  const job = candidate as AnyJob;
  if ((job as JobWithInputs).inputs === undefined) checkSoleInput(job as Job);
  else checkNamedInputs(job as JobWithInputs);
  checkOptions("a job's outputOptions", job.outputOptions ?? {}, WRITE_OPTIONS);
  outputOf(job);
  for (const name of ['setup', 'cleanup'] as const)
    if (job[name] !== undefined) checkFunction(`the job's ${name}`, job[name]);
  if (job.combine !== undefined) checkCombine("the job's combine", job.combine);
  if (job.reduce !== undefined || job.schema !== undefined) checkSchema('the job', job.schema);
  if (job.reduce !== undefined) checkReducer(job.reduce);
  else if (job.combine || job.partitioner)
    throw optionError(
      `a job without reduce has no shuffle; add reduce, or remove ${job.combine ? 'combine' : 'partitioner'}`,
    );
  if (job.combine) combinationOf(job.schema!.value, job.combine);
  return job;
}

/** The options under which CSV gives objects of strings. */
interface PlainCsv {
  input: 'csv' | 'tsv';
  inputOptions?: { header?: true | undefined; types?: undefined } | undefined;
}

/** Checks a job and gives it its types. A job module has the result as its default export. */
export function defineJob<
  Item = Record<string, string>,
  K = unknown,
  V = Optional,
  Accumulator = unknown,
  Out = unknown,
>(job: Job<Item, K, V, Accumulator, Out> & PlainCsv): Job<Item, K, V, Accumulator, Out>;
export function defineJob<Item = Unchecked, K = unknown, V = Optional, Accumulator = unknown, Out = unknown>(
  job: Job<Item, K, V, Accumulator, Out> & { input: Exclude<Format, 'lines'> },
): Job<Item, K, V, Accumulator, Out>;
export function defineJob<K = unknown, V = Optional, Accumulator = unknown, Out = unknown>(
  job: JobWithInputs<K, V, Accumulator, Out>,
): JobWithInputs<K, V, Accumulator, Out>;
export function defineJob<Item = string, K = unknown, V = Optional, Accumulator = unknown, Out = unknown>(
  job: Job<Item, K, V, Accumulator, Out>,
): Job<Item, K, V, Accumulator, Out>;
export function defineJob(job: AnyJob): AnyJob {
  return checkJob(job);
}
