// The record that a scan is at: what its fields hold, and what is reported about it.

import {
  CELL_HEADER,
  CellKind,
  Cast,
  KeyFlag,
  KeyType,
  MAX_NOTED_VALUE,
  Measure,
  NOTE_HEADER,
  Observation,
  PLACE_SIZE,
  Problem,
  REST_CLASS,
} from '../../protocol';
import { byteAt, copy, count, firstLanes, invert, isUtf8, put, skipBlanks, trimBlanks } from '../bytes';
import { endCell } from '../cell';
import { reportObservation } from '../host';
import { clearUnit, unit } from '../keys/amount';
import { isBucket, putBucket, putBucketName } from '../keys/bucket';
import { isSummable, SHORTEST_FORM_GROWTH } from '../keys/decimal';
import { keyObservation, putNamedKey, putUsualKey } from '../keys/named';
import { setNotation } from '../keys/notation';
import { beginObservations, NO_FIELD, recordStart } from '../observations';
import { claim, fail, problem } from '../scratch';
import { Field, field } from './fields';
import { putMembersCell } from './json-members';
import { clearNotFinite } from './json-syntax';
import { isNullWord, standsForNothing } from './null-words';
import { appliesTo, putCast, castBound } from './values';

/** What a field of `KeyType.Record` gets. */
let textStart: usize = 0;
let textEnd: usize = 0;
/** How many lines end before `countedTo`. */
let lines: u32 = 0;
let countedTo: usize = 0;
let lineTerminator: u32 = 0;

export let notesEnd: usize = 0;
let logEnd: usize = 0;

let commentPrefix = i8x16.splat(0);
/** A bit for each byte of the prefix. */
let commentMask = 0;

// What the record failed on.
let failedField: i32 = NO_FIELD;
let failedStart: usize = 0;
let failedEnd: usize = 0;

/** Says where a new scan notes its problems. With a `start` of 0, it does not. */
export function beginLog(start: usize, end: usize): void {
  notesEnd = start;
  logEnd = end;
  beginObservations();
  failedField = NO_FIELD;
}

/** @inline */
export function setRecordText(start: usize, end: usize): void {
  textStart = start;
  textEnd = end;
}

export function beginLines(start: usize, terminator: u32): void {
  lines = 0;
  countedTo = start;
  lineTerminator = terminator;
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

/** An observation of 0 is none. @inline */
export function observe(i: i32, observation: i32): void {
  if ((field(i).observations & observation) == observation) return;
  field(i).observations |= observation;
  reportObservation(observation, i, recordStart, field(i).start, field(i).end);
}

function observeAmount(i: i32): void {
  if (!(field(i).observations & Observation.Amount)) field(i).unit = unit;
  observe(i, unit == field(i).unit ? Observation.Amount : Observation.OtherAmount);
}

/** Follows the reading of a field as a key or a number, before which the unit was cleared. @inline */
export function observeValue(i: i32): void {
  observe(i, keyObservation);
  if (unit) observeAmount(i);
}

/** Says which field or column the problem is in, and what that holds. */
export function failOn(i: i32, start: usize, end: usize): usize {
  failedField = i;
  failedStart = start;
  failedEnd = end;
  return 0;
}

export function failAt(i: i32): usize {
  return failOn(i, field(i).start, field(i).end);
}

/** Notes the problem of the record, which ends before `next`. Returns false if the scan or its log has no room. */
export function noteProblem(next: usize): bool {
  const i = failedField;
  const length: usize = i < 0 ? 0 : min<usize>(failedEnd - failedStart, MAX_NOTED_VALUE);
  failedField = NO_FIELD;
  if (problem == Problem.NoRoom) return false;
  if (!notesEnd) return true;
  if (logEnd - notesEnd < length + NOTE_HEADER) return false;
  store<i32>(notesEnd, problem);
  store<i32>(notesEnd, i, 4);
  store<u32>(notesEnd, recordStart, 8);
  store<u32>(notesEnd, next, 12);
  store<u32>(notesEnd, length, 16);
  notesEnd = copy(notesEnd + NOTE_HEADER, failedStart, length);
  return true;
}

/** Whether the field has no value. Blanks around a number or a date are dropped, and its notation is set. @inline */
export function isEmpty(i: i32): bool {
  const cell = field(i);
  setNotation(cell.notation);
  if (cell.end) observe(i, Observation.Present);
  if (cell.type >= KeyType.Num && cell.type <= KeyType.Span) {
    cell.start = skipBlanks(cell.start, cell.end);
    cell.end = trimBlanks(cell.start, cell.end);
  }
  if (
    isNullWord(cell.start, cell.end) ||
    (cell.flags & KeyFlag.NullWords && standsForNothing(cell.start, cell.end))
  )
    cell.clear();
  return cell.kind == CellKind.Missing || cell.start == cell.end;
}

/** No key is longer than this. @inline */
export function keyBound(key: Field): u64 {
  const growth = key.type == KeyType.Natural || key.type == KeyType.GnuVersion ? 7 : 3;
  return (<u64>(key.end - key.start) + SHORTEST_FORM_GROWTH) * growth;
}

/** All ones for a descending key. @inline */
export function inversionOf(key: Field): u64 {
  return <u64>-(<i64>((key.flags & KeyFlag.Descending) != 0));
}

/**
 * As `isEmpty` and then `putFieldKey`, for the fields that `putUsualKey` takes, and else 0. It leaves no number in
 * ../keys/decimal. @inline
 */
export function putUsualFieldKey(out: usize, i: i32): usize {
  const key = field(i);
  const start = key.start;
  const isScalar = key.kind == CellKind.Text || key.kind == CellKind.Number;
  if (!isScalar || start == key.end || isNullWord(start, key.end)) return 0;
  const takesText = key.kind == CellKind.Text && !(key.flags & (KeyFlag.NullWords | KeyFlag.Utf8));
  const end = putUsualKey(out, start, key.end, key.type, takesText, inversionOf(key));
  if (!end) return 0;
  observe(i, Observation.Present);
  observe(i, keyObservation);
  return end;
}

function putBucketKey(out: usize, key: Field, kind: i32): usize {
  return putBucket(out, key.start, key.end, kind, key.type, key.width, key.places);
}

/** Writes a field that is not empty as a key, where `keyBound` is claimed. @inline */
export function putFieldKey(out: usize, i: i32): usize {
  const key = field(i);
  const kind = key.flags & KeyFlag.AsWritten && key.kind == CellKind.Number ? CellKind.Text : key.kind;
  if (key.flags & KeyFlag.Utf8 && !isUtf8(key.start, key.end)) return fail(Problem.NotUtf8) | failAt(i);
  clearUnit();
  const end = isBucket(key.type)
    ? putBucketKey(out, key, kind)
    : putNamedKey(out, key.start, key.end, kind, key.type);
  if (!end) return failAt(i);
  if (key.flags & KeyFlag.Summable && key.type == KeyType.Num && !isSummable())
    return fail(Problem.OutOfRange) | failAt(i);
  observeValue(i);
  if (key.type == KeyType.NumOrDate && keyObservation != Observation.Date) observe(i, Observation.Number);
  if (key.flags & KeyFlag.Descending) {
    const isRest = byteAt(out) == REST_CLASS;
    invert(out, end);
    if (isRest) put(out, REST_CLASS);
  }
  return end;
}

/** Writes a field as a cell: as it came, with its column's type, as its bucket, or as a key. @inline */
export function putFieldCell(out: usize, i: i32): usize {
  const cell = field(i);
  if (cell.flags & KeyFlag.AsKey) return putKeyCell(out, i);
  const text = out + CELL_HEADER;
  if (!claim(text, castBound(cell.end - cell.start, cell.cast))) return 0;
  const isPlain = cell.type == KeyType.Text;
  if (isEmpty(i)) return endCell(out, text, isPlain && cell.cast == Cast.Raw ? cell.kind : CellKind.Missing);
  if (isPlain && (cell.cast <= Cast.Text || !appliesTo(cell.cast, cell.kind)))
    return endCell(out, copy(text, cell.start, cell.end - cell.start), cell.kind);
  return putConvertedCell(out, i);
}

function putConvertedCell(out: usize, i: i32): usize {
  const cell = field(i);
  if (!isBucket(cell.type)) {
    const end = putCast(out, cell.start, cell.end, cell.kind, cell.cast);
    return end ? end : failAt(i);
  }
  const end = putBucketName(
    out + CELL_HEADER,
    cell.start,
    cell.end,
    cell.kind,
    cell.type,
    cell.width,
    cell.places,
  );
  return end ? endCell(out, end, cell.type == KeyType.Bin ? CellKind.Number : CellKind.Text) : failAt(i);
}

function putKeyCell(out: usize, i: i32): usize {
  const key = out + CELL_HEADER;
  if (!claim(key, keyBound(field(i)))) return 0;
  if (isEmpty(i)) return endCell(out, key, CellKind.Missing);
  const end = putFieldKey(key, i);
  if (!end) return 0;
  return endCell(out, end, field(i).measure == Measure.LeastNumber ? CellKind.Number : CellKind.Text);
}

/** Writes a field of `KeyType.Record`, `KeyType.Place` or `KeyType.Members`. */
export function putRecordCell(out: usize, type: i32): usize {
  if (type == KeyType.Members) {
    const end = putMembersCell(out, textStart, textEnd);
    clearNotFinite();
    if (end != out) return end;
    type = KeyType.Record;
  }
  const text = out + CELL_HEADER;
  const length: usize = type == KeyType.Record ? textEnd - textStart : PLACE_SIZE;
  if (!claim(text, length)) return 0;
  if (type == KeyType.Record) return endCell(out, copy(text, textStart, length), CellKind.Text);
  lines += count(countedTo, recordStart, lineTerminator);
  countedTo = recordStart;
  store<f64>(text, <f64>lines);
  return endCell(out, text + length, CellKind.Text);
}
