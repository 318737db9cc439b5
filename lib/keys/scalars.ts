// Scalars whose byte order is their sort order.
//
//     integers   big-endian, with the sign bit flipped:   -1 → 7f ff ff ff    1 → 80 00 00 01
//     floats     the same, and a negative one has all of its bits flipped
//     bytes      00 becomes 01 01, 01 becomes 01 02, and 00 ends them:   "a\0" → 61 01 01 00

import { types } from 'node:util';
import { type ByteReader, type ByteWriter, codesOf } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import { type Codec, defineType, type Type } from './type.js';
import { NumberType } from '../kernel/protocol.js';

export const END = 0;
export const ESCAPE = 1;
const SIGN = 0x80000000;
const SIGN_64 = 1n << 63n;

export function fixedWidth(width: number): Codec<unknown>['endOf'] {
  return (_bytes, at) => at + width;
}

function endOfBytes(bytes: Buffer, at: number, mask: number): number {
  for (const near = at + 32; at < near; at++) if (bytes[at] === mask) return at + 1;
  return bytes.indexOf(mask, at) + 1;
}

function writeBytes(value: Uint8Array, out: ByteWriter): void {
  if (value.includes(END) || value.includes(ESCAPE)) {
    for (const byte of value) {
      if (byte <= ESCAPE) out.byte(ESCAPE);
      out.byte(byte <= ESCAPE ? byte + 1 : byte);
    }
  } else {
    out.append(value);
  }
  out.byte(END);
}

function unescaped(encoding: Buffer): Buffer {
  if (!encoding.includes(ESCAPE)) return encoding.subarray(0, -1);
  const content = Buffer.allocUnsafe(encoding.length);
  let length = 0;
  for (let at = 0; encoding[at] !== END; at++)
    content[length++] = encoding[at] === ESCAPE ? encoding[++at] - 1 : encoding[at];
  return content.subarray(0, length);
}

function readEncoding(input: ByteReader): Buffer {
  return input.slice(endOfBytes(input.bytes, input.at, 0) - input.at);
}

export const bytes: Type<Buffer> = defineType('bytes', {
  write(value, out) {
    if (!types.isUint8Array(value)) throw new Mismatch('a Buffer', value);
    writeBytes(value, out);
  },
  read: (input) => Buffer.from(unescaped(readEncoding(input))),
  endOf: endOfBytes,
  content: unescaped,
});

/** Past this many bytes, calls into Node find the end of a text faster than a loop does. */
const MOST_SEARCHED_HERE = 256;

/** Where the first byte lies that is END, ESCAPE or not ASCII, or else where the search gave up. */
function endOfAscii({ bytes, view, at }: ByteReader): number {
  const last = Math.min(at + MOST_SEARCHED_HERE, bytes.length - 1);
  // A byte below 2 gains its top bit when 2 is taken from it.
  for (; at + 4 <= last; at += 4) {
    const word = view.getInt32(at, true);
    if (((word - 0x02020202) | word) & 0x80808080) break;
  }
  while (at < last && bytes[at] > ESCAPE && bytes[at] < 0x80) at++;
  return at;
}

// eslint-disable-next-line no-control-regex -- END and ESCAPE
const ESCAPED_CODES = codesOf(/[\0\x01]/);

export const text: Type<string> = defineType('text', {
  write(value, out) {
    if (typeof value !== 'string') throw new Mismatch('a string', value);
    if (!out.tryShortText(value, ESCAPED_CODES)) {
      if (!value.isWellFormed()) throw new Mismatch('a string without lone surrogates', value);
      if (value.includes('\0') || value.includes('\x01')) return writeBytes(Buffer.from(value), out);
      out.utf8(value);
    }
    out.byte(END);
  },
  read(input) {
    const { bytes, at } = input;
    let end = endOfAscii(input);
    const isAscii = bytes[end] === END;
    while (bytes[end] > ESCAPE && end < at + MOST_SEARCHED_HERE) end++;
    if (bytes[end] !== END) return unescaped(readEncoding(input)).toString();
    input.at = end + 1;
    return isAscii ? input.ascii(at, end) : bytes.toString('utf8', at, end);
  },
  endOf: endOfBytes,
  content: unescaped,
});

export const boolean: Type<boolean> = defineType('boolean', {
  write(value, out) {
    if (typeof value !== 'boolean') throw new Mismatch('true or false', value);
    out.byte(Number(value));
  },
  read: (input) => input.byte() === 1,
  endOf: fixedWidth(1),
});

/** `mask` has the bits that are flipped, beside the sign's. */
function int32Codec(mask: number): Codec<number> {
  return {
    write(value, out) {
      if (!isNumberOf(NumberType.Int32, value)) throw new Mismatch('a 32-bit integer', value);
      out.uint32(value ^ SIGN ^ mask);
    },
    read: (input) => input.view.getInt32(input.advance(4)) ^ SIGN ^ mask,
    endOf: fixedWidth(4),
  };
}

export const int32: Type<number> = defineType('int32', int32Codec(0));

export const int64: Type<bigint> = defineType('int64', {
  write(value, out) {
    if (!isNumberOf(NumberType.Int64, value)) throw new Mismatch('a 64-bit bigint', value);
    const at = out.advance(8);
    out.view.setBigUint64(at, value + SIGN_64);
  },
  read: (input) => input.view.getBigUint64(input.advance(8)) - SIGN_64,
  endOf: fixedWidth(8),
});

const float = new DataView(new ArrayBuffer(8));

function writeFloat(value: number, out: ByteWriter, mask: number): void {
  float.setFloat64(0, value);
  // NaN has many encodings, and must have one place: last.
  if (Number.isNaN(value)) float.setBigUint64(0, 0x7ff8n << 48n);
  const flip = float.getInt32(0) >> 31;
  const at = out.advance(8);
  out.view.setInt32(at, float.getInt32(0) ^ (flip | SIGN) ^ mask);
  out.view.setInt32(at + 4, float.getInt32(4) ^ flip ^ mask);
}

function readFloat(input: ByteReader, mask: number): number {
  const at = input.advance(8);
  const high = input.view.getInt32(at) ^ mask;
  const flip = ~high >> 31;
  float.setInt32(0, high ^ (flip | SIGN));
  float.setInt32(4, input.view.getInt32(at + 4) ^ flip ^ mask);
  return float.getFloat64(0);
}

function float64Codec(mask: number): Codec<number> {
  return {
    write(value, out) {
      if (typeof value !== 'number') throw new Mismatch('a number', value);
      writeFloat(value, out, mask);
    },
    read: (input) => readFloat(input, mask),
    endOf: fixedWidth(8),
  };
}

export const float64: Type<number> = defineType('float64', float64Codec(0));

function dateCodec(mask: number): Codec<Date> {
  return {
    write(value, out) {
      if (!types.isDate(value) || Number.isNaN(value.getTime())) throw new Mismatch('a valid Date', value);
      writeFloat(value.getTime(), out, mask);
    },
    read: (input) => new Date(readFloat(input, mask)),
    endOf: fixedWidth(8),
  };
}

export const date: Type<Date> = defineType('date', dateCodec(0));

export const none: Type<void> = defineType<void>('none', {
  write(value) {
    if (value !== undefined && value !== null) throw new Mismatch('undefined or null', value);
  },
  read: () => undefined,
  endOf: fixedWidth(0),
});

const INVERTED: [Type<unknown>, Codec<unknown>][] = [
  [int32, int32Codec(-1)],
  [float64, float64Codec(-1)],
  [date, dateCodec(-1)],
];

/** For the commonest types: a codec of the same encoding with every bit flipped, which needs no copy to flip them in. */
export function invertedCodecOf<T>({ write, read }: Codec<T>): Codec<T> | undefined {
  return INVERTED.find(([{ codec }]) => codec.write === write && codec.read === read)?.[1] as Codec<T>;
}

/** The type of a codec's values, if they are numbers that come out of it as they went in. */
export function numberTypeOf({ write, order }: Codec<unknown>): NumberType | undefined {
  if (order) return undefined;
  if (write === float64.codec.write) return NumberType.Float64;
  if (write === int32.codec.write) return NumberType.Int32;
  return write === int64.codec.write ? NumberType.Int64 : undefined;
}

export function isNumberOf(type: NumberType, value: unknown): boolean {
  if (type === NumberType.Int64) return typeof value === 'bigint' && BigInt.asIntN(64, value) === value;
  return typeof value === 'number' && (type === NumberType.Float64 || (value | 0) === value);
}
