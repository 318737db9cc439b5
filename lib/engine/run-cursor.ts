import { frameSize } from '../kernel/frames.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import { FRAMES, type LoadedWindow, sizeOf, type Span, type WindowLoad } from '../kernel/tasks.js';
import { DiskRun, MemoryRun, type Run, type StreamedRun } from './runs.js';

const WORD = Uint32Array.BYTES_PER_ELEMENT;

/** An index has room for this many times the frames that its window is likely to hold. */
const INDEX_SLACK = 1.25;

/**
 * A window on a run. Its index lies in the heap, and has the address of each frame and then the end of the
 * last. The words from `next` up to `end` are those of the frames that no task has been given.
 */
export class RunCursor {
  next = 0;
  end = 0;
  /** Whether the window reaches the end of the run. */
  complete = false;
  largestFrame = 0;
  /** The window's own memory. A run that is in memory needs none. */
  region: Span | undefined;
  readonly #kernel: Kernel;
  readonly #run: Run;
  #index: Span | undefined;
  /** The bytes in memory, which may end within a frame. */
  #window: Span = { start: 0, end: 0 };
  #bytesRead = 0;

  constructor(kernel: Kernel, run: Run) {
    this.#kernel = kernel;
    this.#run = run;
    if (run instanceof MemoryRun) this.#window.start = run.region.start;
  }

  get bytesLeft(): number {
    const { words } = this.#kernel.heap;
    return words[this.end] - words[this.next];
  }

  /** With the start of a frame that is not yet whole. */
  get bytesHeld(): number {
    return this.#window.end - this.#kernel.heap.words[this.next];
  }

  /** Whether a task can move the window, as it cannot where the run waits for input. */
  get isStored(): boolean {
    return this.#run instanceof MemoryRun || this.#run instanceof DiskRun;
  }

  /** Moves the window on here and now, to about `size` bytes and at least one frame. */
  async advance(size: number, old: Span[]): Promise<void> {
    do {
      const load = this.beginAdvance(size, old);
      if (!this.isStored) await this.#readInput(this.#run as StreamedRun, load);
      this.endAdvance(this.#kernel.local.run({ op: 'load', windows: [load] })[0]);
    } while (this.next === this.end && !this.complete);
  }

  /** Gives what a task must do to move the window on. Its memory goes to `old`, since tasks may still be reading it. */
  beginAdvance(size: number, old: Span[]): WindowLoad {
    const run = this.#run;
    const start = this.#index ? this.#kernel.heap.words[this.next] : this.#window.start;
    const index = this.#indexFor(run.size && (Math.min(size, run.size) * run.count) / run.size);
    if (this.region) old.push(this.region);
    this.region = undefined;
    return (this.#window =
      run instanceof MemoryRun
        ? this.#slide(run, start, size, index)
        : this.#refill(run, start, size, index));
  }

  endAdvance(loaded: LoadedWindow): void {
    const { count, largestFrame, fault } = loaded;
    if (fault) throw (this.#run as DiskRun).errorOf(fault);
    if (!this.#hasRoomFor(count))
      this.#kernel.local.run({
        op: 'load',
        windows: [{ start: this.#window.start, end: this.#window.end, index: this.#indexFor(count) }],
      });
    this.next = this.#index!.start / WORD;
    this.end = this.next + count;
    this.largestFrame = Math.max(this.largestFrame, largestFrame);
  }

  /** No task may still read the window. */
  close(): void {
    for (const region of [this.region, this.#index]) if (region) this.#kernel.heap.free(region);
  }

  #slide({ region }: MemoryRun, start: number, size: number, index: Span): WindowLoad {
    const end = Math.min(start + Math.max(size, frameSize(this.#kernel.heap.view, start)), region.end);
    this.complete = end === region.end;
    return { start, end, index };
  }

  #refill(run: StreamedRun, start: number, size: number, index: Span): WindowLoad {
    const { heap } = this.#kernel;
    const kept = { start, end: this.#window.end };
    const firstSize = sizeOf(kept) >= FRAME_HEADER ? frameSize(heap.view, start) : 0;
    const region = heap.allocate(Math.max(size, Math.max(sizeOf(kept), firstSize) + run.blockSize));
    const keptEnd = region.start + sizeOf(kept);
    const blocks = run instanceof DiskRun ? run.takeBlocks(region.end - keptEnd) : undefined;
    this.region = region;
    this.complete = blocks !== undefined && (this.#bytesRead += blocks.size) === run.size;
    return { start: region.start, end: keptEnd + (blocks?.size ?? 0), index, kept, blocks };
  }

  async #readInput(run: StreamedRun, load: WindowLoad): Promise<void> {
    // The copy may overshoot, so it comes before the read.
    this.#kernel.local.emit(load.kept!, load.start, FRAMES);
    load.kept = undefined;
    const count = await run.read({ start: load.end, end: this.region!.end });
    load.end += count;
    this.complete = count === 0;
  }

  #hasRoomFor(count: number): boolean {
    return this.#index !== undefined && sizeOf(this.#index) > WORD * count;
  }

  #indexFor(count: number): Span {
    const { heap } = this.#kernel;
    if (this.#hasRoomFor(count)) return this.#index!;
    if (this.#index) heap.free(this.#index);
    return (this.#index = heap.allocate(WORD * Math.ceil(INDEX_SLACK * count + 2)));
  }
}
