// Drops frames that cannot be among the first of their group. Their keys are:
//
//     | the group's key | the key within the group | the length of the first: u32le |
//
// A group's cutoffs are a frame with its key, and the least ranks so far as its value. A rank is the first
// eight bytes of the key within the group, so it settles only that a frame is out, and never that it is in.

import { FRAME_HEADER, GROUP_LENGTH_SIZE } from '../../protocol';
import { copy, loadBigEndian, moveDown, sameBytes } from '../bytes';
import { endFrame, frameSize, valueOf } from '../frame';

const RANK_SIZE: u32 = 8;

/** How many frames of each group are wanted. */
let wanted: u32 = 0;
/** Whether frames with one key count as one. */
let isUnique = false;

/** How many frames the last `trimSorted` took away. */
export let trimmedCount: u32 = 0;

export function setTop(count: u32, unique: bool): void {
  wanted = count;
  isUnique = unique;
}

/** @inline */
export function putGroupLength(out: usize, length: usize): usize {
  store<u32>(out, length);
  return out + GROUP_LENGTH_SIZE;
}

/** @inline */
export function groupLength(frame: usize): u32 {
  return load<u32>(valueOf(frame) - GROUP_LENGTH_SIZE);
}

/** @inline */
function rankOf(frame: usize): u64 {
  const start = frame + FRAME_HEADER + groupLength(frame);
  const length = <u64>(valueOf(frame) - GROUP_LENGTH_SIZE - start);
  return length < RANK_SIZE ? loadBigEndian(start) & ~(u64.MAX_VALUE >> (8 * length)) : loadBigEndian(start);
}

/** @inline */
export function cutoffsSize(frame: usize): u64 {
  return <u64>FRAME_HEADER + groupLength(frame) + wanted * RANK_SIZE;
}

/** Writes the cutoffs of a group that has had only this frame. */
export function putCutoffs(out: usize, frame: usize): usize {
  const ranks = copy(out + FRAME_HEADER, frame + FRAME_HEADER, groupLength(frame));
  const end = ranks + wanted * RANK_SIZE;
  for (let at = ranks; at < end; at += RANK_SIZE) store<u64>(at, u64.MAX_VALUE);
  store<u64>(ranks, rankOf(frame));
  return endFrame(out, ranks, end);
}

/** Whether the frame is out. If not, its rank joins the cutoffs. @inline */
export function missesCutoff(cutoffs: usize, frame: usize): bool {
  const ranks = valueOf(cutoffs);
  const rank = rankOf(frame);
  let at = ranks + (wanted - 1) * RANK_SIZE;
  if (rank > load<u64>(at)) return true;
  if (isUnique)
    for (let other = ranks; other <= at; other += RANK_SIZE) if (load<u64>(other) == rank) return false;
  for (; at > ranks && load<u64>(at - RANK_SIZE) > rank; at -= RANK_SIZE)
    store<u64>(at, load<u64>(at - RANK_SIZE));
  store<u64>(at, rank);
  return false;
}

/** Keeps the first frames of each group, in place. Under `isUnique`, no two may have one key. Returns the new end. */
export function trimSorted(start: usize, end: usize): usize {
  let out = start;
  trimmedCount = 0;
  for (let frame = start, next = start, first: usize = 0, kept: u32 = 0; frame < end; frame = next) {
    next = frame + frameSize(frame);
    const length = groupLength(frame);
    if (
      !first ||
      length != groupLength(first) ||
      !sameBytes(first + FRAME_HEADER, frame + FRAME_HEADER, length)
    ) {
      first = out;
      kept = 0;
    }
    if (kept++ < wanted) out = moveDown(out, frame, next - frame);
    else trimmedCount++;
  }
  return out;
}
