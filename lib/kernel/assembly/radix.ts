// A stable most-significant-digit radix sort of frames, through an index of 16-byte entries:
//
//     | prefix of the key: u64 | address of the key: u32 | length of the key: u32 |
//
// Each pass scatters a range of entries between the index and its twin, an array of the same size.
// A finished range always lies in the index.

import { FRAME_HEADER, HISTOGRAM_SIZE, INDEX_ENTRY, MAX_DIGIT_BITS } from '../protocol';
import { byteAt, commonLength, zero } from './bytes';
import { frameSize, keyContinues, PREFIX_BYTES, prefixOf, sortLength } from './frame';
import { emit } from './output';

const ENTRY = <usize>INDEX_ENTRY;
const CACHE_LINE: usize = 64;
const INSERTION_LIMIT: usize = 20 * ENTRY;

@unmanaged
class Entry {
  prefix: u64;
  key: usize;
  length: u32;
}

/**
 * A range that is still to be sorted. It is noted in the space opposite its entries, which is unused
 * until its turn comes. So no key, however long, can overflow a stack.
 */
@unmanaged
class Pending {
  next: usize;
  size: usize;
  /** How many bytes all of its keys are known to share. */
  depth: u32;
  /** Whether its prefixes are used up. */
  stale: bool;
}

let histogram: usize = 0;
let index: usize = 0;
let indexEnd: usize = 0;
let twin: usize = 0;
let pending: usize = 0;

/** @inline */
function entryAt(at: usize): Entry {
  return changetype<Entry>(at);
}

/** @inline */
function moveEntry(to: usize, from: usize): void {
  v128.store(to, v128.load(from));
}

/** @inline */
function inIndex(at: usize): bool {
  return at - index < indexEnd - index;
}

/** @inline */
function opposite(at: usize): usize {
  return inIndex(at) ? at - index + twin : at - twin + index;
}

/** @inline */
function postpone(start: usize, size: usize, depth: u32, stale: bool): void {
  const note = changetype<Pending>(opposite(start));
  note.next = pending;
  note.size = size;
  note.depth = depth;
  note.stale = stale;
  pending = changetype<usize>(note);
}

/** Loads prefixes from the first byte at which the keys differ, and returns that depth. */
function loadPrefixes(start: usize, end: usize, depth: u32): u32 {
  const first = entryAt(start);
  let shared = <usize>(first.length - depth);
  for (let at = start + ENTRY; at < end && shared; at += ENTRY) {
    const entry = entryAt(at);
    shared = commonLength(first.key + depth, entry.key + depth, min(shared, <usize>(entry.length - depth)));
  }
  depth += <u32>shared;
  for (let at = start; at < end; at += ENTRY) {
    const entry = entryAt(at);
    entry.prefix = prefixOf(entry.key + depth, entry.length - depth);
  }
  return depth;
}

/** Finishes a range whose entries are each near their place, but for ties, which are postponed. */
function insertionSort(start: usize, end: usize, depth: u32): void {
  const home = inIndex(start) ? start : opposite(start);
  const homeEnd = home + (end - start);
  for (let from = start, to = home; from < end; from += ENTRY, to += ENTRY) {
    const moving = v128.load(from);
    const prefix = entryAt(from).prefix;
    let at = to;
    for (; at > home && entryAt(at - ENTRY).prefix > prefix; at -= ENTRY) moveEntry(at, at - ENTRY);
    v128.store(at, moving);
  }
  for (let at = home; at < homeEnd;) {
    const first = at;
    const prefix = entryAt(first).prefix;
    do at += ENTRY;
    while (at < homeEnd && entryAt(at).prefix == prefix);
    if (at - first > ENTRY && keyContinues(prefix)) postpone(first, at - first, depth + PREFIX_BYTES, true);
  }
}

/** @inline */
function bucketOf(at: usize, counts: usize, least: u64, shift: u64): usize {
  return counts + ((<usize>((entryAt(at).prefix - least) >> shift)) << 2);
}

/** Scatters a range by one digit, leaving the end of each bucket in the histogram. */
function scatter(start: usize, end: usize, least: u64, shift: u64, buckets: usize): void {
  const counts = histogram;
  const countsEnd = counts + (buckets << 2);
  zero(counts, countsEnd);
  for (let at = start; at < end; at += ENTRY) {
    const bucket = bucketOf(at, counts, least, shift);
    store<usize>(bucket, load<usize>(bucket) + ENTRY);
  }
  for (let bucket = counts, next = opposite(start); bucket < countsEnd; bucket += 4) {
    const size = load<usize>(bucket);
    store<usize>(bucket, next);
    next += size;
  }
  for (let at = start; at < end; at += ENTRY) {
    const bucket = bucketOf(at, counts, least, shift);
    const to = load<usize>(bucket);
    moveEntry(to, at);
    store<usize>(bucket, to + ENTRY);
  }
}

function sortRange(start: usize, end: usize, depth: u32): void {
  const size = end - start;
  if (size <= INSERTION_LIMIT) return insertionSort(start, end, depth);

  let least = u64.MAX_VALUE;
  let greatest: u64 = 0;
  for (let at = start; at < end; at += ENTRY) {
    least = min(least, entryAt(at).prefix);
    greatest = max(greatest, entryAt(at).prefix);
  }
  if (least == greatest) return insertionSort(start, end, depth);

  // The digit is the top of a prefix's distance from the least, and has about as many values as there are entries.
  const bits = min<i32>(33 - clz(<i32>(size / ENTRY)), MAX_DIGIT_BITS);
  const shift = <u64>max<i32>(64 - <i32>clz(greatest - least) - bits, 0);
  const buckets = <usize>((greatest - least) >> shift) + 1;
  scatter(start, end, least, shift, buckets);

  // Neighbouring small buckets share one insertion sort.
  let smallStart = opposite(start);
  let bucketStart = smallStart;
  for (let bucket: usize = 0; bucket < buckets; bucket++) {
    const bucketEnd = load<usize>(histogram + (bucket << 2));
    if (bucketEnd - bucketStart > INSERTION_LIMIT) {
      if (smallStart < bucketStart) insertionSort(smallStart, bucketStart, depth);
      postpone(bucketStart, bucketEnd - bucketStart, depth, false);
      smallStart = bucketEnd;
    }
    bucketStart = bucketEnd;
  }
  if (smallStart < bucketStart) insertionSort(smallStart, bucketStart, depth);
}

/** Starts an empty index. `work` has room for the histogram and one entry for each frame. */
export function beginSort(work: usize): void {
  histogram = work;
  index = indexEnd = work + HISTOGRAM_SIZE;
}

export function addToSort(start: usize, end: usize): void {
  // A prefetch: stepping from frame to frame would wait for each cache line in turn.
  // The store only keeps the optimizer from dropping the load.
  for (let line = start; line < end; line += CACHE_LINE) store<u8>(histogram, byteAt(line));
  let at = indexEnd;
  for (let frame = start; frame < end; frame += frameSize(frame), at += ENTRY) {
    entryAt(at).key = frame + FRAME_HEADER;
    entryAt(at).length = sortLength(frame);
  }
  indexEnd = at;
}

/** Writes the frames in order and returns the end. `spare` serves as the twin until then, and so may be `out`. */
export function finishSort(out: usize, spare: usize): usize {
  twin = spare;
  pending = 0;
  if (indexEnd > index) postpone(index, indexEnd - index, 0, true);
  while (pending) {
    const note = changetype<Pending>(pending);
    const start = opposite(pending);
    const end = start + note.size;
    pending = note.next;
    sortRange(start, end, note.stale ? loadPrefixes(start, end, note.depth) : note.depth);
  }
  for (let at = index; at < indexEnd; at += ENTRY) out = emit(out, entryAt(at).key - FRAME_HEADER);
  return out;
}
