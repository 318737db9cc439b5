import { awaitedLater } from '../base/async.js';
import { copyBytes, viewOf } from '../base/bytes.js';
import { frameSize } from '../kernel/frames.js';
import { INDEX_ENTRY } from '../kernel/protocol.js';
import { type Arranged, type Segment, sortOutputSize, type Span } from '../kernel/tasks.js';
import { FIRST_SEGMENT } from './budget.js';
import type { Partitioner } from './partitioner.js';
import type { Workspace } from './workspace.js';

interface Filling {
  region: Span;
  frames: Segment;
}

interface Sorting extends Filling {
  out: Span;
  arranged: Promise<Arranged>;
}

/** Collects frames into segments, arranges each when it is full, and hands them on in order. */
export class SortBuffer {
  readonly #space: Workspace;
  readonly #partitioner: Partitioner;
  readonly #sorting: Sorting[] = [];
  #filling: Filling | undefined;
  #capacity: number;

  constructor(space: Workspace, partitioner: Partitioner) {
    this.#space = space;
    this.#partitioner = partitioner;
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
    const arranged = awaitedLater(sorter.sort(frames, out.start, this.#partitioner.arrangement));
    this.#sorting.push({ region, frames, out, arranged });
    if (this.#sorting.length >= budget.tasks) await this.#finishOldest();
  }

  async #finishOldest(): Promise<void> {
    const { heap } = this.#space.kernel;
    const { region, out, arranged } = this.#sorting.shift()!;
    const { keep, end } = heap.lend(out);
    const segment = { keep, ...(await arranged) };
    heap.free(region);
    await this.#space.checkpoint();
    await this.#partitioner.add(segment);
    end();
  }
}
