import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Wait } from '../base/async.js';
import { cloneBytes } from '../base/bytes.js';
import { ClosedOutputError, ioError, systemCode } from '../base/errors.js';
import { MiB } from '../base/options.js';
import { writeFully } from '../base/system.js';
import type { Codec } from './codec.js';
import { compressionOf } from './compression.js';
import { Descriptor, windowsConsole } from './descriptor.js';
import type { Write } from './source.js';
import { rename, stagingPath, unstage } from './staging.js';

export interface FileOutput {
  write: Write;
  /** Takes back all that was written, where that can be done. */
  rewind?(): Wait;
  /** Until this, a regular file keeps its old contents. `onWhole` is awaited once all is written, and before any is replaced. */
  commit(onWhole?: () => Wait): Promise<void>;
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

function standardOutput(fd: number): FileOutput {
  const output = direct(Descriptor.standard(fd));
  const stream = windowsConsole(fd);
  if (!stream) return output;
  const write = promisify<Buffer, void>((bytes, done) => stream.write(bytes, done));
  return { ...output, write: (bytes) => write(cloneBytes(bytes)) };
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

/** What a rename gives for a file that is mounted, or that is another user's in a folder such as /tmp. */
const CANNOT_RENAME = ['EBUSY', 'EXDEV', 'EPERM'];
const COPIED_PIECE = MiB;

function copyContents(from: string, to: number): void {
  const piece = Buffer.allocUnsafe(COPIED_PIECE);
  const source = fs.openSync(from, 'r');
  try {
    fs.ftruncateSync(to);
    for (let count; (count = fs.readSync(source, piece)) > 0;) writeFully(to, piece.subarray(0, count));
    fs.fsyncSync(to);
  } finally {
    fs.closeSync(source);
  }
}

/** The one replacement that is not atomic. It is synchronous, so no signal handler can cut it short. */
function overwrite(target: string, staged: string): void {
  const file = Descriptor.openFile(target, 'r+');
  try {
    // Under a name that no run removes, since it may soon be the only whole copy.
    const kept = staged.replace(/-partial-(?=[\d-]+$)/, '-result-');
    fs.renameSync(staged, kept);
    try {
      copyContents(kept, file.fd);
      file.close();
    } catch (cause) {
      throw ioError(`write ${target}`, cause).with({ advice: `the whole result is in ${kept}` });
    }
    unstage(kept);
  } finally {
    file.discard();
  }
}

function createStaged(path: string, old: fs.Stats | undefined): Descriptor {
  try {
    return Descriptor.openFile(path, 'wx', old && 0o600);
  } catch (cause) {
    if (!old || !['EACCES', 'EROFS', 'EPERM'].includes(systemCode(cause) ?? '')) throw cause;
    const action = `create a file in ${dirname(path)}, where the result is gathered`;
    throw ioError(action, cause).with({ advice: 'make that folder writable, or use > in place of -o' });
  }
}

function replacing(target: string, old: fs.Stats | undefined): FileOutput {
  // Renaming would get past a read-only mode, which the shell's > respects.
  if (old) fs.accessSync(target, fs.constants.W_OK);
  const path = stagingPath(target);
  let file = createStaged(path, old);
  return {
    write: (bytes) => file.write(bytes),
    rewind() {
      file.discard();
      fs.rmSync(path);
      file = createStaged(path, old);
    },
    async commit(onWhole) {
      if (old) keepOwner(file.fd, old);
      if (old) fs.fchmodSync(file.fd, old.mode & 0o7777);
      await promisify(fs.fsync)(file.fd);
      file.close();
      await onWhole?.();
      try {
        rename(path, target);
      } catch (error) {
        if (!old || !CANNOT_RENAME.includes(systemCode(error) ?? '')) throw error;
        overwrite(target, path);
      }
    },
    release() {
      file.discard();
      unstage(path);
    },
  };
}

/** Whether the path is a device, a pipe or a standard stream, and so cannot be replaced. */
export function isStreamPath(path: string): boolean {
  if (STANDARD_PATHS.test(path)) return true;
  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && !stats.isFile() && !stats.isDirectory();
  } catch (cause) {
    throw ioError(`write ${path}`, cause);
  }
}

export function compressing(output: FileOutput, compression: Codec | undefined): FileOutput {
  if (!compression) return output;
  const compressor = compression.compress(output.write);
  return {
    write: compressor.write,
    commit: (onWhole) => compressor.end().then(() => output.commit(onWhole)),
    release() {
      compressor.release();
      output.release();
    },
  };
}

async function open(path: string): Promise<FileOutput> {
  const standard = STANDARD_PATHS.exec(path);
  if (standard) return standardOutput(Number(standard[2] ?? (standard[1] === 'out' ? 1 : 2)));
  const compression = compressionOf(path, 'write');
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const output =
    old && !old.isFile()
      ? direct(await Descriptor.openSpecial(path, 'w'))
      : replacing(followLinks(path), old);
  return compressing(output, compression);
}

/** What a write to a closed pipe gives. Windows says EOF. */
const CLOSED_PIPE = ['EPIPE', 'EOF'];

/**
 * A file that is replaced whole or not at all; a device or a pipe; or, by default, standard output. A
 * reader that leaves gives a `ClosedOutputError`, which is no failure, unless the output `mustBeRead`.
 */
export async function openOutput(path?: string, { mustBeRead = false } = {}): Promise<FileOutput> {
  const explained = async <T>(work: () => T): Promise<Awaited<T>> => {
    try {
      return await work();
    } catch (cause) {
      const wayOut =
        path === undefined ? undefined : `free some space in ${dirname(resolve(path))}, or write elsewhere`;
      const error = ioError(`write ${path ?? 'standard output'}`, cause, wayOut);
      if (mustBeRead || !CLOSED_PIPE.includes(systemCode(cause) ?? '')) throw error;
      throw new ClosedOutputError(error.code, error.message, { cause });
    }
  };
  const output = await explained(() => open(path ?? '/dev/stdout'));
  return {
    write: (bytes) => explained(() => output.write(bytes)),
    rewind: output.rewind && (() => explained(() => output.rewind!())),
    commit: (onWhole) => explained(() => output.commit(onWhole)),
    release: () => output.release(),
  };
}
