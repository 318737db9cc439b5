// Shares sorted frames between the threads. Another writes the rows of the groups that lie whole in a segment, and
// this one reads the rest: the groups at either end, and any that the other has left.

import type { Workspace } from '../engine/workspace.js';
import type { Lent } from '../kernel/heap.js';
import { sizeOf, type Span, type WholeGroups } from '../kernel/tasks.js';

export interface GroupWalk<Written extends WholeGroups> {
  /** Starts a task in a new region, unless the kernel can write no group. */
  start(frames: Span): { region: Span; written: Promise<Written> } | undefined;
  /** Takes a task's rows. The frames that were read before them have ended a group. */
  write(written: Written): Promise<void>;
  read(frames: Span): Promise<void>;
}

export async function walkGroups<Written extends WholeGroups>(
  { kernel, budget }: Workspace,
  segments: AsyncIterable<Lent<Span>> | Iterable<Lent<Span>>,
  walk: GroupWalk<Written>,
): Promise<void> {
  const pending: { frames: Span; regions: Span[]; written: Promise<Written> }[] = [];
  const free = (regions: Span[]): void => regions.forEach((region) => kernel.heap.free(region));

  async function finishOldest(): Promise<void> {
    const [{ frames, regions }] = pending;
    const written = await pending[0].written;
    await walk.read({ start: frames.start, end: written.taken.start });
    if (sizeOf(written.taken) > 0) await walk.write(written);
    await walk.read({ start: written.taken.end, end: frames.end });
    pending.shift();
    free(regions);
  }

  try {
    for await (const { start, end, keep } of segments) {
      const frames = { start, end };
      const task = keep && kernel.threads.isReady ? walk.start(frames) : undefined;
      if (task) pending.push({ frames, regions: [keep!(), task.region], written: task.written });
      while (pending.length > (task ? budget.threads - 1 : 0)) await finishOldest();
      if (!task) await walk.read(frames);
    }
    while (pending.length > 0) await finishOldest();
  } finally {
    // The rows of these tasks are no longer wanted.
    for (const { written, regions } of pending)
      await written.then(
        () => free(regions),
        () => {},
      );
  }
}
