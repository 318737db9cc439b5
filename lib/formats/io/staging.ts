// An output is written beside its target under another name, and renamed when it is whole.

import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { systemCode } from '../../base/errors.js';

/** Leaves room for the rest of the name within a file system's 255 bytes. */
const KEPT_CHARACTERS = 50;

const staged = new Set<string>();
let serial = 0;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}

function remove(path: string): void {
  try {
    fs.rmSync(path, { recursive: true, force: true });
  } catch {
    // It stays, plainly named, for the next run to remove.
  }
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    // A folder may be writable without being readable. Any other cause shows at the first write.
    return [];
  }
}

/** A path for what will become `target`. First removes what killed runs left for the same target. */
export function stagingPath(target: string): string {
  const folder = dirname(target);
  const prefix = `.${[...basename(target)].slice(0, KEPT_CHARACTERS).join('')}.spillway-partial-`;
  for (const name of namesIn(folder)) {
    const pid = name.startsWith(prefix) ? Number(/^(\d+)-\d+$/.exec(name.slice(prefix.length))?.[1]) : 0;
    // In a container, each run may well get the same process id.
    const abandoned = pid === process.pid ? !staged.has(join(folder, name)) : pid > 0 && !isRunning(pid);
    if (abandoned) remove(join(folder, name));
  }
  const path = join(folder, `${prefix}${process.pid}-${serial++}`);
  staged.add(path);
  return path;
}

/** Removes whatever is still at a path that `stagingPath` gave. */
export function unstage(path: string): void {
  staged.delete(path);
  remove(path);
}

/** For a process that is about to die. */
export function unstageAll(): void {
  for (const path of staged) unstage(path);
}
