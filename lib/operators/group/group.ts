// A group's frame has as its value a cell for each key, as it was spelled; then one for each state of each
// aggregate; and last, if it stands for more than one record, their count.

import { optionError, show } from '../../base/errors.js';
import type { Fold } from '../../engine/combiner.js';
import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import {
  type Column,
  columnNamed,
  type RowSink,
  type RowSource,
  type Scan,
  type Table,
} from '../../engine/rows.js';
import type { Ordering, Workspace } from '../../engine/workspace.js';
import { type Cell, CellReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { collatedOrder } from '../../keys/collation.js';
import {
  type KeyOptions,
  type KeySpec,
  listSpecs,
  parseKeySpecs,
  plainField,
  type Specs,
} from '../../keys/key-spec.js';
import { RowBuffer } from '../output.js';
import { type Accumulator, Counts, Numbers } from './accumulators.js';
import { type Aggregate, parseAggregate } from './aggregates.js';

export interface GroupingOptions extends KeyOptions {
  /** Named keys, such as `['city']`. Without it, all records are one group. */
  by?: Specs;
  /** Such as `['count', 'sum:amount', 'best=max:score']`. `count` by default. */
  agg?: Specs;
}

class GroupFold implements Fold {
  readonly #keyCount: number;
  readonly #accumulators: Accumulator[];
  readonly #numbers = new Numbers();
  readonly #records = new Counts(this.#numbers);

  constructor(keyCount: number, aggregates: Aggregate[]) {
    this.#keyCount = keyCount;
    this.#accumulators = aggregates.flatMap(({ states }) =>
      states.map((state) => state.create(this.#numbers)),
    );
  }

  start(slot: number, first: CellReader): void {
    this.#numbers.reach(slot);
    for (const accumulator of this.#accumulators) accumulator.reset(slot);
    this.#records.reset(slot);
    this.add(slot, first);
  }

  add(slot: number, frame: CellReader): void {
    const accumulators = this.#accumulators;
    for (let i = 0; i < this.#keyCount; i++) frame.nextCell();
    for (let i = 0; i < accumulators.length; i++) {
      frame.nextCell();
      if (frame.cellEnd > frame.cellStart) accumulators[i].add(slot, frame);
    }
    if (frame.nextCell()) this.#records.add(slot, frame);
    else this.#records.increase(slot, 1);
  }

  finish(slot: number, first: CellReader, out: FrameWriter): void {
    for (let i = 0; i < this.#keyCount; i++) first.nextCell();
    out.append(first.bytes, first.valueStart, first.cellEnd);
    for (const accumulator of this.#accumulators) out.cell(accumulator.result(slot));
    out.cell(this.#records.result(slot));
  }

  size(): number {
    return this.#accumulators.reduce((total, { size }) => total + size, this.#numbers.size);
  }

  touch(slot: number): number {
    return this.#numbers.get(slot, 0);
  }
}

/** What the options of a group ask for, whatever the records come as. */
export class Grouping {
  readonly keys: KeySpec[];
  readonly aggregates: Aggregate[];
  /** The cells of a frame's value. */
  readonly fields: KeySpec[];
  readonly ordering: Ordering;

  constructor(options: GroupingOptions) {
    const { by, agg = 'count' } = options;
    this.keys = by === undefined ? [] : parseKeySpecs('by', by);
    this.aggregates = listSpecs('agg', agg).map(parseAggregate);
    this.fields = [
      ...this.keys.map(({ name }) => ({ ...plainField(name), isShown: true })),
      ...this.aggregates.flatMap(({ fields }) => fields),
    ];
    this.ordering = { order: collatedOrder(this.keys, options) };
    const names = [...this.keys, ...this.aggregates].map(({ name }) => name);
    const repeated = names.find((name, i) => names.indexOf(name) < i);
    if (repeated !== undefined) {
      throw optionError(`two columns would be named ${show(repeated)}; name an aggregate, as in rows=count`);
    }
  }
}

/** The keys as the source names them, and then the aggregates. */
function tableOf({ keys, aggregates }: Grouping, source: RowSource, scan: Scan): Table {
  const columns = keys.map(({ name }, position): Column => ({
    ...(source.columnOf(name) ?? columnNamed(name, position)),
    position,
    decimalComma: scan.hasDecimalComma(position),
  }));
  let field = keys.length;
  for (const { name, fields } of aggregates) {
    columns.push({
      ...columnNamed(name, columns.length),
      decimalComma: fields.length > 0 && scan.hasDecimalComma(field),
    });
    field += fields.length;
  }
  return { columns, headerless: source.table.headerless };
}

/** `cells` has one for each state. */
function writeAggregates(aggregates: Aggregate[], cells: Cell[], records: string, out: FrameWriter): void {
  let at = 0;
  for (const { states, result } of aggregates) {
    out.cell(result(records, cells[at], cells[at + 1]));
    at += states.length;
  }
}

/** Writes a row for each key, in key order. With `alwaysTotals`, no keys and no records give one row, as in SQL. */
export async function group(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  grouping: Grouping,
  alwaysTotals = false,
): Promise<void> {
  const { keys, aggregates, fields } = grouping;
  const { counters } = space.monitor;
  const intake = new Intake(space, { createFold: () => new GroupFold(keys.length, aggregates) }, source.size);
  const scan = await intake.read(source, { ...sink.form, payload: Payload.None, keys, fields });
  const runs = await intake.finish();
  const rows = new RowBuffer(space, sink.open(tableOf(grouping, source, scan)));
  const stateCount = fields.length - keys.length;

  for await (const segment of mergeRuns(space, runs, { combiner: intake.combiner })) {
    counters.groups += segment.count;
    for (const frame = new CellReader(space.kernel.heap.slice(segment)); frame.next();) {
      const out = rows.beginRow();
      for (let i = 0; i < keys.length; i++) frame.nextCell();
      out.appendFrom(frame, frame.valueStart, frame.cellEnd);
      const cells: Cell[] = [];
      while (frame.nextCell()) cells.push(frame.cell());
      writeAggregates(aggregates, cells, cells.length > stateCount ? cells[stateCount].bytes : '1', out);
      const wait = rows.endRow();
      if (wait) await wait;
    }
  }
  if (alwaysTotals && keys.length === 0 && runs.length === 0) {
    counters.groups++;
    writeAggregates(
      aggregates,
      fields.map(() => MISSING),
      '0',
      rows.beginRow(),
    );
    await rows.endRow();
  }
  await rows.end();
}
