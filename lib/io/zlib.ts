// The codecs of Node's zlib.

import { once } from 'node:events';
import type { Transform } from 'node:stream';
import type Zlib from 'node:zlib';
import { awaitedLater } from '../base/async.js';
import { cloneBytes } from '../base/bytes.js';
import { KiB } from '../base/options.js';
import { withZlib } from '../base/system.js';
import type { Codec } from './codec.js';
import type { ByteSource } from './source.js';

type ZlibStream = Transform & Zlib.Zlib;

const CHUNKS = { chunkSize: 256 * KiB };

/** Smaller, since a split makes a compressor for each of its files. */
const OUTPUT_CHUNKS = { chunkSize: 64 * KiB };

/** At its default quality, Brotli would take far longer than the work that feeds it. */
const BROTLI_QUALITY = 4;

/** Settles once the stream has taken the piece, or can take no more. */
function written(stream: Transform, piece: Buffer): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => resolve(void stream.off('close', done));
    stream.once('close', done).write(piece, done);
  });
}

/** zlib drops whatever follows the end of its data, so that is put back here. */
async function feed(source: ByteSource, stream: ZlibStream): Promise<void> {
  for await (const piece of source.pieces()) {
    const before = stream.bytesWritten;
    await written(stream, piece);
    if (stream.errored) return;
    const unused = piece.subarray(stream.bytesWritten - before);
    if (unused.length > 0) return source.unread(unused);
  }
  stream.end();
}

/** Says whether more data follows. Zero bytes are padding, as a tape or a tar file leaves it. */
async function hasMore(source: ByteSource, skipsZeros: boolean): Promise<boolean> {
  for (let ahead; (ahead = await source.peek(({ length }) => length > 0)).length > 0;) {
    const start = skipsZeros ? ahead.findIndex((byte) => byte !== 0) : 0;
    source.take(start < 0 ? ahead.length : start);
    if (start >= 0) return true;
  }
  return false;
}

type CreateStream = (zlib: typeof Zlib) => ZlibStream;

function ofZlib(name: string, decompressor: CreateStream, compressor: CreateStream): Codec {
  return {
    name,
    async *decompress(source) {
      // Files that were joined end to end have one stream after another. One of Brotli may start with a zero.
      do {
        const stream = withZlib(decompressor);
        const fed = feed(source, stream);
        fed.catch((error: Error) => stream.destroy(error));
        yield* stream;
        await fed;
      } while (await hasMore(source, name !== 'Brotli'));
    },
    compress(write) {
      const stream = withZlib(compressor);
      const drained = awaitedLater(
        (async () => {
          for await (const piece of stream) await write(piece as Buffer);
        })(),
      );
      return {
        async write(bytes) {
          if (!stream.destroyed && !stream.write(cloneBytes(bytes)))
            await once(stream, 'drain').catch(() => {});
          if (stream.destroyed) await drained;
        },
        end: () => (stream.end(), drained),
        release: () => void stream.destroy(),
      };
    },
  };
}

export const gzip = ofZlib(
  'gzip',
  (zlib) => zlib.createGunzip(CHUNKS),
  (zlib) => zlib.createGzip(OUTPUT_CHUNKS),
);

export const deflate = ofZlib(
  'zlib',
  (zlib) => zlib.createInflate(CHUNKS),
  (zlib) => zlib.createDeflate(OUTPUT_CHUNKS),
);

export const brotli = ofZlib(
  'Brotli',
  (zlib) => zlib.createBrotliDecompress(CHUNKS),
  (zlib) =>
    zlib.createBrotliCompress({
      ...OUTPUT_CHUNKS,
      params: { [zlib.constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY },
    }),
);
