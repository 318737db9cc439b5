import fs from 'node:fs';
import { inputError, ioError, systemCode } from '../../base/errors.js';
import type { Span } from '../../kernel/tasks.js';
import { Descriptor } from './descriptor.js';
import { pipeSupply } from './pipe.js';
import { ByteSource, type ByteSupply, chunkSource } from './source.js';

export const STDIN = '-';

export function isGzipName(path: string): boolean {
  return /\.gz$/i.test(path);
}

async function* inflated(source: ByteSource): AsyncGenerator<Buffer> {
  const { pipeline } = await import('node:stream');
  const { createGunzip } = await import('node:zlib');
  try {
    yield* pipeline(source.pieces(), createGunzip({ chunkSize: 1 << 18 }), () => {});
  } catch (cause) {
    if (!systemCode(cause)?.startsWith('Z_')) throw cause;
    const problem = `cannot be read as gzip (${(cause as Error).message}); check it with gzip -t`;
    throw inputError(problem, { file: source.name, cause });
  }
}

export function inflatedByName(source: ByteSource): ByteSource {
  const { name = '' } = source;
  return isGzipName(name) ? chunkSource(name, inflated(source), () => source.close()) : source;
}

async function openSupply(path: string, stats: fs.Stats, range: Span | undefined): Promise<ByteSupply> {
  let file: Descriptor;
  if (path === STDIN || path === '/dev/stdin') file = Descriptor.standard(0);
  else file = stats.isFile() ? Descriptor.openFile(path, 'r') : await Descriptor.openSpecial(path, 'r');
  if (stats.isFIFO() || stats.isSocket()) return pipeSupply(file.fd);

  let position = range?.start ?? 0;
  return {
    async read(target) {
      const count = await (range
        ? file.read(target.subarray(0, range.end - position), position)
        : file.read(target, null));
      position += count;
      return count;
    },
    close: () => file.discard(),
  };
}

/**
 * A file, or `-` for standard input. It is checked now but opened at its first read, so that any number
 * can wait their turn. `range` picks some bytes of a regular file. A `.gz` file is inflated.
 */
export function fileSource(path: string, range?: Span): ByteSource {
  const name = path === STDIN ? 'stdin' : path;
  let stats: fs.Stats;
  try {
    stats = path === STDIN ? fs.fstatSync(0) : fs.statSync(path);
  } catch (cause) {
    throw ioError(`read ${name}`, cause);
  }
  if (stats.isDirectory()) throw ioError(`read ${name}`, new Error('it is a folder; name the files in it'));

  let supply: ByteSupply | undefined;
  let closed = false;
  const close = (): void => {
    closed = true;
    supply?.close();
  };
  const read = async (target: Buffer): Promise<number> => {
    try {
      supply ??= await openSupply(path, stats, range);
      if (!closed) return await supply.read(target);
      close();
      throw new Error('it was closed');
    } catch (cause) {
      throw ioError(`read ${name}`, cause);
    }
  };
  const size = range ? range.end - range.start : stats.size;
  const source = new ByteSource(name, { read, close }, stats.isFile() ? size : undefined);
  return inflatedByName(source);
}
