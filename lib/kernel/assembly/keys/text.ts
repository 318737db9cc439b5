// Text keys. Every encoding here and beside it is prefix-free: no key begins with another. That lets
// keys be joined, and lets inverting a key reverse its order.

import {
  atMost,
  BACKSLASH,
  byteAt,
  char,
  copy,
  find,
  isDigit,
  put,
  putBigEndian,
  skipDigits,
  toLower,
  ZERO,
} from '../bytes';
import { foldCase } from '../host';
import { borrow } from '../scratch';

const END: u32 = 0;
const ESCAPE: u32 = 1;

/** @inline */
function putEscaped(out: usize, byte: u32): usize {
  return byte > ESCAPE ? put(out, byte) : put(put(out, ESCAPE), byte + 1);
}

/** The bytes, with 00 as 01 01 and 01 as 01 02, then 00. @inline */
export function putText(out: usize, start: usize, end: usize): usize {
  while (start < end) {
    const bytes = v128.load(start);
    v128.store(out, bytes);
    const plain = min(<usize>ctz(i8x16.bitmask(atMost(bytes, ESCAPE)) | 0x10000), end - start);
    start += plain;
    out += plain;
    if (plain < 16 && start < end) out = putEscaped(out, byteAt(start++));
  }
  return put(out, END);
}

/** Undoes `putText`, and returns the end of the text. */
export function putTextOfKey(out: usize, at: usize): usize {
  for (; byteAt(at) != END; at++) out = put(out, byteAt(at) == ESCAPE ? byteAt(++at) - 1 : byteAt(at));
  return out;
}

/** The end of what `putText` wrote, which lies before `end`. */
export function afterText(start: usize, end: usize): usize {
  return find(start, end, END) + 1;
}

/** Above 15 for a byte that is no hexadecimal digit in upper case. @inline */
function hexValue(byte: u32): u32 {
  return isDigit(byte) ? byte - ZERO : byte >= char('A') ? byte - char('A') + 10 : 16;
}

/** As `putText`, with each escape such as \xFF as its byte. */
export function putBinary(out: usize, at: usize, end: usize): usize {
  while (at < end) {
    const high = hexValue(byteAt(at + 2));
    const low = hexValue(byteAt(at + 3));
    const isEscape =
      byteAt(at) == BACKSLASH && end - at >= 4 && byteAt(at + 1) == char('x') && (high | low) < 16;
    out = putEscaped(out, isEscape ? (high << 4) | low : byteAt(at));
    at += isEscape ? 4 : 1;
  }
  return put(out, END);
}

export function putCaselessText(out: usize, start: usize, end: usize): usize {
  let to = out;
  for (let at = start; at < end; at++) {
    if (byteAt(at) >= 0x80) {
      const folded = borrow(<u64>(end - start) * 3);
      return folded ? putText(out, folded, foldCase(start, end, folded)) : 0;
    }
    to = putEscaped(to, toLower(byteAt(at)));
  }
  return put(to, END);
}

/** A run of digits by value: how many there are, less leading zeros, then those digits. */
export function putDigitRun(out: usize, start: usize, end: usize): usize {
  while (start < end && byteAt(start) == ZERO) start++;
  const length = <u32>(end - start);
  out = length < 0xff ? put(out, length) : putBigEndian<u32>(put(out, 0xff), length);
  return copy(out, start, length);
}

/** Runs of digits order by value. The plain text follows, to keep `a01` and `a1` apart. */
export function putNaturalText(out: usize, start: usize, end: usize): usize {
  for (let at = start; at < end;) {
    if (isDigit(byteAt(at))) {
      const runEnd = skipDigits(at, end);
      out = putDigitRun(put(out, ZERO), at, runEnd);
      at = runEnd;
    } else {
      out = putEscaped(out, byteAt(at++));
    }
  }
  return putText(put(out, END), start, end);
}
