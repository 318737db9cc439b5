// The one row writer: formats a row of cells as CSV or as a JSON object.

import {
  CELL_HEADER,
  CELL_KIND_BITS,
  CellKind,
  FRAME_HEADER,
  POSITION_SIZE,
  OUTPUT_COLUMN_SIZE,
  Syntax,
} from '../../protocol';
import { byteAt, COLON, COMMA, copy, isBlank, put } from '../bytes';
import { fillSlots } from '../cell';
import { frameSize, keyLength } from '../frame';
import { putSeparator } from '../output';
import { CLOSE_OBJECT, OPEN_OBJECT } from '../scan/json-syntax';
import { claim, resetSpace } from '../scratch';
import { allowsBlankRows, outDelimiter, putCsvCell, marksMissing } from './csv';
import { putJsonValue } from './json';

let syntax: i32 = Syntax.Cells;
/** Each of these has OUTPUT_COLUMN_SIZE bytes, and their labels follow. */
let columns: usize = 0;
let columnCount: u32 = 0;
/** For each position, the address of the current row's cell, or 0. Without them, cells keep the row's order. */
let slots: usize = 0;
let slotCount: u32 = 0;
export let endsWithCr = false;
let continuesRow = false;

export let formattedEnd: usize = 0;

/** With `Syntax.Cells`, rows stay as they are. In the row's order, `columns` are by position. */
export function setFormatting(
  newSyntax: i32,
  start: usize,
  count: u32,
  slotsStart: usize,
  positions: u32,
  cr: bool,
  continues: bool,
): void {
  continuesRow = continues;
  endsWithCr = cr;
  syntax = newSyntax;
  columns = start;
  columnCount = count;
  slots = slotsStart;
  slotCount = positions;
}

/** @inline */
export function isFormatting(): bool {
  return syntax != Syntax.Cells;
}

/** @inline */
function kindOf(cell: usize): i32 {
  return cell ? load<u32>(cell) & ((1 << CELL_KIND_BITS) - 1) : CellKind.Missing;
}

/** @inline */
function endOf(cell: usize): usize {
  const length: u32 = cell ? load<u32>(cell) >> CELL_KIND_BITS : 0;
  return cell + CELL_HEADER + length;
}

/** Follows the member with a comma. A column without a label is left out. @inline */
function putMember(out: usize, column: usize, cell: usize): usize {
  const labelLength = load<u32>(column, 12);
  if (!labelLength || (load<bool>(column, 5) && kindOf(cell) == CellKind.Missing)) return out;
  if (!claim(out, labelLength)) return 0;
  out = copy(out, columns + load<u32>(column, 8), labelLength);
  out = putJsonValue(out, kindOf(cell), cell + CELL_HEADER, endOf(cell));
  return out ? put(out, COMMA) : 0;
}

/** Follows the cell with a delimiter. @inline */
function putField(out: usize, cell: usize, decimalComma: bool, forcesQuotes: bool): usize {
  // Most cells of a sparse row are absent.
  if (!cell && !forcesQuotes && !marksMissing()) return claim(out, 1) ? put(out, outDelimiter) : 0;
  out = putCsvCell(out, kindOf(cell), cell + CELL_HEADER, endOf(cell), decimalComma, forcesQuotes);
  return out ? put(out, outDelimiter) : 0;
}

/** @inline */
function cellFor(column: usize): usize {
  return load<u32>(slots + 4 * load<u32>(column));
}

function putObject(start: usize, cell: usize, end: usize): usize {
  if (!claim(start, 2)) return 0;
  let out = put(start, OPEN_OBJECT);
  if (slots) {
    fillSlots(slots, slotCount, cell, end);
    for (let i: u32 = 0, column = columns; out && i < columnCount; i++, column += OUTPUT_COLUMN_SIZE)
      out = putMember(out, column, cellFor(column));
  } else if (!columnCount) {
    for (; out && cell < end; cell = endOf(cell)) {
      const isName = kindOf(cell) == CellKind.Position;
      const text = cell + CELL_HEADER + (isName ? <usize>POSITION_SIZE : <usize>0);
      if ((out = putJsonValue(out, isName ? CellKind.Text : kindOf(cell), text, endOf(cell))))
        out = put(out, isName ? COLON : COMMA);
    }
  } else {
    for (let position: u32 = 0; out && cell < end; cell = endOf(cell)) {
      if (kindOf(cell) == CellKind.Position) position = load<u32>(cell, CELL_HEADER);
      else if (position < columnCount) out = putMember(out, columns + OUTPUT_COLUMN_SIZE * position++, cell);
    }
  }
  return out ? put(max(out - 1, start + 1), CLOSE_OBJECT) : 0;
}

function putCsvRow(start: usize, cell: usize, end: usize, quotesFirst: bool): usize {
  let out = continuesRow ? put(start, outDelimiter) : start;
  if (!slots) {
    for (; out && cell < end; cell = endOf(cell))
      out = putField(out, cell, false, quotesFirst && out == start);
    return out ? max(out - 1, start) : 0;
  }
  let column = columns;
  const lastColumn = columns + OUTPUT_COLUMN_SIZE * columnCount;
  if (cell < end && kindOf(cell) == CellKind.Verbatim) {
    if (!claim(out, endOf(cell) - cell)) return 0;
    out = put(copy(out, cell + CELL_HEADER, endOf(cell) - cell - CELL_HEADER), outDelimiter);
    // It stands for all columns before any position that follows it.
    if (endOf(cell) == end) return out - 1;
    const next = load<u32>(endOf(cell), CELL_HEADER);
    while (column < lastColumn && load<u32>(column) < next) column += OUTPUT_COLUMN_SIZE;
  }
  fillSlots(slots, slotCount, cell, end);
  for (; out && column < lastColumn; column += OUTPUT_COLUMN_SIZE)
    out = putField(out, cellFor(column), load<bool>(column, 4), quotesFirst && out == start);
  return out ? max(out - 1, start) : 0;
}

/** Writes the cells from `cells` to `end` as a row without its line ending. Returns 0 if there is no room. */
export function formatRow(out: usize, cells: usize, end: usize): usize {
  if (syntax != Syntax.Csv) return putObject(out, cells, end);
  const rowEnd = putCsvRow(out, cells, end, false);
  if (continuesRow || allowsBlankRows) return rowEnd;
  for (let at = out; at < rowEnd; at++) if (byteAt(at) != outDelimiter && !isBlank(byteAt(at))) return rowEnd;
  return rowEnd ? putCsvRow(out, cells, end, true) : 0;
}

/** Formats the frames' values in the current layout, for as long as they fit. Returns where it stopped. */
export function formatFrames(frame: usize, end: usize, out: usize, outEnd: usize): usize {
  for (formattedEnd = out; frame < end; frame += frameSize(frame)) {
    resetSpace(formattedEnd, outEnd);
    const rowEnd = claim(formattedEnd, 0)
      ? formatRow(formattedEnd, frame + FRAME_HEADER + keyLength(frame), frame + frameSize(frame))
      : 0;
    if (!rowEnd) break;
    formattedEnd = putSeparator(rowEnd);
  }
  return frame;
}
