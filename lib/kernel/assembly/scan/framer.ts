// Turns the fields that a scanner found into a frame. For each record, a scanner calls
// `beginRecord`, fills in the fields, writes the keys and a value, and calls `endRecord`.

import {
  CELL_HEADER,
  CellKind,
  ColumnType,
  FRAME_HEADER,
  INDEX_ENTRY,
  KeyFlag,
  KeyType,
  MAX_NOTED_VALUE,
  NOTE_HEADER,
  NULL_FIRST,
  NULL_LAST,
  Observation,
  Payload,
  Problem,
} from '../../protocol';
import { copy, CR, firstLanes, invert, put, skipBlanks, trimBlanks } from '../bytes';
import { reportObservation } from '../host';
import { isSummable, putShortestSpelling, SPELLING_GROWTH } from '../keys/decimal';
import { putGnuKey } from '../keys/gnu';
import { keyObservation, putNamedKey, readNum } from '../keys/named';
import { claim, fail, problem, resetSpace } from '../scratch';
import { endsWithCr, isSpelling, spellRow } from '../spell/rows';
import { Field, field, fieldCount, keyCount } from './fields';
import { endCell, isNullWord, putTyped, TYPED_GROWTH } from './values';

const NO_FIELD = -1;

export let framesEnd: usize = 0;
export let recordCount: u32 = 0;
export let largestFrame: u32 = 0;
export let emptyRows: u32 = 0;
/** Where the last record that was looked at starts. */
export let recordStart: usize = 0;
export let notesEnd: usize = 0;
export let payload: i32 = Payload.Record;

/** Moves down as frames are added, to leave room for their index. */
let spaceEnd: usize = 0;
let logEnd: usize = 0;
let maxRecordSize: usize = 0;
let maxRecords: u32 = 0;
let skipsBadRecords = false;
let suffix: i32 = -1;
let suffixIfEmpty: i32 = -1;
let locates = false;
let commentPrefix = i8x16.splat(0);
/** A bit for each byte of the prefix. */
let commentMask = 0;
/** The observations of rows that have been reported. */
let rowObservations = 0;

// What the current record failed on.
let failedField: i32 = NO_FIELD;
let failedStart: usize = 0;
let failedEnd: usize = 0;

export function beginScan(start: usize, end: usize): void {
  framesEnd = start;
  spaceEnd = end;
  recordCount = largestFrame = emptyRows = rowObservations = 0;
  failedField = NO_FIELD;
}

/** Where problems are noted. With a `start` of 0, they are not. */
export function setLog(start: usize, end: usize): void {
  notesEnd = start;
  logEnd = end;
}

/** The scan stops with frame number `records`. */
export function setLimits(recordSize: usize, records: u32, skipBadRecords: bool): void {
  maxRecordSize = recordSize;
  maxRecords = records;
  skipsBadRecords = skipBadRecords;
}

/** Unless negative, a suffix is one more byte of key: `ifEmpty` if any field of the key is empty. */
export function setPayload(newPayload: i32, newSuffix: i32, ifEmpty: i32): void {
  payload = newPayload;
  suffix = newSuffix;
  suffixIfEmpty = ifEmpty;
}

/** The prefix is little-endian. */
export function setComment(low: u64, high: u64, length: i32): void {
  commentPrefix = i64x2(low, high);
  commentMask = (1 << length) - 1;
}

/** @inline */
export function startsComment(at: usize, end: usize): bool {
  if (!commentMask) return false;
  const matches = v128.and(i8x16.eq(v128.load(at), commentPrefix), firstLanes(end - at));
  return (i8x16.bitmask(matches) & commentMask) == commentMask;
}

/** @inline */
export function hasObservedRow(observation: i32): bool {
  return (rowObservations & observation) != 0;
}

export function observeRow(observation: i32): void {
  if (!hasObservedRow(observation)) reportObservation(observation, NO_FIELD, recordStart);
  rowObservations |= observation;
}

/** Starts each key with where its record starts and where the next may: two addresses. */
export function setLocating(enabled: bool): void {
  locates = enabled;
}

export function countEmptyRow(): void {
  emptyRows++;
}

/** @inline */
export function beginRecord(start: usize): void {
  recordStart = start;
  resetSpace(framesEnd, spaceEnd);
}

/** @inline */
function observe(i: i32, observation: i32): void {
  if (field(i).observations & observation) return;
  field(i).observations |= observation;
  reportObservation(observation, i, recordStart);
}

/** Whether the field has no value. Blanks around a number or a date are dropped. @inline */
function isEmpty(i: i32): bool {
  const cell = field(i);
  if (cell.end) observe(i, Observation.Present);
  if (cell.type == KeyType.Num || cell.type == KeyType.Date) {
    cell.start = skipBlanks(cell.start, cell.end);
    cell.end = trimBlanks(cell.start, cell.end);
  }
  if (isNullWord(cell.start, cell.end)) cell.clear();
  return cell.kind == CellKind.Missing || cell.start == cell.end;
}

/** No key is longer than this. @inline */
function keyBound(key: Field): u64 {
  const growth = key.type == KeyType.Natural || key.type == KeyType.GnuVersion ? 7 : 3;
  return (<u64>(key.end - key.start) + SPELLING_GROWTH) * growth;
}

/** Says which field or column the problem is in, and what that holds. */
export function failOn(i: i32, start: usize, end: usize): usize {
  failedField = i;
  failedStart = start;
  failedEnd = end;
  return 0;
}

function failAt(i: i32): usize {
  return failOn(i, field(i).start, field(i).end);
}

/** Writes the keys of a line, and returns their end. @inline */
export function putGnuKeys(): usize {
  let out = framesEnd + FRAME_HEADER;
  for (let i = 0; i < keyCount; i++) {
    const key = field(i);
    const end = claim(out, keyBound(key)) ? putGnuKey(out, key.start, key.end, key.type, key.flags) : 0;
    if (!end) return 0;
    if (key.flags & KeyFlag.Descending) invert(out, end);
    out = end;
  }
  return out;
}

/** Writes the named keys, and returns their end. */
export function putKeys(): usize {
  let out = framesEnd + FRAME_HEADER + (locates ? 8 : 0);
  let lastByte = suffix;
  // A frame without fields takes room too.
  if (!keyCount && !claim(out, 1)) return 0;
  for (let i = 0; i < keyCount; i++) {
    const key = field(i);
    if (!claim(out, keyBound(key))) return 0;
    const start = key.flags & KeyFlag.Delimited ? out + 4 : out;
    let end: usize;
    if (isEmpty(i)) {
      end = put(start, key.flags & KeyFlag.NullsFirst ? NULL_FIRST : NULL_LAST);
      lastByte = suffixIfEmpty;
    } else {
      end = putNamedKey(start, key.start, key.end, key.kind, key.type);
      if (!end) return failAt(i);
      if (keyObservation) observe(i, keyObservation);
      if (key.flags & KeyFlag.Descending) invert(start, end);
    }
    if (start > out) store<u32>(out, end - start);
    out = end;
  }
  return lastByte < 0 ? out : put(out, lastByte);
}

/** @inline */
export function putBytes(out: usize, start: usize, end: usize): usize {
  return claim(out, end - start) ? copy(out, start, end - start) : 0;
}

/** Writes the fields after the keys as cells. Those of `KeyType.Num` get their shortest spelling. */
function putValueFields(out: usize): usize {
  for (let i = keyCount; i < fieldCount; i++) {
    const cell = field(i);
    const text = out + CELL_HEADER;
    if (!claim(text, cell.end - cell.start + TYPED_GROWTH)) return 0;
    if (isEmpty(i)) {
      const isTyped = cell.type == KeyType.Num || cell.columnType != ColumnType.Raw;
      out = endCell(out, text, isTyped ? CellKind.Missing : cell.kind);
    } else if (cell.columnType > ColumnType.Text) {
      if (!(out = putTyped(out, cell.start, cell.end, cell.columnType))) return failAt(i);
    } else if (cell.type != KeyType.Num) {
      out = endCell(out, copy(text, cell.start, cell.end - cell.start), cell.kind);
    } else {
      if (!readNum(cell.start, cell.end, cell.kind)) return failAt(i);
      if (keyObservation) observe(i, keyObservation);
      if (!isSummable()) return fail(Problem.OutOfRange) | failAt(i);
      out = endCell(out, putShortestSpelling(text), CellKind.Number);
    }
  }
  return out;
}

/** Starts the value after the keys, unless those failed. Returns where the payload goes. @inline */
export function beginValue(keyEnd: usize): usize {
  return keyEnd && fieldCount > keyCount ? putValueFields(keyEnd) : keyEnd;
}

/** Returns false if the log is full. */
function noteProblem(i: i32, next: usize): bool {
  const length: usize = i < 0 ? 0 : min<usize>(failedEnd - failedStart, MAX_NOTED_VALUE);
  if (logEnd - notesEnd < length + NOTE_HEADER) return false;
  store<i32>(notesEnd, problem);
  store<i32>(notesEnd, i, 4);
  store<u32>(notesEnd, recordStart, 8);
  store<u32>(notesEnd, next, 12);
  store<u32>(notesEnd, length, 16);
  notesEnd = copy(notesEnd + NOTE_HEADER, failedStart, length);
  return true;
}

/** Notes a bad record, from its start to `next`. Returns whether the scan goes on past it. */
export function reject(next: usize): bool {
  const i = failedField;
  failedField = NO_FIELD;
  if (problem == Problem.NoRoom || (notesEnd && !noteProblem(i, next))) return false;
  return skipsBadRecords && problem != Problem.TooLong && problem != Problem.BrokenArray;
}

/** Whether the record that ends at `end` may be framed. @inline */
export function admits(end: usize): bool {
  return end - recordStart <= maxRecordSize || <bool>fail(Problem.TooLong);
}

/** Replaces a row's cells by their spelling. */
function respell(cells: usize, cellsEnd: usize): usize {
  let end = spellRow(cellsEnd, cells, cellsEnd);
  if (end && endsWithCr) end = put(end, CR);
  return end ? copy(cells, cellsEnd, end - cellsEnd) : 0;
}

/** Keeps the frame, or rejects the record if `valueEnd` is 0. Returns whether the scan goes on. @inline */
export function endRecord(keyEnd: usize, valueEnd: usize, next: usize): bool {
  if (valueEnd && isSpelling()) valueEnd = respell(keyEnd, valueEnd);
  if (!valueEnd) return reject(next);
  const frame = framesEnd;
  store<u32>(frame, keyEnd - frame - FRAME_HEADER);
  store<u32>(frame, valueEnd - keyEnd, 4);
  if (locates) {
    store<u32>(frame, recordStart, FRAME_HEADER);
    store<u32>(frame, next, FRAME_HEADER + 4);
  }
  largestFrame = max(largestFrame, <u32>(valueEnd - frame));
  framesEnd = valueEnd;
  spaceEnd -= INDEX_ENTRY;
  return ++recordCount < maxRecords;
}
