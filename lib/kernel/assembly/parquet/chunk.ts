// One column of a row group that is being written: its dictionary, its bounds, and the encoding of each page.

import { KEPT_BOUND, Order } from '../../parquet-protocol';
import { byteAt, compareBytes, copy, put, sameBytes, zero } from '../bytes';
import { packBits, putHybrid, widthOf } from './hybrid';

/** A page leaves the dictionary if a greater share of its values are new, since the row group then repeats too few. */
const MAX_NEW_SHARE: f64 = 0.9;

const SIGN: u64 = 1 << 63;

/** Its least and its greatest value follow it, and then its description, within CHUNK_SIZE. */
@unmanaged
class Chunk {
  order: i32;
  /** In bytes. With 0, each value has its length before it. */
  width: u32;
  isBoolean: bool;

  /** Whether pages may still use the dictionary. After one that does not, none does. */
  isOpen: bool;
  /** Each slot is `| address of an entry, or 0 | its index |`. At most half are used. */
  slots: usize;
  slotBits: u32;
  entries: u32;
  /** The entries, as PLAIN values. */
  values: usize;
  valuesEnd: usize;
  limit: usize;

  hasBounds: bool;
  leastLength: u32;
  greatestLength: u32;

  /** @inline */
  get least(): usize {
    return changetype<usize>(this) + 64;
  }

  /** @inline */
  get greatest(): usize {
    return this.least + 96;
  }

  /** With any length before it. @inline */
  sizeAt(at: usize): usize {
    return this.width ? this.width : load<u32>(at) + 4;
  }
}

/** Whether the last page has indexes in place of its values. */
export let isIndexed = false;

/** The dictionary lies from `slots` to `limit`, and has 2^`slotBits` slots. */
export function beginChunk(
  chunk: Chunk,
  order: i32,
  width: u32,
  isBoolean: bool,
  slots: usize,
  slotBits: u32,
  limit: usize,
): void {
  chunk.order = order;
  chunk.width = width;
  chunk.isBoolean = isBoolean;
  chunk.isOpen = !isBoolean;
  chunk.slots = slots;
  chunk.slotBits = slotBits;
  chunk.entries = 0;
  chunk.values = chunk.valuesEnd = slots + (8 << slotBits);
  chunk.limit = limit;
  chunk.hasBounds = false;
}

/** Gives the address of seven words: the dictionary's start, end and entries, and the start and end of each bound. Without bounds, the first is 0. */
export function describeChunk(chunk: Chunk): usize {
  const out = chunk.greatest + 96;
  store<usize>(out, chunk.values);
  store<usize>(out, chunk.valuesEnd, 4);
  store<u32>(out, chunk.entries, 8);
  store<usize>(out, chunk.hasBounds && chunk.order != Order.None ? chunk.least : 0, 12);
  store<usize>(out, chunk.least + chunk.leastLength, 16);
  store<usize>(out, chunk.greatest, 20);
  store<usize>(out, chunk.greatest + chunk.greatestLength, 24);
  return out;
}

/** A number as one without a sign that orders the same. @inline */
function rankOf(order: i32, at: usize, width: u32): u64 {
  const bits = load<u64>(at) << (64 - 8 * width);
  if (order == Order.Floating) return bits ^ ((<u64>((<i64>bits) >> 63)) | SIGN);
  return order == Order.Signed ? bits ^ SIGN : bits;
}

function isNotANumber(at: usize, width: u32): bool {
  return width == 8 ? isNaN(load<f64>(at)) : isNaN(load<f32>(at));
}

function widenNumbers(chunk: Chunk, at: usize, end: usize): void {
  const order = chunk.order;
  const width = chunk.width;
  let least = chunk.hasBounds ? chunk.least : at;
  let greatest = chunk.hasBounds ? chunk.greatest : at;
  for (let low = rankOf(order, least, width), high = rankOf(order, greatest, width); at < end; at += width) {
    const rank = rankOf(order, at, width);
    if (rank < low) low = rankOf(order, (least = at), width);
    if (rank > high) high = rankOf(order, (greatest = at), width);
  }
  // NaN ranks beyond the infinities. Readers differ on where it lies, so no bounds would be true for all of them.
  if (order == Order.Floating && (isNotANumber(least, width) || isNotANumber(greatest, width)))
    chunk.order = Order.None;
  store<u64>(chunk.least, load<u64>(least));
  store<u64>(chunk.greatest, load<u64>(greatest));
  chunk.leastLength = chunk.greatestLength = width;
}

/** @inline */
function isBefore(order: i32, a: usize, aLength: u32, b: usize, bLength: u32): bool {
  if (order == Order.SignedBytes && (byteAt(a) ^ byteAt(b)) >= 0x80) return byteAt(a) >= 0x80;
  return compareBytes(a, aLength, b, bLength) < 0;
}

function widenBytes(chunk: Chunk, at: usize, end: usize): void {
  const order = chunk.order;
  const prefix: usize = chunk.width ? 0 : 4;
  for (let next = at, isFirst = !chunk.hasBounds; at < end; at = next, isFirst = false) {
    next = at + chunk.sizeAt(at);
    const value = at + prefix;
    const length = min<u32>(<u32>(next - value), KEPT_BOUND);
    if (isFirst || isBefore(order, value, length, chunk.least, chunk.leastLength))
      copy(chunk.least, value, (chunk.leastLength = length));
    if (isFirst || isBefore(order, chunk.greatest, chunk.greatestLength, value, length))
      copy(chunk.greatest, value, (chunk.greatestLength = length));
  }
}

function widenBounds(chunk: Chunk, start: usize, end: usize): void {
  if (chunk.order == Order.None || start == end) return;
  if (chunk.order < Order.Bytes) widenNumbers(chunk, start, end);
  else widenBytes(chunk, start, end);
  chunk.hasBounds = true;
}

/** @inline */
function hashOf(at: usize, size: usize): u64 {
  const multiplier: u64 = 0x9e3779b97f4a7c15;
  let hash: u64 = 0;
  for (; size > 8; at += 8, size -= 8) hash = rotl((hash ^ load<u64>(at)) * multiplier, 29);
  hash = (hash ^ (load<u64>(at) & (u64.MAX_VALUE >> (64 - 8 * size)))) * multiplier;
  return (hash ^ (hash >> 32)) * multiplier;
}

/** Writes the index of each value, and adds the new ones. Returns the end, or 0 if the dictionary is full. */
function putIndexes(chunk: Chunk, at: usize, end: usize, out: usize): usize {
  const mask: u32 = (1 << chunk.slotBits) - 1;
  if (!chunk.entries) zero(chunk.slots, chunk.values);
  for (let size: usize = 0; at < end; at += size, out += 4) {
    size = chunk.sizeAt(at);
    let number = <u32>(hashOf(at, size) >> (64 - chunk.slotBits));
    let slot = chunk.slots + 8 * number;
    while (load<usize>(slot) && !sameBytes(load<usize>(slot), at, size))
      slot = chunk.slots + 8 * (number = (number + 1) & mask);
    if (!load<usize>(slot)) {
      if (chunk.entries > mask >> 1 || size > chunk.limit - chunk.valuesEnd) return 0;
      store<usize>(slot, chunk.valuesEnd);
      store<u32>(slot, chunk.entries++, 4);
      chunk.valuesEnd = copy(chunk.valuesEnd, at, size);
    }
    store<u32>(out, load<u32>(slot, 4));
  }
  return out;
}

/** Returns the end of the indexes or, having closed the dictionary as it was, 0. */
function putIndexed(chunk: Chunk, start: usize, end: usize, work: usize, out: usize): usize {
  const entries = chunk.entries;
  const added = chunk.valuesEnd;
  const indexesEnd = putIndexes(chunk, start, end, work);
  if (indexesEnd && <f64>(chunk.entries - entries) <= MAX_NEW_SHARE * <f64>((indexesEnd - work) / 4)) {
    const width = max<u32>(1, widthOf(chunk.entries - 1));
    widenBounds(chunk, added, chunk.valuesEnd);
    return putHybrid<u32>(put(out, width), work, indexesEnd, width);
  }
  chunk.entries = entries;
  chunk.valuesEnd = added;
  chunk.isOpen = false;
  return 0;
}

/**
 * Writes a page's PLAIN values as they are to be stored, which takes at most two bits more for each, and 64 bytes.
 * `work` has a word for each.
 */
export function encodeValues(chunk: Chunk, start: usize, end: usize, work: usize, out: usize): usize {
  const indexedEnd = chunk.isOpen && start < end ? putIndexed(chunk, start, end, work, out) : 0;
  isIndexed = indexedEnd != 0;
  if (isIndexed) return indexedEnd;
  widenBounds(chunk, start, end);
  return chunk.isBoolean ? packBits<u8>(out, start, end, 1) : copy(out, start, end - start);
}
