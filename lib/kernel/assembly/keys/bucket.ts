// The buckets that keys are cut down to: bins of numbers, and the times of ./time.

import { CellKind, KeyType, MAX_BIN_DIGITS, Problem } from '../../protocol';
import { MINUS, POINT, put, putBigEndian, putInteger, putPadded } from '../bytes';
import { fail } from '../scratch';
import { digitsAt, isSummable, liesWithin, liesBelow, negative, powerOfTen } from './decimal';
import { readNum } from './named';
import { putTimeBucket, putTimeBucketName } from './time';

/** Where the last number's bin starts, in units of the width's last place. */
let binStart: i64 = 0;

/** @inline */
export function isBucket(type: i32): bool {
  return type == KeyType.Bin || (type >= KeyType.Year && type <= KeyType.Span);
}

function readBin(start: usize, end: usize, kind: i32, width: i64, places: i32): bool {
  if (!readNum(start, end, kind)) return false;
  if (!isSummable() || !liesBelow(MAX_BIN_DIGITS - places)) return <bool>fail(Problem.DoesNotFit);
  const size = <i64>digitsAt(-places, MAX_BIN_DIGITS);
  const floor = negative ? -size - <i64>!liesWithin(-places, MAX_BIN_DIGITS) : size;
  binStart = floor - (((floor % width) + width) % width);
  return true;
}

/** The bucket's start as a key, whose first byte is 7f or 80, give or take 14. */
export function putBucket(
  out: usize,
  start: usize,
  end: usize,
  kind: i32,
  type: i32,
  width: i64,
  places: i32,
): usize {
  if (kind == CellKind.Compound) return fail(Problem.NotAValue);
  if (type != KeyType.Bin) return putTimeBucket(out, start, end, type, width);
  return readBin(start, end, kind, width, places) ? putBigEndian<i64>(out, binStart ^ i64.MIN_VALUE) : 0;
}

export function putBucketName(
  out: usize,
  start: usize,
  end: usize,
  kind: i32,
  type: i32,
  width: i64,
  places: i32,
): usize {
  if (type != KeyType.Bin) return putTimeBucketName(out, start, end, type, width);
  if (!readBin(start, end, kind, width, places)) return 0;
  let size = abs(binStart);
  for (; places > 0 && size % 10 == 0; places--) size /= 10;
  const scale = powerOfTen(places);
  out = putInteger(binStart < 0 ? put(out, MINUS) : out, size / scale);
  return places ? putPadded(put(out, POINT), <i32>(size % scale), places) : out;
}
