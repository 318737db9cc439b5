import { clamp, KiB } from '../base/options.js';
import type { StreamedRun } from '../engine/run.js';
import type { Workspace } from '../engine/workspace.js';
import { FRAMES, type Segment, type Span } from '../kernel/tasks.js';

/** Each open input holds a descriptor, and 64 of those must be enough. */
export const DEFAULT_OPEN_INPUTS = 16;

export const SORT_FIRST = 'sort this input first, or sort all of them in place of merging';

/** How much each of `fanIn` inputs may take for its frames. Its text takes as much again. */
export function inputCapacity({ budget }: Workspace, fanIn: number): number {
  return clamp(budget.total / (8 * fanIn), 4 * KiB, 256 * KiB);
}

/** A run that the user has sorted. Its segments are not asked for until a merge reads it. */
export class GivenRun implements StreamedRun {
  /** So far. */
  count = 0;
  /** False while input is left, as it may be for good under a limit. */
  ended = false;
  readonly size = 0;
  readonly largestFrame = 0;
  readonly blockSize = KiB;
  readonly #space: Workspace;
  readonly #segments: AsyncIterator<Segment>;
  #rest: Span = { start: 0, end: 0 };

  constructor(space: Workspace, segments: AsyncIterator<Segment>) {
    this.#space = space;
    this.#segments = segments;
  }

  async read(target: Span): Promise<number> {
    const { kernel, monitor } = this.#space;
    while (this.#rest.start === this.#rest.end) {
      const next = await this.#segments.next();
      this.ended = next.done === true;
      if (next.done) return 0;
      this.#rest = { ...next.value };
      this.count += next.value.count;
      monitor.counters.records += next.value.count;
      monitor.counters.mergeIn += next.value.count;
    }
    const { start, end } = this.#rest;
    this.#rest.start = Math.min(end, start + target.end - target.start);
    return kernel.local.emit({ start, end: this.#rest.start }, target.start, FRAMES) - target.start;
  }

  async release(): Promise<void> {
    await this.#segments.return?.();
  }
}
