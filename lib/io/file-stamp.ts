// Tells whether a file is still the one that a run began with. A log may grow, but nothing else may change.

import fs from 'node:fs';
import { hashBytes } from '../base/bytes.js';
import { ioError, SpillwayError } from '../base/errors.js';
import { KiB } from '../base/options.js';
import { readFully } from '../base/system.js';

const SAMPLED_BYTES = KiB;

/** A regular file at one moment. It is plain JSON. */
export interface FileStamp {
  inode: number;
  size: number;
  modified: number;
  /** A hash of the first and last bytes, which tells a file that has grown from one written anew. */
  ends?: number;
}

export function stampOf({ ino, size, mtimeMs }: fs.Stats): FileStamp {
  return { inode: ino, size, modified: mtimeMs };
}

function hashOfEnds(fd: number, size: number): number {
  const length = Math.min(size, SAMPLED_BYTES);
  const ends = Buffer.alloc(2 * length);
  readFully(fd, ends.subarray(0, length), 0);
  readFully(fd, ends.subarray(length), size - length);
  return hashBytes(ends, 0, ends.length);
}

function changeSince(then: FileStamp, now: FileStamp, fd: number): string | undefined {
  // The files of /proc have no size, whatever they hold.
  if (then.size === 0) return undefined;
  // Some file systems number a file anew each time, so the inode alone proves nothing.
  const untouched = now.size === then.size && now.modified === then.modified;
  if (!untouched && now.inode !== then.inode) return 'replaced';
  if (now.size < then.size) return 'cut short';
  if (untouched) return undefined;
  const hasGrown =
    now.size > then.size && (then.ends === undefined || then.ends === hashOfEnds(fd, then.size));
  return hasGrown ? undefined : 'changed';
}

/** Throws unless the open file holds what it held `then`. */
export function checkUnchanged(name: string, fd: number, then: FileStamp): FileStamp {
  const now = stampOf(fs.fstatSync(fd));
  const change = changeSince(then, now, fd);
  if (change === undefined) return now;
  const message = `the file was ${change} during the run; run again when nothing writes to it, or on a copy`;
  throw new SpillwayError('ERR_SPILLWAY_IO', message, { file: name });
}

/** The full stamp of a file that has just been opened. */
export function stampOpened(name: string, fd: number, listed: FileStamp): FileStamp {
  const now = checkUnchanged(name, fd, listed);
  return { ...now, ends: hashOfEnds(fd, now.size) };
}

/** The full stamp of a file that several readers will open. */
export function stampShared(path: string, listed: FileStamp): FileStamp {
  try {
    const fd = fs.openSync(path, 'r');
    try {
      return stampOpened(path, fd, listed);
    } finally {
      fs.closeSync(fd);
    }
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}
