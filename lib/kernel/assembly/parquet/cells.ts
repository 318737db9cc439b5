// A PLAIN value as a cell. A cell has all of the value, so a copy through cells changes none.

import { Fault, Logical } from '../../parquet-protocol';
import { CELL_HEADER, CellKind } from '../../protocol';
import {
  BACKSLASH,
  byteAt,
  char,
  COLON,
  copy,
  CR,
  isUtf8,
  LF,
  MINUS,
  peek,
  put,
  putPadded,
  putWord,
  SPACE,
  TAB,
} from '../bytes';
import { endCell } from '../cell';
import { shortestFloat } from '../host';
import { CYCLE_DAYS, CYCLE_YEARS, daysBefore, monthOf, SECONDS_IN_DAY, yearOf } from '../keys/calendar';
import { putFraction, putYear } from '../keys/time';
import { clearNotFinite, hasNotFinite, skipSpace, skipValue } from '../scan/json-syntax';
import { halfAt, putFloating, putLongScaled, putScaled, putUnsigned } from './numbers';
import { isUtc, logical, places, powerOfTen, refuse, width } from './value-type';

const JULIAN_1970: i64 = 2_440_588;
const NANOSECOND_PLACES = 9;
const DELETE: u32 = 0x7f;

/** Dividing takes the square of the length, and no precision that is taken needs more. */
const MAX_DECIMAL_SIZE: usize = 512;

/** No cell is longer, nor its temporary bytes. @inline */
export function cellBound(length: usize): u64 {
  return <u64>length * (logical == Logical.Text || logical == Logical.Json ? 1 : 4) + places + 64;
}

/** @inline */
function floorDivided(value: i64, divisor: i64): i64 {
  return value / divisor - <i64>(value % divisor < 0);
}

function putDay(out: usize, days: i64): usize {
  const cycles = floorDivided(days, CYCLE_DAYS);
  const day = <i32>(days - cycles * CYCLE_DAYS);
  const year = yearOf(day);
  const month = monthOf(day, year);
  out = put(putYear(out, year + <i32>cycles * CYCLE_YEARS), MINUS);
  return putPadded(put(putPadded(out, month, 2), MINUS), day - daysBefore(year, month) + 1, 2);
}

/** `count` is in units with that many places, since midnight. */
function putClock(out: usize, count: i64, digits: i32): usize {
  const perSecond = powerOfTen(digits);
  if (<u64>count > <u64>(SECONDS_IN_DAY * perSecond)) return refuse(Fault.BadValue);
  const seconds = <i32>(count / perSecond);
  out = put(putPadded(put(putPadded(out, seconds / 3600, 2), COLON), (seconds / 60) % 60, 2), COLON);
  const fraction = (count - seconds * perSecond) * powerOfTen(NANOSECOND_PLACES - digits);
  return putFraction(putPadded(out, seconds % 60, 2), <i32>fraction);
}

function putTimestamp(out: usize, firstDay: i64, count: i64, digits: i32): usize {
  const perDay = SECONDS_IN_DAY * powerOfTen(digits);
  const days = floorDivided(count, perDay);
  out = putClock(put(putDay(out, firstDay + days), char('T')), count - days * perDay, digits);
  return isUtc ? put(out, char('Z')) : out;
}

function putHex(out: usize, byte: u32, digits: string): usize {
  return put(put(out, digits.charCodeAt(byte >> 4)), digits.charCodeAt(byte & 15));
}

function isReadable(start: usize, end: usize): bool {
  for (let at = start; at < end; at++) {
    const byte = byteAt(at);
    if (byte < SPACE ? byte != TAB && byte != LF && byte != CR : byte == DELETE) return false;
    if (byte == BACKSLASH && peek(at + 1, end) == char('x')) return false;
  }
  return isUtf8(start, end);
}

/** As `writeBinary` in types/binary.ts. */
function putBinary(out: usize, at: usize, end: usize): usize {
  if (isReadable(at, end)) return copy(out, at, end - at);
  for (; at < end; at++) {
    const byte = byteAt(at);
    const isPlain = byte >= SPACE && byte < DELETE && byte != BACKSLASH;
    out = isPlain ? put(out, byte) : putHex(putWord(out, '\\x'), byte, '0123456789ABCDEF');
  }
  return out;
}

function putUuid(out: usize, at: usize): usize {
  for (let i = 0; i < 16; i++) {
    if (i >= 4 && i <= 10 && i % 2 == 0) out = put(out, MINUS);
    out = putHex(out, byteAt(at + i), '0123456789abcdef');
  }
  return out;
}

/** Months, days and milliseconds. */
function putInterval(out: usize, at: usize): usize {
  out = put(putUnsigned(put(out, char('P')), load<u32>(at)), char('M'));
  out = putWord(putUnsigned(out, load<u32>(at, 4)), 'DT');
  return put(putScaled(out, load<u32>(at, 8), 3), char('S'));
}

/** @inline */
function putText(cell: usize, at: usize, end: usize): usize {
  if (!isUtf8(at, end)) return refuse(Fault.BadText);
  return endCell(cell, copy(cell + CELL_HEADER, at, end - at), CellKind.Text);
}

/** A cell of JSON has no white space around it, and is on one line. What is no JSON is text. */
function putJson(cell: usize, start: usize, end: usize): usize {
  let at = skipSpace(start, end);
  clearNotFinite();
  const stop = skipValue(at, end, 0);
  if (!stop || hasNotFinite || skipSpace(stop, end) < end || !isUtf8(at, stop))
    return putText(cell, start, end);
  let out = cell + CELL_HEADER;
  for (; at < stop; at++) out = put(out, byteAt(at) == LF || byteAt(at) == CR ? SPACE : byteAt(at));
  return endCell(cell, out, CellKind.Compound);
}

/** JSON has no number for NaN and Infinity, so those are text. @inline */
function putFloatingCell(cell: usize, value: f64): usize {
  return endCell(
    cell,
    putFloating(cell + CELL_HEADER, value),
    isFinite(value) ? CellKind.Number : CellKind.Text,
  );
}

/** @inline */
function integerAt(at: usize): i64 {
  return width == 8 ? load<i64>(at) : load<i32>(at);
}

/** For the types whose cells are text. Returns the end of that, or 0. */
function putSpelling(out: usize, at: usize, end: usize): usize {
  switch (logical) {
    case Logical.Date:
      return putDay(out, load<i32>(at));
    case Logical.Time:
      return putClock(out, integerAt(at), places);
    case Logical.Timestamp:
      return putTimestamp(out, 0, load<i64>(at), places);
    case Logical.Int96:
      return putTimestamp(out, load<i32>(at, 8) - JULIAN_1970, load<i64>(at), NANOSECOND_PLACES);
    case Logical.Uuid:
      return putUuid(out, at);
    case Logical.Interval:
      return putInterval(out, at);
    default:
      return putBinary(out, at, end);
  }
}

/** The value lies from `at` to `end`, with any length before it. Returns the cell's end or, having refused, 0. */
export function putCell(cell: usize, at: usize, end: usize): usize {
  const out = cell + CELL_HEADER;
  if (!width) at += 4;
  switch (logical) {
    case Logical.Boolean:
      return endCell(cell, putWord(out, byteAt(at) ? 'true' : 'false'), CellKind.Boolean);
    case Logical.Integer:
    case Logical.Decimal:
      return endCell(cell, putScaled(out, integerAt(at), places), CellKind.Number);
    case Logical.Unsigned:
      return endCell(cell, putUnsigned(out, width == 8 ? load<u64>(at) : load<u32>(at)), CellKind.Number);
    case Logical.LongDecimal: {
      if (end - at > MAX_DECIMAL_SIZE) return refuse(Fault.BadValue);
      const work = cell + <usize>cellBound(end - at) - (end - at);
      return endCell(cell, putLongScaled(out, at, end - at, places, work), CellKind.Number);
    }
    case Logical.Double:
      return putFloatingCell(cell, load<f64>(at));
    case Logical.Float:
      return putFloatingCell(cell, shortestFloat(load<f32>(at)));
    case Logical.Half:
      return putFloatingCell(cell, halfAt(at));
    case Logical.Text:
      return putText(cell, at, end);
    case Logical.Json:
      return putJson(cell, at, end);
    default: {
      const textEnd = putSpelling(out, at, end);
      return textEnd ? endCell(cell, textEnd, CellKind.Text) : 0;
    }
  }
}
