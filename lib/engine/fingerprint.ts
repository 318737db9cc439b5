// A key's fingerprint is three words. A short key is all in them, so a lookup need not follow a pointer:
//
//     short   | length: u8 | up to 11 bytes of key, padded with zeros |
//     long    | ff | length: u24 | hash: u32 | the table's own |

import type { FrameReader } from '../kernel/frames.js';
import { FRAME_HEADER } from '../kernel/protocol.js';

const SHORT_KEY = 11;
const LONG = 0xff;

/** For each length of a short key, the bits of each word that it fills. */
const MASKS = new Int32Array(3 * (SHORT_KEY + 1));
for (let length = 0; length <= SHORT_KEY; length++)
  new Uint8Array(MASKS.buffer, 12 * length + 1, length).fill(0xff);

/** Input cannot be made to collide if the hash is not known. The result does not depend on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** Holds a key that lies too near the end of its buffer for whole words to be read. */
const spare = new DataView(new ArrayBuffer(SHORT_KEY + 1));

function mix(hash: number, word: number): number {
  hash = Math.imul(hash ^ word, 0x9e3779b1);
  return hash ^ (hash >>> 15);
}

/** Each word of a long key, of which the last may overlap the one before it. */
function hashOfLong(view: DataView, start: number, end: number): number {
  let hash = SEED;
  for (let at = start; at + 4 < end; at += 4) hash = mix(hash, view.getInt32(at, true));
  return mix(hash, view.getInt32(end - 4, true));
}

export function writeFingerprint(
  { bytes, view, keyStart, valueStart }: FrameReader,
  fingerprints: Int32Array,
  at: number,
): void {
  const length = valueStart - keyStart;
  if (length > SHORT_KEY) {
    fingerprints[at] = (length << 8) | LONG;
    fingerprints[at + 1] = hashOfLong(view, keyStart, valueStart);
    return;
  }
  let from = keyStart - 1;
  if (keyStart + SHORT_KEY > bytes.length) {
    for (let i = 0; i < length; i++) spare.setUint8(1 + i, bytes[keyStart + i]);
    view = spare;
    from = 0;
  }
  fingerprints[at] = (view.getInt32(from, true) & MASKS[3 * length]) | length;
  fingerprints[at + 1] = view.getInt32(from + 4, true) & MASKS[3 * length + 1];
  fingerprints[at + 2] = view.getInt32(from + 8, true) & MASKS[3 * length + 2];
}

export function isLong(fingerprints: Int32Array, at: number): boolean {
  return (fingerprints[at] & 0xff) === LONG;
}

export function hashOfFingerprint(fingerprints: Int32Array, at: number): number {
  return mix(
    mix(
      mix(mix(SEED, fingerprints[at]), fingerprints[at + 1]),
      isLong(fingerprints, at) ? 0 : fingerprints[at + 2],
    ),
    0,
  );
}

/** Whether the reader's key, which is long, is that of the frame at `other`. */
export function sameLongKey(
  { view, keyStart, valueStart }: FrameReader,
  others: DataView,
  other: number,
): boolean {
  if (others.getUint32(other, true) !== valueStart - keyStart) return false;
  const shift = other + FRAME_HEADER - keyStart;
  for (let at = keyStart; at + 4 < valueStart; at += 4)
    if (view.getInt32(at, true) !== others.getInt32(at + shift, true)) return false;
  return view.getInt32(valueStart - 4, true) === others.getInt32(valueStart - 4 + shift, true);
}
