// Drops the rows that a diff would find unchanged. Whatever is in doubt stays, for ../../../operators/diff/ to settle.

import { FRAME_HEADER, NUMBER_ROOM } from '../../protocol';
import { moveDown, sameBytes } from '../bytes';
import { afterCell, fillSlots } from '../cell';
import { frameSize, keyLength } from '../frame';
import { rowOf, sideOf } from './frames';
import { readText, text, textEnd } from './text';

/** As `EqualPairs` in ../../tasks/diff.ts lays it out. */
@unmanaged
class ColumnPair {
  oldPosition: u32;
  oldLikeness: i32;
  position: u32;
  likeness: i32;
}

let columns: usize = 0;
let columnsEnd: usize = 0;
let positions: u32 = 0;
let areAligned = false;

/** How many frames the last `dropEqualPairs` took away. */
export let pairedCount: u32 = 0;

/** After the columns, there is room for two numbers, and for two words for each position. */
export function setCompared(start: usize, end: usize, positionCount: u32, aligned: bool): void {
  columns = start;
  columnsEnd = end;
  positions = positionCount;
  areAligned = aligned;
}

/** @inline */
function isSameCell(old: usize, current: usize, column: ColumnPair): bool {
  if (old && current && sameBytes(old, current, afterCell(old) - old)) return true;
  if (!readText(old, column.oldLikeness, columnsEnd)) return false;
  const oldText = text;
  const length = textEnd - text;
  if (!readText(current, column.likeness, columnsEnd + NUMBER_ROOM)) return false;
  return textEnd - text == length && sameBytes(oldText, text, length);
}

/** The frames are neighbours, and `end` is that of the second. */
function isSameRow(old: usize, current: usize, end: usize): bool {
  if (columns == columnsEnd) return true;
  const oldRow = rowOf(old);
  const row = rowOf(current);
  if (areAligned && current - oldRow == end - row && sameBytes(oldRow, row, end - row)) return true;
  const oldSlots = columnsEnd + 2 * NUMBER_ROOM;
  const slots = oldSlots + 4 * positions;
  fillSlots(oldSlots, positions, oldRow, current);
  fillSlots(slots, positions, row, end);
  for (let at = columns; at < columnsEnd; at += offsetof<ColumnPair>()) {
    const column = changetype<ColumnPair>(at);
    const oldCell = load<usize>(oldSlots + 4 * column.oldPosition);
    if (!isSameCell(oldCell, load<usize>(slots + 4 * column.position), column)) return false;
  }
  return true;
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
