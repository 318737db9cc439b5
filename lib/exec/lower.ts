// Lowers a bound plan to operators. A step's rows are asked for in one of three ways: as a source for the next operator,
// written to a sink, or as objects. Each step does one of them best, and the others follow from that.

import { madeRows, type Maker } from '../cells/made.js';
import type { EncoderOptions } from '../cells/object-encoder.js';
import { isValid, type ObjectDemand, objectSink, type ObjectStream } from '../cells/object-sink.js';
import { objectSource } from '../cells/object-source.js';
import { type CellOptions, rescanned } from '../cells/source.js';
import { placeIn } from '../engine/places.js';
import { asScanned, type RowSink, type RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { createSink } from '../formats/sinks.js';
import { maxRecordSize } from '../formats/text/options.js';
import type { KeyOptions } from '../keys/notation.js';
import { cat, limited } from '../operators/cat.js';
import { diff } from '../operators/diff/diff.js';
import { filtered } from '../operators/filter/filter.js';
import { group } from '../operators/group/group.js';
import { joinRows } from '../operators/join/join.js';
import { checkSorted, mergeSortedRows } from '../operators/merge.js';
import { project, projecting } from '../operators/project.js';
import { sort, sorted } from '../operators/sort.js';
import type {
  Bound,
  BoundCall,
  BoundLimit,
  BoundMaker,
  BoundProject,
  BoundSort,
  BoundStreaming,
  BoundCast,
  BoundValues,
} from '../plan/bound.js';
import { stepsOf } from '../plan/nodes.js';
import { guarded } from '../plan/user-code.js';
import type { Field } from '../types/field.js';
import { foldedRows } from './folds.js';
import { groupedRows, lazyGroups } from './groups.js';
import { demandBefore, isStreaming, streamedThrough, taken } from './object-steps.js';
import { peeked, withoutBadRows } from './object-streams.js';
import { rowFilterOf } from './predicates.js';
import { resumedObjects } from './resuming.js';

const ONCE = { group: 'grouped', join: 'joined', diff: 'compared' } as const;

function isMaker(step: Bound): step is BoundMaker {
  return (step.op === 'apply' || step.op in ONCE) && !step.started;
}

function onceOf(step: BoundMaker): string {
  return step.op === 'apply' ? step.operator.once : ONCE[step.op];
}

/** Splits off the filters and limits at the end of a plan, from the first filter on. */
function filtersOf(step: Bound): [rest: Bound, filters: (BoundCall | BoundLimit)[]] {
  if (step.op !== 'filter' && step.op !== 'limit') return [step, []];
  const [rest, filters] = filtersOf(step.input);
  return step.op === 'filter' || filters.length > 0 ? [rest, [...filters, step]] : [step, []];
}

async function filteredByUser(space: Workspace, step: Bound, reading?: KeyOptions): Promise<RowSource> {
  const [rest, filters] = filtersOf(step);
  const source = await sourceOf(space, rest);
  return filtered(space, source, rowFilterOf(space, source, filters), reading);
}

function encoded(space: Workspace, step: Bound, options: CellOptions & EncoderOptions): RowSource {
  const streams =
    step.op === 'values' && !step.peeked
      ? step.opened
      : [objectsOf(space, step, { keepsCells: true, traces: true })];
  return objectSource(space, streams, step.schema, { ...options, takesArrays: true });
}

/** The input of an operator, which may have keys that are functions, and its own way to read values. */
export async function operandOf(
  space: Workspace,
  step: Bound,
  keys: Field[],
  { reading, options }: Pick<BoundSort, 'reading' | 'options'>,
): Promise<RowSource> {
  const encode = options.encode && guarded('encode', options.encode);
  if (step.isObjects)
    return encoded(space, step, { ...reading, store: encode && ((row, place) => encode(place, row)) });
  if (keys.some(({ ref }) => ref.kind === 'computed')) return filteredByUser(space, step, reading);
  const source = await sourceOf(space, step);
  return Object.keys(reading).length > 0 ? rescanned(space, source, reading) : source;
}

function makerOf(space: Workspace, step: BoundMaker): Maker {
  const steps = stepsOf<Bound>(step);
  const { precedent } = step;
  return {
    once: onceOf(step),
    maxRecordSize: maxRecordSize(precedent?.options ?? {}),
    hasObjects: steps.some(({ isObjects }) => isObjects),
    streams: step.op === 'apply' ? step.operator.sorts === 0 : step.op === 'join' && step.joining.keepsOrder,
    write: (sink) => make(space, step, sink),
    format(schema, frame) {
      const to = precedent!.text ? undefined : 'ndjson';
      return space.kernel.formattedText(
        frame,
        createSink(space, precedent!, { to }, () => {}).formattingOf!(schema),
        '\n',
      );
    },
  };
}

async function make(space: Workspace, step: BoundMaker, sink: RowSink): Promise<void> {
  if (step.op === 'apply')
    return step.bound.write(space, await operandOf(space, step.input, step.bound.keys, step), sink);
  if (step.op === 'group') {
    const { grouping } = step;
    const operand = await operandOf(space, step.input, grouping.keys, { ...step, options: {} });
    return group(space.branch(grouping.ordering), operand, sink, grouping);
  }
  const keys = step.op === 'join' ? step.joining.left.keys : step.diffing.on.flat();
  const sides = [
    await operandOf(space, step.input, keys, step),
    await operandOf(space, step.right, keys, step),
  ];
  if (step.op === 'join')
    return joinRows(space.branch(step.joining.ordering), sides[0], sides[1], sink, step.joining);
  step.watch?.(step.diffing.found);
  return diff(space.branch(step.diffing.ordering), sides, sink, step.diffing);
}

async function sortInto(trunk: Workspace, step: BoundSort, sink: RowSink): Promise<void> {
  const { plan, ordering } = step.sorting;
  const space = trunk.branch(ordering);
  const source = await operandOf(trunk, step.input, plan.keys!, step);
  if (step.mode === 'check') return checkSorted(space, source, plan);
  if (step.mode !== 'merge') return sort(space, source, sink, plan);
  const [first] = stepsOf<Bound>(step);
  if (first.op === 'read') return mergeSortedRows(space, source, sink, plan, first.opened.length);
  // Objects hold no descriptors, so all their inputs are merged at once.
  const { length } = (first as BoundValues).opened;
  return mergeSortedRows(space, source, sink, { ...plan, fanIn: Math.max(2, length) }, length);
}

/** Records cannot leave as they came, since their cells change. */
async function castRows(space: Workspace, { input, schema }: BoundCast): Promise<RowSource> {
  const source = input.isObjects
    ? encoded(space, { ...input, schema }, {})
    : rescanned(space, { ...asScanned(await sourceOf(space, input)), schema });
  return { ...asScanned(source), keepsRecords: false, holdsObjects: false, objectReader: undefined };
}

/** The step's rows, for a later operator to scan. */
export async function sourceOf(space: Workspace, step: Bound): Promise<RowSource> {
  if (step.started) return step.started;
  if (step.isObjects) return encoded(space, step, {});
  if (isMaker(step)) return madeRows(space, makerOf(space, step));
  if (filtersOf(step)[1].length > 0) return filteredByUser(space, step);
  switch (step.op) {
    case 'read':
      return step.source;
    case 'branch':
      return step.rows as RowSource;
    case 'limit':
      return limited(await sourceOf(space, step.input), step.count);
    case 'project':
      return project(await sourceOf(space, step.input), step.projection);
    case 'cast':
      return castRows(space, step);
    case 'evaluate': {
      const source = await sourceOf(space, step.input);
      return filtered(space, source, step.evaluation.filterFor(source));
    }
    default: {
      const { input, sorting } = step as BoundSort;
      return sorted(
        space.branch(sorting.ordering),
        await operandOf(space, input, sorting.plan.keys!, step as BoundSort),
        sorting.plan,
      );
    }
  }
}

/** Whether the operator before a projection can write the picked columns itself. */
function isFused({ input, projection }: BoundProject): boolean {
  if (input.isObjects || projection.schema === input.schema) return false;
  return (
    input.op === 'sort' ||
    (isMaker(input) &&
      input.op !== 'diff' &&
      projection.fields.every(({ ref }) => ref.kind === 'column' && ref.path === undefined))
  );
}

/** The last operator writes straight to the sink, where it can. */
export async function writeRows(space: Workspace, step: Bound, sink: RowSink): Promise<void> {
  if (step.op === 'sort' && !step.isObjects) return sortInto(space, step, sink);
  if (step.op === 'project' && isFused(step))
    return writeRows(space, step.input, projecting(sink, step.projection));
  // A diff compares cells as text, so they get guessed types only in a scan after it.
  const needsCasts =
    step.op === 'diff' && step.schema.columns.some((column) => column.parsing && sink.form.casts?.(column));
  if (isMaker(step) && !needsCasts) return make(space, step, sink);
  return cat(space, await sourceOf(space, step), sink);
}

/** Whether the step works on the objects of its input, and not on rows in the kernel. */
function takesObjects(step: Bound): step is BoundStreaming | BoundLimit {
  if (step.op === 'limit') return callsUserLast(step);
  return isStreaming(step) && (step.op !== 'project' || step.isObjects);
}

/** Objects stay objects from one callback to the next, and bad rows keep their turn among them. */
function streamedObjects(space: Workspace, step: Bound, demand: ObjectDemand): ObjectStream {
  if (step.peeked || !takesObjects(step)) return objectsOf(space, step, demand);
  if (step.op === 'limit')
    return taken(streamedObjects(space, step.input, { ...demand, traces: true }), { count: step.count });
  return streamedThrough(space, step, streamedObjects(space, step.input, demandBefore(step, demand)), false);
}

export function objectsOf(space: Workspace, step: Bound, demand: ObjectDemand): ObjectStream {
  if (step.peeked) return step.peeked.rows;
  if (step.op === 'branch' && step.isObjects) return step.rows as ObjectStream;
  if (takesObjects(step)) return withoutBadRows(space, streamedObjects(space, step, demand));
  switch (step.op) {
    case 'values':
      return step.opened[0];
    case 'resume':
      return resumedObjects(space, step, demand, { sourceOf, objectsOf });
    case 'through':
      return (put) => step.apply(space, objectsOf(space, step.input, { ...demand, traces: true }))(put);
    case 'groups':
    case 'fold': {
      const keepsCells = step.op === 'fold' ? step.aggregates.length > 0 : false;
      const grouped = groupedRows(
        space,
        () => operandOf(space, step.input, step.sorting.plan.keys!, step),
        step,
        keepsCells,
      );
      return step.op === 'groups'
        ? lazyGroups(space, grouped)
        : foldedRows(space, step, grouped, objectsOf(space, step.input, { keepsCells, traces: true }));
    }
  }
  if (step.op === 'sort' && step.isObjects) {
    const decode = guarded('decode', step.options.decode!);
    return (put) =>
      sortInto(
        space,
        step,
        objectSink(space, (row, context) => put(decode(placeIn(context), row), context), { traces: true }),
      );
  }
  return (put) =>
    writeRows(space, step, objectSink(space, put, demand, isMaker(step) ? onceOf(step) : undefined));
}

/** Whether the user's functions or streams take part in making each of the step's objects. */
export function callsUserLast(step: Bound): boolean {
  return step.isObjects || filtersOf(step)[1].length > 0;
}

/** The rows as they leave the plan, after which no member may throw. */
export function finalObjects(space: Workspace, step: Bound): ObjectStream {
  return (put) =>
    objectsOf(
      space,
      step,
      {},
    )((row, context) => (isValid(space, row, context) ? put(row, context) : undefined));
}

/** The first objects of a step, up to one that `isEnough`. */
export async function firstRows(
  space: Workspace,
  step: Bound,
  isEnough: (row: unknown) => boolean = () => true,
): Promise<unknown[]> {
  if (step.op === 'values' && step.opened.length !== 1) return [];
  step.peeked ??= peeked(space, objectsOf(space, step, { keepsCells: true, traces: true }));
  return step.peeked.first(isEnough);
}
