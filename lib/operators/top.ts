// The first few records of each group.

import type { Wait } from '../base/async.js';
import type { Segments } from '../engine/combiner.js';
import { GroupCursor } from '../engine/group-cursor.js';
import type { RowWriter } from '../engine/rows.js';
import { ThreadTables } from '../engine/thread-tables.js';
import type { Workspace } from '../engine/workspace.js';
import type { FrameReader } from '../kernel/frames.js';
import { GROUP_LENGTH_SIZE } from '../kernel/protocol.js';
import type { TopOfGroups } from '../kernel/tasks.js';
import type { Order } from '../keys/type.js';
import { RowBuffer } from './output.js';

/** Past this, a group's cutoffs cost more than they save, and only sorted frames are trimmed. */
const MAX_CUTOFFS = 128;

/** Tables that drop frames before they are sorted. They compare bytes, which a collator's order does not follow. */
export function cutoffTables(space: Workspace, top: TopOfGroups): ThreadTables | undefined {
  const isWorthIt = top.count > 0 && top.count <= MAX_CUTOFFS && !space.ordering.order;
  return isWorthIt ? new ThreadTables(space, { top }) : undefined;
}

/** For frames whose first keys are a group, and that have its length at the end of their key. */
export function groupEndOf({ view, keyStart, valueStart }: FrameReader): number {
  return keyStart + view.getUint32(valueStart - GROUP_LENGTH_SIZE, true);
}

export function groupsOf(order: Order | undefined): GroupCursor {
  return new GroupCursor({ order, endOf: groupEndOf });
}

/** Writes the first `count` of each group of the sorted frames. `order` is that of the groups. */
export async function writeTop(
  space: Workspace,
  segments: Segments,
  count: number,
  order: Order | undefined,
  writer: RowWriter,
): Promise<void> {
  const rows = new RowBuffer(space, writer);
  const cursor = groupsOf(order);
  let written = 0;

  /** Goes on until the batch ends, or the writer must wait. */
  function writeRows(): Wait {
    while (cursor.next()) {
      const { frame, beginsGroup } = cursor;
      if (beginsGroup) cursor.enter();
      written = beginsGroup ? 1 : written + 1;
      if (written > count) continue;
      rows.beginRow().appendFrom(frame, frame.valueStart, frame.end);
      const wait = rows.endRow();
      if (wait) return wait;
    }
  }

  for await (const segment of segments) {
    cursor.load(space.kernel.heap.slice(segment));
    for (let wait; (wait = writeRows());) await wait;
  }
  await rows.flush();
}
