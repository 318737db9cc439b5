// Finds fields by path in a JSON value, in the same pass that checks it.

import { CELL_HEADER, CellKind, POSITION_SIZE, Problem } from '../../protocol';
import { byteAt, char, COMMA, find, isDigit, peek, POINT, QUOTE, sameBytes, ZERO } from '../bytes';
import { endCell } from '../cell';
import { hashBytes } from '../reduce/table';
import { borrow, claim, fail } from '../scratch';
import { Field, field, fieldCount } from './fields';
import {
  CLOSE_OBJECT,
  closerOf,
  invalid,
  OPEN_OBJECT,
  opensCompound,
  putOneLine,
  putUnescapedString,
  skipColon,
  skipName,
  skipSpace,
  skipValue,
  stringEscaped,
} from './json-syntax';
import { hasNullWords, isNullWord } from './null-words';

/** With more fields than this, a member finds its own by hash, or time would grow with fields × members. */
const MOST_COMPARED = 8;

/** By the name up to its first dot, which a member has in common with any path that it matches. */
function bucketOf(name: usize, end: usize): Field {
  return field(hashBytes(0, name, find(name, end, POINT) - name) % <u32>fieldCount);
}

/** A scan starts with it. `fieldCount` ends a bucket. */
export function hashFields(): void {
  for (let i = 0; i < fieldCount; i++) field(i).firstInBucket = fieldCount;
  for (let i = 0; i < fieldCount; i++) {
    const bucket = bucketOf(field(i).path, field(i).pathEnd);
    field(i).nextInBucket = bucket.firstInBucket;
    bucket.firstInBucket = i;
  }
}

/** @inline */
export function holdValue(target: Field, start: usize, end: usize, escaped: bool): void {
  const lead = byteAt(start);
  if (lead == QUOTE) target.hold(CellKind.Text, start + 1, end - 1, escaped);
  else if (lead <= char('9')) target.hold(CellKind.Number, start, end, false);
  else if (opensCompound(lead)) target.hold(CellKind.Compound, start, end, false);
  else target.hold(lead == char('n') ? CellKind.Missing : CellKind.Boolean, start, end, false);
}

/** The end of the step at `step` if it is this name, or 0. @inline */
export function matchName(step: usize, pathEnd: usize, name: usize, length: usize): usize {
  const stepEnd = step + length;
  if (stepEnd > pathEnd) return 0;
  if (stepEnd < pathEnd) if (byteAt(stepEnd) != POINT) return 0;
  return sameBytes(step, name, length) ? stepEnd : 0;
}

/** The end of the step at `step` if it is this array position, or 0. */
function matchPosition(step: usize, pathEnd: usize, position: u32): usize {
  let at = step;
  let value: u64 = 0;
  for (; isDigit(peek(at, pathEnd)) && value <= position; at++) value = value * 10 + (byteAt(at) - ZERO);
  const plain = at > step && (byteAt(step) != ZERO || at == step + 1);
  return plain && value == position && (at == pathEnd || byteAt(at) == POINT) ? at : 0;
}

/**
 * Walks the object or array at `at`, looking for the fields from `first` to `last`, of whose paths
 * `walked` bytes lead here. Returns its end. A field's `column` holds how far the member that gave
 * its value got along the path: the longest name wins, and of equal names the last.
 */
function pick(at: usize, end: usize, first: i32, last: i32, walked: usize, depth: i32): usize {
  const closer = closerOf(byteAt(at));
  for (let i = first; i < last; i++) field(i).column = 0;
  at = skipSpace(at + 1, end);
  if (peek(at, end) == closer) return at + 1;

  const isHashed = last - first > MOST_COMPARED && closer == CLOSE_OBJECT;
  let position: u32 = 0;
  while (true) {
    let name = at + 1;
    let nameEnd = name;
    if (closer == CLOSE_OBJECT) {
      if (!(at = skipName(at, end))) return 0;
      nameEnd = at - 1;
      if (stringEscaped) {
        const unescaped = borrow(nameEnd - name);
        if (!unescaped) return 0;
        nameEnd = putUnescapedString(unescaped, name, nameEnd);
        name = unescaped;
      }
      if (!(at = skipColon(at, end))) return 0;
    }
    const value = at;
    if (!(at = inline.always(skipValue(value, end, depth + 1)))) return 0;
    const escaped = stringEscaped;

    let i = isHashed ? bucketOf(name, nameEnd).firstInBucket : first;
    for (; i < last; i = isHashed ? field(i).nextInBucket : i + 1) {
      const target = field(i);
      const step = target.path + walked;
      const stepEnd =
        closer == CLOSE_OBJECT
          ? matchName(step, target.pathEnd, name, nameEnd - name)
          : matchPosition(step, target.pathEnd, position);
      if (!stepEnd) continue;
      if (stepEnd - target.path < <usize>target.column) continue;
      if (stepEnd == target.pathEnd) {
        holdValue(target, value, at, escaped);
        target.column = <u32>(stepEnd - target.path);
      } else if (!descend(i, value, at, stepEnd - target.path, depth + 1)) return 0;
    }

    at = skipSpace(at, end);
    if (peek(at, end) != COMMA) return peek(at, end) == closer ? at + 1 : invalid();
    at = skipSpace(at + 1, end);
    position++;
  }
}

/** Follows the rest of a field's path into a member. Returns false if there is no room. */
function descend(i: i32, start: usize, end: usize, reach: usize, depth: i32): bool {
  const target = field(i);
  const previousReach = target.column;
  if (<usize>previousReach == reach) target.clear();
  const previous = target.start;
  if (opensCompound(byteAt(start)) && !pick(start, end, i, i + 1, reach + 1, depth)) return false;
  target.column = target.start == previous ? previousReach : <u32>reach;
  return true;
}

/** Checks the value at `start` and fills in the fields, still escaped. Returns the value's end. */
export function pickFields(start: usize, end: usize): usize {
  for (let i = 0; i < fieldCount; i++) field(i).clear();
  return opensCompound(peek(start, end)) ? pick(start, end, 0, fieldCount, 0, 0) : skipValue(start, end, 0);
}

/** Returns false if there is no room. @inline */
export function unescapeFields(): bool {
  for (let i = 0; i < fieldCount; i++) {
    const cell = field(i);
    if (!cell.escaped) continue;
    const text = borrow(cell.end - cell.start);
    if (!text) return false;
    cell.hold(CellKind.Text, text, putUnescapedString(text, cell.start, cell.end), false);
  }
  return true;
}

/** Whether a string or a number is a null word. `spare` has room for a copy. */
function isNullString(start: usize, end: usize, spare: usize): bool {
  if (byteAt(start) != QUOTE) return isNullWord(start, end);
  return isNullWord(spare, putUnescapedString(spare, start + 1, end - 1));
}

/** Writes the name and the JSON text of each member of a valid value, as cells. */
export function putMembers(out: usize, at: usize, end: usize): usize {
  if (byteAt(at) != OPEN_OBJECT) return fail(Problem.NotAnObject);
  for (at = skipSpace(at + 1, end); peek(at, end) == QUOTE; at = skipSpace(skipSpace(at, end) + 1, end)) {
    const name = at;
    const nameEnd = skipName(name, end);
    const value = skipColon(nameEnd, end);
    at = skipValue(value, end, 1);
    if (!claim(out, at - name + 2 * CELL_HEADER + POSITION_SIZE)) return 0;
    out = endCell(
      out,
      putUnescapedString(out + CELL_HEADER + POSITION_SIZE, name + 1, nameEnd - 1),
      CellKind.Position,
    );
    const text = out + CELL_HEADER;
    if (hasNullWords() && isNullString(value, at, text)) out = endCell(out, text, CellKind.Missing);
    else out = endCell(out, putOneLine(text, value, at), CellKind.Compound);
  }
  return out;
}
