import fs from 'node:fs';
import { join } from 'node:path';
import { ioError, message, option, SpillwayError } from '../base/errors.js';
import { writeFully } from '../base/system.js';
import type { ReadFault } from '../kernel/blocks.js';

const OWNER_ONLY = 0o600;
/** Node has no name for Linux's flag. */
const O_TMPFILE = 0o20000000 | fs.constants.O_DIRECTORY;
const ELSEWHERE = message`choose another temp folder with ${option('tmpDir')}`;
const WAY_OUT = message`${ELSEWHERE}, or use ${option('compress')}`;

/** Opens a file that has no name, so that nothing is left of it however the process ends. */
function openNameless(folder: string): number {
  try {
    if (process.platform === 'linux') return fs.openSync(folder, O_TMPFILE | fs.constants.O_RDWR, OWNER_ONLY);
  } catch {
    // Not every file system has the flag. Any other cause shows again below.
  }
  const path = join(folder, `spillway-${crypto.randomUUID()}`);
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, 'wx+', OWNER_ONLY);
    fs.unlinkSync(path);
    return fd;
  } catch (cause) {
    if (fd !== undefined) fs.closeSync(fd);
    const error = ioError(`create a temp file in ${folder}`, cause, WAY_OUT);
    throw error.code === 'ERR_SPILLWAY_IO' ? error.with({ advice: ELSEWHERE }) : error;
  }
}

/** Closes the files of a sort whose runs were dropped before they reached a merge. */
const abandoned = new FinalizationRegistry<number>((fd) => fs.close(fd, () => {}));

/**
 * A nameless file that grows at its end. It must not be closed while another thread writes to it, since the write
 * could then reach another file with the same descriptor. A read may be under way: what it gets is dropped.
 */
export class TempFile {
  readonly folder: string;
  size = 0;
  #fd: number;

  /** `lent` is the descriptor of a file that another thread has opened, and will close. */
  constructor(folder: string, lent?: number) {
    this.folder = folder;
    this.#fd = lent ?? openNameless(folder);
    if (lent === undefined) abandoned.register(this, this.#fd, this);
  }

  get fd(): number {
    return this.#fd;
  }

  append(bytes: Uint8Array): void {
    try {
      writeFully(this.#fd, bytes, this.size);
    } catch (cause) {
      throw this.writeError(cause);
    }
    this.size += bytes.length;
  }

  writeError(cause: unknown): SpillwayError {
    return ioError(`write a temp file in ${this.folder}`, cause, WAY_OUT);
  }

  errorOf(fault: ReadFault): SpillwayError {
    if ('failure' in fault) return ioError(`read a temp file in ${this.folder}`, fault.failure);
    const problem = `a temp file in ${this.folder} is corrupt at byte ${fault.position}: ${fault.damage}`;
    return new SpillwayError('ERR_SPILLWAY_CORRUPT', problem, {
      advice: message`check that disk, or ${ELSEWHERE}`,
    });
  }

  /** Off the event loop, since freeing a large file takes a while. Nothing is lost if it fails. */
  close(): Promise<void> {
    const fd = this.#takeDescriptor();
    return new Promise((resolve) => (fd < 0 ? resolve() : fs.close(fd, () => resolve())));
  }

  closeNow(): void {
    try {
      if (this.#fd >= 0) fs.closeSync(this.#takeDescriptor());
    } catch {
      // The descriptor is gone even when closing reports an error.
    }
  }

  #takeDescriptor(): number {
    const fd = this.#fd;
    this.#fd = -1;
    abandoned.unregister(this);
    return fd;
  }
}
