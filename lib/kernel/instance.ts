// The one typed wrapper around the WebAssembly module. WebAssembly hands back addresses as signed
// integers, hence each `>>> 0`.

import { Host } from './host.js';
import { DecimalMark, FIELD_SIZE, type Layout, Syntax } from './protocol.js';
import {
  type Dialect,
  FRAMES,
  type MergeTask,
  type Output,
  planSize,
  type ResultOf,
  type ScanPlan,
  type ScanResult,
  type ScanTask,
  type Span,
  type Task,
  unpackSlices,
} from './tasks.js';

/** See assembly/index.ts. */
interface Exports {
  staticEnd(): number;
  count(start: number, end: number, byte: number): number;
  checksum(start: number, end: number): number;
  setValueBreaksTies(enabled: boolean): void;
  compareFrames(a: number, b: number): number;
  setLayout(layout: Layout, separator: bigint, separatorLength: number): void;
  emit(out: number, frame: number): number;
  emitAll(out: number, start: number, end: number): number;
  beginSort(work: number): void;
  addToSort(start: number, end: number): void;
  finishSort(out: number): number;
  beginMerge(work: number): void;
  addToMerge(start: number, last: number): void;
  finishMerge(out: number): number;
  beginFields(table: number, keys: number): void;
  addField(type: number, flags: number): void;
  setColumns(column: number, offset: number, endColumn: number, endOffset: number): void;
  setPath(start: number, end: number): void;
  setDatePatterns(start: number, end: number): void;
  setDecimalMark(mark: DecimalMark): void;
  setLimits(recordSize: number, records: number, skipBadRecords: boolean): void;
  setPayload(payload: number, tag: number, emptyTag: number): void;
  setLocating(enabled: boolean): void;
  setLog(start: number, end: number): void;
  beginScan(start: number, end: number): void;
  scanLines(start: number, end: number, terminator: number, delimiter: number): number;
  setCsvDialect(terminator: number, delimiter: number, padded: boolean): void;
  scanCsv(start: number, end: number, width: number): number;
  scanNdjson(start: number, end: number, terminator: number): number;
  scanJsonArray(start: number, end: number): number;
  scanCells(start: number, end: number): number;
  lastCsvBoundary(start: number, end: number): number;
  lastArrayBoundary(start: number, end: number): number;
  framesEnd: { value: number };
  notesEnd: { value: number };
  recordCount: { value: number };
  largestFrame: { value: number };
  emptyRows: { value: number };
  recordStart: { value: number };
  arrayClosed: { value: number };
}

const NONE = -1;

/** Past this many slices, sorting their frames afresh is faster than playing them through a tree. */
const MAX_TREE_SLICES = 8;

/** The kernel as one thread sees it. */
export class Instance {
  readonly #memory: WebAssembly.Memory;
  readonly #host: Host;
  readonly #exports: Exports;

  constructor(module: WebAssembly.Module, memory: WebAssembly.Memory) {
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

  checksum(start: number, end: number): number {
    return this.#exports.checksum(start, end);
  }

  count(start: number, end: number, byte: number): number {
    return this.#exports.count(start, end, byte);
  }

  /** The end of the last record that is certainly whole; `start` if there is none. */
  lastBoundary({ syntax, terminator, delimiter, padded = false }: Dialect, { start, end }: Span): number {
    this.#exports.setCsvDialect(terminator, delimiter, padded);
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

  run<T extends Task>(task: T): ResultOf<T>;
  run(task: Task): ScanResult | number {
    switch (task.op) {
      case 'scan':
        return this.#scan(task);
      case 'sort':
        return this.#sort([task.frames], task.work, task.out, FRAMES);
      case 'merge':
        return this.#merge(task);
    }
  }

  #setOutput({ layout, separator }: Output): void {
    const packed = separator ? Buffer.from(separator.padEnd(8), 'latin1').readBigUInt64LE() : 0n;
    this.#exports.setLayout(layout, packed, separator.length);
  }

  #sort(spans: Span[], work: number, out: number, output: Output): number {
    this.#setOutput(output);
    this.#exports.beginSort(work);
    for (const { start, end } of spans) this.#exports.addToSort(start, end);
    return this.#exports.finishSort(out) >>> 0;
  }

  #merge({ slices: packed, work, out, output }: MergeTask): number {
    const slices = unpackSlices(packed);
    if (slices.length > MAX_TREE_SLICES) return this.#sort(slices, work, out, output);
    this.#setOutput(output);
    this.#exports.beginMerge(work);
    for (const { start, last } of slices) this.#exports.addToMerge(start, last);
    return this.#exports.finishMerge(out) >>> 0;
  }

  #scan({ plan, input, work, capacity, out, log = { start: 0, end: 0 } }: ScanTask): ScanResult {
    const kernel = this.#exports;
    const start = work + planSize(plan);
    this.#loadPlan(plan, work);
    kernel.setLog(log.start, log.end);
    kernel.beginScan(start, start + capacity);
    const stop = this.#scanRecords(plan, input) >>> 0;

    let frames = { start, end: kernel.framesEnd.value >>> 0 };
    if (out !== undefined) {
      const alignedEnd = Math.ceil(frames.end / 16) * 16;
      frames = { start: out, end: this.#sort([frames], alignedEnd, out, FRAMES) };
    }
    return {
      frames: { ...frames, count: kernel.recordCount.value, largestFrame: kernel.largestFrame.value },
      stop,
      lastRecord: kernel.recordStart.value >>> 0,
      lines: kernel.count(input.start, stop, plan.terminator),
      emptyRows: kernel.emptyRows.value,
      arrayClosed: kernel.arrayClosed.value !== 0,
      problems: { start: log.start, end: kernel.notesEnd.value >>> 0 },
      sightings: this.#host.sightings.splice(0),
    };
  }

  #loadPlan(plan: ScanPlan, table: number): void {
    const kernel = this.#exports;
    const fields = [...plan.keys, ...(plan.values ?? [])];
    const memory = Buffer.from(this.#memory.buffer);
    let textEnd = table + fields.length * FIELD_SIZE;
    const place = (text = ''): [number, number] => [
      textEnd,
      (textEnd += memory.subarray(textEnd, textEnd + Buffer.byteLength(text)).write(text)),
    ];

    kernel.beginFields(table, plan.keys.length);
    for (const { type, flags, column = 0, offset = 0, endColumn = NONE, endOffset = 0, path } of fields) {
      kernel.addField(type, flags);
      kernel.setColumns(column, offset, endColumn, endOffset);
      kernel.setPath(...place(path));
    }
    kernel.setDatePatterns(...place(plan.datePatterns));
    kernel.setDecimalMark(plan.decimalMark ?? DecimalMark.Unknown);
    kernel.setLimits(plan.maxRecordSize, plan.maxRecords ?? NONE, plan.skipsBadRecords);
    kernel.setCsvDialect(plan.terminator, plan.delimiter, plan.padded ?? false);
    kernel.setLocating(plan.locates ?? false);
    kernel.setPayload(plan.payload, ...(plan.tags ?? [NONE, NONE]));
  }

  #scanRecords({ syntax, terminator, delimiter, width = 0 }: ScanPlan, { start, end }: Span): number {
    switch (syntax) {
      case Syntax.Lines:
        return this.#exports.scanLines(start, end, terminator, delimiter);
      case Syntax.Csv:
        return this.#exports.scanCsv(start, end, width);
      case Syntax.Ndjson:
        return this.#exports.scanNdjson(start, end, terminator);
      case Syntax.JsonArray:
        return this.#exports.scanJsonArray(start, end);
      case Syntax.Cells:
        return this.#exports.scanCells(start, end);
    }
  }
}
