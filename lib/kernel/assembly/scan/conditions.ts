// The comparisons that a `--where` starts with, tried before a record is framed. JavaScript still sees every record
// that stays, so these need only be right where they are sure.

import { Cast, CAST_MASK, CellKind, Comparison, DecimalMark, MAX_SHORT_NUMBER } from '../../protocol';
import { byteAt, COMMA, compareBytes, isDigit, MINUS, POINT, ZERO } from '../bytes';
import { nanoseconds, readDate } from '../keys/date';
import { decimalMark } from '../keys/notation';
import { instant } from '../keys/time';
import { conditionsEnd, Field, field, firstCondition } from './fields';
import { isEmpty } from './record';

const UNSURE = 0;

/** @inline */
function compare(value: f64, constant: f64): i32 {
  return value < constant ? Comparison.Less : value > constant ? Comparison.Greater : Comparison.Equal;
}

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
  return compare(<f64>(isNegative ? -digits : digits) / <f64>max(scale, 1), cell.number);
}

/** A Date has only milliseconds, so a fraction of the constant's own second is left to JavaScript. */
function compareDate(cell: Field): i32 {
  if (cell.kind != CellKind.Text || !readDate(cell.start, cell.end)) return UNSURE;
  const outcome = compare(<f64>instant(), cell.number);
  return outcome == Comparison.Equal && nanoseconds ? UNSURE : outcome;
}

/** @inline */
function outcomeOf(i: i32): i32 {
  const cell = field(i);
  if (isEmpty(i)) return Comparison.Empty;
  if (cell.outcomes & Comparison.OfInstants) return compareDate(cell);
  const cast = cell.cast & CAST_MASK;
  const length = cell.textEnd - cell.text;
  if (length) {
    if (cell.kind != CellKind.Text || (cast > Cast.Text && cast != Cast.String)) return UNSURE;
    return compare(compareBytes(cell.start, cell.end - cell.start, cell.text, length), 0);
  }
  if (cell.kind == CellKind.Number) return cast < Cast.String ? compareNumber(cell, POINT) : UNSURE;
  const hasComma = decimalMark == DecimalMark.Comma || decimalMark == DecimalMark.LikelyComma;
  return cast == Cast.GuessedNumber ? compareNumber(cell, hasComma ? COMMA : POINT) : UNSURE;
}

/** Tries the conditions in turn, as `&&` would, as far as the first that it is not sure of. @inline */
export function failsCondition(): bool {
  for (let i = firstCondition; i < conditionsEnd; i++) {
    const outcome = outcomeOf(i);
    if (!(field(i).outcomes & outcome)) return outcome != UNSURE;
  }
  return false;
}
