import fs from 'node:fs';
import type { SocketConstructorOpts } from 'node:net';
import { join } from 'node:path';
import { type Deferred, deferred } from '../base/async.js';
import { copyBytes, NO_BYTES } from '../base/bytes.js';
import { ioError } from '../base/errors.js';
import { KiB } from '../base/options.js';
import type { Span } from '../kernel/tasks.js';
import { decompressed } from './compression.js';
import { Descriptor, windowsConsole } from './descriptor.js';
import { checkUnchanged, type FileStamp, stampOf, stampOpened } from './file-stamp.js';
import { ByteSource, type ByteSupply, chunkSource } from './source.js';
import { EMPTY_NAME } from './file-names.js';

export const STDIN = '-';

/** What a pipe holds. */
const PIPE_SIZE = 64 * KiB;

/**
 * Reads a pipe or a socket through the event loop. A plain read cannot be cancelled, so a process that
 * had failed would live on until the other end wrote again.
 */
async function pipeSupply(fd: number): Promise<ByteSupply> {
  const { Socket } = await import('node:net');
  const buffer = Buffer.allocUnsafe(PIPE_SIZE);
  let rest = NO_BYTES;
  /** Settles with the next piece, which is empty at the end. */
  let next: Deferred<Buffer> = deferred();
  const callback = (count: number): boolean => {
    next.resolve(buffer.subarray(0, count));
    // Pauses, since the buffer is in use until the piece has been read.
    return false;
  };
  const socket = new Socket({ fd, writable: false, onread: { buffer, callback } } as SocketConstructorOpts);
  socket.on('end', () => next.resolve(NO_BYTES)).on('error', (error) => next.reject(error));
  socket.on('close', () => next.reject(new Error('it was closed')));
  return {
    async read(target) {
      if (rest.length === 0) {
        socket.resume();
        rest = await next.promise;
        next = deferred();
      }
      const count = copyBytes(rest.subarray(0, target.length), target, 0);
      rest = rest.subarray(count);
      return count;
    },
    close: () => void socket.destroy(),
  };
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
  if (isStandardInput(path)) file = Descriptor.standard(0);
  else file = stats.isFile() ? Descriptor.openFile(path, 'r') : await Descriptor.openSpecial(path, 'r');
  if (stats.isFile()) return regularSupply(name, file, listed ?? { stamp: stampOf(stats) });
  if (canBePolled(stats)) return pipeSupply(file.fd);
  if (path === STDIN && windowsConsole(0))
    return chunkSource(name, process.stdin, () => process.stdin.destroy());
  return { read: (target) => file.read(target, null), close: () => file.discard() };
}

/**
 * A file, or `-` for standard input. It is checked now but opened at its first read, so that any number
 * can wait their turn. It gives the bytes as they are stored.
 */
export function storedSource(path: string, listed?: ListedFile): ByteSource {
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
  if (stats.isFile() && !isStandardInput(path) && size === stats.size)
    source.file = { path, stamp: listed?.stamp ?? stampOf(stats) };
  return source;
}

/** As `storedSource`, but decompressed as the name says. */
export function fileSource(path: string): ByteSource {
  const stored = storedSource(path);
  const source = decompressed(stored);
  if (stored.size !== undefined && !isStandardInput(path)) source.reopen = () => fileSource(path);
  return source;
}

/** What these lead to is not the same for every reader. */
export function isStandardInput(path: string): boolean {
  return path === STDIN || path === '/dev/stdin';
}

/**
 * The path itself or, for a folder, its files by name and those of the folders within it. Names that start
 * with _ or . are skipped as in Hadoop, which is what lets one job's output be read as an input.
 * A split's name for an empty value is not, since it has rows.
 */
export function listFiles(path: string): string[] {
  try {
    if (path === STDIN || !fs.statSync(path).isDirectory()) return [path];
    const names = fs
      .readdirSync(path)
      .filter((name) => !/^[_.]/.test(name) || name.split('.')[0] === EMPTY_NAME);
    return names.sort().flatMap((name) => listFiles(join(path, name)));
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}
