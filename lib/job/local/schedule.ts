// Divides a job's tasks among workers, and puts what they write back in the order of the tasks.

import { awaitedLater, type Deferred, deferred, type Wait } from '../../base/async.js';
import { MiB } from '../../base/options.js';
import type { Input } from '../inputs.js';
import type { Program } from '../../program/program.js';
import type { Split } from '../splits.js';
import type { PartitionGroup } from '../../program/partitions.js';

/** A combiner gains from seeing much at once. Otherwise, short combined splits share the work more evenly. */
const LONGEST_WITH_COMBINER = 64 * MiB;
const LONGEST = MiB;

/**
 * Neighbouring splits that a worker maps into one sort, with their task numbers. Each is still a task of
 * its own, so combining may follow the thread count without changing the output. A stream stands alone.
 */
export type CombinedSplit = { task: number; split: Split }[];

function sizeOf(split: Split): number {
  if ('stream' in split) return Infinity;
  return split.range ? split.range.end - split.range.start : split.size;
}

/** Such that every thread gets the same number of combined splits. */
export function combinedSize({ reduction }: Program, inputs: Input[], threads: number): number {
  if (!reduction) return 0;
  const perThread = inputs.reduce((total, input) => total + ('size' in input ? input.size : 0), 0) / threads;
  return (
    perThread / Math.max(1, Math.ceil(perThread / (reduction.combiner ? LONGEST_WITH_COMBINER : LONGEST)))
  );
}

export async function* combineSplits(
  splits: AsyncIterable<Split>,
  size: number,
): AsyncGenerator<CombinedSplit> {
  const combined: CombinedSplit = [];
  let task = 0;
  let filled = 0;
  for await (const split of splits) {
    if (combined.length > 0 && filled + sizeOf(split) / 2 >= size) {
      yield combined.splice(0);
      filled = 0;
    }
    combined.push({ task: task++, split });
    filled += sizeOf(split);
  }
  if (combined.length > 0) yield combined;
}

/** `groupWidth` partitions each, and the rest in the last. */
export function partitionGroups(partitions: number, groupWidth: number): PartitionGroup[] {
  return Array.from({ length: Math.ceil(partitions / groupWidth) }, (_, i) => ({
    from: i * groupWidth,
    to: Math.min(partitions, (i + 1) * groupWidth),
  }));
}

/** What one task writes and rejects. */
export interface TaskOutput {
  /** Runs `action` after all that earlier tasks do. The task need wait only once it holds too much. */
  add(size: number, action: () => Wait): Promise<void>;
  /** Settles when all of the task's actions are done. */
  end(): Promise<void>;
}

/** Puts what tasks write and reject in the order of the tasks, while they run side by side. */
export class OrderedOutput {
  readonly #allowance: number;
  readonly #run: AbortController;
  #last: Promise<void> = Promise.resolve();

  constructor(allowance: number, run: AbortController) {
    this.#allowance = allowance;
    this.#run = run;
  }

  next(): TaskOutput {
    const ended: Deferred<void> = deferred();
    let tail = this.#last;
    let held = 0;
    let acted = false;
    this.#last = ended.promise;
    return {
      add: async (size, action) => {
        acted = true;
        held += size;
        tail = awaitedLater(
          tail.then(async () => {
            this.#run.signal.throwIfAborted();
            await action();
            held -= size;
          }),
        );
        tail.catch((error: unknown) => this.#run.abort(error));
        if (held > this.#allowance) await tail;
      },
      async end() {
        tail.then(ended.resolve, ended.reject);
        if (acted) await tail;
      },
    };
  }
}
