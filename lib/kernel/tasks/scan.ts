// The tasks that turn text into frames.

import type { Latin1 } from '../../base/bytes.js';
import type { ObservationNote } from '../host.js';
import { type Notation, USUAL_DATE_PATTERNS } from '../notation.js';
import {
  FIELD_SIZE,
  HISTOGRAM_SIZE,
  type KeyType,
  type Measure,
  PADDING,
  type Payload,
  STRUCTURE_SIZE,
} from '../protocol.js';
import { type Dialect, type Formatting, formattingSize, type Output } from './format.js';
import type { Reduction, TableUse } from './reduce.js';
import type { Arranged, Arrangement } from './sort.js';
import type { Span } from './span.js';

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

/** How an input is read, whatever is wanted of its records. */
export type BasePlan = Omit<ScanPlan, 'keys' | 'payload' | 'skipsBadRecords'>;

/** A scan numbers its keys first, and then its values. */
export function fieldAt({ keys, values }: ScanPlan, number: number): FieldPlan | undefined {
  return keys[number] ?? values?.[number - keys.length];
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
    formattingSize(formatting);
  return STRUCTURE_SIZE + tables + Buffer.byteLength(text) + header.length;
}

export function scanWorkSize(plan: ScanPlan, capacity: number): number {
  return planSize(plan) + capacity + HISTOGRAM_SIZE + PADDING;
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
