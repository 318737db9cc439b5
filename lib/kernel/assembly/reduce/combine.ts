// A hash table for a combiner: it finds the entry of each frame's key, and folds numbers into it.
// ../../protocol/reduce.ts has the layout of an entry.

import {
  FRAME_HEADER,
  NUMBER_VALUE_SIZE,
  NumberFold,
  NumberType,
  SLOT_SIZE,
  TABLE_HEADER,
} from '../../protocol';
import { copy, find } from '../bytes';
import { endFrame, frameSize, keyLength } from '../frame';
import { addEntry, findBucket, frameIn, hashBytes, HASHES, hasRoomFor, prefetch, Table } from './table';

/** How many frames the last `findEntries` took. */
export let foundCount: u32 = 0;

/** Makes a frame without a value of each key, which ends with its first zero. Returns the end. */
export function frameKeys(start: usize, end: usize, out: usize): usize {
  while (start < end) {
    const length = find(start, end, 0) + 1 - start;
    const keyEnd = copy(out + FRAME_HEADER, start, length);
    out = endFrame(out, keyEnd, keyEnd);
    start += length;
  }
  return out;
}

/** The entry of the frame's key, which may be new, or 0 if there is no room for it. @inline */
function entryOf(table: Table, frame: usize, hash: u32, valueSize: u32): usize {
  const length = keyLength(frame);
  const bucket = findBucket(table, frame, length, hash);
  if (load<u32>(bucket)) return frameIn(table, bucket);
  if (!hasRoomFor(table, FRAME_HEADER + length + valueSize)) return 0;
  const entry = table.framesEnd;
  const keyEnd = copy(entry + FRAME_HEADER, frame + FRAME_HEADER, length);
  store<u32>(keyEnd, table.keys);
  addEntry(table, bucket, hash, endFrame(entry, keyEnd, keyEnd + valueSize), true);
  return entry;
}

/** Lists the address of the value of each frame's entry, as u32s. Returns the first frame that found no room. */
export function findEntries(table: Table, start: usize, end: usize, list: usize, valueSize: u32): usize {
  const hashes = changetype<usize>(table) + HASHES;
  const lastHash = changetype<usize>(table) + TABLE_HEADER;
  let count: u32 = 0;
  while (start < end) {
    let hashesEnd = hashes;
    for (let frame = start; frame < end && hashesEnd < lastHash; frame += frameSize(frame), hashesEnd += 4)
      store<u32>(hashesEnd, hashBytes(table.seed, frame + FRAME_HEADER, keyLength(frame)));
    prefetch(table, hashes, hashesEnd);
    for (let hash = hashes; hash < hashesEnd; hash += 4, start += frameSize(start)) {
      const entry = entryOf(table, start, load<u32>(hash), valueSize);
      if (!entry) {
        end = start;
        break;
      }
      store<u32>(list + 4 * count++, entry + FRAME_HEADER + keyLength(start));
    }
  }
  foundCount = count;
  return start;
}

/** Orders as `t.float64` does: -0 before 0, and NaN last. @inline */
function rankOfFloat(value: f64): i64 {
  const bits = reinterpret<i64>(value);
  return isNaN(value) ? i64.MAX_VALUE : bits ^ ((bits >> 63) >>> 1);
}

/** @inline */
function replaces(fold: NumberFold, rank: i64, kept: i64): bool {
  return fold == NumberFold.Min ? rank < kept : rank > kept;
}

/** @inline */
function foldFloat(fold: NumberFold, accumulator: usize, value: f64, isFirst: bool): void {
  const kept = load<f64>(accumulator);
  if (fold == NumberFold.Sum && !isFirst) store<f64>(accumulator, kept + value);
  else if (isFirst || replaces(fold, rankOfFloat(value), rankOfFloat(kept))) store<f64>(accumulator, value);
}

/** @inline */
function foldInteger(fold: NumberFold, accumulator: usize, value: i64, isFirst: bool): void {
  const kept = load<i64>(accumulator);
  let high = value >> 63;
  if (fold == NumberFold.Sum && !isFirst) {
    value += kept;
    high += load<i64>(accumulator, 8) + <i64>(<u64>value < <u64>kept);
  } else if (!isFirst && !replaces(fold, value, kept)) return;
  store<i64>(accumulator, value);
  store<i64>(accumulator, high, 8);
}

/** Folds each value into the entry that `findEntries` listed for it. Slots from `started` on have had no value. */
export function foldNumbers(
  fold: NumberFold,
  type: NumberType,
  list: usize,
  values: usize,
  count: u32,
  started: u32,
): void {
  for (const end = list + 4 * count; list < end; list += 4, values += NUMBER_VALUE_SIZE) {
    const slot = <usize>load<u32>(list);
    const isFirst = load<u32>(slot) == started;
    started += <u32>isFirst;
    if (type == NumberType.Float64) foldFloat(fold, slot + SLOT_SIZE, load<f64>(values), isFirst);
    else {
      const value = type == NumberType.Int64 ? load<i64>(values) : <i64>load<f64>(values);
      foldInteger(fold, slot + SLOT_SIZE, value, isFirst);
    }
  }
}
