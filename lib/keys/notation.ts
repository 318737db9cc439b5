// How input writes its numbers, its dates and its empty values.

import { message, option, optionError, show } from '../base/errors.js';
import { checkChoice } from '../base/options.js';
import type { Notation } from '../kernel/notation.js';
import { DecimalMark } from '../kernel/protocol.js';
import { TimeZone } from '../kernel/time-zone.js';
import { datePatterns } from './date-patterns.js';
import { splitAt } from './key-spec.js';

/** How the values of keys are read. */
export interface KeyOptions {
  /** The notation of `date` keys, such as `'DD/MM/YYYY'` or `'epoch-ms'`. ISO 8601 needs none. */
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

/** The options as a scan takes them. */
export function notationOf({ dateFormat, decimal, tz }: KeyOptions, delimiter?: number): Notation {
  let decimalMark = delimiter === ';'.charCodeAt(0) ? DecimalMark.LikelyComma : DecimalMark.Unknown;
  if (decimal !== undefined) {
    decimalMark =
      checkChoice('decimal', decimal, ['point', 'comma']) === 'point' ? DecimalMark.Point : DecimalMark.Comma;
  }
  return {
    datePatterns: dateFormat === undefined ? undefined : datePatterns(dateFormat),
    decimalMark,
    timeZone: tz === undefined ? tz : checkTimeZone(tz),
  };
}
