// Dates and times as ISO 8601, exact to the nanosecond and far outside the range of a Date.

export const NANOS_PER_SECOND = 1_000_000_000n;
const SECONDS_PER_DAY = 86_400;
const MS_PER_DAY = 1000 * SECONDS_PER_DAY;
const NANOS_PER_DAY = BigInt(SECONDS_PER_DAY) * NANOS_PER_SECOND;

/** The calendar repeats after this, so a Date can stand in for any day. */
const CYCLE_YEARS = 400;
const CYCLE_DAYS = 146_097;
const CYCLE_START_YEAR = 2000;

const DAY = /^([-+]\d{4,9}|\d{4})-(\d\d)-(\d\d)$/;
const TIME = /^(\d\d):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?$/;
const TIMESTAMP = /^(.{10,16}?)(?:[T ]([\d:.]+)(Z|[-+](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/;

const TWO_DIGITS = Array.from({ length: 100 }, (_, i) => String(i).padStart(2, '0'));

/** Neighbouring rows are often of one day. */
let latest = { days: 0, text: '1970-01-01' };

export function formatDay(days: number): string {
  if (days === latest.days) return latest.text;
  const cycles = Math.floor(days / CYCLE_DAYS);
  const date = new Date((days - cycles * CYCLE_DAYS) * MS_PER_DAY);
  const year = date.getUTCFullYear() + cycles * CYCLE_YEARS;
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  const digits = String(Math.abs(year)).padStart(sign ? 6 : 4, '0');
  const text = `${sign}${digits}-${TWO_DIGITS[date.getUTCMonth() + 1]}-${TWO_DIGITS[date.getUTCDate()]}`;
  latest = { days, text };
  return text;
}

export function parseDay(text: string): number | undefined {
  if (text === latest.text) return latest.days;
  const parts = DAY.exec(text);
  if (!parts) return undefined;
  const [year, month, day] = [Number(parts[1]), Number(parts[2]) - 1, Number(parts[3])];
  const cycles = Math.floor((year - CYCLE_START_YEAR) / CYCLE_YEARS);
  const date = new Date(Date.UTC(year - cycles * CYCLE_YEARS, month, day));
  return date.getUTCMonth() === month ? date.getTime() / MS_PER_DAY + cycles * CYCLE_DAYS : undefined;
}

/** The fraction has three, six or nine digits, or is left out. */
export function formatTime(nanos: number): string {
  const fraction = nanos % 1e9;
  const seconds = (nanos - fraction) / 1e9;
  const minutes = Math.floor(seconds / 60);
  const whole = `${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}`;
  if (fraction === 0) return whole;
  const digits = fraction % 1e6 === 0 ? 3 : fraction % 1e3 === 0 ? 6 : 9;
  return `${whole}.${String(1e9 + fraction).slice(1, 1 + digits)}`;
}

/** In nanoseconds since midnight. */
export function parseTime(text: string): number | undefined {
  const [, hours, minutes, seconds = 0, fraction = ''] = TIME.exec(text) ?? [];
  const nanos =
    ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1e9 + Number(fraction.padEnd(9, '0'));
  return nanos <= SECONDS_PER_DAY * 1e9 ? nanos : undefined;
}

/** In nanoseconds since 1970. A time without a zone counts as it stands. */
export function parseTimestamp(text: string): bigint | undefined {
  const [, day = '', time, zone = 'Z'] = TIMESTAMP.exec(text) ?? [];
  const days = parseDay(day);
  const nanos = time === undefined ? 0 : parseTime(time);
  if (days === undefined || nanos === undefined) return undefined;
  const minutes =
    zone === 'Z' ? 0 : Number(zone.slice(1, 3)) * 60 + (zone.length > 3 ? Number(zone.slice(-2)) : 0);
  return BigInt(days) * NANOS_PER_DAY + BigInt(nanos - (zone[0] === '-' ? -minutes : minutes) * 60e9);
}
