// A group's frame has as its value a cell for each key, as it was spelled; then one for each part of each
// aggregate; and last, if it stands for more than one record, their count.

import { optionError, show } from '../../base/errors.js';
import type { Combiner, Fold } from '../../engine/combiner.js';
import type { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import type { Ordering, Workspace } from '../../engine/workspace.js';
import type { Cell, CellReader, FrameWriter } from '../../kernel/frames.js';
import { collatedOrder } from '../../keys/collation.js';
import {
  type KeyOptions,
  type KeySpec,
  listSpecs,
  parseKeySpecs,
  plainField,
  type Specs,
} from '../../keys/key-spec.js';
import { eachFrame, type Put } from '../each-frame.js';
import { type Accumulator, Counts } from './accumulators.js';
import { type Aggregate, parseAggregate } from './aggregates.js';
import { Numbers } from './numbers.js';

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
    this.#accumulators = aggregates.flatMap(({ parts }) => parts.map((part) => part.create(this.#numbers)));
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
  /** The fields of a frame's value. */
  readonly values: KeySpec[];
  /** The columns of the output: the keys, then the aggregates. */
  readonly names: string[];
  /** For each of those, the position in `values` of the first field that it is made from. */
  readonly valueOfColumn: number[];
  readonly ordering: Ordering;
  readonly combiner: Combiner = { createFold: () => new GroupFold(this.keys.length, this.#aggregates) };
  readonly #aggregates: Aggregate[];

  constructor(options: GroupingOptions) {
    const { by, agg = 'count' } = options;
    this.keys = by === undefined ? [] : parseKeySpecs('by', by);
    this.#aggregates = listSpecs('agg', agg).map(parseAggregate);
    this.values = [
      ...this.keys.map(({ name }) => plainField(name)),
      ...this.#aggregates.flatMap(({ fields }) => fields),
    ];
    this.names = [...this.keys, ...this.#aggregates].map(({ name }) => name);
    let position = 0;
    this.valueOfColumn = [
      ...this.keys.map(() => 1),
      ...this.#aggregates.map(({ fields }) => fields.length),
    ].map((count) => (position += count) - count);
    this.ordering = { order: collatedOrder(this.keys, options) };
    const repeated = this.names.find((name, i) => this.names.indexOf(name) < i);
    if (repeated !== undefined) {
      throw optionError(`two columns would be named ${show(repeated)}; name an aggregate, as in rows=count`);
    }
  }

  /** Gives each group's cells, one for each of `names`, in key order. */
  async results(space: Workspace, intake: Intake, put: Put<Cell[]>): Promise<void> {
    const runs = await intake.finish();
    await eachFrame(space, mergeRuns(space, runs, { combiner: intake.combiner }), (frame) => {
      space.monitor.counters.groups++;
      return put(this.#rowOf(frame));
    });
  }

  #rowOf(frame: CellReader): Cell[] {
    const cells: Cell[] = [];
    while (frame.nextCell()) cells.push(frame.cell());
    const records = cells.length > this.values.length ? cells[this.values.length].bytes : '1';
    const row = new Array<Cell>(this.names.length);
    let column = 0;
    let at = 0;
    while (column < this.keys.length) row[column++] = cells[at++];
    for (const { parts, result } of this.#aggregates) {
      row[column++] = result(records, cells[at], cells[at + 1]);
      at += parts.length;
    }
    return row;
  }
}
