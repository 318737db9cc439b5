// Random orders. They depend only on a seed and the input, so no budget or thread can change them.

import { firstLanes, putBigEndian } from '../bytes';

/** 2^64 over the golden ratio: the step of SplitMix64. */
const STEP: u64 = 0x9e3779b97f4a7c15;

let seed: u64 = 0;

/** SplitMix64's finalizer. No two words give the same result. @inline */
function scramble(word: u64): u64 {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

/** Scrambled, so that neighbouring seeds have nothing in common. */
export function setSeed(newSeed: f64): void {
  seed = scramble(<u64>newSeed + STEP);
}

/** A row's rank in a shuffle. No two rows have the same. @inline */
export function randomRank(row: u64): u64 {
  return scramble(seed + row * STEP);
}

/** Writes the hash of the bytes at `out`, and nothing after it. */
export function putHash(out: usize, start: usize, end: usize): void {
  let hash = randomRank(end - start);
  for (; start < end; start += 16) {
    const bytes = v128.and(v128.load(start), firstLanes(end - start));
    hash = scramble(scramble(hash ^ i64x2.extract_lane(bytes, 0)) ^ i64x2.extract_lane(bytes, 1));
  }
  putBigEndian<u64>(out, hash);
}
