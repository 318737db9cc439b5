// Exact decimal arithmetic, on numbers as the kernel spells them.

/** `units` × 10^-`scale`. The scale is never negative. */
export interface Decimal {
  units: bigint;
  scale: number;
}

/** More than a double holds, so that rounding the quotient to one is as good as rounding once. */
const QUOTIENT_DIGITS = 40;

export function parseDecimal(text: string): Decimal {
  const [digits, exponent = '0'] = text.split('e');
  const [whole, fraction = ''] = digits.split('.');
  const scale = fraction.length - Number(exponent);
  return { units: BigInt(whole + fraction + '0'.repeat(Math.max(0, -scale))), scale: Math.max(0, scale) };
}

function unitsAt(wanted: number, { units, scale }: Decimal): bigint {
  return wanted === scale ? units : units * 10n ** BigInt(wanted - scale);
}

export function add(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { units: unitsAt(scale, a) + unitsAt(scale, b), scale };
}

export function compare(a: string, b: string): number {
  if (a === b) return 0;
  const { units, scale } = parseDecimal(b);
  return Number(add(parseDecimal(a), { units: -units, scale }).units);
}

/** Without an exponent or trailing zeros. `units` is a whole number. */
export function spell(units: bigint | number, scale: number): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0');
  const point = digits.length - scale;
  let end = digits.length;
  while (end > point && digits[end - 1] === '0') end--;
  return `${units < 0 ? '-' : ''}${digits.slice(0, point)}${end > point ? '.' : ''}${digits.slice(point, end)}`;
}

/** The nearest double, or the quotient's first digits where it is out of a double's range. */
export function divide({ units, scale }: Decimal, count: number): string {
  const quotient = spell((units * 10n ** BigInt(QUOTIENT_DIGITS)) / BigInt(count), scale + QUOTIENT_DIGITS);
  const nearest = Number(quotient);
  if (!Number.isFinite(nearest) || nearest === 0) return quotient;
  // Written out, it would pass for an exact integer.
  return Math.abs(nearest) > Number.MAX_SAFE_INTEGER ? nearest.toExponential() : String(nearest);
}
