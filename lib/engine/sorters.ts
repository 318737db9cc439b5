import { ByteReader } from '../base/bytes.js';
import { usageError } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import { frameSize } from '../kernel/frames.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import {
  type Arranged,
  type Arrangement,
  FRAMES,
  type Gathering,
  type Output,
  type Segment,
  SLICE_WORDS,
  sortWorkSize,
  type Span,
  unpackSlices,
} from '../kernel/tasks.js';
import type { Order } from '../keys/type.js';
import { mergeSort, positionsOf, type Sorted } from './merge-sort.js';
import type { Sorter } from './quick-sort.js';

/** Orders the frames at two addresses. */
export type Comparator = (a: number, b: number) => number;

/** Orders frames in the kernel's memory. Equal frames keep their order of arrival. */
export interface FrameSorter {
  /** Whether it is the kernel's own, so that a scan can sort what it finds in the same task. */
  readonly inKernel: boolean;
  /** It may remember the frames that it has seen, so they must stay in place while it is used. */
  comparator(): Comparator;
  /** Each writes to `sortOutputSize` bytes at `out`. Only the kernel's own heeds splitters and reductions. */
  sort(frames: Segment, out: number, arrangement: Arrangement): Promise<Arranged>;
  merge(slices: Uint32Array, gathering: Gathering): Promise<Segment>;
}

/** Orders frames by their bytes, on any of the kernel's threads. */
export class RadixSorter implements FrameSorter {
  readonly inKernel = true;
  readonly #kernel: Kernel;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  comparator(): Comparator {
    const { local } = this.#kernel;
    return (a, b) => local.compareFrames(a, b);
  }

  sort(
    { start, end, count, largestFrame }: Segment,
    out: number,
    arrangement: Arrangement,
  ): Promise<Arranged> {
    const frames = { start, end, count, largestFrame };
    return this.#withWork(sortWorkSize(count), (work) =>
      this.#kernel.run({ op: 'sort', frames, arrangement, work, out }),
    );
  }

  merge(slices: Uint32Array, gathering: Gathering): Promise<Segment> {
    const size = sortWorkSize(gathering.count, slices.length / SLICE_WORDS);
    return this.#withWork(size, (work) => this.#kernel.run({ op: 'merge', slices, work, ...gathering }));
  }

  async #withWork<T>(size: number, run: (work: number) => Promise<T>): Promise<T> {
    const work = this.#kernel.heap.allocate(size);
    const result = await run(work.start);
    this.#kernel.heap.free(work);
    return result;
  }
}

/** Orders frames with a comparator, on this thread. Each task loads each key once. */
export class ComparisonSorter implements FrameSorter {
  readonly inKernel = false;
  readonly #kernel: Kernel;
  readonly #order: Order;
  readonly #counters: () => Counters;
  readonly #sorter: Sorter | undefined;

  constructor(kernel: Kernel, order: Order, counters: () => Counters, sorter?: Sorter) {
    this.#kernel = kernel;
    this.#order = order;
    this.#counters = counters;
    this.#sorter = sorter;
  }

  comparator(): Comparator {
    const reader = new ByteReader(this.#kernel.heap.bytes);
    const keys = new Map<number, unknown>();
    const keyOf = (frame: number): unknown => {
      if (!keys.has(frame)) keys.set(frame, this.#load(reader, frame));
      return keys.get(frame);
    };
    return (a, b) => (this.#counters().mergeComparisons++, this.#order.compare(keyOf(a), keyOf(b)));
  }

  async sort(segment: Segment, out: number): Promise<Arranged> {
    const { count, largestFrame } = segment;
    const { frames, keys } = this.#loadAll([segment], count);
    const { positions, comparisons } = this.#sorter
      ? sortedBy(this.#sorter, keys, this.#order.compare)
      : mergeSort(keys, this.#order.compare);
    this.#counters().sortComparisons += comparisons;
    return { start: out, end: this.#gather(frames, positions, out, FRAMES), count, largestFrame };
  }

  async merge(packed: Uint32Array, { count, largestFrame, out, output }: Gathering): Promise<Segment> {
    const merged = { start: out, count, largestFrame };
    const slices = unpackSlices(packed);
    if (slices.length === 1) return { ...merged, end: this.#kernel.local.emit(slices[0], out, output) };
    const { frames, keys, bounds } = this.#loadAll(slices, count);
    const { positions, comparisons } = mergeSort(keys, this.#order.compare, bounds);
    this.#counters().mergeComparisons += comparisons;
    return { ...merged, end: this.#gather(frames, positions, out, output) };
  }

  #load(reader: ByteReader, frame: number): unknown {
    reader.at = frame + FRAME_HEADER;
    return this.#order.load(reader);
  }

  /** The address and the key of each frame, and where each span's begin and end among them. */
  #loadAll(spans: Span[], count: number): { frames: Uint32Array; keys: unknown[]; bounds: number[] } {
    const reader = new ByteReader(this.#kernel.heap.bytes).cuttingText();
    const frames = new Uint32Array(count);
    const keys: unknown[] = [];
    const bounds = [0];
    for (const { start, end } of spans) {
      for (let frame = start; frame < end; frame += frameSize(reader.view, frame)) {
        frames[keys.length] = frame;
        keys.push(this.#load(reader, frame));
      }
      bounds.push(keys.length);
    }
    return { frames, keys, bounds };
  }

  #gather(frames: Uint32Array, positions: Uint32Array, out: number, output: Output): number {
    for (let i = 0; i < positions.length; i++) positions[i] = frames[positions[i]];
    return this.#kernel.local.gather(positions, out, output);
  }
}

/** Runs the user's own sort. */
function sortedBy(sorter: Sorter, keys: unknown[], compare: Order['compare']): Sorted {
  const { length } = keys;
  const positions = positionsOf(keys);
  let comparisons = 0;
  const returned: unknown = sorter({
    length,
    compare(i, j) {
      comparisons++;
      // Keys lie in order of arrival, so their positions break ties.
      return compare(keys[positions[i]], keys[positions[j]]) || positions[i] - positions[j];
    },
    swap(i, j) {
      if (!(i >= 0 && i < length && j >= 0 && j < length))
        throw usageError(`the sorter swapped ${i} and ${j} of ${length} records`);
      const position = positions[i];
      positions[i] = positions[j];
      positions[j] = position;
    },
  });
  if (returned instanceof Promise) throw usageError('the sorter must not be async');
  return { positions, comparisons };
}
