// Tells whether a file still starts with the bytes that it had in an earlier run.

import fs from 'node:fs';
import { ioError } from '../base/errors.js';
import { KiB } from '../base/options.js';
import { readFully, shortHash } from '../base/system.js';

/** The start of a file, as it was. */
export interface Fingerprint {
  size: number;
  hash: string;
}

const SAMPLE = 4 * KiB;

function withFile<Result>(path: string, read: (fd: number) => Result): Result {
  try {
    const fd = fs.openSync(path, 'r');
    try {
      return read(fd);
    } finally {
      fs.closeSync(fd);
    }
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}

function bytesAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readFully(fd, bytes, offset));
}

export function readAt(path: string, offset: number, length: number): Buffer {
  return withFile(path, (fd) => bytesAt(fd, offset, length));
}

/** Of the first `size` bytes: all of them, or else evenly spread samples that include both ends. Cursors store it. */
export function sampledHash(path: string, size: number, samples: number): string {
  return withFile(path, (fd) => {
    if (size <= samples * SAMPLE) return shortHash([bytesAt(fd, 0, size)]);
    const offsetOf = (i: number): number => Math.round((size - SAMPLE) * (i / (samples - 1)));
    return shortHash(Array.from({ length: samples }, (_, i) => bytesAt(fd, offsetOf(i), SAMPLE)));
  });
}
