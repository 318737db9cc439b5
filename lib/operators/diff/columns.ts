// Matches the columns of two tables by name, and lays out those of their diff.

import { type Column, columnNamed, type RowShape, type Table, tentative } from '../../engine/rows.js';
import { ColumnType, DecimalMark } from '../../kernel/protocol.js';
import { looseName, type Spellings } from '../../keys/key-spec.js';
import type { KeyPair } from '../pairs.js';

export enum Side {
  Old,
  New,
}

export const SIDES = [Side.Old, Side.New];

const OWN_COLUMNS = ['_diff', '_changed'];

/** A column of the diff, as each side has it. */
export type ColumnPair = [old: Column | undefined, current: Column | undefined];

/** The old columns, and then the others. Keys match first, and then exact names. Of several that are the same, the first matches the first. */
export function pairColumns([old, current]: RowShape[], on: KeyPair[] = []): ColumnPair[] {
  const pairs = old.table.columns.map((column): ColumnPair => [column, undefined]);
  const unpaired = new Set(current.table.columns);
  for (const [oldKey, key] of on) {
    if (key.compute || key.name === oldKey.name) continue;
    const pair = pairs.find(([column]) => column?.position === old.columnOf(oldKey.name)?.position);
    const position = current.columnOf(key.name)?.position;
    const column = [...unpaired].find((each) => each.position === position);
    if (pair && column) unpaired.delete((pair[Side.New] ??= column));
  }
  for (const nameOf of [({ bytes }: Column) => bytes, ({ name }: Column) => looseName(name)]) {
    const byName = new Map<string, Column[]>();
    for (const column of unpaired)
      byName.set(nameOf(column), [...(byName.get(nameOf(column)) ?? []), column]);
    for (const pair of pairs)
      unpaired.delete((pair[Side.New] ??= byName.get(nameOf(pair[Side.Old]!))?.shift())!);
  }
  return [...pairs, ...[...unpaired].map((column): ColumnPair => [undefined, column])];
}

const NUMBER_TYPES = [ColumnType.PointNumber, ColumnType.CommaNumber, ColumnType.Number];

/** A column whose sides differ in type is text, unless both are numbers. */
function typeOf(pair: ColumnPair): Column['type'] {
  const typed = pair.flatMap((column) => column?.type ?? []);
  if (typed.length < 2) return typed[0];
  return () => {
    const [old, current] = typed.map((type) => type());
    if (old === current) return old;
    return NUMBER_TYPES.includes(old) && NUMBER_TYPES.includes(current) ? ColumnType.Number : ColumnType.Text;
  };
}

/** Where the sides differ in their decimal mark, each number must show its own. */
function spellingsOf(sides: RowShape[], pair: ColumnPair): Spellings | undefined {
  const [first, second = first] = pair.flatMap((column, side) =>
    column ? [column.spelled ?? sides[side].spelled] : [],
  );
  return first?.decimalMark === second?.decimalMark ? first : { ...first, decimalMark: DecimalMark.Unknown };
}

export class DiffColumns {
  readonly table: Table;
  /** For each side, by the position of a cell: that of its column in `table`. */
  readonly positions: number[][] = [[], []];
  /** By position in `table`: whether both sides have the column. */
  readonly isShared: boolean[] = [];
  /** For each side, the names of the columns that the other lacks. */
  readonly unshared: string[][] = [[], []];
  /** Whether rows with the same cells are the same, since a position means one column on both sides. */
  readonly areAligned: boolean;

  constructor(sides: RowShape[], on: KeyPair[]) {
    const pairs = pairColumns(sides, on);
    const columns = OWN_COLUMNS.map(columnNamed);
    for (const pair of pairs) {
      const position = columns.length;
      const owner = pair[Side.Old] ? Side.Old : Side.New;
      const column = pair[owner]!;
      const declared = tentative(column.declared);
      columns.push({ ...column, position, declared, type: typeOf(pair), spelled: spellingsOf(sides, pair) });
      pair.forEach((own, side) => own && (this.positions[side][own.position] = position));
      this.isShared[position] = pair.every(Boolean);
      if (!this.isShared[position]) this.unshared[owner].push(column.name);
    }
    this.areAligned = pairs.every(([old, current]) => !old || !current || old.position === current.position);
    const tables = sides.map(({ table }) => table);
    this.table = {
      columns,
      headerless: tables.find(({ columns }) => columns.length > 0)?.headerless,
      sparse: tables.some(({ sparse }) => sparse),
    };
  }
}
