// Reads one value for JavaScript, as a scan would read it in a column. The text is not empty, and has no blanks around it.

import { CellKind } from '../../protocol';
import { readDate } from '../keys/date';
import { putShortestForm } from '../keys/decimal';
import { readNum } from '../keys/named';
import { setNotation } from '../keys/notation';
import { instant } from '../keys/time';
import { resetSpace } from '../scratch';
import { lookOf, traits } from './looks';

/** The space is for temporary bytes. */
export function beginSingleValue(notation: i32, space: usize, spaceEnd: usize): void {
  setNotation(notation);
  resetSpace(space, spaceEnd);
}

/** The bit of its look, and its traits. */
export function traitsOfValue(start: usize, end: usize): i32 {
  const look = lookOf(start, end);
  return (1 << look) | traits;
}

/** In whole seconds since 1970, or NaN. */
export function instantOfValue(start: usize, end: usize): f64 {
  return readDate(start, end) ? <f64>instant() : NaN;
}

/** Writes the number in its shortest form at `out`, and returns the end, or 0. */
export function putNumberOfValue(out: usize, start: usize, end: usize): usize {
  return readNum(start, end, CellKind.Text) ? putShortestForm(out) : 0;
}
