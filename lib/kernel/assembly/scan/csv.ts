// The one CSV dialect. A quote opens a quoted cell only as the cell's first byte; anywhere else it is
// text. A cell that goes on after its closing quote, such as `"Weird Al" Yankovic`, is taken as it
// stands, unless the quotes span lines: then the first was most likely never meant to close there.

import { CELL_HEADER, CellKind, Payload, Problem } from '../../protocol';
import { byteAt, copy, count, CR, find, findEither, isBlank, peek, put, QUOTE, SPACE } from '../bytes';
import { borrow, claim, fail } from '../scratch';
import { field, fieldCount } from './fields';
import {
  admits,
  beginRecord,
  countEmptyRow,
  endCell,
  endRecord,
  payload,
  putBytes,
  putKeys,
  putValueFields,
  reject,
} from './framer';

// What `findRowEnd` returns in place of a position.
const INCOMPLETE: usize = 0;
const MISQUOTED: usize = 1;

let terminator: u32 = 0;
let delimiter: u32 = 0;
let padded = false;

// What `readCell` found.
let cellStart: usize = 0;
let cellEnd: usize = 0;
let cellEscaped = false;

/** If `isPadded`, the spaces that start a cell are not part of it. */
export function setCsvDialect(newTerminator: u32, newDelimiter: u32, isPadded: bool): void {
  terminator = newTerminator;
  delimiter = newDelimiter;
  padded = isPadded;
}

/** @inline */
function startsCell(at: usize, rowStart: usize): bool {
  while (padded && at > rowStart && byteAt(at - 1) == SPACE) at--;
  return at == rowStart || byteAt(at - 1) == delimiter;
}

/** The quote that closes the one at `open`, or `end`. Sets `cellEscaped` if it passes a doubled one. */
function findClosingQuote(open: usize, end: usize): usize {
  let at = find(open + 1, end, QUOTE);
  while (peek(at + 1, end) == QUOTE) {
    cellEscaped = true;
    at = find(at + 2, end, QUOTE);
  }
  return at;
}

/** The terminator of the row that starts at `start`. @inline */
function findRowEnd(start: usize, end: usize): usize {
  let at = start;
  while (true) {
    at = findEither(at, end, terminator, QUOTE);
    if (at == end) return INCOMPLETE;
    if (byteAt(at) == terminator) return at;
    if (startsCell(at, start)) {
      const close = findClosingQuote(at, end);
      if (close + 1 >= end) return INCOMPLETE;
      const next = byteAt(close + 1);
      const endsCell = next == delimiter || next == terminator || next == CR;
      if (!endsCell && find(at, close, terminator) < close) return MISQUOTED;
      at = close;
    }
    at++;
  }
}

/** Reads the cell at `start`, and returns the position of the delimiter after it, or `end`. @inline */
function readCell(start: usize, end: usize): usize {
  cellEscaped = false;
  while (padded && peek(start, end) == SPACE) start++;
  if (peek(start, end) != QUOTE) {
    cellStart = start;
    return (cellEnd = find(start, end, delimiter));
  }
  const close = findClosingQuote(start, end);
  const stop = find(close, end, delimiter);
  const quoted = stop == close + 1;
  cellEscaped = cellEscaped && quoted;
  cellStart = start + <usize>quoted;
  cellEnd = stop - <usize>quoted;
  return stop;
}

function putUnescaped(out: usize, start: usize, end: usize): usize {
  while (start < end) {
    const pieceEnd = min(find(start, end, QUOTE) + 1, end);
    out = copy(out, start, pieceEnd - start);
    start = pieceEnd + 1;
  }
  return out;
}

/** Returns false if there is no room. @inline */
function findFields(start: usize, end: usize, columns: u32): bool {
  let column: u32 = 0;
  for (let at = start; column < columns && at <= end; column++) {
    at = readCell(at, end) + 1;
    for (let i = 0; i < fieldCount; i++) {
      if (field(i).column == column) field(i).hold(CellKind.Text, cellStart, cellEnd, cellEscaped);
    }
  }
  for (let i = 0; i < fieldCount; i++) {
    const cell = field(i);
    if (cell.column >= column) cell.clear();
    if (!cell.escaped) continue;
    const text = borrow(cell.end - cell.start);
    if (!text) return false;
    cell.hold(CellKind.Text, text, putUnescaped(text, cell.start, cell.end), false);
  }
  return true;
}

/** With a `width`, empty cells past it are dropped, and any other is a problem. */
function putAllCells(out: usize, start: usize, end: usize, width: u32): usize {
  for (let at = start, column: u32 = 0; at <= end; column++) {
    at = readCell(at, end) + 1;
    if (width && column >= width) {
      if (cellEnd > cellStart) return fail(Problem.TooManyCells);
      continue;
    }
    const text = out + CELL_HEADER;
    if (!claim(text, cellEnd - cellStart)) return 0;
    const textEnd = cellEscaped
      ? putUnescaped(text, cellStart, cellEnd)
      : copy(text, cellStart, cellEnd - cellStart);
    out = endCell(out, textEnd, CellKind.Text);
  }
  return out;
}

function putFullRow(out: usize, start: usize, end: usize, width: u32): usize {
  let at = start;
  let cells: u32 = 0;
  for (; cells < width && at <= end; cells++) at = readCell(at, end) + 1;
  if (at <= end && !isEmptyRow(at, end)) return fail(Problem.TooManyCells);
  if (!claim(out, end - start + width)) return 0;
  out = copy(out, start, at - 1 - start);
  for (; cells < width; cells++) out = put(out, delimiter);
  return out;
}

/** Whether the row has no cell past `width` but empty ones. Few rows have that many delimiters. @inline */
function fitsWidth(at: usize, end: usize, width: u32): bool {
  if (!width || count(at, end, delimiter) < width) return true;
  for (let cells: u32 = 0; cells < width && at <= end; cells++) at = readCell(at, end) + 1;
  return at > end || isEmptyRow(at, end) || <bool>fail(Problem.TooManyCells);
}

/** Spreadsheets save an empty row as nothing but delimiters. @inline */
function isEmptyRow(at: usize, end: usize): bool {
  while (at < end && (byteAt(at) == delimiter || isBlank(byteAt(at)))) at++;
  return at == end;
}

/** The end of the last whole row from `start` on. */
export function lastCsvBoundary(start: usize, end: usize): usize {
  while (true) {
    // Before the next quote, every terminator ends a row.
    let row = find(start, end, QUOTE);
    while (row > start && byteAt(row - 1) != terminator) row--;
    const rowEnd = findRowEnd(row, end);
    if (rowEnd == INCOMPLETE) return row;
    start = (rowEnd == MISQUOTED ? find(row, end, terminator) : rowEnd) + 1;
  }
}

export function scanCsv(at: usize, end: usize, width: u32): usize {
  let columns: u32 = 0;
  for (let i = 0; i < fieldCount; i++) columns = max(columns, field(i).column + 1);

  for (let next = at; at < end; at = next) {
    const rowEnd = findRowEnd(at, end);
    beginRecord(at);
    if (rowEnd <= MISQUOTED) {
      // Only the line with the open quote is given up.
      next = min(find(at, end, terminator) + 1, end);
      fail(Problem.UnclosedQuote);
      if (reject(next)) continue;
      return at;
    }
    next = rowEnd + 1;
    const cellsEnd = rowEnd - <usize>(rowEnd > at && byteAt(rowEnd - 1) == CR);
    if (isEmptyRow(at, cellsEnd)) {
      countEmptyRow();
      continue;
    }
    const fits = admits(rowEnd) && (payload != Payload.Fields || fitsWidth(at, cellsEnd, width));
    const keyEnd = fits && findFields(at, cellsEnd, columns) ? putKeys() : 0;
    let valueEnd: usize;
    if (!keyEnd) valueEnd = 0;
    else if (payload == Payload.Record) valueEnd = putBytes(keyEnd, at, rowEnd);
    else if (payload == Payload.Fields) valueEnd = putValueFields(keyEnd);
    else if (payload == Payload.FullRow) valueEnd = putFullRow(keyEnd, at, cellsEnd, width);
    else valueEnd = putAllCells(keyEnd, at, cellsEnd, width);
    if (!endRecord(keyEnd, valueEnd, next)) return at;
  }
  return end;
}
