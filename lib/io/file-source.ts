import fs from 'node:fs';
import type { SocketConstructorOpts } from 'node:net';
import { type Deferred, deferred } from '../base/async.js';
import { copyBytes, NO_BYTES } from '../base/bytes.js';
import { ioError } from '../base/errors.js';
import { KiB } from '../base/options.js';
import type { Span } from '../kernel/tasks.js';
import { compressionOf, decompressed } from './compression.js';
import { Descriptor, windowsConsole } from './descriptor.js';
import { checkUnchanged, type FileStamp, stampOf, stampOpened } from './file-stamp.js';
import { listFiles, matchesOf, STDIN } from './listing.js';
import { partitionsOf } from './partitions.js';
import { ByteSource, type ByteSupply, chunkSource } from './source.js';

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
  // Standard input may have been read in part, so its position is not known.
  let isPositioned = range !== undefined;
  return {
    async read(target) {
      opened ??= stampOpened(name, file.fd, stamp);
      const count = await file.read(
        range ? target.subarray(0, range.end - position) : target,
        isPositioned ? position : null,
      );
      position += count;
      if (count === 0) checkUnchanged(name, file.fd, opened);
      return count;
    },
    fd: file.fd,
    seek: (offset) => void ([position, isPositioned] = [offset, true]),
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

async function openSupply(path: string, name: string, listed: ListedFile | undefined): Promise<ByteSupply> {
  if (listed) {
    const file = isStandardInput(path) ? Descriptor.standard(0) : Descriptor.openFile(path, 'r');
    return regularSupply(name, file, listed);
  }
  const stats = statsOf(path);
  const file = isStandardInput(path) ? Descriptor.standard(0) : await Descriptor.openSpecial(path, 'r');
  if (canBePolled(stats)) return pipeSupply(file.fd);
  if (path === STDIN && windowsConsole(0))
    return chunkSource(name, process.stdin, () => process.stdin.destroy());
  return { read: (target) => file.read(target, null), close: () => file.discard() };
}

function nameOf(path: string): string {
  return path === STDIN ? 'stdin' : path;
}

function statsOf(path: string): fs.Stats {
  try {
    const stats = path === STDIN ? fs.fstatSync(0) : fs.statSync(path);
    if (stats.isDirectory()) throw new Error('it is a folder; name the files in it');
    return stats;
  } catch (cause) {
    throw ioError(`read ${nameOf(path)}`, cause);
  }
}

/** Opens its path at the first read, so that any number can wait their turn. Only a regular file is `listed`. */
class PathSupply implements ByteSupply {
  readonly #path: string;
  readonly #listed: ListedFile | undefined;
  readonly #decompresses: boolean;
  #opened: ByteSupply | undefined;
  #isClosed = false;

  constructor(path: string, listed: ListedFile | undefined, decompresses: boolean) {
    this.#path = path;
    this.#listed = listed;
    this.#decompresses = decompresses;
  }

  async read(target: Buffer): Promise<number> {
    const [path, name] = [this.#path, nameOf(this.#path)];
    try {
      this.#opened ??= this.#decompresses
        ? decompressed(new ByteSource(name, new PathSupply(path, this.#listed, false)))
        : await openSupply(path, name, this.#listed);
      if (!this.#isClosed) return await this.#opened.read(target);
      this.close();
      throw new Error('it was closed');
    } catch (cause) {
      throw ioError(`read ${name}`, cause);
    }
  }

  get fd(): number | undefined {
    return this.#opened?.fd;
  }

  seek(offset: number): void {
    this.#opened!.seek!(offset);
  }

  close(): void {
    this.#isClosed = true;
    this.#opened?.close();
  }
}

function sourceAt(path: string, given: ListedFile | undefined, decompresses: boolean): ByteSource {
  const stats = statsOf(path);
  const { stamp = stampOf(stats), range } = given ?? {};
  const file = { path, stamp };
  const size = range ? range.end - range.start : stats.size;
  const supply = new PathSupply(path, stats.isFile() ? (given ?? file) : undefined, decompresses);
  const source = new ByteSource(nameOf(path), supply, stats.isFile() && !decompresses ? size : undefined);
  if (stats.isFile() && !isStandardInput(path) && size === stats.size) source.file = file;
  return source;
}

/** A file, or `-` for standard input. It is checked now, and gives the bytes as they are stored. */
export function storedSource(path: string, listed?: ListedFile): ByteSource {
  return sourceAt(path, listed, false);
}

/** As `storedSource`, but decompressed as the name says. */
export function fileSource(path: string): ByteSource {
  return sourceAt(path, undefined, compressionOf(path, 'read') !== undefined);
}

/** For a regular file: another reader of it, from its start. It fails if another file has taken its place. */
export function reopened({ file, partition }: ByteSource): ByteSource | undefined {
  return (
    file &&
    Object.assign(sourceAt(file.path, file, compressionOf(file.path, 'read') !== undefined), { partition })
  );
}

/** What these lead to is not the same for every reader. */
export function isStandardInput(path: string): boolean {
  return path === STDIN || path === '/dev/stdin';
}

/** Each path is a file, a folder of files, a glob, or `-`. They are checked now, and opened when they are read. */
export function sourcesAt(paths: string[]): ByteSource[] {
  const files = paths
    .flatMap(matchesOf)
    .flatMap((named) => listFiles(named).map((path) => ({ path, root: path === named ? undefined : named })));
  const partitions = partitionsOf(files);
  return files.map(({ path }, i) => Object.assign(fileSource(path), { partition: partitions[i] }));
}
