// The frames of a diff. Each key ends in a byte for its side, and the old side's comes first.

import { byteAt } from '../bytes';
import { afterCell } from '../cell';
import { valueOf } from '../frame';

let leadingCells: u32 = 0;

/** Says how many cells of a value come before its row. */
export function setLeadingCells(count: u32): void {
  leadingCells = count;
}

/** @inline */
export function rowOf(frame: usize): usize {
  let cell = valueOf(frame);
  for (let i: u32 = 0; i < leadingCells; i++) cell = afterCell(cell);
  return cell;
}

/** @inline */
export function sideOf(frame: usize): u32 {
  return byteAt(valueOf(frame) - 1);
}
