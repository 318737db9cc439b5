// Makes a source of rows that are cells already: those of an earlier step, of objects, or of a binary file. They get their
// keys, casts and formatting from the same code as text does.

import { readAhead } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import { message, option, optionError, show } from '../base/errors.js';
import type { Explain } from '../base/monitor.js';
import type { Place } from '../engine/places.js';
import { inInputOrder, isBefore, type HeldReject, report } from '../engine/rejections.js';
import {
  type Batches,
  derivedFrom,
  mapInputs,
  type RowBatch,
  type RowForm,
  type RowInfo,
  type RowSource,
  type Scan,
  type ScanRequest,
  traceFields,
} from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader, ProblemReader } from '../kernel/frames.js';
import type { Notation } from '../kernel/notation.js';
import { Cast, CAST_MASK, KeyType, Measure, Observation, Payload } from '../kernel/protocol.js';
import { fieldAt, type ScanPlan, type Span } from '../kernel/tasks.js';
import { isDateType, needsCollator } from '../keys/key-spec.js';
import { type KeyOptions, notationOf, nullWordsOf } from '../keys/notation.js';
import { columnOf, type Field, isHidden } from '../types/field.js';
import { isDateGuess } from '../types/guess.js';
import { type Column, notationOfColumn, type Schema } from '../types/schema.js';
import { CELL_PLAN, type CellBatch } from './batch.js';
import { castOfColumn, fieldPlans } from './field-plans.js';
import { FieldStats, warnOfSheetError } from './field-stats.js';
import { unguessedFields, withGuesses } from './guesser.js';
import { badField, notationAt } from './problems.js';
import { sampleCells } from './sample.js';
import { isFatal, recordStartOf, scanSpan, type SpanRequest, type SpanScan } from './scanner.js';

/** The kernel's scratch space, and the keys and index of small rows. */
const LEAST_CAPACITY = 1024;
const GROWTH = 3;

/** Fields and a payload as they stand, without keys, casts or formatting. */
export interface CellRequest extends Pick<
  ScanRequest,
  'payload' | 'needsUtf8' | 'fidelity' | 'isSelfNamed' | 'firstPosition' | 'eager' | 'streams' | 'capacity'
> {
  fields: Field[];
  /** Those of the fields whose conditions this scan tries. The source may leave out rows that fail one. */
  conditions?: Field[];
}

export type ReadCells = (request: CellRequest) => Promise<Batches<CellBatch>>;

/** How the step that scans the cells reads them. These options come before the notation of each column. */
export interface CellOptions extends KeyOptions {
  /** If false, a bad row is an error even where others are set aside. */
  rejects?: boolean;
}

function rawField(field: Field, { fidelity = 'text' }: RowForm, listsObjects: boolean): Field {
  if (field.raw || isHidden(field)) return field;
  if (field.measure === Measure.List) return { ...field, raw: listsObjects ? 'item' : 'text' };
  // The kernel reads a key or a number from plain text, whatever the output keeps of other values.
  return { ...field, raw: field.cast === 'lenient' ? 'objects' : field.isShown ? fidelity : 'text' };
}

/** What the options say of a column, before any guess. */
function givenNotation({ notation }: Column, options: KeyOptions): Notation {
  const own = notationOf(options);
  return {
    datePatterns: own.datePatterns ?? notation?.datePatterns,
    decimalMark: (options.decimal === undefined && notation?.decimalMark) || own.decimalMark,
    timeZone: own.timeZone ?? notation?.timeZone,
  };
}

function notationFor(column: Column, options: KeyOptions): Notation {
  const given = givenNotation(column, options);
  const found = notationOfColumn(column, given);
  return options.decimal === undefined ? found : { ...found, decimalMark: given.decimalMark };
}

/** It changes when a member is added, which may have a cast of its own, and when a guess is revised. */
function revisionOf({ columns }: Schema): number {
  return columns.reduce((sum, { parsing }) => sum + 1 + (parsing?.revision ?? 0), 0);
}

/** One scan reads all its dates in one way. */
function notationOfDates([first, ...others]: Column[], options: KeyOptions): Notation {
  if (!first) return {};
  const notation = givenNotation(first, options);
  const other = others.find((column) => {
    const { datePatterns, timeZone } = givenNotation(column, options);
    return datePatterns !== notation.datePatterns || timeZone !== notation.timeZone;
  });
  if (!other) return { datePatterns: notation.datePatterns, timeZone: notation.timeZone };
  throw optionError(
    message`the dates in ${show(first.name)} and ${show(other.name)} have different formats or zones, so one step cannot read both; name the type of one with ${option('types')}`,
  );
}

interface CellScan {
  plan: ScanPlan;
  /** The name of each of the plan's fields, and then of each position. */
  names: string[];
}

function planOf(
  { monitor }: Workspace,
  { schema }: RowInfo,
  request: ScanRequest,
  options: CellOptions,
): CellScan {
  const {
    keys = [],
    fields = [],
    payload,
    keySuffixes,
    seed,
    formatting,
    tables,
    firstPosition = 0,
  } = request;
  const all = [...keys, ...fields];
  const names = all.map(({ name }) => name);
  const planned = fieldPlans(request, schema, (column) => notationFor(column, options));
  const dates: Column[] = [];
  const castsDate = (cast = 0): boolean =>
    (cast & CAST_MASK) >= Cast.Date || isDateGuess({ cast: cast & CAST_MASK });
  [...planned.keys, ...planned.values].forEach((field, i) => {
    const column = columnOf(schema, all[i]) ?? all[i].column;
    if (isHidden(all[i])) field.type = KeyType.Text;
    if (isDateType(field.type) || castsDate(field.cast)) dates.push(column);
  });
  const casts: number[] = [];
  for (const column of payload === Payload.Cells ? schema.columns : []) {
    const cast = castOfColumn(column, request, notationFor(column, options));
    if (cast === Cast.Raw) continue;
    casts[firstPosition + column.position] = cast;
    names[all.length + firstPosition + column.position] = column.name;
    if (castsDate(cast)) dates.push(column);
  }
  const plan: ScanPlan = {
    ...CELL_PLAN,
    ...{ keySuffixes, seed, formatting },
    ...planned,
    ...notationOfDates(dates, options),
    payload: payload === Payload.None ? payload : casts.length > 0 ? Payload.Cells : Payload.Record,
    columns: casts.length > 0 ? Uint32Array.from(casts) : undefined,
    nullWords: nullWordsOf(options).join('\n'),
    reduction: tables?.reduction,
    skipsBadRecords: monitor.takesRejects && options.rejects !== false,
  };
  return { plan, names };
}

/** A smaller share of a scan's capacity is not worth a sorted run of its own. */
const LEAST_SORTED_SHARE = 0.25;

interface BatchScan extends CellScan {
  request: ScanRequest;
  stats: FieldStats;
  /** Whether other batches are scanned meanwhile, on any thread. */
  isParallel: boolean;
}

/** Starts at once. Each frame's key ends with the cells of `traceFields`. */
function scanCells(
  space: Workspace,
  info: RowInfo,
  scanning: BatchScan,
  batch: CellBatch,
): AsyncGenerator<RowBatch> {
  const { kernel, budget } = space;
  const { plan, request, isParallel } = scanning;
  const { length } = batch.frames;
  const input = kernel.store(batch.frames);
  const ample = LEAST_CAPACITY + Math.min(GROWTH * length, length + budget.segment);
  const full = request.capacity ?? budget.segment;
  const task = {
    ...{ plan, input, output: request.output, tables: request.tables?.useFor(input), isLocal: !isParallel },
    capacity: isParallel ? Math.min(ample, full) : ample,
    arrangement: isParallel && length >= LEAST_SORTED_SHARE * full ? request.arrangement : undefined,
  };
  return batchesOfScans(space, info, scanning, batch, task, scanSpan(kernel, task));
}

async function* batchesOfScans(
  space: Workspace,
  info: RowInfo,
  { plan, names, request, stats }: BatchScan,
  { hasMore, rejects: earlier = [] }: CellBatch,
  task: SpanRequest,
  scans: AsyncGenerator<SpanScan>,
): AsyncGenerator<RowBatch> {
  const { kernel, monitor, places } = space;
  const { input } = task;
  const isArranged = !!task.arrangement;

  function traceAt(address: number, index: number): CellReader {
    const frame = new CellReader(kernel.heap.slice(input)).seek(address - input.start);
    frame.seekCell(frame.keyStart);
    for (let i = stats.fields.length + index; i > 0; i--) frame.nextCell();
    return frame;
  }
  const placeAt = (address: number): Place => places.read(traceAt(address, 0));

  function reject(log: Span, own: HeldReject[]): void {
    for (const note = new ProblemReader(kernel.heap.slice(log)); note.next();) {
      const { problem, field, recordStart } = note;
      const [value, place] = [note.value(), placeAt(recordStart)];
      const explain: Explain = () =>
        badField(problem, names[field], value, notationAt(plan, field), place, fieldAt(plan, field));
      if (isFatal(problem)) throw explain(NO_BYTES);
      if (!plan.skipsBadRecords) throw explain(NO_BYTES).with({ rejectable: !monitor.takesRejects });
      own.push({ place, explain, ...info.asRejected(traceAt(recordStart, 1)) });
    }
  }

  /** Takes the earlier steps' rejects as far as a scan has come. Those after the last row of a limit are never taken. */
  function earlierUpTo({ stop, lastRecord, records }: SpanScan): HeldReject[] {
    if (earlier.length === 0 || (stop === input.end && records < plan.maxRecords!)) return earlier;
    const place = placeAt(lastRecord);
    const count = earlier.findIndex((each) => isBefore(place, each.place));
    return earlier.splice(0, count < 0 ? earlier.length : count);
  }

  try {
    for await (const scan of scans) {
      for (const { field, observation, recordStart, value } of scan.observations) {
        if (observation === Observation.SheetError) warnOfSheetError(space, value, placeAt(recordStart));
        else if (observation !== Observation.Present)
          stats.note(field, observation, () => placeAt(recordStart), value);
      }
      const locate: RowBatch['locate'] = (index) => ({
        place: placeAt(recordStartOf(kernel, task, scan, index)),
      });
      const own: HeldReject[] = [];
      try {
        reject(scan.problems, own);
      } finally {
        const rejects = inInputOrder(earlierUpTo(scan), own);
        if (!request.holdsRejects) for (const each of rejects.splice(0)) report(monitor, each);
        // The rows before a bad one come first, since a later step may want no more.
        const { frames: scanned, records } = scan;
        yield { frames: scanned, records, isArranged, bytesRead: 0, hasMore, rejects, locate };
      }
    }
  } finally {
    kernel.heap.free(input);
  }
  await space.checkpoint();
}

export function cellSource(
  space: Workspace,
  info: RowInfo,
  read: ReadCells,
  options: CellOptions = {},
): RowSource {
  function readFor(request: ScanRequest, listsObjects: boolean): Promise<Batches<CellBatch>> {
    const {
      keys = [],
      fields = [],
      payload,
      fidelity,
      isSelfNamed,
      firstPosition,
      eager,
      streams,
      capacity,
    } = request;
    return read({
      ...{ payload, fidelity, isSelfNamed, firstPosition, eager, streams, capacity },
      fields: [
        ...[...keys, ...fields].map((field) => rawField(field, request, listsObjects)),
        ...traceFields(space.monitor),
      ],
      // A limit counts the rows that fail too.
      conditions: request.limit === undefined ? fields.filter(({ condition, raw }) => condition && !raw) : [],
      needsUtf8: request.needsUtf8 || needsCollator(keys),
    });
  }

  async function guessed(
    request: ScanRequest,
    cells: Batches<CellBatch>,
  ): Promise<[ScanRequest, Batches<CellBatch>['inputs']]> {
    const wanted = unguessedFields(request, options.dateFormat !== undefined);
    if (wanted.length === 0 || request.limit === 0) return [request, cells.inputs];
    const [guesses, inputs] = await sampleCells(space.kernel, cells.inputs, {
      ...{ request, wanted, nullWords: nullWordsOf(options).join('\n') },
      notationOf: ({ column }) => givenNotation(column, options),
    });
    return [withGuesses(request, guesses), inputs];
  }

  async function scan(given: ScanRequest): Promise<Scan> {
    const listsObjects = !!info.holdsObjects && given.fidelity === 'objects';
    const cells = await readFor(given, listsObjects);
    const [request, inputs] = await guessed(given, cells);
    const { keys = [], fields = [] } = request;
    const stats = new FieldStats([...keys, ...fields], space.monitor, request);
    let planned = planOf(space, info, request, options);
    let revision = revisionOf(info.schema);
    let left = request.limit ?? Infinity;

    // A sort takes every row, and a file cannot notice being read ahead.
    const isParallel = !!request.arrangement && !info.isDerived && request.limit === undefined;

    async function* begun(batches: AsyncGenerator<CellBatch>): AsyncGenerator<AsyncGenerator<RowBatch>> {
      for await (const cells of batches) {
        space.monitor.advance(cells.bytesRead);
        if (cells.frames.length === 0 && !cells.rejects?.length) continue;
        if (revision < (revision = revisionOf(info.schema))) planned = planOf(space, info, request, options);
        const plan = { ...planned.plan, listsObjects, maxRecords: left };
        yield scanCells(space, info, { ...planned, plan, request, stats, isParallel }, cells);
      }
    }

    async function* scanned(batches: AsyncGenerator<CellBatch>): AsyncGenerator<RowBatch> {
      if (left === 0) return;
      for await (const scans of isParallel
        ? readAhead(begun(batches), space.budget.tasks - 1)
        : begun(batches))
        for await (const batch of scans) {
          yield batch;
          if ((left -= batch.records) === 0) return;
        }
    }

    return {
      inputs: mapInputs(inputs, scanned),
      finish: (leftUnread) => cells.finish(leftUnread || left === 0),
      hasDecimalComma: (field) =>
        stats.hasDecimalComma(keys.length + field, notationFor(fields[field].column, options)) ||
        !!fields[field].column.decimalComma,
      listsObjects,
    };
  }
  return { ...derivedFrom(info), isDerived: info.isDerived, scan };
}

/** Takes the frames of a scan without keys, and makes the first `count` cells of each value its key, in place. */
export function asCellFrames(frames: Buffer, count: number): Buffer {
  for (const frame = new CellReader(frames); frame.next();) {
    for (let i = 0; i < count; i++) frame.nextCell();
    frame.extendKey(frame.cellEnd - frame.valueStart);
  }
  return frames;
}

/** The same rows through a second scan, which can do what the source's own cannot. */
export function rescanned(space: Workspace, source: RowSource, options?: CellOptions): RowSource {
  async function read(request: CellRequest): Promise<Batches<CellBatch>> {
    const scan = await source.scan({
      ...request,
      capacity: Math.min(request.capacity ?? Infinity, space.budget.streamed),
      holdsRejects: true,
    });
    async function* cells(batches: AsyncGenerator<RowBatch>): AsyncGenerator<CellBatch> {
      for await (const batch of batches)
        yield {
          ...batch,
          frames: asCellFrames(space.kernel.heap.slice(batch.frames), request.fields.length),
        };
    }
    return { inputs: mapInputs(scan.inputs, cells), finish: scan.finish };
  }
  return cellSource(space, source, read, options);
}
