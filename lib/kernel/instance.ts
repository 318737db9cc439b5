// The one typed wrapper around the WebAssembly module. WebAssembly hands back addresses as signed
// integers, hence each `>>> 0`.

import { copyBytes, QUOTE } from '../base/bytes.js';
import { type Blocks, readBlocks, type ReadFault } from './blocks.js';
import type { Exports, SingleValue } from './exports.js';
import { Host } from './host.js';
import { type Notation, packNotation, USUAL_DATE_PATTERNS } from './notation.js';
import {
  Cast,
  FIELD_SIZE,
  INDEX_ENTRY,
  LIMB_SIZE,
  MAX_COMMENT,
  Measure,
  Quoting,
  STRUCTURE_SIZE,
  Syntax,
  TABLE_HEADER,
} from './protocol.js';
import {
  type Dialect,
  FRAMES,
  type LoadedWindow,
  type LookupIndex,
  type LookupResult,
  type LookupTask,
  type MergeTask,
  type NumberFolding,
  type Numbering,
  type Output,
  planSize,
  type Reduction,
  type ResultOf,
  type ScanPlan,
  type ScanResult,
  type ScanTask,
  type Segment,
  sizeOf,
  SLICE_WORDS,
  type Span,
  type Formatting,
  formattingSize,
  type Task,
  type WindowLoad,
} from './tasks.js';

const NONE = -1;
const MAX_COUNT = 2 ** 32 - 1;

/** Past this many slices, sorting their frames afresh is faster than playing them through a tree. */
const MAX_TREE_SLICES = 8;

function quotingOf({
  quoting = Quoting.Always,
  quote = QUOTE,
  backslash = false,
}: Dialect): [Quoting, number, boolean] {
  return [quoting, quote, backslash];
}

/** The kernel as one thread sees it. */
export class Instance {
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

  checksum(start: number, end: number): number {
    return this.#exports.checksum(start, end);
  }

  readBlocks(blocks: Blocks, out: number): ReadFault | undefined {
    const bytes = Buffer.from(this.#memory.buffer, out, blocks.size);
    return readBlocks(blocks, bytes, this.#exports.checksum);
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
    this.#setOutput(output);
    return this.#exports.emitAll(out, start, end) >>> 0;
  }

  /** Writes the frames at these addresses, in this order. Returns the end. */
  gather(frames: Uint32Array, out: number, output: Output): number {
    this.#setOutput(output);
    for (const frame of frames) out = this.#exports.emit(out, frame);
    return out >>> 0;
  }

  /**
   * Writes the cells of frames as rows, for as long as they fit in `work` after `formattingSize` bytes.
   * Returns the text, and the first frame that is not in it.
   */
  format(frames: Span, formatting: Formatting, output: Output, work: Span): { text: Span; stop: number } {
    const start = work.start + formattingSize(formatting);
    this.#loadFormatting(formatting, work.start);
    this.#setOutput(output);
    const stop = this.#exports.formatFrames(frames.start, frames.end, start, work.end) >>> 0;
    return { text: { start, end: this.#exports.formattedEnd.value >>> 0 }, stop };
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
    this.#setReduction(reduction);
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
    this.#setReduction(undefined);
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

  /** Makes fewer of sorted frames, in place. */
  shrink(sorted: Segment, reduction: Reduction): Segment {
    const { foldSorted, foldedCount, trimSorted, trimmedCount } = this.#exports;
    this.#setReduction(reduction);
    const end = (reduction.summary ? foldSorted : trimSorted)(sorted.start, sorted.end) >>> 0;
    const count = sorted.count - (reduction.summary ? foldedCount : trimmedCount).value;
    // A tally that is folded gains its count.
    return {
      ...sorted,
      end,
      count,
      largestFrame: sorted.largestFrame + (count < sorted.count ? LIMB_SIZE : 0),
    };
  }

  /**
   * Writes the rows of the groups that the frames start with, for as long as they are ordinary and fit. Gives
   * the start of the next group too. `results` is the address of that many packed ones, and their work space.
   */
  writeResults(
    frames: Span,
    reduction: Reduction,
    results: { start: number; count: number; fields: number },
    out: Span,
  ): { rows: Span; count: number; stop: number } {
    const kernel = this.#exports;
    this.#setReduction(reduction);
    kernel.setResults(results.start, results.count, results.fields);
    const stop = kernel.writeResults(frames.start, frames.end, out.start, out.end) >>> 0;
    return {
      rows: { start: out.start, end: kernel.rowsEnd.value >>> 0 },
      count: kernel.rowCount.value,
      stop,
    };
  }

  /** Copies frames, which grow by NUMBER_SIZE each. `first` is the number of the first. Returns the end. */
  number({ start, end }: Span, out: number, first: number, { seed, tail = 0 }: Numbering): number {
    if (seed === undefined) return this.#exports.numberValues(start, end, out, first) >>> 0;
    this.#exports.setSeed(seed);
    return this.#exports.rankKeys(start, end, out, first, tail) >>> 0;
  }

  clearIndex(index: LookupIndex): void {
    this.#setIndex(index);
    this.#exports.clearLookupTable();
  }

  /** The frames are sorted, and lie right after the `count` that the index has. */
  addToIndex(index: LookupIndex, { start, end }: Span, count: number): void {
    this.#setIndex(index);
    this.#exports.indexFrames(start, end, count);
  }

  /** Makes ready to read one value. The notation's patterns lie in `patterns`, and `space` is for temporary bytes. */
  singleValue(notation: Notation, patterns: Span, space: Span): SingleValue {
    this.#setDates(notation, patterns.start, patterns.end);
    this.#exports.beginSingleValue(packNotation(notation), space.start, space.end);
    return this.#exports;
  }

  run<T extends Task>(task: T): ResultOf<T>;
  run(task: Task): ScanResult | LookupResult | LoadedWindow[] | number {
    switch (task.op) {
      case 'scan':
        return this.#scan(task);
      case 'sort':
        return this.#sort(task.frames, task.work, task.out);
      case 'load':
        return task.windows.map((window) => this.#load(window));
      case 'merge':
        return this.#merge(task);
      case 'lookup':
        return this.#lookUp(task);
    }
  }

  #setIndex({ buckets, bucketCount, seed, list = 0, tail }: LookupIndex): void {
    this.#exports.setLookupTable(buckets, bucketCount, seed, list, tail);
  }

  #lookUp({
    index,
    frames,
    match,
    written,
    noRight,
    jointLength,
    formatting,
    output,
    out,
  }: LookupTask): LookupResult {
    const kernel = this.#exports;
    const start = out.start + (formatting ? formattingSize(formatting) : 0);
    this.#setIndex(index);
    this.#loadFormatting(formatting, out.start);
    this.#setOutput(output);
    kernel.setJoinedRows(written, noRight.start, noRight.end, jointLength);
    return {
      stop: kernel.lookUp(frames.start, frames.end, match, start, out.end) >>> 0,
      rows: { start, end: kernel.joinedEnd.value >>> 0 },
      nextMatch: kernel.nextMatch.value >>> 0,
      anyMatched: kernel.anyMatched.value !== 0,
    };
  }

  #setOutput({ layout, separator }: Output): void {
    const packed = separator ? Buffer.from(separator.padEnd(8), 'latin1').readBigUInt64LE() : 0n;
    this.#exports.setLayout(layout, packed, separator.length);
  }

  #sort({ start, end }: Span, work: number, out: number): number {
    this.#setOutput(FRAMES);
    this.#exports.beginSort(work);
    this.#exports.addToSort(start, end);
    return this.#exports.finishSort(out) >>> 0;
  }

  #load({ start, end, kept, blocks, index }: WindowLoad): LoadedWindow {
    const kernel = this.#exports;
    const keptEnd = kept ? this.emit(kept, start, FRAMES) : start;
    const fault = blocks && this.readBlocks(blocks, keptEnd);
    if (fault) return { count: 0, largestFrame: 0, fault };
    const count = kernel.listFrames(start, end, index.start, index.end);
    return { count, largestFrame: kernel.largestListed.value };
  }

  #merge({ slices, work, out, output }: MergeTask): number {
    const kernel = this.#exports;
    this.#setOutput(output);
    if (slices.length > MAX_TREE_SLICES * SLICE_WORDS) {
      kernel.beginSort(work);
      for (let at = 0; at < slices.length; at += SLICE_WORDS) kernel.addToSort(slices[at], slices[at + 2]);
      return kernel.finishSort(out) >>> 0;
    }
    kernel.beginMerge(work);
    for (let at = 0; at < slices.length; at += SLICE_WORDS) kernel.addToMerge(slices[at], slices[at + 1]);
    return kernel.finishMerge(out) >>> 0;
  }

  #setReduction(reduction: Reduction | undefined): void {
    const { limbs = 0, names = 0, candidates = 0 } = reduction?.summary ?? {};
    const { count = 0, unique = false } = reduction?.top ?? {};
    this.#exports.setSummaryLayout(limbs, names, candidates);
    this.#exports.setTop(Math.min(count, MAX_COUNT), unique);
  }

  #scan(task: ScanTask): ScanResult {
    const { plan, input, work, capacity, out, output, tables, log = { start: 0, end: 0 } } = task;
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

    let frames = { start, end: kernel.framesEnd.value >>> 0 };
    const used = sizeOf(frames) + kernel.frameCount.value * INDEX_ENTRY;
    if (out !== undefined && output) frames = { start: out, end: this.emit(frames, out, output) };
    else if (out !== undefined) {
      const alignedEnd = Math.ceil(frames.end / 16) * 16;
      frames = { start: out, end: this.#sort(frames, alignedEnd, out) };
    }
    return {
      frames: { ...frames, count: kernel.frameCount.value, largestFrame: kernel.largestFrame.value },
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

  #loadFormatting(formatting: Formatting | undefined, at: number): void {
    if (!formatting) return this.#exports.setFormatting(Syntax.Cells, 0, 0, 0, 0, false, false);
    const {
      dialect,
      escapeFormulas = false,
      endsWithCr = false,
      columns,
      columnCount,
      positions,
    } = formatting;
    new Uint8Array(this.#memory.buffer).set(columns, at);
    const slots = positions === undefined ? 0 : at + columns.length;
    this.#exports.setFormatting(
      dialect.syntax,
      at,
      columnCount,
      slots,
      positions ?? 0,
      endsWithCr,
      formatting.continuesRow ?? false,
    );
    this.#exports.setCsvFormatting(dialect.delimiter, ...quotingOf(dialect), escapeFormulas);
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
    this.#setReduction(plan.reduction);
    kernel.setLimits(
      plan.maxRecordSize,
      Math.min(plan.maxRecords ?? Infinity, MAX_COUNT),
      plan.skipsBadRecords,
      plan.checksUtf8 ?? false,
    );
    kernel.setLocating(plan.locates ?? false);
    kernel.setPayload(plan.payload, ...(plan.keySuffixes ?? [NONE, NONE]));
    kernel.setSeed(plan.seed ?? 0);
    this.#loadFormatting(plan.formatting, end);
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
