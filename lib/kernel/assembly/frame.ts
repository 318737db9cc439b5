import { FRAME_HEADER } from '../protocol';
import { compareBytes, loadBigEndian } from './bytes';

/** How many key bytes a prefix holds. */
export const PREFIX_BYTES: u32 = 7;

/** All ones when the value breaks ties between keys, as the whole line does in GNU sort. */
let valueMask: u32 = 0;

export function setValueBreaksTies(enabled: bool): void {
  valueMask = enabled ? u32.MAX_VALUE : 0;
}

/** @inline */
export function keyLength(frame: usize): u32 {
  return load<u32>(frame);
}

/** @inline */
export function valueLength(frame: usize): u32 {
  return load<u32>(frame, 4);
}

/** @inline */
export function frameSize(frame: usize): u32 {
  return FRAME_HEADER + keyLength(frame) + valueLength(frame);
}

/** @inline */
export function valueOf(frame: usize): usize {
  return frame + FRAME_HEADER + keyLength(frame);
}

/** Writes the header of a frame whose key and value are in place. @inline */
export function endFrame(frame: usize, keyEnd: usize, valueEnd: usize): usize {
  store<u32>(frame, keyEnd - frame - FRAME_HEADER);
  store<u32>(frame, valueEnd - keyEnd, 4);
  return valueEnd;
}

export let largestListed: u32 = 0;

/** Lists the address of each whole frame and then the end of the last, as far as there is room. Counts them all. */
export function listFrames(frame: usize, end: usize, list: usize, listEnd: usize): u32 {
  let count: u32 = 0;
  let largest: u32 = 0;
  for (; ; count++, list += 4) {
    if (list < listEnd) store<usize>(list, frame);
    if (end - frame < <usize>FRAME_HEADER) break;
    const size = frameSize(frame);
    if (<usize>size > end - frame) break;
    largest = max(largest, size);
    frame += size;
  }
  largestListed = largest;
  return count;
}

/** How many bytes after the header decide the frame's place. @inline */
export function sortLength(frame: usize): u32 {
  return keyLength(frame) + (valueLength(frame) & valueMask);
}

export function compareFrames(a: usize, b: usize): i32 {
  return compareBytes(a + FRAME_HEADER, sortLength(a), b + FRAME_HEADER, sortLength(b));
}

/** The last frame, if all are in order, and otherwise 0. */
export function lastIfSorted(frame: usize, end: usize): usize {
  if (frame == end) return 0;
  for (let next = frame + frameSize(frame); next < end; frame = next, next += frameSize(next))
    if (compareFrames(frame, next) > 0) return 0;
  return frame;
}

/**
 * The next bytes of a key as one number that orders as they do:
 *
 *     | seven key bytes, padded with zeros | how many bytes were left, up to 8 |
 *
 * The count puts a key before its own extension by zeros, and tells whether equal prefixes are
 * equal keys.
 * @inline
 */
export function prefixOf(key: usize, remaining: u32): u64 {
  const kept = (<u64>min(remaining, PREFIX_BYTES)) << 3;
  return (loadBigEndian(key) & ~(u64.MAX_VALUE >> kept)) | min(remaining, PREFIX_BYTES + 1);
}

/** @inline */
export function keyContinues(prefix: u64): bool {
  return <u8>prefix > <u8>PREFIX_BYTES;
}
