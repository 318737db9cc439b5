// The type of the values that are being read or written, and what has gone wrong with them.

import { Fault, Logical } from '../../parquet-protocol';

export let logical: i32 = Logical.Boolean;
/** In bytes. With 0, each value has its length before it. */
export let width: u32 = 0;
/** How many digits follow the point of a decimal, or of the seconds of a time. */
export let places = 0;
export let isUtc = false;

export let fault: i32 = Fault.None;

export function setValueType(meaning: i32, size: u32, scale: i32, hasZone: bool): void {
  logical = meaning;
  width = size;
  places = scale;
  isUtc = hasZone;
}

export function refuse(reason: i32): usize {
  fault = reason;
  return 0;
}

export function powerOfTen(exponent: i32): i64 {
  let power: i64 = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

/** The length of the PLAIN value at `at`, with any length before it. Returns 0 unless it ends by `end`. @inline */
export function sizeAt(at: usize, end: usize): usize {
  const size = width ? <u64>width : <u64>load<u32>(at) + 4;
  return size <= <u64>(end - at) ? <usize>size : 0;
}
