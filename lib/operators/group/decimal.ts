// Exact decimal arithmetic, on numbers for what the kernel's limbs leave.

import { type Bytes, textOfNumber } from '../../base/bytes.js';
import { HUGE_CLASS, LEAST_EXPONENT, TINY_CLASS, ZERO_CLASS } from '../../kernel/protocol.js';

/** `units` × 10^-`scale`. The scale is never negative. */
export interface Decimal {
  units: bigint;
  scale: number;
}

/** More than a double holds, so that rounding the quotient to one is as good as rounding once. */
const QUOTIENT_DIGITS = 40;

export const NOUGHT: Decimal = { units: 0n, scale: 0 };

const POWERS_OF_TEN: bigint[] = [];

function powerOfTen(exponent: number): bigint {
  return (POWERS_OF_TEN[exponent] ??= 10n ** BigInt(exponent));
}

/** Reads a finite number's key, which kernel/assembly/keys/decimal.ts describes. */
export function readDecimalKey({ bytes, view }: Bytes, at: number): Decimal {
  if (bytes[at] === ZERO_CLASS) return NOUGHT;
  const inversion = bytes[at] < ZERO_CLASS ? -1 : 0;
  const kind = ZERO_CLASS + Math.abs(bytes[at++] - ZERO_CLASS);
  let scale = TINY_CLASS + 1 - LEAST_EXPONENT - kind;
  if (kind === TINY_CLASS || kind === HUGE_CLASS)
    scale = -(view.getInt32((at += 4) - 4) ^ (1 << 31) ^ inversion);
  let units = 0n;
  // Bigints are slow, so four pairs at a time are gathered without one.
  for (let more = 1; more;) {
    let [gathered, digits] = [0, 0];
    for (; more && digits < 8; digits += 2) {
      const pair = (bytes[at++] ^ inversion) & 0xff;
      gathered = 100 * gathered + (pair >> 1);
      more = pair & 1;
    }
    units = units === 0n ? BigInt(gathered) : units * powerOfTen(digits) + BigInt(gathered);
    scale += digits;
  }
  if (inversion) units = -units;
  return scale < 0 ? { units: units * powerOfTen(-scale), scale: 0 } : { units, scale };
}

function unitsAt(wanted: number, { units, scale }: Decimal): bigint {
  return wanted === scale ? units : units * powerOfTen(wanted - scale);
}

export function add(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { units: unitsAt(scale, a) + unitsAt(scale, b), scale };
}

export function subtract(a: Decimal, { units, scale }: Decimal): Decimal {
  return add(a, { units: -units, scale });
}

export function multiply(a: Decimal, b: Decimal): Decimal {
  return { units: a.units * b.units, scale: a.scale + b.scale };
}

export function whole(value: number): Decimal {
  return { units: BigInt(value), scale: 0 };
}

/** Without an exponent or trailing zeros. */
export function formatExact({ units, scale }: Decimal): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0');
  const point = digits.length - scale;
  let end = digits.length;
  while (end > point && digits[end - 1] === '0') end--;
  return `${units < 0 ? '-' : ''}${digits.slice(0, point)}${end > point ? '.' : ''}${digits.slice(point, end)}`;
}

/** The nearest double, or the number itself where it is out of a double's range. */
export function formatRounded(value: Decimal): string {
  const nearest = Number(`${value.units}e-${value.scale}`);
  if (!Number.isFinite(nearest) || nearest === 0) return formatExact(value);
  // Written out, it would pass for an exact integer.
  return Math.abs(nearest) > Number.MAX_SAFE_INTEGER ? nearest.toExponential() : textOfNumber(nearest);
}

/** With `digits` more after the point. */
export function divide({ units, scale }: Decimal, divisor: bigint, digits = QUOTIENT_DIGITS): Decimal {
  return { units: (units * powerOfTen(digits)) / divisor, scale: scale + digits };
}

/** To as many significant digits as `divide` gives, however long the divisor is. */
export function quotient(dividend: Decimal, { units, scale }: Decimal): Decimal {
  const digits = QUOTIENT_DIGITS + String(units).length;
  return divide(multiply(dividend, { units: powerOfTen(scale), scale: 0 }), units, digits);
}

/** Reads a number as JSON writes it. */
export function parseDecimal(text: string): Decimal {
  const [, integer, fraction = '', exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text)!;
  const [units, scale] = [BigInt(integer + fraction), fraction.length - Number(exponent)];
  return scale < 0 ? { units: units * powerOfTen(-scale), scale: 0 } : { units, scale };
}

/** Half away from zero. */
export function rounded(value: Decimal, places: number): Decimal {
  if (value.scale <= places) return value;
  const unit = powerOfTen(value.scale - places);
  return { units: (value.units + (value.units < 0 ? -unit : unit) / 2n) / unit, scale: places };
}

/** The root of a quotient that is not negative, to as many digits as a quotient has. */
export function rootOfQuotient(dividend: Decimal, divisor: bigint): Decimal {
  const { units, scale } = divide(dividend, divisor, 2 * QUOTIENT_DIGITS + (dividend.scale % 2));
  if (units === 0n) return NOUGHT;
  // Newton's method falls to the root from any start above it. A double gives one that is near.
  const estimate = Math.sqrt(Number(units)) * (1 + 4 * Number.EPSILON);
  let root = Number.isFinite(estimate)
    ? BigInt(Math.ceil(estimate))
    : 1n << BigInt(2 * units.toString(16).length);
  for (let next; (next = (root + units / root) >> 1n) < root;) root = next;
  return { units: root, scale: scale / 2 };
}
