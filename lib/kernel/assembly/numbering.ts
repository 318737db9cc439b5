// Gives frames their numbers by arrival. A scan cannot, since its thread does not know how many came before.

import { NUMBER_SIZE } from '../protocol';
import { copy, putBigEndian } from './bytes';
import { endFrame, frameSize, valueOf } from './frame';
import { randomRank } from './keys/random';

/** Copies a frame, with a big-endian number put in at `at`. Returns the end. @inline */
function putWithNumber(out: usize, frame: usize, at: usize, number: u64): usize {
  return copy(putBigEndian<u64>(copy(out, frame, at - frame), number), at, frame + frameSize(frame) - at);
}

/** Copies the frames, each with its number at the start of its value. Returns the end. */
export function numberValues(frame: usize, end: usize, out: usize, first: f64): usize {
  for (let row = <u64>first; frame < end; frame += frameSize(frame)) {
    const keyEnd = out + valueOf(frame) - frame;
    out = endFrame(out, keyEnd, putWithNumber(out, frame, valueOf(frame), row++));
  }
  return out;
}

/** Copies the frames, each with a random rank before the last `tail` bytes of its key. Returns the end. */
export function rankKeys(frame: usize, end: usize, out: usize, first: f64, tail: u32): usize {
  for (let row = <u64>first; frame < end; frame += frameSize(frame)) {
    const keyEnd = out + valueOf(frame) - frame + NUMBER_SIZE;
    out = endFrame(out, keyEnd, putWithNumber(out, frame, valueOf(frame) - tail, randomRank(row++)));
  }
  return out;
}
