import { awaitedLater } from '../base/async.js';
import { clamp, KiB } from '../base/options.js';
import {
  type LoadedWindow,
  type Output,
  type Segment,
  sizeOf,
  sortOutputSize,
  type Span,
  type WindowLoad,
} from '../kernel/tasks.js';
import { type Range, takeRanges } from './ranges.js';
import { RunCursor } from './run-cursor.js';
import { MemoryRun, type Run, totalOf } from './runs.js';
import type { Workspace } from './workspace.js';

const MAX_WINDOW = 1024 * KiB;

/** The most of a merge's memory that is for windows. The rest is for old ones that tasks still read. */
export const WINDOW_SHARE = 0.8;

/** The share that they have while they can be larger than the least. It leaves room to move many at once. */
const USUAL_WINDOW_SHARE = 0.6;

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
  const share = streamed > 0 ? (memory * USUAL_WINDOW_SHARE) / streamed : Infinity;
  const window = clamp(share, budget.window, Math.min(MAX_WINDOW, budget.segment));
  // When every window holds this much, together they hold a range for each thread.
  const lowWater = Math.min(window / 2, (budget.range * (lanes > 1 ? budget.threads : 0.5)) / runs.length);
  const retiredRoom = Math.max(0, Math.min(memory - streamed * window, memory * (1 - USUAL_WINDOW_SHARE)));
  const cursors = runs.map((run) => new RunCursor(kernel, run));
  const pending: Pending[] = [];
  /** Old windows, while the new ones are filled. */
  const leaving: Span[] = [];
  let loading: Promise<LoadedWindow[]> | undefined;
  let retiredBytes = 0;
  let largestFrame = 0;
  let count = 0;

  const isLow = (cursor: RunCursor): boolean => !cursor.complete && cursor.bytesLeft <= lowWater;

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

  function beginAdvance(cursor: RunCursor, size: number): Promise<WindowLoad> {
    if (cursor.region) leaving.push(cursor.region);
    return cursor.beginAdvance(size);
  }

  function endAdvance(moved: RunCursor[], loaded: LoadedWindow[]): void {
    for (const region of leaving.splice(0)) {
      if (pending.length === 0) kernel.heap.free(region);
      else retiredBytes += sizeOf(region);
      pending.at(-1)?.retired.push(region);
    }
    moved.forEach((cursor, i) => {
      cursor.endAdvance(loaded[i]);
      largestFrame = Math.max(largestFrame, cursor.largestFrame);
    });
  }

  /** Moves a window on here and now, until it has a frame. */
  async function* advance(cursor: RunCursor, size: number): AsyncGenerator<Merged> {
    while (retiredBytes > retiredRoom) yield* finishOldest();
    do endAdvance([cursor], kernel.local.run({ op: 'load', windows: [await beginAdvance(cursor, size)] }));
    while (cursor.bytesLeft === 0 && !cursor.complete);
    await space.checkpoint();
  }

  /** Meanwhile, another thread moves on the windows that the ranges have left low, as many as there is room for. */
  async function* mergeRanges(ranges: Range[], live: RunCursor[]): AsyncGenerator<Merged> {
    const low = lanes > 1 ? live.filter((cursor) => cursor.isStored && isLow(cursor)) : [];
    let room = retiredRoom;
    const moved = low.filter(({ region }) => !region || (room -= sizeOf(region)) >= retiredRoom / 2);
    while (retiredBytes > Math.max(room, retiredRoom / 2)) yield* finishOldest();
    const windows = await Promise.all(moved.map((cursor) => beginAdvance(cursor, window)));
    let isLoaded = windows.length === 0;
    loading = isLoaded
      ? undefined
      : awaitedLater(kernel.run({ op: 'load', windows }).finally(() => (isLoaded = true)));
    for (const range of ranges) {
      const out = kernel.heap.allocate(sortOutputSize(range.size, range.count));
      const end = awaitedLater(sorter.merge(range.slices, range.count, out.start, output));
      pending.push({ range, out, end, retired: [] });
      if (pending.length >= lanes) yield* finishOldest();
    }
    while (!isLoaded && pending.length > ranges.length) yield* finishOldest();
    if (loading) endAdvance(moved, await loading);
  }

  try {
    // Windows start at different sizes, or they would all run out together while the threads wait.
    for (const [i, cursor] of cursors.entries())
      yield* advance(cursor, Math.ceil(lowWater + ((window - lowWater) * (i + 1)) / cursors.length));
    for (let live = cursors; (live = live.filter((cursor) => cursor.bytesLeft > 0)).length > 0;) {
      yield* mergeRanges(takeRanges(sorter, kernel.heap, live, budget.range), live);
      for (const cursor of live.filter(isLow)) yield* advance(cursor, window);
    }
    while (pending.length > 0) yield* finishOldest();
    if (count !== totalOf(runs, (run) => run.count))
      throw new Error('a merge must give every record of its runs');
  } finally {
    // Tasks under way still use the windows.
    await Promise.allSettled([loading, ...pending.map(({ end }) => end)]);
    while (pending.length > 0) freeOldest();
    for (const region of leaving) kernel.heap.free(region);
    for (const cursor of cursors) cursor.close();
    for (const run of runs) await run.release();
  }
}
