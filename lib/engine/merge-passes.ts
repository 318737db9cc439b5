// Merges any number of runs: in passes from disk to disk until few enough are left, and then out.

import type { Lent } from '../kernel/heap.js';
import { type EqualPairs, type Finish, FRAMES, type Output, type Segment } from '../kernel/tasks.js';
import type { Budget } from './budget.js';
import { combined, type Combiner, dividedWork, type Segments } from './combiner.js';
import { merge } from './merge.js';
import { PartitionedRun } from './partitioned-run.js';
import { MemoryRun, type Run, totalOf } from './runs.js';
import { WINDOW_SHARE } from './windows.js';
import type { Workspace } from './workspace.js';

/** Past this, cutting ranges costs more than another pass. */
const MAX_FAN_IN = 1024;

export interface MergePlan {
  /** The most runs on disk that one merge reads. By default, as many as the budget has room for. */
  fanIn?: number;
  combiner?: Combiner;
  output?: Output;
  /** For a diff without a combiner. Some of those rows may come all the same. */
  equalPairs?: EqualPairs | undefined;
}

/** The least memory that a merge needs for a run. */
export function footprint(budget: Budget, run: Run): number {
  if (run instanceof MemoryRun) return run.memory;
  return run.memory + Math.max(budget.window, run.largestFrame + run.blockSize) / WINDOW_SHARE;
}

/** What is left for windows while these runs are held. */
function windowMemory(budget: Budget, runs: Run[]): number {
  return budget.forMerge - totalOf(runs, ({ memory }) => memory);
}

async function* withProgress(
  space: Workspace,
  runs: Run[],
  memory: number,
  finish: Finish,
): AsyncGenerator<Segment> {
  const [first] = runs;
  const isAlone = runs.length === 1 && first instanceof PartitionedRun;
  for await (const segment of isAlone ? first.sorted(finish) : merge(space, runs, memory, finish)) {
    yield segment;
    space.monitor.advance(segment.size);
  }
}

function mergedAndCombined(
  space: Workspace,
  runs: Run[],
  memory: number,
  combiner: Combiner | undefined,
): Segments {
  const [reduction, rest] = dividedWork(space, combiner);
  return combined(space, withProgress(space, runs, memory, { output: FRAMES, reduction }), rest);
}

/** What a list of runs asks of one merge. */
class Load {
  runs = 0;
  bytes = 0;
  readonly #budget: Budget;
  readonly #fanIn: number;

  constructor(budget: Budget, fanIn: number, runs: Run[]) {
    this.#budget = budget;
    this.#fanIn = fanIn;
    for (const run of runs) this.add(run, 1);
  }

  add(run: Run, sign: 1 | -1): this {
    if (!(run instanceof MemoryRun)) this.runs += sign;
    this.bytes += sign * footprint(this.#budget, run);
    return this;
  }

  /** Two runs can always be merged, however large their records. */
  fits(spareRuns = 0): boolean {
    const runs = this.runs + spareRuns;
    const bytes = this.bytes + (spareRuns * this.#budget.window) / WINDOW_SHARE;
    return runs <= 2 || (runs <= this.#fanIn && bytes <= this.#budget.forMerge);
  }
}

/** Merges neighbours, which keeps the order of arrival, and no more of them than the next merge needs. */
async function mergePass(space: Workspace, runs: Run[], fanIn: number, combiner?: Combiner): Promise<Run[]> {
  const { budget, store, monitor } = space;
  const memory = windowMemory(budget, runs);
  const remaining = new Load(budget, fanIn, runs);
  const merged: Run[] = [];
  let next = 0;
  store.startFile();
  monitor.beginPhase(
    'merge',
    totalOf(runs, ({ size }) => size),
  );
  while (next < runs.length - 1 && !remaining.fits()) {
    const group: Run[] = [];
    const load = new Load(budget, fanIn, []);
    while (next < runs.length && load.add(runs[next], 1).fits() && (group.length < 2 || !remaining.fits(1))) {
      remaining.add(runs[next], -1);
      group.push(runs[next++]);
    }
    merged.push(await store.write(mergedAndCombined(space, group, memory, combiner)));
    remaining.add(merged.at(-1)!, 1);
  }
  monitor.endPhase();
  monitor.counters.mergePasses++;
  return merged.concat(runs.slice(next));
}

async function* rendered(space: Workspace, segments: Segments, output: Output): AsyncGenerator<Segment> {
  const { heap, local } = space.kernel;
  for await (const frames of segments) {
    const out = heap.allocate(frames.end - frames.start);
    try {
      const { count, largestFrame } = frames;
      yield { start: out.start, end: local.emit(frames, out.start, output), count, largestFrame };
    } finally {
      heap.free(out);
    }
  }
}

/** Gives the runs' frames in order, and releases the runs. Each segment lasts until the next is asked for. */
export async function* mergeRuns(
  space: Workspace,
  runs: Run[],
  options: MergePlan = {},
): AsyncGenerator<Lent<Segment>> {
  const { budget, monitor } = space;
  const { combiner, output = FRAMES, equalPairs } = options;
  const fanIn = Math.min(options.fanIn ?? Infinity, MAX_FAN_IN);
  monitor.counters.mergeIn += totalOf(runs, ({ count }) => count);
  while (!new Load(budget, fanIn, runs).fits()) runs = await mergePass(space, runs, fanIn, combiner);

  if (runs.length > 1) monitor.counters.mergePasses++;
  monitor.beginPhase('output', totalOf(runs, ({ size }) => size) || undefined);
  const memory = windowMemory(budget, runs);
  let segments = combiner
    ? mergedAndCombined(space, runs, memory, combiner)
    : withProgress(space, runs, memory, { output, equalPairs });
  if (combiner && output !== FRAMES) segments = rendered(space, segments, output);
  for await (const segment of segments) {
    monitor.counters.mergeOut += segment.count;
    yield segment;
  }
  monitor.endPhase();
}
