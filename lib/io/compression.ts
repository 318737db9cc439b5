// The table of compressions. A file's name says which one it has.

import { once } from 'node:events';
import { extname } from 'node:path';
import type { Transform } from 'node:stream';
import type Zlib from 'node:zlib';
import { awaitedLater } from '../base/async.js';
import { ByteWriter, cloneBytes, NO_BYTES } from '../base/bytes.js';
import { inputError, message, option, optionError, show, SpillwayError } from '../base/errors.js';
import { KiB, MiB } from '../base/options.js';
import { zlib } from '../base/system.js';
import { type ByteSource, chunkSource, type Write } from './source.js';

interface Compressor {
  write: Write;
  end(): Promise<void>;
  release(): void;
}

export interface Compression {
  name: string;
  decompress(source: ByteSource): AsyncGenerator<Uint8Array>;
  compress(write: Write): Compressor;
}

type ZlibStream = Transform & Zlib.Zlib;

const CHUNKS = { chunkSize: 256 * KiB };

/** Smaller, since a split makes a compressor for each of its files. */
const OUTPUT_CHUNKS = { chunkSize: 64 * KiB };

/** Fast levels: at their defaults, these two would take far longer than the work that feeds them. */
const BROTLI_QUALITY = 4;
const ZSTD_LEVEL = 1;

/** Each of these becomes a frame of its own, and frames join to one file. */
const ZSTD_FRAME = 2 * MiB;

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

function ofZlib(name: string, decompressor: () => ZlibStream, compressor: () => ZlibStream): Compression {
  return {
    name,
    async *decompress(source) {
      // Files that were joined end to end have one stream after another. One of Brotli may start with a zero.
      do {
        const stream = decompressor();
        const fed = feed(source, stream);
        fed.catch((error: Error) => stream.destroy(error));
        yield* stream;
        await fed;
      } while (await hasMore(source, name !== 'Brotli'));
    },
    compress(write) {
      const stream = compressor();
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

let zstdEncoder: Promise<{ compress(bytes: Uint8Array, level: number): Uint8Array }> | undefined;

/** Node has zstd only from 22.15, so this is WebAssembly. */
const zstd: Compression = {
  name: 'zstd',
  async *decompress(source) {
    const decoder = new (await import('zstddec/stream')).ZSTDDecoder();
    await decoder.init();
    // The decoder cannot wait for input. It takes at most one piece for each output, so one is kept ready.
    const pieces = source.pieces();
    let ready = await pieces.next();
    let stepsLeft = 0;
    function* input(): Generator<Buffer> {
      while (!ready.done) {
        const piece = ready.value;
        ready = { value: NO_BYTES };
        stepsLeft = piece.length;
        yield piece;
      }
    }
    for (const output of decoder.decodeStreaming(input())) {
      // It does not look for errors, but tries for ever. Each true step takes a byte or gives one.
      if (output.length === 0 && stepsLeft-- === 0) throw new Error('the data is damaged');
      if (output.length > 0) yield output;
      if (ready.value === NO_BYTES) ready = await pieces.next();
    }
  },
  compress(write) {
    const held = new ByteWriter();
    zstdEncoder ??= awaitedLater(
      import('@bokuweb/zstd-wasm').then((library) => library.init().then(() => library)),
    );
    const flush = async (): Promise<void> =>
      write(Buffer.from((await zstdEncoder!).compress(held.take(), ZSTD_LEVEL)));
    return {
      async write(bytes) {
        for (let at = 0; at < bytes.length;) {
          if (held.length === ZSTD_FRAME) await flush();
          held.append(bytes, at, (at = Math.min(bytes.length, at + ZSTD_FRAME - held.length)));
        }
      },
      end: flush,
      release() {},
    };
  },
};

/** For those that are refused, the program that a pipe can use. */
const COMPRESSIONS = new Map<string, Compression | { read: string; write: string }>([
  [
    'gz',
    ofZlib(
      'gzip',
      () => zlib().createGunzip(CHUNKS),
      () => zlib().createGzip(OUTPUT_CHUNKS),
    ),
  ],
  [
    'deflate',
    ofZlib(
      'zlib',
      () => zlib().createInflate(CHUNKS),
      () => zlib().createDeflate(OUTPUT_CHUNKS),
    ),
  ],
  [
    'br',
    ofZlib(
      'Brotli',
      () => zlib().createBrotliDecompress(CHUNKS),
      () =>
        zlib().createBrotliCompress({
          ...OUTPUT_CHUNKS,
          params: { [zlib().constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY },
        }),
    ),
  ],
  ['zst', zstd],
  ['bz2', { read: 'bzip2 -dc', write: 'bzip2' }],
  ['xz', { read: 'xz -dc', write: 'xz' }],
  ['lz4', { read: 'lz4 -dc', write: 'lz4' }],
  ['snappy', { read: 'hadoop fs -text', write: 'snzip -c -t hadoop-snappy' }],
  ['zip', { read: 'unzip -p', write: 'zip' }],
]);

export const COMPRESSED_EXTENSIONS = [...COMPRESSIONS]
  .filter(([, each]) => 'name' in each)
  .map(([extension]) => extension);

function lastExtension(name: string): string {
  return extname(name).slice(1).toLowerCase();
}

export function isCompressed(name: string): boolean {
  return COMPRESSED_EXTENSIONS.includes(lastExtension(name));
}

export type CompressedExtension = 'gz' | 'zst' | 'br' | 'deflate';

/** For a compression that is known but not supported: the command that unpacks it. */
export function unpackerOf(name: string): string | undefined {
  const found = COMPRESSIONS.get(lastExtension(name));
  return found && 'read' in found ? found.read : undefined;
}

/** The extension that names the format: `csv` for `a.csv.gz`. */
export function formatExtension(name = ''): string {
  return lastExtension(isCompressed(name) ? name.slice(0, name.lastIndexOf('.')) : name);
}

/** Throws for a compression that is known but not supported. */
export function compressionOf(name: string, use: 'read' | 'write'): Compression | undefined {
  const extension = lastExtension(name);
  const found = COMPRESSIONS.get(extension);
  if (!found || 'name' in found) return found;
  const pipe = use === 'read' ? `${found.read} FILE | spillway …` : `spillway … | ${found.write} > FILE`;
  const others = COMPRESSED_EXTENSIONS.map((each) => `.${each}`).join(', ');
  throw new SpillwayError('ERR_SPILLWAY_OPTION', `.${extension} is not supported, unlike ${others}`, {
    file: name,
    advice: `use a pipe: ${pipe}`,
  });
}

/** What a format such as `csv.gz` asks for. Either part may be left out. */
export interface FileFormat<Name> {
  format?: Name;
  /** With its dot. */
  compression: string;
}

export function parseFileFormat<Name extends string>(
  name: string,
  given: string | undefined,
  formats: readonly Name[],
): FileFormat<Name> {
  if (given === undefined) return { compression: '' };
  const parts = String(given).split('.');
  const compression = compressionOf(`files.${given}`, 'write') ? `.${parts.pop()}` : '';
  const format = parts.join('.') as Name;
  if (format === '' && compression) return { compression };
  if (formats.includes(format)) return { format, compression };
  const endings = COMPRESSED_EXTENSIONS.map((each) => `.${each}`).join(', ');
  throw optionError(
    message`${option(name)} must be one of ${formats.join(', ')}, perhaps with one of ${endings}, but is ${show(given)}`,
  );
}

/** The source's bytes, decompressed if its name says so. With `passesOthers`, no name is refused. */
export function decompressed(source: ByteSource, passesOthers = false): ByteSource {
  const { name = '' } = source;
  const compression = passesOthers && !isCompressed(name) ? undefined : compressionOf(name, 'read');
  if (!compression) return source;
  async function* chunks({ name: kind, decompress }: Compression): AsyncGenerator<Uint8Array> {
    try {
      yield* decompress(source);
    } catch (cause) {
      if (cause instanceof SpillwayError) throw cause;
      const advice = 'it may be damaged or cut short, so copy it again from its source';
      throw inputError(`cannot be read as ${kind} (${(cause as Error).message})`, {
        file: name,
        cause,
        advice,
      });
    }
  }
  return chunkSource(name, chunks(compression), () => source.close());
}
