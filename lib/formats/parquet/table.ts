// Several Parquet files as one table. Their columns are matched by name.

import { type Column, columnNamed, type Table, tentative } from '../../engine/rows.js';
import { ColumnType, KeyType } from '../../kernel/protocol.js';
import { columnsNamed, findColumn, matchKeys, otherColumns } from '../columns.js';
import { parseTypes } from '../csv/types.js';
import type { OpenOptions } from '../text/input.js';
import type { Footer } from './footer.js';
import type { Origin } from './partitions.js';
import { type Field, signatureOf } from './schema.js';
import { declaredAs } from './values.js';

interface Seen {
  field: Field;
  signature: string;
  /** How many files have it. */
  count: number;
  differs: boolean;
}

export class TableBuilder {
  readonly #options: OpenOptions;
  readonly #positions = new Map<string, number>();
  readonly #seen: Seen[] = [];
  #first: { name: string | undefined; metadata: Footer['metadata'] } | undefined;
  #files = 0;

  constructor(options: OpenOptions) {
    this.#options = options;
  }

  /** Gives the origin of each position that the file has. A file without columns has no rows, and goes with any. */
  add(
    name: string | undefined,
    { columns, metadata }: Footer,
    all: [Field, Origin][],
  ): (Origin | undefined)[] {
    const known = this.#seen.length;
    const origins: (Origin | undefined)[] = [];
    if (columns.length === 0) return origins;
    matchKeys(all.map(([field]) => field.name)).forEach(
      (key, i) => (origins[this.#see(key, all[i][0])] = all[i][1]),
    );
    if (this.#first && !this.#options.union) this.#checkSame(name, origins, known);
    // What a file says of itself is true only of that file.
    this.#first = this.#first
      ? { name: this.#first.name, metadata: undefined }
      : { name, metadata: all.length > columns.length ? undefined : metadata };
    this.#files++;
    return origins;
  }

  /** A column that `types` names is read as text, and gets that type as a column of CSV does. */
  build(): Table {
    const { types, partialTypes } = this.#options;
    const columns = this.#seen.map(({ field, count, differs }, position): Column => {
      const declared = declaredAs({ ...field, isRequired: field.isRequired && count === this.#files });
      return {
        ...columnNamed(field.name, position),
        declared: differs ? { ...tentative(declared)!, keyType: KeyType.Auto, decode: undefined } : declared,
      };
    });
    const names = columns.map(({ name }) => name);
    const named = parseTypes(types).filter(([name]) => !partialTypes || columnsNamed(names, name).length > 0);
    for (const [name, type] of named) {
      const column = columns[findColumn(names, name, { file: this.#first?.name })];
      Object.assign(column, { declared: undefined, type: () => type, isDate: type === ColumnType.Date });
    }
    return { columns, stored: { metadata: named.length > 0 ? undefined : this.#first?.metadata } };
  }

  #see(key: string, field: Field): number {
    const signature = signatureOf(field);
    if (!this.#positions.has(key))
      this.#positions.set(key, this.#seen.push({ field, signature, count: 0, differs: false }) - 1);
    const position = this.#positions.get(key)!;
    const seen = this.#seen[position];
    seen.count++;
    seen.differs ||= seen.signature !== signature;
    if (!field.isRequired) seen.field = { ...seen.field, isRequired: false };
    return position;
  }

  #checkSame(file: string | undefined, origins: (Origin | undefined)[], known: number): void {
    const namesWhere = (test: (position: number) => boolean): string[] =>
      this.#seen.flatMap(({ field }, position) => (test(position) ? field.name : []));
    const added = namesWhere((position) => position >= known);
    const lacked = namesWhere((position) => origins[position] === undefined);
    if (added.length + lacked.length > 0)
      throw otherColumns(file, `its columns differ from those of ${this.#first!.name}`, added, lacked);
  }
}
