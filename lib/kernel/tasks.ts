// Tasks are plain data, so any thread can run one. Each reads and writes only the memory that it names.

import { type Latin1, NO_BYTES } from '../base/bytes.js';
import type { Blocks, ReadFault, WriteTask, Written } from './blocks.js';
import type { ObservationNote } from './host.js';
import { type Notation, USUAL_DATE_PATTERNS } from './notation.js';
import {
  FIELD_SIZE,
  HISTOGRAM_SIZE,
  INDEX_ENTRY,
  type KeyType,
  Layout,
  type Measure,
  type NumberFold,
  type NumberType,
  PADDING,
  type Payload,
  type Quoting,
  type ResultKind,
  OUTPUT_COLUMN_SIZE,
  STRUCTURE_SIZE,
  type Syntax,
} from './protocol.js';

/** Addresses in the kernel's memory, from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

export function sizeOf({ start, end }: Span): number {
  return end - start;
}

/** A comparison with a number, an instant, or text that is not empty. The scan may drop a record that fails it. */
export interface Condition {
  /** A set of `Comparison`s. */
  outcomes: number;
  number?: number;
  text?: string;
}

/** A bucket is `units` × 10^-`places` wide. */
export interface Width {
  units: number;
  places: number;
}

export interface FieldPlan {
  type: KeyType;
  flags: number;
  /** Counting from 0: a CSV field's column, or the column and offset at which a GNU key starts. */
  column?: number;
  offset?: number;
  /** Where a GNU key ends. By default, with the line; an offset of 0 means the whole column. */
  endColumn?: number;
  endOffset?: number;
  /** For JSON. */
  path?: string;
  /** For a field that is not a key: a `Cast` with its parameters. */
  cast?: number;
  condition?: Condition;
  width?: Width;
  /** Its zone and its patterns must be the plan's. */
  notation?: Notation;
  /** For a field of a summary, and the first of its limbs. In a scan that guesses, `limb` is the number of its state. */
  measure?: Measure;
  limb?: number;
}

/** How text divides into records and columns. */
export interface Dialect {
  syntax: Syntax;
  terminator: number;
  /** For lines, -1 means that blanks divide the columns. */
  delimiter: number;
  /** For CSV: spaces follow the delimiters, as in `a, b`, and are not part of the cells. */
  padded?: boolean;
  /** For CSV: `Quoting.Always` with `"` by default. */
  quoting?: Quoting;
  quote?: number;
  backslash?: boolean;
  /** For CSV: how many cells a row has. By default, any number. */
  width?: number;
  /** Lines that start with it are no records. */
  comment?: string;
}

/** How to write rows of cells as text. */
export interface Formatting {
  /** CSV in this dialect, or for any other syntax, JSON objects. */
  dialect: Dialect;
  escapeFormulas?: boolean;
  /** For a loader such as COPY, which skips no row, and would read a quoted cell as a string. */
  allowsBlankRows?: boolean;
  /** In a scan: the row is to lie among records that have kept their carriage returns. */
  endsWithCr?: boolean;
  /** For CSV: the cells are to follow others in their row, so each comes after a delimiter. */
  continuesRow?: boolean;
  /** From `packColumns`. Without any, JSON takes the name of each member from its `CellKind.Position`. */
  columns: Uint8Array;
  columnCount: number;
  /** How many positions the columns draw on. Without it, cells keep the row's order. */
  positions?: number;
}

export interface OutputColumn {
  position: number;
  /** For JSON: the member's name in quotes, and a colon. */
  label?: Uint8Array;
  decimalComma?: boolean;
  /** For JSON: a missing cell is left out, and not written as null. */
  optional?: boolean;
}

export function packColumns(columns: OutputColumn[]): Pick<Formatting, 'columns' | 'columnCount'> {
  const labels = columns.map(({ label = NO_BYTES }) => label);
  let offset = columns.length * OUTPUT_COLUMN_SIZE;
  const words = Uint32Array.from(
    columns.flatMap(({ position, decimalComma = false, optional = false }, i) => {
      const { length } = labels[i];
      return [position, Number(decimalComma) | (Number(optional) << 8), (offset += length) - length, length];
    }),
  );
  // A copy, or all of the pool that a small Buffer lies in would be sent to each thread.
  return {
    columns: new Uint8Array(Buffer.concat([new Uint8Array(words.buffer), ...labels])),
    columnCount: columns.length,
  };
}

/** How many of each a summary has. The limbs include that of the records. */
export interface SummaryLayout {
  limbs: number;
  names: number;
  candidates: number;
}

/** Only the first `count` frames of each group are wanted. If `unique`, those with one key count as one. */
export interface TopOfGroups {
  count: number;
  unique: boolean;
}

/** A way to make fewer frames that the kernel knows. */
export type Reduction =
  { summary: SummaryLayout; top?: undefined } | { top: TopOfGroups; summary?: undefined };

/** A combiner that the kernel knows. */
export interface NumberFolding {
  fold: NumberFold;
  type: NumberType;
}

/** A column of a group's row, as the kernel writes it. */
export interface ResultPlan {
  kind: ResultKind;
  /** The first limb or, for a candidate, its number. */
  source: number;
  /** The tag of its tallies. */
  field?: number;
  /** A quantile's fraction is `numerator` × 10^-`places`. */
  numerator?: number;
  places?: number;
}

export function packResults(results: ResultPlan[]): Uint8Array {
  const words = results.flatMap(({ kind, source, field = 0, numerator = 0, places = 0 }) => [
    kind,
    source,
    field,
    numerator,
    places,
  ]);
  return new Uint8Array(Uint32Array.from(words).buffer);
}

/** For each field, the kernel needs this much work space after the packed results. */
const RESULT_WORK_PER_FIELD = 12;

/** For the rows of cells that wait to be formatted. */
export const RESULT_ROWS_SIZE = 1 << 16;

/** Where a frame gets its number by arrival: at the start of its value or, given a seed, in its key as a random rank. */
export interface Numbering {
  seed?: number;
  /** How many bytes of the key stay after the rank. */
  tail?: number;
}

/** The hash tables that a scan passes its frames through. */
export interface TableUse {
  /** One for each thread. */
  addresses: number[];
  /** The place in the whole input that address 0 would have. */
  origin: number;
}

/** How an input is read, whatever is wanted of its records. */
export type BasePlan = Omit<ScanPlan, 'keys' | 'payload' | 'skipsBadRecords'>;

/** How to turn text into frames. */
export interface ScanPlan extends Dialect, Pick<Notation, 'timeZone' | 'datePatterns'> {
  keys: FieldPlan[];
  /** Each is a cell at the start of a frame's value. */
  values?: FieldPlan[];
  payload: Payload;
  /** For `Payload.Cells`. Of CSV, each column's position and cast; of cells, each position's cast. */
  columns?: Uint32Array;
  /** What every record gets: for CSV, cells after its own; for JSON, the name and the text of each member that it may lack. */
  constants?: string[];
  /** Whether the items of a `Measure.List` are JavaScript values, and not JSON. */
  listsObjects?: boolean;
  /** Whether a record that is not UTF-8 is bad. The check is slow, so it is for input that is known to have one. */
  checksUtf8?: boolean;
  /** Replaces the cells of each frame's value by a row of text. */
  formatting?: Formatting;
  /** A CSV row with these bytes is left out. */
  header?: Latin1;
  /** A last byte for every key, and another for keys that have an empty field. */
  keySuffixes?: [number, number];
  /** Starts each key with the addresses of its record's start and end, as two u32le. Not for lines. */
  locates?: boolean;
  /** Under `summary`, each record gives a summary and tallies of `values`, and has no payload. */
  reduction?: Reduction;
  /** For keys with `KeyFlag.Random`. */
  seed?: number;
  /** For tests: reads every record as it would an irregular one. */
  isCareful?: boolean;
  /** Makes it a scan that guesses: the address of `GUESS_WORDS` for each column. */
  guessStates?: number;
  /** One on each line. */
  nullWords?: string;
  maxRecordSize: number;
  /** The scan stops with this record. */
  maxRecords?: number;
  skipsBadRecords: boolean;
}

/** A scan numbers its keys first, and then its values. */
export function fieldAt({ keys, values }: ScanPlan, number: number): FieldPlan | undefined {
  return keys[number] ?? values?.[number - keys.length];
}

export interface Output {
  layout: Layout;
  /** Follows each value. At most eight bytes. */
  separator: string;
}

export const FRAMES: Output = { layout: Layout.Frames, separator: '' };

/** A table that assembly/partition.ts has made, for `count` partitions. */
export interface Splitters {
  start: number;
  count: number;
}

/** What a task does to frames that go into a sort: it deals them into partitions, or else sorts and reduces them. */
export interface Arrangement {
  splitters?: Splitters | undefined;
  reduction?: Reduction | undefined;
}

export interface ScanTask {
  op: 'scan';
  plan: ScanPlan;
  /** Whole records. */
  input: Span;
  /** `scanWorkSize` bytes. */
  work: number;
  /** How much the frames and their index may take. The scan stops early if they would take more. */
  capacity: number;
  /** `capacity` bytes for the frames, arranged or in a layout. Without it, they are left in `work` as they came. */
  out?: number;
  arrangement?: Arrangement;
  output?: Output;
  /** For notes of problems. The scan stops early when it is full. */
  log?: Span;
  tables?: TableUse;
}

/** Frames that lie one after another in the kernel's memory. */
export interface Segment extends Span {
  count: number;
  largestFrame: number;
}

/** For each partition, the size of its frames and then their count. */
export type Partitions = Uint32Array;

export interface Arranged extends Segment {
  /** If the frames were dealt into partitions, and not sorted. */
  partitions?: Partitions | undefined;
  /** The address of the last frame, if they came in order. */
  last?: number | undefined;
  /** How many frames a reduction took away. */
  dropped?: number | undefined;
}

export interface ScanResult {
  frames: Arranged;
  /** How many records gave them, and how many of those were read by the structure of a block or a layout. */
  records: number;
  fastRecords: number;
  /** How much of the capacity they took. */
  used: number;
  /** The first byte of input that was not taken. */
  stop: number;
  /** Where the record that was looked at last starts. */
  lastRecord: number;
  lines: number;
  emptyRows: number;
  arrayClosed: boolean;
  /** The notes in the task's log. */
  problems: Span;
  observations: ObservationNote[];
}

/** Sorted frames, from the one at `start` through the one at `last`. */
export interface Slice extends Span {
  last: number;
}

/** Slices go in a message as three words each, since hundreds of small objects take long to copy. */
export const SLICE_WORDS = 3;

export function unpackSlices(packed: Uint32Array): Slice[] {
  const slices: Slice[] = [];
  for (let at = 0; at < packed.length; at += SLICE_WORDS)
    slices.push({ start: packed[at], last: packed[at + 1], end: packed[at + 2] });
  return slices;
}

/** Fills a merge's window on a run, and lists its frames. */
export interface WindowLoad extends Span {
  /** What the window starts with, unless that is in place. */
  kept?: Span;
  /** What follows `kept`, unless that is in place. */
  blocks?: Blocks;
  /** For the address of each whole frame, and then the end of the last. */
  index: Span;
}

export interface LoadedWindow {
  /** The whole frames, also those that the index has no room for. */
  count: number;
  largestFrame: number;
  fault?: ReadFault;
}

export interface LoadTask {
  op: 'load';
  windows: WindowLoad[];
}

export interface SortTask {
  op: 'sort';
  frames: Segment;
  arrangement: Arrangement;
  /** `sortWorkSize` bytes. */
  work: number;
  /** `sortOutputSize` bytes. */
  out: number;
}

/** What the kernel needs to find the rows of a diff that are certainly unchanged. */
export interface EqualPairs {
  /**
   * Three words for each column that is compared: its position on each side, and whether scalars of any kind
   * are equal if their text is. Without any, rows with one key are equal.
   */
  columns: Uint32Array;
  /** Above all of those positions, and at most `MAX_PAIRED_POSITIONS`. */
  positions: number;
  /** How many cells of a value come before its row. */
  leadingCells: number;
  /** Whether a position means one column on both sides. */
  areAligned: boolean;
}

/** Five words for each lie in a sort's histogram. */
export const MAX_PAIRED_POSITIONS = HISTOGRAM_SIZE / 32;

/** How a task gives the frames that it has put in order. Only as `FRAMES` can they be reduced. */
export interface Finish {
  output: Output;
  reduction?: Reduction | undefined;
  /** Only for a last merge, which has all frames of each key. */
  equalPairs?: EqualPairs | undefined;
}

/** Frames from several places, which a task puts in order. */
export interface Gathering extends Finish, Pick<Segment, 'count' | 'largestFrame'> {
  out: number;
}

export interface MergeTask extends Gathering {
  op: 'merge';
  /** As `unpackSlices` reads them, in order of arrival, which breaks ties. */
  slices: Uint32Array;
  work: number;
}

/** As a descriptor: the position is an address in the kernel's memory. */
export const IN_MEMORY = -1;

/** Sorts some neighbouring partitions, each of which has a block in every piece. */
export interface PartitionTask extends Gathering {
  op: 'partitions';
  /** For each piece, in order of arrival: its descriptor, and the position of its first block. */
  places: Float64Array;
  /** For each piece, the table of its blocks. */
  tables: Int32Array;
  /** Room for the blocks that are in files. */
  input: number;
  /** `sortWorkSize` bytes for the largest partition, and then from `spare` on as much again for its index. */
  work: number;
  spare: number;
}

/** Reads a range of a text file, and looks for records from `from` on. */
export interface ReadTask {
  op: 'read';
  fd: number;
  position: number;
  target: Span;
  from: number;
  dialect: Dialect;
  checksUtf8: boolean;
}

/** From the end of a line up to that of the last whole record, provided that the line ends a record too. */
export interface LikelyRecords extends Span {
  isUtf8: boolean;
}

/** Where the index of a join's right side lies. assembly/lookup.ts has its layout. */
export interface LookupIndex {
  buckets: number;
  bucketCount: number;
  seed: number;
  /** As of a time: four bytes for each frame. */
  list?: number;
  /** How many bytes of a key follow its suffix. */
  tail: number;
}

export interface LookupTask {
  op: 'lookup';
  index: LookupIndex;
  /** The left rows, and the `nextMatch` of the task that stopped at the first of them. */
  frames: Span;
  match: number;
  /** A set of `Written`. */
  written: number;
  /** The right's part of a row without a match. Its first `jointLength` bytes go before any right row. */
  noRight: Span;
  jointLength: number;
  formatting?: Formatting;
  output: Output;
  /** For the rows, after `formattingSize` bytes. The task stops early if they would take more. */
  out: Span;
}

export interface LookupResult {
  rows: Span;
  /** The first frame whose rows are not all written. */
  stop: number;
  nextMatch: number;
  anyMatched: boolean;
}

export interface FormatTask {
  op: 'format';
  frames: Span;
  formatting: Formatting;
  output: Output;
  /** For the text, after `formattingSize` bytes. The task stops early if that would take more. */
  work: Span;
}

export interface FormatResult {
  text: Span;
  /** The first frame that is not in the text. */
  stop: number;
}

/** Moves the frames of one hash table into another, as far as that has room. */
export interface AbsorbTask {
  op: 'absorb';
  table: number;
  frames: Span;
  reduction: Reduction;
}

/** Writes the rows of ordinary groups. */
export interface ResultsTask {
  op: 'results';
  /** Sorted and folded. */
  frames: Span;
  /** Whether the first group may have begun before these frames, and so is passed over. */
  isContinued: boolean;
  reduction: Reduction;
  /** From `packResults`, with their number and that of the fields. */
  results: { packed: Uint8Array; count: number; fields: number };
  formatting: Formatting | undefined;
  output: Output;
  /** `resultsWorkSize` bytes, and then room for the rows. The task stops early if they would take more. */
  work: Span;
}

export interface GroupRows {
  rows: Span;
  count: number;
  /** The frames of those groups. */
  taken: Span;
}

export type Task =
  | ScanTask
  | SortTask
  | LoadTask
  | MergeTask
  | PartitionTask
  | ReadTask
  | WriteTask
  | AbsorbTask
  | ResultsTask
  | LookupTask
  | FormatTask;

export interface Results {
  scan: ScanResult;
  sort: Arranged;
  load: LoadedWindow[];
  merge: Segment;
  partitions: Segment | { fault: ReadFault };
  /** Nothing if the range cannot be read whole. */
  read: LikelyRecords | undefined;
  write: Written;
  /** The frames that are left, which have closed up. */
  absorb: Span;
  results: GroupRows;
  lookup: LookupResult;
  format: FormatResult;
}

/** The bytes that the kernel needs to hold a `Formatting`, with a word for each position. */
export function formattingSize({ columns, positions = 0 }: Formatting): number {
  return columns.length + 4 * positions + PADDING;
}

export function resultsWorkSize({
  results,
  formatting,
}: Pick<ResultsTask, 'results' | 'formatting'>): number {
  const own = results.packed.length + results.fields * RESULT_WORK_PER_FIELD;
  return own + RESULT_ROWS_SIZE + PADDING + (formatting ? formattingSize(formatting) : 0);
}

/** The bytes at the start of a scan's work space, which hold the structure of a block and then the plan. */
export function planSize(plan: ScanPlan): number {
  const {
    keys,
    values = [],
    datePatterns = USUAL_DATE_PATTERNS,
    nullWords = '',
    header = '',
    columns,
    formatting,
  } = plan;
  const { constants = [] } = plan;
  const fields = [...keys, ...values];
  const text =
    fields.map(({ path = '', condition }) => path + (condition?.text ?? '')).join('') +
    constants.join('') +
    datePatterns +
    nullWords;
  const tables =
    4 * (constants.length + 1) +
    fields.length * FIELD_SIZE +
    (columns?.byteLength ?? 0) +
    (formatting ? formattingSize(formatting) : 0);
  return STRUCTURE_SIZE + tables + Buffer.byteLength(text) + header.length;
}

export function scanWorkSize(plan: ScanPlan, capacity: number): number {
  return planSize(plan) + capacity + HISTOGRAM_SIZE + PADDING;
}

/** Enough for an index of the frames, or for a merge's two words for each slice. */
export function sortWorkSize(count: number, slices = 1): number {
  return HISTOGRAM_SIZE + (count + slices) * INDEX_ENTRY;
}

/** The radix sort borrows its output for a second index. */
export function sortOutputSize(bytes: number, count: number): number {
  return Math.max(bytes, count * INDEX_ENTRY);
}
