// Turns CSV rows into frames. It reads only the cells that the plan needs, by a list of where they end.

import {
  Cast,
  CAST_MASK,
  CELL_HEADER,
  CellKind,
  FIRST_CONSTANT,
  NOTATION_SHIFT,
  Observation,
  Payload,
  POSITION_SIZE,
  Problem,
} from '../../protocol';
import { byteAt, copy, count, CR, find, isBlank, put, putWord, sameBytes, skipBlanks } from '../bytes';
import { endCell, putPosition } from '../cell';
import { markOf, setNotation } from '../keys/notation';
import { observeRow, recordStart } from '../observations';
import { nameCount } from '../reduce/summary';
import { hashBytes, prefetch } from '../reduce/table';
import { borrow, claim, countFastRecord, fail, structure } from '../scratch';
import { failsCondition } from './conditions';
import { constantCount, endOfConstant, startOfConstant } from './constants';
import { cellList, findRows, ROW_LIST_SIZE } from './csv-block';
import {
  backslashEscapes,
  cellEnd,
  cellEscaped,
  cellStart,
  delimiter,
  findRowEnd,
  MISQUOTED,
  NULL_TEXT,
  padded,
  quote,
  readCell,
  readWholeCell,
  terminator,
  unescapeCell,
  width,
} from './csv-syntax';
import { conditionsEnd, Field, field, fieldCount, firstCondition, keyCount } from './fields';
import {
  admits,
  beginRecord,
  beginValue,
  countEmptyRow,
  dropRecord,
  endRecord,
  foldByNames,
  foldsByNames,
  payload,
  putBytes,
  putKeys,
  reject,
  table,
} from './framer';
import { hasNullWords } from './null-words';
import { failOn, startsComment } from './record';
import { castBound, plainKind, putTyped } from './values';

/** Little-endian. */
const BOM: u32 = 0xbfbbef;

/** A position and a cast for each of the `width` columns and each constant, or 0 to keep each cell where it is, as `Cast.Raw`. */
let columns: usize = 0;
/** A row with these bytes is left out. */
let header: usize = 0;
let headerLength: usize = 0;

// The current row, without its line ending, and the list of where its cells end.
let rowStart: usize = 0;
let rowEnd: usize = 0;
let cellEnds: usize = 0;
let cellCount: u32 = 0;

export function setCsvColumns(start: usize): void {
  columns = start;
}

export function setCsvHeader(start: usize, end: usize): void {
  header = start;
  headerLength = end - start;
}

/** Files that were joined end to end may each bring a BOM too. @inline */
function repeatsHeader(start: usize, end: usize): bool {
  if (!headerLength) return false;
  if ((load<u32>(start) & 0xffffff) == BOM) start += 3;
  return end - start == headerLength && sameBytes(start, header, headerLength);
}

/** Spreadsheets save an empty row as nothing but delimiters. @inline */
function isEmptyRow(at: usize, end: usize): bool {
  while (at < end && (byteAt(at) == delimiter || isBlank(byteAt(at)))) at++;
  return at == end;
}

/** @inline */
function endOfCell(column: u32): usize {
  return min(load<usize>(cellEnds + 4 * column), rowEnd);
}

/** @inline */
function startOfCell(column: u32): usize {
  return column ? load<usize>(cellEnds + 4 * column - 4) + 1 : rowStart;
}

/** Lists the cells of a row that no block has, as far as they are needed. Returns false if there is no room. */
function listCellsWithCare(): bool {
  let needed = width ? width + 1 : payload == Payload.Cells ? u32.MAX_VALUE : 0;
  for (let i = 0; i < fieldCount; i++) needed = max(needed, field(i).column + 1);
  needed = min(needed, count(rowStart, rowEnd, delimiter) + 1);
  if (!(cellEnds = borrow(4 * <u64>needed))) return false;
  cellCount = 0;
  for (let at = rowStart; cellCount < needed && at <= rowEnd; at++)
    store<usize>(cellEnds + 4 * cellCount++, (at = readCell(at, rowEnd)));
  return true;
}

/** Points `cellStart` and `cellEnd` at a column's text. Returns false if there is no room. @inline */
function readColumn(column: u32): bool {
  readWholeCell(startOfCell(column), endOfCell(column));
  return !cellEscaped || unescapeCell();
}

function hasOnlyEmptyCells(at: usize): bool {
  for (; at <= rowEnd; at++) {
    at = readCell(at, rowEnd);
    if (skipBlanks(cellStart, cellEnd) < cellEnd) return false;
  }
  return true;
}

/** Empty cells past the width are harmless, and any other is a problem. @inline */
function checkWidth(): bool {
  return (
    cellCount <= width || !width || hasOnlyEmptyCells(startOfCell(width)) || <bool>fail(Problem.TooManyCells)
  );
}

/** Only a dump with backslashes tells an empty string from a missing cell. @inline */
function isMissing(start: usize, end: usize): bool {
  return start == end && (!backslashEscapes || start == NULL_TEXT);
}

/** @inline */
function holdText(cell: Field, start: usize, end: usize): void {
  cell.hold(isMissing(start, end) ? CellKind.Missing : CellKind.Text, start, end, false);
}

/** @inline */
function putText(out: usize, start: usize, end: usize, word: i32): usize {
  return isMissing(start, end)
    ? endCell(out, out + CELL_HEADER, CellKind.Missing)
    : putTyped(out, start, end, word);
}

/** Returns false if there is no room. @inline */
function findFields(first: i32, last: i32): bool {
  for (let i = first; i < last; i++) {
    const cell = field(i);
    const constant = cell.column - FIRST_CONSTANT;
    if (cell.column >= cellCount) {
      if (constant >= constantCount) cell.clear();
      else holdText(cell, startOfConstant(constant), endOfConstant(constant));
    } else if (readColumn(cell.column)) holdText(cell, cellStart, cellEnd);
    else return false;
  }
  return true;
}

/** @inline */
function isTyped(column: u32): bool {
  return columns != 0 && column < width && load<i32>(columns + 8 * column, 4) != Cast.Raw;
}

/** Makes ready for a cell and its position. @inline */
function claimCell(out: usize, length: usize, word: i32): bool {
  setNotation(word >> NOTATION_SHIFT);
  return claim(out, castBound(length, word) + 2 * CELL_HEADER + POSITION_SIZE);
}

/** The column at which `putPlainCells` has stopped. */
let plainEnd: u32 = 0;

/** Copies cells from `column` on, for as long as they are unquoted, in place, and left as they are by their casts. @inline */
function putPlainCells(out: usize, column: u32, present: u32): usize {
  const list = cellEnds;
  const words = columns;
  const lastEnd = rowEnd;
  const mark = quote;
  for (let start = startOfCell(column); column < present; column++) {
    const end = min(load<usize>(list + 4 * column), lastEnd);
    if (byteAt(start) == mark || (words && load<u32>(words + 8 * column) != column)) break;
    const word = words ? load<i32>(words + 8 * column, 4) : Cast.Raw;
    const kind =
      start == end
        ? CellKind.Missing
        : plainKind(start, end, word & CAST_MASK, markOf(word >> NOTATION_SHIFT));
    if (kind < 0) break;
    out = endCell(out, copy(out + CELL_HEADER, start, end - start), kind);
    start = end + 1;
  }
  plainEnd = column;
  return out;
}

function putCells(out: usize): usize {
  const present = width ? min(cellCount, width) : cellCount;
  const mayBePlain = !padded && !backslashEscapes && !hasNullWords();
  const plainBound = <u64>(rowEnd - rowStart) + <u64>present * CELL_HEADER;
  // A short row gets the typed cells that it lacks.
  for (let column: u32 = 0, position: u32 = 0; ; column++, position++) {
    if (mayBePlain && position == column && column < present) {
      if (!claim(out, plainBound)) return 0;
      out = putPlainCells(out, column, present);
      column = position = plainEnd;
    }
    if (column >= present && !isTyped(column)) break;
    if (column >= present) readCell(rowEnd, rowEnd);
    else if (!readColumn(column)) return 0;
    const word = columns ? load<i32>(columns + 8 * column, 4) : Cast.Raw;
    if (!claimCell(out, cellEnd - cellStart, word)) return 0;
    const wanted = columns ? load<u32>(columns + 8 * column) : position;
    if (wanted != position) out = putPosition(out, (position = wanted));
    out = putText(out, cellStart, cellEnd, word);
    if (!out) return failOn(fieldCount + column, cellStart, cellEnd);
  }
  return constantCount ? putConstants(out) : out;
}

function putConstants(out: usize): usize {
  for (let i: u32 = 0; i < constantCount; i++) {
    const start = startOfConstant(i);
    const end = endOfConstant(i);
    const words = columns + 8 * (width + i);
    if (!claimCell(out, end - start, load<i32>(words, 4))) return 0;
    out = putText(putPosition(out, load<u32>(words)), start, end, load<i32>(words, 4));
    if (!out) return failOn(fieldCount + width + i, start, end);
  }
  return out;
}

function putVerbatim(cell: usize): usize {
  let cells = min(cellCount, width);
  if (!claim(cell + CELL_HEADER, rowEnd - rowStart + 3 * <u64>width)) return 0;
  let out = copy(cell + CELL_HEADER, rowStart, endOfCell(cells - 1) - rowStart);
  for (; cells < width; cells++) {
    out = put(out, delimiter);
    if (backslashEscapes) out = putWord(out, '\\N');
  }
  return endCell(cell, out, CellKind.Verbatim);
}

/** Keeps the hash of each row's names with the row, and fetches what the table has for them. A wrong one only misses. */
function hashRows(start: usize, rowsEnd: usize): void {
  const seed = table.seed;
  for (let row = structure, cells = cellList(); row < rowsEnd; row += 4) {
    const next = load<usize>(row);
    const lineEnd = load<usize>(next - 4);
    const end = lineEnd - <usize>(byteAt(lineEnd - 1) == CR);
    let hash = seed;
    for (let i = keyCount; i < keyCount + <i32>nameCount; i++) {
      const column = field(i).column;
      const cell = cells + 4 * min<usize>(column, (next - cells) / 4 - 1);
      const from = cell > cells ? load<usize>(cell - 4) + 1 : start;
      readWholeCell(from, max(from, min(load<usize>(cell), end)));
      hash = hashBytes(hash, cellStart, cellEnd - cellStart);
    }
    store<u32>(row + ROW_LIST_SIZE, hash);
    start = lineEnd + 1;
    cells = next;
  }
  prefetch(table, structure + ROW_LIST_SIZE, rowsEnd + ROW_LIST_SIZE);
}

/**
 * Frames the record that ends at `lineEnd`, whose cells are listed if `cellEnds` is set. Unless it is 0, `hash`
 * is where the hash of its names lies. Returns whether the scan goes on.
 * @inline
 */
function frameRow(lineEnd: usize, hash: usize): bool {
  rowStart = recordStart;
  rowEnd = lineEnd;
  while (rowEnd > rowStart && byteAt(rowEnd - 1) == CR) rowEnd--;
  if (isEmptyRow(rowStart, rowEnd)) {
    countEmptyRow();
    return true;
  }
  if (repeatsHeader(rowStart, rowEnd)) {
    observeRow(Observation.RepeatedHeader);
    return true;
  }
  const isListed = admits(lineEnd) && (cellEnds != 0 || listCellsWithCare()) && checkWidth();
  // The cells of a row that is too wide may not be in their columns.
  if (isListed && firstCondition < conditionsEnd && cellCount <= width)
    if (findFields(firstCondition, conditionsEnd) && failsCondition()) return dropRecord();
  const isRead = isListed && findFields(keyCount, fieldCount);
  if (isRead && hash && foldByNames(load<u32>(hash))) return true;
  const keyEnd = isRead && findFields(0, keyCount) ? putKeys() : 0;
  let valueEnd = beginValue(keyEnd);
  if (valueEnd && payload != Payload.None) {
    if (payload == Payload.Record) valueEnd = putBytes(valueEnd, rowStart, lineEnd);
    else valueEnd = payload == Payload.Cells ? putCells(valueEnd) : putVerbatim(valueEnd);
  }
  return endRecord(keyEnd, valueEnd, lineEnd + 1);
}

export function scanCsv(at: usize, end: usize): usize {
  // What is left of the block's rows, and the cells of the next.
  let row: usize = 0;
  let rowsEnd: usize = 0;
  let cells: usize = 0;
  let isHashed = false;
  for (let lineEnd = at; at < end; at = lineEnd + 1) {
    if (startsComment(at, end)) {
      lineEnd = find(at, end, terminator);
      // The block does not know comments, so it holds only if it took this one for a row.
      if (row < rowsEnd && load<usize>((cells = load<usize>(row)) - 4) == lineEnd) row += 4;
      else row = rowsEnd;
      continue;
    }
    if (row == rowsEnd && structure) {
      row = structure;
      rowsEnd = findRows(at, end);
      cells = cellList();
      if ((isHashed = foldsByNames())) hashRows(at, rowsEnd);
    }
    beginRecord(at);
    const hash = isHashed && row < rowsEnd ? row + ROW_LIST_SIZE : 0;
    if (row < rowsEnd) {
      cellEnds = cells;
      cells = load<usize>(row);
      cellCount = <u32>(cells - cellEnds) / 4;
      lineEnd = load<usize>(cells - 4);
      row += 4;
      countFastRecord();
    } else {
      cellEnds = 0;
      lineEnd = findRowEnd(at, end, true);
    }
    if (lineEnd <= MISQUOTED) {
      // Only the line with the open quote is given up.
      lineEnd = min(find(at, end, terminator), end - 1);
      fail(Problem.UnclosedQuote);
      if (!reject(lineEnd + 1)) return at;
    } else if (!frameRow(lineEnd, hash)) return at;
  }
  return end;
}
