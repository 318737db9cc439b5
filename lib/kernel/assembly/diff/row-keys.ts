// Keys for a diff of whole rows whose columns were not known to the scan. A key has only the cells that are not
// empty, so its size does not grow with the columns that a row lacks:
//
//     | for each such cell: its column's number as a u32be, and its text as a key | NO_MORE_CELLS | side |
//
// An empty cell comes last, so this orders as a key of `KeyType.Auto` for every column would.

import { CELL_HEADER, CellKind, FRAME_HEADER, NUMBER_ROOM, UNSHARED } from '../../protocol';
import { byteAt, copy, put, putBigEndian, zero } from '../bytes';
import { afterCell, kindOf, putPosition } from '../cell';
import { endFrame, frameSize, keyLength, valueOf } from '../frame';
import { putAuto } from '../keys/named';
import { claim, resetSpace } from '../scratch';
import { rowOf } from './frames';
import { findText, readText, text, textEnd } from './text';

/** Above the first byte of any column's number. */
const NO_MORE_CELLS: u32 = 0xff;

/** No key of a text is more times as long, beyond NUMBER_ROOM. */
const KEY_GROWTH: u64 = 3;

/** As `RowKeying` in ../../tasks/diff.ts lays it out. */
@unmanaged
class Column {
  number: i32;
  likeness: i32;
}

/** A column's cell in the current row. */
@unmanaged
class Slot {
  cell: usize;
  likeness: i32;
}

/** By position. */
let columns: usize = 0;
let positions: u32 = 0;
let spare: usize = 0;
/** By number: a Slot, and a bit that says whether the current row has filled it. */
let slots: usize = 0;
let filled: usize = 0;
let filledEnd: usize = 0;

export let keyedEnd: usize = 0;

/** @inline */
function columnAt(position: u32): Column {
  return changetype<Column>(columns + position * offsetof<Column>());
}

/** @inline */
function isCompared(position: u32): bool {
  return position < positions && columnAt(position).number != UNSHARED;
}

/** @inline */
function slotOf(number: u32): Slot {
  return changetype<Slot>(slots + number * offsetof<Slot>());
}

/** After the columns, there is room for a number, and for a Slot and a bit for each of `count` numbers. */
export function setRowColumns(start: usize, positionCount: u32, count: u32): void {
  columns = start;
  positions = positionCount;
  spare = start + positions * offsetof<Column>();
  slots = spare + NUMBER_ROOM;
  filled = slots + count * offsetof<Slot>();
  filledEnd = filled + (count + 7) / 8;
}

/** The first frame with a cell whose text only JavaScript can tell, or `end`. */
export function firstDoubtful(frame: usize, end: usize): usize {
  for (let next = frame; frame < end; frame = next) {
    next += frameSize(frame);
    for (let cell = rowOf(frame), position: u32 = 0; cell < next; cell = afterCell(cell)) {
      if (kindOf(cell) == CellKind.Position) position = load<u32>(cell, CELL_HEADER);
      else if (isCompared(position) && !findText(cell, columnAt(position).likeness)) return frame;
      else position++;
    }
  }
  return end;
}

/** @inline */
function fillSlot(column: Column, cell: usize): void {
  const byte = filled + (column.number >> 3);
  slotOf(column.number).cell = cell;
  slotOf(column.number).likeness = column.likeness;
  store<u8>(byte, byteAt(byte) | (1 << (column.number & 7)));
}

/** Of two cells with one position, the later counts. */
function listCells(cell: usize, end: usize): void {
  zero(filled, filledEnd);
  for (let position: u32 = 0; cell < end; cell = afterCell(cell)) {
    const isPosition = kindOf(cell) == CellKind.Position;
    if (!isPosition && isCompared(position)) fillSlot(columnAt(position), cell);
    position = isPosition ? load<u32>(cell, CELL_HEADER) : position + 1;
  }
}

/** @inline */
function putCellKey(out: usize, number: u32, start: usize, end: usize): usize {
  if (start == end) return out;
  if (!claim(out, KEY_GROWTH * (end - start) + NUMBER_ROOM)) return 0;
  return putAuto(putBigEndian<u32>(out, number), start, end);
}

/** Under `areTexts`, JavaScript has told each cell's text. */
function putRowKey(out: usize, areTexts: bool): usize {
  for (let word = filled; word < filledEnd; word += 8)
    for (let bits = load<u64>(word); bits && out; bits &= bits - 1) {
      const number = 8 * <u32>(word - filled) + <u32>ctz(bits);
      const slot = slotOf(number);
      if (areTexts) out = putCellKey(out, number, slot.cell + CELL_HEADER, afterCell(slot.cell));
      else if (readText(slot.cell, slot.likeness, spare)) out = putCellKey(out, number, text, textEnd);
    }
  return out;
}

/** Leaves out the names of members, and each position that only follows the one before. */
function putCells(out: usize, cell: usize, end: usize): usize {
  for (let position: u32 = 0; cell < end; cell = afterCell(cell)) {
    if (kindOf(cell) != CellKind.Position) {
      out = copy(out, cell, afterCell(cell) - cell);
      position++;
    } else if (position != load<u32>(cell, CELL_HEADER))
      out = putPosition(out, (position = load<u32>(cell, CELL_HEADER)));
  }
  return out;
}

/**
 * Copies frames with their rows' keys, for as long as they fit, and returns where it stopped. A frame that is
 * doubtful comes with a key, which is the cells of its row as their texts.
 */
export function keyRows(frame: usize, end: usize, side: u32, out: usize, outEnd: usize): usize {
  for (keyedEnd = out; frame < end; frame += frameSize(frame)) {
    const value = valueOf(frame);
    const row = rowOf(frame);
    const next = frame + frameSize(frame);
    const areTexts = keyLength(frame) > 0;
    resetSpace(keyedEnd, outEnd);
    listCells(areTexts ? frame + FRAME_HEADER : row, areTexts ? value : next);
    let keyEnd = putRowKey(keyedEnd + FRAME_HEADER, areTexts);
    if (!keyEnd || !claim(keyEnd, next - value + 2)) break;
    keyEnd = put(put(keyEnd, NO_MORE_CELLS), side);
    keyedEnd = endFrame(keyedEnd, keyEnd, putCells(copy(keyEnd, value, row - value), row, next));
  }
  return frame;
}
