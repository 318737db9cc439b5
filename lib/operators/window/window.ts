// Gives each row new cells that depend on the others of its group. The rows are sorted, and then read once. If a
// function must see later rows, they are read twice, and wait in a spool between.

import type { Wait } from '../../base/async.js';
import { Deque } from '../../engine/deque.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import { Intake } from '../../engine/intake.js';
import { numbered } from '../../engine/numbering.js';
import type { RowSink, RowSource, Scan } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { NUMBER_SIZE, Payload } from '../../kernel/protocol.js';
import type { KeyOptions } from '../../keys/notation.js';
import type { Order } from '../../keys/type.js';
import type { Field } from '../../types/field.js';
import { type Column, positionsOf, type Schema } from '../../types/schema.js';
import { inOrderOfNumbers, RowBuffer } from '../output.js';
import { groupsOf } from '../top.js';
import { type Evaluator, type Preview, type WindowFunction, WindowRow } from './row.js';
import type { Pass, Wholes } from './wholes.js';

/** A window whose keys and functions are bound. */
export interface Windowing {
  /** Those of the groups first. */
  keys: Field[];
  hasGroups: boolean;
  /** Of the groups and of all keys, unless their bytes give it. */
  groupOrder: Order | undefined;
  order: Order | undefined;
  keepsOrder: boolean;
  reading: KeyOptions;
  /** What the functions read. */
  fields: Field[];
  /** A number stands for that aggregate of `wholes`. */
  functions: (WindowFunction | number)[];
  /** The name of each one's column. */
  named(column: Column, i: number): Column;
  wholes: Wholes | undefined;
}

/** A new column takes the place of one with its name. Its cell always follows the row's own. */
export function withAdded({ columns, open, headerless }: Schema, added: Column[]): Schema {
  const width = positionsOf(columns);
  const own = new Map(added.map((column, i) => [column.name, { ...column, position: width + i }]));
  const kept = columns.map((column) => own.get(column.name) ?? column);
  return { columns: [...new Set([...kept, ...own.values()])], open, headerless };
}

/** Walks sorted frames, batch after batch. */
class Walk {
  readonly row: WindowRow;
  readonly #groups: GroupCursor;
  readonly #peers: GroupCursor | undefined;

  constructor({ hasGroups, groupOrder, order, keepsOrder, functions }: Windowing, fields: number) {
    const needsPeers = functions.some((each) => typeof each === 'object' && each.needsPeers);
    this.row = new WindowRow(fields, keepsOrder ? NUMBER_SIZE : 0);
    this.#groups = hasGroups ? groupsOf(groupOrder) : new GroupCursor({ endOf: ({ keyStart }) => keyStart });
    this.#peers = needsPeers ? new GroupCursor({ order, endOf: ({ valueStart }) => valueStart }) : undefined;
  }

  load(frames: Buffer): void {
    this.#groups.load(frames);
    this.#peers?.load(frames);
  }

  next(): boolean {
    const { row } = this;
    const groups = this.#groups;
    const peers = this.#peers;
    peers?.next();
    if (!groups.next()) return false;
    row.number = groups.beginsGroup ? 1 : row.number + 1;
    row.isPeer = !!peers && !peers.beginsGroup;
    if (groups.beginsGroup) groups.enter();
    if (peers?.beginsGroup) peers.enter();
    row.load(groups.frame);
    return true;
  }
}

class WindowRun {
  readonly #space: Workspace;
  readonly #source: RowSource;
  readonly #sink: RowSink;
  readonly #windowing: Windowing;
  readonly #fields: Field[];
  readonly #queues: Deque[] = [];
  readonly #evaluators: Evaluator[];
  #scan!: Scan;

  constructor(space: Workspace, source: RowSource, sink: RowSink, windowing: Windowing) {
    const { fields, functions, wholes } = windowing;
    this.#space = space;
    this.#source = source;
    this.#sink = sink;
    this.#windowing = windowing;
    this.#fields = [...fields, ...(wholes && space.monitor.takesRejects ? wholes.checks : [])];
    this.#evaluators = functions.map((each) =>
      typeof each === 'number' ? wholes!.evaluator(each) : each.create(this.#newDeque),
    );
  }

  async run(): Promise<void> {
    const { wholes, reading } = this.#windowing;
    const previews = this.#evaluators.flatMap(({ preview }) => preview ?? []);
    if (!wholes && previews.length === 0) return this.#write(await this.#sorted());
    const spool = new Spool(this.#space);
    const pass: Pass = (own, endBatch) => this.#preview([...previews, own], spool, endBatch);
    if (wholes) {
      const run = { form: this.#sink.form, reading, newDeque: this.#newDeque };
      await wholes.run(this.#space, this.#source, run, (field) => this.#fields.push(field) - 1, pass);
    } else await this.#preview(previews, spool);
    await this.#write(spool.batches(this.#space.budget.streamed));
    spool.clear();
  }

  readonly #newDeque = (): Deque => this.#queues[this.#queues.push(new Deque(this.#space)) - 1];

  async #relieve(): Promise<void> {
    for (const queue of this.#queues) await queue.relieve();
    await this.#space.checkpoint();
  }

  async #sorted(): Promise<AsyncGenerator<Buffer>> {
    const [space, source, { form, takesVerbatim }] = [this.#space, this.#source, this.#sink];
    const { keys, keepsOrder } = this.#windowing;
    const names = new Set(this.#columns().map(({ name }) => name));
    const isVerbatim =
      takesVerbatim &&
      source.keepsRecords &&
      !source.holdsObjects &&
      !source.schema.open &&
      !source.schema.columns.some(({ name }) => names.has(name));
    const intake = new Intake(space, undefined, source.size);
    if (!source.isDerived) intake.expect(source.size);
    this.#scan = await intake.read(keepsOrder ? numbered(space, source, {}) : source, {
      ...form,
      keys,
      fields: [...this.#fields, ...(form.fields ?? [])],
      payload: isVerbatim ? Payload.Verbatim : Payload.Cells,
    });
    const runs = await intake.finish();
    return (async function* (): AsyncGenerator<Buffer> {
      for await (const segment of mergeRuns(space, runs)) yield space.kernel.heap.slice(segment);
    })();
  }

  async #preview(previews: Preview[], spool: Spool, endBatch?: () => Wait): Promise<void> {
    const batches = await this.#sorted();
    const walk = new Walk(this.#windowing, this.#fields.length);
    const endGroup = (): void => previews.forEach((preview) => preview.endGroup());
    let hasRows = false;
    for await (const frames of batches) {
      for (walk.load(frames); walk.next(); hasRows = true) {
        if (walk.row.number === 1 && hasRows) endGroup();
        for (let i = 0; i < previews.length; i++) previews[i].add(walk.row);
      }
      await spool.addAll(frames);
      await this.#relieve();
      await endBatch?.();
    }
    if (hasRows) endGroup();
  }

  /** Only the scan shows which columns have decimal commas. */
  #columns(scan?: Scan): Column[] {
    const { functions, wholes, named } = this.#windowing;
    return functions.map((each, i) => {
      if (typeof each === 'number') return named(wholes!.columns[each], i);
      const { column, follows } = each;
      return named(
        scan && follows !== undefined ? { ...column, decimalComma: scan.hasDecimalComma(follows) } : column,
        i,
      );
    });
  }

  async #write(batches: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
    const [space, { schema }, evaluators] = [this.#space, this.#source, this.#evaluators];
    const { keepsOrder } = this.#windowing;
    const writer = this.#sink.open(withAdded(schema, this.#columns(this.#scan)));
    const rows = new RowBuffer(space, keepsOrder ? inOrderOfNumbers(space.branch({}), writer) : writer);
    const walk = new Walk(this.#windowing, this.#fields.length);
    const { row } = walk;
    const width = positionsOf(schema.columns);

    /** Goes on until the batch ends, or the writer must wait. */
    function writeRows(): Wait {
      while (walk.next()) {
        const { frame } = row;
        const out = rows.beginRow();
        if (keepsOrder) out.appendFrom(frame, frame.valueStart, frame.valueStart + NUMBER_SIZE);
        out.appendFrom(frame, row.restStart, frame.end);
        out.position(width);
        for (let i = 0; i < evaluators.length; i++) evaluators[i].write(row, out);
        const wait = rows.endRow();
        if (wait) return wait;
      }
    }

    for await (const frames of batches) {
      walk.load(frames);
      for (let wait; (wait = writeRows());) await wait;
      await this.#relieve();
    }
    for (const queue of this.#queues) queue.clear();
    await rows.end();
  }
}

export function window(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  windowing: Windowing,
): Promise<void> {
  return new WindowRun(space.branch({ order: windowing.order }), source, sink, windowing).run();
}
