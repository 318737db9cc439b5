// Writes the rows of ordinary groups: those that lie whole among the frames at hand, have one summary, and
// whose numbers fit 64 bits. It stops at any other, which ../../../operators/group/ takes with bigints.

import {
  CANDIDATE_HEADER,
  CELL_HEADER,
  CellKind,
  FRAME_HEADER,
  LIMB_DIGITS,
  LIMB_SIZE,
  LEAST_EXPONENT,
  ResultKind,
  TALLY_TAG_SIZE,
  TINY_CLASS,
  ZERO_CLASS,
} from '../../protocol';
import { byteAt, copy, MINUS, POINT, put, putInteger, putPadded, sameBytes } from '../bytes';
import { afterCell, endCell } from '../cell';
import { endFrame, frameSize, keyLength, valueOf } from '../frame';
import { putDouble } from '../host';
import { powerOfTen } from '../keys/decimal';
import { claim, resetSpace } from '../scratch';
import { afterNames, candidateCount, isTally, namesOf, nextCandidate, rankLength, timesOf } from './summary';

const BILLION: i64 = 1_000_000_000;
const MAX_EXACT_DOUBLE: i64 = 9007199254740991;
/** A quantile of two values below this, at one scale, still fits with the seven digits of a percentile. */
const MAX_INTERPOLATED: i64 = 100_000_000_000;
const MAX_PLACES = 18;
/** For the cell of any number. */
const NUMBER_ROOM = 48;

/** As `packResults` in ../../tasks.ts lays it out. */
@unmanaged
class Result {
  kind: i32;
  /** The first limb or, for a candidate, its number. */
  source: u32;
  field: u32;
  numerator: u32;
  places: i32;
}

/** The current group's tallies of one field. No two have one value. */
@unmanaged
class Tallies {
  first: usize;
  count: u32;
}

let results: usize = 0;
let resultsEnd: usize = 0;
/** A `Tallies` for each field, and then the address of each of the current summary's candidates. */
let tallies: usize = 0;
let candidates: usize = 0;

// The current group.
let summary: usize = 0;
let limbs: usize = 0;

// The number that was read last: `units` × 10^-`places`, or with `fraction` in place of its places.
let units: i64 = 0;
let fraction: i64 = 0;
let places = 0;

export let rowsEnd: usize = 0;
export let rowCount: u32 = 0;

/** RESULT_WORK_PER_FIELD bytes for each field follow the results. */
export function setResults(start: usize, count: u32, fields: u32): void {
  results = start;
  resultsEnd = tallies = start + count * offsetof<Result>();
  candidates = tallies + fields * offsetof<Tallies>();
}

/** @inline */
function talliesOf(field: u32): Tallies {
  return changetype<Tallies>(tallies + field * offsetof<Tallies>());
}

/** @inline */
function limbOf(limb: u32): i64 {
  return <i64>load<f64>(limbs + limb * LIMB_SIZE);
}

/** Notes where the group's parts are. Returns its end, or 0 if it is not whole or has a second summary. */
function openGroup(end: usize): usize {
  const length = keyLength(summary);
  limbs = valueOf(summary);
  for (let at = tallies; at < candidates; at += offsetof<Tallies>()) changetype<Tallies>(at).count = 0;
  for (let i: u32 = 0, at = afterNames(limbs); i < candidateCount; i++, at = nextCandidate(at))
    store<usize>(candidates + 4 * i, at);
  for (let frame = summary + frameSize(summary); frame < end; frame += frameSize(frame)) {
    if (!isTally(frame))
      return keyLength(frame) == length && sameBytes(summary + FRAME_HEADER, frame + FRAME_HEADER, length)
        ? 0
        : frame;
    const ofField = talliesOf(bswap<u16>(load<u16>(frame + length, FRAME_HEADER)));
    if (!ofField.count++) ofField.first = frame;
  }
  return 0;
}

/** Leaves the sum in `units` and `fraction`, of one sign and without trailing zeros. */
function readSum(limb: u32): void {
  const rest = limbOf(limb + 3);
  const billionths = limbOf(limb + 2) + (rest ? rest / BILLION : 0);
  const carry = billionths / BILLION;
  units = limbOf(limb + 1) + carry;
  fraction = billionths - carry * BILLION;
  places = rest ? MAX_PLACES : LIMB_DIGITS;
  if (rest) fraction = fraction * BILLION + (rest % BILLION);
  const borrowed = <i64>(units > 0 && fraction < 0) - <i64>(units < 0 && fraction > 0);
  units -= borrowed;
  fraction += borrowed * (rest ? BILLION * BILLION : BILLION);
  trimFraction();
}

function trimFraction(): void {
  if (!fraction) places = 0;
  for (; places >= 4 && fraction % 10_000 == 0; places -= 4) fraction /= 10_000;
  for (; places && fraction % 10 == 0; places--) fraction /= 10;
}

function putUnitsAndFraction(out: usize): usize {
  if (units < 0 || fraction < 0) out = put(out, MINUS);
  out = putInteger(out, abs(units));
  return places ? putPadded(put(out, POINT), abs(fraction), places) : out;
}

/** A division of two doubles is rounded once, so it serves where both are exact. */
function putMean(out: usize, count: i64): usize {
  const scale = powerOfTen(places);
  if (max(abs(units) + 1, count) > MAX_EXACT_DOUBLE / scale) return 0;
  return putDouble(out, <f64>(units * scale + fraction) / <f64>(count * scale));
}

/** Reads a tally's number into `units` and `places`, if it is short enough to interpolate. ../keys/decimal has the key. */
function readTally(tally: usize): bool {
  let at = tally + FRAME_HEADER + keyLength(summary) + TALLY_TAG_SIZE;
  const kind = <i32>byteAt(at++) - ZERO_CLASS;
  const exponent = abs(kind) + ZERO_CLASS - (TINY_CLASS + 1) + LEAST_EXPONENT;
  units = places = 0;
  if (!kind) return true;
  if (abs(exponent) > 11 || valueOf(tally) - at > 6) return false;
  for (places = -exponent; at < valueOf(tally); places += 2)
    units = 100 * units + ((byteAt(at++) ^ (kind < 0 ? 0xff : 0)) >> 1);
  if (kind < 0) units = -units;
  for (; places < 0; places++) units *= 10;
  return true;
}

/** The tally that has the value of a rank, counting from 0 at `tally`. */
function tallyAt(tally: usize, rank: i64): usize {
  while ((rank -= <i64>timesOf(tally)) >= 0) tally += frameSize(tally);
  return tally;
}

function putQuantile(out: usize, result: Result, count: i64): usize {
  const first = talliesOf(result.field).first;
  const denominator = powerOfTen(result.places);
  const rest = ((count - 1) % denominator) * result.numerator;
  const rank = ((count - 1) / denominator) * result.numerator + rest / denominator;
  const excess = rest % denominator;
  if (!readTally(tallyAt(first, rank))) return 0;
  let low = units;
  const lowPlaces = places;
  if (excess && !readTally(tallyAt(first, rank + 1))) return 0;
  const common = max(places, lowPlaces);
  if (common + result.places > MAX_PLACES) return 0;
  const lowFactor = powerOfTen(common - lowPlaces);
  const highFactor = powerOfTen(common - places);
  if (abs(low) > MAX_INTERPOLATED / lowFactor || abs(units) > MAX_INTERPOLATED / highFactor) return 0;
  low *= lowFactor;
  const value = low * denominator + (units * highFactor - low) * excess;
  places = common + result.places;
  units = value / powerOfTen(places);
  fraction = value % powerOfTen(places);
  trimFraction();
  return putUnitsAndFraction(out);
}

function putCandidateCell(out: usize, candidate: usize): usize {
  if (!rankLength(candidate)) return endCell(out, out + CELL_HEADER, CellKind.Missing);
  const cell = candidate + CANDIDATE_HEADER + rankLength(candidate);
  return claim(out, afterCell(cell) - cell) ? copy(out, cell, afterCell(cell) - cell) : 0;
}

/** Returns 0 if the result is not ordinary, or has no room. */
function putResult(cell: usize, result: Result): usize {
  if (!claim(cell, NUMBER_ROOM)) return 0;
  if (result.kind == ResultKind.Candidate)
    return putCandidateCell(cell, load<usize>(candidates + 4 * result.source));
  const text = cell + CELL_HEADER;
  const count = limbOf(result.source);
  let end: usize;
  if (result.kind == ResultKind.Count) end = putInteger(text, count);
  else if (result.kind == ResultKind.Distinct) end = putInteger(text, talliesOf(result.field).count);
  else if (!count) return endCell(cell, text, CellKind.Missing);
  else if (result.kind == ResultKind.Quantile) end = putQuantile(text, result, count);
  else if (talliesOf(result.field).count) return 0;
  else {
    readSum(result.source);
    end = result.kind == ResultKind.Sum ? putUnitsAndFraction(text) : putMean(text, count);
  }
  return end ? endCell(cell, end, CellKind.Number) : 0;
}

function putRow(row: usize): usize {
  const names = namesOf(limbs);
  const cells = row + FRAME_HEADER;
  if (!claim(cells, afterNames(limbs) - names)) return 0;
  let out = copy(cells, names, afterNames(limbs) - names);
  for (let result = results; out && result < resultsEnd; result += offsetof<Result>())
    out = putResult(out, changetype<Result>(result));
  return out ? endFrame(row, cells, out) : 0;
}

/** The start of the second group among sorted frames, or their end. */
export function afterFirstGroup(start: usize, end: usize): usize {
  const length = keyLength(start);
  let frame = start;
  for (; frame < end; frame += frameSize(frame))
    if (
      !isTally(frame) &&
      (keyLength(frame) != length || !sameBytes(start + FRAME_HEADER, frame + FRAME_HEADER, length))
    )
      break;
  return frame;
}

/** Takes folded frames from the start of a group, and writes a frame of cells for each. Returns the group that it stopped at. */
export function writeResults(start: usize, end: usize, out: usize, outEnd: usize): usize {
  resetSpace(out, outEnd);
  rowsEnd = out;
  rowCount = 0;
  for (summary = start; ; rowCount++) {
    const next = openGroup(end);
    const rowEnd = next ? putRow(rowsEnd) : 0;
    if (!rowEnd) break;
    rowsEnd = rowEnd;
    summary = next;
  }
  return summary;
}
