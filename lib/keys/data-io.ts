// Java's DataOutput and DataInput: big-endian, with strings in modified UTF-8.

import type { ByteReader, ByteWriter } from '../base/bytes.js';
import { Mismatch, usageError } from '../base/errors.js';

/** What a key class writes itself to. A number that does not fit is an error, where Java would cut it. */
export interface DataOutput {
  /** One byte, or all the bytes of a buffer. */
  write(bytes: number | Uint8Array): void;
  writeBoolean(value: boolean): void;
  writeByte(value: number): void;
  writeShort(value: number): void;
  /** One UTF-16 code unit. */
  writeChar(value: number): void;
  writeInt(value: number): void;
  writeLong(value: bigint): void;
  writeFloat(value: number): void;
  writeDouble(value: number): void;
  /** The low byte of each code unit. */
  writeBytes(text: string): void;
  writeChars(text: string): void;
  /** At most 65,535 bytes. */
  writeUTF(text: string): void;
}

/** What a key class reads itself from. */
export interface DataInput {
  readFully(target: Uint8Array): void;
  /** Returns how many bytes there were to skip. */
  skipBytes(count: number): number;
  readBoolean(): boolean;
  readByte(): number;
  readUnsignedByte(): number;
  readShort(): number;
  readUnsignedShort(): number;
  readChar(): number;
  readInt(): number;
  readLong(): bigint;
  readFloat(): number;
  readDouble(): number;
  /** Null at the end. */
  readLine(): string | null;
  readUTF(): string;
}

const MAX_UTF_BYTES = 0xffff;

function checked<T>(value: T, fits: boolean, expected: string, method: string): T {
  if (fits) return value;
  throw Mismatch.within(`${method}()`, new Mismatch(`given ${expected}`, value));
}

export class DataWriter implements DataOutput {
  readonly #out: ByteWriter;

  constructor(out: ByteWriter) {
    this.#out = out;
  }

  write(bytes: number | Uint8Array): void {
    if (bytes instanceof Uint8Array) this.#out.append(bytes);
    else this.writeByte(bytes);
  }

  writeBoolean(value: boolean): void {
    this.#out.byte(Number(checked(value, typeof value === 'boolean', 'true or false', 'writeBoolean')));
  }

  writeByte(value: number): void {
    this.#out.byte(
      checked(value, Number.isInteger(value) && value >= -0x80 && value <= 0xff, 'a byte', 'writeByte'),
    );
  }

  writeShort(value: number): void {
    checked(
      value,
      Number.isInteger(value) && value >= -0x8000 && value <= 0xffff,
      'a 16-bit integer',
      'writeShort',
    );
    this.#out.byte(value >> 8);
    this.#out.byte(value);
  }

  writeChar(value: number): void {
    this.writeShort(value);
  }

  writeInt(value: number): void {
    this.#out.uint32(
      checked(value, typeof value === 'number' && (value | 0) === value, 'a 32-bit integer', 'writeInt'),
    );
  }

  writeLong(value: bigint): void {
    checked(
      value,
      typeof value === 'bigint' && BigInt.asIntN(64, value) === value,
      'a 64-bit bigint',
      'writeLong',
    );
    const at = this.#out.advance(8);
    this.#out.view.setBigInt64(at, value);
  }

  writeFloat(value: number): void {
    const at = this.#out.advance(4);
    this.#out.view.setFloat32(at, checked(value, typeof value === 'number', 'a number', 'writeFloat'));
  }

  writeDouble(value: number): void {
    const at = this.#out.advance(8);
    this.#out.view.setFloat64(at, checked(value, typeof value === 'number', 'a number', 'writeDouble'));
  }

  writeBytes(text: string): void {
    this.#out.append(Buffer.from(text, 'latin1'));
  }

  writeChars(text: string): void {
    this.#out.append(Buffer.from(text, 'utf16le').swap16());
  }

  writeUTF(text: string): void {
    checked(text, typeof text === 'string', 'a string', 'writeUTF');
    const out = this.#out;
    const start = out.advance(2);
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      if (unit >= 0x800) out.byte(0xe0 | (unit >> 12));
      if (unit >= 0x80 || unit === 0)
        out.byte(unit >= 0x800 ? 0x80 | ((unit >> 6) & 0x3f) : 0xc0 | (unit >> 6));
      out.byte(unit >= 0x80 || unit === 0 ? 0x80 | (unit & 0x3f) : unit);
    }
    const length = out.length - start - 2;
    checked(text, length <= MAX_UTF_BYTES, `at most ${MAX_UTF_BYTES} bytes`, 'writeUTF');
    out.view.setUint16(start, length);
  }
}

/** Reads up to `end`, and never a byte of the next record. */
export class DataReader implements DataInput {
  readonly #input: ByteReader;
  readonly #end: number;

  constructor(input: ByteReader, end: number) {
    this.#input = input;
    this.#end = end;
  }

  readFully(target: Uint8Array): void {
    this.#input.bytes.copy(target, 0, this.#advance(target.length), this.#input.at);
  }

  skipBytes(count: number): number {
    const skipped = Math.max(0, Math.min(count, this.#end - this.#input.at));
    this.#input.at += skipped;
    return skipped;
  }

  readBoolean(): boolean {
    return this.readByte() !== 0;
  }

  readByte(): number {
    return this.#input.view.getInt8(this.#advance(1));
  }

  readUnsignedByte(): number {
    return this.readByte() & 0xff;
  }

  readShort(): number {
    return this.#input.view.getInt16(this.#advance(2));
  }

  readUnsignedShort(): number {
    return this.readShort() & 0xffff;
  }

  readChar(): number {
    return this.readUnsignedShort();
  }

  readInt(): number {
    return this.#input.view.getInt32(this.#advance(4));
  }

  readLong(): bigint {
    return this.#input.view.getBigInt64(this.#advance(8));
  }

  readFloat(): number {
    return this.#input.view.getFloat32(this.#advance(4));
  }

  readDouble(): number {
    return this.#input.view.getFloat64(this.#advance(8));
  }

  readLine(): string | null {
    if (this.#input.at === this.#end) return null;
    const [whole, line] = /^([^\r\n]*)\r?\n?/.exec(
      this.#input.bytes.toString('latin1', this.#input.at, this.#end),
    )!;
    this.#input.at += whole.length;
    return line;
  }

  readUTF(): string {
    const { bytes } = this.#input;
    const units: number[] = [];
    for (let at = this.#advance(this.readUnsignedShort()); at < this.#input.at;) {
      const lead = bytes[at++];
      let unit = lead < 0x80 ? lead : ((lead & 0x1f) << 6) | (bytes[at++] & 0x3f);
      if (lead >= 0xe0) unit = (unit << 6) | (bytes[at++] & 0x3f);
      units.push(unit);
    }
    return String.fromCharCode(...units);
  }

  /** The next bytes, not copied. */
  slice(size: number): Buffer {
    return this.#input.bytes.subarray(this.#advance(size), this.#input.at);
  }

  #advance(size: number): number {
    if (this.#input.at + size > this.#end) throw usageError('readFields reads more bytes than write wrote');
    return this.#input.advance(size);
  }
}
