// The keys of GNU sort in the C locale. Any text is a valid key.

import { KeyFlag, KeyType } from '../../protocol';
import {
  byteAt,
  char,
  isBlank,
  isDigit,
  isLetter,
  MINUS,
  peek,
  PLUS,
  put,
  putBigEndian,
  skipBlanks,
  SPACE,
  startsWithWord,
  TAB,
} from '../bytes';
import { parseDouble } from '../host';
import { borrow } from '../scratch';
import { monthAt } from './date';
import { putDecimal, readDigits, sign } from './decimal';
import { putText } from './text';
import { putVersion } from './version';

const UNITS = 'KMGTPEZY';
const FILTERS = KeyFlag.Dictionary | KeyFlag.Printable | KeyFlag.FoldCase;

/** @inline */
function readLeadingNumber(start: usize, end: usize): usize {
  start = skipBlanks(start, end);
  const negative = peek(start, end) == MINUS;
  return readDigits(start + <usize>negative, end, negative);
}

/** By sign and unit first, so that 1M is greater than 2000K. */
function putHumanNumber(out: usize, start: usize, end: usize): usize {
  const unit = peek(readLeadingNumber(start, end), end);
  let magnitude = <i32>(unit == char('k'));
  for (let i = 0; i < UNITS.length; i++) if (unit == <u32>UNITS.charCodeAt(i)) magnitude = i + 1;
  return putDecimal(put(out, 0x80 + sign() * magnitude));
}

/** What is no number comes first, then NaN, then the numbers. */
function putGeneralNumber(out: usize, start: usize, end: usize): usize {
  while (start < end && (byteAt(start) == SPACE || byteAt(start) - TAB < 5)) start++;
  const mark = peek(start, end);
  if (startsWithWord(start + <usize>(mark == MINUS || mark == PLUS), end, 'nan')) {
    return put(out, mark == MINUS ? 2 : 1);
  }
  const value = parseDouble(start, end);
  if (isNaN(value)) return put(out, 0);
  const bits = value == 0 ? 0 : reinterpret<i64>(value);
  return putBigEndian<i64>(put(out, 3), bits < 0 ? ~bits : bits ^ i64.MIN_VALUE);
}

function putFiltered(out: usize, start: usize, end: usize, flags: i32): usize {
  for (let at = start; at < end; at++) {
    const byte = byteAt(at);
    if (flags & KeyFlag.Dictionary) {
      if (!isLetter(byte) && !isDigit(byte) && !isBlank(byte)) continue;
    } else if (flags & KeyFlag.Printable && (byte < SPACE || byte > char('~'))) continue;
    out = put(out, flags & KeyFlag.FoldCase && isLetter(byte) ? byte & ~0x20 : byte);
  }
  return out;
}

/** @inline */
export function putGnuKey(out: usize, start: usize, end: usize, type: i32, flags: i32): usize {
  if (flags & FILTERS) {
    const filtered = borrow(end - start);
    if (!filtered) return 0;
    end = putFiltered(filtered, start, end, flags);
    start = filtered;
  }
  switch (type) {
    case KeyType.GnuNumeric:
      readLeadingNumber(start, end);
      return putDecimal(out);
    case KeyType.GnuGeneral:
      return putGeneralNumber(out, start, end);
    case KeyType.GnuHuman:
      return putHumanNumber(out, start, end);
    case KeyType.GnuMonth:
      return put(out, monthAt(skipBlanks(start, end), end));
    case KeyType.GnuVersion:
      return putVersion(out, start, end);
    default:
      return putText(out, start, end);
  }
}
