// The one CSV dialect: where rows and cells end. A quote opens a quoted cell only as the cell's first
// byte; anywhere else it is text. A cell that goes on after its closing quote, such as `"Weird Al"
// Yankovic`, is taken as it stands, unless the quotes span lines: then the first was most likely never
// meant to close there.

import { Observation, PADDING, Quoting } from '../../protocol';
import {
  BACKSLASH,
  byteAt,
  char,
  copy,
  count,
  CR,
  find,
  findEither,
  findLineEnd,
  LF,
  peek,
  put,
  SPACE,
  TAB,
} from '../bytes';
import { observeRow } from '../observations';
import { borrow } from '../scratch';
import { startsComment } from './record';

// What `findRowEnd` returns in place of a position.
export const INCOMPLETE: usize = 0;
export const MISQUOTED: usize = 1;

/** A guessed quote that runs over this many lines, each a whole row, is text. */
const ROWS_THAT_REFUTE = 3;

export let terminator: u32 = 0;
export let delimiter: u32 = 0;
/** How many cells a row has, or 0 if any number will do. */
export let width: u32 = 0;
/** Without quoting it is the terminator, which no cell holds. */
export let quote: u32 = 0;
export let guessesQuotes = false;
export let backslashEscapes = false;
export let padded = false;

// What `readCell` found.
export let cellStart: usize = 0;
export let cellEnd: usize = 0;
export let cellEscaped = false;
let cellQuoted = false;

/** If `isPadded`, the spaces that start a cell are not part of it. */
export function setCsvDialect(newTerminator: u32, newDelimiter: u32, newWidth: u32, isPadded: bool): void {
  terminator = newTerminator;
  delimiter = newDelimiter;
  width = newWidth;
  padded = isPadded;
}

export function setCsvQuoting(quoting: i32, newQuote: u32, backslash: bool): void {
  quote = quoting == Quoting.None ? terminator : newQuote;
  guessesQuotes = quoting == Quoting.Guessed;
  backslashEscapes = backslash;
}

/** `start` is not within an escape. */
function findUnescaped(start: usize, end: usize, one: u32, other: u32): usize {
  for (let at = start; at < end; at += byteAt(at) == BACKSLASH ? 2 : 1) {
    if (byteAt(at) == one || byteAt(at) == other) return at;
  }
  return end;
}

/** As `find`, but it passes over what a backslash escapes. @inline */
function seek(start: usize, end: usize, byte: u32): usize {
  return backslashEscapes ? findUnescaped(start, end, byte, byte) : find(start, end, byte);
}

function isEscaped(at: usize, rowStart: usize): bool {
  let first = at;
  while (first > rowStart && byteAt(first - 1) == BACKSLASH) first--;
  return ((at - first) & 1) != 0;
}

/** @inline */
function startsCell(at: usize, rowStart: usize): bool {
  while (padded && at > rowStart && byteAt(at - 1) == SPACE) at--;
  return (
    at == rowStart || (byteAt(at - 1) == delimiter && !(backslashEscapes && isEscaped(at - 1, rowStart)))
  );
}

/** @inline */
function endsCell(byte: u32): bool {
  return byte == delimiter || byte == terminator || byte == CR;
}

/** The quote that closes the one at `open`, or `end`. Sets `cellEscaped` if it passes a doubled one. */
function findClosingQuote(open: usize, end: usize): usize {
  let at = seek(open + 1, end, quote);
  while (at + 1 < end && byteAt(at + 1) == quote) {
    cellEscaped = true;
    at = seek(at + 2, end, quote);
  }
  return at;
}

/**
 * Decides on a quote that its own line does not close. Returns `close` if it quotes, `open` if it is
 * text, and INCOMPLETE if only more input can tell. A scan has whole rows, so for it none will come.
 */
function guessAcrossLines(open: usize, close: usize, rowStart: usize, end: usize, isScan: bool): usize {
  let wholeRows = 0;
  let quotes = close + 1 >= end || endsCell(byteAt(close + 1));
  let line = open;
  while (line > rowStart && byteAt(line - 1) != terminator) line--;
  while (quotes && line <= close) {
    const lineEnd = seek(line, end, terminator);
    if (lineEnd == end && !isScan) return INCOMPLETE;
    wholeRows += <i32>(width > 1 && count(line, lineEnd, delimiter) + 1 == width);
    quotes = lineEnd < end && wholeRows < ROWS_THAT_REFUTE;
    line = lineEnd + 1;
  }
  if (isScan && !quotes) observeRow(Observation.PlainQuote);
  else if (isScan && wholeRows == ROWS_THAT_REFUTE - 1) observeRow(Observation.QuotedRows);
  return quotes ? close : open;
}

/** The last byte that the quote at `open` covers, or else INCOMPLETE or MISQUOTED. */
function skipQuoted(open: usize, rowStart: usize, end: usize, isScan: bool): usize {
  const close = findClosingQuote(open, end);
  if (guessesQuotes && seek(open, close, terminator) < close)
    return guessAcrossLines(open, close, rowStart, end, isScan);
  if (close + 1 >= end) return INCOMPLETE;
  if (endsCell(byteAt(close + 1))) return close;
  if (guessesQuotes) return open;
  return seek(open, close, terminator) < close ? MISQUOTED : close;
}

/** The terminator of the row that starts at `start`. @inline */
export function findRowEnd(start: usize, end: usize, isScan: bool): usize {
  let at = start;
  while (true) {
    at = backslashEscapes
      ? findUnescaped(at, end, terminator, quote)
      : findEither(at, end, terminator, quote);
    if (at == end) return INCOMPLETE;
    if (byteAt(at) == terminator) return at;
    if (startsCell(at, start) && (at = skipQuoted(at, start, end, isScan)) <= MISQUOTED) return at;
    at++;
  }
}

/** Reads the cell at `start`, and returns the position of the delimiter after it, or `end`. */
export function readCell(start: usize, end: usize): usize {
  cellEscaped = cellQuoted = false;
  while (padded && peek(start, end) == SPACE) start++;
  const stop =
    start < end && byteAt(start) == quote ? findQuotedEnd(start, end) : seek(start, end, delimiter);
  cellStart = start + <usize>cellQuoted;
  cellEnd = stop - <usize>cellQuoted;
  if (backslashEscapes) cellEscaped = cellEscaped || find(cellStart, cellEnd, BACKSLASH) < cellEnd;
  return stop;
}

/** As `readCell`, where the cell is known to end at `end`. @inline */
export function readWholeCell(start: usize, end: usize): void {
  if (byteAt(start) == quote || padded || backslashEscapes) readCell(start, end);
  else {
    cellStart = start;
    cellEnd = end;
    cellEscaped = false;
  }
}

function findQuotedEnd(open: usize, end: usize): usize {
  const close = findClosingQuote(open, end);
  const stop = seek(close, end, delimiter);
  cellQuoted = stop == close + 1;
  cellEscaped = cellEscaped && cellQuoted;
  return cellQuoted || !guessesQuotes ? stop : seek(open, end, delimiter);
}

/** Where the empty text of a dump's NULL lies, so that it is told from an empty string. */
export const NULL_TEXT = memory.data(PADDING);

/** @inline */
function isDumpedNull(): bool {
  return backslashEscapes && !cellQuoted && cellEnd - cellStart == 2 && byteAt(cellStart + 1) == char('N');
}

function putWithoutBackslashes(out: usize): usize {
  for (let at = cellStart; at < cellEnd; at++) {
    let byte = byteAt(at);
    if (byte == BACKSLASH && at + 1 < cellEnd) {
      byte = byteAt(++at);
      byte = byte == char('t') ? TAB : byte == char('n') ? LF : byte == char('r') ? CR : byte;
    } else if (byte == quote && cellQuoted) at++;
    out = put(out, byte);
  }
  return out;
}

/** Points `cellStart` and `cellEnd` at the cell's text without its escapes. Returns false if there is no room. */
export function unescapeCell(): bool {
  const isNull = isDumpedNull();
  const text = isNull ? NULL_TEXT : borrow(cellEnd - cellStart);
  if (!text) return false;
  let out = text;
  if (backslashEscapes) out = isNull ? text : putWithoutBackslashes(text);
  else {
    for (let at = cellStart, pieceEnd = at; at < cellEnd; at = pieceEnd + 1) {
      pieceEnd = min(find(at, cellEnd, quote) + 1, cellEnd);
      out = copy(out, at, pieceEnd - at);
    }
  }
  cellStart = text;
  cellEnd = out;
  cellEscaped = false;
  return true;
}

/** The end of the last whole row from `start` on. */
export function lastCsvBoundary(start: usize, end: usize): usize {
  while (true) {
    // Before the next quote or backslash, every terminator ends a row.
    const special = quote == terminator ? BACKSLASH : quote;
    let row = backslashEscapes
      ? findEither(start, end, special, BACKSLASH)
      : findLineEnd(start, end, special);
    while (row > start && byteAt(row - 1) != terminator) row--;
    let rowEnd = startsComment(row, end) ? MISQUOTED : findRowEnd(row, end, false);
    if (rowEnd == MISQUOTED) rowEnd = find(row, end, terminator);
    if (rowEnd == INCOMPLETE || rowEnd == end) return row;
    start = rowEnd + 1;
  }
}
