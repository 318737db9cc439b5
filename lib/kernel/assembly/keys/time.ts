// What becomes of a date: an instant, a time bucket, or text in ISO 8601.

import { KeyType, Problem } from '../../protocol';
import { char, COLON, MINUS, PLUS, POINT, put, putBigEndian, putPadded } from '../bytes';
import { offsetAt, offsetOfWallTime } from '../host';
import { fail } from '../scratch';
import { dayOf, daysBefore, isInCalendar, mondayOf, monthOf, SECONDS_IN_DAY, yearOf } from './calendar';
import { hasZone, isWholeDay, nanoseconds, readDate, seconds } from './date';

let hasTimeZone = false;

/** Says whether the host has a zone. Without one, wall clocks show UTC. */
export function setTimeZone(isSet: bool): void {
  hasTimeZone = isSet;
}

/** @inline */
export function isBucket(type: i32): bool {
  return type >= KeyType.Year && type <= KeyType.Minute;
}

/** Of the date that was read last. @inline */
export function instant(): i64 {
  return isOnZonedClock() ? seconds - offsetOfWallTime(<f64>seconds) : seconds;
}

/** Whether two times on the clock may be that one instant, as they are where the clock skips an hour. @inline */
export function isOnZonedClock(): bool {
  return hasTimeZone && !hasZone;
}

/** @inline */
function wallTime(): i64 {
  return hasTimeZone && hasZone ? seconds + offsetAt(<f64>seconds) : seconds;
}

function readCalendarDate(start: usize, end: usize): bool {
  return readDate(start, end) && (isInCalendar(seconds) || <bool>fail(Problem.NotADate));
}

/** `| seconds since 1970: i64 | nanoseconds: u32 |`. The first byte is 7f or 80, give or take 14. */
export function putDate(out: usize, start: usize, end: usize): usize {
  if (!readDate(start, end)) return 0;
  return putBigEndian<i32>(putBigEndian<i64>(out, instant() ^ i64.MIN_VALUE), nanoseconds);
}

/** The wall time at which the bucket of the last date starts. */
function bucketStart(bucket: i32): i64 {
  const time = wallTime();
  let day = dayOf(time);
  if (bucket > KeyType.Day)
    return time - (<i32>(time - <i64>day * SECONDS_IN_DAY) % (bucket == KeyType.Hour ? 3600 : 60));
  if (bucket == KeyType.Week) day = mondayOf(day);
  else if (bucket != KeyType.Day) {
    const year = yearOf(day);
    day = daysBefore(year, bucket == KeyType.Year ? 1 : monthOf(day, year));
  }
  return <i64>day * SECONDS_IN_DAY;
}

/** The bucket's start, as the seconds of `putDate`. */
export function putBucket(out: usize, start: usize, end: usize, bucket: i32): usize {
  return readCalendarDate(start, end) ? putBigEndian<i64>(out, bucketStart(bucket) ^ i64.MIN_VALUE) : 0;
}

function putYear(out: usize, year: i32): usize {
  return <u32>year <= 9999
    ? putPadded(out, year, 4)
    : putPadded(put(out, year < 0 ? MINUS : PLUS), abs(year), 6);
}

/** A week belongs to the year that has its Thursday. */
function putWeek(out: usize, monday: i32): usize {
  const year = yearOf(monday + 3);
  out = put(put(putYear(out, year), MINUS), char('W'));
  return putPadded(out, (monday + 3 - daysBefore(year, 1)) / 7 + 1, 2);
}

/** Formats a time as far as the bucket needs: an hour has its minutes. */
function putTime(out: usize, time: i64, bucket: i32): usize {
  const day = dayOf(time);
  if (bucket == KeyType.Week) return putWeek(out, day);
  const year = yearOf(day);
  out = putYear(out, year);
  if (bucket == KeyType.Year) return out;
  const month = monthOf(day, year);
  out = putPadded(put(out, MINUS), month, 2);
  if (bucket == KeyType.Month) return out;
  out = putPadded(put(out, MINUS), day - daysBefore(year, month) + 1, 2);
  if (bucket == KeyType.Day) return out;
  const minutes = <i32>(time - <i64>day * SECONDS_IN_DAY) / 60;
  return putPadded(put(putPadded(put(out, char('T')), minutes / 60, 2), COLON), minutes % 60, 2);
}

export const MAX_ISO_DATE = 40;

export function putBucketName(out: usize, start: usize, end: usize, bucket: i32): usize {
  return readCalendarDate(start, end) ? putTime(out, bucketStart(bucket), bucket) : 0;
}

function putTimestamp(out: usize, time: i64): usize {
  out = putPadded(put(putTime(out, time, KeyType.Minute), COLON), <i32>((time % 60) + 60) % 60, 2);
  if (!nanoseconds) return out;
  const digits = nanoseconds % 1000 ? 9 : nanoseconds % 1_000_000 ? 6 : 3;
  return putPadded(put(out, POINT), nanoseconds, 9) - 9 + digits;
}

/** Formats a date in ISO 8601: as an instant in UTC or, if it has no time and needs none, as a day. */
export function putIsoDate(out: usize, start: usize, end: usize, needsTime: bool): usize {
  if (!readCalendarDate(start, end)) return 0;
  return !needsTime && isWholeDay()
    ? putTime(out, seconds, KeyType.Day)
    : put(putTimestamp(out, instant()), char('Z'));
}

/** As `putIsoDate`, for a date that has no zone and gets none. */
export function putLocalDate(out: usize, start: usize, end: usize): usize {
  if (!readCalendarDate(start, end) || hasZone) return 0;
  return isWholeDay() ? putTime(out, seconds, KeyType.Day) : putTimestamp(out, seconds);
}
