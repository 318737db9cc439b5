// The columns that Hive's layout gives a file by its folders, as in year=2026/part-0.csv.

import { isUtf8 } from 'node:buffer';
import { dirname, relative, resolve, sep } from 'node:path';
import { fromLatin1, type Latin1, toLatin1 } from '../base/bytes.js';
import { inputError, message, option, show, type SpillwayError } from '../base/errors.js';
import { columnsNamed } from '../types/names.js';
import { EMPTY_NAME, HIVE_NULL } from './file-names.js';

export interface PartitionColumn {
  name: string;
  /** Undefined for null. */
  value: Latin1 | undefined;
  /** What the column's values are in all folders that are read together. */
  type: 'integer' | 'date' | 'text';
  /** Whether the user asked for it, and no folder gives it. */
  isAskedFor?: boolean;
}

/** The columns of one file, the outermost first. */
export type Partition = readonly PartitionColumn[];

function unescaped(text: string): Latin1 {
  return toLatin1(text).replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
}

/** Of two folders with one key, the inner counts. Folders of earlier splits have `EMPTY_NAME` for null. */
function partitionIn(folders: string[]): PartitionColumn[] {
  const values = new Map<string, Latin1 | undefined>();
  for (const folder of folders) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
    if (key)
      values.set(
        fromLatin1(unescaped(key)),
        [HIVE_NULL, EMPTY_NAME].includes(value) ? undefined : unescaped(value),
      );
  }
  return [...values].map(([name, value]) => ({ name, value, type: 'text' }));
}

/** Every folder of a path or a URI counts, as text. It is for a reader that sees only this one file. */
export function partitionOfPath(path: string): Partition {
  return partitionIn(path.split(sep === '/' ? '/' : /[/\\]/).slice(0, -1));
}

/** Only these forms come back as they were written. */
function typeOf(value: Latin1): PartitionColumn['type'] {
  if (/^(?:0|-?[1-9]\d*)$/.test(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value))
    return 'integer';
  return /^\d{4}-\d\d-\d\d$/.test(value) && new Date(value).toJSON()?.startsWith(value) ? 'date' : 'text';
}

/**
 * For files that are read as one table. Only folders count that lie below the `root` that was named or, for files that
 * were named, below the folder that holds them all.
 */
export function partitionsOf(files: { path: string; root?: string }[]): Partition[] {
  if (!files.some(({ path }) => resolve(path).includes('='))) return [];
  const foldersOf = (path: string): string[] => dirname(resolve(path)).split(sep);
  const shared = foldersOf(files[0].path);
  for (const { path } of files) {
    const folders = foldersOf(path);
    const differs = shared.findIndex((folder, i) => folder !== folders[i]);
    if (differs >= 0) shared.length = differs;
  }
  const byFolders = new Map<string, PartitionColumn[]>();
  const partitions = files.map(({ path, root }) => {
    const folders = foldersOf(path);
    const depth = root === undefined ? 0 : relative(root, dirname(path)).split(sep).filter(Boolean).length;
    const own = folders.slice(Math.min(shared.length, folders.length - depth));
    const key = own.join(sep);
    if (!byFolders.has(key)) byFolders.set(key, partitionIn(own));
    return byFolders.get(key)!;
  });
  const columns = [...byFolders.values()].flat();
  const types = new Map<string, PartitionColumn['type']>();
  for (const { name, value } of columns)
    if (value !== undefined)
      types.set(name, (types.get(name) ?? typeOf(value)) === typeOf(value) ? typeOf(value) : 'text');
  for (const column of columns) column.type = types.get(column.name) ?? 'text';
  return partitions;
}

/** The value of a column that the file does not have itself. */
export function partitionText({ name, value = '' }: PartitionColumn, file: string | undefined): string {
  if (isUtf8(Buffer.from(value, 'latin1'))) return fromLatin1(value);
  throw inputError(`the folder that gives the column ${show(name)} escapes bytes that are not UTF-8`, {
    file,
    advice: 'rename it',
  });
}

export function nameTaken(name: string, file: string | undefined): SpillwayError {
  return inputError(`there is a column ${show(name)} already`, {
    file,
    advice: message`give ${option('withFile')} another name`,
  });
}

/** Those that a file lacks. Its own column wins over a folder. */
export function addedColumns(partition: Partition, own: string[], file: string | undefined): Partition {
  const shadowed = partition.filter(({ name }) => columnsNamed(own, name).length > 0);
  const asked = shadowed.find(({ isAskedFor }) => isAskedFor);
  if (asked) throw nameTaken(asked.name, file);
  return partition.filter((column) => !shadowed.includes(column));
}

/** The same columns, and a last one with the file's path. */
export function withPath(partition: Partition, name: string, path: string): Partition {
  if (
    columnsNamed(
      partition.map((column) => column.name),
      name,
    ).length > 0
  )
    throw nameTaken(name, path);
  return [...partition, { name, value: toLatin1(path), type: 'text', isAskedFor: true }];
}
