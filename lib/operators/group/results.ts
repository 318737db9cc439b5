// Turns sorted summaries and tallies into rows.

import type { Wait } from '../../base/async.js';
import type { Segments } from '../../engine/combiner.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Lent } from '../../kernel/heap.js';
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

/** A segment whose ordinary groups another thread is writing. */
interface Pending {
  frames: Span;
  regions: Span[];
  written: Promise<GroupRows>;
}

/** Takes folded frames in order. The kernel writes the ordinary groups, on any thread, and a reader the others. */
class GroupWriter {
  readonly #space: Workspace;
  readonly #rows: RowBuffer;
  readonly #reader: GroupReader;
  readonly #cursor: GroupCursor;
  readonly #ordinary: ReturnType<typeof ordinaryGroups>;
  readonly #pending: Pending[] = [];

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

  async add({ start, end, keep }: Lent<Span>): Promise<void> {
    const { kernel, budget } = this.#space;
    const frames = { start, end };
    const isAside = this.#ordinary && keep && kernel.threads.isReady;
    if (isAside) {
      const task = { ...this.#ordinary, ...this.#rows.form, frames, isContinued: true };
      const work = kernel.heap.allocate(resultsWorkSize(task) + Math.max(sizeOf(frames), RESULT_ROWS_SIZE));
      this.#pending.push({ frames, regions: [keep(), work], written: kernel.run({ ...task, work }) });
    }
    while (this.#pending.length > (isAside ? budget.threads - 1 : 0)) await this.#finishOldest();
    if (!isAside) await this.#read(frames);
  }

  async end(hasKeys: boolean): Promise<void> {
    while (this.#pending.length > 0) await this.#finishOldest();
    if (this.#reader.totals.records > 0 || !hasKeys) await this.#endGroup();
  }

  /** Gives back the memory of tasks whose rows are no longer wanted. */
  async close(): Promise<void> {
    for (const { written, regions } of this.#pending.splice(0))
      await written.then(
        () => regions.forEach((region) => this.#space.kernel.heap.free(region)),
        () => {},
      );
  }

  async #finishOldest(): Promise<void> {
    const { kernel, monitor } = this.#space;
    const [{ frames, regions, written }] = this.#pending;
    const { rows, count, taken } = await written;
    await this.#read({ start: frames.start, end: taken.start });
    if (count > 0) {
      await this.#endGroup();
      await this.#rows.addFinished(rows);
      monitor.counters.groups += count;
    }
    await this.#read({ start: taken.end, end: frames.end });
    this.#pending.shift();
    for (const region of regions) kernel.heap.free(region);
  }

  #endGroup(): Wait {
    this.#space.monitor.counters.groups++;
    this.#reader.finish(this.#rows.beginRow());
    return this.#rows.endRow();
  }

  async #read(frames: Span): Promise<void> {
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
  try {
    for await (const segment of segments) await writer.add(segment);
    await writer.end(grouping.keys.length > 0);
  } finally {
    await writer.close();
  }
}
