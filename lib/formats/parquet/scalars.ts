// Each scalar type: what its values are to the kernel, and any spelling of one as the bytes that are stored.

import { isUtf8 } from 'node:buffer';
import type { ParquetType, TimeUnit } from 'hyparquet';
import { type ByteWriter, type Latin1 } from '../../base/bytes.js';
import { type Cell, CellReader } from '../../kernel/frames.js';
import type { Kernel } from '../../kernel/kernel.js';
import { Logical } from '../../kernel/parquet-protocol.js';
import type { ValueType } from '../../kernel/parquet.js';
import { CellKind, MAX_SHORT_NUMBER } from '../../kernel/protocol.js';
import { parseBinary } from '../../types/binary.js';
import { ANY, type DataType } from '../../types/data-type.js';
import { bitsOfHalf, fitsDouble, fitsFloat, fitsHalf, NOT_FINITE, unscaled } from '../../types/numbers.js';
import { parseDay, parseTime, parseTimestamp } from '../../types/time.js';
import { annotationOf, type ScalarType } from './schema.js';

/** A whole number is a bigint. */
export type Stored = bigint | number | Uint8Array;

export interface Scalar {
  /** Of its usual cells. */
  kind: CellKind;
  type: DataType;
  stored: ValueType;
  /** Nothing if the type cannot hold all of the value. */
  parse(text: Latin1): Stored | undefined;
  /** Whether a cell of another kind is one of its values too. */
  alsoTakes?(cell: Cell): boolean;
}

const PLACES: Record<TimeUnit, number> = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const WIDTHS: Partial<Record<ParquetType, number>> = {
  BOOLEAN: 1,
  INT32: 4,
  INT64: 8,
  INT96: 12,
  FLOAT: 4,
  DOUBLE: 8,
  BYTE_ARRAY: 0,
};
const MAX_PRECISION = 1000;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const ZONE = /:[\d.]+[-+Z]/;
const INTERVAL = /^P(\d{1,10})M(\d{1,10})DT(\d{1,7})\.(\d{3})S$/;

function fitting(value: bigint | number | undefined, bits: number, isSigned = true): bigint | undefined {
  if (value === undefined) return value;
  const whole = BigInt(value);
  return (isSigned ? BigInt.asIntN(bits, whole) : BigInt.asUintN(bits, whole)) === whole ? whole : undefined;
}

function textual(
  kind: 'text' | 'binary' | 'date' | 'time' | 'timestamp' | 'interval',
  stored: ValueType,
  parse: Scalar['parse'],
): Scalar {
  return { kind: CellKind.Text, type: { kind }, stored, parse };
}

function integer(width: number, claimedBits: number, isSigned: boolean): Scalar {
  const bits = Math.min(claimedBits, 8 * width);
  return {
    kind: CellKind.Number,
    type: { kind: width === 8 || (bits === 32 && !isSigned) ? 'int64' : 'int32' },
    stored: { logical: isSigned ? Logical.Integer : Logical.Unsigned, width, precision: bits },
    parse: (text) => fitting(unscaled(text, 20, 0), bits, isSigned),
  };
}

function decimal(logical: Logical, width: number, precision: number, scale: number): Scalar {
  if (!(scale >= 0 && scale <= precision && precision <= MAX_PRECISION))
    throw new Error(`there is no DECIMAL(${precision}, ${scale})`);
  const isLong = precision > MAX_SHORT_NUMBER && scale > 0;
  return {
    kind: CellKind.Number,
    type: { kind: 'decimal', precision, scale },
    stored: { logical, width, precision, places: scale },
    parse: (text) => fitting(unscaled(text, precision, scale), 8 * (width || precision)),
    alsoTakes: ({ kind, bytes }) => isLong && kind === CellKind.Text && !fitsDouble(bytes),
  };
}

/** `holds` says whether the type has a value for that double. */
function floating(stored: ValueType, holds: (value: number) => boolean): Scalar {
  return {
    kind: CellKind.Number,
    type: { kind: 'float64' },
    stored,
    parse: (text) =>
      NOT_FINITE.test(text) || (fitsDouble(text) && holds(Number(text))) ? Number(text) : undefined,
    alsoTakes: ({ bytes }) => NOT_FINITE.test(bytes),
  };
}

function parseText(text: Latin1): Stored | undefined {
  const bytes = Buffer.from(text, 'latin1');
  return isUtf8(bytes) ? bytes : undefined;
}

function time(width: number, places: number): Scalar {
  return textual('time', { logical: Logical.Time, width, places }, (text) => {
    const count = parseTime(text)! / 10 ** (PLACES.NANOS - places);
    return Number.isInteger(count) ? fitting(count, 8 * width) : undefined;
  });
}

function timestamp(stored: ValueType): Scalar {
  const unit = 10n ** BigInt(PLACES.NANOS - stored.places!);
  return textual('timestamp', stored, (text) => {
    const nanos = stored.isUtc || !ZONE.test(text) ? parseTimestamp(text) : undefined;
    return nanos !== undefined && nanos % unit === 0n ? fitting(nanos / unit, 64) : undefined;
  });
}

/** Months, days and milliseconds. */
function parseInterval(text: Latin1): Stored | undefined {
  const [, months, days, seconds, ms] = INTERVAL.exec(text) ?? [];
  const counts = [months, days, seconds + ms].map(Number);
  return counts.every((count) => count < 2 ** 32)
    ? new Uint8Array(Uint32Array.from(counts).buffer)
    : undefined;
}

function ofIntegers(element: ScalarType, width: number): Scalar {
  const annotation = annotationOf(element);
  if (annotation?.type === 'DECIMAL')
    return decimal(Logical.Decimal, width, annotation.precision, annotation.scale);
  if (annotation?.type === 'INTEGER') return integer(width, annotation.bitWidth, annotation.isSigned);
  if (annotation?.type === 'DATE' && width === 4)
    return textual('date', { logical: Logical.Date, width }, (text) => fitting(parseDay(text), 32));
  if (annotation?.type === 'TIME') return time(width, PLACES[annotation.unit]);
  if (annotation?.type !== 'TIMESTAMP' || width === 4) return integer(width, 8 * width, true);
  const { unit, isAdjustedToUTC: isUtc } = annotation;
  return timestamp({ logical: Logical.Timestamp, width, places: PLACES[unit], isUtc });
}

function ofBytes(element: ScalarType, width: number): Scalar {
  const annotation = annotationOf(element);
  const name = annotation?.type;
  if (annotation?.type === 'DECIMAL')
    return decimal(Logical.LongDecimal, width, annotation.precision, annotation.scale);
  if (width === 0 && (name === 'STRING' || name === 'ENUM'))
    return textual('text', { logical: Logical.Text, width }, parseText);
  if (width === 0 && name === 'JSON')
    return { kind: CellKind.Compound, type: ANY, stored: { logical: Logical.Json, width }, parse: parseText };
  if (width === 16 && name === 'UUID')
    return textual('text', { logical: Logical.Uuid, width }, (text) =>
      UUID.test(text) ? Buffer.from(text.replaceAll('-', ''), 'hex') : undefined,
    );
  if (width === 12 && name === 'INTERVAL')
    return textual('interval', { logical: Logical.Interval, width }, parseInterval);
  if (width === 2 && name === 'FLOAT16') return floating({ logical: Logical.Half, width }, fitsHalf);
  return textual('binary', { logical: Logical.Binary, width }, (text) => {
    const bytes = parseBinary(text);
    return width === 0 || width === bytes.length ? bytes : undefined;
  });
}

/** An annotation that is not known, or does not suit the type, is passed over. */
export function scalarOf(element: ScalarType): Scalar {
  const width = WIDTHS[element.type!] ?? element.type_length!;
  switch (element.type) {
    case 'BOOLEAN':
      return {
        ...{ kind: CellKind.Boolean, type: { kind: 'bool' }, stored: { logical: Logical.Boolean, width } },
        parse: (text) => (text === 'true' ? 1n : text === 'false' ? 0n : undefined),
      };
    case 'INT32':
    case 'INT64':
      return ofIntegers(element, width);
    case 'INT96':
      // It is never written, so no folder has one either.
      return textual('timestamp', { logical: Logical.Int96, width, isUtc: true }, () => undefined);
    case 'FLOAT':
      return floating({ logical: Logical.Float, width }, fitsFloat);
    case 'DOUBLE':
      return floating({ logical: Logical.Double, width }, () => true);
    default:
      if (element.type !== 'BYTE_ARRAY' && !(width > 0)) throw new Error('a column of fixed length has none');
      return ofBytes(element, width);
  }
}

/** Writes a value as PLAIN has it, but for a boolean, which is a byte. */
export function writePlain({ logical, width }: ValueType, value: Stored, out: ByteWriter): void {
  if (typeof value === 'object') return (width || out.uint32le(value.length), out.append(value));
  const at = out.advance(width);
  if (typeof value === 'number') {
    if (logical === Logical.Half) out.view.setUint16(at, bitsOfHalf(value), true);
    else out.view[width === 8 ? 'setFloat64' : 'setFloat32'](at, value, true);
  } else if (logical === Logical.LongDecimal) {
    out.bytes.write(
      BigInt.asUintN(8 * width, value)
        .toString(16)
        .padStart(2 * width, '0'),
      at,
      'hex',
    );
  } else if (width === 8) out.view.setBigInt64(at, value, true);
  else out.view[width === 4 ? 'setInt32' : 'setInt8'](at, Number(value), true);
}

/** The cell of one value, whose bytes have no length before them. Nothing if they are no such value. */
export function cellOfPlain(kernel: Kernel, type: ValueType, bytes: Uint8Array): Cell | undefined {
  if (type.width > 0 && bytes.length !== type.width) return undefined;
  const { heap, local } = kernel;
  const value = kernel.store(bytes);
  const out = heap.allocate(4 * bytes.length + (type.places ?? 0) + 64);
  const end = local.parquet.putCell({ ...type, width: bytes.length || 1 }, value, out.start);
  const reader = new CellReader(heap.slice(out));
  reader.end = end - out.start;
  const cell = reader.nextCell() ? reader.cell() : undefined;
  for (const region of [value, out]) heap.free(region);
  return cell;
}
