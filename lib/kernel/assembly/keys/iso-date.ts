// The commonest dates, read without a pattern: 2026-03-01, with any time such as T10:15:30.25, and any Z.

import { byteAt, char, COLON, isDigit, MINUS, POINT, SPACE, ZERO } from '../bytes';
import { daysBefore } from './calendar';

// A form says all that tells two spellings of one time apart: `| bytes after the minutes: 4 bits | T | Z | a time |`.
export const ISO_DAY: u32 = 0;
export const ISO_ZONE: u32 = 2;
const ISO_TIME: u32 = 1;
const ISO_T: u32 = 4;
const DIGITS_SHIFT: u32 = 3;

const DAY_LENGTH: usize = 10;
const MINUTE_LENGTH: usize = 16;
const SECOND_LENGTH: usize = 19;
const MAX_FRACTION_DIGITS: usize = 9;

export let isoForm: u32 = 0;
export let isoDays = 0;
export let isoSeconds = 0;
export let isoNanoseconds = 0;

/** Above 99 unless both are digits. @inline */
function pairAt(at: usize): i32 {
  const tens = byteAt(at) - ZERO;
  const units = byteAt(at + 1) - ZERO;
  return max(tens, units) < 10 ? 10 * tens + units : 100;
}

function readDay(start: usize): bool {
  const century = pairAt(start);
  const years = pairAt(start + 2);
  const month = pairAt(start + 5);
  const day = pairAt(start + 8);
  if (byteAt(start + 4) != MINUS || byteAt(start + 7) != MINUS || max(century, years) > 99) return false;
  if (<u32>(month - 1) >= 12 || <u32>(day - 1) >= 31) return false;
  const year = 100 * century + years;
  isoDays = daysBefore(year, month) + day - 1;
  return day <= 28 || month == 12 || isoDays < daysBefore(year, month + 1);
}

function readFraction(at: usize, end: usize): bool {
  if (end - at - 1 >= MAX_FRACTION_DIGITS) return false;
  for (let unit = 100_000_000; at < end; unit /= 10) {
    if (!isDigit(byteAt(at))) return false;
    isoNanoseconds += unit * (byteAt(at++) - ZERO);
  }
  return true;
}

/** Returns false for any other text, which may still be a date. */
export function readIso(start: usize, end: usize): bool {
  if (end - start < DAY_LENGTH || !readDay(start)) return false;
  isoForm = ISO_DAY;
  isoSeconds = isoNanoseconds = 0;
  if (end - start == DAY_LENGTH) return true;
  const isUtc = byteAt(end - 1) == char('Z');
  const length = end - start - <usize>isUtc;
  const separator = byteAt(start + DAY_LENGTH);
  if (length < MINUTE_LENGTH || (separator != char('T') && separator != SPACE)) return false;
  const hour = pairAt(start + 11);
  const minute = pairAt(start + 14);
  const hasSeconds = length >= SECOND_LENGTH && byteAt(start + MINUTE_LENGTH) == COLON;
  const second = hasSeconds ? pairAt(start + 17) : 0;
  if (hour > 23 || byteAt(start + 13) != COLON || max(minute, second) > 59) return false;
  if (length > MINUTE_LENGTH && !hasSeconds) return false;
  isoSeconds = 3600 * hour + 60 * minute + second;
  isoForm =
    ((<u32>(length - MINUTE_LENGTH)) << DIGITS_SHIFT) |
    (separator == SPACE ? 0 : ISO_T) |
    (isUtc ? ISO_ZONE : 0) |
    ISO_TIME;
  if (length <= SECOND_LENGTH) return true;
  return byteAt(start + SECOND_LENGTH) == POINT && readFraction(start + SECOND_LENGTH + 1, start + length);
}
