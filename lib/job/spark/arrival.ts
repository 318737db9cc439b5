// Spark's sort is not stable, so each key travels with its place in the order of arrival:
//
//     | partition | key | task: u32 | record: u64 |
//
// No key's encoding begins with another's, so the stamp decides only between equal keys.

import { FrameReader, FrameWriter } from '../../kernel/frames.js';

const STAMP_BYTES = 12;

function rekeyed(frames: Buffer, writeKey: (frame: FrameReader, out: FrameWriter) => void): FrameWriter {
  const out = new FrameWriter(2 * frames.length);
  for (const frame = new FrameReader(frames); frame.next();) {
    out.beginKey();
    writeKey(frame, out);
    out.beginValue();
    out.append(frames, frame.valueStart, frame.end);
    out.endFrame();
  }
  return out;
}

/** Takes one map task's frames, in their order. */
export function stamper(task: number): (frames: Buffer) => Buffer {
  let record = 0;
  return (frames) =>
    rekeyed(frames, ({ keyStart, valueStart }, out) => {
      out.append(frames, keyStart, valueStart);
      out.uint32(task);
      out.uint32(record / 2 ** 32);
      out.uint32(record++);
    }).written();
}

export function unstamped(frames: Buffer): FrameWriter {
  return rekeyed(frames, ({ keyStart, valueStart }, out) =>
    out.append(frames, keyStart, valueStart - STAMP_BYTES),
  );
}
