// Casts the text of a cell to its column's type.

import {
  Cast,
  CAST_MASK,
  CELL_HEADER,
  CellKind,
  DecimalMark,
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
  POINT,
  put,
  putWord,
  QUOTE,
  sameBytes,
  skipBlanks,
  trimBlanks,
} from '../bytes';
import { endCell } from '../cell';
import { clearUnit, unit } from '../keys/amount';
import { isEvident } from '../keys/date';
import {
  digitsAt,
  isCode,
  isSummable,
  liesWithin,
  negative,
  placesOfPlain,
  putFixed,
  putShortestForm,
  SHORTEST_FORM_GROWTH,
} from '../keys/decimal';
import { keyObservation, readNum } from '../keys/named';
import { decimalMark } from '../keys/notation';
import { MAX_ISO_DATE, putIsoDate, putLocalDate } from '../keys/time';
import { NOT_A_BOOLEAN, readBoolean, readTrueOrFalse } from '../keys/words';
import { fail, problem } from '../scratch';
import { skipNumber } from './json-syntax';
import { isNullWord, standsForNothing } from './null-words';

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
  if (cast <= Cast.Number) {
    const hasComma = keyObservation == Observation.DecimalComma || keyObservation == Observation.GuessedComma;
    const copyEnd = putJsonNumber(out, start, end, hasComma ? COMMA : POINT);
    return copyEnd ? copyEnd : putShortestForm(out);
  }
  const scale = (word >> SCALE_SHIFT) & 0xff;
  const precision = (word >> PRECISION_SHIFT) & 0xff;
  const fits =
    cast == Cast.Decimal ? liesWithin(-scale, precision - scale) : fitsInteger(cast == Cast.Int32 ? 32 : 64);
  return fits ? putFixed(out, scale) : fail(Problem.DoesNotFit);
}

/** @inline */
function putBoolean(out: usize, value: i32): usize {
  return value == NOT_A_BOOLEAN ? 0 : putWord(out, value ? 'true' : 'false');
}

/** Returns the end of the value's plain form, or 0. The text is not empty, and has no blanks around it. */
function putGuessedType(out: usize, start: usize, end: usize, cast: i32): usize {
  if (cast == Cast.GuessedBoolean) return putBoolean(out, readTrueOrFalse(start, end));
  if (cast == Cast.GuessedNumber) {
    clearUnit();
    const numberEnd = putNumber(out, start, end, CellKind.Text, cast);
    return unit || isCode() ? 0 : numberEnd;
  }
  const dateEnd =
    cast == Cast.GuessedDate ? putLocalDate(out, start, end) : putIsoDate(out, start, end, true);
  return isEvident ? dateEnd : 0;
}

/** As `putGuessedType`. */
function putNamedType(out: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  const cast = word & CAST_MASK;
  if (cast >= Cast.Date) return putIsoDate(out, start, end, cast == Cast.Timestamp);
  return cast == Cast.Boolean
    ? putBoolean(out, readBoolean(start, end))
    : putNumber(out, start, end, kind, word);
}

/** @inline */
function kindAfter(cast: i32): i32 {
  if (cast == Cast.GuessedBoolean || cast == Cast.Boolean) return CellKind.Boolean;
  return cast == Cast.GuessedNumber || (cast >= Cast.Number && cast <= Cast.Decimal)
    ? CellKind.Number
    : CellKind.Text;
}

/** Returns the cell's end or, having failed, 0. */
function putValue(cell: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  const text = cell + CELL_HEADER;
  const cast = word & CAST_MASK;
  if (standsForNothing(start, end)) return endCell(cell, text, CellKind.Missing);
  if (cast == Cast.NullableText) return endCell(cell, copy(text, start, end - start), CellKind.Text);
  start = skipBlanks(start, end);
  end = trimBlanks(start, end);
  if (isNullWord(start, end)) return endCell(cell, text, CellKind.Missing);
  fail(Problem.None);
  const textEnd =
    cast > Cast.String ? putNamedType(text, start, end, kind, word) : putGuessedType(text, start, end, cast);
  if (textEnd) return endCell(cell, textEnd, kindAfter(cast));
  return cast > Cast.String || problem == Problem.NoRoom ? 0 : fail(Problem.NotOfItsType);
}

/** A lenient cast keeps the text that it fails on. That of a guessed type also keeps any that it changes. */
function putLeniently(cell: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  const first = cell + CELL_HEADER;
  const length = end - start;
  const valueEnd = putValue(cell, start, end, kind, word);
  if (!valueEnd)
    return problem == Problem.NoRoom
      ? 0
      : endCell(cell, copy(put(first, problem), start, length), CellKind.Original);
  if ((word & CAST_MASK) > Cast.String || (valueEnd - first == length && sameBytes(first, start, length)))
    return valueEnd;
  memory.copy(first + 1, cell, valueEnd - cell);
  return endCell(cell, copy(put(first, Problem.None) + (valueEnd - cell), start, length), CellKind.Original);
}

/** No text of this length is longer once it is cast. @inline */
export function castBound(length: usize, word: i32): u64 {
  return <u64>length * (word & LENIENT ? 2 : 1) + SHORTEST_FORM_GROWTH + MAX_ISO_DATE + 2 * CELL_HEADER;
}

/** Whether it is a number that JSON would write the same, and whose point can be nothing but a decimal mark. @inline */
function isPlainNumber(start: usize, end: usize, mark: i32): bool {
  const places = placesOfPlain(start, end);
  return !places || (places > 0 && (mark == DecimalMark.Point || mark == DecimalMark.Unknown));
}

/** The kind of a cell that has a value, if its cast leaves its text as it is. For any other, -1. @inline */
export function plainKind(start: usize, end: usize, cast: i32, mark: i32): i32 {
  if (cast <= Cast.Text || cast == Cast.String) return CellKind.Text;
  return cast == Cast.GuessedNumber && isPlainNumber(start, end, mark) ? CellKind.Number : -1;
}

/** @inline */
function putConverted(cell: usize, start: usize, end: usize, kind: i32, word: i32): usize {
  return word & LENIENT ? putLeniently(cell, start, end, kind, word) : putValue(cell, start, end, kind, word);
}

/** Casts text to a cell, where `castBound` is claimed and the notation is set. The text lies elsewhere. @inline */
export function putTyped(cell: usize, start: usize, end: usize, word: i32): usize {
  const text = cell + CELL_HEADER;
  const cast = word & CAST_MASK;
  if (start == end ? cast != Cast.Raw : isNullWord(start, end)) return endCell(cell, text, CellKind.Missing);
  const kind = plainKind(start, end, cast, decimalMark);
  if (kind >= 0) return endCell(cell, copy(text, start, end - start), kind);
  return putConverted(cell, start, end, CellKind.Text, word);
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
    : putConverted(cell, start, end, CellKind.Number, word);
}
