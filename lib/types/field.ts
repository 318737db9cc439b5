// Fields: what a step reads of each row. This is the one place where a name finds its column.

import type { ErrorDetails, Message } from '../base/errors.js';
import { KeyFlag, KeyType, type Measure, type Observation } from '../kernel/protocol.js';
import type { Condition } from '../kernel/tasks.js';
import type { Compute, KeySpec } from '../keys/key-spec.js';
import { holderOf } from '../keys/paths.js';
import { ANY, TEXT, typeAt } from './data-type.js';
import type { Guess } from './guess.js';
import { columnsNamed, findColumn } from './names.js';
import { type Column, columnNamed, isNamed, keyTypeOf, type Schema } from './schema.js';

/** Where a field's value comes from. */
export type Ref =
  /** `index` counts the columns of a closed schema. */
  | { kind: 'column'; index: number; path?: string }
  /** A member of an open schema, by the field's name, which may be a path. It is an error if no row has it. */
  | { kind: 'member'; isOptional?: boolean; advice?: Message }
  | { kind: 'computed'; compute: Compute }
  /** The hidden columns: the record as it came, and its place in the input. */
  | { kind: 'record' }
  | { kind: 'place' };

/** How much a cell keeps of its value. */
export type Fidelity =
  /** What a file of text would hold. */
  | 'text'
  /** The same, but a JSON null within a nested value is told from a missing value, by a line feed before it. */
  | 'types'
  /** Values of objects stay JavaScript values. */
  | 'objects'
  /** As `objects`, for an item of a list: the value has no `JS_VALUE` byte. */
  | 'item';

export interface Field extends Omit<KeySpec, 'asName' | 'compute'> {
  ref: Ref;
  /** What is known of its values. */
  column: Column;
  /** A set of `KeyFlag`s, beside those that its order gives. `NullWords` applies only if its column takes them. */
  flags?: number;
  /** Whether its value goes on as a cell. Otherwise the kernel reads it, as a key or a number. */
  isShown?: boolean;
  /** Whether its order is what the user asked for, and not only a way to bring equal values together. */
  isOrdered?: boolean;
  /** Has it cast whatever the request says. A lenient cast gives `CellKind.Original` in place of an error. */
  cast?: 'strict' | 'lenient';
  /** Set while a later scan is yet to read it, which wants the cell as it stands. */
  raw?: Fidelity;
  condition?: Condition;
  /** For a field of a summary: what is made of it, and the first of its limbs. */
  measure?: Measure;
  limb?: number;
  /** For a value that JavaScript reads: hears how its strings write numbers and dates, if the source can look ahead without waiting. */
  onGuess?: ((guess: Guess) => void) | undefined;
  /** Hears of each kind of value when a scan first meets it, and may throw. */
  observe?(observation: Observation, place: () => ErrorDetails): void;
}

export function fieldOf(name: string, ref: Ref, column = columnNamed(name, 0)): Field {
  return { name, ref, column, type: KeyType.Text, descending: false, nullsFirst: false };
}

export const RECORD_FIELD: Field = { ...fieldOf('', { kind: 'record' }), type: KeyType.Record };
export const MEMBERS_FIELD: Field = { ...RECORD_FIELD, type: KeyType.Members };
export const PLACE_FIELD: Field = { ...fieldOf('', { kind: 'place' }), type: KeyType.Place };

/** The record, for the monitor's rejects. An object that cannot be copied is then no error. */
export const REJECT_FIELD: Field = { ...RECORD_FIELD };

export function isHidden({ ref }: Field): boolean {
  return ref.kind === 'record' || ref.kind === 'place';
}

/** A field for each column, in order. */
export function allFields({ columns }: Schema): Field[] {
  return columns.map((column, index) => fieldOf(column.name, { kind: 'column', index }, column));
}

/** The column that a path lies within, if its type allows that path. */
function withinColumn(columns: Column[], name: string): Field | undefined {
  const [index, path] =
    holderOf(
      columns.map((column) => column.name),
      name,
    ) ?? [];
  if (path === undefined) return undefined;
  const { origin, notation } = columns[index!];
  const type = typeAt(columns[index!].type, path) ?? (origin === 'inherited' ? ANY : undefined);
  return (
    type &&
    fieldOf(
      name,
      { kind: 'column', index: index!, path },
      { ...columnNamed(name, 0, type), origin, notation },
    )
  );
}

/** Throws if the schema is closed and has no such column. An input without columns has no rows, so any name will do. */
export function resolve({ columns, open, headerless, place }: Schema, name: string): Field {
  const names = columns.map((column) => column.name);
  if (open || columns.length === 0) {
    const known = columns[names.indexOf(name)] ?? withinColumn(columns, name)?.column;
    return fieldOf(name, { kind: 'member' }, known ?? { ...columnNamed(name, 0), ...open });
  }
  const isColumn = columnsNamed(names, name).length > 0;
  const within = isColumn ? undefined : withinColumn(columns, name);
  if (within) return within;
  // Without a header, a later row may have more cells than the first.
  const isNumbered = !isColumn && headerless && names.every((each, i) => each === String(i + 1));
  const index = findColumn(isNumbered ? undefined : names, name, { ...place });
  return fieldOf(name, { kind: 'column', index }, columns[index] ?? columnNamed(name, index, TEXT));
}

/** A key that has no type of its own follows that of its column. */
export function bindKey(
  schema: Schema,
  { name, type, bucket, descending, nullsFirst, compute }: KeySpec,
): Field {
  const field = compute ? fieldOf(name, { kind: 'computed', compute }) : resolve(schema, name);
  return typedKey({ ...field, bucket, descending, nullsFirst }, type);
}

export function typedKey(field: Field, type = KeyType.Auto): Field {
  if (type !== KeyType.Auto) return { ...field, type };
  const isNamedText = isNamed(field.column) && field.column.type.kind === 'text';
  return {
    ...field,
    type: keyTypeOf(field.column),
    flags: isNamedText ? KeyFlag.AsWritten : KeyFlag.NullWords,
  };
}

export function ordered(field: Field): Field {
  return { ...field, isOrdered: true };
}

export function withFlag(field: Field, flag: KeyFlag): Field {
  return { ...field, flags: (field.flags ?? 0) | flag };
}

/** Marks the keys as a group, whose rows the keys after them order. */
export function asGroup(keys: Field[]): Field[] {
  return keys.map((key, i) => (i === keys.length - 1 ? withFlag(key, KeyFlag.EndsGroup) : key));
}

/** The same value, read as it stands or as another type of key. */
export function unordered({ name, ref, column }: Field, type = KeyType.Text): Field {
  return { ...fieldOf(name, ref, column), type };
}

export function shown(field: Field): Field {
  return { ...unordered(field), isShown: true };
}

/** The field that gives a key's value in the output: as it came, or as its bucket. */
export function labelOf(key: Field): Field {
  return key.bucket ? { ...unordered(key, key.type), bucket: key.bucket } : shown(key);
}

/** The field whose cell holds the bytes that this one has as a key. */
export function asKeyCell(key: Field): Field {
  return { ...key, flags: ((key.flags ?? 0) & ~KeyFlag.EndsGroup) | KeyFlag.AsKey };
}

/** The schema's column that a field is, if it is a whole one. An open schema has it only once a row has had it. */
export function columnOf({ columns }: Schema, { name, ref }: Field): Column | undefined {
  if (ref.kind === 'member') return columns.find((column) => column.name === name);
  return ref.kind === 'column' && ref.path === undefined ? columns[ref.index] : undefined;
}
