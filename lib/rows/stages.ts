// The stages that sort, merge, group and join objects or text. Each builds a plan, as a chain would.

import type { Readable, Transform } from 'node:stream';
import { optionError, show } from '../base/errors.js';
import { Monitor } from '../base/monitor.js';
import { checkOptions } from '../base/options.js';
import type { ObjectStream } from '../cells/object-sink.js';
import { planBudget } from '../engine/budget.js';
import { RESOURCE_OPTIONS, type Workspace } from '../engine/workspace.js';
import { numberedObjects } from '../exec/object-streams.js';
import { runToObjects } from '../exec/run.js';
import { runToBytes } from '../exec/write.js';
import { checkReadOptions } from '../formats/registry.js';
import { TEXT_OPTIONS } from '../formats/text/options.js';
import { type ByteSource, type Chunks, chunkSource, inPieces } from '../io/source.js';
import type { Specs } from '../keys/key-spec.js';
import { KEY_OPTIONS, type KeyOptions } from '../keys/notation.js';
import type { ShuffleOptions } from '../keys/random.js';
import type { JoinKind } from '../operators/join/joining.js';
import { type Selection, SELECTION_OPTIONS } from '../operators/sort.js';
import type { Hooks, Plan, Resources, Sort, Values } from '../plan/nodes.js';
import { type GroupRequest, groupStep, joinStep, type SortRequest, sortStep } from '../plan/steps.js';
import { formatToSort, type TextOrderOptions, textSortStep } from '../plan/text-sort.js';
import { adopt, nameOf, objectStep, pullStep, type Source } from '../streams/pull.js';
import { type Side, Stage, STAGE_OPTIONS, type Step } from '../streams/stage.js';
import { counted } from './inputs.js';
import type { RowFold, RowKeys } from './specs.js';

const STEP_OPTIONS = [...STAGE_OPTIONS, ...RESOURCE_OPTIONS, ...KEY_OPTIONS] as const;
const SORT_OPTIONS = [
  ...STEP_OPTIONS,
  ...SELECTION_OPTIONS,
  'by',
  'compare',
  'reverse',
  'shuffle',
  'seed',
  'encode',
  'decode',
] as const;

/** A stage says nothing unless it has a monitor, and its own stream answers the signal. */
function resourcesOf(options: Resources, signal: AbortSignal): Resources {
  return { ...options, monitor: options.monitor ?? new Monitor(), signal };
}

function valuesOf(inputs: (space: Workspace) => ObjectStream[], name?: string): Values {
  return { op: 'values', inputs: (space) => inputs(space).map((rows) => counted(space, rows)), name };
}

/** `step` is called now, to check the options, and again with the stage's input. */
function objectStage(options: Resources, step: (input: Plan) => Plan, name?: string): Transform {
  planBudget(options.memory, options.parallel);
  step(valuesOf(() => []));
  return new Stage<unknown, unknown>('items', 'items', options, (next) =>
    objectStep(
      (rows, signal) =>
        runToObjects(
          step(valuesOf(() => [rows], name)),
          (row) => next.push(row),
          resourcesOf(options, signal),
        ),
      next,
      name,
    ),
  );
}

/** A stream of what `run` makes of the sources. */
function fromSources<Out>(
  sources: readonly unknown[],
  to: Side,
  options: Resources,
  run: (next: Step<Out>, resources: Resources) => Promise<unknown>,
): Readable {
  if (!Array.isArray(sources)) throw optionError(`the inputs must be an array, but are ${show(sources)}`);
  planBudget(options.memory, options.parallel);
  const stage = new Stage<unknown, Out>('items', to, options, (next) =>
    objectStep(async (_rows, signal) => void (await run(next, resourcesOf(options, signal))), next),
  );
  return adopt(stage, sources).end();
}

/* eslint-disable @typescript-eslint/no-explicit-any -- types do not flow through a pipeline */

interface HookOptions<Item> {
  /** For items that are not plain data: what to store of each, and how to make it again. */
  encode?: ((item: Item) => unknown) | undefined;
  decode?: ((stored: any) => Item) | undefined;
}

export interface SortOptions<Item = any>
  extends Resources, KeyOptions, HookOptions<Item>, ShuffleOptions, Omit<Selection, 'per'> {
  /** Specs such as `['user', 'ts:desc']`, and functions. Without it or `compare`, each item is its own key. */
  by?: Specs | RowKeys<Item> | undefined;
  /** With it, `limit` counts within each group of these keys, and they order the groups. */
  per?: Specs | RowKeys<Item> | undefined;
  compare?: ((a: Item, b: Item) => number) | undefined;
  reverse?: boolean | undefined;
}

/** Objects in, equal plain copies out, sorted. Equal keys keep their order. */
export function sortStream<Item = any>(options: SortOptions<Item> = {}): Transform {
  checkOptions('sortStream', options, SORT_OPTIONS);
  if (options.compare && options.decode)
    throw optionError('compare would get what encode gives; use by with functions');
  return objectStage(options, (input) => sortStep(input, options as SortRequest));
}

/** Merges sorted streams of objects. Of equal keys, the earlier stream's come first. Disorder is an error. */
export function mergeSorted<Item>(
  inputs: readonly Source<Item>[],
  options: Omit<SortOptions<Item>, keyof ShuffleOptions | keyof Hooks> = {},
): Readable {
  checkOptions('mergeSorted', options, [...STEP_OPTIONS, ...SELECTION_OPTIONS, 'by', 'compare', 'reverse']);
  const values = valuesOf((space) =>
    inputs.map((items, i) => numberedObjects(space, items, `input ${i + 1}`)),
  );
  const plan: Sort = { ...sortStep(values, options), mode: 'merge' };
  return fromSources(inputs, 'items', options, (next, resources) =>
    runToObjects(plan, (row) => next.push(row), resources),
  );
}

export interface GroupOptions<Item = any> extends Resources, KeyOptions, HookOptions<Item> {
  /** Specs such as `['city', 'ts:month']`, and functions. Without it, all items are one group. */
  by?: Specs | RowKeys<Item> | undefined;
  /** Such as `['count', 'total=sum:amount']`, or `{ total: 'sum:amount' }` with any folds among them. `count` by default. */
  agg?: Specs | Readonly<Record<string, string | RowFold<Item, any>>> | undefined;
}

/** Objects in, and one out for each key, in key order: its keys, then `count`, `sum_amount` and so on. */
export function groupStream<Item = any>(options: GroupOptions<Item> = {}): Transform {
  checkOptions('groupStream', options, [...STEP_OPTIONS, 'by', 'agg', 'encode', 'decode']);
  return objectStage(options, (input) => groupStep(input, options as GroupRequest));
}

export interface JoinOptions<Item = any> extends Resources, KeyOptions, JoinKind {
  /** Each is `name` or `left=right`, with a type such as `:nocase` if need be, or a function. */
  on?: Specs | RowKeys<Item> | undefined;
  /** Matches the right's latest row at or before the left's number or date. */
  asof?: Specs | RowKeys<Item> | undefined;
}

/**
 * The left side's objects in, joined objects out: in key order, then left arrival, then right arrival.
 * `right` is read once the left has ended or, with `keepOrder`, first.
 */
export function joinStream<Item = any>(right: Source<unknown>, options: JoinOptions<Item>): Transform {
  checkOptions('joinStream', options, [...STEP_OPTIONS, 'on', 'how', 'keepOrder', 'asof']);
  const values = valuesOf((space) => [numberedObjects(space, right, 'right')], 'right');
  return adopt(
    objectStage(options, (input) => joinStep(input, values, options), 'left'),
    [right],
  );
}

/* eslint-enable @typescript-eslint/no-explicit-any */

export interface SortTextOptions extends Resources, TextOrderOptions, Selection {
  /** What to call the input in messages. Its extension may give the format. */
  name?: string | undefined;
  /** The most spills or inputs that one merge reads. */
  fanIn?: number | undefined;
}

const MERGE_OPTIONS = [
  ...STEP_OPTIONS,
  ...TEXT_OPTIONS,
  ...SELECTION_OPTIONS,
  'format',
  'union',
  'by',
  'keys',
  'reverse',
  'stable',
  'zeroTerminated',
  'letters',
  'fanIn',
] as const;

function textSort(options: SortTextOptions, sources: () => ByteSource[], mode?: 'merge'): Plan {
  const own = { ...options, format: formatToSort(options) };
  checkReadOptions(own);
  return textSortStep({ op: 'read', sources, options: own }, { ...own, mode });
}

/** Bytes in, the same records' bytes out, sorted. It builds no objects, and is the fastest way to sort. */
export function sortTextStream(options: SortTextOptions = {}): Transform {
  checkOptions('sortTextStream', options, [...MERGE_OPTIONS, 'name']);
  planBudget(options.memory, options.parallel);
  let input: AsyncIterable<Buffer>;
  const plan = textSort(options, () => [chunkSource(options.name, input)]);
  return new Stage<Buffer, Buffer>('bytes', 'bytes', options, (next) => {
    const run = new AbortController();
    async function body(chunks: AsyncIterable<Buffer>): Promise<void> {
      input = chunks;
      await runToBytes(
        plan,
        {},
        { write: inPieces((piece) => next.push(piece)) },
        resourcesOf(options, run.signal),
      );
    }
    return pullStep(body, next, (reason) => run.abort(reason));
  });
}

/** Merges streams of sorted text, as `sort -m` does. An input that is out of order is an error. */
export function mergeSortedText(
  inputs: readonly Chunks[],
  options: Omit<SortTextOptions, 'name'> = {},
): Readable {
  checkOptions('mergeSortedText', options, MERGE_OPTIONS);
  const plan = textSort(
    options,
    () => inputs.map((input, i) => chunkSource(nameOf(input, `input ${i + 1}`), input)),
    'merge',
  );
  return fromSources<Buffer>(inputs, 'bytes', options, (next, resources) =>
    runToBytes(plan, {}, { write: inPieces((piece) => next.push(piece)) }, resources),
  );
}
