// Cells, as ../protocol/cells.ts lays them out.

import { CELL_HEADER, CELL_KIND_BITS, CellKind, POSITION_SIZE } from '../protocol';
import { zero } from './bytes';

/** @inline */
export function kindOf(cell: usize): i32 {
  return load<u32>(cell) & ((1 << CELL_KIND_BITS) - 1);
}

/** @inline */
export function afterCell(cell: usize): usize {
  return cell + CELL_HEADER + (load<u32>(cell) >> CELL_KIND_BITS);
}

/** Completes a cell whose bytes were written from `cell + CELL_HEADER` to `end`. @inline */
export function endCell(cell: usize, end: usize, kind: i32): usize {
  store<u32>(cell, ((end - cell - CELL_HEADER) << CELL_KIND_BITS) | kind);
  return end;
}

/** @inline */
export function putPosition(out: usize, position: u32): usize {
  store<u32>(out, position, CELL_HEADER);
  return endCell(out, out + CELL_HEADER + POSITION_SIZE, CellKind.Position);
}

/** Gives each of `count` positions the address of its cell, or 0. Of two cells with one position, the later counts. @inline */
export function fillSlots(slots: usize, count: u32, cell: usize, end: usize): void {
  zero(slots, slots + 4 * count);
  for (let position: u32 = 0; cell < end; cell = afterCell(cell)) {
    if (kindOf(cell) == CellKind.Position) position = load<u32>(cell, CELL_HEADER);
    else if (position < count) store<usize>(slots + 4 * position++, cell);
  }
}
