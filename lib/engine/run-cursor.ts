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

  /** Whether a task can move the window, as it cannot where the run waits for input. */
  get isStored(): boolean {
    return this.#run instanceof MemoryRun || this.#run instanceof DiskRun;
  }

  /**
   * Begins to move the window on, to about `size` bytes, and gives what a task must do for that. The old
   * `region` is then the caller's, and tasks may still be reading it.
   */
  async beginAdvance(size: number): Promise<WindowLoad> {
    const run = this.#run;
    const start = this.#index ? this.#kernel.heap.words[this.next] : this.#window.start;
    const load =
      run instanceof MemoryRun ? this.#slide(run, start, size) : await this.#refill(run, start, size);
    this.#window = { start: load.start, end: load.end };
    return { ...load, index: this.#indexFor(run.size && (sizeOf(load) * run.count) / run.size) };
  }

  endAdvance(loaded: LoadedWindow): void {
    const { count, largestFrame, fault } = loaded;
    if (fault) throw (this.#run as DiskRun).errorOf(fault);
    if (!this.#hasRoomFor(count))
      this.#kernel.local.run({ op: 'load', windows: [{ ...this.#window, index: this.#indexFor(count) }] });
    this.next = this.#index!.start / WORD;
    this.end = this.next + count;
    this.largestFrame = Math.max(this.largestFrame, largestFrame);
  }

  /** No task may still read the window. */
  close(): void {
    for (const region of [this.region, this.#index]) if (region) this.#kernel.heap.free(region);
  }

  #slide({ region }: MemoryRun, start: number, size: number): Span {
    const end = Math.min(start + Math.max(size, frameSize(this.#kernel.heap.view, start)), region.end);
    this.complete = end === region.end;
    return { start, end };
  }

  async #refill(run: StreamedRun, start: number, size: number): Promise<Omit<WindowLoad, 'index'>> {
    const { heap, local } = this.#kernel;
    const kept = { start, end: this.#window.end };
    const firstSize = sizeOf(kept) >= FRAME_HEADER ? frameSize(heap.view, start) : 0;
    const region = heap.allocate(Math.max(size, Math.max(sizeOf(kept), firstSize) + run.blockSize));
    const room = { start: region.start + sizeOf(kept), end: region.end };
    this.region = region;
    if (run instanceof DiskRun) {
      const [blocks, count] = run.takeBlocks(sizeOf(room));
      this.complete = (this.#bytesRead += count) === run.size;
      return { start: region.start, end: room.start + count, kept, blocks };
    }
    // The copy may overshoot, so it comes before the read.
    local.emit(kept, region.start, FRAMES);
    const count = await run.read(room);
    this.complete = count === 0;
    return { start: region.start, end: room.start + count };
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
