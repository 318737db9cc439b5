// A thread's hash table, which keeps frames from the sort. It folds each summary into that of its key, or
// drops each frame that misses its group's cutoff. What it has no room for goes on to the sort.
//
//     | header | frames → ...free... | buckets |
//
// A bucket is `| the frame's offset: 26 bits | a tag from its hash: 6 bits |`, or 0. They are probed in turn.
// A summary is hashed by its names, so that a record can find it without encoding a key.

import { CELL_HEADER, CELL_KIND_BITS, FRAME_HEADER, PADDING, TABLE_HEADER } from '../../protocol';
import { firstLanes, moveDown, sameBytes, zero } from '../bytes';
import { afterCell } from '../cell';
import { frameSize, keyLength, valueOf } from '../frame';
import { field, keyCount } from '../scan/fields';
import {
  foldSummary,
  isSummarizing,
  isTally,
  nameCount,
  namesOf,
  putRoomySummary,
  roomySize,
} from './summary';
import { cutoffsSize, groupLength, missesCutoff, putCutoffs } from './top';

/** Each lookup misses the cache twice. The processor can wait for many at once if their loads come first. */
export const LOOKUPS_AT_ONCE: u32 = 64;

const BUCKET_SIZE: u32 = 4;
const TAG_BITS: u32 = 6;
const TAG_MASK: u32 = (1 << TAG_BITS) - 1;
const FIRST_BUCKETS: u32 = 64;

/** A table with fewer keys stays in the cache. */
export const MOST_CACHED_KEYS: u32 = 4096;
const MAX_PREFETCHED: u32 = 128;

/** A full table that finds fewer than 1 in LEAST_HIT_SHARE keys of a trial rests for REST blocks of frames. */
const TRIAL_LOOKUPS: u32 = 4096;
const LEAST_HIT_SHARE: u32 = 8;
const REST: u32 = 1024;

@unmanaged
export class Table {
  framesEnd: usize;
  buckets: usize;
  /** Of the buckets. Zeros follow, for a vector load to overshoot into. */
  end: usize;
  mask: u32;
  keys: u32;
  seed: u32;
  /** Of the latest entry, as a guess at the others'. */
  entrySize: u32;
  isFull: bool;
  lookups: u32;
  hits: u32;
  blocksToRest: u32;
  /** Prefetch: this store keeps the loads from being optimized away. */
  touched: u32;
}

/** The hashes of a block end the header. */
export const HASHES: usize = TABLE_HEADER - 4 * LOOKUPS_AT_ONCE;

/** How many frames the last `absorb` took away. */
export let absorbedCount: u32 = 0;

/** @inline */
function addressOf(table: Table): usize {
  return changetype<usize>(table);
}

function clearBuckets(table: Table, count: u32): void {
  table.mask = count - 1;
  table.buckets = table.end - count * BUCKET_SIZE;
  zero(table.buckets, table.end + 16);
}

/** Input cannot be made to collide if the seed is not known. No result depends on it. */
export function createTable(start: usize, end: usize, seed: u32): void {
  zero(start, start + TABLE_HEADER);
  const table = changetype<Table>(start);
  table.framesEnd = start + TABLE_HEADER;
  table.end = end & ~15;
  table.seed = seed;
  clearBuckets(table, FIRST_BUCKETS);
}

/** The frames start after the header. */
export function tableFramesEnd(table: Table): usize {
  return table.framesEnd;
}

export function tableKeys(table: Table): u32 {
  return table.keys;
}

/** Of its frames and buckets. */
export function tableBytes(table: Table): usize {
  return table.framesEnd - addressOf(table) + table.end - table.buckets;
}

/** @inline */
function mix(hash: u64, word: u64): u64 {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

/** Adds some bytes to a hash, which starts as the table's seed. @inline */
export function hashBytes(hash: u32, start: usize, length: usize): u32 {
  let mixed = (<u64>hash) | ((<u64>length) << 32);
  let done: usize = 0;
  do {
    const bytes = v128.and(v128.load(start + done), firstLanes(length - done));
    mixed = mix(mix(mixed, i64x2.extract_lane(bytes, 0)), i64x2.extract_lane(bytes, 1));
  } while ((done += 16) < length);
  return <u32>mixed;
}

/** @inline */
function hashOf(table: Table, frame: usize, groupKeyLength: usize): u32 {
  if (!isSummarizing()) return hashBytes(table.seed, frame + FRAME_HEADER, groupKeyLength);
  let hash = table.seed;
  for (let i: u32 = 0, cell = namesOf(valueOf(frame)); i < nameCount; i++, cell = afterCell(cell))
    hash = hashBytes(hash, cell + CELL_HEADER, afterCell(cell) - cell - CELL_HEADER);
  return hash;
}

/** @inline */
function bucketAt(table: Table, position: u32): usize {
  return table.buckets + (position & table.mask) * BUCKET_SIZE;
}

/** @inline */
export function frameIn(table: Table, bucket: usize): usize {
  return addressOf(table) + (load<u32>(bucket) >> TAG_BITS);
}

/** The bucket that has the first `length` bytes of the frame's key, or else the empty one for them. @inline */
export function findBucket(table: Table, frame: usize, length: u32, hash: u32): usize {
  let position = hash >> TAG_BITS;
  while (true) {
    const bucket = bucketAt(table, position++);
    const word = load<u32>(bucket);
    if (!word) return bucket;
    if ((word ^ hash) & TAG_MASK) continue;
    const kept = frameIn(table, bucket);
    if (keyLength(kept) == length && sameBytes(kept + FRAME_HEADER, frame + FRAME_HEADER, length))
      return bucket;
  }
}

/** Whether a summary's names are the current record's, byte for byte. @inline */
function hasNamesOfRecord(summary: usize): bool {
  let cell = namesOf(valueOf(summary));
  for (let i: u32 = 0; i < nameCount; i++) {
    const name = field(keyCount + i);
    const length = name.end - name.start;
    if (load<u32>(cell) != (((<u32>length) << CELL_KIND_BITS) | name.kind)) return false;
    if (!sameBytes(cell + CELL_HEADER, name.start, length)) return false;
    cell += length + CELL_HEADER;
  }
  return true;
}

/** The summary that has the current record's names, or 0. @inline */
export function findByNames(table: Table, hash: u32): usize {
  let position = hash >> TAG_BITS;
  while (true) {
    const bucket = bucketAt(table, position++);
    const word = load<u32>(bucket);
    if (!word) return 0;
    if (!((word ^ hash) & TAG_MASK) && hasNamesOfRecord(frameIn(table, bucket))) {
      table.lookups++;
      table.hits++;
      return frameIn(table, bucket);
    }
  }
}

/** @inline */
function point(table: Table, bucket: usize, frame: usize, hash: u32): void {
  store<u32>(bucket, ((<u32>(frame - addressOf(table))) << TAG_BITS) | (hash & TAG_MASK));
}

/** @inline */
function freeBytes(table: Table): i64 {
  return <i64>table.buckets - <i64>table.framesEnd - PADDING;
}

/** Of several frames with one key, the last is the one that is folded into. */
function doubleBuckets(table: Table): void {
  clearBuckets(table, 2 * (table.mask + 1));
  for (let frame = addressOf(table) + TABLE_HEADER; frame < table.framesEnd; frame += frameSize(frame)) {
    const hash = hashOf(table, frame, keyLength(frame));
    point(table, findBucket(table, frame, keyLength(frame), hash), frame, hash);
  }
}

/** @inline */
export function hasRoomFor(table: Table, size: u64): bool {
  if (<i64>size <= freeBytes(table) && table.keys * 4 < table.mask * 3) return true;
  table.isFull = true;
  return false;
}

/** Points the bucket at the frame that has been put after the others. The buckets may then move. */
export function addEntry(table: Table, bucket: usize, hash: u32, end: usize, isNewKey: bool): void {
  point(table, bucket, table.framesEnd, hash);
  table.entrySize = min(<u32>(end - table.framesEnd), MAX_PREFETCHED);
  table.framesEnd = end;
  if (isNewKey) table.keys++;
  if (table.keys * 2 > table.mask && <i64>(table.end - table.buckets) <= freeBytes(table))
    doubleBuckets(table);
}

/** Starts a new entry for the frame's key. Any `outgrown` one stays, as a partial summary. Returns false if there is no room. */
function insert(table: Table, bucket: usize, frame: usize, hash: u32, outgrown: usize): bool {
  if (!hasRoomFor(table, isSummarizing() ? roomySize(frame, outgrown) : cutoffsSize(frame))) return false;
  const entry = table.framesEnd;
  const end = isSummarizing() ? putRoomySummary(entry, frame, outgrown) : putCutoffs(entry, frame);
  addEntry(table, bucket, hash, end, !outgrown);
  return true;
}

/** How much of a frame's key is looked up. @inline */
function lookupLength(frame: usize): u32 {
  return isSummarizing() ? keyLength(frame) : groupLength(frame);
}

/** Returns whether the sort can do without the frame. @inline */
function take(table: Table, frame: usize, hash: u32): bool {
  const bucket = findBucket(table, frame, lookupLength(frame), hash);
  const kept = load<u32>(bucket) ? frameIn(table, bucket) : 0;
  if (kept) table.hits++;
  if (isSummarizing())
    return (
      (kept != 0 && foldSummary(valueOf(kept), valueOf(frame))) || insert(table, bucket, frame, hash, kept)
    );
  if (kept) return missesCutoff(kept, frame);
  insert(table, bucket, frame, hash, 0);
  return false;
}

/** Loads the buckets of a list of hashes, and then the entries that they most likely lead to. */
export function prefetch(table: Table, hashes: usize, hashesEnd: usize): void {
  if (table.keys <= MOST_CACHED_KEYS) return;
  const buckets = table.buckets;
  const mask = table.mask;
  const last = table.entrySize - 1;
  const tagMask = i32x4.splat(TAG_MASK);
  let touched: u32 = 0;
  for (let at = hashes; at < hashesEnd; at += 4)
    touched += load<u32>(buckets + ((load<u32>(at) >> TAG_BITS) & mask) * BUCKET_SIZE);
  for (let at = hashes; at < hashesEnd; at += 4) {
    const home = buckets + ((load<u32>(at) >> TAG_BITS) & mask) * BUCKET_SIZE;
    const tags = v128.and(v128.xor(v128.load(home), v128.load32_splat(at)), tagMask);
    const likely = ctz(i32x4.bitmask(i32x4.eq(tags, i32x4.splat(0))) | 8);
    const entry = frameIn(table, home + likely * BUCKET_SIZE);
    touched += load<u8>(entry) + load<u8>(entry + (last >> 1)) + load<u8>(entry + last);
  }
  table.touched = touched;
}

/** Steps aside for a while if the table is full and nearly every key is new. @inline */
function judgeTrial(table: Table, lookups: u32): void {
  if ((table.lookups += lookups) < TRIAL_LOOKUPS) return;
  if (table.isFull && table.hits * LEAST_HIT_SHARE < table.lookups) table.blocksToRest = REST;
  table.lookups = table.hits = 0;
}

/** @inline */
function isLookedUp(frame: usize): bool {
  return !(isSummarizing() && isTally(frame));
}

/** Passes frames through the table. Those that the sort needs close up, and their end is returned. */
export function absorb(table: Table, start: usize, end: usize): usize {
  const address = addressOf(table);
  const hashes = address + HASHES;
  absorbedCount = 0;
  if (table.blocksToRest) {
    table.blocksToRest--;
    return end;
  }
  let out = start;
  while (start < end) {
    let blockEnd = start;
    let hashesEnd = hashes;
    for (; blockEnd < end && hashesEnd < address + TABLE_HEADER; blockEnd += frameSize(blockEnd)) {
      if (!isLookedUp(blockEnd)) continue;
      store<u32>(hashesEnd, hashOf(table, blockEnd, lookupLength(blockEnd)));
      hashesEnd += 4;
    }
    prefetch(table, hashes, hashesEnd);
    for (let hash = hashes, size: usize = 0; start < blockEnd; start += size) {
      size = frameSize(start);
      if (isLookedUp(start) && take(table, start, load<u32>((hash += 4) - 4))) absorbedCount++;
      else out = moveDown(out, start, size);
    }
    judgeTrial(table, <u32>(hashesEnd - hashes) / 4);
  }
  return out;
}
