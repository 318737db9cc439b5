// Stored numbers as text.

import { byteAt, MINUS, POINT, put, ZERO } from '../bytes';
import { putDouble } from '../host';

const BILLION: u64 = 1_000_000_000;
const MILLION: f64 = 1e6;
const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = 0x3030303030303030;

/** The eight digits of a number below 10^8, one in each byte from the lowest on, without a branch. @inline */
function eightDigits(value: u32): u64 {
  const high = value / 10_000;
  const fours = (<u64>high) | ((<u64>(value - high * 10_000)) << 32);
  const hundreds = ((fours * 10_486) >> 20) & 0x7f0000007f;
  const pairs = hundreds | ((fours - 100 * hundreds) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - 10 * tens) << 8);
}

/** For a number below 10^8. @inline */
function putShort(out: usize, value: u32): usize {
  const digits = eightDigits(value);
  const zeros = <u32>min<u64>(ctz(digits) >> 3, 7);
  store<u64>(out, (digits >> (8 * zeros)) | ZEROS);
  return out + 8 - zeros;
}

export function putUnsigned(out: usize, value: u64): usize {
  if (value < EIGHT_DIGITS) return putShort(out, <u32>value);
  const high = value / EIGHT_DIGITS;
  out = putUnsigned(out, high);
  store<u64>(out, eightDigits(<u32>(value - high * EIGHT_DIGITS)) | ZEROS);
  return out + 8;
}

/** Puts a point before the last `places` of the digits, and zeros before those as needed. */
export function withPoint(start: usize, end: usize, places: i32): usize {
  if (!places) return end;
  const newEnd = max(end, start + places + 1) + 1;
  for (let at = newEnd - 1; at >= start; at--)
    put(at, at == newEnd - 1 - places ? POINT : end > start ? byteAt(--end) : ZERO);
  return newEnd;
}

/** @inline */
export function putScaled(out: usize, value: i64, places: i32): usize {
  if (value < 0) out = put(out, MINUS);
  return withPoint(out, putUnsigned(out, value < 0 ? -value : value), places);
}

/** For a number in two's complement, with its highest byte first. `work` has room for a copy of it. */
export function putLongScaled(out: usize, at: usize, length: usize, places: i32, work: usize): usize {
  const isNegative = length > 0 && byteAt(at) >= 0x80;
  const workEnd = work + length;
  let carry = <u32>isNegative;
  for (let i = length; i > 0; i--, carry >>= 8)
    put(work + i - 1, (carry += byteAt(at + i - 1) ^ (isNegative ? 0xff : 0)));
  if (isNegative) out = put(out, MINUS);
  // Each division gives nine more digits, the lowest first.
  let end = out;
  do {
    let rest: u64 = 0;
    while (work < workEnd && !byteAt(work)) work++;
    for (let byte = work; byte < workEnd; byte++) {
      rest = (rest << 8) | byteAt(byte);
      put(byte, <u32>(rest / BILLION));
      rest %= BILLION;
    }
    while (work < workEnd && !byteAt(work)) work++;
    for (let i = 0; i < 9 && (i == 0 || rest > 0 || work < workEnd); i++, rest /= 10)
      end = put(end, ZERO + <u32>(rest % 10));
  } while (work < workEnd);
  for (let low = out, high = end - 1; low < high; low++, high--) {
    const digit = byteAt(low);
    put(low, byteAt(high));
    put(high, digit);
  }
  return withPoint(out, end, places);
}

/** As JavaScript prints it, but with the sign of -0. No two decimals of at most 15 digits have one double. */
export function putFloating(out: usize, value: f64): usize {
  const size = abs(value);
  const millionths = nearest(size * MILLION);
  if (!(size < <f64>BILLION && millionths / MILLION == size)) return putDouble(out, value);
  if (reinterpret<i64>(value) < 0) out = put(out, MINUS);
  const whole = <u32>size;
  const fraction = eightDigits(<u32>(millionths - <f64>whole * MILLION)) >> 16;
  out = putUnsigned(out, whole);
  store<u64>(put(out, POINT), fraction | ZEROS);
  return fraction ? out + 9 - <usize>(clz(fraction) >> 3) : out;
}

/** The value of a float of 16 bits. */
export function halfAt(at: usize): f64 {
  const bits = <u32>load<u16>(at);
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  const steps: u64 = exponent ? (0x400 + <u64>fraction) << (exponent - 1) : fraction;
  const size = exponent == 0x1f ? (fraction ? NaN : Infinity) : <f64>steps / <f64>(1 << 24);
  return bits >> 15 ? -size : size;
}
