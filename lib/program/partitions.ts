// The partitions of a run: how many there are, and a reduce task for each.

import { optionError } from '../base/errors.js';
import { assigner } from '../keys/partitioner.js';
import { byPartition, type Flow, FrameBatch } from '../streams/batch.js';
import { narrowing } from '../streams/combine.js';
import { partitionCount } from '../streams/partition.js';
import type { Step } from '../streams/stage.js';
import type { Program, Reduction, TaskScope } from './program.js';

/** Partitions `from` to `to - 1`. */
export interface PartitionGroup {
  from: number;
  to: number;
}

/** Parts are opened one after another, in order. */
export interface Parts {
  /** Takes the number of a map task, or of a partition. */
  open(phase: 'map' | 'reduce', number: number): Step<unknown>;
  /** Follows the last part. */
  end(): Promise<void>;
  abort(reason: unknown): void;
}

export interface PartitionRequest {
  /** 1 by default, and at most 65,536. */
  partitions?: number | undefined;
  /** Gives each partition a range of keys, balanced by a sample, so that the parts in order are sorted. */
  totalOrder?: boolean | undefined;
}

export function partitionsOf({ reduction }: Program, { partitions, totalOrder }: PartitionRequest): number {
  if (!reduction) {
    if (!totalOrder && (partitions ?? 1) === 1) return 1;
    throw optionError(
      'a job without reduce has no partitions and no order; it writes one part for each split',
    );
  }
  const { schema, partitioner = 'hash' } = reduction;
  if (totalOrder && partitioner !== 'hash')
    throw optionError(
      "a total order chooses the partitions itself; leave it out, or remove the job's partitioner",
    );
  const count = partitionCount({ partitions, partitioner });
  if (count > 1 && !totalOrder) assigner(schema, partitioner, count);
  return count;
}

/** Runs a reduce task for each partition of the group, also for those without records. */
export function reducingPartitions(
  reduction: Reduction,
  scope: TaskScope & { run: AbortController; flow: Flow },
  { from, to }: PartitionGroup,
  parts: Parts,
): Step<FrameBatch> {
  let partition = from - 1;
  let reducer: Step<FrameBatch> | undefined;
  async function moveTo(wanted: number): Promise<void> {
    while (partition < wanted) {
      await reducer?.end();
      scope.run.signal.throwIfAborted();
      reducer =
        ++partition < to
          ? reduction.reduce({ ...scope, partition }, parts.open('reduce', partition))
          : undefined;
    }
  }
  return narrowing(reduction.combiner?.(scope.flow), {
    async push(batch) {
      for (const [number, records] of byPartition(batch)) {
        await moveTo(number);
        await reducer!.push(records);
      }
    },
    end: () => moveTo(to).then(() => parts.end()),
    abort(reason) {
      parts.abort(reason);
      reducer?.abort(reason);
    },
  });
}
