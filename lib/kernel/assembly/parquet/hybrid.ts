// Parquet's hybrid of runs and bit packing, in which levels and the indexes of a dictionary are stored.

import { commonLength } from '../bytes';
import { putVarint, readVarint, varint } from './varint';

/** What a stream gives past its end. No level or index is so large. */
export const ENDED: u32 = u32.MAX_VALUE;

const GROUP: u32 = 8;

/** @inline */
export function widthOf(greatest: u32): u32 {
  return 32 - clz(greatest);
}

@unmanaged
export class Hybrid {
  /** The address of the next packed value, in bits. */
  bit: u64;
  at: usize;
  end: usize;
  width: u32;
  /** How many values the current run still has. */
  left: u32;
  /** A run of one value has neither a mask nor a step, and a packed run has no value. */
  value: u32;
  mask: u32;
  step: u32;

  begin(start: usize, end: usize, width: u32): void {
    this.at = start;
    this.end = end;
    this.width = width;
    this.left = 0;
  }

  /** As `begin`, for levels. Where there is only the level 0, none are stored. */
  beginLevels(start: usize, end: usize, greatest: u32): void {
    this.begin(start, end, widthOf(greatest));
    if (!greatest) this.repeat(0, u32.MAX_VALUE);
  }

  repeat(value: u32, count: u32): void {
    this.left = count;
    this.value = value;
    this.mask = this.step = 0;
    this.bit = 0;
  }

  /** Some writers leave out the padding of the last group. */
  unpack(groups: u32): void {
    const width = <u64>this.width;
    const size = min(groups * width, <u64>(this.end - this.at));
    this.left = <u32>min<u64>(width ? (8 * size) / width : <u64>groups * GROUP, u32.MAX_VALUE);
    this.value = 0;
    this.mask = <u32>(((<u64>1) << width) - 1);
    this.step = this.width;
    this.bit = 8 * <u64>this.at;
    this.at += <usize>size;
  }

  nextRun(): bool {
    while (!this.left) {
      const at = readVarint(this.at, this.end);
      if (!at) return false;
      this.at = at;
      if (varint & 1) {
        this.unpack(varint >> 1);
        continue;
      }
      const size = (this.width + 7) >> 3;
      if (<usize>size > this.end - at) return false;
      this.repeat(<u32>(load<u64>(at) & (((<u64>1) << (8 * size)) - 1)), varint >> 1);
      this.at += size;
    }
    return true;
  }

  /** @inline */
  current(): u32 {
    if (!this.left && !this.nextRun()) return ENDED;
    const bit = this.bit;
    return this.value | ((<u32>(load<u64>(<usize>(bit >> 3)) >> (bit & 7))) & this.mask);
  }

  /** @inline */
  advance(): void {
    this.left--;
    this.bit += this.step;
  }
}

/** The last byte is filled with zeros. */
export function packBits<T>(out: usize, at: usize, end: usize, width: u32): usize {
  let bits: u64 = 0;
  let count: u32 = 0;
  for (; at < end; at += sizeof<T>()) {
    bits |= (<u64>load<T>(at)) << count;
    if ((count += width) < 32) continue;
    store<u32>(out, <u32>bits);
    out += 4;
    bits >>= 32;
    count -= 32;
  }
  store<u32>(out, <u32>bits);
  return out + ((count + 7) >> 3);
}

/** How many values from `at` on are equal, as far as `end`. @inline */
function runAt<T>(at: usize, end: usize): u32 {
  return 1 + <u32>(commonLength(at, at + sizeof<T>(), end - at - sizeof<T>()) / sizeof<T>());
}

/** It takes at most `width + 2` bits a value, and `width + 16` bytes more. */
export function putHybrid<T>(out: usize, at: usize, end: usize, width: u32): usize {
  const groupSize = GROUP * sizeof<T>();
  while (at < end) {
    const run = runAt<T>(at, end);
    if (run >= GROUP || at + run * sizeof<T>() == end) {
      out = putVarint(out, run << 1);
      store<u32>(out, <u32>load<T>(at));
      out += (width + 7) >> 3;
      at += run * sizeof<T>();
      continue;
    }
    // Only a run of several groups saves more than the headers around it cost.
    let stop = at + groupSize;
    while (stop < end && runAt<T>(stop, min(end, stop + 3 * groupSize)) < 3 * GROUP) stop += groupSize;
    const groups = <u32>((stop - at) / groupSize);
    out = putVarint(out, (groups << 1) | 1);
    const packedEnd = packBits<T>(out, at, min(stop, end), width);
    out += groups * width;
    if (packedEnd < out) memory.fill(packedEnd, 0, out - packedEnd);
    at = stop;
  }
  return out;
}

/** Writes levels of one byte each as a page of version 1 has them, after their length. */
export function putLevels(out: usize, start: usize, end: usize, greatest: u32): usize {
  const stop = putHybrid<u8>(out + 4, start, end, widthOf(greatest));
  store<u32>(out, stop - out - 4);
  return stop;
}
