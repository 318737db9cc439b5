// Files that are read at any place, as those are whose index lies at their end.

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { inputError, ioError } from '../base/errors.js';
import { MiB } from '../base/options.js';
import { readFully } from '../base/system.js';
import { TempFile } from '../engine/temp-file.js';
import type { Workspace } from '../engine/workspace.js';
import { checkUnchanged } from '../io/file-stamp.js';
import type { ByteSource } from '../io/source.js';

export const COPY_AGAIN = 'write or copy it again';

export interface OpenFile {
  name: string | undefined;
  fd: number;
  /** Where in the file the descriptor's first byte lies. */
  base: number;
}

export interface HeldFile extends OpenFile {
  size: number;
  /** Throws if the file was changed meanwhile. */
  check(): void;
  close(): void;
}

export function readInto({ name, fd, base }: OpenFile, start: number, target: Buffer): void {
  let count: number;
  try {
    count = readFully(fd, target, start - base);
  } catch (cause) {
    throw ioError(`read ${name ?? 'the input'}`, cause);
  }
  if (count < target.length)
    throw inputError('the file was cut short while it was read', { file: name, advice: COPY_AGAIN });
}

export function readRange(file: OpenFile, start: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  readInto(file, start, bytes);
  return bytes;
}

/** What is no plain file is copied to a temp file first. */
export async function holdFile(space: Workspace, source: ByteSource, base = 0): Promise<HeldFile> {
  const { name, file } = source;
  if (file && source.size !== undefined && base === 0) {
    source.close();
    let fd: number;
    try {
      fd = fs.openSync(file.path, 'r');
    } catch (cause) {
      throw ioError(`read ${name}`, cause);
    }
    const check = (): void => void checkUnchanged(name!, fd, file.stamp);
    return { name, fd, base, size: file.stamp.size, check, close: () => fs.closeSync(fd) };
  }
  const copy = new TempFile(space.resources.tmpDir ?? tmpdir());
  try {
    const piece = Buffer.allocUnsafe(MiB);
    for (let count; (count = await source.read(piece)) > 0; await space.checkpoint())
      copy.append(piece.subarray(0, count));
  } catch (error) {
    copy.closeNow();
    throw error;
  }
  return { name, fd: copy.fd, base, size: copy.size, check() {}, close: () => copy.closeNow() };
}

/** Opens a file, which is closed with the workspace at the latest. */
export type Holder = (source: ByteSource, base?: number) => Promise<HeldFile>;

export function holderIn(space: Workspace): Holder {
  const open = new Set<HeldFile>();
  space.own(() => open.forEach((file) => open.delete(file) && file.close()));
  return async (source, base) => {
    const file = await holdFile(space, source, base);
    const close = (): void => void (open.delete(file) && file.close());
    open.add(file);
    try {
      space.checkOpen();
    } catch (error) {
      close();
      throw error;
    }
    return { ...file, close };
  };
}
