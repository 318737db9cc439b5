// Snappy's raw format: a length, and then literals and copies of earlier output.

import { byteAt, commonLength, copy, put, zero } from '../bytes';
import { putVarint } from './varint';

// The low two bits of a tag.
const LITERAL: u32 = 0;
const SHORT_COPY: u32 = 1;
const COPY: u32 = 2;

/** A longer literal has its length in the bytes after its tag. */
const MAX_TAGGED_LENGTH: u32 = 60;
const MAX_COPY: u32 = 64;
const LEAST_MATCH: u32 = 4;

/** No copy reaches into an earlier block, so a place fits sixteen bits. */
const BLOCK_SIZE: usize = 1 << 16;
const MAX_HASH_BITS: u32 = 14;

/** @inline */
function lowBytes(at: usize, count: u32): u32 {
  return load<u32>(at) & (u32.MAX_VALUE >> (32 - 8 * count));
}

/** The first element that the last call did not take. */
export let inflatedUpTo: usize = 0;

/**
 * Takes the elements after the length, up to one that is cut short, has no room, or copies from before `history`.
 * Returns the end of the output.
 */
export function inflateSnappy(at: usize, end: usize, history: usize, out: usize, outEnd: usize): usize {
  while (at < end) {
    const tag = byteAt(at);
    const kind = tag & 3;
    let length = <usize>(tag >> 2);
    let next = at + 1;
    if (kind == LITERAL) {
      if (<u32>length >= MAX_TAGGED_LENGTH) {
        const count = <u32>length - MAX_TAGGED_LENGTH + 1;
        length = lowBytes(next, count);
        if ((next += count) > end) break;
      }
      if (length >= end - next || length >= outEnd - out) break;
      out = copy(out, next, length + 1);
      at = next + length + 1;
      continue;
    }
    const count = kind + <u32>(kind == 3);
    const offset = <usize>(lowBytes(next, count) | (kind == SHORT_COPY ? (tag >> 5) << 8 : 0));
    length = kind == SHORT_COPY ? (length & 7) + <usize>LEAST_MATCH : length + 1;
    if ((next += count) > end || offset - 1 >= out - history || length > outEnd - out) break;
    const stop = out + length;
    if (offset >= 8) for (; out < stop; out += 8) store<u64>(out, load<u64>(out - offset));
    else for (; out < stop; out++) put(out, byteAt(out - offset));
    out = stop;
    at = next;
  }
  inflatedUpTo = at;
  return out;
}

/** @inline */
function putLiteral(out: usize, start: usize, end: usize): usize {
  if (start == end) return out;
  const last = <u32>(end - start - 1);
  if (last < MAX_TAGGED_LENGTH) return copy(put(out, last << 2), start, last + 1);
  const count = 1 + <u32>(last > 0xff);
  store<u16>(put(out, (MAX_TAGGED_LENGTH + count - 1) << 2), last);
  return copy(out + 1 + count, start, last + 1);
}

/** @inline */
function putCopy(out: usize, offset: u32, length: u32): usize {
  if (length < LEAST_MATCH + 8 && offset < 1 << 11)
    return put(put(out, SHORT_COPY | ((length - LEAST_MATCH) << 2) | ((offset >> 8) << 5)), offset);
  for (let part: u32 = 0; length; length -= part, out += 3) {
    part = min(length, MAX_COPY);
    store<u32>(out, COPY | ((part - 1) << 2) | (offset << 8));
  }
  return out;
}

/** @inline */
function slotOf(table: usize, word: u32, bits: u32): usize {
  return table + (((word * 0x9e3779b1) >> (32 - bits)) << 1);
}

function deflateBlock(start: usize, end: usize, out: usize, table: usize): usize {
  const bits = min<u32>(32 - clz(<u32>(end - start)), MAX_HASH_BITS);
  zero(table, table + (2 << bits));
  let literal = start;
  // The longer nothing has matched, the more bytes are passed over.
  let misses: u32 = 0;
  for (let at = start + 1; at + LEAST_MATCH <= end;) {
    const word = load<u32>(at);
    const slot = slotOf(table, word, bits);
    const earlier = start + load<u16>(slot);
    store<u16>(slot, at - start);
    if (load<u32>(earlier) != word) {
      at += 1 + (misses++ >> 5);
      continue;
    }
    const length =
      LEAST_MATCH + <u32>commonLength(earlier + LEAST_MATCH, at + LEAST_MATCH, end - at - LEAST_MATCH);
    out = putCopy(putLiteral(out, literal, at), <u32>(at - earlier), length);
    literal = at += length;
    store<u16>(slotOf(table, load<u32>(at - 1), bits), at - 1 - start);
    misses = 0;
  }
  return putLiteral(out, literal, end);
}

/** The output is at most a sixth and 32 bytes longer. `table` has SNAPPY_WORK bytes. */
export function deflateSnappy(at: usize, end: usize, out: usize, table: usize): usize {
  out = putVarint(out, <u32>(end - at));
  for (let next = at; at < end; at = next) {
    next = at + min(end - at, BLOCK_SIZE);
    out = deflateBlock(at, next, out, table);
  }
  return out;
}
