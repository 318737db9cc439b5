// Writes sorted frames in the layout that the next stage wants. No layout is longer than the frame.

import { FRAME_HEADER, Layout } from '../protocol';
import { atMost, copy } from './bytes';
import { endFrame, frameSize, keyLength, valueLength } from './frame';

let layout: i32 = Layout.Frames;
let separator: u64 = 0;
let separatorLength: u32 = 0;

/** The separator is up to eight bytes, little-endian. */
export function setLayout(newLayout: i32, newSeparator: u64, newSeparatorLength: u32): void {
  layout = newLayout;
  separator = newSeparator;
  separatorLength = newSeparatorLength;
}

/**
 * Encodes a line so that byte order is descending order, at the cost of one byte. A line never holds
 * its terminator, so the bytes below that move up by one and leave zero free to end the line.
 */
export function putReversedLine(out: usize, start: usize, length: usize, terminator: u32): usize {
  for (let done: usize = 0; done < length; done += 16) {
    const bytes = v128.load(start + done);
    v128.store(out + done, v128.not(i8x16.sub(bytes, atMost(bytes, terminator))));
  }
  store<u8>(out + length, 0xff);
  return out + length + 1;
}

function putRestoredLine(out: usize, start: usize, length: usize, terminator: u32): usize {
  for (let done: usize = 0; done < length; done += 16) {
    const bytes = v128.not(v128.load(start + done));
    v128.store(out + done, i8x16.add(bytes, atMost(bytes, terminator)));
  }
  return out + length;
}

/** Where the value of a frame without a key goes, if it is written in the layout at `out`. @inline */
export function beginRow(out: usize): usize {
  return layout == Layout.Frames ? out + FRAME_HEADER : out;
}

/** @inline */
export function endRow(out: usize, end: usize): usize {
  return layout == Layout.Frames ? endFrame(out, out + FRAME_HEADER, end) : putSeparator(end);
}

/** @inline */
export function putSeparator(out: usize): usize {
  store<u64>(out, separator);
  return out + separatorLength;
}

/** @inline */
export function emit(out: usize, frame: usize): usize {
  if (layout == Layout.Frames) return copy(out, frame, frameSize(frame));
  const value = frame + FRAME_HEADER + keyLength(frame);
  const end =
    layout == Layout.Values
      ? copy(out, value, valueLength(frame))
      : putRestoredLine(out, value, valueLength(frame) - 1, <u8>separator);
  return putSeparator(end);
}

export function emitAll(out: usize, start: usize, end: usize): usize {
  if (layout == Layout.Frames) return copy(out, start, end - start);
  for (let frame = start; frame < end; frame += frameSize(frame)) out = emit(out, frame);
  return out;
}
