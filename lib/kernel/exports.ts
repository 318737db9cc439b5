// What the WebAssembly module exports, as assembly/index.ts lists it.

import type { Layout, Measure, NumberFold, NumberType, Quoting, Syntax } from './protocol.js';

/** Of assembly/scan/single-value.ts. */
export interface SingleValue {
  traitsOfValue(start: number, end: number): number;
  instantOfValue(start: number, end: number): number;
  putNumberOfValue(out: number, start: number, end: number): number;
  nanoseconds: { value: number };
}

/** Of assembly/parquet/, which names the parameters. */
export interface ParquetExports {
  inflateSnappy(start: number, end: number, history: number, out: number, outEnd: number): number;
  deflateSnappy(start: number, end: number, out: number, table: number): number;
  setValueType(logical: number, width: number, places: number, isUtc: boolean): void;
  putCell(cell: number, start: number, end: number): number;
  beginLeaf(leaf: number, ...traits: (number | boolean)[]): void;
  setLeafBuffer(leaf: number, start: number, end: number): void;
  needOfLeaf(leaf: number): number;
  nextValueOfLeaf(leaf: number): number;
  readDictionary(
    leaf: number,
    start: number,
    end: number,
    count: number,
    out: number,
    outEnd: number,
  ): number;
  setLevels(leaf: number, count: number, isLast: boolean, ...spans: number[]): void;
  countValues(leaf: number): number;
  setValues(leaf: number, coding: number, start: number, end: number): void;
  setNode(node: number, ...traits: (number | boolean)[]): void;
  decodeRows(leaves: number, leavesEnd: number, ...rest: number[]): number;
  refuseLeftovers(leaves: number, leavesEnd: number): void;
  linkCells(
    start: number,
    end: number,
    leading: number,
    lists: number,
    positions: number,
    links: number,
  ): void;
  shredColumn(link: number, precision: number, takes: number, ...places: number[]): number;
  putLevels(out: number, start: number, end: number, greatest: number): number;
  beginChunk(chunk: number, ...traits: (number | boolean)[]): void;
  encodeValues(chunk: number, start: number, end: number, work: number, out: number): number;
  describeChunk(chunk: number): number;
  inflatedUpTo: { value: number };
  fault: { value: number };
  faultyLeaf: { value: number };
  decodedEnd: { value: number };
  shreddedCount: { value: number };
  isIndexed: { value: number };
}

/** Of assembly/diff/. */
interface DiffExports {
  setLeadingCells(count: number): void;
  setCompared(start: number, end: number, positions: number, areAligned: boolean): void;
  dropEqualPairs(start: number, end: number): number;
  setRowColumns(start: number, positions: number, count: number): void;
  firstDoubtful(start: number, end: number): number;
  keyRows(start: number, end: number, side: number, out: number, outEnd: number): number;
  restoreRows(start: number, end: number, positions: number, out: number, outEnd: number): number;
  pairedCount: { value: number };
  keyedEnd: { value: number };
  restoredEnd: { value: number };
}

export interface Exports extends SingleValue, ParquetExports, DiffExports {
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
  finishSort(out: number, spare: number): number;
  lastIfSorted(start: number, end: number): number;
  pickSplitters(start: number, count: number, frame: number, frames: number): void;
  useSplitters(start: number, count: number): void;
  countPartitions(start: number, end: number, work: number): void;
  dealFrames(start: number, end: number, work: number, out: number): void;
  listFrames(start: number, end: number, list: number, listEnd: number): number;
  beginMerge(work: number): void;
  addToMerge(start: number, last: number): void;
  finishMerge(out: number): number;
  beginFields(table: number, keys: number): void;
  addField(type: number, flags: number, cast: number, notation: number, measure: Measure, limb: number): void;
  setColumns(column: number, offset: number, endColumn: number, endOffset: number): void;
  setBucket(width: number, places: number): void;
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
    allowsBlankRows: boolean,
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
  afterFirstGroup(start: number, end: number): number;
  setResults(start: number, count: number, fields: number): void;
  writeResults(start: number, end: number, out: number, outEnd: number): number;
  setSeed(seed: number): void;
  numberValues(start: number, end: number, out: number, first: number): number;
  rankKeys(start: number, end: number, out: number, first: number, tail: number): number;
  setLookupTable(buckets: number, count: number, seed: number, list: number): void;
  setJoinKeys(isAsOf: boolean, tail: number): void;
  afterKey(start: number, end: number): number;
  matchKeys(start: number, end: number, out: number, outEnd: number): number;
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
