import type { Workspace } from '../engine/workspace.js';
import { FrameReader } from '../kernel/frames.js';
import type { Span } from '../kernel/tasks.js';

/** Checks that frames which come a span at a time are in order. */
export class OrderCheck {
  readonly #space: Workspace;
  readonly #strict: boolean;
  /** A copy of the last frame so far. */
  #last: Span | undefined;

  /** If `strict`, equal keys are out of order too. */
  constructor(space: Workspace, strict = false) {
    this.#space = space;
    this.#strict = strict;
  }

  /** The position in the span of the first frame that is out of order, or -1. */
  firstDisorder({ start, end }: Span): number {
    const { kernel, sorter } = this.#space;
    const frame = new FrameReader(kernel.heap.bytes);
    let previous = this.#last?.start;
    for (let at = start, index = 0; at < end; previous = at, at = frame.seek(at).end, index++) {
      const order = previous === undefined ? -1 : sorter.compare(previous, at);
      if (order > 0 || (order === 0 && this.#strict)) return index;
    }
    if (start < end) {
      this.release();
      this.#last = kernel.store(kernel.heap.slice(frame));
    }
    return -1;
  }

  release(): void {
    if (this.#last) this.#space.kernel.heap.free(this.#last);
    this.#last = undefined;
  }
}
