// What becomes of a date: an instant, a time bucket, or text in ISO 8601.

import { KeyType, Problem } from '../../protocol';
import { char, COLON, MINUS, PLUS, POINT, put, putBigEndian, putInteger, putPadded } from '../bytes';
import { offsetAt, offsetOfWallTime } from '../host';
import { fail } from '../scratch';
import { dayOf, daysBefore, isInCalendar, mondayOf, monthOf, SECONDS_IN_DAY, yearOf } from './calendar';
import { hasZone, isWholeDay, nanoseconds, readDate, seconds } from './date';

let hasTimeZone = false;

/** Says whether the host has a zone. Without one, wall clocks show UTC. */
export function setTimeZone(isSet: bool): void {
  hasTimeZone = isSet;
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

/** `DATE_KEY_SIZE` has the layout. The first byte is 7f or 80, give or take 14. */
export function putDate(out: usize, start: usize, end: usize): usize {
  if (!readDate(start, end)) return 0;
  return putBigEndian<i32>(putBigEndian<i64>(out, instant() ^ i64.MIN_VALUE), nanoseconds);
}

/** The wall time at which the bucket of the last date starts. */
function bucketStart(bucket: i32, width: i64): i64 {
  const time = wallTime();
  if (bucket == KeyType.Span) return time - (((time % width) + width) % width);
  const day = dayOf(time);
  if (bucket == KeyType.Week) return <i64>mondayOf(day) * SECONDS_IN_DAY;
  const year = yearOf(day);
  const month = bucket == KeyType.Year ? 1 : monthOf(day, year);
  return (
    <i64>daysBefore(year, bucket == KeyType.Quarter ? month - ((month - 1) % 3) : month) * SECONDS_IN_DAY
  );
}

/** The bucket's start, as the seconds of `putDate`. */
export function putTimeBucket(out: usize, start: usize, end: usize, bucket: i32, width: i64): usize {
  return readCalendarDate(start, end)
    ? putBigEndian<i64>(out, bucketStart(bucket, width) ^ i64.MIN_VALUE)
    : 0;
}

export function putYear(out: usize, year: i32): usize {
  if (<u32>year <= 9999) return putPadded(out, year, 4);
  out = put(out, year < 0 ? MINUS : PLUS);
  return abs(year) < 100_000 ? putPadded(out, abs(year), 6) : putInteger(out, abs(year));
}

/** A week belongs to the year that has its Thursday. */
function putWeek(out: usize, monday: i32): usize {
  const year = yearOf(monday + 3);
  out = put(put(putYear(out, year), MINUS), char('W'));
  return putPadded(out, (monday + 3 - daysBefore(year, 1)) / 7 + 1, 2);
}

/** Formats a time as far as the bucket needs: a span of whole minutes has no seconds, and one of days no time. */
function putTime(out: usize, time: i64, bucket: i32, width: i64): usize {
  const day = dayOf(time);
  if (bucket == KeyType.Week) return putWeek(out, day);
  const year = yearOf(day);
  out = putYear(out, year);
  if (bucket == KeyType.Year) return out;
  const month = monthOf(day, year);
  if (bucket == KeyType.Quarter) return putPadded(put(put(out, MINUS), char('Q')), (month + 2) / 3, 1);
  out = putPadded(put(out, MINUS), month, 2);
  if (bucket == KeyType.Month) return out;
  out = putPadded(put(out, MINUS), day - daysBefore(year, month) + 1, 2);
  if (width % SECONDS_IN_DAY == 0) return out;
  const clock = <i32>(time - <i64>day * SECONDS_IN_DAY);
  out = putPadded(put(putPadded(put(out, char('T')), clock / 3600, 2), COLON), (clock / 60) % 60, 2);
  return width % 60 == 0 ? out : putPadded(put(out, COLON), clock % 60, 2);
}

export const MAX_ISO_DATE = 40;

export function putTimeBucketName(out: usize, start: usize, end: usize, bucket: i32, width: i64): usize {
  return readCalendarDate(start, end) ? putTime(out, bucketStart(bucket, width), bucket, width) : 0;
}

function putDay(out: usize): usize {
  return putTime(out, seconds, KeyType.Span, SECONDS_IN_DAY);
}

/** The part of a second has three, six or nine digits, or is left out. */
export function putFraction(out: usize, nanos: i32): usize {
  if (!nanos) return out;
  const digits = nanos % 1000 ? 9 : nanos % 1_000_000 ? 6 : 3;
  return putPadded(put(out, POINT), nanos, 9) - 9 + digits;
}

function putTimestamp(out: usize, time: i64): usize {
  return putFraction(putTime(out, time, KeyType.Span, 1), nanoseconds);
}

/** Formats a date in ISO 8601: as an instant in UTC or, if it has no time and needs none, as a day. */
export function putIsoDate(out: usize, start: usize, end: usize, needsTime: bool): usize {
  if (!readCalendarDate(start, end)) return 0;
  return !needsTime && isWholeDay() ? putDay(out) : put(putTimestamp(out, instant()), char('Z'));
}

/** As `putIsoDate`, for a date that has no zone and gets none. */
export function putLocalDate(out: usize, start: usize, end: usize): usize {
  if (!readCalendarDate(start, end) || hasZone) return 0;
  return isWholeDay() ? putDay(out) : putTimestamp(out, seconds);
}
