import fs from 'node:fs';
import type { Writable } from 'node:stream';
import type { Gunzip } from 'node:zlib';
import { awaitedLater } from '../base/async.js';
import { inputError, ioError, systemCode } from '../base/errors.js';
import type { Span } from '../kernel/tasks.js';
import { Descriptor, windowsConsole } from './descriptor.js';
import { checkUnchanged, type FileStamp, stampOf, stampOpened } from './file-stamp.js';
import { pipeSupply } from './pipe.js';
import { ByteSource, type ByteSupply, chunkSource } from './source.js';

export const STDIN = '-';

export function isGzipName(path: string): boolean {
  return /\.gz$/i.test(path);
}

/** Settles once the stream has taken the piece, or can take no more. */
function written(stream: Writable, piece: Buffer): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => resolve(void stream.off('close', done));
    stream.once('close', done).write(piece, done);
  });
}

/** zlib takes a zero byte after a member as the end of all data, so what it leaves is checked here. */
async function feedGunzip(source: ByteSource, gunzip: Gunzip): Promise<void> {
  let ended = false;
  for await (const piece of source.pieces()) {
    const before = gunzip.bytesWritten;
    if (!ended) await written(gunzip, piece);
    if (gunzip.errored) return;
    const unused = piece.subarray(gunzip.bytesWritten - before);
    ended ||= unused.length > 0;
    if (unused.some((byte) => byte !== 0))
      throw inputError(
        `cannot be read as gzip (more data follows zero bytes at offset ${gunzip.bytesWritten}); if it was joined from several files, name each of them`,
        { file: source.name },
      );
  }
  gunzip.end();
}

async function* inflated(source: ByteSource): AsyncGenerator<Buffer> {
  const gunzip = (await import('node:zlib')).createGunzip({ chunkSize: 1 << 18 });
  const fed = awaitedLater(feedGunzip(source, gunzip));
  fed.catch((error: Error) => gunzip.destroy(error));
  try {
    yield* gunzip;
    await fed;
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

/** What is known of a regular file ahead of its reading. */
export interface ListedFile {
  stamp: FileStamp;
  /** Only these bytes are read. */
  range?: Span;
}

function regularSupply(name: string, file: Descriptor, { stamp, range }: ListedFile): ByteSupply {
  let opened: FileStamp | undefined;
  let position = range?.start ?? 0;
  return {
    async read(target) {
      opened ??= stampOpened(name, file.fd, stamp);
      const count = await (range
        ? file.read(target.subarray(0, range.end - position), position)
        : file.read(target, null));
      position += count;
      if (count === 0) checkUnchanged(name, file.fd, opened);
      return count;
    },
    close: () => file.discard(),
  };
}

/**
 * On macOS, kqueue never reports that a named FIFO's last writer has gone, so a socket on one would wait
 * for good. A pipe without a name is on no device.
 */
function canBePolled(stats: fs.Stats): boolean {
  return stats.isSocket() || (stats.isFIFO() && (process.platform !== 'darwin' || stats.dev === 0));
}

async function openSupply(
  path: string,
  name: string,
  stats: fs.Stats,
  listed?: ListedFile,
): Promise<ByteSupply> {
  let file: Descriptor;
  if (path === STDIN || path === '/dev/stdin') file = Descriptor.standard(0);
  else file = stats.isFile() ? Descriptor.openFile(path, 'r') : await Descriptor.openSpecial(path, 'r');
  if (stats.isFile()) return regularSupply(name, file, listed ?? { stamp: stampOf(stats) });
  if (canBePolled(stats)) return pipeSupply(file.fd);
  if (path === STDIN && windowsConsole(0))
    return chunkSource(name, process.stdin, () => process.stdin.destroy());
  return { read: (target) => file.read(target, null), close: () => file.discard() };
}

/**
 * A file, or `-` for standard input. It is checked now but opened at its first read, so that any number
 * can wait their turn. A `.gz` file is inflated.
 */
export function fileSource(path: string, listed?: ListedFile): ByteSource {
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
      supply ??= await openSupply(path, name, stats, listed);
      if (!closed) return await supply.read(target);
      close();
      throw new Error('it was closed');
    } catch (cause) {
      throw ioError(`read ${name}`, cause);
    }
  };
  const range = listed?.range;
  const size = range ? range.end - range.start : stats.size;
  const source = new ByteSource(name, { read, close }, stats.isFile() ? size : undefined);
  return inflatedByName(source);
}
