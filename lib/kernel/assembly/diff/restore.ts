// Gives a row its cells again, if it was sorted as nothing but its key: a key of `KeyType.Auto` for each column.

import { CELL_HEADER, CellKind, FRAME_HEADER, NULL_LAST, POSITION_SIZE } from '../../protocol';
import { byteAt, copy } from '../bytes';
import { endCell, putPosition } from '../cell';
import { endFrame, frameSize, keyLength, valueOf } from '../frame';
import { SHORTEST_FORM_GROWTH } from '../keys/decimal';
import { autoKeyEnd, putTextOfAuto } from '../keys/named';
import { borrow, claim, resetSpace } from '../scratch';
import { rowOf, sideOf } from './frames';

export let restoredEnd: usize = 0;

/** A byte of a number's key holds two digits. */
const DIGITS_PER_BYTE: u64 = 2;

function putCellsOfKey(out: usize, frame: usize, positions: usize): usize {
  const end = valueOf(frame) - 1;
  const digits = borrow(DIGITS_PER_BYTE * keyLength(frame));
  for (let key = frame + FRAME_HEADER, position: u32 = 0; key < end; position++, positions += 8) {
    const bound = DIGITS_PER_BYTE * (end - key) + SHORTEST_FORM_GROWTH + 2 * CELL_HEADER + POSITION_SIZE;
    if (!digits || !claim(out, bound)) return 0;
    if (position != load<u32>(positions)) out = putPosition(out, (position = load<u32>(positions)));
    const isEmpty = byteAt(key) == <u32>NULL_LAST;
    const textEnd = isEmpty ? out + CELL_HEADER : putTextOfAuto(out + CELL_HEADER, key, end, digits);
    out = endCell(out, textEnd, isEmpty ? CellKind.Missing : CellKind.Text);
    key = isEmpty ? key + 1 : autoKeyEnd;
  }
  return out;
}

/**
 * Copies frames for as long as they fit, and returns where it stopped. Those without a row get theirs. `positions`
 * has two words for each field of a key: its cell's position on each side.
 */
export function restoreRows(frame: usize, end: usize, positions: usize, out: usize, outEnd: usize): usize {
  for (restoredEnd = out; frame < end; frame += frameSize(frame)) {
    const size = frameSize(frame);
    resetSpace(restoredEnd, outEnd);
    if (!claim(restoredEnd, size)) break;
    let rowEnd = copy(restoredEnd, frame, size);
    if (rowOf(frame) == frame + size) rowEnd = putCellsOfKey(rowEnd, frame, positions + 4 * sideOf(frame));
    if (!rowEnd) break;
    restoredEnd = endFrame(restoredEnd, valueOf(restoredEnd), rowEnd);
  }
  return frame;
}
