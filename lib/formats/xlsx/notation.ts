// How a workbook spells the place of a cell, a character that XML cannot hold, and a date.

import { formatDay, formatTime, parseTime, parseTimestamp } from '../../types/time.js';

/** What Excel holds. The length of a text is in UTF-16 units. */
export const MAX_ROWS = 2 ** 20;
export const MAX_COLUMNS = 2 ** 14;
export const MAX_TEXT = 32_767;

const LETTERS = 26;
const MS_PER_DAY = 86_400_000;
const NANOS_PER_MS = 1_000_000;

/** The serial of 1970-01-01 in each of the two systems of dates. */
export const EPOCH_1900 = 25_569;
export const EPOCH_1904 = 24_107;

/** The 1900 system has a 29th of February in that year, so programs differ on the days up to it. */
const FALSE_LEAP_DAY = 60;
const DAYS_TO_YEAR_10000 = 2_932_897;

/** Counting from 0. */
export function lettersOf(column: number): string {
  const before = column < LETTERS ? '' : lettersOf(Math.floor(column / LETTERS) - 1);
  return before + String.fromCharCode(0x41 + (column % LETTERS));
}

/** Of a reference such as `C7`. It is -1 if that has no letters. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let i = 0, code; (code = reference.charCodeAt(i)) > 0x40; i++)
    column = column * LETTERS + (code & 0x1f);
  return column - 1;
}

export function unescaped(text: string): string {
  if (!text.includes('_x')) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

// eslint-disable-next-line no-control-regex -- XML cannot hold these, and a parser would drop the carriage return
const NEEDS_ESCAPE = /[&<>"\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\da-fA-F]{4}(?:[_\0-\x1f\ufffe\uffff]))/g;

/** As the text of an element or an attribute. */
export function escaped(text: string): string {
  const hexOf = (char: string): string => char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return text.replace(NEEDS_ESCAPE, (char) => ENTITIES[char] ?? `_x${hexOf(char)}_`);
}

/** What a number format shows of a serial. A duration counts hours past 24. */
export type Shown = 'date' | 'timestamp' | 'time' | 'duration';

/** By ECMA-376, 18.8.30, with those of East Asian and Thai versions. */
function shownByNumber(id: number): Shown | undefined {
  if (id === 22 || id === 77) return 'timestamp';
  if (id === 46 || id === 79) return 'duration';
  if ([18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80].includes(id)) return 'time';
  const isDate =
    (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81);
  return isDate ? 'date' : undefined;
}

/** `code` is that of a custom format. Nothing if it shows a number. */
export function shownBy(id: number, code: string | undefined): Shown | undefined {
  if (code === undefined) return shownByNumber(id);
  const [bare] = code.replace(/"[^"]*"|[\\_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]|AM\/PM|A\/P/gi, '').split(';');
  if (bare.includes('[')) return 'duration';
  if (/[hs]/i.test(bare)) return /[dy]/i.test(bare) ? 'timestamp' : 'time';
  return /[dmy]/i.test(bare) ? 'date' : undefined;
}

function durationOf(ms: number): string {
  const hours = Math.floor(Math.abs(ms) / 3_600_000);
  const rest = formatTime((Math.abs(ms) % 3_600_000) * NANOS_PER_MS).slice(2);
  return `${ms < 0 ? '-' : ''}${String(hours).padStart(2, '0')}${rest}`;
}

/** In ISO 8601, to the millisecond. A format that hides the day or the time loses neither. Nothing if it is no date. */
export function dateOfSerial(
  serial: number,
  shown: Shown,
  epoch: number,
): [type: Shown | 'text', text: string] | undefined {
  const ms = Math.round(serial * MS_PER_DAY);
  const day = Math.floor(ms / MS_PER_DAY);
  if (shown === 'duration') return Number.isSafeInteger(ms) ? [shown, durationOf(ms)] : undefined;
  if (day < 0 || day - epoch >= DAYS_TO_YEAR_10000) return undefined;
  const time = formatTime((ms - day * MS_PER_DAY) * NANOS_PER_MS);
  if (day === 0 && (shown === 'time' || epoch === EPOCH_1900)) return ['time', time];
  const isFalse = epoch === EPOCH_1900 && day === FALSE_LEAP_DAY;
  const date = isFalse
    ? '1900-02-29'
    : formatDay(day - epoch + Number(epoch === EPOCH_1900 && day < FALSE_LEAP_DAY));
  const isDay = shown === 'date' && ms % MS_PER_DAY === 0;
  return [isFalse ? 'text' : isDay ? 'date' : 'timestamp', isDay ? date : `${date}T${time}`];
}

/** In the 1900 system, and in UTC if the text has a zone. Nothing if it would not come back as it is. */
export function serialOfDate(text: string): number | undefined {
  const nanos = parseTimestamp(text);
  if (nanos === undefined || nanos % BigInt(NANOS_PER_MS) !== 0n) return undefined;
  const days = Number(nanos / BigInt(NANOS_PER_MS)) / MS_PER_DAY;
  return days + EPOCH_1900 >= FALSE_LEAP_DAY + 1 && days < DAYS_TO_YEAR_10000 ? days + EPOCH_1900 : undefined;
}

export function serialOfTime(text: string): number | undefined {
  const ms = parseTime(text)! / NANOS_PER_MS;
  return Number.isInteger(ms) && ms < MS_PER_DAY ? ms / MS_PER_DAY : undefined;
}
