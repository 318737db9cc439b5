// Joins two sources by sorting them together.

import type { Wait } from '../../base/async.js';
import { show } from '../../base/errors.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import { type Column, columnNamed, type RowSink, type RowSource, type RowWriter } from '../../engine/rows.js';
import type { Run } from '../../engine/runs.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { type KeySpec, spellingOf } from '../../keys/key-spec.js';
import { passThrough, RowBuffer } from '../output.js';
import { Spool } from '../spool.js';
import { type Joining, KeySuffix } from './joining.js';

/** Where the cells of a joined row lie: the left's, and then the right's. */
interface JoinLayout {
  leftWidth: number;
  /** How many cells the sink wants before a row's own. They are the left's, if there is a left row. */
  leading: number;
  /** The position of each key among the left's cells. */
  keyPositions: number[];
  /** The right's cells for a row that has no match. */
  noRight: Buffer;
}

/** A right row without a match needs a place for each key, also if the left has no such column. */
function leftColumnsOf(left: RowSource, joining: Joining): [Column[], keyPositions: number[]] {
  const columns = [...left.table.columns];
  const addsKeys = joining.keepsRight || columns.length === 0;
  const positionOf = ({ name, compute }: KeySpec): number =>
    compute
      ? -1
      : (left.columnOf(name)?.position ??
        (addsKeys ? columns.push(columnNamed(name, columns.length)) - 1 : -1));
  return [columns, joining.left.keys.map(positionOf)];
}

/** Those that are not keys, with `_right` added to a name that the left has. */
function rightColumnsOf(right: RowSource, joining: Joining, left: Column[]): Column[] {
  const keys = joining.right.keys.map(({ name, compute }) => !compute && right.columnOf(name));
  const used = new Set(left.map(({ bytes }) => bytes));
  const taken = new Set([...used, ...right.table.columns.map(({ bytes }) => bytes)]);
  return right.table.columns
    .filter((column) => !keys.includes(column))
    .map((column) => {
      let suffix = '';
      if (used.has(column.bytes) && column.name !== '')
        while (taken.has(column.bytes + suffix)) suffix += '_right';
      const bytes = column.bytes + suffix;
      taken.add(bytes);
      used.add(bytes);
      return {
        spelled: right.spelled,
        ...column,
        name: column.name + suffix,
        bytes,
        position: left.length + column.position,
      };
    });
}

/** Pairs sorted frames, key by key. */
class Matcher {
  anyMatched = false;
  readonly #joining: Joining;
  readonly #rows: RowBuffer;
  /** Unless the join only filters. */
  readonly #layout: JoinLayout | undefined;
  /** The right rows of the current key, which are read again for each left row. */
  readonly #held: Spool;
  #hasRight = false;
  #matched = false;

  constructor(space: Workspace, joining: Joining, rows: RowBuffer, layout?: JoinLayout) {
    this.#joining = joining;
    this.#rows = rows;
    this.#layout = layout;
    this.#held = new Spool(space);
  }

  add(frame: CellReader): Wait {
    const { filters, keepsLeft, keepsRight } = this.#joining;
    const side: KeySuffix = frame.bytes[frame.valueStart - 1];
    if (side === KeySuffix.EmptyRight) return keepsRight ? this.#writeRight(frame) : undefined;
    if (side === KeySuffix.Right) {
      this.#hasRight = true;
      return filters ? undefined : this.#held.add(frame);
    }
    if (!this.#hasRight) return keepsLeft ? this.#writeLeft(frame) : undefined;
    this.anyMatched = this.#matched = true;
    if (filters) return keepsLeft ? undefined : this.#writeLeft(frame);
    const { only } = this.#held;
    return only ? this.#writePair(frame, only) : this.#eachHeld((right) => this.#writePair(frame, right));
  }

  endKey(): Wait {
    const writesRight = this.#hasRight && !this.#matched && this.#joining.keepsRight;
    this.#hasRight = this.#matched = false;
    if (!writesRight) return this.#held.clear();
    return this.#eachHeld((right) => this.#writeRight(right)).then(() => this.#held.clear());
  }

  async #eachHeld(write: (right: CellReader) => Wait): Promise<void> {
    for (const frames of this.#held.batches()) {
      for (const right = new CellReader(frames); right.next();) {
        const wait = write(right);
        if (wait) await wait;
      }
    }
  }

  #writeLeft(left: CellReader): Wait {
    const out = this.#rows.beginRow();
    out.appendFrom(left, left.valueStart, left.end);
    if (this.#layout) out.append(this.#layout.noRight);
    return this.#rows.endRow();
  }

  /** Where right rows are kept, each begins with the leading cells, and its keys as they were spelled. */
  #writePair(left: CellReader, right: CellReader): Wait {
    const out = this.#rows.beginRow();
    out.appendFrom(left, left.valueStart, left.end);
    const {
      keepsRight,
      right: { keys },
    } = this.#joining;
    if (keepsRight) for (let i = this.#layout!.leading + keys.length; i > 0; i--) right.nextCell();
    return this.#endWith(right, out);
  }

  #writeRight(right: CellReader): Wait {
    const { leftWidth, leading, keyPositions } = this.#layout!;
    const out = this.#rows.beginRow();
    for (let i = 0; i < leading && right.nextCell(); i++) out.copyCell(right);
    const keys = keyPositions.map(() => (right.nextCell(), right.cell()));
    for (let position = 0; position < leftWidth; position++)
      out.cell(keys[keyPositions.lastIndexOf(position)] ?? MISSING);
    return this.#endWith(right, out);
  }

  #endWith(right: CellReader, out: FrameWriter): Wait {
    out.position(this.#layout!.leftWidth);
    out.appendFrom(right, right.cellEnd, right.end);
    return this.#rows.endRow();
  }
}

async function match(
  space: Workspace,
  runs: Run[],
  joining: Joining,
  writer: RowWriter,
  layout?: JoinLayout,
): Promise<void> {
  const rows = new RowBuffer(space, writer);
  const matcher = new Matcher(space, joining, rows, layout);
  const cursor = new GroupCursor({ order: joining.keyOrder, endOf: ({ valueStart }) => valueStart - 1 });
  for await (const segment of mergeRuns(space, runs)) {
    for (cursor.load(space.kernel.heap.slice(segment)); cursor.next();) {
      if (cursor.beginsGroup) {
        cursor.enter();
        const ended = matcher.endKey();
        if (ended) await ended;
      }
      const wait = matcher.add(cursor.frame);
      if (wait) await wait;
    }
  }
  await matcher.endKey();
  await rows.end();
  if (matcher.anyMatched) return;
  const names = joining.left.keys.map(({ name }) => name);
  const hint = `keys are equal when their text is, unless they have a type such as ${names[0]}:num or ${names[0]}:nocase`;
  space.monitor.warn('NO_MATCHES', `no rows matched on ${names.map(show).join(', ')}; ${hint}`);
}

/** Writes the join in key order, then left arrival, then right arrival. The sink is one for the left. */
export async function joinRows(
  space: Workspace,
  left: RowSource,
  right: RowSource,
  sink: RowSink,
  joining: Joining,
): Promise<void> {
  const intake = new Intake(space, undefined, (left.size ?? NaN) + (right.size ?? NaN) || undefined);
  // A join that only filters keeps no more of the right side than its keys.
  const keptOf = ({ size = 0, isDerived }: RowSource): number => (isDerived ? 0 : size);
  intake.expect(keptOf(left) + (joining.filters ? 0 : keptOf(right)));
  if (joining.filters) {
    const [form, writer] = passThrough(space, left, sink, false);
    await intake.read(left, { ...form, ...joining.left, allowsExtraCells: form.payload === Payload.Record });
    await intake.read(right, { payload: Payload.None, ...joining.right });
    return match(space, await intake.finish(), joining, writer);
  }

  const { form } = sink;
  const { fields: leading = [] } = form;
  const isVerbatim =
    sink.takesVerbatim && left.keepsRecords && joining.left.keys.every(({ name }) => left.columnOf(name));
  await intake.read(left, {
    ...form,
    ...joining.left,
    payload: isVerbatim ? Payload.Verbatim : Payload.Cells,
  });
  const [leftColumns, keyPositions] = leftColumnsOf(left, joining);
  const leftWidth = leftColumns.length;
  // Only columns that are known ahead have types, and those are asked about by their own names.
  const typedRight = rightColumnsOf(right, joining, leftColumns)
    .filter(({ name }) => form.typed?.(name))
    .map(({ position }) => right.table.columns[position - leftWidth].name);
  await intake.read(right, {
    ...form,
    ...joining.right,
    payload: Payload.Cells,
    firstPosition: leftWidth,
    fields: joining.keepsRight ? [...leading, ...joining.right.keys.map(spellingOf)] : [],
    typed: form.typed && ((name) => typedRight.includes(name)),
  });

  const noRight = new FrameWriter();
  noRight.position(leftWidth);
  right.table.columns.forEach(() => noRight.cell(MISSING));
  const table = {
    columns: [...leftColumns, ...rightColumnsOf(right, joining, leftColumns)],
    headerless: left.table.headerless ?? (left.table.sparse ? false : right.table.headerless),
    sparse: left.table.sparse || right.table.sparse,
  };
  const layout = { leftWidth, leading: leading.length, keyPositions, noRight: noRight.written() };
  await match(space, await intake.finish(), joining, sink.open(table), layout);
}
