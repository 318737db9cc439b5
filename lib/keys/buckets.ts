// The buckets that a key can be cut down to, and the spans of time that frames and joins have too.

import { optionError, show } from '../base/errors.js';
import { KeyType } from '../kernel/protocol.js';
import type { Width } from '../kernel/tasks.js';

export const SECONDS_PER_DAY = 86_400;
const UNITS: Record<string, number> = { s: 1, m: 60, h: 3600, d: SECONDS_PER_DAY };

/** A thousand years, which no start of a span can leave the calendar by. */
const MAX_SPAN = 365_250 * SECONDS_PER_DAY;

const SPAN = /^(\d+)([smhd])$/;
const BIN = /^(?=\.?\d)(\d{0,15})(?:\.(\d{0,9}?)0*)?$/;

export interface Bucket {
  /** The modifier, as in `month` and `bin=30`. */
  word: string;
  type: KeyType;
  width?: Width;
}

function spanning(units: number): Omit<Bucket, 'word'> {
  return { type: KeyType.Span, width: { units, places: 0 } };
}

const NAMED = new Map<string, Omit<Bucket, 'word'>>([
  ['year', { type: KeyType.Year }],
  ['quarter', { type: KeyType.Quarter }],
  ['month', { type: KeyType.Month }],
  ['week', { type: KeyType.Week }],
  ['day', spanning(UNITS.d)],
  ['hour', spanning(UNITS.h)],
  ['minute', spanning(UNITS.m)],
]);

/** For messages. */
export const BUCKET_WORDS = [...NAMED.keys(), '15m', 'bin=10'];

/** The seconds of a span such as `30m`, or nothing for other text. */
export function parseSpan(text: string): number | undefined {
  const [, count, unit] = SPAN.exec(text) ?? [];
  if (count === undefined) return undefined;
  const seconds = Number(count) * UNITS[unit];
  if (seconds > MAX_SPAN) throw optionError(`the span ${text} is longer than a thousand years`);
  return seconds;
}

export function isBucketWord(word: string): boolean {
  return NAMED.has(word) || SPAN.test(word) || word.startsWith('bin=');
}

function binOf(word: string): Omit<Bucket, 'word'> {
  const [, whole = '', fraction = ''] = BIN.exec(word.slice('bin='.length).trim()) ?? [];
  return { type: KeyType.Bin, width: { units: Number(whole + fraction), places: fraction.length } };
}

/** For a word that `isBucketWord`. */
export function parseBucket(word: string): Bucket {
  const seconds = parseSpan(word);
  const bucket = NAMED.get(word) ?? (seconds === undefined ? binOf(word) : spanning(seconds));
  const { units = 1 } = bucket.width ?? {};
  if (units > 0 && Number.isSafeInteger(units)) return { word, ...bucket };
  throw optionError(
    `the width in ${show(word)} must be above 0, with at most 15 digits, and at most 9 after a point, as in bin=2.5 or 15m`,
  );
}

/** What follows a field's name in that of a column or a folder. */
export function suffixOf({ word }: Bucket): string {
  return word.replace('=', '');
}
