// What sources, operators and sinks agree on. A row is the value of a frame: a cell for each field that was asked
// for, and then a payload. That is either the row's cells, which any sink takes, or its record's own bytes, which only a
// sink of the same format takes.

import type { ErrorDetails, SpillwayError } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import { MiB } from '../base/options.js';
import type { CellReader } from '../kernel/frames.js';
import type { Lent } from '../kernel/heap.js';
import type { Payload } from '../kernel/protocol.js';
import type { Arranged, Arrangement, FieldPlan, Output, Span, Formatting } from '../kernel/tasks.js';
import { type Fidelity, type Field, PLACE_FIELD, REJECT_FIELD } from '../types/field.js';
import type { KeptCell } from '../types/kept.js';
import type { Column, Schema } from '../types/schema.js';
import type { Place } from './places.js';
import type { HeldReject } from './rejections.js';
import type { ThreadTables } from './thread-tables.js';

export const DEFAULT_MAX_RECORD = 256 * MiB;

/** The form in which a sink wants its rows. */
export interface RowForm {
  payload: Payload;
  /** Each gives a cell at the start of the value or, with a `measure`, a part of the record's summary. */
  fields?: Field[];
  /** Says which columns get their types. By default, none does. */
  casts?(column: Column): boolean;
  /** Whether a cell that fails its cast is `CellKind.Original`, and no error yet. */
  isLenient?: boolean;
  fidelity?: Fidelity;
  /** Whether bytes that are not UTF-8 would make the output invalid. */
  needsUtf8?: boolean;
  /** For a source that `namesCells`: each cell follows its member's name, and needs no column. */
  isSelfNamed?: boolean;
  /** For rows that will follow others, after a `CellKind.Position`: the position that their first cell then has. */
  firstPosition?: number;
  /** For cells: formats each row as it is read. */
  formatting?: Formatting;
}

/** The keys that a scan encodes. */
export interface KeyRequest {
  keys?: Field[];
  /** In place of `keys`, for a source of lines. */
  lineKeys?: FieldPlan[];
  /** Whether the order of the keys means nothing to the user, who then gets no warnings about it. */
  isUnordered?: boolean;
  /** For keys in random order. */
  seed?: number;
  /** For a join, whose keys only match: a byte after the fields of every key, and another if it has an empty field. */
  keySuffixes?: [number, number];
  /** The frames pass through these first. */
  tables?: ThreadTables;
}

/** How a scan delivers its frames. */
export interface Batching {
  /** What the source had best do to each batch, while that is still in the cache. It may change between batches. */
  arrangement?: Arrangement;
  /** Gives each batch in this layout. */
  output?: Output;
  /** Gives rows as soon as they have come, and holds one small batch at a time. */
  eager?: boolean;
  /** Whether rows may be passed on before the last is read. A slow input then holds back no row that has come. */
  streams?: boolean;
  /** For the frames of one batch. */
  capacity?: number;
  /** Reads no further than this many rows. */
  limit?: number;
  /** Gives bad rows with their batch, and leaves it to the caller to report them. */
  holdsRejects?: boolean;
  /** For files of text: begins here, and not at the first record. */
  from?: TextStart;
}

/** A record of a file that a scan can begin at. Without `at`, it is the file's first. */
export interface TextStart {
  /** The file's number among the inputs. */
  input: number;
  at?: { offset: number; line: number };
  /** How the file's top was read, which rows that are added to it can change. A single column has the delimiter 0. */
  layout?: [delimiter: number, firstLine: number];
}

export type ScanRequest = RowForm & KeyRequest & Batching;

/** Frames in the kernel's memory. They last until the next batch is asked for. */
export interface RowBatch {
  frames: Lent<Arranged>;
  /** How many records gave them. Only under a reduction is that not their number. */
  records: number;
  isArranged: boolean;
  /** Whether the next batch will come without a long wait for input, so that rows may be held until then. */
  hasMore?: boolean;
  /** Under `holdsRejects`: the rows that were set aside among these. */
  rejects?: HeldReject[];
  /** For files of text: which file they are from and, if it can seek, where their `bytesRead` begin. */
  start?: TextStart;
  /** How much of the source they took, for progress. */
  bytesRead: number;
  /** The record that gave a frame, counting in order of arrival. It takes a while. */
  locate(index: number): { place: ErrorDetails; text?: string };
}

export interface Batches<Batch> {
  /** One for each file or stream, in order. None is opened before it is read. It can be iterated once. */
  inputs: Iterable<AsyncGenerator<Batch>>;
  /** Reports what only the whole input can show, such as a field that no record has. */
  finish(leftUnread?: boolean): Promise<void>;
}

export interface Scan extends Batches<RowBatch> {
  /** For one of the request's `fields`: whether its numbers have decimal commas. */
  hasDecimalComma(field: number): boolean;
  /** Whether the items of a `Measure.List` are JavaScript values, and not JSON. */
  listsObjects?: boolean;
}

/** What travels beside a row that is an object. */
export interface RowContext extends Place {
  kept?: KeptCell[];
  /** Whether a member of the object throws when it is read. */
  hasInvalid?: boolean;
  /** What the first member throws whose own cell is at fault, and not its whole column. */
  invalid?: SpillwayError;
  /** The record that the row was made from, if a later step may reject it. */
  original?(): Rejected;
  /** For a batch: how many rows it has. */
  size?: number;
}

/** What the monitor gets of a bad row: its text, or else its object. */
export interface Rejected {
  record: Buffer;
  item?: unknown;
}

/** Makes an object of each row. */
export interface ObjectReader {
  fields: Field[];
  /** The frame is at the first of `fields`. */
  read(frame: CellReader, context: RowContext): unknown;
}

/** What is known of rows before they are read. */
export interface RowInfo {
  /** In bytes, if that is known. */
  readonly size: number | undefined;
  /** How many there are, if that is stored with them. */
  readonly rowCount?: number;
  readonly schema: Schema;
  readonly maxRecordSize: number;
  /** False if the rows have changed, or their records differ too much to be written one after another as they came. */
  readonly keepsRecords: boolean;
  /** Whether an earlier step has counted the rows as they were read. */
  readonly isDerived?: boolean;
  /** Whether it finds its columns only as it is read, and so can put each member's name before its cell. */
  readonly namesCells?: boolean;
  /** Whether every row is a JavaScript value. */
  readonly holdsObjects?: boolean;
  /** For records that are values of their own. Any other row is an object of its columns. */
  objectReader?(keepsCells: boolean): ObjectReader;
  /** Takes the cell of `REJECT_FIELD`. */
  asRejected(record: CellReader): Rejected;
}

/** Rows that are read once. */
export interface RowSource extends RowInfo {
  /** Whether its scan gives each row a cell for each column and no other, and each is missing or text that is not empty. */
  readonly isPlainText?: boolean;
  scan(request: ScanRequest): Promise<Scan>;
}

export interface RowWriter {
  /** If it is given, the writer takes rows of cells only once they are formatted so. */
  readonly formatting?: Formatting | undefined;
  /** The layout that it takes them in. */
  readonly output: Output;
  /** The rows need only last for the call. */
  add(rows: Span): Promise<void>;
  end(): Promise<void>;
}

/** The schema of the rows that a sink gets. */
export interface WrittenSchema extends Schema {
  /** Whether the rows lack the `fields` of the sink's form, as those of a group do. */
  isUnplaced?: boolean;
}

/** Where rows go. A sink is made for one source, whose own bytes it may be able to take. */
export interface RowSink {
  readonly form: RowForm;
  /** Whether a row may begin with a `CellKind.Verbatim` from that source. */
  readonly takesVerbatim?: boolean;
  /** Whether each row names its own columns, so that an open schema may grow while a writer is open. */
  readonly takesNewColumns?: boolean;
  /** Whether an open schema may grow while a writer is open, though its rows name no columns. */
  readonly takesLateColumns?: boolean;
  /** For a sink that takes verbatim cells or new columns: how it formats the rows of a schema. */
  formattingOf?(schema: Schema): Formatting;
  /** For rows that only pass through: a form that suits this source better, and the schema to open the sink with. */
  formFor?(source: RowInfo): [RowForm, WrittenSchema?] | undefined;
  /**
   * For a sink that chooses types by the values, if it is to be opened several times: gives a function that must see
   * all rows first, or nothing if there is no need. `skipped` cells come before those of its form.
   */
  preview?(schema: WrittenSchema, skipped: number): ((frames: Buffer) => void) | undefined;
  /** Without a schema, the rows are records in `form`. */
  open(schema?: WrittenSchema): RowWriter;
}

/** The same facts, of rows that a step has passed on. */
export function derivedFrom(source: RowInfo): RowInfo {
  const { size, schema, maxRecordSize, keepsRecords, namesCells, holdsObjects } = source;
  return {
    ...{ size, schema, maxRecordSize, keepsRecords, namesCells, holdsObjects, isDerived: true },
    objectReader: source.objectReader?.bind(source),
    asRejected: (record) => source.asRejected(record),
  };
}

/** The same rows, as another function scans them. */
export function scannedBy(source: RowSource, scan: RowSource['scan']): RowSource {
  return { ...derivedFrom(source), isDerived: source.isDerived, scan };
}

/** The source as a plain object, of which a copy may have other facts. */
export function asScanned(source: RowSource): RowSource {
  return scannedBy(source, (request) => source.scan(request));
}

/** In bytes, if that is known of all. */
export function totalSize(sources: Pick<RowInfo, 'size'>[]): number | undefined {
  return sources.reduce((total, { size }) => total + (size ?? NaN), 0) || undefined;
}

/** What a step asks for, so that it can name a bad row and set it aside. */
export function traceFields({ takesRejects }: { takesRejects: boolean }): Field[] {
  return takesRejects ? [PLACE_FIELD, REJECT_FIELD] : [PLACE_FIELD];
}

/** As `map`, but one at a time, since a scan may have very many inputs. */
export function* mapInputs<In, Out>(inputs: Iterable<In>, change: (input: In) => Out): Generator<Out> {
  for (const input of inputs) yield change(input);
}

/** All batches of a scan in turn. */
export async function* batchesOf<Batch>(scan: Batches<Batch>): AsyncGenerator<Batch> {
  for (const input of scan.inputs) yield* input;
  await scan.finish();
}

/** Counts the records of a batch as read, unless an earlier step has. */
export function countRead(monitor: Monitor, source: RowInfo, records: number): void {
  if (!source.isDerived) monitor.counters.records += records;
}
