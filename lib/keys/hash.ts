// These hashes decide which partition a key is in, and so the order of output. They never change.

import { ByteWriter } from '../base/bytes.js';
import type { Codec } from './type.js';

/** FNV-1a, then MurmurHash3's finalizer so that the low bits are as good as the high ones. */
export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

const encoded = new ByteWriter();

export function hashOf<T>(codec: Codec<T>, value: T): number {
  if (codec.hash) return codec.hash(value);
  encoded.length = 0;
  codec.write(value, encoded);
  return hashBytes(encoded.bytes, 0, encoded.length);
}
