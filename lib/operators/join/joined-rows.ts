// What a join reads of each side, and which columns its rows have.

import { cloneBytes, NO_BYTES } from '../../base/bytes.js';
import { show } from '../../base/errors.js';
import {
  type Column,
  columnNamed,
  EARLY_ROWS,
  type RowForm,
  type RowSink,
  type RowSource,
  type RowWriter,
  type ScanRequest,
  type Table,
  tentative,
} from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { FrameWriter, MISSING } from '../../kernel/frames.js';
import { FRAME_HEADER, Payload } from '../../kernel/protocol.js';
import { type KeySpec, spellingOf } from '../../keys/key-spec.js';
import { forSpelledRows, passThrough } from '../output.js';
import type { Joining } from './joining.js';

/** Where the cells of a joined row lie: the left's, and then the right's. */
export interface JoinLayout {
  leftWidth: number;
  /** How many cells the sink wants before a row's own. They are the left's, if there is a left row. */
  leading: number;
  /** The position of each key among the left's cells. */
  keyPositions: number[];
  /** What goes between a left row and a right one. */
  joint: Buffer;
  /** The same, and then the right's part of a row that has no match. */
  noRight: Buffer;
}

/** Each side's request is asked for just before it is read. JSON shows its columns only then. */
export interface JoinedRows {
  leftRequest(): ScanRequest;
  rightRequest(): ScanRequest;
  /** Nothing for a join that only filters. */
  layout(): JoinLayout | undefined;
  /** For a left side that has yet to show all its columns: those of the joined rows so far. */
  growingTable?(): Table;
  open(): RowWriter;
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
  const positions = joining.left.keys.map(positionOf);
  for (const position of joining.keepsRight ? positions : [])
    if (columns[position]?.declared)
      columns[position] = { ...columns[position], declared: tentative(columns[position].declared) };
  return [columns, positions];
}

/** Those that are not keys, with `_right` added to a name that the left has. */
function rightColumnsOf(right: RowSource, joining: Joining, left: Column[]): Column[] {
  const keys = joining.on.map(([, { name, compute }]) => !compute && right.columnOf(name));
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
      return { spelled: right.spelled, ...column, name: column.name + suffix, bytes };
    });
}

function shifted(columns: Column[], start: number): Column[] {
  return columns.map((column) => ({ ...column, position: start + column.position }));
}

/** A join that only filters keeps the left's records as they came, and no more of the right than its keys. */
function leftRows(space: Workspace, left: RowSource, sink: RowSink, joining: Joining): JoinedRows {
  let passed: [RowForm, RowWriter] | undefined;
  const pass = (): [RowForm, RowWriter] => (passed ??= passThrough(space, left, sink, joining.keepsOrder));
  return {
    leftRequest: () => ({ ...pass()[0], ...joining.left }),
    rightRequest: () => ({ payload: Payload.None, ...joining.right }),
    layout: () => undefined,
    open: () => pass()[1],
  };
}

/** Whether the left's cells can be written as they came, all in one. */
function isVerbatim(left: RowSource, sink: RowSink, joining: Joining): boolean {
  return (
    !!sink.takesVerbatim && left.keepsRecords && joining.left.keys.every(({ name }) => left.columnOf(name))
  );
}

function pairedRows(
  { monitor }: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): JoinedRows {
  const { form } = sink;
  const { fields: leading = [], typed } = form;
  // The right side is read first if the order is kept, and cannot then follow columns that are not yet known.
  const isRightFirst = joining.keepsOrder && !!left.table.sparse;
  const leftStart = (): number => (isRightFirst ? right.table.columns.length : 0);
  const rightStart = (): number => (isRightFirst ? 0 : leftColumnsOf(left, joining)[0].length);

  // Rows may leave before the left has ended. They must be the same if they wait, as for the sort.
  const namesEarly = isRightFirst && sink.takesNewColumns;
  const renamed = new Set<string>();

  /** Adds `_left` to a late member whose name is taken. No later member changes what an earlier one is called. */
  function lateColumns(late: Column[], others: Column[]): Column[] {
    const taken = new Set(others.map(({ bytes }) => bytes));
    return late.map((column) => {
      let suffix = '';
      while (taken.has(column.bytes + suffix)) suffix += '_left';
      taken.add(column.bytes + suffix);
      const name = column.name + suffix;
      if (suffix && !renamed.has(name))
        monitor.warn(
          'LATE_MEMBER',
          `the left's member ${show(column.name)} is written as ${show(name)}, since none of its first ${EARLY_ROWS} records had it, and that name is taken`,
        );
      if (suffix) renamed.add(name);
      return { ...column, name, bytes: column.bytes + suffix };
    });
  }

  function table(): Table {
    const [all] = leftColumnsOf(left, joining);
    const early = all.filter(({ isLate }) => !(namesEarly && isLate));
    const rightColumns = rightColumnsOf(right, joining, early);
    const leftColumns = [...early, ...lateColumns(all.slice(early.length), [...early, ...rightColumns])];
    return {
      columns: [...shifted(leftColumns, leftStart()), ...shifted(rightColumns, rightStart())],
      headerless: left.table.headerless ?? (left.table.sparse ? false : right.table.headerless),
      sparse: left.table.sparse || right.table.sparse,
    };
  }

  return {
    leftRequest() {
      const payload = isVerbatim(left, sink, joining) ? Payload.Verbatim : Payload.Cells;
      return { ...form, ...joining.left, payload, firstPosition: leftStart() };
    },
    rightRequest() {
      // Only columns that are known ahead have types, and those are asked about by their own names.
      const typedRight = rightColumnsOf(right, joining, leftColumnsOf(left, joining)[0])
        .filter(({ name }) => typed?.(name) || (isRightFirst && typed?.(`${name}_right`)))
        .map(({ position }) => right.table.columns[position].name);
      return {
        ...form,
        ...joining.right,
        payload: Payload.Cells,
        firstPosition: rightStart(),
        fields: joining.keepsRight ? [...leading, ...joining.right.keys.map(spellingOf)] : [],
        typed: typed && ((name) => typedRight.includes(name)),
      };
    },
    layout() {
      const [{ length: leftWidth }, keyPositions] = leftColumnsOf(left, joining);
      const noRight = new FrameWriter();
      noRight.position(rightStart());
      const joint = cloneBytes(noRight.written());
      right.table.columns.forEach(() => noRight.cell(MISSING));
      return {
        leftWidth,
        joint,
        leading: leading.length,
        keyPositions,
        noRight: noRight.written(),
      };
    },
    growingTable: isRightFirst ? table : undefined,
    open: () => sink.open(table()),
  };
}

/** Each side's scan spells its half of a row, on any thread, so that joining them is only a copy. */
function splicedRows(
  space: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): JoinedRows {
  const paired = pairedRows(space, [left, right], sink, joining);
  const columns = rightColumnsOf(right, joining, left.table.columns);
  const spelling = { ...sink.spellingOf!({ columns }), continuesRow: true };
  return {
    leftRequest: () => ({ ...paired.leftRequest(), spelling: sink.spellingOf!(left.table) }),
    rightRequest: () => ({ ...joining.right, payload: Payload.Cells, spelling }),
    layout: () => ({
      ...paired.layout()!,
      joint: NO_BYTES,
      noRight: space.kernel.spelledText(Buffer.alloc(FRAME_HEADER), spelling, ''),
    }),
    open: () => forSpelledRows(paired.open()),
  };
}

/** The sink is one for the left. */
export function joinedRows(
  space: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): JoinedRows {
  if (joining.filters) return leftRows(space, left, sink, joining);
  const splices = isVerbatim(left, sink, joining) && !joining.keepsRight && !right.table.sparse;
  return splices
    ? splicedRows(space, [left, right], sink, joining)
    : pairedRows(space, [left, right], sink, joining);
}
