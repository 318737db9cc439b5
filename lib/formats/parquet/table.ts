// Several Parquet files as one table. Their columns are matched by name.

import type { ErrorDetails } from '../../base/errors.js';
import { notationOf } from '../../keys/notation.js';
import { type DataType, isTemporal } from '../../types/data-type.js';
import { parseTypes, withNamedTypes } from '../../types/named-types.js';
import { matchKeys, otherColumns } from '../../types/names.js';
import { type Column, columnNamed, type Schema } from '../../types/schema.js';
import type { OpenOptions } from '../text/input.js';
import type { Footer } from './footer.js';
import type { Location } from './partitions.js';
import { scalarOf } from './scalars.js';
import { type Field, signatureOf } from './schema.js';
import { unionOf } from './union.js';

interface Seen {
  field: Field;
  signature: string;
  /** How many files have it. */
  count: number;
  differs: boolean;
}

/** The `native` of a schema. */
export type FileFacts = Pick<Footer, 'metadata'>;

function dataTypeOf(native: Field): DataType {
  if (native.kind === 'scalar') return { ...scalarOf(native.type).type, native };
  if (native.kind === 'struct')
    return {
      kind: 'struct',
      members: native.members.map((member) => [member.name, dataTypeOf(member)]),
      native,
    };
  return { kind: native.kind, item: dataTypeOf(native.kind === 'list' ? native.item : native.value), native };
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

  /** Gives the location of each position that the file has. A file without columns has no rows, and goes with any. */
  add(
    name: string | undefined,
    { columns, metadata }: Footer,
    all: [Field, Location][],
  ): (Location | undefined)[] {
    const known = this.#seen.length;
    const locations: (Location | undefined)[] = [];
    if (columns.length === 0) return locations;
    matchKeys(all.map(([field]) => field.name)).forEach(
      (key, i) => (locations[this.#see(key, all[i][0])] = all[i][1]),
    );
    if (this.#first && !this.#options.union) this.#checkSame(name, locations, known);
    // What a file says of itself is true only of that file.
    this.#first = this.#first
      ? { name: this.#first.name, metadata: undefined }
      : { name, metadata: all.length > columns.length ? undefined : metadata };
    this.#files++;
    return locations;
  }

  /** Where the files disagree on a column's type, keys and writers do not rely on it. */
  build(place: ErrorDetails): Schema {
    const types = parseTypes(this.#options.types);
    const notation = notationOf({ ...this.#options, dateFormat: undefined });
    const columns = this.#seen.map(({ field, count, differs }, position): Column => {
      const type = dataTypeOf({ ...field, isRequired: field.isRequired && count === this.#files });
      const column = {
        ...columnNamed(field.name, position, type),
        origin: differs ? 'inherited' : 'stored',
      } as const;
      return { ...column, notation: isTemporal(type) ? notation : notationOf(this.#options) };
    });
    const native: FileFacts = { metadata: types.length > 0 ? undefined : this.#first?.metadata };
    return withNamedTypes({ columns, place, native }, types);
  }

  #see(key: string, field: Field): number {
    const signature = signatureOf(field);
    if (!this.#positions.has(key))
      this.#positions.set(key, this.#seen.push({ field, signature, count: 0, differs: false }) - 1);
    const position = this.#positions.get(key)!;
    const seen = this.#seen[position];
    seen.count++;
    seen.differs ||= seen.signature !== signature;
    seen.field = unionOf(seen.field, field);
    return position;
  }

  #checkSame(file: string | undefined, locations: (Location | undefined)[], known: number): void {
    const namesWhere = (test: (position: number) => boolean): string[] =>
      this.#seen.flatMap(({ field }, position) => (test(position) ? field.name : []));
    const added = namesWhere((position) => position >= known);
    const lacked = namesWhere((position) => locations[position] === undefined);
    if (added.length + lacked.length > 0)
      throw otherColumns(file, `its columns differ from those of ${this.#first!.name}`, added, lacked);
  }
}
