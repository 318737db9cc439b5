import { FrameReader } from '../kernel/frames.js';
import { FrameBatch, partitionOf } from '../streams/batch.js';

/** Partitions `from` to `to - 1`. */
export interface Band {
  from: number;
  to: number;
}

/** `bandWidth` partitions each, and the rest in the last. */
export function bandsOf(partitions: number, bandWidth: number): Band[] {
  return Array.from({ length: Math.ceil(partitions / bandWidth) }, (_, i) => ({
    from: i * bandWidth,
    to: Math.min(partitions, (i + 1) * bandWidth),
  }));
}

/** Cuts a batch wherever its partition changes. */
export function* byPartition(batch: FrameBatch): Generator<[partition: number, records: FrameBatch]> {
  const { flow, frames } = batch;
  if (flow.partitions === 1 && batch.length > 0) return yield [0, batch];
  const frame = new FrameReader(frames);
  for (let more = frame.next(); more;) {
    const { start } = frame;
    const partition = partitionOf(flow, frame);
    let count = 1;
    while ((more = frame.next()) && partitionOf(flow, frame) === partition) count++;
    yield [
      partition,
      new FrameBatch(flow, frames.subarray(start, more ? frame.start : frames.length), count),
    ];
  }
}
