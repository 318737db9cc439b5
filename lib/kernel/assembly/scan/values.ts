// What the text of a cell means: nothing, if it is one of the user's null words, or a value of its column's type.

import {
  Cast,
  CAST_MASK,
  CELL_HEADER,
  CELL_KIND_BITS,
  CellKind,
  JS_VALUE,
  LENIENT,
  Observation,
  PRECISION_SHIFT,
  Problem,
  SCALE_SHIFT,
} from '../../protocol';
import {
  byteAt,
  char,
  COMMA,
  copy,
  find,
  LF,
  POINT,
  put,
  QUOTE,
  sameBytes,
  skipBlanks,
  trimBlanks,
} from '../bytes';
import { putBoolean } from '../keys/boolean';
import {
  digitsAt,
  isSummable,
  liesWithin,
  negative,
  putFixed,
  putShortestForm,
  SHORTEST_FORM_GROWTH,
} from '../keys/decimal';
import { keyObservation, readNum } from '../keys/named';
import { MAX_ISO_DATE, putIsoDate } from '../keys/time';
import { fail, problem } from '../scratch';
import { skipNumber } from './json-syntax';

let nullWords: usize = 0;
let nullWordsEnd: usize = 0;
/** A bit for each length that a null word has, modulo 64. */
let nullLengths: u64 = 0;

/** One word on each line. */
export function setNullWords(start: usize, end: usize): void {
  nullWords = start;
  nullWordsEnd = end;
  nullLengths = 0;
  for (let word = start, wordEnd = start; word < end; word = wordEnd + 1) {
    wordEnd = find(word, end, LF);
    nullLengths |= (<u64>1) << (wordEnd - word);
  }
}

/** @inline */
export function hasNullWords(): bool {
  return nullLengths != 0;
}

function matchesNullWord(start: usize, length: usize): bool {
  for (let word = nullWords, wordEnd = word; word < nullWordsEnd; word = wordEnd + 1) {
    wordEnd = find(word, nullWordsEnd, LF);
    if (wordEnd - word == length && sameBytes(word, start, length)) return true;
  }
  return false;
}

/** @inline */
export function isNullWord(start: usize, end: usize): bool {
  return ((nullLengths >> (end - start)) & 1) != 0 && matchesNullWord(start, end - start);
}

/** Completes a cell whose bytes were written from `cell + CELL_HEADER` to `end`. @inline */
export function endCell(cell: usize, end: usize, kind: i32): usize {
  store<u32>(cell, ((end - cell - CELL_HEADER) << CELL_KIND_BITS) | kind);
  return end;
}

/** Copies the text as a JSON number, if it is one with this decimal mark. Returns the copy's end, or 0. @inline */
function putJsonNumber(out: usize, start: usize, end: usize, mark: u32): usize {
  const copyEnd = copy(out, start, end - start);
  if (mark == POINT) return skipNumber(start, end) == end ? copyEnd : 0;
  if (find(start, end, POINT) < end) return 0;
  put(find(out, copyEnd, mark), POINT);
  return skipNumber(out, copyEnd) == copyEnd ? copyEnd : 0;
}

/** Whether the number that was read last is whole, and fits a signed integer. */
function fitsInteger(bits: i32): bool {
  return liesWithin(0, 19) && digitsAt(0, 19) < ((<u64>1) << (bits - 1)) + <u64>negative;
}

/** Under `Cast.Number`, a number keeps its digits where JSON can write them, and otherwise gets its shortest form. */
function putNumber(out: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  if (!readNum(start, end, kind)) return 0;
  if (!isSummable()) return fail(Problem.OutOfRange);
  const cast = word & CAST_MASK;
  if (cast == Cast.Number) {
    const hasComma = keyObservation == Observation.DecimalComma || keyObservation == Observation.GuessedComma;
    const copyEnd = putJsonNumber(out, start, end, hasComma ? COMMA : POINT);
    return copyEnd ? copyEnd : putShortestForm(out);
  }
  const scale = word >> SCALE_SHIFT;
  const precision = (word >> PRECISION_SHIFT) & 0xff;
  const fits =
    cast == Cast.Decimal ? liesWithin(-scale, precision - scale) : fitsInteger(cast == Cast.Int32 ? 32 : 64);
  return fits ? putFixed(out, scale) : fail(Problem.DoesNotFit);
}

/** Follows a cast that failed on this text. */
function putInvalid(cell: usize, start: usize, end: usize, word: i32): usize {
  if (!(word & LENIENT) || problem == Problem.NoRoom) return 0;
  return endCell(cell, copy(put(cell + CELL_HEADER, problem), start, end - start), CellKind.Invalid);
}

/** The text is not empty, and the cast is above `Cast.String`. */
function putNamedType(cell: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  const text = cell + CELL_HEADER;
  const cast = word & CAST_MASK;
  let textEnd: usize;
  if (cast >= Cast.Date) textEnd = putIsoDate(text, start, end, cast == Cast.Timestamp);
  else
    textEnd = cast == Cast.Boolean ? putBoolean(text, start, end) : putNumber(text, start, end, kind, word);
  if (!textEnd) return putInvalid(cell, start, end, word);
  return endCell(
    cell,
    textEnd,
    cast >= Cast.Date ? CellKind.Text : cast == Cast.Boolean ? CellKind.Boolean : CellKind.Number,
  );
}

/** The most that a cell can grow by a cast. */
export const TYPED_GROWTH: u32 = SHORTEST_FORM_GROWTH + MAX_ISO_DATE;

/** Casts text to a cell, where room is claimed. The text lies elsewhere. @inline */
export function putTyped(cell: usize, start: usize, end: usize, word: i32): usize {
  const text = cell + CELL_HEADER;
  const cast = word & CAST_MASK;
  const staysText = cast <= Cast.Text || cast == Cast.String;
  if (!staysText && start < end) {
    start = skipBlanks(start, end);
    end = trimBlanks(start, end);
  }
  if (start == end ? cast != Cast.Raw : isNullWord(start, end)) return endCell(cell, text, CellKind.Missing);
  if (staysText) return endCell(cell, copy(text, start, end - start), CellKind.Text);
  if (cast > Cast.String) return putNamedType(cell, start, end, CellKind.Text, word);
  const textEnd = putJsonNumber(text, start, end, cast == Cast.PointNumber ? POINT : COMMA);
  if (textEnd) return endCell(cell, textEnd, CellKind.Number);
  fail(Problem.NotOfItsType);
  return putInvalid(cell, start, end, word);
}

/** Whether a cast changes a cell of this kind. @inline */
export function appliesTo(word: i32, kind: i32): bool {
  if (kind == CellKind.Text) return word != Cast.Raw;
  return (word & CAST_MASK) >= Cast.String && kind >= CellKind.Number && kind <= CellKind.Compound;
}

/** As `putTyped`, for a cell that the cast `appliesTo`. */
export function putCast(cell: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  const lead = byteAt(start);
  const cast = word & CAST_MASK;
  if (kind == CellKind.Compound) {
    if (start == end || lead == JS_VALUE || (lead == QUOTE && cast == Cast.String))
      return endCell(cell, copy(cell + CELL_HEADER, start, end - start), kind);
    if (lead == char('n')) return endCell(cell, cell + CELL_HEADER, CellKind.Missing);
    if (lead == QUOTE) return putTyped(cell, start + 1, end - 1, word);
  }
  return kind == CellKind.Text || cast == Cast.String
    ? putTyped(cell, start, end, word)
    : putNamedType(cell, start, end, CellKind.Number, word);
}
