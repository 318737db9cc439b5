// Named keys, as `--by` and `by` spell them: name[:modifier]...

import { type ErrorDetails, message, option, optionError, show } from '../base/errors.js';
import { checkChoice } from '../base/options.js';
import {
  type ColumnType,
  DecimalMark,
  KeyFlag,
  KeyType,
  type Measure,
  Observation,
} from '../kernel/protocol.js';
import type { Condition, FieldPlan, ScanPlan } from '../kernel/tasks.js';
import { TimeZone } from '../kernel/time-zone.js';
import { datePatterns } from './date-patterns.js';

/** One or more specs such as `'ts:date:desc'`. A string may hold several, divided by commas. */
export type Specs = string | readonly string[];

/** How the values of keys are read. */
export interface KeyOptions {
  /** The spelling of `date` keys, such as `'DD/MM/YYYY'` or `'epoch-ms'`. ISO 8601 needs none. */
  dateFormat?: string | undefined;
  /** The decimal mark, for numbers such as `1,234` that could be read in two ways. */
  decimal?: 'point' | 'comma' | undefined;
  /** The IANA zone of times that have none, and of time buckets, such as `'Europe/Oslo'`. UTC by default. */
  tz?: string | undefined;
  /** The language of `locale` keys, such as `'sv'`. By default, the system's. */
  locale?: string | undefined;
  /** Values that count as empty, such as `['NA', '-']`. A string may hold several, divided by commas. */
  nulls?: string | readonly string[] | undefined;
}

export const KEY_OPTIONS = ['dateFormat', 'decimal', 'tz', 'locale', 'nulls'] as const;

export interface KeySpec {
  name: string;
  type: KeyType;
  descending: boolean;
  nullsFirst: boolean;
  /** For a field that is not a key: whether it reaches the output as it came, and so with its type. */
  isShown?: boolean;
  /** Whether it is no error if no record has it. */
  isOptional?: boolean;
  /** For a field that JavaScript reads: its column's type. Text that does not fit gives a `CellKind.Misfit`. */
  readAs?: ColumnType;
  condition?: Condition;
  /** Whether it is one of all the columns, which make the row's object. */
  isMember?: boolean;
  /** For a key that is a function of the row. Its name is then only for messages and columns. */
  compute?: (row: unknown, place: ErrorDetails) => unknown;
  /** Whether the name is a column's number, from 1, also where the columns have names. */
  isNumbered?: boolean;
  /** Whether the keys up to this one are a group, and those after it order the group's records. */
  endsGroup?: boolean;
  /** Whether this key and the later ones are in a random order, which keeps equal ones together. */
  isRandom?: boolean;
  /** Whether a JSON number counts as the text that it came as. */
  isSpelled?: boolean;
  /** Hears of each kind of value when a source first meets it, and may throw. */
  observe?(observation: Observation, place: ErrorDetails): void;
  /** For a field of a summary: what is made of it, and the first of its lanes. */
  measure?: Measure;
  lane?: number;
  /** For a time bucket: what the spec means if its bucket is part of a name, as in `dc:year`. See `settleNames`. */
  asName?: KeySpec;
}

/** As `Specs`, and a chain may put keys that it computes among them. */
export type Keys = string | readonly (string | KeySpec)[];

/** The name of the field that is an item itself. */
export const WHOLE_ITEM = '';

const TYPES = new Map([
  ['num', KeyType.Num],
  ['date', KeyType.Date],
  ['text', KeyType.Text],
  ['nocase', KeyType.NoCase],
  ['natural', KeyType.Natural],
  ['locale', KeyType.Locale],
]);
const BUCKETS = new Map([
  ['year', KeyType.Year],
  ['month', KeyType.Month],
  ['week', KeyType.Week],
  ['day', KeyType.Day],
  ['hour', KeyType.Hour],
  ['minute', KeyType.Minute],
]);
const DIRECTIONS = ['asc', 'desc'];
const NULL_PLACES = ['nullsfirst', 'nullslast'];
const MODIFIERS = [...TYPES.keys(), ...DIRECTIONS, ...NULL_PLACES];

const LISTED_COLUMNS = 60;

/** A name as it is compared with those that people type. */
export function looseName(name: string): string {
  return name.trim().normalize().toLowerCase();
}

export function listColumns(columns: string[]): string {
  const more = columns.length > LISTED_COLUMNS ? ` and ${columns.length - LISTED_COLUMNS} more` : '';
  return (
    columns
      .slice(0, LISTED_COLUMNS)
      .map((name) => show(name))
      .join(', ') + more
  );
}

/** Splits at each `mark` that no backslash precedes. */
export function splitAt(mark: ',' | ':' | '=', text: string): string[] {
  return text.split(new RegExp(`(?<!\\\\)${mark}${mark === ',' ? ' *' : ''}`));
}

export function escapeName(name: string): string {
  return name.replace(/[,:=]/g, '\\$&');
}

export function unescapeName(name: string): string {
  return name.replace(/\\([,:=])/g, '$1');
}

export function listSpecs(name: string, specs: Specs): string[] {
  const list: unknown[] = [specs].flat();
  if (list.length === 0 || !list.every((spec) => typeof spec === 'string')) {
    throw optionError(`${name} must be a name or a list of names, but is ${show(specs)}`);
  }
  const split = list.flatMap((spec) => splitAt(',', spec));
  if (split.includes('')) throw optionError(`${name} has an empty name in ${show(specs)}`);
  return split;
}

/** Only known modifiers are taken off the end, so a name such as `dc:title` needs no escape. */
export function splitModifiers(spec: string, known = MODIFIERS): [name: string, modifiers: string[]] {
  const parts = splitAt(':', spec);
  const modifiers: string[] = [];
  while (parts.length > 1 && known.includes(parts.at(-1)!.trim().toLowerCase())) {
    modifiers.unshift(parts.pop()!.trim().toLowerCase());
  }
  return [unescapeName(parts.join(':')), modifiers];
}

export function keySpec(name: string, modifiers: string[]): KeySpec {
  const oneOf = (choices: string[]): string => {
    const [chosen = '', other] = new Set(modifiers.filter((modifier) => choices.includes(modifier)));
    if (other) throw optionError(`the key ${show(name)} cannot be both ${chosen} and ${other}`);
    return chosen;
  };
  return {
    name,
    type: TYPES.get(oneOf([...TYPES.keys()])) ?? KeyType.Auto,
    descending: oneOf(DIRECTIONS) === 'desc',
    nullsFirst: oneOf(NULL_PLACES) === 'nullsfirst',
  };
}

/** As `keySpec` of `splitModifiers`, but it also knows time buckets. */
export function parseKeySpec(spec: string): KeySpec {
  const asName = keySpec(...splitModifiers(spec));
  const [name, modifiers] = splitModifiers(spec, [...MODIFIERS, ...BUCKETS.keys()]);
  const [bucket, other] = modifiers.filter(
    (word) => BUCKETS.has(word) || (TYPES.has(word) && word !== 'date'),
  );
  if (!BUCKETS.has(bucket) || other !== undefined) return asName;
  return { ...keySpec(name, modifiers), type: BUCKETS.get(bucket)!, asName };
}

/** Passes computed keys to `computed`, and each spec among the others to `parse`. */
export function mapKeys<T>(
  name: string,
  keys: Keys,
  parse: (spec: string) => T,
  computed: (key: KeySpec) => T,
): T[] {
  const list = [keys].flat();
  const isComputed = (key: unknown): key is KeySpec => typeof (key as KeySpec)?.compute === 'function';
  if (!list.some(isComputed)) return listSpecs(name, keys as Specs).map(parse);
  return list.flatMap((key) => (isComputed(key) ? [computed(key)] : listSpecs(name, key).map(parse)));
}

export function parseKeySpecs(name: string, keys: Keys): KeySpec[] {
  return mapKeys(name, keys, parseKeySpec, (key) => ({ ...key }));
}

export function reversed(key: KeySpec): KeySpec {
  return { ...key, descending: !key.descending, asName: key.asName && reversed(key.asName) };
}

/** The field that spells a key in the output: as it came, or as its time bucket. */
export function spellingOf({ name, type, compute, asName }: KeySpec): KeySpec {
  const field = bucketOf(type) ? plainField(name, type) : { ...plainField(name), isShown: true, compute };
  return { ...field, asName: asName && spellingOf(asName) };
}

/** The keys of the groups that `per` names, which come before those that order a group. */
export function parseGroupKeys(per: Keys | undefined, name = 'per'): KeySpec[] {
  const keys = per === undefined ? [] : parseKeySpecs(name, per);
  return keys.map((key, i) => ({ ...key, endsGroup: i === keys.length - 1 }));
}

/** The word for a time bucket, or nothing for another type. */
export function bucketOf(type: KeyType): string | undefined {
  return [...BUCKETS].find(([, each]) => each === type)?.[0];
}

/** The modifier that names a type or a time bucket. */
export function typeWordOf(type: KeyType): string | undefined {
  return [...TYPES, ...BUCKETS].find(([, each]) => each === type)?.[0];
}

export function isDateType(type: KeyType): boolean {
  return type >= KeyType.NumOrDate && type <= KeyType.Minute;
}

/** The names that a header must have. That of a time bucket may yet turn out to be longer. */
export function certainNames(specs: KeySpec[]): string[] {
  return specs.filter(({ asName, compute }) => !asName && !compute).map(({ name }) => name);
}

/** A source calls this before it reads a field. Where the records have a field such as `dc:year`, that is no bucket. */
export function settleNames(specs: KeySpec[], hasField: (name: string) => boolean): void {
  for (const spec of specs) {
    if (spec.asName && hasField(spec.asName.name)) Object.assign(spec, spec.asName);
    spec.asName = undefined;
  }
}

/** A field that is read as it stands, or as a number. */
export function plainField(name: string, type = KeyType.Text): KeySpec {
  return { name, type, descending: false, nullsFirst: false };
}

/** Each record as a whole, and its place in the input. */
export const RECORD_FIELD: KeySpec = { ...plainField('\0record', KeyType.Record), isOptional: true };
export const PLACE_FIELD: KeySpec = { ...plainField('\0place', KeyType.Place), isOptional: true };

/** False for the two fields above, which are no part of a record. */
export function isNamed({ type }: KeySpec): boolean {
  return type < KeyType.Record;
}

/** A name that was not found may end in a misspelt modifier. */
export function modifierHint(name: string): string {
  return name.includes(':') ? ` (the modifiers are ${[...MODIFIERS, ...BUCKETS.keys()].join(', ')})` : '';
}

export function needsCollator(keys: KeySpec[]): boolean {
  return keys.some(({ type }) => type === KeyType.Locale);
}

/** The kernel's view of the keys, but for where they are. A collator applies its own direction. */
export function fieldPlans(keys: KeySpec[]): FieldPlan[] {
  const delimited = needsCollator(keys) ? KeyFlag.Delimited : 0;
  return keys.map(
    ({ type, descending, nullsFirst, endsGroup, isRandom, isSpelled, measure, lane, readAs, condition }) => ({
      type,
      condition,
      columnType: readAs,
      measure,
      lane,
      flags:
        delimited |
        (readAs === undefined ? 0 : KeyFlag.Lenient) |
        (isSpelled ? KeyFlag.AsSpelled : 0) |
        (isRandom ? KeyFlag.Random : 0) |
        (endsGroup ? KeyFlag.EndsGroup : 0) |
        (descending && type !== KeyType.Locale ? KeyFlag.Descending : 0) |
        (nullsFirst ? KeyFlag.NullsFirst : 0),
    }),
  );
}

export function nullWordsOf({ nulls = [] }: Pick<KeyOptions, 'nulls'>): string[] {
  const words: unknown =
    typeof nulls === 'string' ? splitAt(',', nulls).map((word) => word.replaceAll('\\,', ',')) : nulls;
  if (Array.isArray(words) && words.every((word) => typeof word === 'string' && !word.includes('\n')))
    return (words as string[]).filter((word) => word !== '');
  throw optionError(message`${option('nulls')} must be a list of words, but is ${show(nulls)}`);
}

function checkTimeZone(tz: string): string {
  try {
    if (typeof tz === 'string') return new TimeZone(tz).name;
  } catch {
    // Reported below, with a value that is no string.
  }
  throw optionError(
    message`${option('tz')} must be an IANA time zone, such as Europe/Oslo or Etc/GMT-2, but is ${show(tz)}`,
  );
}

export type Spellings = Pick<ScanPlan, 'datePatterns' | 'decimalMark' | 'timeZone'>;

export function spellings({ dateFormat, decimal, tz }: KeyOptions, delimiter?: number): Spellings {
  let decimalMark = delimiter === ';'.charCodeAt(0) ? DecimalMark.LikelyComma : DecimalMark.Unknown;
  if (decimal !== undefined) {
    decimalMark =
      checkChoice('decimal', decimal, ['point', 'comma']) === 'point' ? DecimalMark.Point : DecimalMark.Comma;
  }
  return {
    datePatterns: datePatterns(dateFormat),
    decimalMark,
    timeZone: tz === undefined ? tz : checkTimeZone(tz),
  };
}

/** A class's getter counts. What every object inherits, such as `constructor`, does not. */
function hasMember(object: object, name: string): boolean {
  return name in object && (Object.hasOwn(object, name) || !(name in Object.prototype));
}

export function memberOf(object: object, name: string): unknown {
  const value = (object as Record<string, unknown>)[name];
  return typeof value === 'string' || typeof value === 'number' || hasMember(object, name)
    ? value
    : undefined;
}

/** The number of the longest name that a path starts with, and the rest of the path. */
export function holderOf(names: string[], path: string): [number: number, rest: string] | undefined {
  for (let dot = path.length; dot > 0 && (dot = path.lastIndexOf('.', dot - 1)) > 0;) {
    const number = names.indexOf(path.slice(0, dot));
    if (number >= 0) return [number, path.slice(dot + 1)];
  }
  return undefined;
}

/** The value at a path with dots. A member whose own name has a dot wins, the longest name first. */
export function valueAt(item: unknown, path: string): unknown {
  if (typeof item !== 'object' || item === null) return undefined;
  let value = memberOf(item, path);
  for (
    let dot = path.length;
    value === undefined && dot > 0 && (dot = path.lastIndexOf('.', dot - 1)) >= 0;
  ) {
    value = valueAt(memberOf(item, path.slice(0, dot)), path.slice(dot + 1));
  }
  return value;
}
