// What a join reads of each side, and which columns its rows have.

import { cloneBytes, NO_BYTES } from '../../base/bytes.js';
import { show } from '../../base/errors.js';
import type { RowForm, RowSink, RowSource, RowWriter, ScanRequest } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { FrameWriter, MISSING } from '../../kernel/frames.js';
import { FRAME_HEADER, Payload } from '../../kernel/protocol.js';
import { columnOf, type Field, labelOf } from '../../types/field.js';
import { EARLY_ROWS } from '../../types/members.js';
import { type Column, positionsOf, type Schema } from '../../types/schema.js';
import { forFormattedRows, passThrough } from '../output.js';
import { joinedSchema, leftColumnsOf, rightColumnsOf } from './columns.js';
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
  growingSchema?(): Schema;
  open(): RowWriter;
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
    !!sink.takesVerbatim && left.keepsRecords && joining.left.keys.every((key) => columnOf(left.schema, key))
  );
}

function pairedRows(
  { monitor }: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): JoinedRows {
  const { form } = sink;
  const { fields: leading = [], casts } = form;
  // The right side is read first if the order is kept, and cannot then follow columns that are not yet known.
  const isRightFirst = joining.keepsOrder && !!left.schema.open && !!left.namesCells;
  const leftStart = (): number => (isRightFirst ? positionsOf(right.schema.columns) : 0);
  const rightStart = (): number => (isRightFirst ? 0 : positionsOf(leftColumnsOf(left.schema, joining)[0]));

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

  function schema(): Schema {
    const [all] = leftColumnsOf(left.schema, joining);
    const isLate = (column: Column): boolean => !!namesEarly && !!column.isLate;
    const early = all.filter((column) => !isLate(column));
    const rightColumns = rightColumnsOf(right.schema, joining, early);
    const leftColumns = [...early, ...lateColumns(all.filter(isLate), [...early, ...rightColumns])];
    return joinedSchema(left.schema, right.schema, [
      ...shifted(leftColumns, leftStart()),
      ...shifted(rightColumns, rightStart()),
    ]);
  }

  /** The key of a right row without a match goes to a column of the left, which may have no cast to give it later. */
  function rightKey(key: Field, i: number): Field {
    const isLastChance = form.fidelity === 'objects' && !joining.left.keys[i].column.parsing;
    return { ...labelOf(key), cast: isLastChance ? 'strict' : undefined };
  }

  return {
    leftRequest() {
      const payload = isVerbatim(left, sink, joining) ? Payload.Verbatim : Payload.Cells;
      return { ...form, ...joining.left, payload, firstPosition: leftStart() };
    },
    rightRequest() {
      const keys = joining.on.map(([, key]) => columnOf(right.schema, key));
      return {
        ...form,
        ...joining.right,
        payload: Payload.Cells,
        firstPosition: rightStart(),
        fields: joining.keepsRight ? [...leading, ...joining.right.keys.map(rightKey)] : [],
        casts: casts && ((column) => (joining.keepsRight || !keys.includes(column)) && casts(column)),
      };
    },
    layout() {
      const [leftColumns, keyPositions] = leftColumnsOf(left.schema, joining);
      const noRight = new FrameWriter();
      noRight.position(rightStart());
      const joint = cloneBytes(noRight.written());
      let expected = 0;
      for (const { position } of right.schema.columns) {
        if (position !== expected) noRight.position(rightStart() + position);
        noRight.cell(MISSING);
        expected = position + 1;
      }
      return {
        leftWidth: positionsOf(leftColumns),
        joint,
        leading: leading.length,
        keyPositions,
        noRight: noRight.written(),
      };
    },
    growingSchema: isRightFirst ? schema : undefined,
    open: () => sink.open(schema()),
  };
}

/** Each side's scan formats its half of a row, on any thread, so that joining them is only a copy. */
function splicedRows(
  space: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): JoinedRows {
  const paired = pairedRows(space, [left, right], sink, joining);
  const columns = rightColumnsOf(right.schema, joining, left.schema.columns);
  const formatting = { ...sink.formattingOf!({ columns }), continuesRow: true };
  return {
    leftRequest: () => ({ ...paired.leftRequest(), formatting: sink.formattingOf!(left.schema) }),
    rightRequest: () => ({ ...joining.right, payload: Payload.Cells, casts: sink.form.casts, formatting }),
    layout: () => ({
      ...paired.layout()!,
      joint: NO_BYTES,
      noRight: space.kernel.formattedText(Buffer.alloc(FRAME_HEADER), formatting, ''),
    }),
    open: () => forFormattedRows(paired.open()),
  };
}

/** The sink must have been made for the left source. */
export function joinedRows(
  space: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): JoinedRows {
  if (joining.filters) return leftRows(space, left, sink, joining);
  const splices = isVerbatim(left, sink, joining) && !joining.keepsRight && !right.schema.open;
  return splices
    ? splicedRows(space, [left, right], sink, joining)
    : pairedRows(space, [left, right], sink, joining);
}
