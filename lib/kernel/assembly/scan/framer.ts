// Turns the fields that a scanner found into a frame. For each record, a scanner calls
// `beginRecord`, fills in the fields, writes the keys and a value, and calls `endRecord`. When it makes
// summaries, it first tries `foldByNames`, which needs no key and leaves no frame.

import {
  Cast,
  FRAME_HEADER,
  GROUP_LENGTH_SIZE,
  INDEX_ENTRY,
  KeyFlag,
  KeyType,
  NULL_FIRST,
  NULL_LAST,
  NUMBER_SIZE,
  Payload,
  Problem,
} from '../../protocol';
import { copy, CR, invert, isUtf8, LEAST_FAST_MOVE, moveDown, put, skipBlanks } from '../bytes';
import { afterCell } from '../cell';
import { endFrame, frameSize, keyLength, valueOf } from '../frame';
import { putWholeNumber } from '../keys/decimal';
import { putGnuKey } from '../keys/gnu';
import { putHash } from '../keys/random';
import { recordStart, setRecordStart } from '../observations';
import { arrival, putMeasures, putSummary, talliesEnd } from '../reduce/measures';
import { arrivalOf, foldMeasures, isSummarizing, limbsSize, nameCount } from '../reduce/summary';
import {
  absorb,
  absorbedCount,
  findByNames,
  hashBytes,
  LOOKUPS_AT_ONCE,
  MOST_CACHED_KEYS,
  Table,
} from '../reduce/table';
import { putGroupLength } from '../reduce/top';
import { claim, fail, problem, resetSpace } from '../scratch';
import { endsWithCr, isFormatting, formatRow } from '../format/rows';
import { field, fieldCount, keyCount } from './fields';
import { guessStates, noteFields } from './guess';
import {
  inversionOf,
  isEmpty,
  keyBound,
  noteProblem,
  putFieldCell,
  putFieldKey,
  putRecordCell,
  putUsualFieldKey,
  setRecordText,
} from './record';

export let framesEnd: usize = 0;
export let frameCount: u32 = 0;
export let recordCount: u32 = 0;
export let largestFrame: u32 = 0;
export let emptyRows: u32 = 0;
export let payload: i32 = Payload.Record;

/** For the frames and their index. */
let spaceEnd: usize = 0;
/** The thread's hash table, or 0, and the first frame that it has not seen. */
export let table = changetype<Table>(0);
let unreduced: usize = 0;
/** Whether records with the same names, as their fields hold them, have the same key. */
let namesGiveKey = false;
let maxRecordSize: usize = 0;
let maxRecords: u32 = 0;
let skipsBadRecords = false;
let checksUtf8 = false;
let suffix: i32 = -1;
let suffixIfEmpty: i32 = -1;
let locates = false;

/** With a table, the scan keeps only the frames that the table leaves. */
export function beginScan(start: usize, end: usize, hashTable: Table): void {
  framesEnd = unreduced = start;
  spaceEnd = end;
  table = hashTable;
  frameCount = recordCount = largestFrame = emptyRows = 0;
  namesGiveKey = changetype<usize>(table) != 0 && isSummarizing();
  for (let i = keyCount; i < keyCount + <i32>nameCount; i++)
    if (field(i).type != KeyType.Text || field(i).cast > Cast.Text || field(i).flags & KeyFlag.AsKey)
      namesGiveKey = false;
}

/** Passes the latest frames through the table, while they are still in the cache. A scan ends with it. */
export function reduceFrames(): void {
  if (!changetype<usize>(table)) return;
  framesEnd = unreduced = absorb(table, unreduced, framesEnd);
  frameCount -= absorbedCount;
}

/** The scan stops with record number `records`. */
export function setLimits(recordSize: usize, records: u32, skipBadRecords: bool, checkUtf8: bool): void {
  checksUtf8 = checkUtf8;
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

/** Starts each key with where its record starts and where the next may: two addresses. */
export function setLocating(enabled: bool): void {
  locates = enabled;
}

export function countEmptyRow(): void {
  emptyRows++;
}

/** @inline */
export function beginRecord(start: usize): void {
  setRecordStart(start);
  resetSpace(framesEnd, spaceEnd - frameCount * INDEX_ENTRY);
}

/** Writes the keys of a line, and returns their end. @inline */
export function putGnuKeys(): usize {
  let out = framesEnd + FRAME_HEADER;
  for (let i = 0; i < keyCount; i++) {
    const key = field(i);
    const start = key.flags & KeyFlag.Random ? out + NUMBER_SIZE : out;
    if (!claim(start, keyBound(key))) return 0;
    const isNumeric = key.type == KeyType.GnuNumeric && start == out;
    let end = isNumeric ? putWholeNumber(out, skipBlanks(key.start, key.end), key.end, inversionOf(key)) : 0;
    if (!end) {
      if (!(end = putGnuKey(start, key.start, key.end, key.type, key.flags))) return 0;
      if (start > out) putHash(out, start, end);
      if (key.flags & KeyFlag.Descending) invert(out, end);
    }
    out = end;
  }
  return out;
}

function putGroupLengths(out: usize): usize {
  if (!claim(out, keyCount * GROUP_LENGTH_SIZE)) return 0;
  for (let i = 0; i < keyCount; i++)
    if (field(i).flags & KeyFlag.EndsGroup) out = putGroupLength(out, field(i).groupLength);
  return out;
}

/** Writes the named keys, and returns their end. */
export function putKeys(): usize {
  const first = framesEnd + FRAME_HEADER;
  if (guessStates) {
    noteFields();
    return first;
  }
  let out = first + (locates ? 8 : 0);
  let hasGroups = false;
  let hashed: usize = 0;
  let lastByte = suffix;
  // A frame without fields takes room too.
  if (!keyCount && !claim(out, 1)) return 0;
  for (let i = 0; i < keyCount; i++) {
    const key = field(i);
    if (key.flags & KeyFlag.Random) hashed = out += NUMBER_SIZE;
    if (!claim(out, keyBound(key))) return 0;
    const start = key.flags & KeyFlag.Delimited ? out + 4 : out;
    let end = putUsualFieldKey(start, i);
    if (!end && isEmpty(i)) {
      end = put(start, key.flags & KeyFlag.NullsFirst ? NULL_FIRST : NULL_LAST);
      lastByte = suffixIfEmpty;
    } else if (!end && !(end = putFieldKey(start, i))) return 0;
    if (start > out) store<u32>(out, end - start);
    if (key.flags & KeyFlag.EndsGroup) {
      key.groupLength = end - first;
      hasGroups = true;
    }
    out = end;
  }
  if (hashed) putHash(hashed - NUMBER_SIZE, hashed, out);
  if (lastByte >= 0) out = put(out, lastByte);
  return hasGroups ? putGroupLengths(out) : out;
}

/** @inline */
export function putBytes(out: usize, start: usize, end: usize): usize {
  return claim(out, end - start) ? copy(out, start, end - start) : 0;
}

function putFieldCells(out: usize): usize {
  for (let i = keyCount; out && i < fieldCount; i++)
    out = field(i).type < KeyType.Record ? putFieldCell(out, i) : putRecordCell(out, field(i).type);
  return out;
}

/** Starts the value with the fields after the keys, unless those failed. Returns where the payload goes. @inline */
export function beginValue(keyEnd: usize): usize {
  if (keyEnd && isSummarizing()) return putSummary(framesEnd + FRAME_HEADER, keyEnd);
  return keyEnd && fieldCount > keyCount ? putFieldCells(keyEnd) : keyEnd;
}

/** Notes a bad record, from its start to `next`. Returns whether the scan goes on past it. */
export function reject(next: usize): bool {
  return noteProblem(next) && skipsBadRecords && problem != Problem.TooLong && problem != Problem.BrokenArray;
}

/** Whether the record that ends at `end` may be framed. @inline */
export function admits(end: usize): bool {
  setRecordText(recordStart, end);
  if (end - recordStart > maxRecordSize) return <bool>fail(Problem.TooLong);
  return !checksUtf8 || isUtf8(recordStart, end) || <bool>fail(Problem.NotUtf8);
}

/** Replaces a row's cells by their formatted text. The row is the payload or, if there is none, the fields. */
function formatCells(cells: usize, cellsEnd: usize): usize {
  if (payload != Payload.None) for (let i = keyCount; i < fieldCount; i++) cells = afterCell(cells);
  let end = formatRow(cellsEnd, cells, cellsEnd);
  if (end && endsWithCr) end = put(end, CR);
  return end ? copy(cells, cellsEnd, end - cellsEnd) : 0;
}

/** @inline */
function keepFrame(end: usize): void {
  largestFrame = max(largestFrame, <u32>(end - framesEnd));
  framesEnd = end;
  frameCount++;
}

/** Keeps the frame, or rejects the record if `valueEnd` is 0. Returns whether the scan goes on. @inline */
export function endRecord(keyEnd: usize, valueEnd: usize, next: usize): bool {
  if (valueEnd && isFormatting()) valueEnd = formatCells(keyEnd, valueEnd);
  if (!valueEnd) return reject(next);
  if (guessStates) return dropRecord();
  if (locates) {
    store<u32>(framesEnd, recordStart, FRAME_HEADER);
    store<u32>(framesEnd, next, FRAME_HEADER + 4);
  }
  keepFrame(endFrame(framesEnd, keyEnd, valueEnd));
  if (isSummarizing()) while (framesEnd < talliesEnd) keepFrame(framesEnd + frameSize(framesEnd));
  if (++recordCount % LOOKUPS_AT_ONCE == 0) reduceFrames();
  return recordCount < maxRecords;
}

/** Counts a record that gives no frame. Returns whether the scan goes on. */
export function dropRecord(): bool {
  return ++recordCount < maxRecords;
}

/** @inline */
export function foldsByNames(): bool {
  return namesGiveKey && !table.blocksToRest;
}

/**
 * Folds the record into an earlier summary that has its names. It needs only the fields after the keys.
 * Returns false if the record must be framed, which is also how its problems are found. A scan that folds has no limit.
 */
export function foldByNames(hash: u32): bool {
  const summary = findByNames(table, hash);
  // The last record of a limit gets a frame, since only `endRecord` ends a scan.
  if (!summary || recordCount + 1 >= maxRecords) return false;
  const kept = valueOf(summary);
  const limbs = framesEnd;
  const candidates = limbs + max<usize>(limbsSize, LEAST_FAST_MOVE);
  if (arrival() < arrivalOf(kept) || !claim(candidates, 0)) return false;
  const tallies = putMeasures(limbs, candidates, summary + FRAME_HEADER, keyLength(summary));
  if (!tallies || !foldMeasures(kept, limbs, candidates)) return false;
  if (talliesEnd > tallies) {
    const end = moveDown(limbs, tallies, talliesEnd - tallies);
    while (framesEnd < end) keepFrame(framesEnd + frameSize(framesEnd));
    if (unreduced == limbs) unreduced = end;
  }
  if (++recordCount % LOOKUPS_AT_ONCE == 0) reduceFrames();
  return true;
}

/** As `foldByNames`, for a scanner that cannot look ahead. A large table is better served by frames, which wait for a prefetch. @inline */
export function foldsAtOnce(): bool {
  if (!foldsByNames() || table.keys > MOST_CACHED_KEYS) return false;
  let hash = table.seed;
  for (let i = keyCount; i < keyCount + <i32>nameCount; i++)
    hash = hashBytes(hash, field(i).start, field(i).end - field(i).start);
  return foldByNames(hash);
}
