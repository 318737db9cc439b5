// Hadoop's own Writables. Every export is one, and is public.

import { isUtf8 } from 'node:buffer';
import { types } from 'node:util';
import { inputError, Mismatch } from '../../base/errors.js';
import { boolean, bytes, float64, int32, int64, none, text } from '../scalars.js';
import type { Codec } from '../type.js';
import { defineWritable, type WritableType } from './define.js';
import {
  hashSignedBytes,
  hashText,
  readContent,
  readTextBytes,
  readVInt,
  readVLong,
  writeTextBytes,
  writeVInt,
  writeVLong,
} from './serialization.js';

/** A string, in the order of its UTF-8 bytes. */
export const Text: WritableType<string> = defineWritable('Text', text.codec, {
  fits: (value) => typeof value === 'string' && value.isWellFormed(),
  write: (out, value) => writeTextBytes(out, Buffer.from(value)),
  read(input) {
    const content = readTextBytes(input);
    const value = content.toString();
    if (value.includes('\ufffd') && !isUtf8(content)) throw inputError('a Text is not valid UTF-8');
    return value;
  },
  hashCode: hashText,
});

/** A Buffer. */
export const BytesWritable: WritableType<Buffer> = defineWritable('BytesWritable', bytes.codec, {
  fits: types.isUint8Array,
  write(out, value) {
    out.writeInt(value.length);
    out.write(value);
  },
  read: (input) => Buffer.from(readContent(input, input.readInt())),
  hashCode: (value) => hashSignedBytes(value, 1),
});

export const IntWritable: WritableType<number> = defineWritable('IntWritable', int32.codec, {
  write: (out, value) => out.writeInt(value),
  read: (input) => input.readInt(),
  hashCode: (value) => value | 0,
});

export const VIntWritable: WritableType<number> = defineWritable('VIntWritable', int32.codec, {
  write: writeVInt,
  read(input) {
    const value = readVInt(input);
    if ((value | 0) !== value) throw inputError('a VIntWritable has more than 32 bits');
    return value;
  },
  hashCode: IntWritable.codec.hash!,
});

/** A bigint. */
export const LongWritable: WritableType<bigint> = defineWritable('LongWritable', int64.codec, {
  write: (out, value) => out.writeLong(value),
  read: (input) => input.readLong(),
  hashCode: (value) => Number(BigInt.asIntN(32, value)),
});

/** A bigint. */
export const VLongWritable: WritableType<bigint> = defineWritable('VLongWritable', int64.codec, {
  write: writeVLong,
  read: readVLong,
  hashCode: LongWritable.codec.hash!,
});

const bits = new DataView(new ArrayBuffer(8));

/** Java writes and hashes every NaN as this one. */
const FLOAT_NAN = 0x7fc00000;
const DOUBLE_NAN = 0x7ff8n << 48n;

function floatBits(value: number): number {
  bits.setFloat32(0, value);
  return Number.isNaN(value) ? FLOAT_NAN : bits.getInt32(0);
}

const float32: Codec<number> = {
  ...float64.codec,
  write(value, out) {
    if (typeof value !== 'number' || Number.isFinite(value) !== Number.isFinite(Math.fround(value)))
      throw new Mismatch('a number within the range of a 32-bit float', value);
    float64.codec.write(Math.fround(value), out);
  },
};

/** A number, rounded to the nearest 32-bit float. */
export const FloatWritable: WritableType<number> = defineWritable('FloatWritable', float32, {
  write: (out, value) => out.writeInt(floatBits(value)),
  read: (input) => input.readFloat(),
  hashCode: floatBits,
});

export const DoubleWritable: WritableType<number> = defineWritable('DoubleWritable', float64.codec, {
  write: (out, value) => (Number.isNaN(value) ? out.writeLong(DOUBLE_NAN) : out.writeDouble(value)),
  read: (input) => input.readDouble(),
  hashCode(value) {
    bits.setFloat64(0, value);
    return Number.isNaN(value) ? 0 : bits.getInt32(4);
  },
});

export const BooleanWritable: WritableType<boolean> = defineWritable('BooleanWritable', boolean.codec, {
  write: (out, value) => out.writeBoolean(value),
  read: (input) => input.readBoolean(),
  hashCode: (value) => (value ? 0 : 1),
});

/** Null. Undefined is read back as null. */
export const NullWritable: WritableType<null> = defineWritable(
  'NullWritable',
  { ...(none.codec as Codec<unknown>), read: () => null } as Codec<null>,
  { write() {}, read: () => null, hashCode: () => 0 },
);
