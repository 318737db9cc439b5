// The comparisons that a `--where` starts with, tried before a record is framed. JavaScript still sees every record
// that stays, so these need only be right where they are sure.

import { Cast, CAST_MASK, CellKind, Comparison, MAX_SHORT_NUMBER } from '../../protocol';
import { byteAt, COMMA, isDigit, MINUS, POINT, sameBytes, ZERO } from '../bytes';
import { conditionsEnd, Field, field, firstCondition } from './fields';
import { isEmpty } from './record';

const UNSURE = 0;

/** For a short number as JSON spells it, with this decimal mark and no exponent. @inline */
function compareNumber(cell: Field, mark: u32): i32 {
  const isNegative = byteAt(cell.start) == MINUS;
  const first = cell.start + <usize>isNegative;
  const end = cell.end;
  if (end - cell.start > <usize>MAX_SHORT_NUMBER || first == end) return UNSURE;
  if (byteAt(first) == ZERO && first + 1 < end && byteAt(first + 1) != mark) return UNSURE;
  let digits: i64 = 0;
  let scale: i64 = 0;
  for (let at = first; at < end; at++) {
    const byte = byteAt(at);
    if (isDigit(byte)) {
      digits = digits * 10 + (byte - ZERO);
      scale *= 10;
    } else if (byte != mark || scale || at == first || at + 1 == end) return UNSURE;
    else scale = 1;
  }
  const value = <f64>(isNegative ? -digits : digits) / <f64>max(scale, 1);
  return value < cell.number ? Comparison.Less : value > cell.number ? Comparison.Greater : Comparison.Equal;
}

/** @inline */
function outcomeOf(i: i32): i32 {
  const cell = field(i);
  if (isEmpty(i)) return Comparison.Empty;
  const length = cell.textEnd - cell.text;
  if (length) {
    if (cell.kind != CellKind.Text || (cell.cast > Cast.Text && cell.cast != Cast.String)) return UNSURE;
    return cell.end - cell.start == length && sameBytes(cell.start, cell.text, length)
      ? Comparison.Equal
      : Comparison.Less;
  }
  const hasComma = (cell.cast & CAST_MASK) == Cast.CommaNumber;
  const cast = cell.cast & CAST_MASK;
  if (cast >= Cast.String || (!hasComma && cast != Cast.PointNumber && cell.kind != CellKind.Number))
    return UNSURE;
  return compareNumber(cell, hasComma ? COMMA : POINT);
}

/** Tries the conditions in turn, as `&&` would, as far as the first that it is not sure of. @inline */
export function failsCondition(): bool {
  for (let i = firstCondition; i < conditionsEnd; i++) {
    const outcome = outcomeOf(i);
    if (!(field(i).outcomes & outcome)) return outcome != UNSURE;
  }
  return false;
}
