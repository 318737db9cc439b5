import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { awaitedLater, type Wait } from '../../base/async.js';
import { cloneBytes } from '../../base/bytes.js';
import { ioError } from '../../base/errors.js';
import { Descriptor } from './descriptor.js';
import { isGzipName } from './file-source.js';
import { stagingPath, unstage } from './staging.js';

/** Takes bytes that last only until it is done. */
export type Write = (bytes: Buffer) => Wait;

export interface FileOutput {
  write: Write;
  /** Until this, a regular file keeps its old contents. */
  commit(): Promise<void>;
  /** Drops what was not committed. */
  release(): void;
}

const STANDARD_PATHS = /^(?:\/dev\/std(out|err)|\/(?:dev|proc\/self)\/fd\/(\d+))$/;

function direct(file: Descriptor): FileOutput {
  return {
    write: (bytes) => file.write(bytes),
    commit: async () => file.close(),
    release: () => file.discard(),
  };
}

/** Where a write to the path would land. A link may lead to a file that does not exist yet. */
export function followLinks(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })) return resolve(path);
  return followLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}

export function keepOwner(fd: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(fd, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {
    // Only a member of a group may give a file to it.
  }
}

function replacing(target: string, old: fs.Stats | undefined): FileOutput {
  // Renaming would get past a read-only mode, which the shell's > respects.
  if (old) fs.accessSync(target, fs.constants.W_OK);
  const path = stagingPath(target);
  const file = Descriptor.openFile(path, 'wx', old && 0o600);
  return {
    write: (bytes) => file.write(bytes),
    async commit() {
      if (old) keepOwner(file.fd, old);
      if (old) fs.fchmodSync(file.fd, old.mode & 0o7777);
      await promisify(fs.fsync)(file.fd);
      file.close();
      fs.renameSync(path, target);
    },
    release() {
      file.discard();
      unstage(path);
    },
  };
}

async function deflating(inner: FileOutput): Promise<FileOutput> {
  const { pipeline } = await import('node:stream/promises');
  const gzip = (await import('node:zlib')).createGzip({ chunkSize: 1 << 18 });
  const written = awaitedLater(
    pipeline(gzip, async (pieces: AsyncIterable<Buffer>) => {
      for await (const piece of pieces) await inner.write(piece);
    }),
  );
  return {
    async write(bytes) {
      if (!gzip.destroyed && !gzip.write(cloneBytes(bytes))) await once(gzip, 'drain').catch(() => {});
      if (gzip.destroyed) await written;
    },
    async commit() {
      gzip.end();
      await written;
      await inner.commit();
    },
    release() {
      gzip.destroy();
      inner.release();
    },
  };
}

/** Whether the path is a device, a pipe or a standard stream, and so cannot be replaced. */
export function isStreamPath(path: string): boolean {
  if (STANDARD_PATHS.test(path)) return true;
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

async function open(path: string): Promise<FileOutput> {
  const standard = STANDARD_PATHS.exec(path);
  if (standard) return direct(Descriptor.standard(Number(standard[2] ?? (standard[1] === 'out' ? 1 : 2))));
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const output =
    old && !old.isFile()
      ? direct(await Descriptor.openSpecial(path, 'w'))
      : replacing(followLinks(path), old);
  return isGzipName(path) ? deflating(output) : output;
}

/** A file that is replaced whole or not at all; a device or a pipe; or, by default, standard output. */
export async function openOutput(path?: string): Promise<FileOutput> {
  const explained = async <T>(work: () => T): Promise<Awaited<T>> => {
    try {
      return await work();
    } catch (cause) {
      const wayOut =
        path === undefined ? undefined : `free some space in ${dirname(resolve(path))}, or write elsewhere`;
      throw ioError(`write ${path ?? 'standard output'}`, cause, wayOut);
    }
  };
  const output = await explained(() => open(path ?? '/dev/stdout'));
  return {
    write: (bytes) => explained(() => output.write(bytes)),
    commit: () => explained(() => output.commit()),
    release: () => output.release(),
  };
}
