// Carries sorted map output between threads. Each worker appends to a nameless file of its own, and any
// can read any. Partitions go in groups, a few for each thread, so that the runs do not grow with them.

import { tmpdir } from 'node:os';
import { planBudget } from '../../engine/budget.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import { DiskRun, type Extent } from '../../engine/runs.js';
import { TempFile } from '../../engine/temp-file.js';
import { blockFormatOf, Workspace } from '../../engine/workspace.js';
import { FrameReader } from '../../kernel/frames.js';
import { byPartition, type FrameBatch } from '../../streams/batch.js';
import { pushBatches } from '../../streams/merge.js';
import { orderingOf } from '../../streams/spill-sort.js';
import type { Step } from '../../streams/stage.js';
import { drive, sink } from '../steps.js';
import type { Tasks } from '../tasks.js';

/** What one combined split gave to one group of partitions. */
export interface MapRun {
  group: number;
  fd: number;
  extent: Extent;
}

export function shuffleFile(folder = tmpdir(), lent?: number): TempFile {
  return new TempFile(folder, lent);
}

function largestFrameIn(frames: Buffer): number {
  let largest = 0;
  for (const frame = new FrameReader(frames); frame.next();)
    largest = Math.max(largest, frame.end - frame.start);
  return largest;
}

/** Gives `feed` a step that writes sorted batches to the file, and then gives the runs that they made. */
export function writeRuns(
  { settings, monitor, run }: Tasks,
  file: TempFile,
  groupWidth: number,
  feed: (writer: Step<FrameBatch>) => Promise<void>,
): Promise<MapRun[]> {
  const { memory, compress } = settings.resources;
  const format = blockFormatOf(planBudget(memory), compress);
  // It holds only a batch at a time.
  const space = new Workspace({ memory: '1M' });
  const { kernel } = space;
  const runs = new Map<number, DiskRun>();

  async function write(batch: FrameBatch): Promise<void> {
    for (const [partition, { frames, length }] of byPartition(batch)) {
      const group = Math.floor(partition / groupWidth);
      if (!runs.has(group)) runs.set(group, new DiskRun(kernel, file, format, () => {}));
      const region = kernel.store(frames);
      const stored = await runs
        .get(group)!
        .append({ ...region, count: length, largestFrame: largestFrameIn(frames) });
      monitor.counters.spilledBytes += stored;
      kernel.heap.free(region);
    }
  }

  return space.useUp(async () => {
    await feed(sink(run, write));
    return [...runs].map(([group, written]) => ({ group, fd: file.fd, extent: written.extent() }));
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
  const runs = given.map(({ fd, extent }) =>
    DiskRun.at(space.kernel, shuffleFile(settings.resources.tmpDir, fd), extent),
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
