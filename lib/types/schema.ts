// Columns, and the schemas that they make up.

import { type Latin1, toLatin1 } from '../base/bytes.js';
import type { ErrorDetails } from '../base/errors.js';
import type { Notation } from '../kernel/notation.js';
import { KeyType } from '../kernel/protocol.js';
import { ANY, type DataType, isNumeric, isTemporal } from './data-type.js';
import type { Guess, Parsing } from './guess.js';

/** Where a column's type comes from. */
export type Origin =
  /** A file's own schema, or the values of objects. */
  | 'stored'
  /** The `types` option. */
  | 'named'
  /** The look of the text. */
  | 'guessed'
  /** It was stored or named, but a step since may have brought values of other types. */
  | 'inherited';

export interface Column {
  name: string;
  /** The name as the file has it, which may not be UTF-8. */
  bytes: Latin1;
  /** Of its cell in a row. */
  position: number;
  type: DataType;
  origin: Origin;
  notation?: Notation;
  parsing?: Parsing;
  /** What its values look like, once a step has needed that. For CSV, it is the parsing too. */
  guess?: Guess;
  /** Whether the user gave it its name. */
  isAlias?: boolean;
  /** What to call it, if its name is blank, in a format that needs one. */
  ordinal?: string;
  /** Whether the numbers that were computed for it are written with a decimal comma, where the format allows one. */
  decimalComma?: boolean;
  /** For a member: whether none of the first `EARLY_ROWS` rows had it. */
  isLate?: boolean;
}

/** What is true of every member of an open schema. */
export type MemberTraits = Pick<Column, 'origin'> &
  Partial<Pick<Column, 'type' | 'notation' | 'parsing' | 'decimalComma'>>;

export interface Schema {
  /** A cell whose position has no column is not written. */
  columns: Column[];
  /** Set if each row has its own members, in its own order. `columns` are then only those that are known so far. */
  open?: MemberTraits;
  /** Whether the columns' names are only their numbers. */
  headerless?: boolean;
  /** Where the rows come from, for an error about a name. */
  place?: ErrorDetails;
  /** Only while the columns are those of a file with a schema: what else that format says of them. */
  native?: unknown;
}

export function columnNamed(name: string, position: number, type = ANY): Column {
  return { name, bytes: toLatin1(name), position, type, origin: 'guessed' };
}

export function renamed(column: Column, name: string): Column {
  return { ...column, name, bytes: toLatin1(name), ordinal: undefined };
}

/** Numbers the columns' positions from `start` on. */
export function inOrder(columns: Column[], start = 0): Column[] {
  return columns.map((column, i) => ({ ...column, position: start + i }));
}

/** How many positions a row of these columns has. */
export function positionsOf(columns: Column[]): number {
  return columns.reduce((count, { position }) => Math.max(count, position + 1), 0);
}

export function isNamed({ origin }: Column): boolean {
  return origin === 'named';
}

/** The column of rows that an operator has made. An operator casts the named columns as it reads them. */
export function afterCast(column: Column): Column {
  if (!isNamed(column) || !column.parsing) return column;
  return {
    ...column,
    parsing: undefined,
    notation: { ...column.notation, datePatterns: undefined },
  };
}

/** The column after a step that may have put other values in it. */
export function inherited(column: Column): Column {
  return column.origin === 'guessed' ? column : { ...afterCast(column), origin: 'inherited' };
}

/** How a key without a type of its own orders the column. */
export function keyTypeOf(column: Column): KeyType {
  const { type, origin } = column;
  if (origin === 'guessed' || type.kind === 'json') return KeyType.Guessed;
  if (isTemporal(type)) return origin === 'inherited' ? KeyType.DateOrText : KeyType.Date;
  if (isNumeric(type)) return isNamed(column) ? KeyType.Num : KeyType.Auto;
  if (type.kind === 'bool' && isNamed(column)) return KeyType.Boolean;
  if (type.kind === 'binary') return KeyType.Binary;
  if (type.kind === 'interval') return KeyType.Natural;
  if (!['text', 'time', 'bool'].includes(type.kind)) return KeyType.Auto;
  return origin === 'inherited' ? KeyType.Value : KeyType.Text;
}

/** How the column's cells write their numbers and dates: as the options say, and as a guess has found. */
export function notationOfColumn({ notation, parsing, guess }: Column, given = notation): Notation {
  return {
    ...given,
    decimalMark: guess?.decimalMark ?? parsing?.decimalMark ?? given?.decimalMark,
    dayOrder: guess?.dayOrder ?? parsing?.dayOrder,
  };
}
