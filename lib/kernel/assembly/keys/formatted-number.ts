// Numbers as people and spreadsheets write them: 10,5 and 1,234.50 and 1.234,50 and 1 234 and (12).

import { DecimalMark, Observation, Problem } from '../../protocol';
import {
  byteAt,
  char,
  COMMA,
  copy,
  isDigit,
  MINUS,
  peek,
  PLUS,
  POINT,
  put,
  skipDigits,
  SPACE,
  toLower,
  ZERO,
} from '../bytes';
import { borrow, fail } from '../scratch';
import { hasPoint, readNumber } from './decimal';
import { decimalMark, setDecimalMark } from './notation';

const APOSTROPHE: u32 = 0x27;
// Little-endian UTF-8.
const NO_BREAK_SPACE: u32 = 0xa0c2;
const NARROW_NO_BREAK_SPACE: u32 = 0xaf80e2;
const MINUS_SIGN: u32 = 0x9288e2;
const RIGHT_QUOTE: u32 = 0x9980e2;

/** What the last number showed of the decimal mark, or 0. */
export let markObservation: i32 = 0;

/** What divided the thousands of the last number: a comma, a point, a space, an apostrophe, or 0. */
export let groupSeparator: u32 = 0;

/** The length of the space at `at`, which may be one that does not break, or 0. */
export function spaceLength(at: usize, end: usize): usize {
  if (peek(at, end) == SPACE) return 1;
  if (at + 2 <= end && load<u16>(at) == NO_BREAK_SPACE) return 2;
  return at + 3 <= end && (load<u32>(at) & 0xffffff) == NARROW_NO_BREAK_SPACE ? 3 : 0;
}

/** The length of the separator of thousands at `at`, or 0. */
function separatorLength(at: usize, end: usize): usize {
  const byte = peek(at, end);
  if (byte == COMMA || byte == POINT || byte == APOSTROPHE) return 1;
  return at + 2 < end && (load<u32>(at) & 0xffffff) == RIGHT_QUOTE ? 3 : spaceLength(at, end);
}

function mayBeDecimalMark(byte: u32): bool {
  if (byte == COMMA) return decimalMark != DecimalMark.Point;
  return byte == POINT && decimalMark != DecimalMark.Comma;
}

/** The end of the groups of thousands after the leading digits, or `leadEnd` if there are none. */
function skipGroups(start: usize, leadEnd: usize, end: usize): usize {
  if (leadEnd == start || leadEnd - start > 3 || byteAt(start) == ZERO) return leadEnd;
  const width = separatorLength(leadEnd, end);
  let groupsEnd = leadEnd;
  let at = leadEnd;
  while (width && at + width < end && byteAt(at) == byteAt(leadEnd)) {
    const next = skipDigits(at + width, end);
    const digits = next - at - width;
    // Lakhs and crores come in pairs, but the last group always has three digits.
    if (digits == 3) groupsEnd = next;
    else if (digits != 2) break;
    at = next;
  }
  return groupsEnd;
}

/** Reads a number that has at most a plain sign. */
function readGrouped(start: usize, end: usize): usize {
  const digits = byteAt(start) == MINUS || byteAt(start) == PLUS ? start + 1 : start;
  const leadEnd = skipDigits(digits, end);
  const separator = peek(leadEnd, end);
  let integerEnd = skipGroups(digits, leadEnd, end);

  markObservation = 0;
  // No exponent follows a group of thousands.
  if (toLower(peek(integerEnd, end)) == char('e')) integerEnd = leadEnd;
  if (integerEnd == leadEnd + 4 && integerEnd == end && mayBeDecimalMark(separator)) {
    const doubtful = separator == COMMA ? DecimalMark.Unknown : DecimalMark.LikelyComma;
    if (decimalMark == doubtful) return fail(Problem.AmbiguousNumber);
    integerEnd = leadEnd;
    markObservation = separator == COMMA ? Observation.GuessedComma : Observation.GuessedPoint;
  }
  if (integerEnd > leadEnd)
    groupSeparator = separator < 0x80 ? separator : spaceLength(leadEnd, end) ? SPACE : APOSTROPHE;
  const mark = peek(integerEnd, end);
  const hasMark = mark == COMMA || mark == POINT;
  if (!markObservation && (hasMark || separator == COMMA || separator == POINT)) {
    markObservation = (hasMark ? mark == COMMA : separator == POINT)
      ? Observation.DecimalComma
      : Observation.DecimalPoint;
  }
  if (hasMark && !mayBeDecimalMark(mark)) return fail(Problem.NotANumber);
  if (integerEnd == leadEnd && mark != COMMA) return readNumber(start, end) ? end : fail(Problem.NotANumber);
  if (integerEnd > leadEnd && (mark == separator || (integerEnd < end && !hasMark))) {
    return fail(Problem.NotANumber);
  }

  const plain = borrow(end - start);
  if (!plain) return 0;
  let to = copy(plain, start, digits - start);
  for (let at = digits; at < integerEnd; at++) if (isDigit(byteAt(at))) to = put(to, byteAt(at));
  if (hasMark) to = copy(put(to, POINT), integerEnd + 1, end - integerEnd - 1);
  return readNumber(plain, to) ? end : fail(Problem.NotANumber);
}

/** Reads the number into ./decimal. Returns 0, having failed, unless it has exactly one meaning. */
export function readFormattedNumber(start: usize, end: usize): usize {
  groupSeparator = 0;
  // Most numbers are plain, and only a point before three digits may divide thousands.
  if (decimalMark != DecimalMark.Comma && byteAt(end - 4) != POINT && readNumber(start, end)) {
    markObservation = hasPoint() ? Observation.DecimalPoint : 0;
    return end;
  }
  const last = byteAt(end - 1);
  let from = start;
  let to = end;
  if (last == MINUS) to--;
  else if (last == char(')') && byteAt(start) == char('(')) {
    from++;
    to--;
  } else if ((load<u32>(start) & 0xffffff) == MINUS_SIGN) from += 3;
  else return readGrouped(start, end);

  // A negative number as accounts and typographers write it. No other sign may follow.
  if (from >= to || byteAt(from) == MINUS || byteAt(from) == PLUS) return fail(Problem.NotANumber);
  const signed = borrow(to - from + 1);
  return signed ? readGrouped(signed, copy(put(signed, MINUS), from, to - from)) : 0;
}

/** As `readFormattedNumber`, with this mark in place of the column's. */
export function readWithMark(start: usize, end: usize, mark: i32): bool {
  const own = decimalMark;
  setDecimalMark(mark);
  const read = readFormattedNumber(start, end);
  setDecimalMark(own);
  return read != 0;
}
