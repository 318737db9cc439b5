// Carries sorted map output to the reducers, as runs in nameless files. Any thread can read any of them.

import { tmpdir } from 'node:os';
import { planBudget } from '../engine/budget.js';
import { appendHere, inBlocks } from '../engine/extents.js';
import { mergeRuns } from '../engine/merge-passes.js';
import { DiskRun, type StoredRun } from '../engine/runs.js';
import { TempFile } from '../engine/temp-file.js';
import { blockFormatOf, Workspace } from '../engine/workspace.js';
import { FrameReader } from '../kernel/frames.js';
import type { FrameBatch } from '../streams/batch.js';
import { pushBatches } from '../streams/merge.js';
import { orderingOf } from '../streams/spill-sort.js';
import type { Step } from '../streams/stage.js';
import { drive } from '../program/steps.js';
import type { Tasks } from './tasks.js';
import type { Segment } from '../kernel/tasks.js';

/** Sorted map output. The writer says what its `group` stands for. */
export interface MapRun {
  group: number;
  fd: number;
  stored: StoredRun;
}

export function shuffleFile(folder = tmpdir(), lent?: number): TempFile {
  return new TempFile(folder, lent);
}

function measured(frames: Buffer): Pick<Segment, 'count' | 'largestFrame'> {
  let [count, largestFrame] = [0, 0];
  for (const frame = new FrameReader(frames); frame.next(); count++)
    largestFrame = Math.max(largestFrame, frame.end - frame.start);
  return { count, largestFrame };
}

/** Gives the runs that `feed` appends to the file. All of one group's frames must come before those of the next. */
export function writeRuns(
  { settings, monitor }: Tasks,
  file: TempFile,
  feed: (append: (group: number, frames: Buffer) => Promise<void>) => Promise<void>,
): Promise<MapRun[]> {
  const { memory, compress } = settings.resources;
  const format = blockFormatOf(planBudget(memory), compress);
  // It holds only a batch at a time.
  const space = new Workspace({ memory: '1M' });
  const { kernel } = space;
  const runs = new Map<number, DiskRun>();

  async function append(group: number, frames: Buffer): Promise<void> {
    if (!runs.has(group)) runs.set(group, new DiskRun(kernel, format));
    const region = kernel.store(frames);
    const extent = await appendHere(kernel, file, inBlocks(region, format));
    runs.get(group)!.countFrames({ ...region, ...measured(frames) });
    runs.get(group)!.addExtent(extent);
    monitor.counters.spilledBytes += extent.storedSize;
    kernel.heap.free(region);
  }

  return space.useUp(async () => {
    await feed(append);
    return [...runs].map(([group, written]) => ({ group, fd: file.fd, stored: written.stored() }));
  });
}

/** Merges runs, given in their order of arrival, into `next`, and ends it. */
export async function readRuns(
  tasks: Tasks,
  given: MapRun[],
  divided: boolean,
  next: Step<FrameBatch>,
): Promise<void> {
  const { settings, monitor, run } = tasks;
  const flow = tasks.flow(divided);
  const space = new Workspace({ ...settings.resources, monitor }, orderingOf(flow));
  const runs = given.map(({ fd, stored }) =>
    DiskRun.at(space.kernel, shuffleFile(settings.resources.tmpDir, fd), stored),
  );
  const combiner = runs.length > 1 ? tasks.combiner(divided) : undefined;
  try {
    await drive(run, next, () =>
      space.use(() => pushBatches(space, mergeRuns(space, runs, { combiner }), flow, next)),
    );
  } finally {
    await space.close(run.signal.reason);
  }
}
