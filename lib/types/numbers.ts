// Which binary types can hold a number without rounding it.

import { shortestFloat } from '../base/bytes.js';
import { MAX_SHORT_NUMBER } from '../kernel/protocol.js';

const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([-+]?\d+))?$/i;
export const SHORT_INTEGER = /^-?\d{1,15}$/;
const MAX_DOUBLE_DIGITS = 17;
/** As far as `toPrecision` goes. */
const MAX_PRINTED_DIGITS = 100;

/** As numpy saves a float, whatever its width. */
const NUMPY_FLOAT = /^-?\d\.\d{18}e[-+]\d\d\d?$/;

/** What JSON has no number for. */
export const NOT_FINITE = /^(?:NaN|-?Infinity)$/;

/** The number is `digits` times ten to the `exponent`. The digits have no zeros at either end, so 0 has none. */
export interface Digits {
  sign: string;
  digits: string;
  exponent: number;
}

export function digitsOf(text: string): Digits | undefined {
  const [, sign, whole, fraction = '', power = 0] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const all = whole + fraction;
  let [start, end] = [0, all.length];
  while (all[start] === '0') start++;
  while (end > start && all[end - 1] === '0') end--;
  const exponent = start === end ? 0 : Number(power) - fraction.length + all.length - end;
  return { sign, digits: all.slice(start, end), exponent };
}

/** Orders two numbers that have one nearest double, and so one sign. */
export function compareDigits(a: Digits, b: Digits): number {
  const magnitudes = a.digits.length + a.exponent - (b.digits.length + b.exponent);
  const order = Math.sign(magnitudes) || Number(a.digits > b.digits) - Number(a.digits < b.digits);
  return a.sign ? -order : order;
}

/** The number times ten to the `scale`, if that is whole and has at most `precision` digits. */
export function unscaled(text: string, precision: number, scale: number): bigint | undefined {
  if (scale === 0 && text.length <= precision && SHORT_INTEGER.test(text)) return BigInt(Number(text));
  const number = digitsOf(text);
  if (!number) return undefined;
  const { sign, digits, exponent } = number;
  if (digits === '') return 0n;
  const zeros = exponent + scale;
  return zeros >= 0 && digits.length + zeros <= precision
    ? BigInt(sign + digits + '0'.repeat(zeros))
    : undefined;
}

/** Whether the nearest double, printed to as many digits, is the same number. */
export function fitsDouble(text: string): boolean {
  const value = Number(text);
  if (
    (text.length <= MAX_SHORT_NUMBER && Math.abs(value) > 1e-300 && Math.abs(value) < 1e300) ||
    String(value) === text ||
    (NUMPY_FLOAT.test(text) && value !== 0)
  )
    return Number.isFinite(value);
  const given = digitsOf(text);
  // A long integer is more likely an id, whose digits must all come back.
  const most = /[.e]/i.test(text) ? MAX_PRINTED_DIGITS : MAX_DOUBLE_DIGITS;
  if (!given || given.digits.length > most || !Number.isFinite(value)) return false;
  return [String(value), value.toPrecision(given.digits.length || 1)].some((printed) => {
    const { digits, exponent } = digitsOf(printed)!;
    return digits === given.digits && exponent === given.exponent;
  });
}

/** Whether a float of 16 bits holds the value. */
export function fitsHalf(value: number): boolean {
  const step = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) - 10);
  return !Number.isFinite(value) || (Math.abs(value) <= 65_504 && value % step === 0);
}

/** For a value that `fitsHalf`. */
export function bitsOfHalf(value: number): number {
  const size = Math.abs(value);
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  if (!Number.isFinite(value)) return sign | (Number.isNaN(value) ? 0x7e00 : 0x7c00);
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  return sign | (((exponent + 14) << 10) + size / 2 ** (exponent - 10));
}

/** Whether a float of 32 bits has the value, or is printed as it. */
export function fitsFloat(value: number): boolean {
  return Math.fround(value) === value || shortestFloat(Math.fround(value)) === value;
}
