// Turns a record's fields into its summary and its tallies. ../../protocol.ts has their layout, under `Measure`.

import {
  ARRIVAL_SIZE,
  CANDIDATE_HEADER,
  CELL_HEADER,
  CELL_KIND_BITS,
  CellKind,
  FRAME_HEADER,
  INDEX_ENTRY,
  KeyType,
  LANE_SIZE,
  Measure,
  Observation,
  Problem,
} from '../../protocol';
import { copy, moveDown, putBigEndian, zero } from '../bytes';
import { endFrame } from '../frame';
import { isSummable, putDecimal, putShortestSpelling } from '../keys/decimal';
import { field, fieldCount, keyCount } from '../scan/fields';
import { failAt, isEmpty, keyBound, observe, putFieldCell, putFieldKey, recordStart } from '../scan/record';
import { endCell } from '../scan/values';
import { borrow, claim, fail } from '../scratch';
import { putJsonValue } from '../spell/json';
import { lanesSize } from './summary';
import { putTerm, readSummable, Term } from './terms';

/** The place in the whole input that address 0 would have. */
let origin: f64 = 0;
let listsJson = false;

/** The end of the frames that follow the last summary. */
export let talliesEnd: usize = 0;

export function setMeasuring(newOrigin: f64, asJson: bool): void {
  origin = newOrigin;
  listsJson = asJson;
}

/** @inline */
function arrival(): f64 {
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
    return endCandidate(
      candidate,
      cell,
      endCell(cell, putShortestSpelling(cell + CELL_HEADER), CellKind.Number),
    );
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
  const end = putJsonValue(cellEnd, load<u32>(cell) & ((1 << CELL_KIND_BITS) - 1), text, cellEnd);
  return end ? moveDown(cell, cellEnd, end - cellEnd) : 0;
}

/** Gives a tally for each field that `putSummary` has left. */
function putTallies(out: usize, key: usize, lanes: usize): usize {
  for (let i = keyCount; i < fieldCount; i++) {
    const cell = field(i);
    if (cell.measure < Measure.Sum || cell.measure > Measure.List || cell.kind == CellKind.Missing) continue;
    // Each tally needs its entry in the index too.
    if (!borrow(INDEX_ENTRY) || !claim(out + FRAME_HEADER, keyBound(cell) + (lanes - key))) return 0;
    const value = putBigEndian<u16>(copy(out + FRAME_HEADER, key, lanes - key), <u16>(i - keyCount));
    let end: usize;
    if (cell.measure == Measure.List) end = putListItem(value, i);
    else if (cell.type == KeyType.Num) end = readSummable(i) ? putDecimal(value) : 0;
    else end = putFieldKey(value, i);
    if (!end) return 0;
    if (end > value) out = endFrame(out, end, end);
    else store<f64>(lanes + cell.lane * LANE_SIZE, 0);
  }
  return out;
}

/** Writes the value of a summary whose key lies from `key` to `lanes`, and returns its end. Tallies follow it. */
export function putSummary(key: usize, lanes: usize): usize {
  let out = lanes + lanesSize + ARRIVAL_SIZE;
  if (!claim(out, 0)) return 0;
  zero(lanes, lanes + lanesSize);
  store<f64>(lanes, 1);
  store<f64>(lanes + lanesSize, arrival());
  let hasTallies = false;
  for (let i = keyCount; i < fieldCount; i++) {
    const cell = field(i);
    const measure = cell.measure;
    if (measure == Measure.Name) out = putFieldCell(out, i);
    else if (measure >= Measure.First) out = measure == Measure.Shown ? out : putCandidate(out, i);
    else if (isEmpty(i)) cell.kind = CellKind.Missing;
    else {
      const lane = lanes + cell.lane * LANE_SIZE;
      store<f64>(lane, 1);
      if (measure == Measure.Count) continue;
      const term = measure <= Measure.Squares ? putTerm(lane + LANE_SIZE, i) : Term.TooLong;
      if (term == Term.Failed) return 0;
      if (term == Term.Fits) cell.kind = CellKind.Missing;
      else hasTallies = true;
    }
    if (!out) return 0;
  }
  talliesEnd = hasTallies ? putTallies(out, key, lanes) : out;
  return talliesEnd ? out : 0;
}
