import { frameSize } from '../kernel/frames.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import { FRAMES, type Span } from '../kernel/tasks.js';
import { MemoryRun, type Run, type StreamedRun } from './runs.js';

/** A window on a run. Frames `next` to `count - 1` are in memory, and not yet given to a task. */
export class RunCursor {
  /** The address of each frame in the window, and then the end of the last. */
  frames = new Uint32Array(1);
  next = 0;
  count = 0;
  /** Whether the window reaches the end of the run. */
  complete = false;
  largestFrame = 0;
  /** The window's own memory. A run that is in memory needs none. */
  region: Span | undefined;
  readonly #kernel: Kernel;
  readonly #run: Run;
  /** The end of the bytes in memory, which may be within a frame. */
  #end = 0;
  #bytesRead = 0;

  constructor(kernel: Kernel, run: Run) {
    this.#kernel = kernel;
    this.#run = run;
    if (run instanceof MemoryRun) this.frames[0] = run.region.start;
  }

  get bytesLeft(): number {
    return this.frames[this.count] - this.frames[this.next];
  }

  /**
   * Moves the window on, to about `size` bytes and at least one frame. Returns the old window's memory,
   * which tasks may still be reading.
   */
  async advance(size: number): Promise<Span | undefined> {
    const run = this.#run;
    if (run instanceof MemoryRun) {
      const start = this.frames[this.next];
      const firstEnd = start + frameSize(this.#kernel.heap.view, start);
      this.#index(start, Math.min(Math.max(start + size, firstEnd), run.region.end));
      this.complete = this.frames[this.count] === run.region.end;
      return undefined;
    }
    const old = this.region;
    await this.#read(run, size);
    while (this.count === 0 && !this.complete) {
      const tooSmall = this.region!;
      await this.#read(run, size);
      this.#kernel.heap.free(tooSmall);
    }
    return old;
  }

  async #read(run: StreamedRun, size: number): Promise<void> {
    const { heap, local } = this.#kernel;
    const kept = { start: this.frames[this.next], end: this.#end };
    const keptSize = kept.end - kept.start;
    const firstSize = keptSize >= FRAME_HEADER ? frameSize(heap.view, kept.start) : 0;
    this.region = heap.allocate(Math.max(size, Math.max(keptSize, firstSize) + run.blockSize));

    const start = local.emit(kept, this.region.start, FRAMES);
    const count = await run.read({ start, end: this.region.end });
    this.#bytesRead += count;
    this.#end = start + count;
    this.complete = count === 0 || this.#bytesRead === run.size;
    this.#index(this.region.start, this.#end);
  }

  #index(start: number, end: number): void {
    const { view } = this.#kernel.heap;
    let { frames, largestFrame } = this;
    let count = 0;
    let frame = start;
    while (frame + FRAME_HEADER <= end) {
      const size = frameSize(view, frame);
      if (frame + size > end) break;
      if (count + 1 === frames.length) frames = grown(frames);
      if (size > largestFrame) largestFrame = size;
      frames[count++] = frame;
      frame += size;
    }
    frames[count] = frame;
    Object.assign(this, { frames, count, largestFrame, next: 0 });
  }
}

function grown(frames: Uint32Array): Uint32Array<ArrayBuffer> {
  const larger = new Uint32Array(Math.max(64, frames.length * 2));
  larger.set(frames);
  return larger;
}
