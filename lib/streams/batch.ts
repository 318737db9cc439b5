import { show, type SpillwayError, usageError } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import { KiB } from '../base/options.js';
import { FrameReader } from '../kernel/frames.js';
import { PARTITION_BYTES } from '../keys/partitioner.js';
import type { Schema } from '../keys/schema.js';

/** A batch is passed on once it is this large. */
export const BATCH_SIZE = 64 * KiB;

/** What travels with records from stage to stage. */
export interface Flow {
  schema: Schema;
  partitions: number;
  monitor: Monitor;
  /** Whether the records have been merged into order. */
  sorted: boolean;
}

/** How many bytes precede the key itself in a frame's key. */
export function keyOffset({ partitions }: Flow): number {
  return partitions > 1 ? PARTITION_BYTES : 0;
}

export function partitionOf(flow: Flow, frame: FrameReader): number {
  return flow.partitions > 1 ? frame.view.getUint16(frame.keyStart) : 0;
}

export interface BatchRecord<K, V> {
  key: K;
  value: V;
  partition: number;
}

/** Serialized records, as they flow between map and reduce. Iterate it to look inside. */
export interface Batch<K = unknown, V = unknown> extends Iterable<BatchRecord<K, V>> {
  /** How many records it has. A stream without records has one empty batch. */
  readonly length: number;
}

export class FrameBatch implements Batch {
  readonly flow: Flow;
  readonly frames: Buffer;
  readonly length: number;
  /** Between a job's map and its combiner, numbers are not encoded. The frames then hold only the keys. */
  readonly values: readonly unknown[] | undefined;

  constructor(flow: Flow, frames: Buffer, length: number, values?: readonly unknown[]) {
    this.values = values;
    this.flow = flow;
    this.frames = frames;
    this.length = length;
  }

  *[Symbol.iterator](): Iterator<BatchRecord<unknown, unknown>> {
    const { key, value } = this.flow.schema;
    for (const frame = new FrameReader(this.frames).cuttingText(); frame.next();) {
      yield {
        key: key.codec.read(frame.from(frame.keyStart + keyOffset(this.flow))),
        value: value.codec.read(frame.from(frame.valueStart)),
        partition: partitionOf(this.flow, frame),
      };
    }
  }
}

export function wrongChunk(stage: string, expected: string, chunk: unknown): SpillwayError {
  const got =
    chunk instanceof FrameBatch
      ? `a batch of ${chunk.flow.sorted ? 'merged' : 'unsorted'} records`
      : show(chunk);
  return usageError(`${stage} expects ${expected} before it, but got ${got}`);
}

/** Checks that a stage's chunks are batches, and all of one kind. */
export class BatchInlet {
  /** The first batch's, with the stage's own monitor if it has one. */
  flow: Flow | undefined;
  readonly #stage: string;
  readonly #expected: string;
  readonly #monitor: Monitor | undefined;

  constructor(stage: string, expected: string, monitor: Monitor | undefined) {
    this.#stage = stage;
    this.#expected = expected;
    this.#monitor = monitor;
  }

  accept(chunk: unknown): Flow {
    if (!(chunk instanceof FrameBatch)) throw wrongChunk(this.#stage, this.#expected, chunk);
    const flow = (this.flow ??= { ...chunk.flow, monitor: this.#monitor ?? chunk.flow.monitor });
    if (chunk.flow.schema !== flow.schema || chunk.flow.partitions !== flow.partitions) {
      throw usageError(`${this.#stage} got batches that differ in their schema or their partitions`);
    }
    return flow;
  }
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
