// Thrift's compact protocol, as far as Parquet's headers and footers use it.

import { ByteWriter, viewOf } from '../../base/bytes.js';
import { library } from './library.js';

/** A struct as it is read. The format's parquet.thrift has the numbers of the fields. */
export type Fields = Partial<Record<`field_${number}`, unknown>>;

/** Gives the struct at the start of the bytes, and its length. */
export function readStruct<Known = Fields>(bytes: Uint8Array): [Known, number] {
  const input = { view: viewOf(bytes), offset: 0 };
  return [library.deserializeTCompactProtocol(input) as Known, input.offset];
}

enum Type {
  True = 1,
  False,
  Byte,
  I32 = 5,
  I64,
  Binary = 8,
  List,
  Struct = 12,
}

/** A value that has its bytes already. */
export class Encoded {
  readonly type: Type;
  readonly bytes: Uint8Array;

  constructor(type: Type, bytes: Uint8Array) {
    this.type = type;
    this.bytes = bytes;
  }
}

/** A number is an i32, and a bigint an i64. Neither is negative, but for a checksum. */
type Value = boolean | number | bigint | string | Uint8Array | Encoded | Value[] | Struct;

/** By the numbers of its fields. */
export interface Struct {
  [field: number]: Value | undefined;
}

const LONG_LIST = 15;
const MAX_DELTA = 15;

function typeOf(value: Value): Type {
  if (typeof value === 'boolean') return value ? Type.True : Type.False;
  if (typeof value === 'number') return Type.I32;
  if (typeof value === 'bigint') return Type.I64;
  if (typeof value === 'string' || value instanceof Uint8Array) return Type.Binary;
  return value instanceof Encoded ? value.type : Array.isArray(value) ? Type.List : Type.Struct;
}

function writeVarint(value: number, out: ByteWriter): void {
  for (; value >= 0x80; value = Math.floor(value / 0x80)) out.byte(0x80 + (value % 0x80));
  out.byte(value);
}

function writeValue(value: Value, out: ByteWriter): void {
  if (typeof value === 'boolean') return;
  if (typeof value === 'string') return writeValue(Buffer.from(value), out);
  if (typeof value !== 'object') return writeVarint(2 * Math.abs(Number(value)) - Number(value < 0), out);
  if (value instanceof Encoded) return out.append(value.bytes);
  if (value instanceof Uint8Array) return (writeVarint(value.length, out), out.append(value));
  if (!Array.isArray(value)) return writeStruct(value, out);
  out.byte((Math.min(value.length, LONG_LIST) << 4) | typeOf(value[0] ?? {}));
  if (value.length >= LONG_LIST) writeVarint(value.length, out);
  for (const item of value) writeValue(item, out);
}

export function writeStruct(struct: Struct, out: ByteWriter): void {
  let last = 0;
  for (const field of Object.keys(struct).map(Number)) {
    const value = struct[field];
    if (value === undefined) continue;
    const isNear = field - last <= MAX_DELTA;
    out.byte((isNear ? (field - last) << 4 : 0) | typeOf(value));
    if (!isNear) writeValue(field, out);
    writeValue(value, out);
    last = field;
  }
  out.byte(0);
}

export function encodedStruct(struct: Struct): Encoded {
  const out = new ByteWriter();
  writeStruct(struct, out);
  return new Encoded(Type.Struct, out.written());
}

export function encodedByte(value: number): Encoded {
  return new Encoded(Type.Byte, Uint8Array.of(value));
}
