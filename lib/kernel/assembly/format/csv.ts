// Formats one cell of CSV. Each function claims its room, and returns 0 if there is none.

import { CellKind, Quoting } from '../../protocol';
import {
  BACKSLASH,
  byteAt,
  char,
  COMMA,
  copy,
  CR,
  equalTo,
  find,
  findEither,
  firstLanes,
  LF,
  MINUS,
  peek,
  PLUS,
  POINT,
  put,
  QUOTE,
  skipDigits,
  TAB,
  toLower,
} from '../bytes';
import { putUnescapedString } from '../scan/json-syntax';
import { borrow, claim } from '../scratch';

/** Little-endian UTF-8: the first two bytes of the full-width signs. */
const FULL_WIDTH: u32 = 0xbcef;

export let outDelimiter: u32 = 0;
let quote: u32 = QUOTE;
/** Whether a quote in a cell is special. If not, quotes still guard a delimiter or a line break. */
let hasQuoting = true;
let backslashEscapes = false;
let escapesFormulas = false;
/** Whether a row of blank cells stays so. Otherwise its first is quoted, since a reader would skip the row. */
export let allowsBlankRows = false;

export function setCsvFormatting(
  delimiter: u32,
  quoting: i32,
  newQuote: u32,
  backslash: bool,
  formulas: bool,
  blankRows: bool,
): void {
  outDelimiter = delimiter;
  hasQuoting = quoting != Quoting.None;
  quote = newQuote;
  backslashEscapes = backslash;
  escapesFormulas = formulas;
  allowsBlankRows = blankRows;
}

/** Whether a missing cell is `\N`, and not nothing. @inline */
export function marksMissing(): bool {
  return backslashEscapes;
}

function isSignedNumber(start: usize, end: usize): bool {
  let at = skipDigits(start + 1, end);
  const hasMark = peek(at, end) == POINT || peek(at, end) == COMMA;
  if (hasMark) at = skipDigits(at + 1, end);
  if (at - start - 1 == <usize>hasMark) return false;
  if (at == end) return true;
  if (toLower(byteAt(at++)) != char('e')) return false;
  if (peek(at, end) == PLUS || peek(at, end) == MINUS) at++;
  return at < end && skipDigits(at, end) == end;
}

/** Whether a spreadsheet would run the text. The full-width + - = @ count too. */
function isFormula(start: usize, end: usize): bool {
  const lead = peek(start, end);
  if (lead == PLUS || lead == MINUS) return !isSignedNumber(start, end);
  if (lead == char('=') || lead == char('@') || lead == TAB || lead == CR) return true;
  const last = peek(start + 2, end);
  return load<u16>(start) == FULL_WIDTH && (last == 0x8b || last == 0x8d || last == 0x9d || last == 0xa0);
}

/** A spreadsheet may divide cells at another delimiter than ours, and so find a formula within one. */
function hasUsualDelimiter(start: usize, end: usize): bool {
  return findEither(start, end, COMMA, char(';')) < end || find(start, end, TAB) < end;
}

/** @inline */
function needsQuotes(start: usize, end: usize): bool {
  for (let at = start; at < end; at += 16) {
    const bytes = v128.load(at);
    const breaks = v128.or(equalTo(bytes, LF), equalTo(bytes, CR));
    const marks = v128.or(equalTo(bytes, outDelimiter), equalTo(bytes, hasQuoting ? quote : LF));
    if (v128.any_true(v128.and(v128.or(breaks, marks), firstLanes(end - at)))) return true;
  }
  return escapesFormulas && hasQuoting && hasUsualDelimiter(start, end);
}

function putWithBackslashes(out: usize, at: usize, end: usize): usize {
  if (!claim(out, 2 * <u64>(end - at))) return 0;
  for (; at < end; at++) {
    const byte = byteAt(at);
    const letter = byte == TAB ? char('t') : byte == LF ? char('n') : byte == CR ? char('r') : 0;
    if (letter || byte == BACKSLASH || byte == outDelimiter || (byte == quote && hasQuoting))
      out = put(out, BACKSLASH);
    out = put(out, letter ? letter : byte);
  }
  return out;
}

function putWithQuotesDoubled(out: usize, at: usize, end: usize): usize {
  while (true) {
    if (!claim(out, end - at)) return 0;
    const found = find(at, end, quote);
    out = copy(out, at, found - at);
    if (found == end) return out;
    out = put(put(out, quote), quote);
    at = found + 1;
  }
}

/** @inline */
function putCsvText(out: usize, start: usize, end: usize, forcesQuotes: bool): usize {
  if (!claim(out, end - start)) return 0;
  const quoted = !backslashEscapes && (forcesQuotes || needsQuotes(start, end));
  if (quoted) out = put(out, quote);
  if (escapesFormulas && isFormula(start, end)) out = put(out, char("'"));
  if (backslashEscapes) return putWithBackslashes(out, start, end);
  if (!quoted) return copy(out, start, end - start);
  out = putWithQuotesDoubled(out, start, end);
  return out ? put(out, quote) : 0;
}

export function putCsvCell(
  out: usize,
  kind: i32,
  start: usize,
  end: usize,
  decimalComma: bool,
  forcesQuotes: bool,
): usize {
  if (kind == CellKind.Compound && byteAt(start) == char('n')) {
    kind = CellKind.Missing;
    end = start;
  }
  if (kind == CellKind.Missing && marksMissing())
    return claim(out, 2) ? put(put(out, BACKSLASH), char('N')) : 0;
  const isString = kind == CellKind.Compound && byteAt(start) == QUOTE;
  if (isString || (kind == CellKind.Number && decimalComma)) {
    const text = borrow(end - start);
    if (!text) return 0;
    end = isString ? putUnescapedString(text, start + 1, end - 1) : copy(text, start, end - start);
    start = text;
    if (!isString) put(find(start, end, POINT), COMMA);
  }
  // Quotes tell an empty string from a missing cell, as PostgreSQL's COPY reads them. Most readers of TSV know none.
  const isEmptyString = start == end && kind != CellKind.Missing && outDelimiter != TAB;
  // A line of only these two characters would end COPY's data.
  const isEndMark =
    end - start == 2 && byteAt(start) == BACKSLASH && byteAt(start + 1) == POINT && outDelimiter != TAB;
  return putCsvText(out, start, end, (forcesQuotes || isEmptyString || isEndMark) && hasQuoting);
}
