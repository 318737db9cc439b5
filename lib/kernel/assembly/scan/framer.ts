// Turns the fields that a scanner found into a frame. For each record, a scanner calls
// `beginRecord`, fills in the fields, writes the keys and a value, and calls `endRecord`.

import {
  CELL_HEADER,
  CELL_KIND_BITS,
  CellKind,
  FRAME_HEADER,
  INDEX_ENTRY,
  KeyFlag,
  KeyType,
  MAX_NOTED_VALUE,
  NOTE_HEADER,
  NULL_FIRST,
  NULL_LAST,
  Payload,
  Problem,
  Sighting,
} from '../../protocol';
import { copy, invert, put, skipBlanks, trimBlanks } from '../bytes';
import { reportSighting } from '../host';
import { isSummable, putShortestSpelling, SPELLING_GROWTH } from '../keys/decimal';
import { putGnuKey } from '../keys/gnu';
import { keySighting, putNamedKey, readNum } from '../keys/named';
import { claim, fail, problem, resetSpace } from '../scratch';
import { Field, field, fieldCount, keyCount } from './fields';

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
let tag: i32 = -1;
let tagIfEmpty: i32 = -1;
let locates = false;
let failedField: i32 = NO_FIELD;

export function beginScan(start: usize, end: usize): void {
  framesEnd = start;
  spaceEnd = end;
  recordCount = largestFrame = emptyRows = 0;
  failedField = NO_FIELD;
}

/** Where problems are noted. With a `start` of 0, they are not. */
export function setLog(start: usize, end: usize): void {
  notesEnd = start;
  logEnd = end;
}

export function setLimits(recordSize: usize, records: u32, skipBadRecords: bool): void {
  maxRecordSize = recordSize;
  maxRecords = records;
  skipsBadRecords = skipBadRecords;
}

/** Unless negative, a tag is one more byte of key: `emptyTag` if any field of the key is empty. */
export function setPayload(newPayload: i32, newTag: i32, emptyTag: i32): void {
  payload = newPayload;
  tag = newTag;
  tagIfEmpty = emptyTag;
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
function sight(i: i32, sighting: i32): void {
  if (field(i).sightings & sighting) return;
  field(i).sightings |= sighting;
  reportSighting(sighting, i, recordStart);
}

/** Whether the field has no value. Blanks around a number or a date are dropped. @inline */
function isEmpty(i: i32): bool {
  const cell = field(i);
  if (cell.end) sight(i, Sighting.Present);
  if (cell.type == KeyType.Num || cell.type == KeyType.Date) {
    cell.start = skipBlanks(cell.start, cell.end);
    cell.end = trimBlanks(cell.start, cell.end);
  }
  return cell.kind == CellKind.Missing || cell.start == cell.end;
}

/** No key is longer than this. @inline */
function keyBound(key: Field): u64 {
  const growth = key.type == KeyType.Natural || key.type == KeyType.GnuVersion ? 7 : 3;
  return (<u64>(key.end - key.start) + SPELLING_GROWTH) * growth;
}

function failAt(i: i32): usize {
  failedField = i;
  return 0;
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
  let lastByte = tag;
  // A frame without fields takes room too.
  if (!keyCount && !claim(out, 1)) return 0;
  for (let i = 0; i < keyCount; i++) {
    const key = field(i);
    if (!claim(out, keyBound(key))) return 0;
    const start = key.flags & KeyFlag.Delimited ? out + 4 : out;
    let end: usize;
    if (isEmpty(i)) {
      end = put(start, key.flags & KeyFlag.NullsFirst ? NULL_FIRST : NULL_LAST);
      lastByte = tagIfEmpty;
    } else {
      end = putNamedKey(start, key.start, key.end, key.kind, key.type);
      if (!end) return failAt(i);
      if (keySighting) sight(i, keySighting);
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

/** Completes a cell whose bytes were written from `cell + CELL_HEADER` to `end`. @inline */
export function endCell(cell: usize, end: usize, kind: i32): usize {
  store<u32>(cell, ((end - cell - CELL_HEADER) << CELL_KIND_BITS) | kind);
  return end;
}

/** Writes the fields after the keys as cells. Those of `KeyType.Num` get their shortest spelling. */
export function putValueFields(out: usize): usize {
  for (let i = keyCount; i < fieldCount; i++) {
    const cell = field(i);
    const text = out + CELL_HEADER;
    if (!claim(text, cell.end - cell.start + SPELLING_GROWTH)) return 0;
    if (isEmpty(i)) {
      out = endCell(out, text, cell.type == KeyType.Num ? CellKind.Missing : cell.kind);
    } else if (cell.type != KeyType.Num) {
      out = endCell(out, copy(text, cell.start, cell.end - cell.start), cell.kind);
    } else {
      if (!readNum(cell.start, cell.end, cell.kind)) return failAt(i);
      if (keySighting) sight(i, keySighting);
      if (!isSummable()) return fail(Problem.OutOfRange) | failAt(i);
      out = endCell(out, putShortestSpelling(text), CellKind.Number);
    }
  }
  return out;
}

/** Returns false if the log is full. */
function noteProblem(i: i32, next: usize): bool {
  const length: usize = i < 0 ? 0 : min<usize>(field(i).end - field(i).start, MAX_NOTED_VALUE);
  if (logEnd - notesEnd < length + NOTE_HEADER) return false;
  store<i32>(notesEnd, problem);
  store<i32>(notesEnd, i, 4);
  store<u32>(notesEnd, recordStart, 8);
  store<u32>(notesEnd, next, 12);
  store<u32>(notesEnd, length, 16);
  notesEnd = copy(notesEnd + NOTE_HEADER, i < 0 ? 0 : field(i).start, length);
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
  if (end - recordStart > maxRecordSize) return <bool>fail(Problem.TooLong);
  return recordCount < maxRecords || <bool>fail(Problem.NoRoom);
}

/** Keeps the frame, or rejects the record if `valueEnd` is 0. Returns whether the scan goes on. @inline */
export function endRecord(keyEnd: usize, valueEnd: usize, next: usize): bool {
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
  recordCount++;
  return true;
}
