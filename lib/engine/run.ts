import type { Wait } from '../base/async.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAMES, type Segment, type Span } from '../kernel/tasks.js';

interface RunBase {
  /** Its frames and their bytes, as far as they are known before it is read. */
  readonly count: number;
  readonly size: number;
  readonly largestFrame: number;
  /** Gives back its memory, disk space or file. */
  release(): Wait;
}

/** Sorted frames that are read once, from start to end. */
export interface StreamedRun extends RunBase {
  /** The least room that `read` needs. */
  readonly blockSize: number;
  /** Reads the next bytes, which may end within a frame. Returns how many: 0 at the end. */
  read(target: Span): number | Promise<number>;
}

/** Sorted frames that stay in the kernel's memory, and are merged where they lie. */
export class MemoryRun implements RunBase {
  readonly count: number;
  readonly size: number;
  readonly largestFrame: number;
  readonly region: Span;
  readonly #kernel: Kernel;

  /** Copies the frames, so that runs lie close together whatever room their sorts needed. */
  constructor(kernel: Kernel, frames: Segment) {
    this.#kernel = kernel;
    this.count = frames.count;
    this.size = frames.end - frames.start;
    this.largestFrame = frames.largestFrame;
    this.region = kernel.heap.allocate(this.size);
    kernel.local.emit(frames, this.region.start, FRAMES);
  }

  release(): void {
    this.#kernel.heap.free(this.region);
  }
}

export type Run = MemoryRun | StreamedRun;

export function totalOf(runs: readonly Run[], measure: (run: Run) => number): number {
  return runs.reduce((total, run) => total + measure(run), 0);
}
