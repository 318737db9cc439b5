// The types by which the keys of a join or a diff match. Both sides of a key must have the same.

import {
  type ErrorDetails,
  inputError,
  message,
  option,
  optionError,
  placeName,
  show,
} from '../base/errors.js';
import { KeyFlag, KeyType, Observation } from '../kernel/protocol.js';
import type { KeySpec } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { Reach } from '../operators/join/reach.js';
import type { KeyPair } from '../operators/pairs.js';
import { type DataType, isNumeric, isTemporal } from '../types/data-type.js';
import { type Field, withFlag } from '../types/field.js';
import { type Column, isNamed, keyTypeOf } from '../types/schema.js';

/** Two files of text match by text. Beside a type that is stored or named, values of that type match by value. */
function sharedType(columns: Column[]): KeyType {
  const typed = columns.filter(({ origin }) => origin !== 'guessed');
  const mayAllBe = (test: (type: DataType) => boolean): boolean =>
    columns.every(({ type }) => type.kind === 'json' || test(type));
  if (typed.some(({ type }) => isNumeric(type)) && mayAllBe(isNumeric)) return KeyType.NumOrText;
  if (
    typed.some(({ type }) => isTemporal(type)) &&
    mayAllBe((type) => isTemporal(type) || type.kind === 'text')
  )
    return KeyType.DateOrText;
  if (typed.some((column) => isNamed(column) && column.type.kind === 'text')) return KeyType.Text;
  const [left, right] = columns.map(keyTypeOf);
  if (
    typed.some(
      (column) =>
        column.type.kind === 'bool' &&
        (isNamed(column) || columns.some(({ guess }) => guess?.most === 'booleans')),
    )
  )
    return mayAllBe(({ kind }) => kind === 'bool' || kind === 'text') ? KeyType.Boolean : KeyType.Auto;
  return left === right && left !== KeyType.Guessed ? left : KeyType.Auto;
}

/** `fields` are the pair's, each bound to its own side. */
export function matched([spec]: KeySpec[], fields: Field[]): KeyPair {
  const type = spec.type === KeyType.Auto ? sharedType(fields.map(({ column }) => column)) : spec.type;
  return fields.map((field) => ({
    ...field,
    type,
    flags: spec.type === KeyType.Auto ? KeyFlag.NullWords : 0,
  })) as KeyPair;
}

/** In a join, bytes of another encoding would quietly match nothing. */
export function inUtf8(pair: KeyPair): KeyPair {
  return pair.map((key) =>
    key.column.origin === 'stored' || key.ref.kind === 'computed' ? key : withFlag(key, KeyFlag.Utf8),
  ) as KeyPair;
}

/** In a diff, keys that compare as text are equal only if they are written alike. Between two files of text, null words are too. */
export function asWritten(given: KeyPair): KeyPair {
  const isText = given.every(({ column }) => column.origin === 'guessed');
  const pair = isText ? (given.map((key) => ({ ...key, flags: 0 })) as KeyPair) : given;
  const [{ type, ref }] = pair;
  const isByValue = [
    KeyType.Num,
    KeyType.Date,
    KeyType.NumOrText,
    KeyType.DateOrText,
    KeyType.Boolean,
  ].includes(type);
  return isByValue || ref.kind === 'computed'
    ? pair
    : (pair.map((key) => withFlag(key, KeyFlag.AsWritten)) as KeyPair);
}

/** The time of a join as of a time. Without a type, its values must be all numbers or all dates. */
export function matchedTime(
  [spec]: KeySpec[],
  fields: Field[],
  { dateFormat }: KeyOptions,
  within?: Reach,
): KeyPair {
  const hasDates = fields.every(({ column }) => isTemporal(column.type) || column.guess?.most === 'dates');
  if (within?.type === KeyType.Num && hasDates)
    throw optionError(
      message`${option('within')} needs a unit for the dates in ${show(spec.name)}, as in ${option('within', `${within.text}s`)}; the others are m, h and d`,
    );
  if (within)
    return fields.map((field) => ({ ...field, type: within.type, flags: KeyFlag.Summable })) as KeyPair;
  const isDate =
    dateFormat !== undefined ||
    fields.some(({ column }) => column.origin !== 'guessed' && isTemporal(column.type));
  const isGiven = spec.type === KeyType.Num || spec.type === KeyType.Date;
  const names = [...new Set(fields.map((key) => key.name))].join('=');
  let first: [kind: string, place: ErrorDetails] | undefined;
  function observe(observation: Observation, place: () => ErrorDetails): void {
    if (observation !== Observation.Number && observation !== Observation.Date) return;
    const kind = observation === Observation.Date ? 'a date' : 'a number';
    first ??= [kind, place()];
    if (first[0] === kind) return;
    throw inputError(`the time is ${kind} here, but ${first[0]} at ${placeName(first[1])}`, {
      ...place(),
      advice: spec.compute
        ? undefined
        : message`to read both as dates, give ${option('asof', `${names}:date`)}`,
    });
  }
  const own = isGiven ? { type: spec.type } : { type: isDate ? KeyType.Date : KeyType.NumOrDate, observe };
  return fields.map((field) => ({ ...field, ...own, flags: 0 })) as KeyPair;
}
