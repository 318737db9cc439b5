// Joins left frames to a table of right ones, which lie in sorted order. Once it is indexed, any thread may read it.
// A bucket gives the frames of one key. As of a time, it gives a range in a list of their addresses instead, to be
// searched by halves. Buckets are probed in turn, and an empty one has no start.

import { FRAME_HEADER, KeySuffix, LOOKUP_BUCKET_SIZE } from '../../protocol';
import { zero } from '../bytes';
import { compareFrames, frameSize } from '../frame';
import { hashBytes, LOOKUPS_AT_ONCE } from '../reduce/table';
import { continueAt, isAsOf, matchedLength, matches, putRows, suffixOf } from './rows';

/** As far as the next frame mostly begins. It is within a region's padding. */
const PREFETCHED_BYTES = 40;

@unmanaged
class Bucket {
  hash: u32;
  start: usize;
  end: usize;
}

let buckets: usize = 0;
let bucketsEnd: usize = 0;
let bucketCount: u32 = 0;
let seed: u32 = 0;
/** As of a time: the list of addresses. */
let list: usize = 0;

/** Prefetch: as an export, it keeps the loads from being optimized away. */
export let prefetched: u32 = 0;

export function setLookupTable(start: usize, count: u32, newSeed: u32, newList: usize): void {
  buckets = start;
  bucketsEnd = start + count * LOOKUP_BUCKET_SIZE;
  bucketCount = count;
  seed = newSeed;
  list = newList;
}

/** @inline */
function hasEmptyField(frame: usize): bool {
  return suffixOf(frame) >= KeySuffix.EmptyLeft;
}

/** @inline */
function hashOf(frame: usize): u32 {
  return hashBytes(seed, frame + FRAME_HEADER, matchedLength(frame));
}

/** @inline */
function homeOf(hash: u32): Bucket {
  return changetype<Bucket>(buckets + <usize>((<u64>hash * bucketCount) >> 32) * LOOKUP_BUCKET_SIZE);
}

/** @inline */
function after(bucket: Bucket): Bucket {
  const next = changetype<usize>(bucket) + LOOKUP_BUCKET_SIZE;
  return changetype<Bucket>(next == bucketsEnd ? buckets : next);
}

/** The bucket of the frame's key, or else the empty one for it. @inline */
function findBucket(frame: usize, hash: u32): Bucket {
  const length = matchedLength(frame);
  let bucket = homeOf(hash);
  while (bucket.start) {
    if (bucket.hash == hash && matches(isAsOf ? load<usize>(bucket.start) : bucket.start, frame, length))
      break;
    bucket = after(bucket);
  }
  return bucket;
}

export function clearLookupTable(): void {
  zero(buckets, bucketsEnd);
}

/** Adds the next of the sorted frames, after `count` others. There must be more buckets than frames. */
export function indexFrames(frame: usize, end: usize, count: u32): void {
  for (let entry = list + 4 * count; frame < end; frame += frameSize(frame), entry += 4) {
    if (hasEmptyField(frame)) continue;
    const hash = hashOf(frame);
    const bucket = findBucket(frame, hash);
    if (isAsOf) store<usize>(entry, frame);
    if (!bucket.start) bucket.start = isAsOf ? entry : frame;
    bucket.end = isAsOf ? entry + 4 : frame + frameSize(frame);
    bucket.hash = hash;
  }
}

/** The last of the bucket's frames that sorts before the left one, or 0. */
function findLatest(bucket: Bucket, left: usize): usize {
  let low = bucket.start;
  for (let high = bucket.end; low < high;) {
    const middle = low + (((high - low) >> 3) << 2);
    if (compareFrames(load<usize>(middle), left) < 0) low = middle + 4;
    else high = middle;
  }
  return low > bucket.start ? load<usize>(low - 4) : 0;
}

/** Returns false if there is no room for all of the frame's rows. @inline */
function joinFrame(left: usize, hash: u32, outEnd: usize): bool {
  const bucket = findBucket(left, hash);
  let first: usize = hasEmptyField(left) ? 0 : bucket.start;
  let end = bucket.end;
  if (first && isAsOf) end = (first = findLatest(bucket, left)) + 1;
  return putRows(left, first, end, outEnd);
}

/**
 * Lists the hashes of the next frames, and loads their buckets and what those lead to. Returns the frames' end. Loads
 * have loops of their own, without a branch that waits for one, so the processor can wait for many at once.
 */
function prefetchBlock(frame: usize, end: usize, hashes: usize): usize {
  let hashesEnd = hashes;
  for (; frame < end && hashesEnd < hashes + 4 * LOOKUPS_AT_ONCE; frame += frameSize(frame), hashesEnd += 4)
    store<u32>(hashesEnd, hashOf(frame));
  let touched: u32 = 0;
  for (let at = hashes; at < hashesEnd; at += 4)
    touched += homeOf(load<u32>(at)).hash + after(homeOf(load<u32>(at))).hash;
  for (let at = hashes; at < hashesEnd; at += 4) {
    let bucket = homeOf(load<u32>(at));
    while (bucket.start && bucket.hash != load<u32>(at)) bucket = after(bucket);
    store<usize>(at, bucket.start, 4 * LOOKUPS_AT_ONCE);
  }
  for (let at = hashes; at < hashesEnd; at += 4) {
    const first = load<usize>(at, 4 * LOOKUPS_AT_ONCE);
    touched += load<u8>(first) + load<u8>(first, PREFETCHED_BYTES);
  }
  prefetched = touched;
  return frame;
}

/** Writes the joined rows for as long as they fit, from `match` on unless that is 0. Returns the frame where it stopped. */
export function lookUp(frame: usize, end: usize, match: usize, out: usize, outEnd: usize): usize {
  const hashes = (outEnd -= 8 * LOOKUPS_AT_ONCE);
  continueAt(out, match);
  while (frame < end) {
    const blockEnd = prefetchBlock(frame, end, hashes);
    for (let hash = hashes; frame < blockEnd; frame += frameSize(frame), hash += 4)
      if (!joinFrame(frame, load<u32>(hash), outEnd)) return frame;
  }
  return end;
}
