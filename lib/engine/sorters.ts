import { ByteReader } from '../base/bytes.js';
import { usageError } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import { frameSize } from '../kernel/frames.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import {
  FRAMES,
  type Output,
  type Segment,
  SLICE_WORDS,
  sortWorkSize,
  unpackSlices,
} from '../kernel/tasks.js';
import type { Order } from '../keys/type.js';
import { quickSort, type Sorter } from './quick-sort.js';

/** Orders frames in the kernel's memory. Equal frames keep their order of arrival. */
export interface FrameSorter {
  /** Whether it is the kernel's own, so that a scan can sort what it finds in the same task. */
  readonly inKernel: boolean;
  compare(a: number, b: number): number;
  /** Each writes to `sortOutputSize` bytes at `out`, and gives the end. */
  sort(frames: Segment, out: number): Promise<number>;
  merge(slices: Uint32Array, count: number, out: number, output: Output): Promise<number>;
}

/** Orders frames by their bytes, on any of the kernel's threads. */
export class RadixSorter implements FrameSorter {
  readonly inKernel = true;
  readonly #kernel: Kernel;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  compare(a: number, b: number): number {
    return this.#kernel.local.compareFrames(a, b);
  }

  sort(frames: Segment, out: number): Promise<number> {
    return this.#withWork(sortWorkSize(frames.count), (work) =>
      this.#kernel.run({ op: 'sort', frames, work, out }),
    );
  }

  merge(slices: Uint32Array, count: number, out: number, output: Output): Promise<number> {
    const size = sortWorkSize(count, slices.length / SLICE_WORDS);
    return this.#withWork(size, (work) => this.#kernel.run({ op: 'merge', slices, work, out, output }));
  }

  async #withWork(size: number, run: (work: number) => Promise<number>): Promise<number> {
    const work = this.#kernel.heap.allocate(size);
    const end = await run(work.start);
    this.#kernel.heap.free(work);
    return end;
  }
}

/** The next frame of one slice in a merge. */
interface Head {
  frame: number;
  end: number;
  key: unknown;
  arrival: number;
}

/** Orders frames with a comparator, on this thread. Each task loads each key once. */
export class ComparisonSorter implements FrameSorter {
  readonly inKernel = false;
  readonly #kernel: Kernel;
  readonly #order: Order;
  readonly #counters: () => Counters;
  readonly #sorter: Sorter;
  #reader: ByteReader;

  constructor(kernel: Kernel, order: Order, counters: () => Counters, sorter: Sorter = quickSort) {
    this.#kernel = kernel;
    this.#order = order;
    this.#counters = counters;
    this.#sorter = sorter;
    this.#reader = new ByteReader(kernel.heap.bytes);
  }

  compare(a: number, b: number): number {
    this.#counters().mergeComparisons++;
    return this.#order.compare(this.#load(a), this.#load(b));
  }

  sort({ start, count }: Segment, out: number): Promise<number> {
    const frames = new Uint32Array(count);
    const keys: unknown[] = [];
    for (let i = 0, frame = start; i < count; i++, frame += frameSize(this.#kernel.heap.view, frame)) {
      frames[i] = frame;
      keys.push(this.#load(frame));
    }

    const order = this.#order;
    const counters = this.#counters();
    const returned: unknown = this.#sorter({
      length: count,
      compare(i, j) {
        counters.sortComparisons++;
        // Frames lie in order of arrival, so their addresses break ties.
        return order.compare(keys[i], keys[j]) || frames[i] - frames[j];
      },
      swap(i, j) {
        if (!(i >= 0 && i < count && j >= 0 && j < count))
          throw usageError(`the sorter swapped ${i} and ${j} of ${count} records`);
        const frame = frames[i];
        const key = keys[i];
        frames[i] = frames[j];
        keys[i] = keys[j];
        frames[j] = frame;
        keys[j] = key;
      },
    });
    if (returned instanceof Promise) throw usageError('the sorter must not be async');
    return Promise.resolve(this.#kernel.local.gather(frames, out, FRAMES));
  }

  merge(packed: Uint32Array, count: number, out: number, output: Output): Promise<number> {
    const slices = unpackSlices(packed);
    if (slices.length === 1) return Promise.resolve(this.#kernel.local.emit(slices[0], out, output));
    const heap = slices.map(({ start, end }, arrival): Head => ({
      frame: start,
      end,
      key: this.#load(start),
      arrival,
    }));
    for (let i = (heap.length >> 1) - 1; i >= 0; i--) this.#siftDown(heap, i);

    const frames = new Uint32Array(count);
    for (let i = 0; i < count; i++) {
      const [least] = heap;
      frames[i] = least.frame;
      least.frame += frameSize(this.#kernel.heap.view, least.frame);
      if (least.frame < least.end) least.key = this.#load(least.frame);
      else if (heap.length > 1) heap[0] = heap.pop()!;
      this.#siftDown(heap, 0);
    }
    return Promise.resolve(this.#kernel.local.gather(frames, out, output));
  }

  #load(frame: number): unknown {
    const { bytes } = this.#kernel.heap;
    if (this.#reader.bytes !== bytes) this.#reader = new ByteReader(bytes);
    this.#reader.at = frame + FRAME_HEADER;
    return this.#order.load(this.#reader);
  }

  #precedes(a: Head, b: Head): boolean {
    this.#counters().mergeComparisons++;
    return (this.#order.compare(a.key, b.key) || a.arrival - b.arrival) < 0;
  }

  #siftDown(heap: Head[], parent: number): void {
    const moving = heap[parent];
    for (let child = 2 * parent + 1; child < heap.length; parent = child, child = 2 * parent + 1) {
      if (child + 1 < heap.length && this.#precedes(heap[child + 1], heap[child])) child++;
      if (this.#precedes(moving, heap[child])) break;
      heap[parent] = heap[child];
    }
    heap[parent] = moving;
  }
}
