// The columns that Hive's layout gives a file by its folders, as in year=2026/part-0.parquet.

import { dirname, relative, resolve, sep } from 'node:path';
import { fromLatin1, type Latin1, toLatin1 } from '../../base/bytes.js';
import { EMPTY_NAME } from '../../io/file-names.js';
import type { ByteSource } from '../../io/source.js';
import { type Cell, MISSING } from '../../kernel/frames.js';
import { scalarOf } from './scalars.js';
import { DATE, type Field, type ScalarType, STRING } from './schema.js';

const NULL_NAMES = ['__HIVE_DEFAULT_PARTITION__', EMPTY_NAME];

/** Only these spellings come back as they were. */
const TYPES: [RegExp, ScalarType][] = [
  [/^(?:0|-?[1-9]\d*)$/, { type: 'INT64' }],
  [/^\d{4}-/, DATE],
];

/** A value that is null is undefined. */
export type Partition = Map<string, Latin1 | undefined>;

export interface PartitionColumn {
  field: Field;
  cell: Cell;
}

function unescaped(text: string): Latin1 {
  return toLatin1(text).replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
}

export function partitionIn(folders: string[]): Partition {
  const pairs = folders.flatMap((folder) => {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
    return key
      ? [[fromLatin1(unescaped(key)), NULL_NAMES.includes(value) ? undefined : unescaped(value)] as const]
      : [];
  });
  return new Map(pairs);
}

/** Only folders count that lie below one that was named or, for files that were named, below the one that holds them all. */
export function partitionsOf(sources: ByteSource[]): Partition[] {
  const paths = sources.map(({ name = '' }) => dirname(resolve(name)).split(sep));
  let shared = 0;
  while (shared < paths[0].length && paths.every((path) => path[shared] === paths[0][shared])) shared++;
  return sources.map(({ name, folder }, i) => {
    const below = folder === undefined ? [] : relative(folder, dirname(name!)).split(sep).filter(Boolean);
    return partitionIn(paths[i].slice(Math.min(shared, paths[i].length - below.length)));
  });
}

/** Each file's columns. With `infers`, a key whose values are all whole numbers, or all dates, has that type. */
export function partitionColumns(partitions: Partition[], infers: boolean): PartitionColumn[][] {
  const types = new Map<string, ScalarType>();
  for (const key of new Set(partitions.flatMap((partition) => [...partition.keys()]))) {
    const values = partitions.flatMap((partition) => partition.get(key) ?? []);
    const holdsAll = ([pattern, type]: (typeof TYPES)[number]): boolean =>
      values.length > 0 &&
      values.every((value) => pattern.test(value) && scalarOf(type).parse(value) !== undefined);
    types.set(key, (infers && TYPES.find(holdsAll)?.[1]) || STRING);
  }
  return partitions.map((partition) =>
    [...partition].map(([name, bytes]) => {
      const type = types.get(name)!;
      const cell = bytes === undefined ? MISSING : { kind: scalarOf(type).kind, bytes };
      return { field: { kind: 'scalar', name, type }, cell };
    }),
  );
}
