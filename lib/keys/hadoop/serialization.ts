// How Hadoop serializes and hashes what its Writables hold.

import { inputError } from '../../base/errors.js';
import { type DataInput, type DataOutput, DataReader } from '../data-io.js';

// Hadoop's variable-length integers. One from -112 to 127 is its own byte. Any other has a lead byte
// that gives its sign and length, then its magnitude, big-endian and inverted if it is negative.
//
//     300 → 8e 01 2c     -300 → 86 01 2b

const LEAST_SHORT = -112;
const GREATEST_SHORT = 127;
/** A lead byte is one of these, less the number of bytes that follow. */
const POSITIVE = -112;
const NEGATIVE = -120;

/** The size of the whole integer that starts with this signed byte. */
export function vintSize(lead: number): number {
  return 1 + (lead >= LEAST_SHORT ? 0 : (lead >= NEGATIVE ? POSITIVE : NEGATIVE) - lead);
}

export function writeVLong(out: DataOutput, value: bigint): void {
  if (value >= LEAST_SHORT && value <= GREATEST_SHORT) return out.writeByte(Number(value));
  const digits: number[] = [];
  for (let rest = value < 0 ? ~value : value; rest > 0; rest >>= 8n) digits.unshift(Number(rest & 0xffn));
  out.writeByte((value < 0 ? NEGATIVE : POSITIVE) - digits.length);
  for (const digit of digits) out.writeByte(digit);
}

export function writeVInt(out: DataOutput, value: number): void {
  if (value >= LEAST_SHORT && value <= GREATEST_SHORT) out.writeByte(value);
  else writeVLong(out, BigInt(value));
}

function readAfter(lead: number, input: DataInput): bigint {
  let magnitude = 0n;
  for (let left = vintSize(lead) - 1; left > 0; left--)
    magnitude = (magnitude << 8n) | BigInt(input.readUnsignedByte());
  return BigInt.asIntN(64, lead < NEGATIVE ? ~magnitude : magnitude);
}

export function readVLong(input: DataInput): bigint {
  const lead = input.readByte();
  return lead >= LEAST_SHORT ? BigInt(lead) : readAfter(lead, input);
}

/** Not checked against 32 bits: the caller knows what range it needs. */
export function readVInt(input: DataInput): number {
  const lead = input.readByte();
  return lead >= LEAST_SHORT ? lead : Number(readAfter(lead, input));
}

/** Java's polynomial hash, over bytes that it takes as signed. */
export function hashSignedBytes(content: Uint8Array, hash: number, start = 0, end = content.length): number {
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + ((content[at] << 24) >> 24)) | 0;
  return hash;
}

export function hashText(value: string): number {
  let hash = 1;
  for (let i = 0; i < value.length; i++) {
    const code = value.charCodeAt(i);
    if (code > 0x7f) return hashSignedBytes(Buffer.from(value.slice(i)), hash);
    hash = (Math.imul(hash, 31) + code) | 0;
  }
  return hash;
}

/** Allocates nothing for a length that a record cannot hold. The result may be a view of the input. */
export function readContent(input: DataInput, length: number): Buffer {
  if (length < 0) throw inputError(`a length is ${length}`);
  if (input instanceof DataReader) return input.slice(length);
  const content = Buffer.alloc(length);
  input.readFully(content);
  return content;
}

/** Java's Text holds any bytes, not only UTF-8. */
export function readTextBytes(input: DataInput): Buffer {
  return readContent(input, readVInt(input));
}

export function writeTextBytes(out: DataOutput, content: Uint8Array): void {
  writeVInt(out, content.length);
  out.write(content);
}
