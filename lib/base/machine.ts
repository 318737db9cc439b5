import fs from 'node:fs';
import { totalmem } from 'node:os';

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
