// Reads JSON records by the layout of an earlier one. A program that writes records repeats the text between
// their values, so that text is only compared, and no name is looked up. The values are checked as always.
// A record that differs goes to ./json-fields.

import { CellKind, STRUCTURE_SIZE } from '../../protocol';
import { byteAt, COMMA, sameBytes } from '../bytes';
import { countFastRecord, structure } from '../scratch';
import { field, fieldCount } from './fields';
import { hashFields, holdValue, matchName, pickFields, unescapeFields } from './json-fields';
import {
  CLOSE_OBJECT,
  closerOf,
  opensCompound,
  skipColon,
  skipName,
  skipSpace,
  skipValue,
  stringEscaped,
} from './json-syntax';

/** A value, and the text before it. The last step has only text. */
@unmanaged
class Step {
  text: usize;
  textLength: u16;
  /** Whether a field's path may lead into the value, so that an object or an array here changes the layout. */
  isOnPath: bool;
  // What the current record holds.
  escaped: bool;
  start: usize;
  end: usize;
}

const STEP_SIZE: usize = 16;

/** A match earns one credit and a mismatch costs two. Without any, the layout is dropped. */
const MAX_CREDIT = 16;

/** 0 while there is no layout. */
let lastStep: usize = 0;
let credit = 0;
/** How many records go by before a layout is learned. It doubles each time, so that learning stays cheap. */
let wait: u32 = 0;
let nextWait: u32 = 0;

// While a layout is learned: where its next step goes, and where that step's text starts.
let nextStep: usize = 0;
let textStart: usize = 0;

/** @inline */
function stepAt(address: usize): Step {
  return changetype<Step>(address);
}

/** A layout points into the input, so each scan starts without one. */
export function beginJsonScan(): void {
  hashFields();
  lastStep = wait = 0;
  nextWait = 1;
}

/** Returns the value's end, or 0 if the layout is too large. */
function addStep(start: usize, end: usize, isOnPath: bool): usize {
  if (nextStep == structure + STRUCTURE_SIZE || start - textStart > u16.MAX_VALUE) return 0;
  const step = stepAt(nextStep);
  step.text = textStart;
  step.textLength = <u16>(start - textStart);
  step.isOnPath = isOnPath;
  step.start = start;
  nextStep += STEP_SIZE;
  return (textStart = end);
}

function leadsToField(name: usize, length: usize): bool {
  for (let i = 0; i < fieldCount; i++) {
    const stepEnd = matchName(field(i).path, field(i).pathEnd, name, length);
    if (stepEnd && stepEnd < field(i).pathEnd) return true;
  }
  return false;
}

/** Adds steps for the values within a valid object or array, and returns its end. */
function learnMembers(at: usize, end: usize, isRecord: bool): usize {
  const closer = closerOf(byteAt(at));
  for (at = skipSpace(at + 1, end); byteAt(at) != closer;) {
    let isOnPath = true;
    if (closer == CLOSE_OBJECT) {
      const nameEnd = skipName(at, end);
      if (isRecord) isOnPath = stringEscaped || leadsToField(at + 1, nameEnd - at - 2);
      at = skipColon(nameEnd, end);
    }
    at =
      isOnPath && opensCompound(byteAt(at))
        ? learnMembers(at, end, false)
        : addStep(at, skipValue(at, end, 1), isOnPath);
    if (!at) return 0;
    at = skipSpace(at, end);
    if (byteAt(at) == COMMA) at = skipSpace(at + 1, end);
  }
  return at + 1;
}

/** Finds the step whose value each field holds. Returns false if one holds more than a step. */
function placeFields(): bool {
  for (let i = 0; i < fieldCount; i++) {
    const cell = field(i);
    const value = cell.start - <usize>(cell.kind == CellKind.Text);
    let step = structure;
    while (step < nextStep && stepAt(step).start != value) step += STEP_SIZE;
    if (step == nextStep && cell.start) return false;
    cell.step = cell.start ? step : 0;
  }
  return true;
}

/** From a valid record whose fields have been picked. */
function learnLayout(start: usize, end: usize): void {
  wait = nextWait;
  nextWait *= 2;
  credit = MAX_CREDIT / 2;
  nextStep = structure;
  textStart = start;
  if (
    opensCompound(byteAt(start)) &&
    learnMembers(start, end, true) &&
    placeFields() &&
    addStep(end, end, false)
  )
    lastStep = nextStep - STEP_SIZE;
}

/** Returns the record's end, or 0 if it does not have the layout. @inline */
function readByLayout(at: usize, end: usize): usize {
  for (let address = structure; ; address += STEP_SIZE) {
    const step = stepAt(address);
    if (end - at < step.textLength || !sameBytes(at, step.text, step.textLength)) return 0;
    at += step.textLength;
    if (address == lastStep) break;
    if (step.isOnPath && opensCompound(byteAt(at))) return 0;
    step.start = at;
    if (!(at = inline.always(skipValue(at, end, 1)))) return 0;
    step.end = at;
    step.escaped = stringEscaped;
  }
  for (let i = 0; i < fieldCount; i++) {
    const step = stepAt(field(i).step);
    if (field(i).step) holdValue(field(i), step.start, step.end, step.escaped);
    else field(i).clear();
  }
  return at;
}

/** Checks the value at `start` and fills in the fields. Returns the value's end. */
export function findFields(start: usize, end: usize): usize {
  let valueEnd = lastStep ? readByLayout(start, end) : 0;
  if (valueEnd) {
    credit = min(credit + 1, MAX_CREDIT);
    countFastRecord();
  } else {
    if (!(valueEnd = pickFields(start, end))) return 0;
    if (lastStep) {
      if ((credit -= 2) < 0) lastStep = 0;
    } else if (structure && wait-- == 0) learnLayout(start, valueEnd);
  }
  return unescapeFields() ? valueEnd : 0;
}
