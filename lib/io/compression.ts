// The table of compressions. A file's name says which one it has.

import { extname } from 'node:path';
import { inputError, message, option, optionError, show, SpillwayError } from '../base/errors.js';
import type { Codec } from './codec.js';
import { type ByteSource, chunkSource } from './source.js';
import { brotli, deflate, gzip } from './zlib.js';
import { zstd } from './zstd.js';

/** For those that are refused, the program that a pipe can use. */
const COMPRESSIONS = new Map<string, Codec | { read: string; write: string }>([
  ['gz', gzip],
  ['deflate', deflate],
  ['br', brotli],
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

/** The extension that names the format: `csv` for `a.csv.gz`. */
export function formatExtension(name = ''): string {
  return lastExtension(isCompressed(name) ? name.slice(0, name.lastIndexOf('.')) : name);
}

/** Throws for a compression that is known but not supported. */
export function compressionOf(name: string, use: 'read' | 'write'): Codec | undefined {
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
export interface PackedFormat<Name> {
  format?: Name;
  /** With its dot. */
  compression: string;
}

export function parseFileFormat<Name extends string>(
  name: string,
  given: string | undefined,
  formats: readonly Name[],
): PackedFormat<Name> {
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

/** The source's bytes, decompressed if its name says so. */
export function decompressed(source: ByteSource): ByteSource {
  const { name = '' } = source;
  const compression = compressionOf(name, 'read');
  if (!compression) return source;
  async function* chunks({ name: kind, decompress }: Codec): AsyncGenerator<Uint8Array> {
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
