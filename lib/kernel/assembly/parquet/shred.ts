// The cells of one column as levels and PLAIN values. What it takes would not change a type that was chosen by the
// values, so it takes only plain spellings.

import { LINK_SIZE, Logical, Takes } from '../../parquet-protocol';
import { CELL_HEADER, CellKind, MAX_SHORT_NUMBER, Problem } from '../../protocol';
import {
  BACKSLASH,
  byteAt,
  char,
  copy,
  find,
  isDigit,
  isUtf8,
  MINUS,
  POINT,
  put,
  QUOTE,
  sameBytes,
  ZERO,
  zero,
} from '../bytes';
import { afterCell, kindOf } from '../cell';
import { frameSize, valueOf } from '../frame';
import { parseDouble, putDouble, shortestFloat } from '../host';
import { SECONDS_IN_DAY } from '../keys/calendar';
import { ISO_DAY, ISO_ZONE, isoDays, isoForm, isoNanoseconds, isoSeconds, readIso } from '../keys/iso-date';
import { putUnescapedString } from '../scan/json-syntax';
import { isUtc, logical, places, powerOfTen, width } from './value-type';

/** An i64 holds any number with this many. */
const MAX_DIGITS = 18;

/** This many days around 1970 lie within the whole years that 64 bits of nanoseconds reach. */
const NANOSECOND_DAYS = 106_000;

export let shreddedCount: u32 = 0;

/** The number that was read last is `units` × 10^-`unitPlaces`. */
let units: i64 = 0;
let unitPlaces = 0;
let digitCount = 0;

/**
 * Links the cells of each position that are not missing, so that a column costs what it holds. `lists` has two words for
 * each position, its first link and its last. Each frame's value has `leading` cells before the row's own.
 */
export function linkCells(
  at: usize,
  end: usize,
  leading: u32,
  lists: usize,
  positions: u32,
  link: usize,
): void {
  zero(lists, lists + 8 * positions);
  for (let row: u32 = 0, next = at; at < end; at = next, row++) {
    next = at + frameSize(at);
    let cell = valueOf(at);
    for (let i: u32 = 0; i < leading; i++) cell = afterCell(cell);
    for (let position: u32 = 0; cell < next; cell = afterCell(cell), position++) {
      const kind = kindOf(cell);
      if (kind == CellKind.Position) position = load<u32>(cell, CELL_HEADER) - 1;
      else if (kind != CellKind.Missing && position < positions) {
        const list = lists + 8 * position;
        let last = load<usize>(list, 4);
        // Of two members with one name, the last counts.
        if (!last || load<u32>(last) != row) {
          store<usize>(last ? last + 8 : list, link);
          store<usize>(list, (last = link), 4);
          store<u32>(last, row);
          store<usize>(last, 0, 8);
          link += LINK_SIZE;
        }
        store<usize>(last, cell, 4);
      }
    }
  }
}

/** For a number of JSON without an exponent. @inline */
function readPlainNumber(at: usize, end: usize): bool {
  const isNegative = byteAt(at) == MINUS;
  let value: i64 = 0;
  let point: usize = 0;
  at += <usize>isNegative;
  const length = <i32>(end - at);
  for (; at < end; at++) {
    const digit = byteAt(at) - ZERO;
    if (digit < 10) value = 10 * value + digit;
    else if (byteAt(at) == POINT) point = at;
    else return false;
  }
  units = isNegative ? -value : value;
  unitPlaces = point ? <i32>(end - point - 1) : 0;
  digitCount = length - <i32>(point != 0);
  return length > 0;
}

/** @inline */
function putWhole(out: usize, value: i64): usize {
  store<i64>(out, value);
  return out + width;
}

/** `precision` counts the bits of an integer, or the digits of a decimal. @inline */
function putExact(out: usize, start: usize, end: usize, precision: i32): usize {
  if (!readPlainNumber(start, end) || unitPlaces > places) return 0;
  const digits = digitCount + places - unitPlaces;
  // One more digit wraps around at most once, which changes the sign.
  if (digits > MAX_DIGITS && (digits > MAX_DIGITS + 1 || places > 0 || units < 0 != (byteAt(start) == MINUS)))
    return 0;
  if (logical == Logical.Integer) return units >> (precision - 1) == units >> 63 ? putWhole(out, units) : 0;
  if (logical == Logical.Unsigned)
    return units >= 0 && 64 - clz(units) <= precision ? putWhole(out, units) : 0;
  if (digits > precision) return 0;
  const value = units * powerOfTen(places - unitPlaces);
  if (logical == Logical.Decimal) return putWhole(out, value);
  for (let i: u32 = 0; i < width; i++) put(out + width - 1 - i, <u32>(value >> min<u32>(8 * i, 63)));
  return out + width;
}

/** NaN unless the text is sure to come back from its double. `out` has room for a spelling of that. @inline */
function doubleOf(out: usize, start: usize, end: usize): f64 {
  if (readPlainNumber(start, end) && digitCount <= MAX_SHORT_NUMBER)
    return copysign(<f64>units / <f64>powerOfTen(unitPlaces), byteAt(start) == MINUS ? -1 : 1);
  const value = parseDouble(start, end);
  return putDouble(out, value) - out == end - start && sameBytes(out, start, end - start) ? value : NaN;
}

/** @inline */
function putFloating(out: usize, value: f64): usize {
  if (logical == Logical.Double) store<f64>(out, value);
  else if (shortestFloat(<f32>value) == value) store<f32>(out, <f32>value);
  else return 0;
  return isNaN(value) ? 0 : out + width;
}

function putMoment(out: usize, start: usize, end: usize): usize {
  if (!readIso(start, end)) return 0;
  if (logical == Logical.Date) return isoForm == ISO_DAY ? putWhole(out, isoDays) : 0;
  const unit = <i32>powerOfTen(9 - places);
  if (((isoForm & ISO_ZONE) != 0) != isUtc || isoNanoseconds % unit) return 0;
  if (unit == 1 && abs(isoDays) > NANOSECOND_DAYS) return 0;
  const seconds = <i64>isoDays * SECONDS_IN_DAY + isoSeconds;
  return putWhole(out, seconds * powerOfTen(places) + isoNanoseconds / unit);
}

/** @inline */
function putByteArray(out: usize, start: usize, end: usize): usize {
  store<u32>(out, end - start);
  return copy(out + 4, start, end - start);
}

/** Returns the value's end, or 0 if it is left to JavaScript. @inline */
function putValue(out: usize, kind: i32, start: usize, end: usize, precision: i32, takes: i32): usize {
  if (logical == Logical.Text) {
    const fits = kind == CellKind.Text || (kind < CellKind.Compound && (takes & Takes.AnyScalar) != 0);
    return fits && isUtf8(start, end) ? putByteArray(out, start, end) : 0;
  }
  if (kind == CellKind.Number) {
    if (logical >= Logical.Integer && logical <= Logical.LongDecimal)
      return putExact(out, start, end, precision);
    return logical == Logical.Double || logical == Logical.Float
      ? putFloating(out, doubleOf(out, start, end))
      : 0;
  }
  if (kind == CellKind.Boolean)
    return logical == Logical.Boolean ? put(out, <u32>(byteAt(start) == char('t'))) : 0;
  if (kind != CellKind.Text) return 0;
  if (logical == Logical.Date || logical == Logical.Timestamp) return putMoment(out, start, end);
  const isVerbatim = logical == Logical.Binary && !width && find(start, end, BACKSLASH) == end;
  return isVerbatim ? putByteArray(out, start, end) : 0;
}

/** A member of JSON is a `Compound` whatever its value, which starts with this byte. @inline */
function kindOfJson(lead: u32): i32 {
  if (lead == QUOTE) return CellKind.Text;
  if (lead == MINUS || isDigit(lead)) return CellKind.Number;
  if (lead == char('t') || lead == char('f')) return CellKind.Boolean;
  return lead == char('n') ? CellKind.Missing : CellKind.Compound;
}

/** Writes the values of a list of cells, and a level for each row. Returns their end, or 0 if it leaves the column. */
export function shredColumn(
  link: usize,
  precision: i32,
  takes: i32,
  levels: usize,
  rows: u32,
  out: usize,
  outEnd: usize,
): usize {
  let count: u32 = 0;
  zero(levels, levels + rows);
  for (; link; link = load<usize>(link, 8)) {
    const cell = load<usize>(link, 4);
    let kind = kindOf(cell);
    let start = cell + CELL_HEADER;
    let end = afterCell(cell);
    if (kind == CellKind.Original) {
      const isCast = byteAt(start++) == Problem.None;
      kind = isCast ? kindOf(start) : CellKind.Text;
      if (isCast && takes & Takes.Originals) {
        start = afterCell(start);
        if (kind == CellKind.Missing) kind = CellKind.Text;
      } else if (isCast) {
        end = afterCell(start);
        start += CELL_HEADER;
        if (kind == CellKind.Missing) continue;
      }
    }
    if (kind == CellKind.Compound && logical != Logical.Json && start < end) {
      if ((kind = kindOfJson(byteAt(start))) == CellKind.Missing) continue;
      if (kind == CellKind.Text && find(++start, --end, BACKSLASH) < end) {
        // The text waits where its value will lie.
        if (logical != Logical.Text || <u64>out + (end - start) + 64 > <u64>outEnd) return 0;
        end = putUnescapedString(out + 4, start, end);
        start = out + 4;
      }
    }
    if (takes == Takes.Nothing || <u64>out + (end - start) + width + 32 > <u64>outEnd) return 0;
    if (!(out = putValue(out, kind, start, end, precision, takes))) return 0;
    put(levels + load<u32>(link), 1);
    count++;
  }
  shreddedCount = count;
  return out;
}
