import type { Wait } from '../base/async.js';
import { MiB } from '../base/options.js';
import type { DiskRun } from './runs.js';
import type { Workspace } from './workspace.js';
import { CellReader, FrameReader, FrameWriter } from '../kernel/frames.js';

/** In memory, rows may take this share of the budget, and no more than this. */
const BUDGET_SHARES = 16;
const MAX_IN_MEMORY = 16 * MiB;
const PIECES_IN_ROOM = 4;

function* piecesOf(frames: Buffer, size = Infinity): Generator<Buffer> {
  const frame = new FrameReader(frames);
  let start = 0;
  while (frames.length - start > size && frame.next())
    if (frame.end - start >= size) yield frames.subarray(start, (start = frame.end));
  if (start < frames.length) yield frames.subarray(start);
}

/** Frames that are kept in their order, to be read any number of times. What does not fit is spilled. */
export class Spool {
  readonly #space: Workspace;
  readonly #spills: DiskRun[] = [];
  readonly #frames = new FrameWriter();
  readonly #room: number;
  #reader = new CellReader(this.#frames.bytes);

  constructor(space: Workspace) {
    this.#space = space;
    this.#room = Math.min(space.budget.total / BUDGET_SHARES, MAX_IN_MEMORY);
  }

  /** The frame, if there is exactly one and it is in memory. Most keys of a join have one. */
  get only(): CellReader | undefined {
    if (this.#spills.length > 0 || this.#frames.count !== 1) return undefined;
    if (this.#reader.bytes !== this.#frames.bytes) this.#reader = new CellReader(this.#frames.bytes);
    return this.#reader.seek(0);
  }

  add(frame: FrameReader): Wait {
    this.#frames.copyFrame(frame);
    return this.#frames.length >= this.#room ? this.#spill() : undefined;
  }

  async addAll(frames: Buffer): Promise<void> {
    for (const piece of piecesOf(frames, this.#room / PIECES_IN_ROOM)) {
      this.#frames.copyFrames(piece);
      if (this.#frames.length >= this.#room) await this.#spill();
    }
  }

  /** Each lasts until the next is asked for, and has about `size` bytes if it is given one. */
  *batches(size?: number): Generator<Buffer> {
    const { heap } = this.#space.kernel;
    for (const run of this.#spills) {
      const region = heap.allocate(run.size);
      try {
        run.rewind();
        run.read(region);
        yield* piecesOf(heap.slice(region), size);
      } finally {
        heap.free(region);
      }
    }
    yield* piecesOf(this.#frames.written(), size);
  }

  clear(): void {
    this.#frames.clear();
    while (this.#spills.length > 0) this.#spills.pop()!.release();
  }

  async #spill(): Promise<void> {
    const { kernel, store, monitor } = this.#space;
    const { count, largestFrame } = this.#frames;
    // In a file of their own, these rows give back their space when they are cleared.
    if (this.#spills.length === 0) store.startFile();
    const region = kernel.store(this.#frames.take());
    this.#spills.push(await store.write([{ ...region, count, largestFrame }]));
    kernel.heap.free(region);
    monitor.counters.spills++;
  }
}
