// Exact decimal numbers of any length. A `read` function leaves the number here, as
// 0.d1d2d3… × 10^exponent, for a `put` function to write.

import {
  GREATEST_EXPONENT,
  HUGE_CLASS,
  LEAST_EXPONENT,
  MAX_SUMMED_DIGITS,
  TINY_CLASS,
  ZERO_CLASS,
} from '../../protocol';
import {
  atMost,
  byteAt,
  char,
  copy,
  equalTo,
  firstLanes,
  isDigit,
  MINUS,
  peek,
  PLUS,
  POINT,
  put,
  putBigEndian,
  putInteger,
  putPadded,
  putWord,
  skipDigits,
  startsWithWord,
  toLower,
  ZERO,
} from '../bytes';

const INFINITE_CLASS = HUGE_CLASS + 1;

const MAX_EXPONENT = 999_999_999;

// JavaScript writes numbers between these powers of ten without an exponent.
const LEAST_PLAIN_EXPONENT = -5;
const GREATEST_PLAIN_EXPONENT = 21;

/** How much longer a number's shortest spelling can be than any other. */
export const SHORTEST_FORM_GROWTH = 32;

export let negative = false;
let infinite = false;
/** The significant digits, which may have the point among them. Empty for zero. */
let first: usize = 0;
let last: usize = 0;
let point: usize = 0;
let exponent: i32 = 0;

/** The text that `readNumber` accepted. */
let text: usize = 0;
let textEnd: usize = 0;

/** Whether that is known to be the shortest spelling. */
let isShortest = false;

/** @inline */
export function sign(): i32 {
  return first == last ? 0 : negative ? -1 : 1;
}

/** An exact sum has a digit for every power of ten between its terms, so those must be bounded. */
export function isSummable(): bool {
  return !infinite && (first == last || abs(exponent) + <i32>(last - first) <= MAX_SUMMED_DIGITS);
}

/** Reads `digits[.digits]`, where either part may be empty, and returns its end. @inline */
export function readDigits(start: usize, end: usize, isNegative: bool): usize {
  const integerEnd = skipDigits(start, end);
  const withPoint = peek(integerEnd, end) == POINT;
  const stop = withPoint ? skipDigits(integerEnd + 1, end) : integerEnd;
  let from = start;
  let to = stop;
  // The point is the only byte here that is below the digit zero.
  for (; from < to; from++) if (byteAt(from) > ZERO) break;
  for (; from < to; to--) if (byteAt(to - 1) > ZERO) break;

  negative = isNegative;
  infinite = false;
  first = from;
  last = to;
  point = integerEnd;
  exponent = <i32>(integerEnd - from) + <i32>(from > integerEnd);
  return stop;
}

function readExponent(start: usize, end: usize): bool {
  const mark = peek(start, end);
  let at = mark == MINUS || mark == PLUS ? start + 1 : start;
  if (at == end || skipDigits(at, end) != end) return false;
  let value: i64 = 0;
  for (; at < end && value <= MAX_EXPONENT; at++) value = value * 10 + (byteAt(at) - ZERO);
  exponent += <i32>(mark == MINUS ? -value : value);
  return value <= MAX_EXPONENT;
}

/** Whether the whole text is a number: a sign, digits with a point, an exponent; or `Infinity`. */
export function readNumber(start: usize, end: usize): bool {
  text = start;
  textEnd = end;
  const mark = byteAt(start);
  const digits = mark == MINUS || mark == PLUS ? start + 1 : start;
  const stop = readDigits(digits, end, mark == MINUS);
  const withPoint = stop > point;
  if (stop - digits == <usize>withPoint) {
    isShortest = false;
    infinite = end - digits == 8 && byteAt(digits) == char('I') && startsWithWord(digits, end, 'infinity');
    return infinite;
  }
  const plain = exponent >= LEAST_PLAIN_EXPONENT && exponent <= GREATEST_PLAIN_EXPONENT;
  const tidyStart = point > digits && (first == digits || point == digits + 1);
  const tidyEnd = stop == end && (!withPoint || (last == stop && first < last));
  isShortest = plain && tidyStart && tidyEnd && mark != PLUS && !(negative && first == last);
  return stop == end || (toLower(byteAt(stop)) == char('e') && readExponent(stop + 1, end));
}

/** Whether the last number was read from this very text, which is its shortest spelling. @inline */
export function isShortestAt(start: usize, end: usize): bool {
  return isShortest && text == start && textEnd == end;
}

/** Whether the text that `readNumber` accepted is a code, such as 007 or 12E3, more likely than a number. */
export function isCode(): bool {
  const digits = text + <usize>!isDigit(byteAt(text));
  if (byteAt(digits) == ZERO && digits + 1 < point) return true;
  return peek(point, textEnd) == char('E') && digits == text && isDigit(peek(point + 1, textEnd));
}

const DIGITS = memory.data<u8>([0x30, 0x31]);

/** Reads 0 or 1. */
export function readBit(bit: i32): usize {
  readNumber(DIGITS + bit, DIGITS + bit + 1);
  return textEnd;
}

/** Of the text that `readNumber` accepted. @inline */
export function hasPoint(): bool {
  return peek(point, textEnd) == POINT;
}

/** @inline */
function digitCount(): usize {
  return last - first - <usize>(point - first < last - first);
}

/** Whether all digits of the number lie from 10^`lowest` up to, but not including, 10^`highest`. */
export function liesWithin(lowest: i32, highest: i32): bool {
  return first == last || (exponent <= highest && exponent - <i32>digitCount() >= lowest);
}

export function liesBelow(power: i32): bool {
  return first == last || exponent <= power;
}

export function powerOfTen(power: i32): i64 {
  let value: i64 = 1;
  while (power-- > 0) value *= 10;
  return value;
}

/** The whole number that `count` of its digits make, of which the last stands for 10^`lowest`. */
export function digitsAt(lowest: i32, count: i32): u64 {
  const digits = <i32>digitCount();
  let value: u64 = 0;
  for (let i = exponent - lowest - count; i < exponent - lowest; i++) {
    const at = first + i;
    value *= 10;
    if (<u32>i < <u32>digits) value += byteAt(at + <usize>(point > first && at >= point)) - ZERO;
  }
  return value;
}

/** Eight pairs of the values of digits, each as if another followed. @inline */
function pairsOf(values: v128): v128 {
  // In each 16-bit lane, the product's upper byte is 20 × tens + 2 × units.
  const pairs = i16x8.shr_u(i16x8.mul(values, i16x8.splat((20 << 8) + 2)), 8);
  return v128.or(i8x16.narrow_i16x8_u(pairs, pairs), i8x16.splat(1));
}

/** The pairs from the digit at `skipped` on. @inline */
function pairsFrom(skipped: usize, count: usize): v128 {
  const at = first + skipped;
  const beforePoint = firstLanes(point < first ? 16 : point - min(point, at));
  const digits = v128.bitselect(v128.load(at), v128.load(at, 1), beforePoint);
  return pairsOf(v128.and(v128.and(digits, i8x16.splat(0x0f)), firstLanes(count - skipped)));
}

/**
 * The number as a key:
 *
 *     | sign and exponent | exponent: i32, if it is tiny or huge | digit pairs |
 *
 * A pair is twice its value, plus one unless it is the last. A negative number's bytes are inverted.
 */
export function putDecimal(out: usize): usize {
  if (infinite) return put(out, negative ? 2 * ZERO_CLASS - INFINITE_CLASS : INFINITE_CLASS);
  if (first == last) return put(out, ZERO_CLASS);

  let to = out + 1;
  let kind = TINY_CLASS + 1 + exponent - LEAST_EXPONENT;
  if (exponent < LEAST_EXPONENT || exponent > GREATEST_EXPONENT) {
    kind = exponent < 0 ? TINY_CLASS : HUGE_CLASS;
    to = putBigEndian<i32>(to, (negative ? ~exponent : exponent) ^ i32.MIN_VALUE);
  }
  const count = digitCount();
  const inversion = i8x16.splat(<i8>-(<i32>negative));
  for (let done: usize = 0; done < count; done += 16) {
    v128.store64_lane(to + (done >> 1), v128.xor(pairsFrom(done, count), inversion), 0);
  }
  to += (count + 1) >> 1;
  // No pair follows the last.
  store<u8>(to - 1, byteAt(to - 1) ^ 1);
  put(out, negative ? 2 * ZERO_CLASS - kind : kind);
  return to;
}

/** Reads what `putDecimal` wrote, and returns its end. `digits` has room for twice its bytes. */
export function readDecimalKey(at: usize, digits: usize): usize {
  negative = byteAt(at) < <u32>ZERO_CLASS;
  const kind = ZERO_CLASS + abs(<i32>byteAt(at++) - ZERO_CLASS);
  infinite = kind == INFINITE_CLASS;
  isShortest = false;
  first = last = digits;
  point = 0;
  if (infinite || kind == ZERO_CLASS) return at;
  const inversion = -(<i32>negative);
  exponent = kind - TINY_CLASS - 1 + LEAST_EXPONENT;
  if (kind == TINY_CLASS || kind == HUGE_CLASS) {
    exponent = bswap(load<i32>(at)) ^ i32.MIN_VALUE ^ inversion;
    at += 4;
  }
  for (let pair: u32 = 1; pair & 1;) {
    pair = <u8>(byteAt(at++) ^ inversion);
    last = putPadded(last, pair >> 1, 2);
  }
  if (byteAt(last - 1) == ZERO) last--;
  return at;
}

/**
 * As `putDecimal`, in one step, for the commonest number: up to sixteen digits, of which the first is no zero.
 * Each byte is XORed with `inversion`. Returns 0 for any other text. @inline
 */
export function putWholeNumber(out: usize, start: usize, end: usize, inversion: u64): usize {
  const count = end - start;
  if (count - 1 >= 16) return 0;
  const values = v128.and(i8x16.sub(v128.load(start), i8x16.splat(<i8>ZERO)), firstLanes(count));
  const significant = i8x16.bitmask(equalTo(values, 0)) ^ 0xffff;
  if (!(significant & 1) || !i8x16.all_true(atMost(values, 9))) return 0;
  const lastPair = (31 - clz(significant)) >> 1;
  const pairs = (<u64>i64x2.extract_lane(pairsOf(values), 0)) ^ ((<u64>1) << (lastPair << 3));
  put(out, (TINY_CLASS + 1 + <i32>count - LEAST_EXPONENT) ^ (<i32>inversion));
  store<u64>(out + 1, pairs ^ inversion);
  return out + 2 + lastPair;
}

function putZeros(out: usize, count: i32): usize {
  for (let i = 0; i < count; i++) out = put(out, ZERO);
  return out;
}

/** The significant digits, with a point after `whole` of them if more follow. */
function putDigits(out: usize, whole: i32): usize {
  for (let at = first, written = 0; at < last; at++) {
    if (at == point) continue;
    if (written++ == whole) out = put(out, POINT);
    out = put(out, byteAt(at));
  }
  return out;
}

/** The number as JavaScript lays it out, but with every digit, and long integers in full. */
export function putShortestForm(out: usize): usize {
  if (isShortest) return copy(out, text, textEnd - text);
  if (first == last && !infinite) return put(out, ZERO);
  if (negative) out = put(out, MINUS);
  if (infinite) return putWord(out, 'Infinity');
  const digits = <i32>digitCount();
  if (exponent <= 0 && exponent >= LEAST_PLAIN_EXPONENT) {
    return putDigits(putZeros(put(put(out, ZERO), POINT), -exponent), -1);
  }
  if (exponent > 0 && exponent <= max(GREATEST_PLAIN_EXPONENT, digits + 5)) {
    return putZeros(putDigits(out, exponent), exponent - digits);
  }
  out = put(put(putDigits(out, 1), char('e')), exponent > 0 ? PLUS : MINUS);
  return putInteger(out, <u64>abs(exponent - 1));
}

/** A finite number as its digits, an e, and the power of ten of the last. */
export function putScientific(out: usize): usize {
  if (first == last) return put(out, ZERO);
  const power = exponent - <i32>digitCount();
  out = put(putDigits(negative ? put(out, MINUS) : out, -1), char('e'));
  return putInteger(power < 0 ? put(out, MINUS) : out, <u64>abs(power));
}

/** The number with exactly `scale` digits after its point. It must have no more than that. */
export function putFixed(out: usize, scale: i32): usize {
  if (sign() < 0) out = put(out, MINUS);
  for (let power = sign() ? max(exponent, 1) - 1 : 0; power >= -scale; power--) {
    if (power == -1) out = put(out, POINT);
    out = put(out, ZERO + <u32>digitsAt(power, 1));
  }
  return out;
}

/**
 * For the usual number, of up to sixteen bytes and as JSON writes it without an exponent: how many digits follow its
 * point. For any other text, -1. It reads no number. @inline
 */
export function placesOfPlain(start: usize, end: usize): i32 {
  start += <usize>(byteAt(start) == MINUS);
  const length = <i32>(end - start);
  if (<u32>(length - 1) >= 16) return -1;
  const others =
    ~i8x16.bitmask(atMost(i8x16.sub(v128.load(start), i8x16.splat(<i8>ZERO)), 9)) | (1 << length);
  const whole = ctz(others);
  if (!whole || (whole > 1 && byteAt(start) == ZERO)) return -1;
  if (whole == length) return 0;
  const places = length - whole - 1;
  return places && byteAt(start + whole) == POINT && ctz(others & (others - 1)) == length ? places : -1;
}
