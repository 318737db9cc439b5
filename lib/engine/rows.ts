// What sources, operators and sinks agree on. A row is the value of a frame: either the record's own
// bytes, which only a sink of the same format can take, or cells, which any can.

import { type ByteWriter, type Latin1, toLatin1 } from '../base/bytes.js';
import type { ErrorDetails } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import type { CellReader } from '../kernel/frames.js';
import { type ColumnType, type KeyType, Measure, type Payload } from '../kernel/protocol.js';
import type { FieldPlan, Output, Segment, Span, Spelling } from '../kernel/tasks.js';
import { holderOf, type KeySpec, PLACE_FIELD, RECORD_FIELD, type Spellings } from '../keys/key-spec.js';
import type { Order } from '../keys/type.js';
import type { ThreadTables } from './thread-tables.js';

/** How many rows settle what the columns of a stream are called. */
export const EARLY_ROWS = 1000;

/** The type that a file's schema gives a column. */
export interface Declared {
  /** For a key that names no type. */
  keyType: KeyType;
  /** Reads a cell as a JavaScript value, where that of the cell alone would be another. */
  decode?(cell: CellReader): unknown;
  /** That of the values at a path within the column. */
  member(path: string): Declared | undefined;
  /** The type in its format's own terms, for a sink of that format. */
  stored: unknown;
  /** Whether some values may have come from elsewhere, and so may not fit. */
  isTentative?: boolean;
}

export function tentative(declared: Declared | undefined): Declared | undefined {
  if (!declared) return undefined;
  return {
    ...declared,
    isTentative: true,
    decode: undefined,
    member: (path) => tentative(declared.member(path)),
  };
}

export interface Column {
  name: string;
  /** The name as the file has it, which may not be UTF-8. */
  bytes: Latin1;
  /** Of its cell in a row. */
  position: number;
  /** What to call it, if its name is blank, in a format that needs one. */
  ordinal?: string;
  /** Whether a number that was computed for it has a decimal comma, where the format allows one. */
  decimalComma?: boolean;
  /** For a column of text, once its source has `sampleTypes`. It throws if the column's type is in doubt. */
  type?(): ColumnType;
  /** For a member of JSON: whether none of the first `EARLY_ROWS` records had it. */
  isLate?: boolean;
  /** For a column of a join's right side: how its own file spells numbers and dates. */
  spelled?: Spellings;
  declared?: Declared;
  /** Whether its text is dates in ISO 8601, once it has its type. */
  isDate?: boolean;
}

export function columnNamed(name: string, position: number): Column {
  return { name, bytes: toLatin1(name), position };
}

/** What rows of cells hold. A cell whose position has no column is not written. */
export interface Table {
  columns: Column[];
  /** Whether the columns' names are only their numbers. */
  headerless?: boolean;
  /** Whether each row has its own members in its own order. A source finds such columns as it is read. */
  sparse?: boolean;
  /** Whether its rows lack the `fields` of the sink's form, as those of a group do. */
  isUnplaced?: boolean;
  /** Only while the columns are those of a file with a schema: what else the file says of them. */
  stored?: { metadata?: { key: string; value?: string }[] };
}

/** One column of `--select`. */
export interface Selected {
  field: string;
  /** The new name, if it has one. */
  alias?: string;
}

/** What a sink asks of the rows that it gets from a source. */
export interface RowForm {
  payload: Payload;
  /** Each gives a cell at the start of the value or, with a `measure`, a part of the record's summary. */
  fields?: KeySpec[];
  /** Says which columns of text must have their types. */
  typed?: (column: string) => boolean;
  /** Whether bytes that are not UTF-8 would make the output invalid. */
  needsUtf8?: boolean;
  /** Whether a null of the type JSON within a nested value must be told from a missing value, by a line feed before it. */
  marksJsonNulls?: boolean;
  /** For cells: spells each row as it is read. */
  spelling?: Spelling;
}

/** What an operator asks of a source. */
export interface ScanRequest extends RowForm {
  keys?: KeySpec[];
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
  /** Is added to the position of every cell of the payload. */
  firstPosition?: number;
  /** Whether the source had best sort each batch, while it is still in the cache. */
  sorts?: boolean;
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
}

/** What a sort orders rows by. */
export interface SortKeys extends Pick<ScanRequest, 'keys' | 'lineKeys' | 'seed'> {
  /** Whether rows with equal keys are in an order that the seed gives, and not in that of their arrival. */
  shuffles?: boolean;
  /** For lines: whether the line that breaks ties is in descending order. */
  reversesLines?: boolean;
  /** Where the first keys are a group: their order, unless their bytes give it. */
  groupOrder?: Order;
}

/** Frames in the kernel's memory. They last until the next batch is asked for. */
export interface RowBatch {
  frames: Segment;
  /** How many records gave them. Only under a reduction is that not their number. */
  records: number;
  sorted: boolean;
  /** Whether the next batch will come without a long wait for input, so that rows may be held until then. */
  hasMore?: boolean;
  /** How much of the source they took, for progress. */
  bytesRead: number;
  /** The record that gave a frame, counting in order of arrival. It takes a while. */
  locate(index: number): { place: ErrorDetails; text?: string };
}

/** How the items of a `Measure.List` make one value, in the form that the source's compound cells have. */
export interface ListForm {
  /** The source's limit for a record. */
  maxSize: number;
  begin(length: number, out: ByteWriter): void;
  separator: Buffer;
  end: Buffer;
}

export interface Scan<Batch = RowBatch> {
  /** One for each file or stream, in order. None is opened before it is read. It can be iterated once. */
  inputs: Iterable<AsyncGenerator<Batch>>;
  /** Reports what only the whole input can show, such as a field that no record has. */
  finish(leftUnread?: boolean): Promise<void>;
  /** For one of the request's `fields`: whether its numbers have decimal commas. */
  hasDecimalComma(field: number): boolean;
  /** For one of the request's `fields`: whether any record so far has had it. */
  hasField(field: number): boolean;
  lists: ListForm;
  /** What the cell of one of the request's `fields` holds, for a message. */
  readCell(cell: CellReader): unknown;
}

/** What is known of rows before they are read. */
export interface RowShape {
  /** In bytes, if that is known. */
  readonly size: number | undefined;
  readonly table: Table;
  /** False if the records differ too much to be written one after another as they came. */
  readonly keepsRecords: boolean;
  /** Whether the rows have been through a step of a chain, which has counted them as they were read. */
  readonly isDerived?: boolean | undefined;
  /** How text spells numbers and dates, in the columns that do not say. */
  readonly spelled?: Spellings | undefined;
  /** The column that a key or a field names, if it is one of the table's. */
  columnOf(name: string): Column | undefined;
  /** The item that the cell of `RECORD_FIELD` holds. Without it, a row's item is an object of its columns. */
  itemOf?(record: CellReader): unknown;
  /**
   * A cell's value as text, which is empty if it has none. A nested value is JSON in one normal form. If it `readsJson`,
   * so is text that spells one, as a cell of CSV would.
   */
  textOf(cell: CellReader, readsJson?: boolean): Latin1;
  /** What the monitor gets of a bad row, given the cell of `RECORD_FIELD`. */
  asRejected(record: CellReader): { record: Buffer; item?: unknown };
}

export function shapeOf(source: RowShape): RowShape {
  const { size, table, keepsRecords, spelled } = source;
  return {
    ...{ size, table, keepsRecords, spelled, isDerived: true },
    columnOf: (name) => source.columnOf(name),
    itemOf: source.itemOf?.bind(source),
    textOf: (cell, readsJson) => source.textOf(cell, readsJson),
    asRejected: (record) => source.asRejected(record),
  };
}

/** In bytes, if that is known of all. */
export function totalSize(sources: Pick<RowShape, 'size'>[]): number | undefined {
  return sources.reduce((total, { size }) => total + (size ?? NaN), 0) || undefined;
}

export function columnOfField(source: RowShape, { name, isNumbered }: KeySpec): Column | undefined {
  return isNumbered ? source.table.columns[Number(name) - 1] : source.columnOf(name);
}

/** The declared type of a column, or of the values at a path into one. */
export function declaredAt(source: RowShape, field: KeySpec): Declared | undefined {
  const { columns } = source.table;
  if (field.compute || !columns.some(({ declared }) => declared)) return undefined;
  const column = columnOfField(source, field);
  if (column) return column.declared;
  const [holder, path] =
    holderOf(
      columns.map(({ name }) => name),
      field.name,
    ) ?? [];
  return path === undefined ? undefined : columns[holder!].declared?.member(path);
}

/** Whether a field of text must have its column's type. A list is JSON in any output. */
export function needsType({ isShown, measure }: KeySpec, { typed }: RowForm): boolean {
  return measure === Measure.List || (!!isShown && !!typed);
}

/** What a step asks for first, so that it can name a bad row and set it aside. */
export function traceFields(monitor: Monitor): KeySpec[] {
  return monitor.takesRejects ? [PLACE_FIELD, RECORD_FIELD] : [PLACE_FIELD];
}

/** Rows that are read once. Whoever opens a source closes it. */
export interface RowSource extends RowShape {
  scan(request: ScanRequest): Promise<Scan>;
}

/** Fields as they stand, without keys, types or spelling. */
export interface FeedRequest extends Pick<
  ScanRequest,
  'payload' | 'needsUtf8' | 'marksJsonNulls' | 'firstPosition' | 'eager' | 'streams' | 'capacity'
> {
  fields: KeySpec[];
}

/** Frames for `Syntax.Cells`: the key has a cell for each field, and the value is the payload. */
export interface FedBatch {
  /** They last until the next batch is asked for. */
  frames: Buffer;
  bytesRead: number;
}

/** The rows that one operator gives to the next. A `CellSource` makes a source of them. */
export interface Feed extends RowShape {
  read(request: FeedRequest): Promise<Pick<Scan<FedBatch>, 'inputs' | 'finish'>>;
}

export interface RowWriter {
  /** If it is given, the writer takes rows of cells only once they are spelled so. */
  readonly spelling?: Spelling | undefined;
  /** The layout that it takes them in. */
  readonly output: Output;
  /** The rows need only last for the call. */
  add(rows: Span): Promise<void>;
  end(): Promise<void>;
}

/** Where rows go. A sink is made for one source, whose own bytes it may be able to take. */
export interface RowSink {
  readonly form: RowForm;
  /** Whether a row may begin with a `CellKind.Verbatim` from that source. */
  readonly takesVerbatim?: boolean;
  /** The fields that are the only columns that it writes. */
  readonly selected?: string[];
  /** Whether each row names its own columns, so that a sparse table may grow while a writer is open. */
  readonly takesNewColumns?: boolean;
  /** For a sink that takes verbatim cells or new columns: how it spells the rows of a table. */
  spellingOf?(table: Table): Spelling;
  /**
   * For a sink that chooses types by the values, if it is to be opened several times: gives a function that must see
   * all rows first, or nothing if there is no need. `skipped` cells come before those of its form.
   */
  preview?(table: Table, skipped: number): ((frames: Buffer) => void) | undefined;
  /** Without a table, the rows are records in `form`. */
  open(table?: Table): RowWriter;
}

/** As `map`, but one at a time, since a scan may have very many inputs. */
export function* mapInputs<In, Out>(inputs: Iterable<In>, change: (input: In) => Out): Generator<Out> {
  for (const input of inputs) yield change(input);
}

/** All batches of a scan in turn. */
export async function* batchesOf<Batch>(scan: Scan<Batch>): AsyncGenerator<Batch> {
  for (const input of scan.inputs) yield* input;
  await scan.finish();
}

/** Counts the records of a batch as read, unless an earlier step has. */
export function countRead(monitor: Monitor, source: RowShape, records: number): void {
  if (!source.isDerived) monitor.counters.records += records;
}
