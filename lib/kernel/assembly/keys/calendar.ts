// The Gregorian calendar, in days since 1970, for a million years either way.

export const SECONDS_IN_DAY = 86400;

/** The calendar repeats after this. */
export const CYCLE_YEARS = 400;
export const CYCLE_DAYS = 146_097;

/** Added to every year, so that none is negative. It is a whole number of the calendar's 400-year cycles. */
export const YEAR_BIAS = 1_000_000;
const BIASED_DAYS_TO_1970 = 365_961_968;

/** Days from 1970 to the first of a month. Counting years from March puts the leap day last. */
export function daysBefore(year: i32, month: i32): i32 {
  const years = year + YEAR_BIAS - <i32>(month < 3);
  const daysInYear = (153 * ((month + 9) % 12) + 2) / 5;
  return years * 365 + years / 4 - years / 100 + years / 400 + daysInYear - BIASED_DAYS_TO_1970;
}

export function isInCalendar(seconds: i64): bool {
  return abs(seconds) / SECONDS_IN_DAY < BIASED_DAYS_TO_1970;
}

export function dayOf(seconds: i64): i32 {
  return <i32>((seconds + <i64>BIASED_DAYS_TO_1970 * SECONDS_IN_DAY) / SECONDS_IN_DAY) - BIASED_DAYS_TO_1970;
}

export function yearOf(day: i32): i32 {
  // A year has 146097 / 400 days on average, so this starts at most two years late.
  let year = 1971 + <i32>((<i64>day * CYCLE_YEARS) / CYCLE_DAYS);
  while (daysBefore(year, 1) > day) year--;
  return year;
}

export function monthOf(day: i32, year: i32): i32 {
  let month = min((day - daysBefore(year, 1)) / 29 + 1, 12);
  while (daysBefore(year, month) > day) month--;
  return month;
}

/** The first day of the day's week. 1970 began on a Thursday. */
export function mondayOf(day: i32): i32 {
  return day - ((((day + 3) % 7) + 7) % 7);
}
