// Reads dates. A date matches one of a list of strptime-like patterns, and may be followed by
// a time and a zone in any usual spelling. ../../../keys/date-patterns.ts makes the list.

import { DayOrder, Problem, Trait } from '../../protocol';
import {
  byteAt,
  char,
  COLON,
  COMMA,
  find,
  firstLanes,
  isDigit,
  isLetter,
  LF,
  MINUS,
  peek,
  PLUS,
  POINT,
  skipBlanks,
  skipDigits,
  SPACE,
  startsWithWord,
  toLower,
  ZERO,
} from '../bytes';
import { fail } from '../scratch';
import { CYCLE_DAYS, CYCLE_YEARS, daysBefore, mondayOf, SECONDS_IN_DAY, YEAR_BIAS } from './calendar';
import { isoDays, isoForm, isoNanoseconds, isoSeconds, ISO_DAY, ISO_ZONE, readIso } from './iso-date';
import { dayOrder } from './notation';

const MONTHS = 'janfebmaraprmayjunjulaugsepoctnovdec';
const UNSET = -1;
export const NO_FORM: u32 = 0xf0;

let patterns: usize = 0;
let patternsEnd: usize = 0;
/** Whether the patterns are only those that have one meaning. */
let hasUsualPatterns = false;

// The text being read, and what has been read from it.
let at: usize = 0;
let end: usize = 0;
let valid = false;
let year = 0;
let month = 0;
let day = 0;
let dayOfYear = 0;
let week = 0;
let hour = 0;
let zoneOffset = 0;

/** Since 1970: an instant if the text `hasZone`, and otherwise the time on a wall clock. */
export let seconds: i64 = 0;
export let nanoseconds = 0;
export let hasZone = false;
/** Whether it has a day, and any time is set off as people write one. Otherwise it may well be a code, such as 2026-123. */
export let isEvident = false;
/** Of ./iso-date, or else NO_FORM. */
export let form: u32 = 0;

// The text that those are of, if it was short. A bucket is read for its key and for its name, and logs repeat dates.
let knownLength: usize = 0;
let knownHead = i8x16.splat(0);
let knownTail = i8x16.splat(0);

/** One pattern on each line. */
export function setDatePatterns(start: usize, stop: usize, areUsual: bool): void {
  hasUsualPatterns = areUsual;
  patterns = start;
  patternsEnd = stop;
  knownLength = 0;
}

/** The month, from 1, whose English name starts with the text's first three letters; or 0. */
export function monthAt(start: usize, stop: usize): i32 {
  for (let candidate = 0; candidate < 12; candidate++) {
    let i = 0;
    while (i < 3 && toLower(peek(start + i, stop)) == <u32>MONTHS.charCodeAt(candidate * 3 + i)) i++;
    if (i == 3) return candidate + 1;
  }
  return 0;
}

function expect(condition: bool): void {
  if (!condition) valid = false;
}

function accept(byte: u32): bool {
  const found = at < end && toLower(byteAt(at)) == toLower(byte);
  if (found) at++;
  return found;
}

function acceptWord(word: string): bool {
  const found = startsWithWord(at, end, word);
  if (found) at += word.length;
  return found;
}

function readInteger(fewest: i32, most: i32, greatest: i32): i32 {
  let value = 0;
  let digits = 0;
  for (; digits < most && isDigit(peek(at, end)); digits++) value = value * 10 + (byteAt(at++) - ZERO);
  expect(digits >= fewest && value <= greatest);
  return value;
}

function skipLetters(): void {
  expect(isLetter(peek(at, end)));
  while (isLetter(peek(at, end))) at++;
}

function skipSeparators(): void {
  const start = at;
  while (accept(MINUS) || accept(char('/')) || accept(POINT) || accept(SPACE) || accept(COMMA));
  expect(at > start);
}

/** Adds digits to the nanoseconds, the first of which counts `unit`. Returns what the next would. */
function readDigitsFrom(unit: i32): i32 {
  for (; isDigit(peek(at, end)); unit /= 10) nanoseconds += unit * (byteAt(at++) - ZERO);
  return unit;
}

function readFraction(unit: i32 = 100_000_000): void {
  expect(isDigit(peek(at, end)));
  readDigitsFrom(unit);
}

function readSeconds(): void {
  seconds += readInteger(1, 2, 60);
  const mark = peek(at, end);
  if ((mark == POINT || mark == COMMA) && isDigit(peek(at + 1, end))) {
    at++;
    readFraction();
  }
}

function acceptHalfOfDay(): bool {
  const afternoon = acceptWord('pm');
  if (!afternoon && !acceptWord('am')) return false;
  expect(hour >= 1 && hour <= 12);
  hour = (hour % 12) + (afternoon ? 12 : 0);
  return true;
}

function readZone(): void {
  const start = at;
  if (!accept(char('z'))) readOffset();
  hasZone = hasZone || at > start;
}

function readOffset(): void {
  if (!acceptWord('utc')) acceptWord('gmt');
  const west = accept(MINUS);
  if (!west && !accept(PLUS)) return;
  let offset = readInteger(1, 2, 23) * 3600;
  if (accept(COLON) || isDigit(peek(at, end))) offset += readInteger(2, 2, 59) * 60;
  zoneOffset = west ? -offset : offset;
}

/**
 * Four digits or, as ISO 8601 spells the years outside 0 to 9999, a sign and up to nine before a hyphen. The whole cycles
 * of a year beyond the calendar, such as DuckDB's for infinity, go straight into the seconds.
 */
function readYear(): i32 {
  const negative = accept(MINUS);
  if (!negative && !accept(PLUS)) return readInteger(4, 4, 9999);
  const years = readInteger(4, 9, i32.MAX_VALUE) * (negative ? -1 : 1);
  expect(peek(at, end) == MINUS);
  if (abs(years) < YEAR_BIAS) return years;
  seconds += <i64>(years / CYCLE_YEARS) * CYCLE_DAYS * SECONDS_IN_DAY;
  return years % CYCLE_YEARS;
}

/** A count since 1970, whose last `places` digits are parts of a second. */
function readEpoch(places: i32): void {
  const negative = accept(MINUS);
  const stop = skipDigits(at, end);
  const digits = <i32>(stop - at);
  expect(digits > 0 && digits - places < 19);
  for (let left = digits; left > places; left--) seconds = seconds * 10 + (byteAt(at++) - ZERO);
  let unit = 100_000_000;
  for (let missing = places - digits; missing > 0; missing--) unit /= 10;
  unit = readDigitsFrom(unit);
  if (accept(POINT)) readFraction(unit);
  hasZone = true;
  if (!negative) return;
  seconds = -seconds - <i64>(nanoseconds > 0);
  if (nanoseconds) nanoseconds = 1_000_000_000 - nanoseconds;
}

/** `packed` says that no separator follows or precedes, so that only the width ends a number. */
function readDirective(directive: u32, packed: bool): void {
  const width = packed ? 2 : 1;
  if (directive == char('Y')) year = readYear();
  else if (directive == char('y')) year = ((readInteger(2, 2, 99) + 31) % 100) + 1969;
  else if (directive == char('m')) month = readInteger(width, 2, 12);
  else if (directive == char('d')) day = readInteger(width, 2, 31);
  else if (directive == char('j')) dayOfYear = readInteger(3, 3, 366);
  else if (directive == char('V')) week = readInteger(2, 2, 53);
  else if (directive == char('u')) day = readInteger(1, 1, 7);
  else if (directive == char('H')) hour = readInteger(width, 2, 24);
  else if (directive == char('M')) seconds += readInteger(width, 2, 59) * 60;
  else if (directive == char('S')) readSeconds();
  else if (directive == char('f')) readFraction();
  else if (directive == char('p')) expect(acceptHalfOfDay());
  else if (directive == char('z')) readZone();
  else if (directive == char('s')) readEpoch(0);
  else if (isDigit(directive)) readEpoch(directive - ZERO);
  else if (directive == char('_')) skipSeparators();
  else if (directive == char('%')) expect(accept(directive));
  else {
    if (directive == char('b')) month = monthAt(at, end);
    skipLetters();
  }
}

/** What may follow a pattern that names a day or an hour: a time, if it had none, and a zone. */
function readTail(): void {
  if (hour == UNSET && at < end && byteAt(at) != PLUS && toLower(byteAt(at)) != char('z')) {
    const mark = toLower(byteAt(at));
    if (!accept(char('t')) && !accept(COLON)) skipSeparators();
    hour = readInteger(1, 2, 24);
    const isSetOff = mark == SPACE || mark == COMMA || mark == COLON;
    isEvident =
      mark == char('t') || (isSetOff && (peek(at, end) == COLON || toLower(byteAt(end - 1)) == char('m')));
    if (accept(COLON) || isDigit(peek(at, end))) {
      seconds += readInteger(2, 2, 59) * 60;
      if (accept(COLON) || isDigit(peek(at, end))) readSeconds();
    }
  }
  at = skipBlanks(at, end);
  if (acceptHalfOfDay()) at = skipBlanks(at, end);
  readZone();
  expect(at == end);
}

function daysSince1970(): i32 {
  const newYear = daysBefore(year, 1);
  if (week != UNSET) {
    // Week 1 holds the 4th of January.
    const monday = mondayOf(newYear + 3) + (week - 1) * 7;
    expect(week > 0 && monday + 3 < daysBefore(year + 1, 1));
    return monday + day - 1;
  }
  const byYear = dayOfYear != UNSET;
  const days = byYear ? newYear + dayOfYear - 1 : daysBefore(year, month) + day - 1;
  expect(
    days >= newYear && days < (byYear || month == 12 ? daysBefore(year + 1, 1) : daysBefore(year, month + 1)),
  );
  return days;
}

function beginMatch(start: usize): void {
  at = start;
  valid = isEvident = true;
  hasZone = false;
  year = 1970;
  month = 1;
  day = dayOfYear = week = hour = UNSET;
  seconds = nanoseconds = zoneOffset = 0;
  form = NO_FORM;
}

function matches(start: usize, pattern: usize, patternEnd: usize): bool {
  beginMatch(start);
  let afterDirective = false;
  while (pattern < patternEnd && valid) {
    const byte = byteAt(pattern++);
    if (byte != char('%')) {
      expect(accept(byte));
      if (byte == SPACE) at = skipBlanks(at, end);
      afterDirective = false;
      continue;
    }
    const directive = byteAt(pattern++);
    const beforeDirective =
      peek(pattern, patternEnd) == char('%') && peek(pattern + 1, patternEnd) != char('_');
    readDirective(directive, afterDirective || beforeDirective);
    afterDirective = directive != char('_');
  }
  return endMatch();
}

function endMatch(): bool {
  if (day == UNSET && dayOfYear == UNSET && hour == UNSET) expect(at == end);
  else if (valid) readTail();
  if (day == UNSET) {
    day = 1;
    isEvident = false;
  }
  expect(month > 0 && day > 0);
  // 24:00 is the end of a day, and no time follows it.
  expect(hour < 24 || (seconds == 0 && nanoseconds == 0));
  if (valid) seconds += <i64>daysSince1970() * SECONDS_IN_DAY + max(hour, 0) * 3600 - zoneOffset;
  return valid;
}

/** As in 31/12/2025 or 12.31.2025. With `isShort`, the year has two digits, and the month may be a word. */
function matchesInOrder(start: usize, order: i32, isShort: bool): bool {
  beginMatch(start);
  readDirective(order == DayOrder.DayFirst ? char('d') : char('m'), false);
  const separator = peek(at++, end);
  expect(separator == char('/') || separator == POINT || separator == MINUS);
  const isWord = isShort && isLetter(peek(at, end));
  readDirective(order != DayOrder.DayFirst ? char('d') : isWord ? char('b') : char('m'), false);
  expect(accept(separator) && isDigit(peek(at, end)));
  readDirective(isShort ? char('y') : char('Y'), false);
  return valid && endMatch() && isEvident;
}

/** For text that `readDate` has refused: the `Trait`s that it has as a date of unknown order, or 0 if it is none. */
export function traitsOfOrder(start: usize, stop: usize): i32 {
  if (!isDigit(byteAt(start))) return 0;
  knownLength = 0;
  end = stop;
  const isMonthFirst = matchesInOrder(start, DayOrder.MonthFirst, false);
  const isDayFirst = matchesInOrder(start, DayOrder.DayFirst, false);
  // The order that the user's format gives is not up to a guess.
  if (hasUsualPatterns && isDayFirst) return Trait.NeedsOrder | (isMonthFirst ? 0 : Trait.DayFirst);
  if (hasUsualPatterns && isMonthFirst && matchesInOrder(start, DayOrder.MonthFirst, false))
    return Trait.NeedsOrder | Trait.MonthFirst;
  const isDate =
    isDayFirst ||
    isMonthFirst ||
    matchesInOrder(start, DayOrder.DayFirst, true) ||
    matchesInOrder(start, DayOrder.MonthFirst, true);
  return isDate ? Trait.NeedsOrder | Trait.DayFirst | Trait.MonthFirst : 0;
}

/** Whether the last date named a day, and no time in it. */
export function isWholeDay(): bool {
  return hour == UNSET && seconds % SECONDS_IN_DAY == 0 && nanoseconds == 0;
}

function matchesAnyPattern(start: usize): bool {
  for (let pattern = patterns, patternEnd = pattern; pattern < patternsEnd; pattern = patternEnd + 1)
    if (matches(start, pattern, (patternEnd = find(pattern, patternsEnd, LF)))) return true;
  return false;
}

function readByPatterns(start: usize, stop: usize): bool {
  const length = stop - start;
  const head = v128.and(v128.load(start), firstLanes(length));
  const tail = v128.and(v128.load(start, 16), firstLanes(length - min<usize>(length, 16)));
  const differs = v128.any_true(v128.or(v128.xor(head, knownHead), v128.xor(tail, knownTail)));
  if (knownLength && length == knownLength && !differs) return true;
  knownLength = 0;
  end = stop;
  // None of the usual patterns starts with two short numbers.
  const needsOrder = hasUsualPatterns && startsWithShortNumbers(start, stop);
  if (needsOrder && dayOrder != DayOrder.Unknown && matchesInOrder(start, dayOrder, false)) return true;
  if (needsOrder || !matchesAnyPattern(start))
    return <bool>(
      fail(hasUsualPatterns && traitsOfOrder(start, stop) ? Problem.AmbiguousDate : Problem.NotADate)
    );
  if (length <= 32) knownLength = length;
  knownHead = head;
  knownTail = tail;
  return true;
}

function startsWithShortNumbers(start: usize, stop: usize): bool {
  const firstEnd = skipDigits(start, stop);
  return firstEnd > start && firstEnd - start <= 2 && isDigit(peek(firstEnd + 1, stop));
}

/** Returns false, having failed, if the text is no date. */
export function readDate(start: usize, stop: usize): bool {
  if (!hasUsualPatterns || !readIso(start, stop)) return readByPatterns(start, stop);
  knownLength = 0;
  form = isoForm;
  seconds = <i64>isoDays * SECONDS_IN_DAY + isoSeconds;
  nanoseconds = isoNanoseconds;
  hour = form == ISO_DAY ? UNSET : 0;
  hasZone = (form & ISO_ZONE) != 0;
  return (isEvident = true);
}
