import { awaitedLater } from '../base/async.js';
import { copyBytes, viewOf } from '../base/bytes.js';
import { frameSize } from '../kernel/frames.js';
import { INDEX_ENTRY } from '../kernel/protocol.js';
import { type Segment, sortOutputSize, type Span } from '../kernel/tasks.js';
import { FIRST_SEGMENT } from './budget.js';
import type { RunBuilder } from './run-builder.js';
import type { Workspace } from './workspace.js';

interface Filling {
  region: Span;
  frames: Segment;
}

interface Sorting extends Filling {
  out: Span;
  end: Promise<number>;
}

/** Collects frames into segments, sorts each when it is full, and hands them to a run builder in order. */
export class SortBuffer {
  readonly #space: Workspace;
  readonly #builder: RunBuilder;
  readonly #sorting: Sorting[] = [];
  #filling: Filling | undefined;
  #capacity: number;

  constructor(space: Workspace, builder: RunBuilder) {
    this.#space = space;
    this.#builder = builder;
    this.#capacity = Math.min(FIRST_SEGMENT, space.budget.segment);
  }

  /** The frames need only last for the call. */
  async add(bytes: Buffer): Promise<void> {
    const { kernel } = this.#space;
    const view = viewOf(bytes);
    kernel.expect(bytes.length);
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      const { region, frames } = (this.#filling ??= this.#open(frameSize(view, start)));
      let room = region.end - frames.end - frames.count * INDEX_ENTRY;
      while (end < bytes.length) {
        const size = frameSize(view, end);
        if ((room -= size + INDEX_ENTRY) < 0) break;
        frames.largestFrame = Math.max(frames.largestFrame, size);
        frames.count++;
        end += size;
      }
      frames.end = copyBytes(bytes.subarray(start, end), kernel.heap.bytes, frames.end);
      if (end < bytes.length) await this.#seal();
    }
  }

  async flush(): Promise<void> {
    if (this.#filling) await this.#seal();
    while (this.#sorting.length > 0) await this.#finishOldest();
  }

  #open(firstFrameSize: number): Filling {
    const region = this.#space.kernel.heap.allocate(Math.max(this.#capacity, firstFrameSize + INDEX_ENTRY));
    this.#capacity = Math.min(2 * this.#capacity, this.#space.budget.segment);
    return { region, frames: { start: region.start, end: region.start, count: 0, largestFrame: 0 } };
  }

  async #seal(): Promise<void> {
    const { kernel, sorter, budget } = this.#space;
    const { region, frames } = this.#filling!;
    this.#filling = undefined;
    const out = kernel.heap.allocate(sortOutputSize(frames.end - frames.start, frames.count));
    this.#sorting.push({ region, frames, out, end: awaitedLater(sorter.sort(frames, out.start)) });
    if (this.#sorting.length >= budget.tasks) await this.#finishOldest();
  }

  async #finishOldest(): Promise<void> {
    const { heap } = this.#space.kernel;
    const { region, frames, out, end } = this.#sorting.shift()!;
    const sorted = { ...frames, start: out.start, end: await end };
    heap.free(region);
    await this.#space.checkpoint();
    await this.#builder.add(sorted);
    heap.free(out);
  }
}
