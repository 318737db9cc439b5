import { awaitedLater } from '../base/async.js';
import { clamp, KiB } from '../base/options.js';
import { type Output, type Segment, sizeOf, sortOutputSize, type Span } from '../kernel/tasks.js';
import { type Range, takeRanges } from './ranges.js';
import { RunCursor } from './run-cursor.js';
import { MemoryRun, type Run, totalOf } from './runs.js';
import type { Workspace } from './workspace.js';

const MAX_WINDOW = 1024 * KiB;

/** The share of a merge's memory that is for windows. The rest is for old ones that tasks still read. */
export const WINDOW_SHARE = 0.8;

/** Merged frames, perhaps in another layout. `size` is what they took as frames. */
export interface Merged extends Segment {
  size: number;
}

interface Pending {
  range: Range;
  out: Span;
  end: Promise<number>;
  /** Windows that no later task reads. */
  retired: Span[];
}

function bytesIn(regions: Span[]): number {
  return regions.reduce((total, region) => total + sizeOf(region), 0);
}

/**
 * Merges runs in one pass, with `memory` for their windows. Each segment lasts until the next is asked
 * for, and nothing is read until then. The runs are released at the end, or when the caller leaves.
 */
export async function* merge(
  space: Workspace,
  runs: Run[],
  memory: number,
  output: Output,
  lanes = space.budget.mergeLanes,
): AsyncGenerator<Merged> {
  const { kernel, budget, sorter } = space;
  const streamed = runs.filter((run) => !(run instanceof MemoryRun)).length;
  const share = streamed > 0 ? (memory * WINDOW_SHARE) / streamed : Infinity;
  const window = clamp(share, budget.window, Math.min(MAX_WINDOW, budget.segment));
  // When every window holds this much, together they hold about one range.
  const lowWater = Math.min(window / 2, budget.range / runs.length / 2);
  const retiredRoom = Math.max(0, memory * (1 - WINDOW_SHARE));
  const cursors = runs.map((run) => new RunCursor(kernel, run));
  const pending: Pending[] = [];
  let retiredBytes = 0;
  let largestFrame = 0;
  let count = 0;

  async function* finishOldest(): AsyncGenerator<Merged> {
    const { range, out, end } = pending[0];
    count += range.count;
    yield { start: out.start, end: await end, count: range.count, size: range.size, largestFrame };
    freeOldest();
    await space.checkpoint();
  }

  function freeOldest(): void {
    const { out, retired } = pending.shift()!;
    for (const region of [out, ...retired]) kernel.heap.free(region);
    retiredBytes -= bytesIn(retired);
  }

  function retire(region: Span | undefined): void {
    if (!region) return;
    if (pending.length === 0) return kernel.heap.free(region);
    pending.at(-1)!.retired.push(region);
    retiredBytes += sizeOf(region);
  }

  try {
    for (let live = cursors, first = true; live.length > 0; first = false) {
      for (const [i, cursor] of live.entries()) {
        if (cursor.complete || cursor.bytesLeft > lowWater) continue;
        while (retiredBytes > retiredRoom) yield* finishOldest();
        // Windows start at different sizes, or they would all run out together while the threads wait.
        retire(
          await cursor.advance(
            first ? Math.ceil(lowWater + ((window - lowWater) * (i + 1)) / live.length) : window,
          ),
        );
        largestFrame = Math.max(largestFrame, cursor.largestFrame);
        await space.checkpoint();
      }
      live = live.filter((cursor) => cursor.bytesLeft > 0);
      for (const range of live.length > 0 ? takeRanges(sorter, live, budget.range) : []) {
        const out = kernel.heap.allocate(sortOutputSize(range.size, range.count));
        const end = awaitedLater(sorter.merge(range.slices, range.count, out.start, output));
        pending.push({ range, out, end, retired: [] });
        if (pending.length >= lanes) yield* finishOldest();
      }
    }
    while (pending.length > 0) yield* finishOldest();
    if (count !== totalOf(runs, (run) => run.count))
      throw new Error('a merge must give every record of its runs');
  } finally {
    // Tasks under way still read the windows.
    await Promise.allSettled(pending.map(({ end }) => end));
    while (pending.length > 0) freeOldest();
    for (const cursor of cursors) retire(cursor.region);
    for (const run of runs) await run.release();
  }
}
