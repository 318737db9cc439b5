// Turns sorted summaries and tallies into rows.

import type { Wait } from '../../base/async.js';
import type { Segments } from '../../engine/combiner.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import type { Workspace } from '../../engine/workspace.js';
import {
  FRAMES,
  type GroupRows,
  packResults,
  RESULT_ROWS_SIZE,
  type ResultsTask,
  resultsWorkSize,
  sizeOf,
  type Span,
} from '../../kernel/tasks.js';
import type { RowBuffer } from '../output.js';
import { type GroupWalk, walkGroups } from '../whole-groups.js';
import type { ListForm } from './accumulators.js';
import { GroupReader } from './group-reader.js';
import type { Grouping } from './grouping.js';

/** The task that writes ordinary groups, but for its frames and its memory. Some groupings have none. */
function ordinaryGroups({
  aggregates,
  measures,
  keyOrder,
  reduction,
}: Grouping): Pick<ResultsTask, 'op' | 'reduction' | 'results'> | undefined {
  const plans = aggregates.flatMap(({ result }) => result ?? []);
  if (keyOrder || plans.length < aggregates.length) return undefined;
  const results = { packed: packResults(plans), count: plans.length, fields: measures.fields.length };
  return { op: 'results', reduction, results };
}

/** Takes folded frames in order. The kernel writes the ordinary groups, on any thread, and a reader the others. */
class GroupWriter implements GroupWalk<GroupRows> {
  readonly #space: Workspace;
  readonly #rows: RowBuffer;
  readonly #reader: GroupReader;
  readonly #cursor: GroupCursor;
  readonly #ordinary: ReturnType<typeof ordinaryGroups>;

  constructor(space: Workspace, grouping: Grouping, lists: ListForm, rows: RowBuffer) {
    this.#space = space;
    this.#rows = rows;
    this.#reader = new GroupReader(grouping, lists);
    this.#ordinary = ordinaryGroups(grouping);
    // A group starts with a summary, whose key is the group's and no more.
    this.#cursor = new GroupCursor({
      order: grouping.keyOrder,
      endOf: ({ valueStart }) => valueStart,
      isPrefixFree: true,
    });
  }

  start(frames: Span): ReturnType<GroupWalk<GroupRows>['start']> {
    if (!this.#ordinary) return undefined;
    const { kernel } = this.#space;
    const task = { ...this.#ordinary, ...this.#rows.form, frames, isContinued: true };
    const work = kernel.heap.allocate(resultsWorkSize(task) + Math.max(sizeOf(frames), RESULT_ROWS_SIZE));
    return { region: work, written: kernel.run({ ...task, work }) };
  }

  async write({ rows, count }: GroupRows): Promise<void> {
    await this.#endGroup();
    await this.#rows.addFinished(rows);
    this.#space.monitor.counters.groups += count;
  }

  async end(hasKeys: boolean): Promise<void> {
    if (this.#reader.totals.records > 0 || !hasKeys) await this.#endGroup();
  }

  #endGroup(): Wait {
    this.#space.monitor.counters.groups++;
    this.#reader.finish(this.#rows.beginRow());
    return this.#rows.endRow();
  }

  async read(frames: Span): Promise<void> {
    const { heap } = this.#space.kernel;
    const task = this.#ordinary && {
      ...this.#ordinary,
      formatting: undefined,
      output: FRAMES,
      isContinued: false,
    };
    const work = task && heap.allocate(resultsWorkSize(task) + RESULT_ROWS_SIZE);
    try {
      this.#cursor.load(heap.slice(frames));
      for (let wait; (wait = this.#readSome(frames, task && { ...task, frames, work: work! }));) await wait;
    } finally {
      if (work) heap.free(work);
    }
  }

  /** Goes on to the end of a group whose row must be waited for, or else of the frames. */
  #readSome({ start }: Span, task: ResultsTask | undefined): Wait {
    const { kernel, monitor } = this.#space;
    const [cursor, reader] = [this.#cursor, this.#reader];
    while (cursor.beginsGroup || cursor.next()) {
      const { frame } = cursor;
      if (cursor.beginsGroup) {
        const wait = reader.totals.records > 0 ? this.#endGroup() : undefined;
        if (wait) return wait;
        if (task) {
          task.frames = { start: start + frame.start, end: task.frames.end };
          const { rows, count, taken } = kernel.local.run(task);
          this.#rows.addRows(kernel.heap.slice(rows));
          monitor.counters.groups += count;
          frame.seek(taken.end - start);
        }
        cursor.enter();
      }
      reader.add(frame);
    }
  }
}

/** Writes a row for each group. The segments must be folded. Without keys, no frames give one row. */
export async function writeGroups(
  space: Workspace,
  segments: Segments,
  grouping: Grouping,
  lists: ListForm,
  rows: RowBuffer,
): Promise<void> {
  const writer = new GroupWriter(space, grouping, lists, rows);
  await walkGroups(space, segments, writer);
  await writer.end(grouping.keys.length > 0);
}
