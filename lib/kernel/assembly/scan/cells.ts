// Objects, and rows that an operator has passed on. They arrive as cells, and are ordered by the same code as files.

import { CELL_HEADER, CELL_KIND_BITS, CellKind, FRAME_HEADER, NOTATION_SHIFT, Payload } from '../../protocol';
import { afterCell, kindOf } from '../cell';
import { frameSize, keyLength } from '../frame';
import { setNotation } from '../keys/notation';
import { claim } from '../scratch';
import { field, fieldCount } from './fields';
import {
  admits,
  beginRecord,
  beginValue,
  endRecord,
  foldsAtOnce,
  payload,
  putBytes,
  putKeys,
} from './framer';
import { failOn } from './record';
import { appliesTo, castBound, putCast } from './values';

/** For `Payload.Cells`: a cast for each position. */
let types: usize = 0;
let typeCount: u32 = 0;

export function setCellTypes(start: usize, count: u32): void {
  types = start;
  typeCount = count;
}

/** Copies a row, and gives each cell its column's type. */
function putTypedCells(out: usize, cell: usize, end: usize): usize {
  for (let position: u32 = 0, next = cell; out && cell < end; cell = next) {
    next = afterCell(cell);
    const kind = kindOf(cell);
    const word = position < typeCount ? load<i32>(types + 4 * position) : 0;
    setNotation(word >> NOTATION_SHIFT);
    if (!appliesTo(word, kind)) out = putBytes(out, cell, next);
    else if (!claim(out, castBound(next - cell, word))) return 0;
    else if (!(out = putCast(out, cell + CELL_HEADER, next, kind, word)))
      return failOn(fieldCount + position, cell + CELL_HEADER, next);
    position = kind == CellKind.Position ? load<u32>(cell, CELL_HEADER) : position + 1;
  }
  return out;
}

/** A frame's key may go on after the fields' cells. */
export function scanCells(at: usize, end: usize): usize {
  for (let next = at; at < end; at = next) {
    next = at + frameSize(at);
    beginRecord(at);
    for (let i = 0, cell = at + FRAME_HEADER; i < fieldCount; i++) {
      const header = load<u32>(cell);
      const start = cell + CELL_HEADER;
      cell = start + (header >> CELL_KIND_BITS);
      field(i).hold(header & ((1 << CELL_KIND_BITS) - 1), start, cell, false);
    }
    if (foldsAtOnce()) continue;
    const keyEnd = admits(next) ? putKeys() : 0;
    let valueEnd = beginValue(keyEnd);
    const row = at + FRAME_HEADER + keyLength(at);
    if (valueEnd && payload != Payload.None)
      valueEnd =
        payload == Payload.Cells ? putTypedCells(valueEnd, row, next) : putBytes(valueEnd, row, next);
    if (!endRecord(keyEnd, valueEnd, next)) return at;
  }
  return end;
}
