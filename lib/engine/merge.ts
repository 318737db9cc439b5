import { awaitedLater } from '../base/async.js';
import type { Lent, Loan } from '../kernel/heap.js';
import { type Finish, type Segment, sizeOf, sortOutputSize, type Span } from '../kernel/tasks.js';
import { type Range, takeRanges } from './ranges.js';
import { type Run, totalOf } from './runs.js';
import { Windows } from './windows.js';
import type { Workspace } from './workspace.js';

/** Merged frames, perhaps reduced or in another layout. `size` is what they took as frames. */
export type Merged = Lent<Segment> & { size: number };

interface Pending {
  range: Range;
  out: Loan;
  merged: Promise<Segment>;
  /** Windows that no later task reads. */
  retired: Span[];
}

/**
 * Merges runs in one pass, with `memory` for their windows. Each segment lasts until the next is asked
 * for, and nothing is read until then. The runs are released at the end, or when the caller leaves.
 */
export async function* merge(
  space: Workspace,
  runs: Run[],
  memory: number,
  finish: Finish,
  tasks = space.budget.mergeTasks,
): AsyncGenerator<Merged> {
  const { kernel, budget, sorter } = space;
  // With threads, each cut should give a range for each of them.
  const windows = new Windows(space, runs, memory, budget.range * (tasks > 1 ? budget.threads : 0.5));
  const pending: Pending[] = [];
  let retiredBytes = 0;
  let count = 0;

  function start(range: Range): void {
    const out = kernel.heap.allocate(sortOutputSize(range.size, range.count));
    const gathering = { count: range.count, largestFrame: windows.largestFrame, out: out.start, ...finish };
    const merged = awaitedLater(sorter.merge(range.slices, gathering));
    pending.push({ range, out: kernel.heap.lend(out), merged, retired: [] });
  }

  async function* finishOldest(): AsyncGenerator<Merged> {
    const { range, out, merged } = pending[0];
    count += range.count;
    yield { size: range.size, keep: out.keep, ...(await merged) };
    freeOldest();
    await space.checkpoint();
  }

  function freeOldest(): void {
    const { out, retired } = pending.shift()!;
    out.end();
    for (const region of retired) {
      kernel.heap.free(region);
      retiredBytes -= sizeOf(region);
    }
  }

  function retireOldWindows(): void {
    for (const region of windows.old.splice(0)) {
      if (pending.length === 0) kernel.heap.free(region);
      else retiredBytes += sizeOf(region);
      pending.at(-1)?.retired.push(region);
    }
  }

  /** Meanwhile, another thread moves on the windows that these ranges have left low. */
  async function* mergeRanges(ranges: Range[]): AsyncGenerator<Merged> {
    while (tasks > 1 && retiredBytes > windows.oldRoom / 2) yield* finishOldest();
    const prefetch = tasks > 1 ? windows.prefetch(windows.oldRoom - retiredBytes) : undefined;
    for (const range of ranges) {
      start(range);
      if (pending.length >= tasks) yield* finishOldest();
    }
    if (!prefetch) return;
    while (!prefetch.isDone && pending.length > ranges.length) yield* finishOldest();
    await windows.finish(prefetch);
    retireOldWindows();
  }

  try {
    await windows.open();
    retireOldWindows();
    for (let live; (live = windows.live()).length > 0;) {
      yield* mergeRanges(takeRanges(sorter, kernel.heap, live, budget.range));
      for (const cursor of windows.low()) {
        while (retiredBytes > windows.oldRoom) yield* finishOldest();
        await windows.advance(cursor);
        retireOldWindows();
      }
    }
    while (pending.length > 0) yield* finishOldest();
    if (count !== totalOf(runs, (run) => run.count))
      throw new Error('a merge must give every record of its runs');
  } finally {
    // Tasks under way still read the windows.
    await Promise.allSettled(pending.map(({ merged }) => merged));
    while (pending.length > 0) freeOldest();
    await windows.close();
    for (const run of runs) await run.release();
  }
}
