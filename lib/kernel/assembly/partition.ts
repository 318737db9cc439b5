// Deals frames into partitions by splitters, which are keys of a sample. A frame's partition is the number of
// splitters below it, so equal keys share one, and frames keep their order within each.
//
//     | a Splitter for each partition | the splitters' frames |
//
// The last Splitter is above all keys, and has no frame.

import { FRAME_HEADER, HISTOGRAM_SIZE, MAX_SPLITTER } from '../protocol';
import { commonLength, compareBytes, copy, copyExactly, zero } from './bytes';
import {
  compareFrames,
  endFrame,
  frameSize,
  keyContinues,
  keyLength,
  PREFIX_BYTES,
  prefixOf,
  sortLength,
} from './frame';

@unmanaged
class Splitter {
  /** Of the bytes after those that all splitters share. */
  prefix: u64;
  frame: usize;
  /** The first splitter with a greater prefix. */
  tiesEnd: u32;
}

/** As `Partitions` in ../tasks/sort.ts reads them. */
@unmanaged
class Total {
  size: u32;
  count: u32;
}

@unmanaged
class Search {
  prefix: u64;
  frame: usize;
  /** The first splitter whose prefix is not less. */
  found: usize;
}

const SEARCH: usize = 16;
const SEARCHES_AT_ONCE: usize = 256;

/** Above the prefix of every key, whose last byte is at most 8, and below that of the last Splitter. */
const ABOVE_KEYS = u64.MAX_VALUE - 1;

const SPLITTER_SHIFT = 4;
const TOTAL_SHIFT = 3;

let table: usize = 0;
let partitions: u32 = 0;
/** How many leading bytes all splitters share. */
let depth: u32 = 0;

/** @inline */
function splitter(i: u32): Splitter {
  return changetype<Splitter>(table + (i << SPLITTER_SHIFT));
}

/** @inline */
function searchAt(at: usize): Search {
  return changetype<Search>(at);
}

/** @inline */
function totalAt(totals: usize, partition: u32): Total {
  return changetype<Total>(totals + (partition << TOTAL_SHIFT));
}

/** @inline */
function prefixAfterShared(frame: usize): u64 {
  return prefixOf(frame + FRAME_HEADER + depth, sortLength(frame) - depth);
}

export function useSplitters(start: usize, count: u32): void {
  table = start;
  partitions = count;
  const first = splitter(0).frame;
  const last = splitter(count - 2).frame;
  depth = <u32>(
    commonLength(first + FRAME_HEADER, last + FRAME_HEADER, min(keyLength(first), keyLength(last)))
  );
}

/** Takes evenly spaced keys of `frames` sorted frames, which are no fewer than the `count` partitions. */
export function pickSplitters(start: usize, count: u32, frame: usize, frames: u32): void {
  table = start;
  let out = start + (count << SPLITTER_SHIFT);
  for (let i: u32 = 0, rank: u64 = 0; i < count - 1; i++) {
    for (; rank * count < <u64>(i + 1) * frames; rank++) frame += frameSize(frame);
    const end = copy(out + FRAME_HEADER, frame + FRAME_HEADER, min<u32>(sortLength(frame), MAX_SPLITTER));
    splitter(i).frame = out;
    out = endFrame(out, end, end);
  }
  useSplitters(start, count);
  splitter(count - 1).prefix = u64.MAX_VALUE;
  for (let next = count - 1; next; next--) {
    const each = splitter(next - 1);
    each.prefix = prefixAfterShared(each.frame);
    each.tiesEnd = each.prefix == splitter(next).prefix ? splitter(next).tiesEnd : next;
  }
}

/** Searches the splitters that have the frame's prefix, from the first of them. */
function partitionAmongTies(frame: usize, low: u32): u32 {
  const known = depth + PREFIX_BYTES;
  const rest = frame + FRAME_HEADER + known;
  const length = sortLength(frame) - known;
  for (let high = splitter(low).tiesEnd; low < high;) {
    const middle = (low + high) >> 1;
    const other = splitter(middle).frame;
    const isBelow = compareBytes(other + FRAME_HEADER + known, keyLength(other) - known, rest, length) < 0;
    low = select<u32>(middle + 1, low, isBelow);
    high = select<u32>(high, middle, isBelow);
  }
  return low;
}

/** For a frame that lacks the shared bytes, a prefix that leads to the first or the last partition. @inline */
function searchedPrefix(frame: usize, first: usize): u64 {
  const shared = min(depth, sortLength(frame));
  if (commonLength(frame + FRAME_HEADER, first + FRAME_HEADER, shared) == <usize>depth)
    return prefixAfterShared(frame);
  return compareFrames(frame, first) < 0 ? 0 : ABOVE_KEYS;
}

/** One step of a binary search. A mask, because a branch would be mispredicted half of the time. @inline */
function narrowed(at: usize, step: usize, prefix: u64): usize {
  return at + (step & -(<usize>(load<u64>(at + step - (1 << SPLITTER_SHIFT)) < prefix)));
}

/** Each step waits for the one before, so four searches go side by side. The last four may be partly stale. */
function searchAll(start: usize, end: usize): void {
  for (let at = start; at < end; at += 4 * SEARCH) {
    const a = searchAt(at);
    const b = searchAt(at + SEARCH);
    const c = searchAt(at + 2 * SEARCH);
    const d = searchAt(at + 3 * SEARCH);
    let foundA = table;
    let foundB = table;
    let foundC = table;
    let foundD = table;
    for (let step = (<usize>partitions) << (SPLITTER_SHIFT - 1); step >> SPLITTER_SHIFT; step >>= 1) {
      foundA = narrowed(foundA, step, a.prefix);
      foundB = narrowed(foundB, step, b.prefix);
      foundC = narrowed(foundC, step, c.prefix);
      foundD = narrowed(foundD, step, d.prefix);
    }
    a.found = foundA;
    b.found = foundB;
    c.found = foundC;
    d.found = foundD;
  }
}

/** Leaves a Total for each partition at `work`, and the partition of each frame after the histogram. */
export function countPartitions(frame: usize, end: usize, work: usize): void {
  const first = splitter(0).frame;
  const searches = work + (partitions << TOTAL_SHIFT);
  zero(work, searches);
  for (let list = work + HISTOGRAM_SIZE; frame < end;) {
    const searchesEnd = searches + SEARCHES_AT_ONCE * SEARCH;
    let listed = searches;
    for (; frame < end && listed < searchesEnd; frame += frameSize(frame), listed += SEARCH) {
      searchAt(listed).frame = frame;
      searchAt(listed).prefix = searchedPrefix(frame, first);
    }
    searchAll(searches, listed);
    for (let at = searches; at < listed; at += SEARCH, list += 2) {
      const search = searchAt(at);
      let partition = (<u32>(search.found - table)) >> SPLITTER_SHIFT;
      if (load<u64>(search.found) == search.prefix && keyContinues(search.prefix))
        partition = partitionAmongTies(search.frame, partition);
      const total = totalAt(work, partition);
      store<u16>(list, partition);
      total.size += frameSize(search.frame);
      total.count++;
    }
  }
}

/** Follows `countPartitions`, and writes the partitions one after another. */
export function dealFrames(start: usize, end: usize, work: usize, out: usize): void {
  const ends = work + (partitions << TOTAL_SHIFT);
  for (let i: u32 = 0; i < partitions; out += totalAt(work, i++).size) store<usize>(ends + (i << 2), out);
  for (let frame = start, list = work + HISTOGRAM_SIZE; frame < end; list += 2) {
    const size = frameSize(frame);
    const slot = ends + ((<usize>load<u16>(list)) << 2);
    const to = load<usize>(slot);
    store<usize>(slot, to + size);
    copyExactly(to, frame, size);
    frame += size;
  }
}
