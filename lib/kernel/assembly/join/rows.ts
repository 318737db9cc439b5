// Writes the rows of a join, however their matches were found.
//
//     key    | the fields that match | as of: a time | KeySuffix | as of, with such fields: their length |

import { FRAME_HEADER, Written } from '../../protocol';
import { byteAt, copy, sameBytes } from '../bytes';
import { formatRow, isFormatting } from '../format/rows';
import { frameSize, keyLength, valueLength, valueOf } from '../frame';
import { beginRow, endRow } from '../output';
import { groupLength } from '../reduce/top';
import { borrow, claim, resetSpace } from '../scratch';

export let isAsOf = false;
/** How many bytes of a key follow its suffix. */
let tail: u32 = 0;

let written: i32 = 0;
/** The right's part of a row without a match. Its first `jointLength` bytes go before any right row. */
let noRight: usize = 0;
let noRightLength: usize = 0;
let jointLength: usize = 0;

export let joinedEnd: usize = 0;
export let anyMatched = false;
/** The right frame to go on with, if there was no room for all of a row's matches. */
export let nextMatch: usize = 0;

export function setJoinKeys(asOf: bool, newTail: u32): void {
  isAsOf = asOf;
  tail = newTail;
}

export function setJoinedRows(newWritten: i32, start: usize, end: usize, joint: usize): void {
  jointLength = joint;
  written = newWritten;
  noRight = start;
  noRightLength = end - start;
  anyMatched = false;
}

/** Rows go on at `out`, and the first left row's matches at `match` unless that is 0. @inline */
export function continueAt(out: usize, match: usize): void {
  joinedEnd = out;
  nextMatch = match;
}

/** A `KeySuffix`. @inline */
export function suffixOf(frame: usize): i32 {
  return byteAt(valueOf(frame) - tail - 1);
}

/** How much of the key must be equal. @inline */
export function matchedLength(frame: usize): u32 {
  return !isAsOf ? keyLength(frame) - 1 : tail ? groupLength(frame) : 0;
}

/** `length` is the `matchedLength` of the other. @inline */
export function matches(frame: usize, other: usize, length: u32): bool {
  return matchedLength(frame) == length && sameBytes(frame + FRAME_HEADER, other + FRAME_HEADER, length);
}

/** Writes a left row, the first `length` bytes of `noRight`, and any right row. Returns false if there is no room. @inline */
function putRow(left: usize, length: usize, right: usize, outEnd: usize): bool {
  const rightLength: u32 = right ? valueLength(right) : 0;
  const size = <u64>valueLength(left) + length + rightLength;
  resetSpace(joinedEnd, outEnd);
  const row = isFormatting() ? borrow(size) : beginRow(joinedEnd);
  if (!row || !claim(joinedEnd, isFormatting() ? 0 : size)) return false;
  let end = copy(copy(row, valueOf(left), valueLength(left)), noRight, length);
  if (right) end = copy(end, valueOf(right), rightLength);
  if (isFormatting() && !(end = formatRow(joinedEnd, row, end))) return false;
  joinedEnd = endRow(joinedEnd, end);
  return true;
}

/** A left row's matches are the frames from `first` up to `end`, or none if that is 0. Returns false if there is no room for all. @inline */
export function putRows(left: usize, first: usize, end: usize, outEnd: usize): bool {
  if (first) anyMatched = true;
  if (!first || !(written & Written.Pairs))
    return (
      !(written & (first ? Written.Matched : Written.Unmatched)) || putRow(left, noRightLength, 0, outEnd)
    );
  if (!nextMatch) nextMatch = first;
  for (; nextMatch < end; nextMatch += frameSize(nextMatch))
    if (!putRow(left, jointLength, nextMatch, outEnd)) return false;
  nextMatch = 0;
  return true;
}
