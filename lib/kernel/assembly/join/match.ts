// Joins frames of both sides that were sorted together. A right row comes before the left rows that it matches.

import { KeySuffix } from '../../protocol';
import { frameSize } from '../frame';
import { continueAt, isAsOf, joinedEnd, matchedLength, matches, putRows, suffixOf } from './rows';

/** The end of the frames that have the first one's key. @inline */
export function afterKey(first: usize, end: usize): usize {
  if (first == end) return end;
  const length = matchedLength(first);
  let frame = first + frameSize(first);
  while (frame < end && matches(frame, first, length)) frame += frameSize(frame);
  return frame;
}

/** Returns false if there is no room for all rows of the key. @inline */
function matchKey(frame: usize, end: usize, outEnd: usize): bool {
  for (let rights: usize = 0, rightsEnd: usize = 0; frame < end; frame += frameSize(frame)) {
    const suffix = suffixOf(frame);
    if (suffix == KeySuffix.Right) {
      if (!rights || isAsOf) rights = frame;
      rightsEnd = frame + frameSize(frame);
    } else if (suffix != KeySuffix.EmptyRight)
      if (!putRows(frame, suffix == KeySuffix.Left ? rights : 0, rightsEnd, outEnd)) return false;
  }
  return true;
}

/** Writes the rows of whole keys for as long as they fit, and returns where it stopped. The last key may go on elsewhere, so it is left. */
export function matchKeys(frame: usize, end: usize, out: usize, outEnd: usize): usize {
  continueAt(out, 0);
  for (
    let next = afterKey(frame, end);
    next < end && matchKey(frame, next, outEnd);
    next = afterKey(next, end)
  ) {
    frame = next;
    out = joinedEnd;
  }
  continueAt(out, 0);
  return frame;
}
