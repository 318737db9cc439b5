// Joins two sides that were sorted together. The kernel takes the keys that lie whole in a segment, on any thread.

import { KiB } from '../../base/options.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import type { RowWriter } from '../../engine/rows.js';
import type { Run } from '../../engine/runs.js';
import type { Workspace } from '../../engine/workspace.js';
import {
  formattingSize,
  type JoinPlan,
  type MatchResult,
  type MatchTask,
  sizeOf,
  type Span,
} from '../../kernel/tasks.js';
import { RowBuffer } from '../output.js';
import { visitKeys } from '../pairs.js';
import { groupsOf } from '../top.js';
import { type GroupWalk, walkGroups } from '../whole-groups.js';
import type { JoinLayout } from './joined-rows.js';
import type { Joining } from './joining.js';
import { Matcher } from './matcher.js';
import { planOf } from './plan.js';

/** A task has room for rows this many times as large as its frames. */
const GROWTH = 1.5;
const LEAST_ROOM = 4 * KiB;

/** A group is the frames whose `on` keys are equal. */
function cursorOf({ keyOrder: order, time, tail }: Joining): GroupCursor {
  if (tail > 0) return groupsOf(order);
  return new GroupCursor({ order, endOf: ({ keyStart, valueStart }) => (time ? keyStart : valueStart - 1) });
}

/** The kernel has no collator, measures no distances, and writes no right row alone. */
function suitsKernel({ keyOrder, within, keepsRight }: Joining): boolean {
  return !keyOrder && !within && !keepsRight;
}

class SortedJoin implements GroupWalk<MatchResult> {
  readonly #space: Workspace;
  readonly #plan: JoinPlan | undefined;
  readonly #rows: RowBuffer;
  readonly #cursor: GroupCursor;
  readonly #matcher: Matcher;

  constructor(space: Workspace, joining: Joining, rows: RowBuffer, layout: JoinLayout | undefined) {
    this.#space = space;
    this.#plan = suitsKernel(joining) ? planOf(space.kernel, joining, layout) : undefined;
    this.#rows = rows;
    this.#cursor = cursorOf(joining);
    this.#matcher = new Matcher(space, joining, rows, layout);
  }

  start(frames: Span): ReturnType<GroupWalk<MatchResult>['start']> {
    const task = this.#taskFor(frames);
    return task && { region: task.out, written: this.#space.kernel.run(task) };
  }

  write({ rows, anyMatched }: MatchResult): Promise<void> {
    this.#matcher.anyMatched ||= anyMatched;
    return this.#rows.addFinished(rows);
  }

  /** Each turn gives the matcher one key, which may be too large for a task, and the kernel as many more as fit. */
  async read(frames: Span): Promise<void> {
    const { heap, local } = this.#space.kernel;
    const task = this.#taskFor(frames);
    if (!task) return this.#visit(frames);
    try {
      while (sizeOf(task.frames) > 0) {
        const written = local.run(task);
        await this.#visit({ start: task.frames.start, end: written.taken.start });
        if (sizeOf(written.taken) > 0) await this.write(written);
        task.frames = { start: written.taken.end, end: frames.end };
      }
    } finally {
      heap.free(task.out);
    }
  }

  /** Says whether any rows matched. */
  async end(): Promise<boolean> {
    await this.#matcher.endKey();
    await this.#rows.end();
    return this.#matcher.anyMatched;
  }

  close(): void {
    if (this.#plan) this.#space.kernel.heap.free(this.#plan.noRight);
  }

  #taskFor(frames: Span): MatchTask | undefined {
    if (!this.#plan) return undefined;
    const { form } = this.#rows;
    const room = formattingSize(form.formatting) + Math.ceil(GROWTH * sizeOf(frames)) + LEAST_ROOM;
    return { op: 'match', ...this.#plan, ...form, frames, out: this.#space.kernel.heap.allocate(room) };
  }

  #visit(frames: Span): Promise<void> {
    return visitKeys(this.#space.kernel.heap.slice(frames), this.#cursor, this.#matcher);
  }
}

/** Writes the join in key order, and says whether any rows matched. */
export async function matchSorted(
  space: Workspace,
  runs: Run[],
  joining: Joining,
  writer: RowWriter,
  layout: JoinLayout | undefined,
): Promise<boolean> {
  const join = new SortedJoin(space, joining, new RowBuffer(space, writer), layout);
  try {
    await walkGroups(space, mergeRuns(space, runs), join);
    return await join.end();
  } finally {
    join.close();
  }
}
