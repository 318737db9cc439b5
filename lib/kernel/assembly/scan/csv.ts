// Turns CSV rows into frames.

import {
  CELL_HEADER,
  CellKind,
  COLUMN_TYPE_BITS,
  ColumnType,
  Observation,
  Payload,
  POSITION_SIZE,
  Problem,
} from '../../protocol';
import { byteAt, commonLength, copy, count, CR, find, isBlank, put } from '../bytes';
import { claim, fail } from '../scratch';
import {
  cellEnd,
  cellEscaped,
  cellStart,
  delimiter,
  findRowEnd,
  hasOnlyPlainCells,
  MISQUOTED,
  readCell,
  terminator,
  unescapeCell,
  width,
} from './csv-syntax';
import { field, fieldCount } from './fields';
import {
  admits,
  beginRecord,
  beginValue,
  countEmptyRow,
  endRecord,
  failOn,
  hasObservedRow,
  observeRow,
  payload,
  putBytes,
  putKeys,
  reject,
  startsComment,
} from './framer';
import { endCell, putTyped, TYPED_GROWTH } from './values';

/** Little-endian. */
const BOM: u32 = 0xbfbbef;
const TYPE_MASK = (1 << COLUMN_TYPE_BITS) - 1;

/** A word for each of the `width` columns, or 0 to keep each cell where it is, as `ColumnType.Raw`. */
let columns: usize = 0;
/** A row with these bytes is left out. */
let header: usize = 0;
let headerLength: usize = 0;
let refusesExtraCells = false;

export function setCsvColumns(start: usize, refusesExtra: bool): void {
  columns = start;
  refusesExtraCells = refusesExtra;
}

export function setCsvHeader(start: usize, end: usize): void {
  header = start;
  headerLength = end - start;
}

/** Files that were joined end to end may each bring a BOM too. @inline */
function repeatsHeader(start: usize, end: usize): bool {
  if (!headerLength) return false;
  if ((load<u32>(start) & 0xffffff) == BOM) start += 3;
  return end - start == headerLength && commonLength(start, header, headerLength) == headerLength;
}

/** Spreadsheets save an empty row as nothing but delimiters. @inline */
function isEmptyRow(at: usize, end: usize): bool {
  while (at < end && (byteAt(at) == delimiter || isBlank(byteAt(at)))) at++;
  return at == end;
}

/** Whether any cell past the width has something in it. Few rows have that many delimiters. @inline */
function hasExtraCells(at: usize, end: usize): bool {
  if (count(at, end, delimiter) < width) return false;
  for (let cells: u32 = 0; cells < width && at <= end; cells++) at = readCell(at, end) + 1;
  return at <= end && !isEmptyRow(at, end);
}

/** Returns false if the row is too wide, and that is a problem. @inline */
function checkWidth(start: usize, end: usize): bool {
  if (!width || payload == Payload.Cells || hasObservedRow(Observation.ExtraCells)) return true;
  if (!hasExtraCells(start, end)) return true;
  if (refusesExtraCells) return <bool>fail(Problem.TooManyCells);
  observeRow(Observation.ExtraCells);
  return true;
}

/** Returns false if there is no room. @inline */
function findFields(start: usize, end: usize, wanted: u32): bool {
  let column: u32 = 0;
  for (let at = start; column < wanted && at <= end; column++) {
    at = readCell(at, end) + 1;
    for (let i = 0; i < fieldCount; i++) {
      if (field(i).column != column) continue;
      if (cellEscaped && !unescapeCell()) return false;
      field(i).hold(CellKind.Text, cellStart, cellEnd, false);
    }
  }
  for (let i = 0; i < fieldCount; i++) if (field(i).column >= column) field(i).clear();
  return true;
}

/** @inline */
function isTyped(column: u32): bool {
  return columns != 0 && column < width && (load<u32>(columns + 4 * column) & TYPE_MASK) != ColumnType.Raw;
}

/** Empty cells past the width are dropped, and any other is a problem. */
function putCells(out: usize, start: usize, end: usize): usize {
  let position: u32 = 0;
  // A short row gets the typed cells that it lacks.
  for (let at = start, column: u32 = 0; at <= end || isTyped(column); column++, position++) {
    at = readCell(min(at, end), end) + 1;
    if (width && column >= width) {
      if (cellEnd > cellStart) return fail(Problem.TooManyCells);
      continue;
    }
    if (cellEscaped && !unescapeCell()) return 0;
    if (!claim(out, cellEnd - cellStart + 2 * CELL_HEADER + POSITION_SIZE + TYPED_GROWTH)) return 0;
    const word = columns ? load<u32>(columns + 4 * column) : position << COLUMN_TYPE_BITS;
    if (word >> COLUMN_TYPE_BITS != position) {
      position = word >> COLUMN_TYPE_BITS;
      store<u32>(out, position, CELL_HEADER);
      out = endCell(out, out + CELL_HEADER + POSITION_SIZE, CellKind.Position);
    }
    out = putTyped(out, cellStart, cellEnd, word & TYPE_MASK);
    if (!out) return failOn(fieldCount + column, cellStart, cellEnd);
  }
  return out;
}

function putVerbatim(cell: usize, start: usize, end: usize): usize {
  let at = end + 1;
  let cells = count(start, end, delimiter) + 1;
  if (cells > width || !hasOnlyPlainCells(start, end))
    for (at = start, cells = 0; cells < width && at <= end; cells++) at = readCell(at, end) + 1;
  if (!claim(cell + CELL_HEADER, end - start + width)) return 0;
  let out = copy(cell + CELL_HEADER, start, at - 1 - start);
  for (; cells < width; cells++) out = put(out, delimiter);
  return endCell(cell, out, CellKind.Verbatim);
}

export function scanCsv(at: usize, end: usize): usize {
  let wanted: u32 = 0;
  for (let i = 0; i < fieldCount; i++) wanted = max(wanted, field(i).column + 1);

  for (let next = at; at < end; at = next) {
    if (startsComment(at, end)) {
      next = find(at, end, terminator) + 1;
      continue;
    }
    beginRecord(at);
    const rowEnd = findRowEnd(at, end, true);
    if (rowEnd <= MISQUOTED) {
      // Only the line with the open quote is given up.
      next = min(find(at, end, terminator) + 1, end);
      fail(Problem.UnclosedQuote);
      if (reject(next)) continue;
      return at;
    }
    next = rowEnd + 1;
    let cellsEnd = rowEnd;
    while (cellsEnd > at && byteAt(cellsEnd - 1) == CR) cellsEnd--;
    if (isEmptyRow(at, cellsEnd)) {
      countEmptyRow();
      continue;
    }
    if (repeatsHeader(at, cellsEnd)) {
      observeRow(Observation.RepeatedHeader);
      continue;
    }
    const keyEnd =
      admits(rowEnd) && checkWidth(at, cellsEnd) && findFields(at, cellsEnd, wanted) ? putKeys() : 0;
    let valueEnd = beginValue(keyEnd);
    if (valueEnd && payload != Payload.None) {
      if (payload == Payload.Record) valueEnd = putBytes(valueEnd, at, rowEnd);
      else if (payload == Payload.Cells) valueEnd = putCells(valueEnd, at, cellsEnd);
      else valueEnd = putVerbatim(valueEnd, at, cellsEnd);
    }
    if (!endRecord(keyEnd, valueEnd, next)) return at;
  }
  return end;
}
