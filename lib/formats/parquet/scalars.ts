// Each scalar type as a cell, and back. A cell has all of the value, so a copy through cells changes none.

import { isUtf8 } from 'node:buffer';
import type { TimeUnit } from 'hyparquet';
import { type ByteWriter, decodeLatin1, type Latin1, viewOf } from '../../base/bytes.js';
import type { Cell, CellReader } from '../../kernel/frames.js';
import { CellKind, MAX_SHORT_NUMBER } from '../../kernel/protocol.js';
import { valueOfCell } from '../../types/cells.js';
import { ANY, type DataType } from '../../types/data-type.js';
import { isJson } from '../../types/json.js';
import {
  fitsDouble,
  fitsHalf,
  NOT_FINITE,
  shortestFloat,
  formatDecimal,
  unscaled,
} from '../../types/numbers.js';
import {
  NANOS_PER_DAY,
  parseDay,
  parseTime,
  parseTimestamp,
  formatDay,
  formatTime,
  formatTimestamp,
} from '../../types/time.js';
import { reader } from './library.js';
import { annotationOf, type ScalarType } from './schema.js';

export interface Scalar {
  /** Of its usual cells. */
  kind: CellKind;
  type: DataType;
  /** Writes a value as the reader gives it, and says what kind of cell that is. */
  format(stored: never, out: ByteWriter): CellKind | void;
  /** Gives the value as the writer takes it, or nothing if the type cannot hold all of it. */
  parse(text: Latin1): unknown;
  /** As `parse`, for a cell of its usual kind, without a string. It gives nothing for any that is not plain. */
  parsePlain?(cell: CellReader): unknown;
  /** Whether a cell of another kind is one of its values too. */
  alsoTakes?(cell: Cell): boolean;
}

const NANOS_PER: Record<TimeUnit, number> = { MILLIS: 1e6, MICROS: 1e3, NANOS: 1 };
const JULIAN_1970 = 2_440_588n;
const [POINT, ZERO] = Buffer.from('.0');
const MAX_PRECISION = 1000;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const INTERVAL = /^P(\d{1,10})M(\d{1,10})DT(\d{1,7})\.(\d{3})S$/;

/* eslint-disable no-control-regex -- these are bytes */
const NOT_ASCII = /[^\0-\x7f]/;
const NEEDS_ESCAPES = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f]|\\x/;
/* eslint-enable no-control-regex */

function bytesOf(text: Latin1): Buffer {
  return Buffer.from(text, 'latin1');
}

function latin1Of(bytes: Uint8Array): Latin1 {
  return decodeLatin1(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), 0, bytes.length);
}

function fitting(value: bigint | undefined, bits: number, isSigned = true): bigint | undefined {
  if (value === undefined) return value;
  return (isSigned ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value)) === value ? value : undefined;
}

function writeInteger(value: number | bigint, out: ByteWriter): void {
  const number = Number(value);
  if (!Number.isSafeInteger(number)) return out.utf8(String(value));
  if (number < 0) out.utf8('-');
  out.wholeNumber(Math.abs(number));
}

/** Printing a double is slow, and most have only a few decimals. Those have no shorter spelling. */
function tryFewDecimals(value: number, out: ByteWriter): boolean {
  let scaled = Math.round(Math.abs(value) * 1e4);
  if (scaled >= 1e15 || scaled / 1e4 !== Math.abs(value)) return false;
  if (value < 0) out.utf8('-');
  out.wholeNumber(Math.floor(scaled / 1e4));
  scaled = (scaled % 1e4) | 0;
  if (scaled > 0) out.byte(POINT);
  for (; scaled > 0; scaled = (scaled % 1000) * 10) out.byte(ZERO + ((scaled / 1000) | 0));
  return true;
}

/** A double holds any such number, unless it has an exponent. */
function shortNumberIn(cell: CellReader): number {
  const isShort = cell.cellEnd - cell.cellStart <= MAX_SHORT_NUMBER;
  const value = isShort ? (valueOfCell(cell) as number) : NaN;
  return Math.abs(value) > 1e-15 && Math.abs(value) < 1e15 ? value : NaN;
}

function textual(
  kind: 'text' | 'binary' | 'date' | 'time' | 'timestamp' | 'interval',
): Pick<Scalar, 'kind' | 'type'> {
  return { kind: CellKind.Text, type: { kind } };
}

function integer(isLong: boolean, bits: number, isSigned: boolean): Scalar {
  const least = isSigned ? -(2 ** (bits - 1)) : 0;
  const unsigned = (value: number | bigint): number | bigint =>
    typeof value === 'number' ? value >>> 0 : BigInt.asUintN(64, value);
  return {
    kind: CellKind.Number,
    type: { kind: isLong || (bits === 32 && !isSigned) ? 'int64' : 'int32' },
    format: isSigned ? writeInteger : (value, out) => writeInteger(unsigned(value), out),
    parse(text) {
      const value = fitting(unscaled(text, 20, 0), bits, isSigned);
      return isLong || value === undefined ? value : Number(value);
    },
    parsePlain(cell) {
      const value = shortNumberIn(cell);
      if (!(Number.isInteger(value) && value >= least && value < least + 2 ** bits)) return undefined;
      return isLong ? BigInt(value) : value;
    },
  };
}

function decimal(precision: number, scale: number): Scalar {
  if (!(scale >= 0 && scale <= precision && precision <= MAX_PRECISION))
    throw new Error(`there is no DECIMAL(${precision}, ${scale})`);
  const isLong = precision > MAX_SHORT_NUMBER && scale > 0;
  return {
    kind: CellKind.Number,
    type: { kind: 'decimal', precision, scale },
    format(stored: number | bigint | Uint8Array, out) {
      const value =
        typeof stored === 'object'
          ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${Buffer.from(stored).toString('hex')}`))
          : stored;
      if (scale === 0) writeInteger(value, out);
      else out.utf8(formatDecimal(value, scale));
    },
    parse: (text) => unscaled(text, precision, scale),
    alsoTakes: ({ kind, bytes }) => isLong && kind === CellKind.Text && !fitsDouble(bytes),
  };
}

/** `read` gives the double that is formatted, and `holds` says whether the type has one. */
function floating(read: (stored: never) => number, holds: (value: number) => boolean): Scalar {
  return {
    kind: CellKind.Number,
    type: { kind: 'float64' },
    format(stored, out) {
      const value = read(stored);
      if (Object.is(value, -0)) out.utf8('-0');
      else if (!tryFewDecimals(value, out)) out.utf8(String(value));
      return Number.isFinite(value) ? CellKind.Number : CellKind.Text;
    },
    parse: (text) =>
      NOT_FINITE.test(text) || (fitsDouble(text) && holds(Number(text))) ? Number(text) : undefined,
    parsePlain(cell) {
      const value = shortNumberIn(cell);
      return value && holds(value) ? value : undefined;
    },
    alsoTakes: ({ bytes }) => NOT_FINITE.test(bytes),
  };
}

/** A text that is not UTF-8. */
export class BadText extends Error {}

const string: Scalar = {
  ...textual('text'),
  format(bytes: Uint8Array, out) {
    const { length } = bytes;
    const start = out.advance(length);
    const target = out.bytes;
    let bits = 0;
    for (let i = 0; i < length; i++) bits |= target[start + i] = bytes[i];
    if (bits > 0x7f && !isUtf8(bytes)) throw new BadText();
  },
  parsePlain({ bytes, cellStart, cellEnd }) {
    let bits = 0;
    for (let at = cellStart; at < cellEnd; at++) bits |= bytes[at];
    const text = new Uint8Array(bytes.buffer, bytes.byteOffset + cellStart, cellEnd - cellStart);
    return bits < 0x80 || isUtf8(text) ? text : undefined;
  },
  parse(text) {
    const bytes = bytesOf(text);
    return !NOT_ASCII.test(text) || isUtf8(bytes) ? bytes : undefined;
  },
};

const json: Scalar = {
  kind: CellKind.Compound,
  type: ANY,
  format(bytes: Uint8Array, out) {
    const text = latin1Of(bytes);
    if (!isUtf8(bytes) || !isJson(text)) return (string.format(bytes as never, out), CellKind.Text);
    // A cell of JSON has no white space around it, and is written on one line.
    out.append(bytesOf(text.trim().replace(/[\r\n]/g, ' ')));
    return CellKind.Compound;
  },
  parse: string.parse,
};

/** Many writers store text without saying so. Other bytes are escaped as `\xFF`. */
function binary(length: number | undefined): Scalar {
  const escape = (byte: string): string => `\\x${bytesOf(byte).toString('hex').toUpperCase()}`;
  const unescape = (escaped: string): string => String.fromCharCode(parseInt(escaped.slice(2), 16));
  return {
    ...textual('binary'),
    format(bytes: Uint8Array, out) {
      const text = latin1Of(bytes);
      if (!NEEDS_ESCAPES.test(text) && (!NOT_ASCII.test(text) || isUtf8(bytes))) out.append(bytes);
      else out.utf8(text.replace(/[^ -[\]-~]/g, escape));
    },
    parse(text) {
      const bytes = bytesOf(text.replace(/\\x[\dA-F]{2}/g, unescape));
      return (length ?? bytes.length) === bytes.length ? bytes : undefined;
    },
  };
}

const boolean: Scalar = {
  kind: CellKind.Boolean,
  type: { kind: 'bool' },
  format: (value: boolean, out) => out.utf8(value ? 'true' : 'false'),
  parse: (text) => (text === 'true' ? true : text === 'false' ? false : undefined),
};

const date: Scalar = {
  ...textual('date'),
  format: (days: number, out) => out.utf8(formatDay(days)),
  parse(text) {
    const days = parseDay(text);
    return days === (days! | 0) ? days : undefined;
  },
};

function time(unit: number, isLong: boolean): Scalar {
  return {
    ...textual('time'),
    format(count: number | bigint, out) {
      const nanos = Number(count) * unit;
      if (nanos < 0 || nanos > Number(NANOS_PER_DAY)) throw new Error('a time of day is out of range');
      out.utf8(formatTime(nanos));
    },
    parse(text) {
      const count = parseTime(text)! / unit;
      return Number.isInteger(count) ? (isLong ? BigInt(count) : count) : undefined;
    },
  };
}

function timestamp(unit: number, zone: string): Scalar {
  const divisor = BigInt(unit);
  const perDay = NANOS_PER_DAY / divisor;
  return {
    ...textual('timestamp'),
    format: (count: bigint, out) => out.utf8(formatTimestamp(count, unit, perDay) + zone),
    parse(text) {
      const nanos = parseTimestamp(text);
      return nanos !== undefined && nanos % divisor === 0n ? fitting(nanos / divisor, 64) : undefined;
    },
  };
}

/** The reader gives a Julian day above 64 bits of nanoseconds. */
const int96: Scalar = {
  ...timestamp(1, 'Z'),
  format(stored: bigint, out) {
    const nanos = ((stored >> 64n) - JULIAN_1970) * NANOS_PER_DAY + BigInt.asIntN(64, stored);
    out.utf8(`${formatTimestamp(nanos, 1, NANOS_PER_DAY)}Z`);
  },
};

const uuid: Scalar = {
  ...textual('text'),
  format(bytes: Uint8Array, out) {
    const hex = Buffer.from(bytes).toString('hex');
    out.utf8(hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'));
  },
  parse: (text) => (UUID.test(text) ? Buffer.from(text.replaceAll('-', ''), 'hex') : undefined),
};

/** Months, days and milliseconds. */
const interval: Scalar = {
  ...textual('interval'),
  format(bytes: Uint8Array, out) {
    const [months, days, ms] = [0, 4, 8].map((at) => viewOf(bytes).getUint32(at, true));
    out.utf8(`P${months}M${days}DT${formatDecimal(ms, 3)}S`);
  },
  parse(text) {
    const [, months, days, seconds, ms] = INTERVAL.exec(text) ?? [];
    const counts = [months, days, seconds + ms].map(Number);
    if (!counts.every((count) => count < 2 ** 32)) return undefined;
    const bytes = Buffer.alloc(12);
    counts.forEach((count, i) => bytes.writeUInt32LE(count, 4 * i));
    return bytes;
  },
};

function ofIntegers(element: ScalarType): Scalar {
  const annotation = annotationOf(element);
  const isLong = element.type === 'INT64';
  if (annotation?.type === 'INTEGER') return integer(isLong, annotation.bitWidth, annotation.isSigned);
  if (annotation?.type === 'DATE' && !isLong) return date;
  if (annotation?.type === 'TIME') return time(NANOS_PER[annotation.unit], isLong);
  if (annotation?.type === 'TIMESTAMP' && isLong)
    return timestamp(NANOS_PER[annotation.unit], annotation.isAdjustedToUTC ? 'Z' : '');
  return integer(isLong, isLong ? 64 : 32, true);
}

function ofBytes(element: ScalarType): Scalar {
  const annotation = annotationOf(element)?.type;
  const length = element.type === 'BYTE_ARRAY' ? undefined : element.type_length;
  if (length === undefined && (annotation === 'STRING' || annotation === 'ENUM')) return string;
  if (length === undefined && annotation === 'JSON') return json;
  if (length === 16 && annotation === 'UUID') return uuid;
  if (length === 12 && annotation === 'INTERVAL') return interval;
  if (length === 2 && annotation === 'FLOAT16')
    return floating(
      (stored) => (typeof stored === 'number' ? stored : reader.parseFloat16(stored)!),
      fitsHalf,
    );
  return binary(length);
}

/** An annotation that is not known, or does not suit the type, is passed over. */
export function scalarOf(element: ScalarType): Scalar {
  const annotation = annotationOf(element);
  if (annotation?.type === 'DECIMAL') return decimal(annotation.precision, annotation.scale);
  switch (element.type) {
    case 'BOOLEAN':
      return boolean;
    case 'INT32':
    case 'INT64':
      return ofIntegers(element);
    case 'INT96':
      return int96;
    case 'FLOAT':
      return floating(shortestFloat, (value) =>
        [Math.fround(value), shortestFloat(Math.fround(value))].includes(value),
      );
    case 'DOUBLE':
      return floating(Number, () => true);
    default:
      return ofBytes(element);
  }
}
