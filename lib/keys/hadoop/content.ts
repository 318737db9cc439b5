// What Text and BytesWritable share: a length, then any bytes.

import { inputError } from '../../base/errors.js';
import { type DataInput, type DataOutput, DataReader } from '../data-io.js';
import { readVInt, writeVInt } from './vint.js';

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
