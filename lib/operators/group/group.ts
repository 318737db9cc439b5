// The kernel folds each record into a summary of its key. What it cannot fold follows as sorted tallies, so a
// group is read once, as a stream. kernel/protocol.ts describes both, under `Measure`.

import type { Wait } from '../../base/async.js';
import { optionError, show } from '../../base/errors.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import {
  type Column,
  columnNamed,
  type ListForm,
  type RowSink,
  type RowSource,
  type Scan,
  type Table,
} from '../../engine/rows.js';
import { ThreadTables } from '../../engine/thread-tables.js';
import type { Ordering, Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { LANE_SIZE, Payload, TALLY_TAG_SIZE } from '../../kernel/protocol.js';
import { checkKeyOptions, orderOfKeys, wholeKeyOrder } from '../../keys/collation.js';
import {
  bucketOf,
  type KeyOptions,
  type KeySpec,
  listSpecs,
  parseKeySpecs,
  type Specs,
} from '../../keys/key-spec.js';
import type { Order } from '../../keys/type.js';
import { RowBuffer } from '../output.js';
import type { Accumulator, GroupContext } from './accumulators.js';
import { type Aggregate, parseAggregate } from './aggregates.js';
import { Measures, Totals } from './totals.js';

/** A tally's tag must be able to number their fields. */
const MAX_AGGREGATES = 20_000;

export interface GroupingOptions extends KeyOptions {
  /** Named keys, such as `['city', 'ts:day']`. Without it, all records are one group. */
  by?: Specs;
  /** Such as `['count', 'sum:amount', 'p95:delay', 'latest=max:ts:date']`. `count` by default. */
  agg?: Specs;
}

/** A time bucket has its field's name, unless another key has that field too. */
function nameOfKey({ name, type }: KeySpec, keys: KeySpec[]): string {
  const isShared = keys.filter((key) => key.name === name).length > 1;
  return isShared && bucketOf(type) ? `${name}_${bucketOf(type)}` : name;
}

/** What the options of a group ask for, whatever the records come as. */
export class Grouping {
  readonly keys: KeySpec[];
  readonly aggregates: Aggregate[];
  readonly measures: Measures;
  /** Of the groups, unless the bytes of their keys give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;

  constructor(options: GroupingOptions) {
    const { by, agg = 'count' } = options;
    const keys = (this.keys = by === undefined ? [] : parseKeySpecs('by', by));
    const specs = listSpecs('agg', agg);
    if (keys.length + specs.length > MAX_AGGREGATES)
      throw optionError(
        `a group may have ${MAX_AGGREGATES} keys and aggregates, but has ${keys.length + specs.length}`,
      );
    this.measures = new Measures(keys);
    this.aggregates = specs.map((spec) => parseAggregate(spec, this.measures, options));
    checkKeyOptions([...keys, ...this.aggregates.flatMap(({ field }) => field ?? [])], options);
    this.keyOrder = orderOfKeys(keys, options);
    // The bytes after a group's key order its summaries and tallies.
    this.ordering = { order: this.keyOrder && wholeKeyOrder(this.keyOrder, true) };
    const names = [...keys.map((key) => nameOfKey(key, keys)), ...this.aggregates.map(({ name }) => name)];
    const seen = new Set<string>();
    const repeated = names.find((name) => seen.has(name) || !seen.add(name));
    if (repeated !== undefined) {
      throw optionError(`two columns would be named ${show(repeated)}; name an aggregate, as in rows=count`);
    }
  }
}

/** The keys as the source names them, and then the aggregates. */
function tableOf({ keys, aggregates }: Grouping, source: RowSource, scan: Scan): Table {
  const columns = keys.map((key, position): Column => {
    const name = nameOfKey(key, keys);
    const column = name === key.name ? source.columnOf(name) : undefined;
    return {
      ...(column ?? columnNamed(name, position)),
      position,
      decimalComma: scan.hasDecimalComma(position),
    };
  });
  for (const { name, measured } of aggregates)
    columns.push({
      ...columnNamed(name, columns.length),
      decimalComma: measured && scan.hasDecimalComma(measured.field),
    });
  return { columns, headerless: source.table.headerless };
}

/** Takes the sorted frames of one group after another, and writes a row for each. */
class GroupWriter implements GroupContext {
  readonly totals: Totals;
  readonly lists: ListForm;
  readonly #grouping: Grouping;
  readonly #scan: Scan;
  readonly #rows: RowBuffer;
  readonly #accumulators: Accumulator[];
  /** By field: the accumulators that read its tallies. */
  readonly #readers: Accumulator[][];
  #keyLength = 0;

  constructor(grouping: Grouping, scan: Scan, rows: RowBuffer) {
    const { measures, aggregates } = grouping;
    this.totals = new Totals(measures.layout);
    this.lists = scan.lists;
    this.#scan = scan;
    this.#grouping = grouping;
    this.#rows = rows;
    this.#accumulators = aggregates.map(({ create }) => create(this));
    this.#readers = measures.fields.map(() => []);
    aggregates.forEach(
      ({ measured }, i) => measured && this.#readers[measured.field].push(this.#accumulators[i]),
    );
  }

  add(frame: CellReader): void {
    const { view, keyStart, valueStart, end } = frame;
    if (end - valueStart > LANE_SIZE) {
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

  endGroup(): Wait {
    const out = this.#rows.beginRow();
    const { names } = this.totals;
    out.appendFrom(names, 0, names.length);
    for (let i = 0; i < this.#accumulators.length; i++) this.#accumulators[i].finish(out);
    this.totals.reset();
    return this.#rows.endRow();
  }

  describe(): string {
    const row = new FrameWriter();
    row.beginKey();
    row.beginValue();
    row.append(this.totals.names.written());
    row.endFrame();
    const cell = new CellReader(row.written()).seek(0);
    const keys = this.#grouping.keys.map(
      ({ name }) => (cell.nextCell(), `${name} ${show(this.#scan.readCell(cell))}`),
    );
    return keys.join(' and ') || 'all records';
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
  const { keys, measures, keyOrder } = grouping;
  const { counters } = space.monitor;
  const reduction = { summary: measures.layout };
  const intake = new Intake(space, { reduction }, source.size);
  const tables = new ThreadTables(space, reduction);
  const scan = await intake.read(source, {
    ...sink.form,
    payload: Payload.None,
    keys,
    fields: measures.fields,
    tables,
  });
  const runs = await intake.finish();
  const rows = new RowBuffer(space, sink.open(tableOf(grouping, source, scan)));
  const writer = new GroupWriter(grouping, scan, rows);
  // A group starts with a summary, whose key is the group's and no more.
  const cursor = new GroupCursor({
    order: keyOrder,
    endOf: ({ valueStart }) => valueStart,
    isPrefixFree: true,
  });
  let groups = 0;

  /** Goes on until the batch ends, or the writer must wait. */
  function readGroups(): Wait {
    while (cursor.next()) {
      let wait: Wait = undefined;
      if (cursor.beginsGroup) {
        cursor.enter();
        if (groups++ > 0) wait = writer.endGroup();
        counters.groups++;
      }
      writer.add(cursor.frame);
      if (wait) return wait;
    }
  }

  for await (const segment of mergeRuns(space, runs, { combiner: { reduction } })) {
    cursor.load(space.kernel.heap.slice(segment));
    for (let wait; (wait = readGroups());) await wait;
  }
  if (groups === 0 && alwaysTotals && keys.length === 0) counters.groups += ++groups;
  if (groups > 0) await writer.endGroup();
  await rows.end();
}
