// Opens a Parquet file and reads its footer. Every size in that is checked before memory is taken for it.

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import type { ColumnChunk, CompressionCodec, KeyValue, RowGroup, SchemaElement, SchemaTree } from 'hyparquet';
import { inputError, ioError, limitError, reasonOf, SpillwayError } from '../../base/errors.js';
import { formatSize, MiB } from '../../base/options.js';
import { readFully } from '../../base/system.js';
import { TempFile } from '../../engine/temp-file.js';
import type { Workspace } from '../../engine/workspace.js';
import { EMPTY_NAME } from '../../io/file-names.js';
import { checkUnchanged } from '../../io/file-stamp.js';
import type { ByteSource } from '../../io/source.js';
import { holdsForCopy } from './arrow-schema.js';
import { reader } from './library.js';
import { scalarOf } from './scalars.js';
import { type Field, fieldOf, safeName, scalarsOf, type ScalarType, STRING } from './schema.js';

export const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';

/** The footer's length, and the magic. */
const TAIL_SIZE = 8;
const MAX_FOOTER = 256 * MiB;

/** The bytes of a file, which any thread can read at any place. */
export interface OpenFile {
  name: string | undefined;
  fd: number;
  /** Where in the Parquet file the descriptor's first byte lies. */
  base: number;
}

export interface HeldFile extends OpenFile {
  size: number;
  /** Throws if the file was changed meanwhile. */
  check(): void;
  close(): void;
}

export interface Chunk {
  start: number;
  size: number;
  codec: CompressionCodec;
  isEncrypted: boolean;
}

export interface Group {
  /** How many rows come before it. */
  firstRow: number;
  rows: number;
  /** One for each leaf of the schema. */
  chunks: Chunk[];
}

export interface StoredColumn {
  field: Field;
  /** As it is stored, but without annotations and with `safeName`s, so that the reader converts nothing. */
  elements: SchemaElement[];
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

const COPY_AGAIN = 'write or copy it again';

export function damaged(file: string | undefined, cause: unknown, where = ''): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const problem = `the Parquet file is damaged${where}: ${reasonOf(cause).replace(/^parquet /, '')}`;
  return inputError(problem, { file, cause, advice: COPY_AGAIN });
}

export function encrypted(file: string | undefined, what: string): SpillwayError {
  return inputError(`${what} is encrypted`, { file, advice: 'decrypt it with the program that wrote it' });
}

export function readRange({ name, fd, base }: OpenFile, start: number, size: number): Buffer {
  // Not from Node's pool, since the reader checks some lengths only against the whole of a buffer.
  const bytes = Buffer.allocUnsafeSlow(size);
  let count: number;
  try {
    count = readFully(fd, bytes, start - base);
  } catch (cause) {
    throw ioError(`read ${name ?? 'the input'}`, cause);
  }
  if (count === size) return bytes;
  throw inputError('the Parquet file was cut short while it was read', { file: name, advice: COPY_AGAIN });
}

/** Parquet is read from its end, so what is no plain file is copied to a temp file first. */
export async function holdFile(space: Workspace, source: ByteSource, base = 0): Promise<HeldFile> {
  const { name, file } = source;
  if (file && source.size !== undefined && base === 0) {
    source.close();
    let fd: number;
    try {
      fd = fs.openSync(file.path, 'r');
    } catch (cause) {
      throw ioError(`read ${name}`, cause);
    }
    const check = (): void => void checkUnchanged(name!, fd, file.stamp);
    return { name, fd, base, size: file.stamp.size, check, close: () => fs.closeSync(fd) };
  }
  const copy = new TempFile(space.resources.tmpDir ?? tmpdir());
  try {
    const piece = Buffer.allocUnsafe(MiB);
    for (let count; (count = await source.read(piece)) > 0; await space.checkpoint())
      copy.append(piece.subarray(0, count));
  } catch (error) {
    copy.closeNow();
    throw error;
  }
  return { name, fd: copy.fd, base, size: copy.size, check() {}, close: () => copy.closeNow() };
}

function plainElements({ element, children }: SchemaTree, index: number): SchemaElement[] {
  const { type, type_length, repetition_type } = element;
  const own = { name: safeName(index), type, type_length, repetition_type, num_children: children.length };
  return [own, ...children.flatMap(plainElements)];
}

function columnsOf(root: SchemaTree): StoredColumn[] {
  let leaves = 0;
  return root.children.map((node) => {
    const field = fieldOf(node);
    const firstLeaf = leaves;
    leaves += scalarsOf(field).map(scalarOf).length;
    return { field, elements: plainElements(node, 0), firstLeaf };
  });
}

function chunkOf(chunk: ColumnChunk, rows: number, dataEnd: number): Chunk {
  const { meta_data: own, file_path, crypto_metadata } = chunk;
  if (crypto_metadata) return { start: MAGIC.length, size: 0, codec: 'UNCOMPRESSED', isEncrypted: true };
  if (file_path) throw new Error(`its rows lie in another file, ${file_path}`);
  const dataStart = Number(own!.data_page_offset);
  // Some writers give 0 for a dictionary that they lack, or that lies where the data is said to.
  const start = Math.min(Number(own!.dictionary_page_offset ?? 0) || dataStart, dataStart || Infinity);
  const size = Number(own!.total_compressed_size);
  if (!(start >= MAGIC.length && size >= 0 && start + size <= dataEnd))
    throw new Error('a column lies outside it');
  if (!(own!.num_values >= rows)) throw new Error('a column has fewer values than its row group has rows');
  return { start, size, codec: own!.codec, isEncrypted: false };
}

function groupsOf(stored: RowGroup[], leaves: number, dataEnd: number): Group[] {
  let firstRow = 0;
  return stored.flatMap(({ num_rows, columns }) => {
    const rows = Number(num_rows);
    if (!(rows >= 0) || columns.length !== leaves) throw new Error('a row group does not suit the schema');
    if (rows === 0 || leaves === 0) return [];
    firstRow += rows;
    return { firstRow: firstRow - rows, rows, chunks: columns.map((each) => chunkOf(each, rows, dataEnd)) };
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

export function readFooter(file: HeldFile): Footer {
  file.check();
  checkEnds(file);
  try {
    const length = readRange(file, file.size - TAIL_SIZE, 4).readUInt32LE() + TAIL_SIZE;
    const dataEnd = file.size - length;
    if (dataEnd < MAGIC.length) throw new Error('it is said to be longer than the file');
    if (length > MAX_FOOTER)
      throw limitError(`the Parquet footer is longer than ${formatSize(MAX_FOOTER)}`, {
        file: file.name,
        advice: 'write it with larger row groups, or as several files',
      });
    const stored = reader.parquetMetadata(readRange(file, dataEnd, length), { geoparquet: false });
    const columns = columnsOf(reader.parquetSchema(stored));
    const leaves = columns.reduce((count, { field }) => count + scalarsOf(field).length, 0);
    const groups = groupsOf(stored.row_groups, leaves, dataEnd);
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
