// What the WebAssembly module exports, as assembly/index.ts lists it.

import type { Layout, Measure, NumberFold, NumberType, Quoting, Syntax } from './protocol.js';

/** Of assembly/scan/single-value.ts. */
export interface SingleValue {
  traitsOfValue(start: number, end: number): number;
  instantOfValue(start: number, end: number): number;
  putNumberOfValue(out: number, start: number, end: number): number;
  nanoseconds: { value: number };
}

export interface Exports extends SingleValue {
  staticEnd(): number;
  count(start: number, end: number, byte: number): number;
  checksum(start: number, end: number): number;
  xxh64(start: number, end: number): number;
  setValueBreaksTies(enabled: boolean): void;
  compareFrames(a: number, b: number): number;
  setLayout(layout: Layout, separator: bigint, separatorLength: number): void;
  emit(out: number, frame: number): number;
  emitAll(out: number, start: number, end: number): number;
  beginSort(work: number): void;
  addToSort(start: number, end: number): void;
  finishSort(out: number): number;
  listFrames(start: number, end: number, list: number, listEnd: number): number;
  beginMerge(work: number): void;
  addToMerge(start: number, last: number): void;
  finishMerge(out: number): number;
  beginFields(table: number, keys: number): void;
  addField(type: number, flags: number, cast: number, notation: number, measure: Measure, limb: number): void;
  setColumns(column: number, offset: number, endColumn: number, endOffset: number): void;
  setCondition(outcomes: number, number: number, text: number, textEnd: number): void;
  setPath(start: number, end: number): void;
  setDatePatterns(start: number, end: number, areUsual: boolean): void;
  setGuessStates(start: number): void;
  isConcluded(state: number): number;
  beginSingleValue(notation: number, space: number, spaceEnd: number): void;
  setLimits(recordSize: number, records: number, skipBadRecords: boolean, checksUtf8: boolean): void;
  setPayload(payload: number, suffix: number, ifEmpty: number): void;
  setLocating(enabled: boolean): void;
  beginLog(start: number, end: number): void;
  beginLines(start: number, terminator: number): void;
  setCellTypes(start: number, count: number): void;
  setStructure(start: number): void;
  setTimeZone(isSet: boolean): void;
  beginScan(start: number, end: number, table: number): void;
  reduceFrames(): void;
  scanLines(start: number, end: number, terminator: number, delimiter: number): number;
  setComment(low: bigint, high: bigint, length: number): void;
  setNullWords(start: number, end: number): void;
  setCsvDialect(terminator: number, delimiter: number, width: number, padded: boolean): void;
  setCsvQuoting(quoting: Quoting, quote: number, backslash: boolean): void;
  setConstants(start: number, count: number): void;
  setCsvColumns(start: number): void;
  setCsvHeader(start: number, end: number): void;
  scanCsv(start: number, end: number): number;
  scanNdjson(start: number, end: number, terminator: number): number;
  scanJsonArray(start: number, end: number): number;
  scanCells(start: number, end: number): number;
  lastCsvBoundary(start: number, end: number): number;
  lastArrayBoundary(start: number, end: number): number;
  setFormatting(
    syntax: Syntax,
    columns: number,
    count: number,
    slots: number,
    positions: number,
    cr: boolean,
    continues: boolean,
  ): void;
  setCsvFormatting(
    delimiter: number,
    quoting: Quoting,
    quote: number,
    backslash: boolean,
    formulas: boolean,
  ): void;
  formatFrames(start: number, end: number, out: number, outEnd: number): number;
  setMeasuring(origin: number, listsJson: boolean): void;
  setSummaryLayout(limbs: number, names: number, candidates: number): void;
  setTop(count: number, unique: boolean): void;
  createTable(start: number, end: number, seed: number): void;
  tableFramesEnd(table: number): number;
  tableKeys(table: number): number;
  tableBytes(table: number): number;
  frameKeys(start: number, end: number, out: number): number;
  findEntries(table: number, start: number, end: number, list: number, valueSize: number): number;
  foldNumbers(
    fold: NumberFold,
    type: NumberType,
    list: number,
    values: number,
    count: number,
    started: number,
  ): void;
  absorb(table: number, start: number, end: number): number;
  foldSorted(start: number, end: number): number;
  trimSorted(start: number, end: number): number;
  setResults(start: number, count: number, fields: number): void;
  writeResults(start: number, end: number, out: number, outEnd: number): number;
  setSeed(seed: number): void;
  numberValues(start: number, end: number, out: number, first: number): number;
  rankKeys(start: number, end: number, out: number, first: number, tail: number): number;
  setLookupTable(buckets: number, count: number, seed: number, list: number, tail: number): void;
  clearLookupTable(): void;
  indexFrames(start: number, end: number, count: number): void;
  setJoinedRows(written: number, noRight: number, noRightEnd: number, jointLength: number): void;
  lookUp(start: number, end: number, match: number, out: number, outEnd: number): number;
  joinedEnd: { value: number };
  anyMatched: { value: number };
  nextMatch: { value: number };
  rowsEnd: { value: number };
  rowCount: { value: number };
  foundCount: { value: number };
  foldedCount: { value: number };
  trimmedCount: { value: number };
  frameCount: { value: number };
  fastRecords: { value: number };
  formattedEnd: { value: number };
  framesEnd: { value: number };
  notesEnd: { value: number };
  recordCount: { value: number };
  largestFrame: { value: number };
  largestListed: { value: number };
  emptyRows: { value: number };
  recordStart: { value: number };
  arrayClosed: { value: number };
}
