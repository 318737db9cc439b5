// The keys of `--by`. Each starts with a byte between NULL_FIRST and NULL_LAST, also when inverted.

import { CELL_HEADER, CELL_KIND_BITS, CellKind, KeyType, Observation, Problem } from '../../protocol';
import { byteAt, char, COMMA, compareBytes, copy, find, put, skipBlanks, trimBlanks } from '../bytes';
import { borrow, fail, problem } from '../scratch';
import { putBoolean } from './boolean';
import {
  isShortest,
  putDecimal,
  putShortestForm,
  putWholeNumber,
  readNumber,
  SHORTEST_FORM_GROWTH,
} from './decimal';
import { markObservation, readFormattedNumber } from './formatted-number';
import { putBinary, putCaselessText, putNaturalText, putText } from './text';
import { putBucket, putDate } from './time';

/** Above the first byte of every number. */
const DATE_CLASS: u32 = 0xef;
const TEXT_CLASS: u32 = 0xf0;

/** Follows a number. One less or one more says that its text sorts before or after that spelling. */
const SHORTEST: u32 = 2;

const COLUMN_NUMBER_SIZE: usize = 4;
const MORE_CELLS: u32 = 1;

/** What the last key or number turned out to be, or 0. */
export let keyObservation: i32 = 0;

/** Follows a number with what orders its spellings as text. The usual spelling costs one byte. */
function putTextOrder(out: usize, start: usize, end: usize): usize {
  const shortest = borrow(end - start + SHORTEST_FORM_GROWTH);
  if (!shortest) return 0;
  const order = compareBytes(start, end - start, shortest, putShortestForm(shortest) - shortest);
  return order ? putText(put(out, order < 0 ? SHORTEST - 1 : SHORTEST + 1), start, end) : put(out, SHORTEST);
}

/** @inline */
function putAuto(out: usize, start: usize, end: usize): usize {
  const lead = byteAt(start);
  if (lead <= char('9') || lead == char('I')) {
    const from = skipBlanks(start, end);
    const to = trimBlanks(from, end);
    if (from < to && readNumber(from, to)) {
      keyObservation = Observation.Number;
      out = putDecimal(out);
      return isShortest && to - from == end - start ? put(out, SHORTEST) : putTextOrder(out, start, end);
    }
    const formatted =
      find(from, to, COMMA) < to &&
      (readFormattedNumber(from, to) != 0 || problem == Problem.AmbiguousNumber);
    keyObservation = formatted ? Observation.FormattedNumber : Observation.Text;
  } else {
    keyObservation = Observation.Text;
  }
  return putText(put(out, TEXT_CLASS), start, end);
}

/** An empty cell comes last, so the row whose next cell is in the earlier column comes first, and the end after any. */
function putSparseRow(out: usize, at: usize, end: usize): usize {
  while (out && at < end) {
    const text = at + COLUMN_NUMBER_SIZE + CELL_HEADER;
    out = copy(put(out, MORE_CELLS), at, COLUMN_NUMBER_SIZE);
    at = text + (load<u32>(at, COLUMN_NUMBER_SIZE) >> CELL_KIND_BITS);
    out = putAuto(out, text, at);
  }
  return out ? put(out, MORE_CELLS + 1) : 0;
}

/** Reads a cell of `KeyType.Num` into ./decimal. A JSON number has no local spelling. @inline */
export function readNum(start: usize, end: usize, kind: i32): usize {
  keyObservation = 0;
  if (kind == CellKind.Number) return readNumber(start, end) ? end : fail(Problem.NotANumber);
  const read = readFormattedNumber(start, end);
  keyObservation = markObservation;
  return read;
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

/** As `putNamedKey` and then an XOR with `inversion`, if the cell is one that `putWholeNumber` takes. Else 0. @inline */
export function putWholeKey(
  out: usize,
  start: usize,
  end: usize,
  kind: i32,
  type: i32,
  inversion: u64,
): usize {
  if ((type != KeyType.Auto && type != KeyType.Num) || kind == CellKind.Compound) return 0;
  if (!(out = putWholeNumber(out, start, end, inversion))) return 0;
  keyObservation = type == KeyType.Auto ? Observation.Number : 0;
  return type == KeyType.Auto ? put(out, SHORTEST ^ (<u32>inversion)) : out;
}

/** The cell is not empty. @inline */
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
      type == KeyType.DateOrText
    ) {
      keyObservation = Observation.Number;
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
    case KeyType.Boolean: {
      const next = putBoolean(put(out, TEXT_CLASS), start, end);
      return next ? put(next, 0) : 0;
    }
    case KeyType.NumOrText:
      return putNumOrText(out, start, end);
    case KeyType.DateOrText:
      return putDateOrText(out, start, end);
    case KeyType.SparseRow:
      return putSparseRow(out, start, end);
    case KeyType.Locale:
      return copy(put(out, TEXT_CLASS), start, end - start);
    case KeyType.Text:
    case KeyType.Value:
      return putText(put(out, TEXT_CLASS), start, end);
    default:
      return putBucket(out, start, end, type);
  }
}
