import zlib from 'node:zlib';
import { systemCode } from '../../base/errors.js';
import { clamp, KiB, MiB } from '../../base/options.js';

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
  return zlib[CODECS[codec].deflate](bytes, { chunkSize: chunkFor(bytes.length) });
}

/** Gives nothing as soon as the result outgrows `limit`. Throws if the bytes are not one whole stream. */
export function inflate(codec: CodecName, bytes: Buffer, limit: number): Buffer | undefined {
  const options = { info: true, maxOutputLength: limit + 1, chunkSize: chunkFor(4 * bytes.length) };
  try {
    const result: unknown = zlib[CODECS[codec].inflate](bytes, options);
    const { buffer, engine } = result as { buffer: Buffer; engine: zlib.Zlib };
    // A size that damage has made larger would otherwise swallow the next records.
    if (engine.bytesWritten < bytes.length) throw new Error('other bytes follow the compressed ones');
    return buffer.length > limit ? undefined : buffer;
  } catch (error) {
    if (systemCode(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}
