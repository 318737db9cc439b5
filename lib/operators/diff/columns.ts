// Matches the columns of two tables by name, and lays out those of their diff.

import { Cast, DecimalMark } from '../../kernel/protocol.js';
import { looseName } from '../../keys/key-spec.js';
import type { Equality } from '../../types/cell-text.js';
import { ANY, type DataType, isNumeric, isTemporal, TEXT, typeName } from '../../types/data-type.js';
import { columnOf } from '../../types/field.js';
import { distinctNames } from '../../types/names.js';
import {
  afterCast,
  type Column,
  columnNamed,
  inherited,
  inOrder,
  notationOfColumn,
  type Schema,
} from '../../types/schema.js';
import type { KeyPair } from '../pairs.js';
import type { Diffing } from './diffing.js';

export enum Side {
  Old,
  New,
}

export const SIDES = [Side.Old, Side.New];

const OWN_COLUMNS = ['_diff', '_changed'];

/** A column of the diff, as each side has it. */
export type ColumnPair = [old: Column | undefined, current: Column | undefined];

/** The old columns, and then the others. Keys match first, and then exact names. Of several that are the same, the first matches the first. */
export function pairColumns([old, current]: Schema[], on: KeyPair[] = []): ColumnPair[] {
  const pairs = old.columns.map((column): ColumnPair => [column, undefined]);
  const unpaired = new Set(current.columns);
  for (const [oldKey, key] of on) {
    if (key.name === oldKey.name) continue;
    const pair = pairs.find(([column]) => column === columnOf(old, oldKey));
    const column = [...unpaired].find((each) => each === columnOf(current, key));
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

function isParsedAlike({ parsing: a }: Column, { parsing: b }: Column): boolean {
  return a?.cast === b?.cast && a?.decimalMark === b?.decimalMark && a?.dayOrder === b?.dayOrder;
}

/** Where the sides differ in type, the column is text, unless both are numbers. Each number must then show its own mark. */
function merged(pair: ColumnPair): Column {
  const [first, second] = pair.flatMap((column) => (column ? afterCast(column) : []));
  if (
    !second ||
    (typeName(first.type) === typeName(second.type) &&
      first.origin === second.origin &&
      isParsedAlike(first, second))
  )
    return first.origin === 'stored' ? inherited(first) : first;
  const [parsing, other] = [first, second].flatMap((column) => column.parsing ?? []);
  const areAll = (test: (type: DataType) => boolean): boolean =>
    [first, second].every(({ type }) => test(type) || type.kind === 'json');
  if (!parsing) return inherited(first);
  const column = { ...inherited(first), guess: undefined };
  if (!other && (areAll(isNumeric) || areAll(({ kind }) => kind === 'bool'))) return { ...column, parsing };
  if (!areAll(isNumeric)) return { ...column, type: TEXT, origin: 'guessed', parsing: { cast: Cast.Text } };
  const [mark, otherMark = mark] = [parsing, other].flatMap(({ decimalMark }) => decimalMark ?? []);
  return {
    ...column,
    parsing: { cast: Cast.GuessedNumber, decimalMark: mark === otherMark ? mark : DecimalMark.Unknown },
  };
}

/** Two files of text compare by text. Beside a type that is stored or named, values of that type compare by value. */
export function equalitiesOf(pair: ColumnPair, readsJson: boolean): Equality[] {
  const columns = pair.filter((column) => !!column);
  const typed = columns.length < 2 ? [] : columns.filter(({ origin }) => origin !== 'guessed');
  const all = (test: (type: DataType) => boolean): boolean =>
    typed.length > 0 && columns.every(({ type }) => type.kind === 'json' || test(type));
  const isDouble = typed.some(
    ({ type, origin }) => type.kind === 'float64' || (type.kind === 'num' && origin === 'stored'),
  );
  const numbers = all(
    (type) =>
      !isTemporal(type) &&
      (type.kind !== 'text' ||
        typed.every(
          (column) => 'item' in column.type || 'members' in column.type || column.type.kind === 'json',
        )),
  );
  const dates =
    typed.some(({ type }) => isTemporal(type)) && all((type) => isTemporal(type) || type.kind === 'text');
  return pair.map((column) => ({
    readsJson,
    dates,
    numbers: numbers ? (isDouble ? 'double' : 'exact') : undefined,
    parsing: typed.length > 0 ? column?.parsing : undefined,
    notation: column && notationOfColumn(column),
  }));
}

/** Whether cells are numbers, booleans and nested values of themselves, as they are in any format but CSV. */
export function hasTypedCells({ open, columns }: Schema): boolean {
  return (
    !!open || columns.some(({ origin, ordinal }) => origin !== 'guessed' && (origin !== 'named' || !ordinal))
  );
}

/** Whether one side is CSV, in which the other's nested values would be text. */
export function mixesFormats([old, current]: Schema[]): boolean {
  return hasTypedCells(old) !== hasTypedCells(current);
}

/** `_diff`, the keys, and then which column differs, and how. A key keeps its name, and one of the others yields. */
function schemaOfCells(on: KeyPair[]): Schema {
  const keys = on.map(([old, current]) => merged([old.column, current.column]));
  const [diff, ...others] = distinctNames([
    ...keys.map(({ name }) => name),
    '_diff',
    'column',
    'old',
    'new',
  ]).slice(keys.length);
  const own = others.map((name, i) => columnNamed(name, 0, i === 0 ? TEXT : ANY));
  return { columns: inOrder([columnNamed(diff, 0, TEXT), ...keys, ...own]) };
}

export class DiffColumns {
  /** `_diff`, `_changed`, and the columns of both sides. */
  readonly schema: Schema;
  /** That of the rows which the diff gives. */
  readonly written: Schema;
  /** For each side, by the position of a cell: that of its column in `schema`. */
  readonly positions: number[][] = [[], []];
  /** By position in `schema`, for a column that both sides have: what makes each side's values equal. */
  readonly equalities: Equality[][] = [];
  /** For each side, the names of the columns that the other lacks. */
  readonly unshared: string[][] = [[], []];
  /** Whether rows with the same cells are the same, since a position means one column on both sides. */
  readonly areAligned: boolean;

  constructor(sides: Schema[], { on, cells }: Diffing) {
    const pairs = pairColumns(sides, on);
    const columns = OWN_COLUMNS.map((name, position) => columnNamed(name, position, TEXT));
    const readsJson = mixesFormats(sides);
    for (const pair of pairs) {
      const position = columns.length;
      const column = (columns[position] = { ...merged(pair), position });
      pair.forEach((own, side) => own && (this.positions[side][own.position] = position));
      if (pair.every(Boolean)) this.equalities[position] = equalitiesOf(pair, readsJson);
      else this.unshared[pair[Side.Old] ? Side.Old : Side.New].push(column.name);
    }
    this.areAligned = pairs.every(([old, current]) => !old || !current || old.position === current.position);
    const { headerless } = sides.find(({ columns }) => columns.length > 0) ?? {};
    this.schema = { columns, headerless, open: sides[Side.Old].open ?? sides[Side.New].open };
    this.written = cells ? schemaOfCells(on) : this.schema;
  }
}
