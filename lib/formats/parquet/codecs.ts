// The compressions of pages, but for Snappy, which the kernel has.

import { promisify } from 'node:util';
import type { CompressionCodec } from 'hyparquet';
import { withZlib } from '../../base/system.js';
import type { ByteSource } from '../../io/source.js';
import { brotli, gzip } from '../../io/zlib.js';
import { compressWhole, zstd } from '../../io/zstd.js';

/** An LZ4 block cannot grow more than this many times. */
const MAX_LZ4_RATIO = 256;

/** Gives a page in pieces. `size` is what it claims to have. */
type Inflate = (stored: ByteSource, size: number) => AsyncGenerator<Uint8Array>;

function lz4(name: 'decompressLz4' | 'decompressLz4Raw'): Inflate {
  return async function* (source, size) {
    const stored = await source.peek(() => false);
    yield (await import('hyparquet-compressors'))[name](
      stored,
      Math.min(size, MAX_LZ4_RATIO * stored.length),
    );
  };
}

export const INFLATERS: Partial<Record<CompressionCodec, Inflate>> = {
  UNCOMPRESSED: (stored) => stored.pieces(),
  GZIP: gzip.decompress,
  BROTLI: brotli.decompress,
  ZSTD: zstd.decompress,
  LZ4: lz4('decompressLz4'),
  LZ4_RAW: lz4('decompressLz4Raw'),
};

export interface WrittenCodec {
  name: CompressionCodec;
  deflate?(page: Buffer): Promise<Uint8Array>;
}

export const WRITTEN_CODECS = {
  snappy: { name: 'SNAPPY' },
  zstd: { name: 'ZSTD', deflate: compressWhole },
  gzip: { name: 'GZIP', deflate: (page) => withZlib((zlib) => promisify(zlib.gzip)(page)) },
  none: { name: 'UNCOMPRESSED' },
} satisfies Record<string, WrittenCodec>;

export type ParquetCompression = keyof typeof WRITTEN_CODECS;

export const PARQUET_COMPRESSIONS = Object.keys(WRITTEN_CODECS) as ParquetCompression[];
