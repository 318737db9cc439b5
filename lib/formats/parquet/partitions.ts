// The columns of a Parquet file that lie in its `K=VALUE` folders. pandas refuses a file that has them too, so a
// split leaves them out, and records their places and types in the file's metadata.

import { resolve } from 'node:path';
import type { KeyValue } from 'hyparquet';
import { ByteWriter, type Latin1, toLatin1 } from '../../base/bytes.js';
import { addedColumns, type PartitionColumn, partitionOfPath, partitionText } from '../../io/partitions.js';
import type { ByteSource } from '../../io/source.js';
import { type Cell, MISSING } from '../../kernel/frames.js';
import type { Kernel } from '../../kernel/kernel.js';
import { looseName } from '../../keys/key-spec.js';
import { type Footer, LEFT_OUT_KEY, type LeftOut } from './footer.js';
import { cellOfPlain, scalarOf, writePlain } from './scalars.js';
import { DATE, type Field, isJsonText, type ScalarType, STRING } from './schema.js';
import type { WrittenColumn } from './survey.js';

const TYPES: Record<PartitionColumn['type'], ScalarType> = {
  integer: { type: 'INT64' },
  date: DATE,
  text: STRING,
};

/** Where a file has a column: the number of one of its own, or the cell that its folder gives. */
export type Location = number | Cell;

/**
 * What a part stores of its columns, and its metadata. JSON stays, since a folder's name cannot tell 1 from "1". A file
 * must have some column, so it keeps all if the folders hold all.
 */
export function withoutFolderColumns(
  all: WrittenColumn[],
  inFolders: string[] = [],
): { columns: WrittenColumn[]; metadata?: KeyValue[] } {
  const names = inFolders.map(looseName);
  const leftOut = all.flatMap(({ field }, index): LeftOut[] =>
    field.kind === 'scalar' && !isJsonText(field) && names.includes(looseName(field.name))
      ? [{ name: field.name, index, type: field.type }]
      : [],
  );
  if (leftOut.length === 0 || leftOut.length === all.length) return { columns: all };
  return {
    columns: all.filter((_, i) => !leftOut.some(({ index }) => index === i)),
    metadata: [{ key: LEFT_OUT_KEY, value: JSON.stringify(leftOut) }],
  };
}

/** The cell that a column of the type would give for the value, if it can hold that. */
function cellOf(kernel: Kernel, text: Latin1, type: ScalarType): Cell | undefined {
  const { parse, stored } = scalarOf(type);
  const value = parse(text);
  if (value === undefined) return undefined;
  const out = new ByteWriter();
  writePlain(stored, value, out);
  return cellOfPlain(kernel, stored, typeof value === 'object' ? value : out.written());
}

/** A folder that was renamed may no longer have the type that was `recorded`. */
function folderColumn(
  kernel: Kernel,
  column: PartitionColumn,
  file: string | undefined,
  recorded?: LeftOut,
): [Field, Location] {
  const { name } = recorded ?? column;
  const value = column.value === undefined ? undefined : toLatin1(partitionText(column, file));
  const type =
    recorded && (value === undefined || cellOf(kernel, value, recorded.type))
      ? recorded.type
      : TYPES[column.type];
  return [{ kind: 'scalar', name, type }, value === undefined ? MISSING : cellOf(kernel, value, type)!];
}

/** A column that a split left out is taken from any folder above the file. The file's own column wins over a folder. */
export function columnsOf(
  kernel: Kernel,
  { name, partition = [] }: ByteSource,
  { columns, leftOut = [] }: Footer,
): [Field, Location][] {
  const found = columns.map(({ field }, number): [Field, Location] => [field, number]);
  const above = leftOut.length > 0 && name !== undefined ? partitionOfPath(resolve(name)) : [];
  for (const recorded of leftOut) {
    const column = above.findLast((each) => looseName(each.name) === looseName(recorded.name));
    if (column) found.splice(recorded.index, 0, folderColumn(kernel, column, name, recorded));
  }
  const names = found.map(([field]) => field.name);
  const added = addedColumns(partition, names, name);
  return [...found, ...added.map((column) => folderColumn(kernel, column, name))];
}
