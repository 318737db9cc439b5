// Steps over JSON values, checking them as RFC 8259 requires, but for Python's NaN and Infinity. A function that returns a position
// returns 0, having failed, when the text is not valid.

import { MAX_JSON_DEPTH, Problem } from '../../protocol';
import {
  atMost,
  BACKSLASH,
  byteAt,
  char,
  COLON,
  COMMA,
  copy,
  CR,
  equalTo,
  find,
  findEither,
  isBlank,
  isDigit,
  LF,
  MINUS,
  peek,
  PLUS,
  POINT,
  put,
  putWord,
  QUOTE,
  skipDigits,
  SPACE,
  TAB,
  toLower,
  ZERO,
} from '../bytes';
import { fail } from '../scratch';

export const OPEN_ARRAY: u32 = 0x5b;
export const CLOSE_ARRAY: u32 = 0x5d;
export const OPEN_OBJECT: u32 = 0x7b;
export const CLOSE_OBJECT: u32 = 0x7d;

export const ESCAPE_NAMES = '"\\/bfnrt';
export const ESCAPE_VALUES = '"\\/\b\f\n\r\t';
// Little-endian.
const TRUE: u32 = 0x65757274;
const ALSE: u32 = 0x65736c61;
export const NULL: u32 = 0x6c6c756e;
const NAN: u32 = 0x4e614e;
const INFINITY: u64 = 0x7974696e69666e49;

/** Whether the last string had an escape. */
export let stringEscaped = false;

/** Set by a value that has NaN or Infinity in it. */
export let hasNotFinite = false;

/** @inline */
export function clearNotFinite(): void {
  hasNotFinite = false;
}

export function invalid(): usize {
  return fail(Problem.InvalidJson);
}

/** @inline */
export function skipSpace(at: usize, end: usize): usize {
  if (byteAt(at) > SPACE) return at;
  while (at < end && (isBlank(byteAt(at)) || byteAt(at) == CR)) at++;
  return at;
}

/** The code unit that the escape at `at` stands for, or -1. */
function readEscape(at: usize, end: usize): i32 {
  const name = peek(at + 1, end);
  if (name != char('u')) {
    for (let i = 0; i < ESCAPE_NAMES.length; i++) {
      if (name == <u32>ESCAPE_NAMES.charCodeAt(i)) return ESCAPE_VALUES.charCodeAt(i);
    }
    return -1;
  }
  let unit = 0;
  for (let i: usize = 2; i < 6; i++) {
    const digit = toLower(peek(at + i, end));
    if (!isDigit(digit) && digit - char('a') >= 6) return -1;
    unit = (unit << 4) | (isDigit(digit) ? digit - ZERO : digit - char('a') + 10);
  }
  return unit;
}

/** @inline */
function escapeLength(at: usize): usize {
  return byteAt(at + 1) == char('u') ? 6 : 2;
}

/** `at` is the opening quote. @inline */
export function skipString(at: usize, end: usize): usize {
  stringEscaped = false;
  for (at++; at < end;) {
    const bytes = v128.load(at);
    const special = v128.or(
      v128.or(equalTo(bytes, QUOTE), equalTo(bytes, BACKSLASH)),
      atMost(bytes, SPACE - 1),
    );
    const hits = i8x16.bitmask(special);
    if (!hits) {
      at += 16;
      continue;
    }
    at += ctz(hits);
    const byte = peek(at, end);
    if (byte == QUOTE) return at + 1;
    if (byte != BACKSLASH || readEscape(at, end) < 0) break;
    stringEscaped = true;
    at += escapeLength(at);
  }
  return invalid();
}

/** @inline */
export function skipNumber(at: usize, end: usize): usize {
  const digits = at + <usize>(peek(at, end) == MINUS);
  at = skipDigits(digits, end);
  if (at == digits || (byteAt(digits) == ZERO && at > digits + 1)) return invalid();
  if (peek(at, end) == POINT) {
    if (!isDigit(peek(at + 1, end))) return invalid();
    at = skipDigits(at + 1, end);
  }
  if ((peek(at, end) | 0x20) != char('e')) return at;
  at++;
  if (peek(at, end) == MINUS || peek(at, end) == PLUS) at++;
  return isDigit(peek(at, end)) ? skipDigits(at, end) : invalid();
}

/** @inline */
function skipWord(at: usize, end: usize, word: u32): usize {
  return at + 4 <= end && load<u32>(at) == word ? at + 4 : invalid();
}

/** The end of NaN, Infinity or -Infinity, or 0. */
function endOfNotFinite(at: usize, end: usize): usize {
  if (at + 3 <= end && (load<u32>(at) & 0xffffff) == NAN) return at + 3;
  at += <usize>(peek(at, end) == MINUS);
  return at + 8 <= end && load<u64>(at) == INFINITY ? at + 8 : 0;
}

function skipNotFinite(at: usize, end: usize): usize {
  if (!(at = endOfNotFinite(at, end))) return invalid();
  hasNotFinite = true;
  return at;
}

/** Copies a valid value as strict JSON, in which NaN is null and Infinity a string. It may grow by a third. */
export function putFinite(out: usize, at: usize, end: usize): usize {
  for (let next = at; at < end; at = next) {
    if (!(next = endOfNotFinite(at, end))) {
      next = byteAt(at) == QUOTE ? skipString(at, end) : at + 1;
      out = copy(out, at, next - at);
    } else if (byteAt(at) == char('N')) out = putWord(out, 'null');
    else out = put(copy(put(out, QUOTE), at, next - at), QUOTE);
  }
  return out;
}

/** From a member's name to its end. @inline */
export function skipName(at: usize, end: usize): usize {
  return peek(at, end) == QUOTE ? skipString(at, end) : invalid();
}

/** From the end of a member's name to its value. @inline */
export function skipColon(at: usize, end: usize): usize {
  at = skipSpace(at, end);
  return peek(at, end) == COLON ? skipSpace(at + 1, end) : invalid();
}

/** In ASCII, each closing bracket is two after its opening one. @inline */
export function closerOf(opener: u32): u32 {
  return opener + 2;
}

/** @inline */
export function opensCompound(byte: u32): bool {
  return (byte | 0x20) == OPEN_OBJECT;
}

function skipCompound(at: usize, end: usize, depth: i32): usize {
  if (depth >= MAX_JSON_DEPTH) return fail(Problem.TooDeep);
  const closer = closerOf(byteAt(at));
  at = skipSpace(at + 1, end);
  if (peek(at, end) == closer) return at + 1;
  while (true) {
    if (closer == CLOSE_OBJECT && (!(at = skipName(at, end)) || !(at = skipColon(at, end)))) return 0;
    if (!(at = skipValue(at, end, depth + 1))) return 0;
    at = skipSpace(at, end);
    if (peek(at, end) != COMMA) return peek(at, end) == closer ? at + 1 : invalid();
    at = skipSpace(at + 1, end);
  }
}

/** `depth` counts the objects and arrays around the value. */
export function skipValue(at: usize, end: usize, depth: i32): usize {
  const byte = peek(at, end);
  if (byte == QUOTE) return skipString(at, end);
  if (opensCompound(byte)) return skipCompound(at, end, depth);
  if (byte == char('f')) return skipWord(at + 1, end, ALSE);
  const next = byte <= char('9') ? skipNumber(at, end) : skipWord(at, end, byte == char('t') ? TRUE : NULL);
  return next ? next : skipNotFinite(at, end);
}

function putUtf8(out: usize, code: u32): usize {
  if (code < 0x80) return put(out, code);
  const following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out = put(out, (0xff80 >> following) | (code >> (6 * following)));
  for (let i = following - 1; i >= 0; i--) out = put(out, 0x80 | ((code >> (6 * i)) & 0x3f));
  return out;
}

/** Writes the contents of a valid string. A lone surrogate keeps its place in code point order. */
export function putUnescapedString(out: usize, at: usize, end: usize): usize {
  while (true) {
    const escape = find(at, end, BACKSLASH);
    out = copy(out, at, escape - at);
    if (escape == end) return out;
    let code = readEscape(escape, end);
    at = escape + escapeLength(escape);
    const low = (code & 0xfc00) == 0xd800 && peek(at, end) == BACKSLASH ? readEscape(at, end) : 0;
    if ((low & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
      at += 6;
    }
    out = putUtf8(out, code);
  }
}

/** Copies a valid value, compact if it spans lines. */
export function putOneLine(out: usize, at: usize, end: usize): usize {
  return findEither(at, end, LF, CR) == end ? copy(out, at, end - at) : putCompact(out, at, end);
}

/** Copies a valid value without the white space outside its strings. */
export function putCompact(out: usize, at: usize, end: usize): usize {
  if (findEither(at, end, SPACE, TAB) == end && findEither(at, end, LF, CR) == end)
    return copy(out, at, end - at);
  while ((at = skipSpace(at, end)) < end) {
    const next = byteAt(at) == QUOTE ? skipString(at, end) : at + 1;
    out = copy(out, at, next - at);
    at = next;
  }
  return out;
}
