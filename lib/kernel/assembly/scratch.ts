// The free space of a scan. Frames grow up into it; one record's temporary bytes grow down.

import { PADDING, Problem } from '../protocol';

let floor: usize = 0;
let ceiling: usize = 0;

/** STRUCTURE_SIZE bytes for what a scanner finds out about a block. With 0, it reads each record with care. */
export let structure: usize = 0;
/** How many records the scan has read by their structure. */
export let fastRecords: u32 = 0;

export function setStructure(start: usize): void {
  structure = start;
  fastRecords = 0;
}

/** @inline */
export function countFastRecord(): void {
  fastRecords++;
}

/** Why the current record failed. Functions that return an address return 0 after setting it. */
export let problem: i32 = Problem.None;

/** @inline */
export function fail(reason: i32): usize {
  problem = reason;
  return 0;
}

/** @inline */
export function resetSpace(start: usize, end: usize): void {
  floor = start;
  ceiling = end;
}

/** Claims `size` bytes of output from `out` on, if they fit. @inline */
export function claim(out: usize, size: u64): bool {
  const end = <u64>out + size + PADDING;
  if (end > <u64>ceiling) return <bool>fail(Problem.NoRoom);
  floor = <usize>end;
  return true;
}

/** Temporary bytes, which last until the next record. */
export function borrow(size: u64): usize {
  if (<u64>floor + size + PADDING > <u64>ceiling) return fail(Problem.NoRoom);
  ceiling -= <usize>size + PADDING;
  return ceiling;
}
