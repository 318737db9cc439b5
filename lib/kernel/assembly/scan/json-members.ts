// Takes a valid JSON object apart for JavaScript. `KeyType.Members` has the layout.

import { CELL_HEADER, CellKind, JS_VALUE, MAX_SHORT_NUMBER } from '../../protocol';
import { byteAt, char, COMMA, copy, isDigit, MINUS, peek, POINT, put, QUOTE, ZERO } from '../bytes';
import { endCell } from '../cell';
import { placesOfPlain } from '../keys/decimal';
import { borrow, claim } from '../scratch';
import {
  hasNotFinite,
  OPEN_OBJECT,
  skipColon,
  skipSpace,
  skipString,
  skipValue,
  stringEscaped,
} from './json-syntax';

/** JavaScript prints a smaller fraction with an exponent. */
const LEAST_PLAIN: f64 = 1e-6;
const NUMBER_CELL_SIZE = CELL_HEADER + 9;

/** The value of a number that is just as JavaScript prints it, and short enough to be sure of that. Otherwise NaN. @inline */
function shortestNumber(start: usize, end: usize): f64 {
  const places = end - start > <usize>MAX_SHORT_NUMBER ? -1 : placesOfPlain(start, end);
  if (places < 0 || (places && byteAt(end - 1) == ZERO)) return NaN;
  const isNegative = byteAt(start) == MINUS;
  let digits: i64 = 0;
  for (let at = start + <usize>isNegative; at < end; at++)
    if (byteAt(at) != POINT) digits = digits * 10 + (byteAt(at) - ZERO);
  let scale: i64 = 1;
  for (let i = 0; i < places; i++) scale *= 10;
  const size = <f64>digits / <f64>scale;
  return size < LEAST_PLAIN && (isNegative || places) ? NaN : isNegative ? -size : size;
}

/** @inline */
function putMember(cell: usize, start: usize, end: usize): usize {
  const text = cell + CELL_HEADER;
  const lead = byteAt(start);
  if (lead == QUOTE && !stringEscaped)
    return endCell(cell, copy(text, start + 1, end - start - 2), CellKind.Text);
  if (lead == char('n')) return endCell(cell, text, CellKind.Missing);
  const number = lead == MINUS || isDigit(lead) ? shortestNumber(start, end) : NaN;
  if (number == number) {
    store<f64>(put(text, JS_VALUE), number);
    return endCell(cell, cell + NUMBER_CELL_SIZE, CellKind.Number);
  }
  const isBoolean = lead == char('t') || lead == char('f');
  return endCell(cell, copy(text, start, end - start), isBoolean ? CellKind.Boolean : CellKind.Compound);
}

/** Returns the cell's end; `cell` itself if the record must stay text; or 0 if there is no room. */
export function putMembersCell(cell: usize, at: usize, end: usize): usize {
  at = skipSpace(at, end);
  if (byteAt(at) != OPEN_OBJECT) return cell;
  const names = borrow(end - at);
  if (!names) return 0;
  const cells = cell + CELL_HEADER + 4;
  let namesEnd = names;
  let out = cells;
  for (at = skipSpace(at + 1, end); peek(at, end) == QUOTE; at = skipSpace(skipSpace(at, end) + 1, end)) {
    const nameEnd = skipString(at, end);
    // JavaScript puts a name that is a number first, so the order of such members must be kept apart.
    if (stringEscaped || isDigit(byteAt(at + 1))) return cell;
    namesEnd = put(copy(namesEnd, at, nameEnd - at), COMMA);
    const value = skipColon(nameEnd, end);
    at = inline.always(skipValue(value, end, 1));
    if (hasNotFinite) return cell;
    if (!claim(out, at - value + NUMBER_CELL_SIZE)) return 0;
    out = putMember(out, value, at);
  }
  const namesLength = max(namesEnd, names + 1) - names - 1;
  if (!claim(out, namesLength)) return 0;
  store<u32>(cell, out - cells, CELL_HEADER);
  return endCell(cell, copy(out, names, namesLength), CellKind.Compound);
}
