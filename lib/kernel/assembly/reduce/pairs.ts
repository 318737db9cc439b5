// Drops the rows that a diff would find unchanged. Each key ends in a byte for its side, and the old side's comes first.
// Whatever is in doubt stays, for ../../../operators/diff/ to settle.

import { CELL_HEADER, CELL_KIND_BITS, CellKind, FRAME_HEADER } from '../../protocol';
import { BACKSLASH, byteAt, char, find, isDigit, MINUS, moveDown, QUOTE, sameBytes, zero } from '../bytes';
import { frameSize, keyLength, kindOf, valueOf } from '../frame';
import { afterCell } from './summary';

/** As `EqualPairs` in ../../tasks.ts lays it out. */
@unmanaged
class Compared {
  oldPosition: u32;
  newPosition: u32;
  isPlain: u32;
}

let columns: usize = 0;
let columnsEnd: usize = 0;
let positions: u32 = 0;
let leadingCells: u32 = 0;
let areAligned = false;

/** How many frames the last `dropEqualPairs` took away. */
export let pairedCount: u32 = 0;

/** After the columns, there is room for two words for each position. */
export function setCompared(start: usize, end: usize, positionCount: u32, leading: u32, aligned: bool): void {
  columns = start;
  columnsEnd = end;
  positions = positionCount;
  leadingCells = leading;
  areAligned = aligned;
}

/** @inline */
function lengthOf(cell: usize): u32 {
  return cell ? load<u32>(cell) >> CELL_KIND_BITS : 0;
}

/** @inline */
function rowOf(frame: usize): usize {
  let cell = valueOf(frame);
  for (let i: u32 = 0; i < leadingCells; i++) cell = afterCell(cell);
  return cell;
}

/** Of two cells with one position, the later counts. */
function listCells(slots: usize, cell: usize, end: usize): void {
  for (let position: u32 = 0; cell < end; cell = afterCell(cell)) {
    if (kindOf(cell) == CellKind.Position) position = load<u32>(cell, CELL_HEADER);
    else if (position < positions) store<usize>(slots + 4 * position++, cell);
  }
}

// The text that `readScalar` found.
let text: usize = 0;
let textLength: usize = 0;

/** Returns false for a nested value, and for JSON that is not its own text, or that within quotes. */
function readScalar(cell: usize): bool {
  text = cell + CELL_HEADER;
  textLength = lengthOf(cell);
  if (!textLength || kindOf(cell) != CellKind.Compound)
    return !textLength || (kindOf(cell) >= CellKind.Text && kindOf(cell) <= CellKind.Boolean);
  const lead = byteAt(text);
  if (lead == char('n')) textLength = 0;
  if (lead != QUOTE)
    return isDigit(lead) || lead == MINUS || lead == char('t') || lead == char('f') || lead == char('n');
  text++;
  textLength -= 2;
  return find(text, text + textLength, BACKSLASH) == text + textLength;
}

/** @inline */
function isSameCell(old: usize, current: usize, isPlain: bool): bool {
  if (!lengthOf(old) && !lengthOf(current)) return true;
  if (old && current && sameBytes(old, current, CELL_HEADER + lengthOf(old))) return true;
  if (!isPlain || !readScalar(old)) return false;
  const oldText = text;
  const oldLength = textLength;
  return readScalar(current) && textLength == oldLength && sameBytes(oldText, text, oldLength);
}

/** The frames are neighbours, and `end` is that of the second. */
function isSameRow(old: usize, current: usize, end: usize): bool {
  if (columns == columnsEnd) return true;
  const oldRow = rowOf(old);
  const row = rowOf(current);
  if (areAligned && current - oldRow == end - row && sameBytes(oldRow, row, end - row)) return true;
  const oldSlots = columnsEnd;
  const slots = oldSlots + 4 * positions;
  zero(oldSlots, slots + 4 * positions);
  listCells(oldSlots, oldRow, current);
  listCells(slots, row, end);
  for (let at = columns; at < columnsEnd; at += offsetof<Compared>()) {
    const column = changetype<Compared>(at);
    const oldCell = load<usize>(oldSlots + 4 * column.oldPosition);
    if (!isSameCell(oldCell, load<usize>(slots + 4 * column.newPosition), column.isPlain != 0)) return false;
  }
  return true;
}

/** @inline */
function sideOf(frame: usize): u32 {
  return byteAt(valueOf(frame) - 1);
}

/** Works in place on sorted frames, and returns their new end. The first and the last key may have other frames elsewhere, so they stay. */
export function dropEqualPairs(start: usize, end: usize): usize {
  let out = start;
  pairedCount = 0;
  for (let first = start, next = start; first < end; first = next) {
    const length = keyLength(first);
    const second = first + frameSize(first);
    let count = 1;
    for (next = second; next < end; next += frameSize(next), count++)
      if (keyLength(next) != length || !sameBytes(first + FRAME_HEADER, next + FRAME_HEADER, length - 1))
        break;
    const isPair = count == 2 && first > start && next < end && sideOf(first) != sideOf(second);
    if (isPair && isSameRow(first, second, next)) pairedCount += 2;
    else out = moveDown(out, first, next - first);
  }
  return out;
}
