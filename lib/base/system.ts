// What the operating system allows this process, and system calls that may do only part of their work.

import fs from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import type V8 from 'node:v8';
import type Zlib from 'node:zlib';
import { uninterrupted } from './workers.js';

/** The memory that this process may use, within its container if it has one. */
export function usableMemory(): number {
  // Without a limit, constrainedMemory() is nothing, zero or about 2^64, by the version of Node.
  return Math.min(process.constrainedMemory() || Infinity, totalmem());
}

/** A file in which Linux tells of this process. Elsewhere it is empty. */
function systemFile(path: string): string {
  try {
    return fs.readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

/** How many cores' worth of time the control groups of this process allow, in either version of them. */
export function cpuQuota(read = systemFile): number {
  const groups = read('/proc/self/cgroup');
  const firstVersion = /^\d+:(?:\w+,)*cpu(?:,\w+)*:(.*)/m.exec(groups);
  const names = (firstVersion ?? /^0::(.*)/m.exec(groups))?.[1].split('/') ?? [];
  // Every group above this one limits it too, and a container sees its own group as the root.
  const quotas = names.map((_, depth) => {
    const group = `/sys/fs/cgroup${firstVersion ? '/cpu' : ''}${names.slice(0, depth + 1).join('/')}`;
    const [quota, period] = firstVersion
      ? [read(`${group}/cpu.cfs_quota_us`), read(`${group}/cpu.cfs_period_us`)]
      : read(`${group}/cpu.max`).split(' ');
    return Number(quota) / Number(period);
  });
  return Math.min(...quotas.filter((cores) => cores > 0));
}

/** Node 20 counts the machine's cores, however little of their time a container may use. */
export function usableCores(): number {
  return Math.min(availableParallelism(), Math.ceil(cpuQuota()));
}

let limits: string | undefined;

/** A soft limit of this process. */
function limitOn(resource: string): number {
  limits ??= systemFile('/proc/self/limits');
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

/** The way to Node's zlib. A thread that was ended within it could abort the process. */
export const withZlib = <T>(use: (zlib: typeof Zlib) => T): T =>
  uninterrupted(() => use(process.getBuiltinModule('node:zlib')));

/** Not imported, since a small sort would wait for it to load. */
export const v8 = (): typeof V8 => process.getBuiltinModule('node:v8');

export const crc32 = (bytes: Uint8Array, before = 0): number => withZlib((zlib) => zlib.crc32(bytes, before));

/** 66 bits of SHA-256. Cursors store these. */
export function shortHash(parts: Iterable<string | Uint8Array>): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  for (const part of parts) hash.update(part);
  return hash.digest('base64url').slice(0, 11);
}
