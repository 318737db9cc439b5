// Turns a record's fields into its summary and its tallies. ../../protocol/reduce.ts has their layout, under `Measure`.

import {
  CANDIDATE_HEADER,
  CELL_HEADER,
  CELL_KIND_BITS,
  CellKind,
  CENSUS_TAIL_SIZE,
  Counted,
  FRAME_HEADER,
  INDEX_ENTRY,
  KeyType,
  LIMB_SIZE,
  Measure,
  Observation,
  Problem,
  SQUARE_LIMBS,
  SUM_LIMBS,
} from '../../protocol';
import { copy, moveDown, put, putBigEndian } from '../bytes';
import { endCell, kindOf } from '../cell';
import { endFrame } from '../frame';
import { isShortestAt, isSummable, putDecimal, putShortestForm } from '../keys/decimal';
import { isNumberKey, keyObservation } from '../keys/named';
import { setNotation } from '../keys/notation';
import { recordStart } from '../observations';
import { field, fieldCount, keyCount } from '../scan/fields';
import {
  failAt,
  isEmpty,
  keyBound,
  observe,
  putFieldCell,
  putFieldKey,
  putUsualFieldKey,
} from '../scan/record';
import { borrow, claim, fail } from '../scratch';
import { putJsonValue } from '../format/json';
import { limbsSize, nameCount, namesOf } from './summary';
import { putAnyTerm, putPlainTerm, readSummable, Term } from './terms';

/** The place in the whole input that address 0 would have. */
let origin: f64 = 0;
let listsJson = false;

/** The end of the frames that follow the last measures. */
export let talliesEnd: usize = 0;

export function setMeasuring(newOrigin: f64, asJson: bool): void {
  origin = newOrigin;
  listsJson = asJson;
}

/** @inline */
export function arrival(): f64 {
  return origin + <f64>recordStart;
}

/** @inline */
function putArrival(out: usize, latestFirst: bool): usize {
  return putBigEndian<i64>(out, (<i64>arrival()) ^ -(<i64>latestFirst));
}

function endCandidate(candidate: usize, rankEnd: usize, end: usize): usize {
  const rank = candidate + CANDIDATE_HEADER;
  store<u32>(candidate, end - rank);
  store<u32>(candidate, rankEnd - rank, 4);
  return end;
}

/** Of values that rank alike, the first to arrive stays. */
function putCandidate(candidate: usize, i: i32): usize {
  const measure = field(i).measure;
  const rank = candidate + CANDIDATE_HEADER;
  if (!claim(rank, 2 * keyBound(field(i)))) return 0;
  const shown = measure == Measure.Least ? i + 1 : i;
  if (isEmpty(i)) {
    if (field(shown).end) observe(shown, Observation.Present);
    return endCandidate(candidate, rank, rank);
  }
  const keyEnd = measure < Measure.LeastNumber ? rank : putFieldKey(rank, i);
  if (!keyEnd) return 0;
  const cell = putArrival(keyEnd, measure == Measure.Last);
  if (measure == Measure.LeastNumber) {
    if (!isSummable()) return fail(Problem.OutOfRange) | failAt(i);
    return endCandidate(candidate, cell, endCell(cell, putShortestForm(cell + CELL_HEADER), CellKind.Number));
  }
  const end = putFieldCell(cell, shown);
  if (!end) return 0;
  return end > cell + CELL_HEADER ? endCandidate(candidate, cell, end) : endCandidate(candidate, rank, rank);
}

/** Returns `out` if the value's type makes it empty. */
function putListItem(out: usize, i: i32): usize {
  const cell = putArrival(out, false);
  const cellEnd = putFieldCell(cell, i);
  if (!cellEnd) return 0;
  const text = cell + CELL_HEADER;
  if (cellEnd == text) return out;
  if (!listsJson) return moveDown(cell, text, cellEnd - text);
  const end = putJsonValue(cellEnd, kindOf(cell), text, cellEnd);
  return end ? moveDown(cell, cellEnd, end - cellEnd) : 0;
}

/** A nested value counts as its text. */
function putCensusEntry(out: usize, i: i32): usize {
  const cell = field(i);
  const kind = cell.kind;
  if (kind == CellKind.Compound) cell.kind = CellKind.Text;
  let end = putUsualFieldKey(out, i);
  let counted = keyObservation == Observation.Text ? Counted.Other : Counted.Number;
  let length: usize = 0;
  if (!end) {
    if (!(end = putFieldKey(out, i))) return 0;
    counted = !isNumberKey(out, cell.type)
      ? Counted.Other
      : isSummable()
        ? Counted.Number
        : Counted.VastNumber;
    const isInKey =
      counted == Counted.Other
        ? cell.type == KeyType.Auto || cell.type == KeyType.Text
        : isShortestAt(cell.start, cell.end);
    if (!isInKey) length = cell.end - cell.start;
  }
  if (!claim(end, length + CENSUS_TAIL_SIZE)) return 0;
  end = copy(end, cell.start, length);
  store<u32>(end, (length << CELL_KIND_BITS) | kind);
  return put(end + CELL_HEADER, counted);
}

/** Gives a tally for each field that waits for one. */
function putTallies(out: usize, key: usize, length: usize, limbs: usize): usize {
  for (let i = keyCount + <i32>nameCount; i < fieldCount; i++) {
    const cell = field(i);
    if (!cell.isTallied) continue;
    setNotation(cell.notation);
    // Each tally needs its entry in the index too.
    if (!borrow(INDEX_ENTRY) || !claim(out + FRAME_HEADER, keyBound(cell) + length)) return 0;
    const value = putBigEndian<u16>(copy(out + FRAME_HEADER, key, length), <u16>(i - keyCount));
    let end: usize;
    if (cell.measure == Measure.List) end = putListItem(value, i);
    else if (cell.measure == Measure.Census) end = putCensusEntry(value, i);
    else if (cell.type == KeyType.Num) end = readSummable(i) ? putDecimal(value) : 0;
    else end = putFieldKey(value, i);
    if (!end) return 0;
    if (end > value) out = endFrame(out, end, end);
    else store<f64>(limbs + cell.limb * LIMB_SIZE, 0);
  }
  return out;
}

/**
 * Fills in the limbs, and writes the candidates from `out` on, where room is claimed. Returns their end.
 * Tallies follow it, with the group's key, which has `length` bytes.
 * @inline
 */
export function putMeasures(limbs: usize, out: usize, key: usize, length: usize): usize {
  store<f64>(limbs, 1);
  let hasTallies = false;
  for (let i = keyCount + <i32>nameCount; i < fieldCount; i++) {
    const cell = field(i);
    const measure = cell.measure;
    if (measure >= Measure.First) {
      if (measure != Measure.Shown && !(out = putCandidate(out, i))) return 0;
      continue;
    }
    const count = limbs + cell.limb * LIMB_SIZE;
    const isSum = measure == Measure.Sum || measure == Measure.Squares;
    store<f64>(count, 1);
    cell.isTallied = false;
    if (isSum && cell.type == KeyType.Num && putPlainTerm(count + LIMB_SIZE, cell)) continue;
    if (!putOtherMeasure(count, i, isSum)) return 0;
    hasTallies = hasTallies || cell.isTallied;
  }
  talliesEnd = hasTallies ? putTallies(out, key, length, limbs) : out;
  return talliesEnd ? out : 0;
}

/** Returns false if it fails. */
function putOtherMeasure(count: usize, i: i32, isSum: bool): bool {
  const cell = field(i);
  const terms = count + LIMB_SIZE;
  const termLimbs = isSum ? SUM_LIMBS + (cell.measure == Measure.Squares ? SQUARE_LIMBS : 0) : 0;
  for (let limb = 0; limb < termLimbs; limb++) store<f64>(terms + limb * LIMB_SIZE, 0);
  if (isEmpty(i)) store<f64>(count, 0);
  else if (isSum) {
    const term = putAnyTerm(terms, i);
    cell.isTallied = term == Term.TooLong;
    return term != Term.Failed;
  } else cell.isTallied = cell.measure != Measure.Count;
  return true;
}

/** Writes the value of a summary whose key lies from `key` to `limbs`, and returns its end. Tallies follow it. */
export function putSummary(key: usize, limbs: usize): usize {
  let out = namesOf(limbs);
  if (!claim(out, 0)) return 0;
  store<f64>(limbs + limbsSize, arrival());
  for (let i: u32 = 0; out && i < nameCount; i++) out = putFieldCell(out, keyCount + i);
  return out ? putMeasures(limbs, out, key, limbs - key) : 0;
}
