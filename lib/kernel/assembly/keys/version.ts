// GNU's version order, as the coreutils manual describes it under "Version sort ordering".

import { byteAt, char, isDigit, isLetter, peek, POINT, put, skipDigits } from '../bytes';
import { putDigitRun } from './text';

// A tilde sorts before the end of a run of non-digits, then come letters, then all other bytes.
const TILDE_RANK: u32 = 1;
const END_RANK: u32 = 2;
const LETTER_RANK: u32 = 3;
const OTHER_RANK: u32 = LETTER_RANK + 52;

function rankOf(byte: u32): u32 {
  if (byte == char('~')) return TILDE_RANK;
  if (isLetter(byte)) return LETTER_RANK + (byte < char('a') ? byte - char('A') : byte - char('a') + 26);
  const ranked = byte > char('z') ? 62 : byte > char('Z') ? 36 : byte > char('9') ? 10 : 0;
  return OTHER_RANK + byte - ranked;
}

/** Non-digits and digits in turn. A missing number counts as zero. */
function putParts(out: usize, at: usize, end: usize): usize {
  do {
    while (at < end && !isDigit(byteAt(at))) out = put(out, rankOf(byteAt(at++)));
    const digitsEnd = skipDigits(at, end);
    out = putDigitRun(put(out, END_RANK), at, digitsEnd);
    at = digitsEnd;
  } while (at < end);
  return put(out, END_RANK);
}

function isSuffixLetter(byte: u32): bool {
  return isLetter(byte) || byte == char('~');
}

/** Where the longest ending that matches `(\.[A-Za-z~][A-Za-z0-9~]*)*` starts. */
function suffixStart(at: usize, end: usize): usize {
  while (true) {
    const start = at;
    while (peek(at, end) == POINT && isSuffixLetter(peek(at + 1, end))) {
      at += 2;
      while (isSuffixLetter(peek(at, end)) || isDigit(peek(at, end))) at++;
    }
    if (at++ >= end) return start;
  }
}

/** The empty name, `.`, `..` and hidden names come first. A suffix only breaks ties. */
export function putVersion(out: usize, start: usize, end: usize): usize {
  const length = <u32>(end - start);
  const hidden = peek(start, end) == POINT;
  if (!length || (hidden && length <= 2 && byteAt(end - 1) == POINT)) return put(out, length);
  out = put(out, hidden ? 3 : 4);
  return putParts(putParts(out, start, suffixStart(start, end)), start, end);
}
