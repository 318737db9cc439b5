import { readdirSync, readlinkSync } from 'node:fs';

export const notLinux = process.platform !== 'linux' && 'needs /proc and ulimit';

/** This process's descriptors that lead into a folder. */
export function descriptorsIn(folder) {
  return readdirSync('/proc/self/fd')
    .map(Number)
    .filter((fd) => {
      try {
        return readlinkSync(`/proc/self/fd/${fd}`).startsWith(`${folder}/`);
      } catch {
        return false; // The one that listed the others.
      }
    });
}
