// Named keys, as `--by` and `by` write them: name[:modifier]...

import { type ErrorDetails, optionError, show } from '../base/errors.js';
import { KeyType } from '../kernel/protocol.js';
import { type Bucket, BUCKET_WORDS, isBucketWord, parseBucket } from './buckets.js';

/** One or more specs such as `'ts:date:desc'`. A string may hold several, divided by commas. */
export type Specs = string | readonly string[];

/** A key that is a function of the row. `place` is for its errors. */
export type Compute = (row: unknown, place: ErrorDetails) => unknown;

/** A key as the user gave it. Binding finds the column that it names. */
export interface KeySpec {
  name: string;
  type: KeyType;
  descending: boolean;
  nullsFirst: boolean;
  /** With it, the name is only for messages and for the key's column. */
  compute?: Compute;
  /** Its type is the key's. */
  bucket?: Bucket;
  /** For a bucket: what the spec means if the rows have a field such as `dc:year`. */
  asName?: KeySpec;
}

/** As `Specs`, with computed keys among them. */
export type Keys = string | readonly (string | KeySpec)[];

const TYPES = new Map([
  ['num', KeyType.Num],
  ['date', KeyType.Date],
  ['text', KeyType.Text],
  ['nocase', KeyType.NoCase],
  ['natural', KeyType.Natural],
  ['locale', KeyType.Locale],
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

function isModifier(word: string): boolean {
  return MODIFIERS.includes(word);
}

/** Only known modifiers are taken off the end, so a name such as `dc:title` needs no escape. */
export function splitModifiers(spec: string, isKnown = isModifier): [name: string, modifiers: string[]] {
  const parts = splitAt(':', spec);
  const modifiers: string[] = [];
  while (parts.length > 1 && isKnown(parts.at(-1)!.trim().toLowerCase())) {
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

/** As `keySpec` of `splitModifiers`, but it also knows buckets. */
export function parseKeySpec(spec: string): KeySpec {
  const asName = keySpec(...splitModifiers(spec));
  const [name, modifiers] = splitModifiers(spec, (word) => isModifier(word) || isBucketWord(word));
  const [word, other] = modifiers.filter(isBucketWord);
  if (word === undefined || other !== undefined) return asName;
  const bucket = parseBucket(word);
  const own = keySpec(name, modifiers);
  const isOfItsType = [KeyType.Auto, bucket.type === KeyType.Bin ? KeyType.Num : KeyType.Date].includes(
    own.type,
  );
  return isOfItsType ? { ...own, type: bucket.type, bucket, asName } : asName;
}

/** Passes computed keys to `computed`, and each spec among the others to `parse`. */
function mapKeys<T>(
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

export function parseKeySpecs(name: string, keys: Keys | undefined): KeySpec[] {
  return keys === undefined ? [] : mapKeys(name, keys, parseKeySpec, (key) => key);
}

/** Each is `name` or `left=right`. Modifiers may follow either name, and apply to both. */
export function parseKeyPairs(
  name: string,
  keys: Keys | undefined,
  example = 'id or user_id=id',
): KeySpec[][] {
  function parsePair(spec: string): KeySpec[] {
    const [left, right = left, extra] = splitAt('=', spec).map((half) => half.trim());
    if (!left || !right || extra !== undefined)
      throw optionError(`${name} must be like ${example}, but is ${show(spec)}`);
    const halves = [left, right].map((half) => splitModifiers(half));
    const modifiers = halves.flatMap(([, own]) => own);
    return halves.map(([own]) => keySpec(own, modifiers));
  }
  return keys === undefined ? [] : mapKeys(name, keys, parsePair, (key) => [key, key]);
}

/** A key without modifiers. */
export function plainKey(name: string, type = KeyType.Auto): KeySpec {
  return { name, type, descending: false, nullsFirst: false };
}

/** The modifier that names the key's type or its bucket. */
export function typeWordOf({ type, bucket }: Pick<KeySpec, 'type' | 'bucket'>): string | undefined {
  return bucket?.word ?? [...TYPES].find(([, each]) => each === type)?.[0];
}

/** The key as a user would write it. */
export function keyText(key: KeySpec): string {
  const { name, descending } = key;
  return [name || 'the row', typeWordOf(key) ?? [], descending ? 'desc' : []].flat().join(':');
}

/** Whether a key of this type may read its values as dates. */
export function isDateType(type: KeyType): boolean {
  return (
    (type >= KeyType.NumOrDate && type <= KeyType.Span) ||
    [KeyType.DateOrText, KeyType.DateFirst, KeyType.Guessed].includes(type)
  );
}

/** A name that was not found may end in a misspelt modifier. */
export function modifierHint(name: string): string {
  return name.includes(':') ? ` (the modifiers are ${[...MODIFIERS, ...BUCKET_WORDS].join(', ')})` : '';
}

export function needsCollator(keys: Pick<KeySpec, 'type'>[]): boolean {
  return keys.some(({ type }) => type === KeyType.Locale);
}
