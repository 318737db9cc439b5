// Reads and writes on a descriptor of any kind. A regular file never makes a caller wait for long,
// so it is served at once, but for large writes. A pipe or a terminal may, and must not hold up signals meanwhile.

import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { systemCode } from '../base/errors.js';
import { KiB } from '../base/options.js';
import { writeFully } from '../base/system.js';

const RETRY_MS = 2;

/** From this size on, one of Node's own threads writes to a regular file, and this one stays free to serve others. */
const LARGE_WRITE = 256 * KiB;

/** Another process that shares the descriptor may have made it non-blocking. */
async function patiently<T>(call: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (systemCode(error) !== 'EAGAIN') throw error;
      await setTimeout(RETRY_MS);
    }
  }
}

/**
 * A Windows console takes bytes in its own code page, which garbles UTF-8. Node's stream for it uses the
 * console's Unicode calls instead.
 */
export function windowsConsole(fd: number): NodeJS.WriteStream | undefined {
  if (process.platform !== 'win32' || !process.getBuiltinModule('node:tty').isatty(fd)) return undefined;
  return fd === 2 ? process.stderr : process.stdout;
}

export class Descriptor {
  readonly fd: number;
  readonly #regular: boolean;
  #owned: boolean;
  #writing: Promise<void> | undefined;

  private constructor(fd: number, owned: boolean, regular: boolean) {
    this.fd = fd;
    this.#owned = owned;
    this.#regular = regular;
  }

  /** One of the process's standard streams, which stays open. */
  static standard(fd: number): Descriptor {
    return new Descriptor(fd, false, fs.fstatSync(fd).isFile());
  }

  static openFile(path: string, flags: string, mode?: number): Descriptor {
    return new Descriptor(fs.openSync(path, flags, mode), true, true);
  }

  /** Opening a FIFO waits for its other end. */
  static async openSpecial(path: string, flags: string): Promise<Descriptor> {
    return new Descriptor(await promisify(fs.open)(path, flags), true, false);
  }

  async read(target: Buffer, position: number | null): Promise<number> {
    if (this.#regular) return fs.readSync(this.fd, target, 0, target.length, position);
    return (await patiently(() => promisify(fs.read)(this.fd, target, 0, target.length, null))).bytesRead;
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (this.#regular && bytes.length < LARGE_WRITE) return writeFully(this.fd, bytes);
    await (this.#writing = this.#writeAside(bytes).finally(() => (this.#writing = undefined)));
  }

  /** A network file system may report a failed write only now. */
  close(): void {
    if (!this.#owned) return;
    this.#owned = false;
    fs.closeSync(this.fd);
  }

  /** Closes it when its contents no longer matter. */
  discard(): void {
    // A write under way could reach another file that got the same number.
    if (this.#writing) return void this.#writing.catch(() => {}).then(() => this.discard());
    try {
      this.close();
    } catch {
      // The descriptor is gone even when closing reports an error.
    }
  }

  async #writeAside(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length;)
      done += (await patiently(() => promisify(fs.write)(this.fd, bytes, done))).bytesWritten;
  }
}
