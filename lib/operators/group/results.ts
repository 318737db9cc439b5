// Turns sorted summaries and tallies into rows.

import type { Wait } from '../../base/async.js';
import { copyBytes } from '../../base/bytes.js';
import { show } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import type { Segments } from '../../engine/combiner.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { LIMB_SIZE, TALLY_TAG_SIZE } from '../../kernel/protocol.js';
import { packResults, RESULT_WORK_PER_FIELD, type Span } from '../../kernel/tasks.js';
import { valueOfCell } from '../../types/cells.js';
import type { RowBuffer } from '../output.js';
import type { Accumulator, GroupContext, ListForm } from './accumulators.js';
import type { Grouping } from './grouping.js';
import { Totals } from './totals.js';

/** For the rows that the kernel writes at once. */
const ROWS_SIZE = 128 * KiB;

/** Takes the frames of one group after another, whatever they hold. */
class GroupReader implements GroupContext {
  readonly totals: Totals;
  readonly lists: ListForm;
  readonly #grouping: Grouping;
  readonly #accumulators: Accumulator[];
  /** By field: the accumulators that read its tallies. */
  readonly #readers: Accumulator[][];
  #keyLength = 0;

  constructor(grouping: Grouping, lists: ListForm) {
    const { measures, aggregates } = grouping;
    this.totals = new Totals(measures.layout);
    this.lists = lists;
    this.#grouping = grouping;
    this.#accumulators = aggregates.map(({ create }) => create(this));
    this.#readers = measures.fields.map(() => []);
    aggregates.forEach(
      ({ measured }, i) => measured && this.#readers[measured.field].push(this.#accumulators[i]),
    );
  }

  add(frame: CellReader): void {
    const { view, keyStart, valueStart, end } = frame;
    if (end - valueStart > LIMB_SIZE) {
      this.#keyLength = valueStart - keyStart;
      return this.totals.add(frame);
    }
    const { keyOrder } = this.#grouping;
    // Keys that a collator calls equal may differ in length.
    if (keyOrder) keyOrder.load(frame.from(keyStart));
    const tag = keyOrder ? frame.at : keyStart + this.#keyLength;
    const times = end > valueStart ? view.getFloat64(valueStart, true) : 1;
    const readers = this.#readers[view.getUint16(tag)];
    for (let i = 0; i < readers.length; i++) readers[i].add!(frame, tag + TALLY_TAG_SIZE, times);
  }

  /** Writes the group's cells, and is then ready for the next. */
  finish(out: FrameWriter): void {
    const { names } = this.totals;
    out.appendFrom(names, 0, names.length);
    for (let i = 0; i < this.#accumulators.length; i++) this.#accumulators[i].finish(out);
    this.totals.reset();
  }

  describe(): string {
    const row = new FrameWriter();
    row.beginKey();
    row.beginValue();
    row.append(this.totals.names.written());
    row.endFrame();
    const cell = new CellReader(row.written()).seek(0);
    const keys = this.#grouping.keys.map(
      ({ name }) => (cell.nextCell(), `${name} ${show(valueOfCell(cell))}`),
    );
    return keys.join(' and ') || 'all records';
  }
}

/** Gives a function that writes ordinary groups in the kernel, and says where it stopped, and the memory that it holds. */
function kernelWriter(
  { kernel, monitor }: Workspace,
  { aggregates, measures, keyOrder, reduction }: Grouping,
  rows: RowBuffer,
): [write?: (frames: Span) => number, region?: Span] {
  const plans = aggregates.flatMap(({ result }) => result ?? []);
  if (keyOrder || plans.length < aggregates.length) return [];
  const packed = packResults(plans);
  const fields = measures.fields.length;
  const workSize = packed.length + fields * RESULT_WORK_PER_FIELD;
  const region = kernel.heap.allocate(workSize + ROWS_SIZE);
  copyBytes(packed, kernel.heap.bytes, region.start);
  const results = { start: region.start, count: plans.length, fields };
  const out = { start: region.start + workSize, end: region.end };
  function write(frames: Span): number {
    const written = kernel.local.writeResults(frames, reduction, results, out);
    rows.addRows(kernel.heap.slice(written.rows));
    monitor.counters.groups += written.count;
    return written.stop;
  }
  return [write, region];
}

/** Writes a row for each group. The segments must be folded. Without keys, no frames give one row. */
export async function writeGroups(
  space: Workspace,
  segments: Segments,
  grouping: Grouping,
  lists: ListForm,
  rows: RowBuffer,
): Promise<void> {
  const { heap } = space.kernel;
  const { counters } = space.monitor;
  const reader = new GroupReader(grouping, lists);
  const [writeOrdinary, region] = kernelWriter(space, grouping, rows);
  // A group starts with a summary, whose key is the group's and no more.
  const cursor = new GroupCursor({
    order: grouping.keyOrder,
    endOf: ({ valueStart }) => valueStart,
    isPrefixFree: true,
  });

  function endGroup(): Wait {
    counters.groups++;
    reader.finish(rows.beginRow());
    return rows.endRow();
  }

  /** Goes on to the end of a group whose row must be waited for, or else of the segment. */
  function read(segment: Span): Wait {
    while (cursor.beginsGroup || cursor.next()) {
      if (cursor.beginsGroup) {
        const wait = reader.totals.records > 0 ? endGroup() : undefined;
        if (wait) return wait;
        const { frame } = cursor;
        if (writeOrdinary)
          frame.seek(writeOrdinary({ start: segment.start + frame.start, end: segment.end }) - segment.start);
        cursor.enter();
      }
      reader.add(cursor.frame);
    }
  }

  try {
    for await (const segment of segments) {
      cursor.load(heap.slice(segment));
      for (let wait; (wait = read(segment));) await wait;
    }
  } finally {
    if (region) heap.free(region);
  }
  if (reader.totals.records > 0 || grouping.keys.length === 0) await endGroup();
}
