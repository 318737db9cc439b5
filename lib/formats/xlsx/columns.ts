// The columns of several sheets as those of one table. They are matched by name.

import { toLatin1 } from '../../base/bytes.js';
import type { ErrorDetails } from '../../base/errors.js';
import { addedColumns, type Partition, partitionText } from '../../io/partitions.js';
import { type Cell, MISSING } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { notationOf } from '../../keys/notation.js';
import { ANY, type DataType, isTemporal, TEXT } from '../../types/data-type.js';
import { parseTypes, withNamedTypes } from '../../types/named-types.js';
import { matchKeys, otherColumns } from '../../types/names.js';
import { type Column, columnNamed, type Schema } from '../../types/schema.js';
import type { OpenOptions } from '../text/input.js';
import type { SheetCell } from './sheet.js';
import type { SheetTable } from './table.js';

type Types = Set<SheetCell['type']>;

/** Where a sheet has a column: its own number from A, or the cell that a folder gives. */
export type Location = number | Cell | undefined;

/** Dates among text keep their type, since the cell of a date is text too. In any other mix, each cell has its own. */
function typeOf(types: Types): DataType {
  const dates = (['timestamp', 'date'] as const).filter((type) => types.has(type));
  if (dates.length > 0 && types.size === dates.length + Number(types.has('text')))
    return { kind: dates[0], isLocal: true };
  const [only] = types;
  if (types.size !== 1) return ANY;
  return only === 'duration' ? TEXT : ({ kind: only } as DataType);
}

export class SheetColumns {
  readonly #options: OpenOptions;
  readonly #positions = new Map<string, number>();
  readonly #seen: { name: string; types: Types }[] = [];
  #first: { file: string | undefined } | undefined;
  #isWhole = true;

  constructor(options: OpenOptions) {
    this.#options = options;
  }

  /** Gives the sheet's location of each position. One without cells goes with any. */
  add(file: string | undefined, table: SheetTable, partition: Partition = []): Location[] {
    const { names, left, types } = table;
    const known = this.#seen.length;
    const locations: Location[] = [];
    if (names.length === 0) return locations;
    const all = names.map((name, i): [string, Location, Iterable<SheetCell['type']>] => [
      name,
      left + i,
      types[i],
    ]);
    for (const column of addedColumns(partition, names, file)) {
      const [kind, type] =
        column.type === 'integer' ? [CellKind.Number, 'num' as const] : [CellKind.Text, column.type];
      all.push([
        column.name,
        column.value === undefined ? MISSING : { kind, bytes: toLatin1(partitionText(column, file)) },
        [type],
      ]);
    }
    matchKeys(all.map(([name]) => name)).forEach((key, i) => {
      const [name, location, own] = all[i];
      if (!this.#positions.has(key))
        this.#positions.set(key, this.#seen.push({ name, types: new Set() }) - 1);
      for (const type of own) this.#seen[this.#positions.get(key)!].types.add(type);
      locations[this.#positions.get(key)!] = location;
    });
    const added = this.#seen.slice(known).map(({ name }) => name);
    const lacked = this.#seen.flatMap(({ name }, position) =>
      locations[position] === undefined ? name : [],
    );
    if (this.#first && !this.#options.union && added.length + lacked.length > 0)
      throw otherColumns(file, `its columns differ from those of ${this.#first.file}`, added, lacked);
    this.#first ??= { file };
    this.#isWhole &&= table.isWhole;
    return locations;
  }

  /** A type is relied on only if every cell has been seen to have it. */
  build(place: ErrorDetails): Schema {
    const options = this.#options;
    const columns = this.#seen.map(({ name, types }, position): Column => {
      const type = typeOf(types);
      const isSure = type === ANY || (this.#isWhole && !(isTemporal(type) && types.has('text')));
      return {
        ...columnNamed(name, position, type),
        origin: isSure ? 'stored' : 'inherited',
        ordinal: String(position + 1),
        notation: notationOf(isTemporal(type) ? { ...options, dateFormat: undefined } : options),
      };
    });
    const headerless = options.header === false && !options.columns?.length;
    return withNamedTypes({ columns, place, headerless }, parseTypes(options.types));
  }
}
