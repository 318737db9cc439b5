// Turns frames of cells into a row group, on any thread, and row groups into a file.

import type { ColumnChunk, ConvertedType, KeyValue, RowGroup, SchemaElement } from 'hyparquet';
import type { Latin1 } from '../../base/bytes.js';
import { inputError } from '../../base/errors.js';
import { CellReader } from '../../kernel/frames.js';
import { CELL_HEADER, CellKind } from '../../kernel/protocol.js';
import { valueIn } from '../../types/tree.js';
import { MAGIC, PLACEHOLDER } from './footer.js';
import { writer } from './library.js';
import {
  annotationOf,
  decimalType,
  elementsOf,
  type Field,
  mapScalars,
  safeName,
  scalarsOf,
  type ScalarType,
} from './schema.js';
import { cellParser, InvalidValue } from './values.js';

/** Longer bounds of text are cut to this in the footer. A few more bytes let the writer round them. */
const MAX_STATISTIC = 64;
const KEPT_STATISTIC = MAX_STATISTIC + 8;

/** The order of their bytes is not that of their values. */
const UNORDERED = ['JSON', 'BSON', 'INTERVAL', 'GEOMETRY', 'GEOGRAPHY'];

export interface WrittenColumn {
  field: Field;
  /** Of its cell in a row. */
  position: number;
  /** Whether its guessed type did not hold, so that each cell is the text that the file had. */
  isWidened?: boolean;
}

export interface EncodeTask {
  columns: WrittenColumn[];
  frames: Uint8Array;
  rows: number;
  /** How many cells come before a row's own. */
  leading: number;
}

export interface EncodedGroup {
  bytes: Uint8Array;
  rows: number;
  /** Their offsets count from the start of `bytes`. */
  chunks: ColumnChunk[];
}

/** A value that does not fit its column, by their numbers in the task. */
export interface InvalidCell {
  row: number;
  column: number;
  text: Latin1;
}

/** Rows of JSON may have few of very many columns, and a row group has a value for each. */
export function maxRowsOf({ length }: unknown[], groupSize: number): number {
  return Math.ceil(groupSize / CELL_HEADER / (length || 1));
}

/** The same type, in a form that the writer gets right. */
export function writable(field: Field): Field {
  return mapScalars(field, (type) => {
    const annotation = annotationOf(type);
    if (annotation?.type === 'INTEGER') {
      // The writer gives the width of the current annotation a Thrift type that other readers refuse.
      const converted_type = `${annotation.isSigned ? '' : 'U'}INT_${annotation.bitWidth}` as ConvertedType;
      return { type: type.type, converted_type };
    }
    if (annotation?.type !== 'DECIMAL') return type;
    // The writer knows a decimal only by its old annotation, and stores zero as no bytes unless their number is fixed.
    const { precision, scale } = annotation;
    if (type.type === 'BYTE_ARRAY') return decimalType(precision, scale);
    return { ...type, converted_type: 'DECIMAL', precision, scale };
  });
}

/** The writer would convert values by their annotations. It gets only those that change how they are stored or ordered. */
function storage(type: ScalarType): ScalarType {
  const annotation = annotationOf(type);
  const isKept =
    annotation?.type === 'DECIMAL' ||
    annotation?.type === 'FLOAT16' ||
    (annotation?.type === 'INTEGER' && !annotation.isSigned);
  return isKept ? type : { type: type.type, type_length: type.type_length };
}

/** By column and then by row: where each cell starts, or 0. */
function indexCells({ columns, rows, leading }: EncodeTask, frame: CellReader): Uint32Array[] {
  const byPosition: Uint32Array[] = [];
  const starts = columns.map(({ position }) => (byPosition[position] ??= new Uint32Array(rows)));
  for (let row = 0; frame.next(); row++) {
    for (let i = 0; i < leading; i++) frame.nextCell();
    while (frame.nextValue()) {
      const own = byPosition[frame.position];
      if (own && frame.cellKind !== CellKind.Missing) own[row] = frame.cellStart - CELL_HEADER;
    }
  }
  return starts;
}

function hasNegativeZero(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return Object.is(value, -0);
  return (Array.isArray(value) ? value : Object.values(value)).some(hasNegativeZero);
}

function encodeColumn(
  out: InstanceType<typeof writer.ByteWriter>,
  field: Field,
  data: unknown[],
): ColumnChunk[] {
  const name = safeName(0);
  const types = scalarsOf(field);
  const elements = elementsOf(mapScalars({ ...field, name }, storage), (_, i) => safeName(i));
  // A variant is stored as the struct that it was read as.
  for (const element of elements)
    if (element.logical_type?.type === 'VARIANT') element.logical_type = undefined;
  const schema = [{ name: 'root', num_children: 1 }, ...elements];
  const file = new writer.ParquetWriter({ writer: new writer.ByteWriter(), schema: schema as never });
  // The writer starts a file with its magic. This is the middle of one.
  file.writer = out;
  // The writer's dictionary takes -0 for 0.
  const isPlain = types.some(({ type }) => type === 'DOUBLE' || type === 'FLOAT') && hasNegativeZero(data);
  const column = { name, data, offsetIndex: false, encoding: isPlain ? ('PLAIN' as const) : undefined };
  void file.write({ columnData: [column], rowGroupSize: data.length });
  const { columns: chunks } = file.row_groups[0];
  chunks.forEach(({ meta_data }, i) => {
    const statistics = meta_data!.statistics!;
    for (const bound of ['min_value', 'max_value'] as const) {
      const value: unknown = statistics[bound];
      const end = types[i].type === 'BYTE_ARRAY' ? KEPT_STATISTIC : undefined;
      if (UNORDERED.includes(annotationOf(types[i])?.type ?? '')) statistics[bound] = undefined;
      else if (value instanceof Uint8Array) statistics[bound] = new Uint8Array(value.subarray(0, end));
    }
  });
  return chunks as ColumnChunk[];
}

/** A column at a time, since only that many values are then objects at once. */
export function encodeGroup(task: EncodeTask): EncodedGroup | InvalidCell {
  const { columns, frames, rows } = task;
  const frame = new CellReader(Buffer.from(frames.buffer, frames.byteOffset, frames.length));
  const starts = indexCells(task, frame);
  frame.end = frames.length;
  const out = new writer.ByteWriter(frames.length >> 2);
  const chunks: ColumnChunk[] = [];
  for (const [column, { field, isWidened }] of columns.entries()) {
    const parse = cellParser(field);
    const data = new Array<unknown>(rows);
    for (let row = 0; row < rows; row++) {
      let cell = starts[column][row] ? frame.seekCell(starts[column][row]) : undefined;
      if (
        cell?.cellKind === CellKind.Original &&
        cell.unwrap(isWidened) &&
        frame.cellKind === CellKind.Missing
      )
        cell = undefined;
      try {
        data[row] = parse(cell);
      } catch (error) {
        if (!(error instanceof InvalidValue)) throw error;
        return { row, column, text: cell ? valueIn(cell).bytes : '' };
      }
    }
    for (const chunk of encodeColumn(out, field, data)) chunks.push(chunk);
  }
  return { bytes: out.getBytes(), rows, chunks };
}

/** The names from the root down to each leaf. */
function leafPathsOf(elements: SchemaElement[]): string[][] {
  let at = 0;
  function within(above: string[]): string[][] {
    const { name, num_children: length } = elements[at++];
    const path = [...above, name];
    return length ? Array.from({ length }, () => within(path)).flat() : [path];
  }
  return within([]);
}

/** Gives the bytes of a file as its row groups come. */
export class FileAssembler {
  rows = 0;
  readonly #schema: SchemaElement[];
  readonly #paths: string[][];
  readonly #metadata: KeyValue[] | undefined;
  readonly #groups: RowGroup[] = [];
  #size = BigInt(MAGIC.length);

  constructor(columns: WrittenColumn[], metadata?: KeyValue[]) {
    const elements =
      columns.length > 0 ? columns.map(({ field }) => elementsOf(field)) : [elementsOf(PLACEHOLDER)];
    this.#schema = [{ name: 'schema', num_children: elements.length }, ...elements.flat()];
    this.#paths = elements.flatMap(leafPathsOf);
    this.#metadata = metadata;
  }

  add({ bytes, rows, chunks }: EncodedGroup): Buffer[] {
    if (chunks.length === 0)
      throw inputError('no record has a member, and Parquet cannot hold rows without a column', {
        advice: 'give them one, or write NDJSON',
      });
    const pieces = [...this.#head(), Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)];
    let total_byte_size = 0n;
    chunks.forEach((chunk, i) => {
      const own = chunk.meta_data!;
      own.path_in_schema = this.#paths[i];
      chunk.file_offset += this.#size;
      own.data_page_offset += this.#size;
      if (own.dictionary_page_offset !== undefined) own.dictionary_page_offset += this.#size;
      total_byte_size += own.total_uncompressed_size;
    });
    const total_compressed_size = BigInt(bytes.length);
    this.#groups.push({ columns: chunks, num_rows: BigInt(rows), total_byte_size, total_compressed_size });
    this.#size += total_compressed_size;
    this.rows += rows;
    return pieces;
  }

  end(): Buffer {
    const out = new writer.ByteWriter();
    const footer = {
      version: 2,
      created_by: 'spillway',
      schema: this.#schema,
      num_rows: BigInt(this.rows),
      row_groups: this.#groups,
      key_value_metadata: this.#metadata,
    };
    writer.writeMetadata(out, footer as never, MAX_STATISTIC);
    return Buffer.concat([...this.#head(), out.getBytes(), Buffer.from(MAGIC)]);
  }

  #head(): Buffer[] {
    return this.#groups.length === 0 ? [Buffer.from(MAGIC)] : [];
  }
}
