// What the operating system allows this process, and system calls that may do only part of their work.

import fs from 'node:fs';
import { totalmem } from 'node:os';
import type Zlib from 'node:zlib';

/** The memory that this process may use, within its container if it has one. */
export function usableMemory(): number {
  // Without a limit, constrainedMemory() is nothing, zero or about 2^64, by the version of Node.
  return Math.min(process.constrainedMemory() || Infinity, totalmem());
}

let limits: string | undefined;

/** A soft limit of this process. Only Linux tells. */
function limitOn(resource: string): number {
  try {
    limits ??= fs.readFileSync('/proc/self/limits', 'latin1');
  } catch {
    limits = '';
  }
  return Number(new RegExp(`^Max ${resource} +(\\d+)`, 'm').exec(limits)?.[1] ?? Infinity);
}

let addressSpace: number | undefined;

/** What `ulimit -v` allows, in bytes. Only Linux enforces it. */
export function addressSpaceLimit(): number {
  return (addressSpace ??= limitOn('address space'));
}

/** What `ulimit -n` allows. */
export function openFilesLimit(): number {
  return limitOn('open files');
}

/** A full disk first shows as a short count, and throws only the next time. */
export function writeFully(fd: number, bytes: Uint8Array, position: number | null = null): void {
  for (let done = 0; done < bytes.length;) {
    done += fs.writeSync(fd, bytes, done, bytes.length - done, position === null ? null : position + done);
  }
}

/** Fills `target` unless the file ends first, and returns how much was read. */
export function readFully(fd: number, target: Uint8Array, position: number): number {
  let done = 0;
  while (done < target.length) {
    const count = fs.readSync(fd, target, done, target.length - done, position + done);
    if (count === 0) break;
    done += count;
  }
  return done;
}

/** Not imported, since a small sort would wait for it to load. */
export const zlib = (): typeof Zlib => process.getBuiltinModule('node:zlib');
