// The types of columns, and what follows from each: its name, its order and its cast.

import { Cast, PRECISION_SHIFT, SCALE_SHIFT } from '../kernel/protocol.js';
import { holderOf } from '../keys/paths.js';

/** The most digits that Spark and DuckDB read exactly. */
export const MAX_DECIMAL_DIGITS = 38;

export type DataType = (
  | { kind: 'text' | 'bool' | 'binary' | 'float64' | 'int32' | 'int64' | 'timestamp' | 'time' | 'interval' }
  /** Any number, with all its digits. */
  | { kind: 'num' }
  | { kind: 'decimal'; precision: number; scale: number }
  /** Days. A column that the user calls `date` may hold instants too. */
  | { kind: 'date' }
  | { kind: 'list' | 'map'; item: DataType }
  | { kind: 'struct'; members: [name: string, DataType][] }
  /** Each value has a type of its own. */
  | { kind: 'json' }
) & {
  /** For dates: whether they are a clock's, and have no zone. */
  isLocal?: boolean;
  /** The same type as the format that stored it describes it, so that a copy in that format loses nothing. */
  native?: unknown;
};

export const TEXT: DataType = { kind: 'text' };
export const NUM: DataType = { kind: 'num' };
export const ANY: DataType = { kind: 'json' };

const CASTS = {
  text: Cast.String,
  num: Cast.Number,
  bool: Cast.Boolean,
  date: Cast.Date,
  int32: Cast.Int32,
  int64: Cast.Int64,
  float64: Cast.Number,
  timestamp: Cast.Timestamp,
  binary: Cast.String,
};

/** The names that `parseType` reads, for messages. */
export const TYPE_NAMES = [...Object.keys(CASTS), 'decimal(12,2)'];

export function parseType(given: string): DataType | undefined {
  const name = given.trim().toLowerCase();
  if (Object.hasOwn(CASTS, name)) return { kind: name as keyof typeof CASTS };
  const [, precision, scale] = Array.from(/^decimal\( *(\d+) *(?:, *(\d+) *)?\)$/.exec(name) ?? [], (part) =>
    Number(part ?? 0),
  );
  return precision > 0 && precision <= MAX_DECIMAL_DIGITS && scale <= precision
    ? { kind: 'decimal', precision, scale }
    : undefined;
}

export function typeName(type: DataType): string {
  return type.kind === 'decimal' ? `decimal(${type.precision},${type.scale})` : type.kind;
}

/** For a type that `parseType` gave. */
export function castTo(type: DataType): number {
  if (type.kind !== 'decimal') return CASTS[type.kind as keyof typeof CASTS];
  return Cast.Decimal | (type.precision << PRECISION_SHIFT) | (type.scale << SCALE_SHIFT);
}

export function isNumeric({ kind }: DataType): boolean {
  return ['num', 'int32', 'int64', 'float64', 'decimal'].includes(kind);
}

export function isTemporal({ kind }: DataType): boolean {
  return kind === 'date' || kind === 'timestamp';
}

/** The type of the values at a path. Nothing if no value of the type can have that path. */
export function typeAt(type: DataType, path: string): DataType | undefined {
  if (type.kind === 'json') return ANY;
  if (type.kind === 'struct') {
    const names = type.members.map(([name]) => name);
    const [index, rest] = names.includes(path) ? [names.indexOf(path)] : (holderOf(names, path) ?? []);
    const member = type.members[index!]?.[1];
    return rest === undefined ? member : typeAt(member, rest);
  }
  if (type.kind !== 'list' && type.kind !== 'map') return undefined;
  const [, key, rest] = /^([^.]*)(?:\.(.*))?$/s.exec(path)!;
  const within = rest === undefined ? type.item : typeAt(type.item, rest);
  // The key of a map may have dots of its own.
  return type.kind === 'map' ? (within ?? type.item) : /^\d+$/.test(key) ? within : undefined;
}

/** The type of a JavaScript value that is not empty. */
export function typeOfValue(value: unknown): DataType {
  if (value instanceof Uint8Array) return { kind: 'binary' };
  if (typeof value === 'object') return value instanceof Date ? { kind: 'timestamp' } : ANY;
  const kind = { string: 'text', number: 'num', bigint: 'int64', boolean: 'bool' }[typeof value as string];
  return kind ? ({ kind } as DataType) : ANY;
}
