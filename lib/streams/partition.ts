import type { Transform } from 'node:stream';
import { optionError, show, usageError } from '../base/errors.js';
import { checkInteger, checkOptions } from '../base/options.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import {
  type Assign,
  assigner,
  MAX_PARTITIONS,
  PARTITION_BYTES,
  type Partitioner,
} from '../keys/partitioner.js';
import { BatchInlet, type Flow, FrameBatch, keyOffset } from './batch.js';
import { Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';

export interface PartitionOptions<K = never> extends StageOptions {
  /** 1 by default, or one more than a range has cuts. At most 65,536. */
  partitions?: number | undefined;
  /** `'hash'` by default. */
  partitioner?: Partitioner<K> | undefined;
}

/** Checks the options, and gives the number of partitions that they ask for. */
export function partitionCount({ partitions, partitioner = 'hash' }: PartitionOptions): number {
  if (partitioner === 'hash' || typeof partitioner === 'function')
    return checkInteger('partitions', partitions ?? 1, 1, MAX_PARTITIONS);
  if (!Array.isArray(partitioner?.range)) {
    throw optionError(
      `partitioner must be 'hash', { range: [...] } or a function, but is ${show(partitioner)}`,
    );
  }
  checkOptions('a range partitioner', partitioner, ['range']);
  const ranges = partitioner.range.length + 1;
  if ((partitions ?? ranges) !== ranges)
    throw optionError(`${partitions} partitions need a range of ${partitions! - 1} cuts, not ${ranges - 1}`);
  return checkInteger('partitions', ranges, 1, MAX_PARTITIONS);
}

function partitioned(batch: FrameBatch, assign: Assign): Buffer {
  const out = new FrameWriter(batch.frames.length + batch.length * PARTITION_BYTES);
  for (const frame = new FrameReader(batch.frames); frame.next();) {
    out.beginKey();
    const at = out.advance(PARTITION_BYTES);
    out.view.setUint16(at, assign(frame.from(frame.keyStart)));
    out.append(frame.bytes, frame.keyStart, frame.valueStart);
    out.beginValue();
    out.append(frame.bytes, frame.valueStart, frame.end);
    out.endFrame();
  }
  return out.take();
}

export function partitionStep(options: PartitionOptions, next: Step<FrameBatch>): Step<FrameBatch> {
  const partitions = partitionCount(options);
  const inlet = new BatchInlet('partitionStream', 'mapStream', options.monitor);
  let flow: Flow | undefined;
  let assign: Assign | undefined;
  return {
    push(batch) {
      const incoming = inlet.accept(batch);
      if (keyOffset(incoming) > 0)
        throw usageError(
          'partitionStream expects mapStream before it, but the records are already partitioned',
        );
      flow ??= { ...incoming, partitions, sorted: false };
      flow.monitor.counters.partitionIn += batch.length;
      if (partitions > 1) assign ??= assigner(flow.schema, options.partitioner ?? 'hash', partitions);
      const frames = assign ? partitioned(batch, assign) : batch.frames;
      flow.monitor.counters.partitionOut += batch.length;
      return next.push(new FrameBatch(flow, frames, batch.length, batch.values));
    },
    end: () => next.end(),
    abort: (reason) => next.abort(reason),
  };
}

/** Batches in, the same records out, each with its partition. Without this stage there is one partition. */
export function partitionStream<K = never>(options: PartitionOptions<K> = {}): Transform {
  checkOptions('partitionStream', options, [...STAGE_OPTIONS, 'partitions', 'partitioner']);
  return new Stage<FrameBatch, FrameBatch>('batches', 'batches', options, (next) =>
    partitionStep(options, next),
  );
}
