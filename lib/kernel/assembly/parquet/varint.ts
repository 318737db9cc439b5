// Unsigned numbers of seven bits a byte, the lowest first.

import { byteAt, put } from '../bytes';

export let varint: u32 = 0;

/** Sets `varint`, and returns its end or 0. */
export function readVarint(at: usize, end: usize): usize {
  varint = 0;
  for (let shift = 0; at < end && shift < 35; shift += 7) {
    varint |= (byteAt(at) & 0x7f) << shift;
    if (byteAt(at++) < 0x80) return at;
  }
  return 0;
}

export function putVarint(out: usize, value: u32): usize {
  for (; value >= 0x80; value >>= 7) out = put(out, value | 0x80);
  return put(out, value);
}
