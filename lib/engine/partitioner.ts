// Decides whether a sort partitions its frames, and so sorts each only once. The first segments are sorted, and the
// largest gives splitters, which the next segment puts to the test. Whatever is not partitioned becomes sorted runs:
// all of an input that fails the test, and the rest of one that outgrows a partition.

import type { Lent } from '../kernel/heap.js';
import { MAX_PARTITIONS, SPLITTER_SIZE } from '../kernel/protocol.js';
import {
  type Arranged,
  type Arrangement,
  type Partitions,
  sizeOf,
  sortOutputSize,
  sortWorkSize,
  type Span,
} from '../kernel/tasks.js';
import { dividedWork } from './combiner.js';
import { loadOf, maxLoad, maxPieces, PartitionedRun } from './partitioned-run.js';
import { LEAST_SHRINKAGE, type RunBuilder } from './run-builder.js';
import type { Run } from './runs.js';
import type { Workspace } from './workspace.js';

/** With these, the largest of a thousand partitions is about twice the mean. */
const SAMPLES_PER_PARTITION = 16;

/** A partition of this share of a segment is sorted within the processor's own cache. */
const PARTITION_SHARE = 1 / 16;

/** For an input of unknown size: how many times its share of the frames a partition may get. */
const MAX_SKEW = 8;

export class Partitioner {
  /** For the tasks that start from now on. */
  readonly arrangement: Arrangement;
  /** About how many bytes of frames there will be in all, if that is known. */
  expectedBytes: number | undefined;
  readonly #space: Workspace;
  readonly #builder: RunBuilder;
  /** Copies of the first segments, until the decision. */
  #samples: Arranged[] | undefined;
  #sampledBytes = 0;
  #run: PartitionedRun | undefined;
  #splitters: Span | undefined;

  constructor(space: Workspace, builder: RunBuilder) {
    const [reduction, rest] = dividedWork(space, builder.combiner);
    this.#space = space;
    this.#builder = builder;
    this.arrangement = { reduction };
    // Folds and limits need sorted runs to work on, and a partition's blocks are too short to deflate.
    const needsRuns = rest?.createFold !== undefined || rest?.limit !== undefined || space.store.compresses;
    if (space.sorter.inKernel && !needsRuns) this.#samples = [];
  }

  /** Takes the segments in order of arrival, each arranged as `arrangement` was when its task began. */
  async add(segment: Lent<Arranged>): Promise<void> {
    if (segment.count === 0) return;
    if (this.#samples && this.#sampledBytes + sizeOf(segment) <= this.#space.budget.segment)
      return this.#sample(segment);
    if (this.#samples) await this.#decide(segment);
    if (this.#run) {
      const partitions = segment.partitions ?? this.#partitionsOf(segment);
      if (this.#run.hasRoomFor(partitions)) return this.#run.add(segment, partitions, this.#builder.room);
      // Pieces in memory become runs there, so that input which fits never touches the disk.
      const held = this.#run.isSpilled ? [] : this.#run.takePieces();
      this.#endRun();
      for (const piece of held) {
        await this.#sortAfterAll({ ...piece.region, count: piece.count, largestFrame: piece.largestFrame });
        piece.release();
      }
    }
    await (segment.partitions ? this.#sortAfterAll(segment) : this.#builder.add(segment));
  }

  async finish(): Promise<Run[]> {
    await this.#passOnSamples();
    this.#endRun();
    if (this.#splitters) this.#space.kernel.heap.free(this.#splitters);
    return this.#builder.finish();
  }

  #sample(segment: Arranged): void {
    const { kernel } = this.#space;
    const { count, largestFrame, last } = segment;
    const copy = kernel.store(kernel.heap.slice(segment));
    this.#samples!.push({
      ...copy,
      count,
      largestFrame,
      last: last && last - segment.start + copy.start,
    });
    this.#sampledBytes += sizeOf(copy);
  }

  async #decide(trial: Arranged): Promise<void> {
    const { kernel, budget } = this.#space;
    const [sample] = this.#samples!.toSorted((a, b) => b.count - a.count);
    const wanted = (this.expectedBytes ?? Infinity) / (PARTITION_SHARE * budget.segment);
    const most = Math.min(MAX_PARTITIONS, (sample?.count ?? 0) / SAMPLES_PER_PARTITION, 2 * wanted);
    // A reduction that finds much to drop does better on runs, which it shrinks again at each merge.
    const shrinks = trial.count + (trial.dropped ?? 0) >= LEAST_SHRINKAGE * trial.count;
    if (most >= 2 && !shrinks && !trial.last) {
      const count = 2 ** Math.floor(Math.log2(most));
      this.#splitters = kernel.heap.allocate(count * SPLITTER_SIZE);
      this.arrangement.splitters = { start: this.#splitters.start, count };
      kernel.local.sorting.pickSplitters(this.arrangement.splitters, sample);
      if (this.#willFit(trial)) this.#run = new PartitionedRun(this.#space, count);
      else this.arrangement.splitters = undefined;
    }
    await this.#passOnSamples();
  }

  /** Whether each partition will fit a task, if the whole input is like this segment. */
  #willFit(trial: Arranged): boolean {
    const { budget } = this.#space;
    const partitions = this.#partitionsOf(trial);
    let largest = 0;
    for (let at = 0; at < partitions.length; at += 2)
      largest = Math.max(largest, loadOf(partitions[at], partitions[at + 1]));
    if (this.expectedBytes === undefined)
      return largest * (partitions.length / 2) <= MAX_SKEW * loadOf(sizeOf(trial), trial.count);
    const pieces = this.expectedBytes / sizeOf(trial);
    return pieces * largest <= maxLoad(budget) && pieces <= maxPieces(budget);
  }

  /** Sorted frames lie by partition already. */
  #partitionsOf(sorted: Arranged): Partitions {
    const { heap, local } = this.#space.kernel;
    const work = heap.allocate(sortWorkSize(sorted.count));
    const partitions = local.sorting.countPartitions(sorted, this.arrangement.splitters!, work.start);
    heap.free(work);
    return partitions;
  }

  async #passOnSamples(): Promise<void> {
    const samples = this.#samples ?? [];
    this.#samples = undefined;
    for (const sample of samples) {
      const { keep, end } = this.#space.kernel.heap.lend({ start: sample.start, end: sample.end });
      await this.add({ ...sample, keep });
      end();
    }
  }

  #endRun(): void {
    if (this.#run?.count) this.#builder.addRun(this.#run);
    this.#run = this.arrangement.splitters = undefined;
  }

  /** For frames that were dealt into partitions before the partitioning ended. */
  async #sortAfterAll(segment: Arranged): Promise<void> {
    const { kernel, sorter } = this.#space;
    const out = kernel.heap.allocate(sortOutputSize(sizeOf(segment), segment.count));
    const { keep, end } = kernel.heap.lend(out);
    await this.#builder.add({ ...(await sorter.sort(segment, out.start, this.arrangement)), keep });
    end();
  }
}
