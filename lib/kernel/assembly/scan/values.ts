// What the text of a cell means: nothing, if it is one of the user's null words, or a value of its column's type.

import { CELL_HEADER, CELL_KIND_BITS, CellKind, ColumnType, Observation, Problem } from '../../protocol';
import { COMMA, copy, find, LF, POINT, put, sameBytes, skipBlanks, trimBlanks } from '../bytes';
import { isSummable, putShortestSpelling, SPELLING_GROWTH } from '../keys/decimal';
import { markObservation, readFormattedNumber } from '../keys/formatted-number';
import { MAX_ISO_DATE, putIsoDate } from '../keys/time';
import { fail } from '../scratch';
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

/** A number keeps its digits where JSON can spell them, and otherwise gets its shortest spelling. */
function putAnyNumber(out: usize, start: usize, end: usize): usize {
  if (!readFormattedNumber(start, end)) return 0;
  if (!isSummable()) return fail(Problem.OutOfRange);
  const hasComma = markObservation == Observation.DecimalComma || markObservation == Observation.GuessedComma;
  const copyEnd = putJsonNumber(out, start, end, hasComma ? COMMA : POINT);
  return copyEnd ? copyEnd : putShortestSpelling(out);
}

/** The most that a cell can grow by getting its type. */
export const TYPED_GROWTH: u32 = SPELLING_GROWTH + MAX_ISO_DATE;

/** Writes text as a cell of the type, where room is claimed. The text lies elsewhere. @inline */
export function putTyped(cell: usize, start: usize, end: usize, type: i32): usize {
  const text = cell + CELL_HEADER;
  if (type > ColumnType.Text && start < end) {
    start = skipBlanks(start, end);
    end = trimBlanks(start, end);
  }
  if (start == end ? type != ColumnType.Raw : isNullWord(start, end))
    return endCell(cell, text, CellKind.Missing);
  if (type <= ColumnType.Text) return endCell(cell, copy(text, start, end - start), CellKind.Text);

  let textEnd: usize;
  if (type == ColumnType.Date) textEnd = putIsoDate(text, start, end);
  else if (type == ColumnType.Number) textEnd = putAnyNumber(text, start, end);
  else if (!(textEnd = putJsonNumber(text, start, end, type == ColumnType.PointNumber ? POINT : COMMA)))
    fail(Problem.NotOfItsType);
  return textEnd ? endCell(cell, textEnd, type == ColumnType.Date ? CellKind.Text : CellKind.Number) : 0;
}
