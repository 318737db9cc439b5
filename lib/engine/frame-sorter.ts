import type { Kernel } from '../kernel/kernel.js';
import { type Output, packSlices, type Segment, type Slice, sortWorkSize } from '../kernel/tasks.js';

/** Orders frames in the kernel's memory. Equal frames keep their order of arrival. */
export interface FrameSorter {
  /** Whether it is the kernel's own, so that a scan can sort what it finds in the same task. */
  readonly inKernel: boolean;
  compare(a: number, b: number): number;
  /** Each writes to `sortOutputSize` bytes at `out`, and gives the end. */
  sort(frames: Segment, out: number): Promise<number>;
  merge(slices: Slice[], count: number, out: number, output: Output): Promise<number>;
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

  merge(slices: Slice[], count: number, out: number, output: Output): Promise<number> {
    const size = sortWorkSize(count, slices.length);
    return this.#withWork(size, (work) =>
      this.#kernel.run({ op: 'merge', slices: packSlices(slices), work, out, output }),
    );
  }

  async #withWork(size: number, run: (work: number) => Promise<number>): Promise<number> {
    const work = this.#kernel.heap.allocate(size);
    const end = await run(work.start);
    this.#kernel.heap.free(work);
    return end;
  }
}
