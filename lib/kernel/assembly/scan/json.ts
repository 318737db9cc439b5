// JSON records: one on each line, or the elements of one array.

import { Observation, Payload, Problem } from '../../protocol';
import { BACKSLASH, byteAt, COMMA, equalTo, findEither, findLineEnd, peek, QUOTE } from '../bytes';
import { borrow, claim, fail, problem } from '../scratch';
import { failsCondition } from './conditions';
import { constantCount } from './constants';
import { conditionsEnd, field, fieldCount } from './fields';
import {
  admits,
  beginRecord,
  beginValue,
  countEmptyRow,
  dropRecord,
  endRecord,
  foldsAtOnce,
  payload,
  putBytes,
  putKeys,
  reject,
} from './framer';
import { extendedEnd, withConstants } from './json-constants';
import { pickFields, putMembers, unescapeFields } from './json-fields';
import { beginJsonScan, findFields } from './json-layout';
import {
  clearNotFinite,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  hasNotFinite,
  invalid,
  OPEN_OBJECT,
  opensCompound,
  putCompact,
  putFinite,
  skipSpace,
} from './json-syntax';
import { observe, setRecordText, startsComment } from './record';

/** Whether the last `scanJsonArray` reached the closing bracket. */
export let arrayClosed = false;

/** @inline */
function putPayload(out: usize, start: usize, end: usize): usize {
  if (payload == Payload.Record) return putBytes(out, start, end);
  start = skipSpace(start, end);
  if (payload == Payload.Cells) return putMembers(out, start, end);
  return claim(out, end - start) ? putCompact(out, start, end) : 0;
}

/** The layout may point into the record that it was learned from, so it must never see a copy. `start` is 0 if there was no room. */
function pickFromCopy(start: usize, end: usize): bool {
  return start != 0 && pickFields(skipSpace(start, end), end) != 0 && unescapeFields();
}

/** Frames the record from `start` to `end`, whose fields have been found unless it is not `valid`. */
function frameRecord(start: usize, end: usize, next: usize, valid: bool): bool {
  let isRead = valid && admits(end);
  if (isRead && constantCount) {
    const extended = withConstants(start, end);
    isRead = extended == start || pickFromCopy(extended, extendedEnd);
    setRecordText((start = extended), (end = extendedEnd));
  }
  if (isRead && hasNotFinite) {
    const finite = borrow(2 * <u64>(end - start));
    const finiteEnd = finite ? putFinite(finite, start, end) : 0;
    isRead = pickFromCopy(finite, finiteEnd);
    if (payload != Payload.Record) {
      start = finite;
      end = finiteEnd;
    }
  }
  clearNotFinite();
  if (isRead && conditionsEnd && failsCondition()) {
    // A member that only dropped records have is no misspelling.
    for (let i = 0; i < fieldCount; i++) if (field(i).end) observe(i, Observation.Present);
    return dropRecord();
  }
  if (isRead && foldsAtOnce()) return true;
  const keyEnd = isRead ? putKeys() : 0;
  let valueEnd = beginValue(keyEnd);
  if (valueEnd && payload != Payload.None) valueEnd = putPayload(valueEnd, start, end);
  return endRecord(keyEnd, valueEnd, next);
}

export function scanNdjson(at: usize, end: usize, terminator: u32): usize {
  beginJsonScan();
  for (let lineEnd = at; at < end; at = lineEnd + 1) {
    lineEnd = findLineEnd(at, end, terminator);
    if (startsComment(at, lineEnd)) continue;
    const value = skipSpace(at, lineEnd);
    if (value == lineEnd) {
      countEmptyRow();
      continue;
    }
    beginRecord(at);
    let valueEnd = findFields(value, lineEnd);
    if (valueEnd && skipSpace(valueEnd, lineEnd) < lineEnd) valueEnd = invalid();
    if (!frameRecord(at, lineEnd, lineEnd + 1, valueEnd != 0)) return at;
  }
  return end;
}

/** @inline */
function findStructural(start: usize, end: usize, withCommas: bool): usize {
  for (let at = start; at < end; at += 16) {
    const bytes = v128.load(at);
    const folded = v128.or(bytes, i8x16.splat(0x20));
    const brackets = v128.or(equalTo(folded, OPEN_OBJECT), equalTo(folded, CLOSE_OBJECT));
    const hits = i8x16.bitmask(
      v128.or(brackets, v128.or(equalTo(bytes, QUOTE), equalTo(bytes, withCommas ? COMMA : QUOTE))),
    );
    if (hits) return min(at + ctz(hits), end);
  }
  return end;
}

/** The comma or bracket after an element, or `end`. It checks nothing, so it gets past bad elements. */
function findElementEnd(at: usize, end: usize): usize {
  for (let depth = 0; (at = findStructural(at, end, depth == 0)) < end; at++) {
    const byte = byteAt(at);
    if (byte == QUOTE) {
      at = findEither(at + 1, end, QUOTE, BACKSLASH);
      while (peek(at, end) == BACKSLASH) at = findEither(at + 2, end, QUOTE, BACKSLASH);
    } else if (opensCompound(byte)) depth++;
    else if (depth-- == 0) return at;
  }
  return end;
}

/** The last comma between elements, or `start`. If the array ends too soon, so does the search. */
export function lastArrayBoundary(start: usize, end: usize): usize {
  while (true) {
    const next = findElementEnd(start + 1, end);
    if (next == end) return start;
    if (byteAt(next) != COMMA) return skipSpace(next + 1, end) < end ? end : start;
    start = next;
  }
}

function rejectArray(at: usize, end: usize): usize {
  beginRecord(at);
  fail(Problem.BrokenArray);
  reject(end);
  return at;
}

/** `at` is the array's opening bracket, or the comma before an element. */
export function scanJsonArray(at: usize, end: usize): usize {
  beginJsonScan();
  arrayClosed = false;
  if (byteAt(at) != COMMA && peek(skipSpace(at + 1, end), end) == CLOSE_ARRAY) {
    at = skipSpace(at + 1, end);
  } else {
    do {
      const start = skipSpace(at + 1, end);
      beginRecord(start);
      let valueEnd = findFields(start, end);
      if (!valueEnd && problem == Problem.NoRoom) return at;
      let next = valueEnd ? skipSpace(valueEnd, end) : findElementEnd(start, end);
      if (valueEnd && next < end && byteAt(next) != COMMA && byteAt(next) != CLOSE_ARRAY) {
        valueEnd = invalid();
        next = findElementEnd(start, end);
      }
      if (!frameRecord(start, valueEnd, valueEnd ? valueEnd : next, valueEnd != 0)) return at;
      at = next;
    } while (peek(at, end) == COMMA);
  }
  if (at == end) return end;
  if (byteAt(at) != CLOSE_ARRAY) return rejectArray(at, end);
  arrayClosed = true;
  at = skipSpace(at + 1, end);
  return at < end ? rejectArray(at, end) : end;
}
