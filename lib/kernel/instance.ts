// The one typed wrapper around the WebAssembly module. WebAssembly hands back addresses as signed
// integers, hence each `>>> 0`.

import { isUtf8 } from 'node:buffer';
import { copyBytes } from '../base/bytes.js';
import { readWhole } from './blocks.js';
import { DiffKernel } from './diffing.js';
import type { Exports, SingleValue } from './exports.js';
import { Host } from './host.js';
import { JoinKernel } from './joining.js';
import { type Notation, packNotation, USUAL_DATE_PATTERNS } from './notation.js';
import { ParquetKernel, type ParquetResults, type ParquetTask } from './parquet.js';
import {
  Cast,
  FIELD_SIZE,
  INDEX_ENTRY,
  MAX_COMMENT,
  Measure,
  PADDING,
  STRUCTURE_SIZE,
  Syntax,
  TABLE_HEADER,
} from './protocol.js';
import { MAX_COUNT, quotingOf, setFormatting, setOutput, setReduction } from './settings.js';
import { SortKernel } from './sorting.js';
import {
  type Converted,
  type Dialect,
  type FormatTask,
  formattingSize,
  type GroupRows,
  type LikelyRecords,
  type NumberFolding,
  type Numbering,
  type Output,
  planSize,
  type ReadTask,
  type Reduction,
  RESULT_ROWS_SIZE,
  type Results,
  type ResultsTask,
  resultsWorkSize,
  type ScanPlan,
  type ScanResult,
  type ScanTask,
  sizeOf,
  type Span,
  type Task,
} from './tasks.js';

export type AnyTask = Task | ParquetTask;
export type AnyResult<T extends AnyTask> = (Results & ParquetResults)[T['op']];

const NONE = -1;

/** The kernel as one thread sees it. */
export class Instance {
  readonly parquet: ParquetKernel;
  readonly sorting: SortKernel;
  readonly diffing: DiffKernel;
  readonly joining: JoinKernel;
  readonly #memory: WebAssembly.Memory;
  readonly #host: Host;
  readonly #exports: Exports;
  readonly #thread: number;

  /** The calling thread runs tasks only until a worker is ready, so it shares the number 0 with the first. */
  constructor(module: WebAssembly.Module, memory: WebAssembly.Memory, thread = 0) {
    this.#thread = thread;
    this.#memory = memory;
    this.#host = new Host(memory);
    this.#exports = new WebAssembly.Instance(module, { env: { memory }, host: this.#host.imports })
      .exports as Exports;
    this.parquet = new ParquetKernel(this.#exports, memory);
    this.joining = new JoinKernel(this.#exports, memory);
    this.diffing = new DiffKernel(this.#exports, memory);
    this.sorting = new SortKernel(this.#exports, memory, this.diffing);
  }

  get staticEnd(): number {
    return this.#exports.staticEnd();
  }

  setValueBreaksTies(enabled: boolean): void {
    this.#exports.setValueBreaksTies(enabled);
  }

  compareFrames(a: number, b: number): number {
    return this.#exports.compareFrames(a, b);
  }

  /** The low 32 bits. */
  xxh64({ start, end }: Span): number {
    return this.#exports.xxh64(start, end);
  }

  count(start: number, end: number, byte: number): number {
    return this.#exports.count(start, end, byte);
  }

  /** Whether a guess with the state at this address looks no further. */
  isConcluded(state: number): boolean {
    return this.#exports.isConcluded(state) !== 0;
  }

  /** The end of the last record that is certainly whole; `start` if there is none. */
  lastBoundary(dialect: Dialect, { start, end }: Span): number {
    const { syntax, terminator } = dialect;
    this.#setDialect(dialect);
    if (syntax === Syntax.Csv) return this.#exports.lastCsvBoundary(start, end) >>> 0;
    if (syntax === Syntax.JsonArray) return this.#exports.lastArrayBoundary(start, end) >>> 0;
    return start + Buffer.from(this.#memory.buffer, start, end - start).lastIndexOf(terminator) + 1;
  }

  /** Writes frames in another layout, or copies any bytes as `FRAMES`. Returns the end. */
  emit({ start, end }: Span, out: number, output: Output): number {
    setOutput(this.#exports, output);
    return this.#exports.emitAll(out, start, end) >>> 0;
  }

  /** Writes the frames at these addresses, in this order. Returns the end. */
  gather(frames: Uint32Array, out: number, output: Output): number {
    setOutput(this.#exports, output);
    for (const frame of frames) out = this.#exports.emit(out, frame);
    return out >>> 0;
  }

  #format({ frames, formatting, output, work }: FormatTask): Converted {
    const start = work.start + formattingSize(formatting);
    setFormatting(this.#exports, this.#memory, formatting, work.start);
    setOutput(this.#exports, output);
    const stop = this.#exports.formatFrames(frames.start, frames.end, start, work.end) >>> 0;
    return { made: { start, end: this.#exports.formattedEnd.value >>> 0 }, stop };
  }

  /** Makes an empty hash table of a region. */
  createTable({ start, end }: Span): void {
    this.#exports.createTable(start, end, Math.random() * 2 ** 32);
  }

  framesOfTable(table: number): Span {
    return { start: table + TABLE_HEADER, end: this.#exports.tableFramesEnd(table) >>> 0 };
  }

  /** Passes frames through a hash table, and gives those that it leaves, which it has moved together. */
  absorb(table: number, { start, end }: Span, reduction: Reduction): Span {
    setReduction(this.#exports, reduction);
    return { start, end: this.#exports.absorb(table, start, end) >>> 0 };
  }

  /** Makes a frame without a value of each key, which ends with its first zero. Returns the end. */
  frameKeys({ start, end }: Span, out: number): number {
    return this.#exports.frameKeys(start, end, out) >>> 0;
  }

  /**
   * For a combiner's table: lists the address of the value of each frame's entry, for as long as new keys find room.
   * Gives how many frames that took and where they stop, and then the table's keys and bytes.
   */
  findEntries(
    table: number,
    { start, end }: Span,
    list: number,
    valueSize: number,
  ): Record<'count' | 'stop' | 'keys' | 'bytes', number> {
    const kernel = this.#exports;
    setReduction(this.#exports, undefined);
    return {
      stop: kernel.findEntries(table, start, end, list, valueSize) >>> 0,
      count: kernel.foundCount.value,
      keys: kernel.tableKeys(table),
      bytes: kernel.tableBytes(table),
    };
  }

  /** Folds values into the entries that `findEntries` listed. Slots from `started` on have had none. */
  foldNumbers(
    { fold, type }: NumberFolding,
    list: number,
    values: number,
    count: number,
    started: number,
  ): void {
    this.#exports.foldNumbers(fold, type, list, values, count, started);
  }

  #writeResults(task: ResultsTask): GroupRows {
    const { frames, results, formatting, output, work } = task;
    const kernel = this.#exports;
    const start = work.start + resultsWorkSize(task);
    const formattingAt = start - formattingSize(formatting);
    const cellsEnd = formattingAt - PADDING;
    const cells = cellsEnd - RESULT_ROWS_SIZE;
    new Uint8Array(this.#memory.buffer).set(results.packed, work.start);
    setReduction(kernel, task.reduction);
    setOutput(kernel, output);
    setFormatting(this.#exports, this.#memory, formatting, formattingAt);
    kernel.setResults(work.start, results.count, results.fields);
    const first = task.isContinued ? kernel.afterFirstGroup(frames.start, frames.end) >>> 0 : frames.start;
    const done = { rows: { start, end: start }, count: 0, taken: { start: first, end: first } };
    for (const { rows, taken } = done; taken.end < frames.end;) {
      const stop = kernel.writeResults(taken.end, frames.end, cells, cellsEnd) >>> 0;
      const end = kernel.rowsEnd.value >>> 0;
      const fits = formatting
        ? kernel.formatFrames(cells, end, rows.end, work.end) >>> 0 === end
        : end - cells <= work.end - rows.end;
      if (stop === taken.end || !fits) break;
      rows.end = (formatting ? kernel.formattedEnd.value : kernel.emitAll(rows.end, cells, end)) >>> 0;
      taken.end = stop;
      done.count += kernel.rowCount.value;
    }
    return done;
  }

  /** Copies frames, which grow by NUMBER_SIZE each. `first` is the number of the first. Returns the end. */
  number({ start, end }: Span, out: number, first: number, { seed, tail = 0 }: Numbering): number {
    if (seed === undefined) return this.#exports.numberValues(start, end, out, first) >>> 0;
    this.#exports.setSeed(seed);
    return this.#exports.rankKeys(start, end, out, first, tail) >>> 0;
  }

  /** Makes ready to read one value. The notation's patterns lie in `patterns`, and `space` is for temporary bytes. */
  singleValue(notation: Notation, patterns: Span, space: Span): SingleValue {
    this.#setDates(notation, patterns.start, patterns.end);
    this.#exports.beginSingleValue(packNotation(notation), space.start, space.end);
    return this.#exports;
  }

  run<T extends AnyTask>(task: T): AnyResult<T>;
  run(task: AnyTask): unknown {
    switch (task.op) {
      case 'scan':
        return this.#scan(task);
      case 'sort':
        return this.sorting.arrange(task.frames, task.arrangement, task.work, task.out);
      case 'load':
        return task.windows.map((window) => this.sorting.load(window));
      case 'merge':
        return this.sorting.merge(task);
      case 'partitions':
        return this.sorting.sortPartitions(task);
      case 'read':
        return this.#read(task);
      case 'write':
        return this.sorting.write(task);
      case 'absorb':
        return this.absorb(task.table, task.frames, task.reduction);
      case 'results':
        return this.#writeResults(task);
      case 'match':
        return this.joining.match(task);
      case 'lookup':
        return this.joining.lookUp(task);
      case 'format':
        return this.#format(task);
      default:
        return this.parquet.run(task);
    }
  }

  #read({ fd, position, target, from, dialect, checksUtf8 }: ReadTask): LikelyRecords | undefined {
    const slice = (start: number, end: number): Buffer =>
      Buffer.from(this.#memory.buffer, start, end - start);
    if (readWhole(fd, slice(target.start, target.end), position)) return undefined;
    const start = from + slice(from, target.end).indexOf(dialect.terminator) + 1;
    const end = this.lastBoundary(dialect, { start, end: target.end });
    return { start, end, isUtf8: checksUtf8 && isUtf8(slice(start, end)) };
  }

  #scan(task: ScanTask): ScanResult {
    const {
      plan,
      input,
      work,
      capacity,
      out,
      arrangement,
      output,
      tables,
      log = { start: 0, end: 0 },
    } = task;
    const kernel = this.#exports;
    const start = work + planSize(plan);
    this.#loadPlan(plan, work + STRUCTURE_SIZE);
    kernel.setStructure(plan.isCareful || plan.checksUtf8 ? 0 : work);
    kernel.setMeasuring(tables?.origin ?? 0, !plan.listsObjects);
    kernel.beginLines(input.start, plan.terminator);
    kernel.beginLog(log.start, log.end);
    kernel.beginScan(start, start + capacity, tables?.addresses[this.#thread] ?? 0);
    const stop = this.#scanRecords(plan, input) >>> 0;
    kernel.reduceFrames();

    const end = kernel.framesEnd.value >>> 0;
    let frames = { start, end, count: kernel.frameCount.value, largestFrame: kernel.largestFrame.value };
    const used = sizeOf(frames) + frames.count * INDEX_ENTRY;
    if (output) frames = { ...frames, start: out!, end: this.emit(frames, out!, output) };
    else if (arrangement) frames = this.sorting.arrange(frames, arrangement, Math.ceil(end / 16) * 16, out!);
    return {
      frames,
      records: kernel.recordCount.value,
      fastRecords: kernel.fastRecords.value,
      used,
      stop,
      lastRecord: kernel.recordStart.value >>> 0,
      lines: kernel.count(input.start, stop, plan.terminator),
      emptyRows: kernel.emptyRows.value,
      arrayClosed: kernel.arrayClosed.value !== 0,
      problems: { start: log.start, end: kernel.notesEnd.value >>> 0 },
      observations: this.#host.observations.splice(0),
    };
  }

  #setDialect(dialect: Dialect): void {
    const { terminator, delimiter, width = 0, padded = false, comment = '' } = dialect;
    const prefix = Buffer.alloc(MAX_COMMENT);
    const length = prefix.write(comment);
    this.#exports.setComment(prefix.readBigUInt64LE(0), prefix.readBigUInt64LE(8), length);
    this.#exports.setCsvDialect(terminator, delimiter, width, padded);
    this.#exports.setCsvQuoting(...quotingOf(dialect));
  }

  #setDates({ datePatterns, timeZone }: Notation, patterns: number, patternsEnd: number): void {
    this.#exports.setDatePatterns(patterns, patternsEnd, datePatterns === undefined);
    if (timeZone) this.#host.useTimeZone(timeZone);
    this.#exports.setTimeZone(timeZone !== undefined);
  }

  #loadPlan(plan: ScanPlan, table: number): void {
    const kernel = this.#exports;
    const fields = [...plan.keys, ...(plan.values ?? [])];
    const memory = Buffer.from(this.#memory.buffer);
    let end = table + fields.length * FIELD_SIZE;
    const place = (bytes: Uint8Array): [number, number] => [end, (end = copyBytes(bytes, memory, end))];
    const placeText = (text = '', encoding?: 'latin1'): [number, number] =>
      place(Buffer.from(text, encoding));

    kernel.beginFields(table, plan.keys.length);
    for (const field of fields) {
      const { column = 0, offset = 0, endColumn = NONE, endOffset = 0 } = field;
      const { cast = Cast.Raw, measure = Measure.None, limb = 0 } = field;
      kernel.addField(field.type, field.flags, cast, packNotation(field.notation ?? {}), measure, limb);
      kernel.setColumns(column, offset, endColumn, endOffset);
      kernel.setPath(...placeText(field.path));
      if (field.width) kernel.setBucket(field.width.units, field.width.places);
      const { outcomes, number = 0, text } = field.condition ?? {};
      if (outcomes) kernel.setCondition(outcomes, number, ...placeText(text));
    }
    this.#setDialect(plan);
    this.#setDates(plan, ...placeText(plan.datePatterns ?? USUAL_DATE_PATTERNS));
    kernel.setGuessStates(plan.guessStates ?? 0);
    kernel.setNullWords(...placeText(plan.nullWords));
    kernel.setCsvHeader(...placeText(plan.header, 'latin1'));
    const columns = plan.columns ? place(new Uint8Array(plan.columns.buffer))[0] : 0;
    kernel.setCsvColumns(columns);
    const { constants = [] } = plan;
    const bounds = Uint32Array.from([end, ...constants.map((text) => placeText(text)[1])]);
    kernel.setConstants(place(new Uint8Array(bounds.buffer))[0], constants.length);
    kernel.setCellTypes(columns, plan.columns?.length ?? 0);
    setReduction(this.#exports, plan.reduction);
    kernel.setLimits(
      plan.maxRecordSize,
      Math.min(plan.maxRecords ?? Infinity, MAX_COUNT),
      plan.skipsBadRecords,
      plan.checksUtf8 ?? false,
    );
    kernel.setLocating(plan.locates ?? false);
    kernel.setPayload(plan.payload, ...(plan.keySuffixes ?? [NONE, NONE]));
    kernel.setSeed(plan.seed ?? 0);
    setFormatting(this.#exports, this.#memory, plan.formatting, end);
  }

  #scanRecords({ syntax, terminator, delimiter }: ScanPlan, { start, end }: Span): number {
    switch (syntax) {
      case Syntax.Lines:
        return this.#exports.scanLines(start, end, terminator, delimiter);
      case Syntax.Csv:
        return this.#exports.scanCsv(start, end);
      case Syntax.Ndjson:
        return this.#exports.scanNdjson(start, end, terminator);
      case Syntax.JsonArray:
        return this.#exports.scanJsonArray(start, end);
      case Syntax.Cells:
        return this.#exports.scanCells(start, end);
    }
  }
}
