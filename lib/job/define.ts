// A job as its author writes it.

import { optionError, show } from '../base/errors.js';
import { checkFunction, warnOfUnknown } from '../base/options.js';
import { READ_OPTIONS, type ReadOptions, WRITE_OPTIONS, type WriteOptions } from '../formats/item-format.js';
import { type Format, itemFormat } from '../formats/items.js';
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
  /** `'lines'` by default. */
  output?: Format | undefined;
  outputOptions?: WriteOptions | undefined;
}

export type AnyJob = Job<unknown, unknown, unknown>;

const MEMBERS = [
  'input',
  'inputOptions',
  'schema',
  'setup',
  'map',
  'combine',
  'partitioner',
  'reduce',
  'cleanup',
  'output',
  'outputOptions',
] satisfies (keyof Job)[] as string[];

export function checkJob(candidate: unknown): AnyJob {
  if (typeof candidate !== 'object' || candidate === null)
    throw optionError(`a job must be an object such as { map, reduce }, but is ${show(candidate)}`);
  // A misspelled reduce would quietly make the job map-only.
  const unknown = Object.keys(candidate).find((name) => !MEMBERS.includes(name));
  if (unknown !== undefined)
    throw optionError(`a job has no member ${show(unknown)}; it may have ${MEMBERS.join(', ')}`);

  const job = candidate as AnyJob;
  warnOfUnknown("a job's inputOptions", job.inputOptions, READ_OPTIONS);
  warnOfUnknown("a job's outputOptions", job.outputOptions, WRITE_OPTIONS);
  for (const format of [job.input, job.output]) itemFormat(format ?? 'lines');
  checkMapper("the job's map", job.map);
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
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- only the input says what its records hold
export function defineJob<Item = any, K = unknown, V = Optional, Accumulator = unknown, Out = unknown>(
  job: Job<Item, K, V, Accumulator, Out> & { input: Exclude<Format, 'lines'> },
): Job<Item, K, V, Accumulator, Out>;
export function defineJob<Item = string, K = unknown, V = Optional, Accumulator = unknown, Out = unknown>(
  job: Job<Item, K, V, Accumulator, Out>,
): Job<Item, K, V, Accumulator, Out>;
export function defineJob(job: AnyJob): AnyJob {
  return checkJob(job);
}
