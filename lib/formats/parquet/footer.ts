// Reads the footer of a Parquet file. Every size in that is checked before memory is taken for it.

import type { ColumnChunk, CompressionCodec, KeyValue, RowGroup, SchemaTree } from 'hyparquet';
import { inputError, limitError, reasonOf, SpillwayError } from '../../base/errors.js';
import { formatSize, MiB } from '../../base/options.js';
import { EMPTY_NAME } from '../../io/file-names.js';
import { COPY_AGAIN, type HeldFile, readRange } from '../held-file.js';
import { holdsForCopy } from './arrow-schema.js';
import { library } from './library.js';
import { scalarOf } from './scalars.js';
import { type Field, fieldOf, leavesOf, type ScalarType, STRING } from './schema.js';

export const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';

/** The footer's length, and the magic. */
const TAIL_SIZE = 8;
const MAX_FOOTER = 256 * MiB;

/** Early writers left the header of its dictionary out of a chunk's size. Its count of values says where it ends. */
const CHUNK_SLACK = 100;

export interface Chunk {
  start: number;
  /** Its pages take no more than this. */
  size: number;
  /** With those that are null. */
  values: number;
  codec: CompressionCodec;
  isEncrypted: boolean;
}

export interface Group {
  /** Among all the file's, also those without rows. */
  number: number;
  /** How many rows come before it. */
  firstRow: number;
  rows: number;
  /** One for each leaf of the schema. */
  chunks: Chunk[];
}

export interface StoredColumn {
  field: Field;
  firstLeaf: number;
}

/** The key of metadata whose value is the JSON of a list of `LeftOut`. Users' files have it, so it never changes. */
export const LEFT_OUT_KEY = 'spillway.partition_columns';

/** A column that only the file's folder holds. */
export interface LeftOut {
  name: string;
  /** Among all the columns. */
  index: number;
  type: ScalarType;
}

/** DuckDB refuses a file without columns, so one that has no rows to show any has this. It reads as no column. */
export const PLACEHOLDER: Field = { kind: 'scalar', name: EMPTY_NAME, type: STRING };

/** It is plain JSON. */
export interface Footer {
  columns: StoredColumn[];
  groups: Group[];
  /** What a copy of the file keeps. */
  metadata?: KeyValue[];
  leftOut?: LeftOut[];
}

export function damaged(file: string | undefined, cause: unknown, where = ''): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const problem = `the Parquet file is damaged${where}: ${reasonOf(cause).replace(/^parquet /, '')}`;
  return inputError(problem, { file, cause, advice: COPY_AGAIN });
}

export function encrypted(file: string | undefined, what: string): SpillwayError {
  return inputError(`${what} is encrypted`, { file, advice: 'decrypt it with the program that wrote it' });
}

function columnsOf(root: SchemaTree): [StoredColumn[], leaves: number] {
  let count = 0;
  const columns = root.children.map((node) => {
    const field = fieldOf(node);
    const firstLeaf = count;
    count += leavesOf(field).map(({ type }) => scalarOf(type)).length;
    return { field, firstLeaf };
  });
  return [columns, count];
}

function chunkOf(chunk: ColumnChunk, rows: number, dataEnd: number): Chunk {
  const { meta_data: own, file_path, crypto_metadata } = chunk;
  if (crypto_metadata)
    return { start: MAGIC.length, size: 0, values: rows, codec: 'UNCOMPRESSED', isEncrypted: true };
  if (file_path) throw new Error(`its rows lie in another file, ${file_path}`);
  const dataStart = Number(own!.data_page_offset);
  // Some writers give 0 for a dictionary that they lack, or that lies where the data is said to.
  const start = Math.min(Number(own!.dictionary_page_offset ?? 0) || dataStart, dataStart || Infinity);
  const size = Number(own!.total_compressed_size);
  if (!(start >= MAGIC.length && size >= 0 && start + size <= dataEnd))
    throw new Error('a column lies outside it');
  const values = Number(own!.num_values);
  if (!(values >= rows)) throw new Error('a column has fewer values than its row group has rows');
  return {
    start,
    size: Math.min(size + CHUNK_SLACK, dataEnd - start),
    values,
    codec: own!.codec,
    isEncrypted: false,
  };
}

function groupsOf(stored: RowGroup[], leaves: number, dataEnd: number): Group[] {
  let firstRow = 0;
  return stored.flatMap(({ num_rows, columns }, number) => {
    const rows = Number(num_rows);
    if (!(rows >= 0) || columns.length !== leaves) throw new Error('a row group does not suit the schema');
    if (rows === 0 || leaves === 0) return [];
    firstRow += rows;
    return {
      number,
      firstRow: firstRow - rows,
      rows,
      chunks: columns.map((each) => chunkOf(each, rows, dataEnd)),
    };
  });
}

function leftOutIn(metadata: KeyValue[] = []): LeftOut[] {
  const leftOut = JSON.parse(metadata.find(({ key }) => key === LEFT_OUT_KEY)?.value ?? '[]') as LeftOut[];
  if (leftOut.every(({ name, type }) => typeof name === 'string' && scalarOf(type))) return leftOut;
  throw new Error(`${LEFT_OUT_KEY} lacks a name`);
}

/** Says why a file does not end as Parquet does. */
function checkEnds(file: HeldFile): void {
  const { name, size } = file;
  const textAt = (start: number): string =>
    size < MAGIC.length ? '' : readRange(file, start, MAGIC.length).toString('latin1');
  const [head, tail] = [textAt(0), textAt(size - MAGIC.length)];
  if (head === ENCRYPTED_MAGIC || tail === ENCRYPTED_MAGIC) throw encrypted(name, 'the Parquet file');
  if (head === MAGIC && tail === MAGIC && size >= MAGIC.length + TAIL_SIZE) return;
  if (head === MAGIC || size === 0)
    throw inputError('the Parquet file has no footer, so it was cut short or is still being written', {
      file: name,
      advice: COPY_AGAIN,
    });
  throw inputError('this is not a Parquet file', { file: name, advice: 'check its name and its format' });
}

/** With its length and the magic after it. */
export function footerBytes(file: HeldFile): Buffer {
  const length = readRange(file, file.size - TAIL_SIZE, 4).readUInt32LE() + TAIL_SIZE;
  if (file.size - length < MAGIC.length) throw new Error('it is said to be longer than the file');
  if (length > MAX_FOOTER)
    throw limitError(`the Parquet footer is longer than ${formatSize(MAX_FOOTER)}`, {
      file: file.name,
      advice: 'write it with larger row groups, or as several files',
    });
  return readRange(file, file.size - length, length);
}

export function readFooter(file: HeldFile): Footer {
  file.check();
  checkEnds(file);
  try {
    const bytes = footerBytes(file);
    const stored = library.parquetMetadata(bytes, { geoparquet: false });
    const [columns, leaves] = columnsOf(library.parquetSchema(stored));
    const groups = groupsOf(stored.row_groups, leaves, file.size - bytes.length);
    const { key_value_metadata: metadata } = stored;
    const isPlaceholder =
      groups.length === 0 && columns.length === 1 && columns[0].field.name === PLACEHOLDER.name;
    return {
      columns: isPlaceholder ? [] : columns,
      groups,
      metadata: metadata?.filter((entry) => entry.key !== LEFT_OUT_KEY && holdsForCopy(entry)),
      leftOut: leftOutIn(metadata),
    };
  } catch (cause) {
    throw damaged(file.name, cause, ' in its footer');
  }
}
