import fs from 'node:fs';
import { totalmem } from 'node:os';

/** The memory that this process may use, within its container if it has one. */
export function usableMemory(): number {
  // Without a limit, constrainedMemory() is nothing, zero or about 2^64, by the version of Node.
  return Math.min(process.constrainedMemory() || Infinity, totalmem());
}

let addressSpace: number | undefined;

/** What `ulimit -v` allows, in bytes. Only Linux enforces it. */
export function addressSpaceLimit(): number {
  try {
    addressSpace ??= Number(
      /^Max address space +(\d+)/m.exec(fs.readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity,
    );
  } catch {
    addressSpace = Infinity;
  }
  return addressSpace;
}
