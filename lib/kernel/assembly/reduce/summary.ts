// Folds summaries and tallies. ../../protocol/reduce.ts has their layout, under `Measure`.

import { ARRIVAL_SIZE, CANDIDATE_HEADER, FRAME_HEADER, LIMB_SIZE } from '../../protocol';
import { compareBytes, copy, copyExactly, moveDown, sameBytes } from '../bytes';
import { afterCell } from '../cell';
import { endFrame, frameSize, keyLength, valueLength, valueOf } from '../frame';

/** 2^52, so that a double holds the sum of any two limbs. */
const MAX_LIMB: f64 = 4503599627370496;
const CAPACITY_STEP: u32 = 16;

/** With that of the records. 0 while frames are not summaries. */
export let limbsSize: usize = 0;
export let nameCount: u32 = 0;
export let candidateCount: u32 = 0;

/** How many frames the last `foldSorted` took away. */
export let foldedCount: u32 = 0;

export function setSummaryLayout(limbs: u32, names: u32, candidates: u32): void {
  limbsSize = limbs * LIMB_SIZE;
  nameCount = names;
  candidateCount = candidates;
}

/** @inline */
export function isSummarizing(): bool {
  return limbsSize != 0;
}

/** @inline */
export function isTally(frame: usize): bool {
  return valueLength(frame) <= <u32>LIMB_SIZE;
}

/** @inline */
export function namesOf(value: usize): usize {
  return value + limbsSize + ARRIVAL_SIZE;
}

/** @inline */
export function arrivalOf(value: usize): f64 {
  return load<f64>(value + limbsSize);
}

/** @inline */
export function afterNames(value: usize): usize {
  let at = namesOf(value);
  for (let i: u32 = 0; i < nameCount; i++) at = afterCell(at);
  return at;
}

/** @inline */
function capacityOf(candidate: usize): u32 {
  return load<u32>(candidate);
}

/** @inline */
export function rankLength(candidate: usize): u32 {
  return load<u32>(candidate, 4);
}

/** @inline */
export function nextCandidate(candidate: usize): usize {
  return candidate + CANDIDATE_HEADER + capacityOf(candidate);
}

/** How much of its capacity a candidate uses. */
function usedSize(candidate: usize): u32 {
  const rank = candidate + CANDIDATE_HEADER;
  return rankLength(candidate) ? <u32>(afterCell(rank + rankLength(candidate)) - rank) : 0;
}

/** @inline */
function outranks(candidate: usize, kept: usize): bool {
  if (!rankLength(candidate) || !rankLength(kept)) return rankLength(candidate) != 0;
  return (
    compareBytes(
      candidate + CANDIDATE_HEADER,
      rankLength(candidate),
      kept + CANDIDATE_HEADER,
      rankLength(kept),
    ) < 0
  );
}

/** Returns false if one does not fit. Those that were taken do no harm, since taking one twice changes nothing. */
function takeCandidates(kept: usize, candidate: usize): bool {
  for (let i: u32 = 0; i < candidateCount; i++) {
    if (outranks(candidate, kept)) {
      const size = usedSize(candidate);
      if (size > capacityOf(kept)) return false;
      copyExactly(kept + 4, candidate + 4, size + CANDIDATE_HEADER - 4);
    }
    kept = nextCandidate(kept);
    candidate = nextCandidate(candidate);
  }
  return true;
}

export function hasSameNames(kept: usize, value: usize): bool {
  return sameBytes(namesOf(kept), namesOf(value), afterNames(value) - namesOf(value));
}

/** Returns false, having changed nothing, if a limb would overflow. @inline */
function addLimbs(kept: usize, limbs: usize): bool {
  const size = limbsSize;
  for (let limb: usize = 0; limb < size; limb += LIMB_SIZE) {
    const sum = load<f64>(kept + limb) + load<f64>(limbs + limb);
    if (abs(sum) > MAX_LIMB) return takeBackLimbs(kept, limbs, limb);
    store<f64>(kept + limb, sum);
  }
  return true;
}

function takeBackLimbs(kept: usize, limbs: usize, size: usize): bool {
  for (let limb: usize = 0; limb < size; limb += LIMB_SIZE)
    store<f64>(kept + limb, load<f64>(kept + limb) - load<f64>(limbs + limb));
  return false;
}

/** Folds limbs and candidates into a summary's value. Returns false, and both stay valid, if they do not fit. @inline */
export function foldMeasures(kept: usize, limbs: usize, candidates: usize): bool {
  return (!candidateCount || takeCandidates(afterNames(kept), candidates)) && addLimbs(kept, limbs);
}

/** As `foldMeasures`, for a whole summary's value. */
export function foldSummary(kept: usize, value: usize): bool {
  const isEarlier = arrivalOf(value) < arrivalOf(kept);
  if ((isEarlier && !hasSameNames(kept, value)) || !foldMeasures(kept, value, afterNames(value)))
    return false;
  if (isEarlier) store<f64>(kept + limbsSize, arrivalOf(value));
  return true;
}

/** The most that `putRoomySummary` writes. */
export function roomySize(frame: usize, outgrown: usize): u64 {
  const growth =
    <u64>frameSize(frame) + (outgrown ? frameSize(outgrown) : 0) + candidateCount * CAPACITY_STEP;
  return frameSize(frame) + (candidateCount ? growth : 0);
}

/** Copies a summary with spare capacity, and with no less than an `outgrown` one has, unless that is 0. */
export function putRoomySummary(frame: usize, source: usize, outgrown: usize): usize {
  if (!candidateCount) return copy(frame, source, frameSize(source));
  let candidate = afterNames(valueOf(source));
  let old = outgrown ? afterNames(valueOf(outgrown)) : 0;
  let out = copy(frame, source, candidate - source);
  for (let i: u32 = 0; i < candidateCount; i++) {
    const size = usedSize(candidate);
    const roomy = (size + size / 4 + CAPACITY_STEP - 1) & ~(CAPACITY_STEP - 1);
    copy(out, candidate, CANDIDATE_HEADER + size);
    store<u32>(out, old ? max(roomy, capacityOf(old)) : roomy);
    out = nextCandidate(out);
    candidate = nextCandidate(candidate);
    if (old) old = nextCandidate(old);
  }
  return endFrame(frame, valueOf(frame), out);
}

/** @inline */
export function timesOf(tally: usize): f64 {
  return valueLength(tally) ? load<f64>(valueOf(tally)) : 1;
}

/** The count may take the place of the header of `tally`, which follows `kept` somewhere. */
function foldTally(kept: usize, tally: usize): usize {
  const times = valueOf(kept);
  store<f64>(times, timesOf(kept) + timesOf(tally));
  return endFrame(kept, times, times + LIMB_SIZE);
}

/** Folds neighbours that have one key, in place and as far as they fit. Returns the new end. */
export function foldSorted(start: usize, end: usize): usize {
  let out = start;
  foldedCount = 0;
  for (let frame = start, next = start, kept: usize = 0; frame < end; frame = next) {
    next = frame + frameSize(frame);
    const length = keyLength(frame);
    const isSame =
      kept && length == keyLength(kept) && sameBytes(kept + FRAME_HEADER, frame + FRAME_HEADER, length);
    if (isSame && isTally(frame)) out = foldTally(kept, frame);
    else if (!isSame || !foldSummary(valueOf(kept), valueOf(frame))) {
      kept = out;
      out = moveDown(out, frame, next - frame);
      continue;
    }
    foldedCount++;
  }
  return out;
}
