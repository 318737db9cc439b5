// A SequenceFile, version 6. Integers are big-endian; a name is a Text.
//
//     file     header, then records with a sync now and then, or blocks
//     header   "SEQ" 06 | key class | value class | compressed: u8 | in blocks: u8 | codec, if compressed
//              | count: i32 | that many pairs of Text | marker: 16 bytes
//     sync     ff ff ff ff | marker
//     record   size of key and value: i32 | size of key: i32 | key | value, perhaps compressed
//     block    sync | count: vint | sizes of keys | keys | sizes of values | values
//
// Each of a block's four parts is `| size: vint | compressed bytes |`, and sizes within it are vints.
// Nothing marks the end of a file, and only compressed bytes have a checksum.

import type { Zlib } from 'node:zlib';
import { systemCode } from '../../base/errors.js';
import { clamp, KiB, MiB } from '../../base/options.js';
import { withZlib } from '../../base/system.js';
import type { Type } from '../../keys/type.js';

export const MAGIC = Buffer.from('SEQ');
export const VERSION = 6;

/** Stands where a record's size would. */
export const SYNC_ESCAPE = -1;
export const MARKER_SIZE = 16;
export const SYNC_SIZE = 4 + MARKER_SIZE;
export const RECORD_HEADER = 8;
export const BLOCK_PARTS = 4;

/** Hadoop's defaults: the bytes between syncs, and those of a block before it is compressed. */
export const SYNC_INTERVAL = 102_400;
export const BLOCK_SIZE = 1_000_000;

export const COMPRESSIONS = ['none', 'record', 'block'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

const PACKAGE = 'org.apache.hadoop.io.compress';

export const CODECS = {
  default: { className: `${PACKAGE}.DefaultCodec`, deflate: 'deflateSync', inflate: 'inflateSync' },
  gzip: { className: `${PACKAGE}.GzipCodec`, deflate: 'gzipSync', inflate: 'gunzipSync' },
} as const;

export type CodecName = keyof typeof CODECS;

export function codecNamed(className: string): CodecName | undefined {
  if (className === CODECS.gzip.className) return 'gzip';
  // DeflateCodec is another name for DefaultCodec.
  return [CODECS.default.className, `${PACKAGE}.DeflateCodec`].includes(className) ? 'default' : undefined;
}

/** Each call allocates a chunk, which for a small record should be small. */
const chunkFor = (size: number): number => clamp(size, KiB / 4, MiB);

export function deflate(codec: CodecName, bytes: Buffer): Buffer {
  return withZlib((zlib) => zlib[CODECS[codec].deflate](bytes, { chunkSize: chunkFor(bytes.length) }));
}

/** Gives nothing as soon as the result outgrows `limit`. Throws if the bytes are not one whole stream. */
export function inflate(codec: CodecName, bytes: Buffer, limit: number): Buffer | undefined {
  const options = { info: true, maxOutputLength: limit + 1, chunkSize: chunkFor(4 * bytes.length) };
  try {
    const result: unknown = withZlib((zlib) => zlib[CODECS[codec].inflate](bytes, options));
    const { buffer, engine } = result as { buffer: Buffer; engine: Zlib };
    // A size that damage has made larger would otherwise swallow the next records.
    if (engine.bytesWritten < bytes.length) throw new Error('other bytes follow the compressed ones');
    return buffer.length > limit ? undefined : buffer;
  } catch (error) {
    if (systemCode(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}

export interface SequenceClasses {
  /**
   * For a SequenceFile: a type from `spillway/hadoop`, or `t.writable(Class)`. By default, reading takes
   * the class that the file names, and writing the one that suits the first item.
   */
  key?: Type<unknown> | undefined;
  /** As `key`. */
  value?: Type<unknown> | undefined;
}

export interface SequenceCompression {
  /** For a SequenceFile: `'none'` by default, or `'block'` if a codec is given. */
  compression?: Compression | undefined;
  /** For a SequenceFile: `'default'`, which is zlib, or `'gzip'`. */
  codec?: CodecName | undefined;
}
