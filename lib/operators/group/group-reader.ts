import { show } from '../../base/errors.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { TALLY_TAG_SIZE } from '../../kernel/protocol.js';
import { valueOfCell } from '../../types/cells.js';
import type { Accumulator, GroupContext, ListForm } from './accumulators.js';
import type { Grouping } from './grouping.js';
import { isSummary, timesOf, Totals } from './totals.js';

/** Takes the frames of one group after another, whatever they hold. */
export class GroupReader implements GroupContext {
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
    const { view, keyStart, valueStart } = frame;
    if (isSummary(frame)) {
      this.#keyLength = valueStart - keyStart;
      return this.totals.add(frame);
    }
    const { keyOrder } = this.#grouping;
    // Keys that a collator calls equal may differ in length.
    if (keyOrder) keyOrder.load(frame.from(keyStart));
    const tag = keyOrder ? frame.at : keyStart + this.#keyLength;
    const times = timesOf(frame);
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
