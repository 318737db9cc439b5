// An output is written beside its target under another name, and renamed when it is whole.

import fs from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { hashBytes } from '../base/bytes.js';
import { systemCode } from '../base/errors.js';

/** Leaves room for the rest of the name within a file system's 255 bytes. */
const KEPT_CHARACTERS = 50;

const staged = new Set<string>();

function pidNamespace(): string {
  try {
    return fs.readlinkSync('/proc/self/ns/pid');
  } catch {
    // Only Linux has them.
    return '';
  }
}

/** Names the set of processes within which a PID means something. Others may share the volume. */
function hostId(): number {
  const name = Buffer.from(hostname() + pidNamespace());
  return hashBytes(name, 0, name.length) >>> 0;
}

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

/** A staged name is this, a PID and a random number. */
function prefixOf(target: string): string {
  return `.${[...basename(target)].slice(0, KEPT_CHARACTERS).join('')}.spillway-partial-${hostId()}-`;
}

/** Removes what was staged for `target` by those of this host's processes that have `ended`. */
export function removeLeftovers(target: string, ended: (pid: number) => boolean): void {
  const folder = dirname(target);
  const prefix = prefixOf(target);
  for (const name of namesIn(folder)) {
    const pid = name.startsWith(prefix) && /^(\d+)-\d+$/.exec(name.slice(prefix.length))?.[1];
    if (pid && ended(Number(pid))) remove(join(folder, name));
  }
}

/** A path for what will become `target`. First removes what killed runs left for the same target. */
export function stagingPath(target: string): string {
  removeLeftovers(target, (pid) => !isRunning(pid));
  const [random] = crypto.getRandomValues(new Uint32Array(1));
  const path = join(dirname(target), `${prefixOf(target)}${process.pid}-${random}`);
  staged.add(path);
  return path;
}

/** What Windows says while a virus scanner or an indexer has a new file open. */
const HELD_BY_SCANNER = ['EPERM', 'EACCES', 'EBUSY'];
const RETRY_DELAYS_MS = [10, 20, 40, 80, 160, 320, 640, 1280];

/** Synchronous even while it waits, since callers rely on no signal handler running between two renames. */
export function rename(from: string, to: string): void {
  for (const delay of process.platform === 'win32' ? RETRY_DELAYS_MS : []) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      if (!HELD_BY_SCANNER.includes(systemCode(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay);
    }
  }
  fs.renameSync(from, to);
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
