// The keys of `--by`. Each starts with a byte between NULL_FIRST and NULL_LAST, also when inverted.

import { CellKind, DecimalMark, KeyType, Observation, Problem, REST_CLASS } from '../../protocol';
import {
  byteAt,
  char,
  compareBytes,
  copy,
  invert,
  isDigit,
  POINT,
  put,
  skipBlanks,
  trimBlanks,
} from '../bytes';
import { borrow, fail, problem } from '../scratch';
import { clearUnit, strippedEnd, stripUnit } from './amount';
import { form, NO_FORM, traitsOfOrder } from './date';
import {
  isShortestAt,
  putDecimal,
  putShortestForm,
  putWholeNumber,
  readBit,
  readDecimalKey,
  readNumber,
  SHORTEST_FORM_GROWTH,
} from './decimal';
import { markObservation, readFormattedNumber, readWithMark } from './formatted-number';
import { afterText, putBinary, putCaselessText, putNaturalText, putText, putTextOfKey } from './text';
import { isOnZonedClock, putDate } from './time';
import { isUsualNull, NOT_A_BOOLEAN, readBoolean, readTrueOrFalse } from './words';

/** Above the first byte of every number. */
const DATE_CLASS: u32 = 0xef;
const TEXT_CLASS: u32 = 0xf0;

/** Follows a number. One less or one more says that its text sorts before or after that spelling. */
const SHORTEST: u32 = 2;

/** What the last key or number turned out to be, or 0. */
export let keyObservation: i32 = 0;

/** Follows a number with what orders its spellings as text. The usual spelling costs one byte. */
function putTextOrder(out: usize, start: usize, end: usize): usize {
  const shortest = borrow(end - start + SHORTEST_FORM_GROWTH);
  if (!shortest) return 0;
  const order = compareBytes(start, end - start, shortest, putShortestForm(shortest) - shortest);
  return order ? putText(put(out, order < 0 ? SHORTEST - 1 : SHORTEST + 1), start, end) : put(out, SHORTEST);
}

/** The number that was read from this text, which only the same text equals. @inline */
function putWrittenNumber(out: usize, start: usize, end: usize): usize {
  out = putDecimal(out);
  return isShortestAt(start, end) ? put(out, SHORTEST) : putTextOrder(out, start, end);
}

/** Whether text that starts with this byte may be a number. Blanks and signs lie below the point. @inline */
function mayBeginNumber(lead: u32): bool {
  return isDigit(lead) || lead <= POINT || lead == char('I');
}

/** @inline */
export function putAuto(out: usize, start: usize, end: usize): usize {
  if (mayBeginNumber(byteAt(start))) {
    const from = skipBlanks(start, end);
    const to = trimBlanks(from, end);
    keyObservation = Observation.Number;
    if (from < to && readNumber(from, to)) return putWrittenNumber(out, start, end);
  }
  keyObservation = Observation.Text;
  return putText(put(out, TEXT_CLASS), start, end);
}

/** Where the key ends that `putTextOfAuto` has read. */
export let autoKeyEnd: usize = 0;

/** Undoes `putAuto`, for a key that lies before `end`, and returns the end of the text. `digits` is for a number's. */
export function putTextOfAuto(out: usize, key: usize, end: usize, digits: usize): usize {
  const mark = byteAt(key) == TEXT_CLASS ? key : readDecimalKey(key, digits);
  const isShortest = byteAt(mark) == SHORTEST;
  autoKeyEnd = isShortest ? mark + 1 : afterText(mark + 1, end);
  return isShortest ? putShortestForm(out) : putTextOfKey(out, mark + 1);
}

/** For a guessed type: a key that comes after its values. `type` is the key's. */
function putRest(out: usize, start: usize, end: usize, type: i32): usize {
  const from = skipBlanks(start, end);
  const to = trimBlanks(from, end);
  if (from == to || isUsualNull(from, to)) keyObservation = 0;
  else if (type == KeyType.DateFirst)
    keyObservation = traitsOfOrder(from, to) ? Observation.Ambiguous : Observation.Text;
  else {
    const isNumber =
      type == KeyType.NumFirst &&
      (problem == Problem.AmbiguousNumber ||
        readWithMark(from, to, DecimalMark.Point) ||
        readWithMark(from, to, DecimalMark.Comma));
    keyObservation = isNumber ? Observation.Ambiguous : Observation.Text;
  }
  clearUnit();
  return putText(put(out, REST_CLASS), start, end);
}

/** @inline */
function putGuessedKey(out: usize, start: usize, end: usize, type: i32): usize {
  const from = skipBlanks(start, end);
  const to = trimBlanks(from, end);
  if (from == to) return putRest(out, start, end, type);
  if (type == KeyType.NumFirst) {
    if (readNum(from, to, CellKind.Text)) return putWrittenNumber(out, start, end);
    if (problem == Problem.NoRoom) return 0;
  } else if (type == KeyType.DateFirst) {
    const dateEnd = putDate(out, from, to);
    const isGiven = form != NO_FORM && to - from == end - start && !isOnZonedClock();
    if (dateEnd) return isGiven ? put(dateEnd, form) : putText(put(dateEnd, NO_FORM), start, end);
  } else {
    const value = readTrueOrFalse(from, to);
    if (value != NOT_A_BOOLEAN) return put(out, TEXT_CLASS + value);
  }
  return putRest(out, start, end, type);
}

function readAmount(start: usize, end: usize): usize {
  const stripped = problem == Problem.NotANumber ? stripUnit(start, end) : 0;
  return stripped ? readFormattedNumber(stripped, strippedEnd) : 0;
}

/** Reads a cell of `KeyType.Num` into ./decimal, and any sign into ./amount. A JSON number has no local spelling. @inline */
export function readNum(start: usize, end: usize, kind: i32): usize {
  keyObservation = 0;
  if (kind == CellKind.Number) return readNumber(start, end) ? end : fail(Problem.NotANumber);
  let read = readFormattedNumber(start, end);
  if (!read) read = readAmount(start, end);
  keyObservation = markObservation;
  return read;
}

/** Reads a cell of `KeyType.Boolean` into ./decimal, as 1 or 0. */
export function readBooleanNumber(start: usize, end: usize): usize {
  const value = readBoolean(start, end);
  keyObservation = 0;
  return value == NOT_A_BOOLEAN ? 0 : readBit(value);
}

function putNumOrDate(out: usize, start: usize, end: usize, kind: i32): usize {
  if (readNum(start, end, kind)) return putDecimal(out);
  if (problem != Problem.NotANumber) return 0;
  keyObservation = Observation.Date;
  return putDate(out, start, end);
}

function putNumOrText(out: usize, start: usize, end: usize): usize {
  if (readFormattedNumber(skipBlanks(start, end), trimBlanks(skipBlanks(start, end), end)))
    return put(putDecimal(out), SHORTEST);
  return problem == Problem.NotANumber ? putAuto(out, start, end) : 0;
}

function putDateOrText(out: usize, start: usize, end: usize): usize {
  const dateEnd = putDate(put(out, DATE_CLASS), start, end);
  return dateEnd ? dateEnd : putText(put(out, TEXT_CLASS), start, end);
}

/**
 * As `putNamedKey` and then an XOR with `inversion`, for the usual keys: a number that `putWholeNumber` takes and, if
 * `takesText`, text of `KeyType.Auto` that starts as no number does. For any other, 0. The cell is not empty. @inline
 */
export function putUsualKey(
  out: usize,
  start: usize,
  end: usize,
  type: i32,
  takesText: bool,
  inversion: u64,
): usize {
  if (mayBeginNumber(byteAt(start))) {
    if (type > KeyType.Num && type != KeyType.NumFirst) return 0;
    if (!(out = putWholeNumber(out, start, end, inversion))) return 0;
    keyObservation = type == KeyType.Auto ? Observation.Number : 0;
    return type == KeyType.Num ? out : put(out, SHORTEST ^ (<u32>inversion));
  }
  if (type != KeyType.Auto || !takesText) return 0;
  keyObservation = Observation.Text;
  const keyEnd = putText(put(out, TEXT_CLASS), start, end);
  if (inversion) invert(out, keyEnd);
  return keyEnd;
}

/** Whether a key of this type, which is not inverted, is that of a number. */
export function isNumberKey(key: usize, type: i32): bool {
  return type != KeyType.Date && type != KeyType.DateFirst && byteAt(key) < DATE_CLASS;
}

/** The cell is not empty, and the type is no bucket. @inline */
export function putNamedKey(out: usize, start: usize, end: usize, kind: i32, type: i32): usize {
  keyObservation = 0;
  if (kind == CellKind.Compound) return fail(Problem.NotAValue);
  if (type == KeyType.Num) return readNum(start, end, kind) ? putDecimal(out) : 0;
  if (type == KeyType.NumOrDate) return putNumOrDate(out, start, end, kind);

  if (kind == CellKind.Number && readNumber(start, end)) {
    if (
      type == KeyType.Auto ||
      type == KeyType.Value ||
      type == KeyType.NumOrText ||
      type == KeyType.NumFirst ||
      type == KeyType.DateOrText
    ) {
      if (type != KeyType.NumFirst) keyObservation = Observation.Number;
      return put(putDecimal(out), SHORTEST);
    }
    const formatting = borrow(end - start + SHORTEST_FORM_GROWTH);
    if (!formatting) return 0;
    end = putShortestForm(formatting);
    start = formatting;
  }
  switch (type) {
    case KeyType.Auto:
      return putAuto(out, start, end);
    case KeyType.Date:
      return putDate(out, start, end);
    case KeyType.NoCase:
      return putCaselessText(put(out, TEXT_CLASS), start, end);
    case KeyType.Natural:
      return putNaturalText(put(out, TEXT_CLASS), start, end);
    case KeyType.Binary:
      return putBinary(put(out, TEXT_CLASS), start, end);
    case KeyType.Boolean:
      return readBooleanNumber(start, end) ? putDecimal(out) : 0;
    case KeyType.NumFirst:
    case KeyType.DateFirst:
    case KeyType.BooleanFirst:
      return putGuessedKey(out, start, end, type);
    case KeyType.NumOrText:
      return putNumOrText(out, start, end);
    case KeyType.DateOrText:
      return putDateOrText(out, start, end);
    case KeyType.Locale:
      return copy(put(out, TEXT_CLASS), start, end - start);
    default:
      return putText(put(out, TEXT_CLASS), start, end);
  }
}
