// The output of a job or a split is written into a folder beside its target, which takes the target's name when whole.

import fs from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { ioError, message, option, optionError, systemCode } from '../base/errors.js';
import { followLinks, keepOwner } from './file-output.js';
import { SUCCESS_NAME } from './listing.js';
import { removeLeftovers, rename, stagingPath, unstage } from './staging.js';

const LONGEST_PLAIN_NAME = 200;

/** What a rename gives for a mount point, a folder of a container's image, or another user's in /tmp. */
const IMMOVABLE = ['EBUSY', 'EXDEV', 'EPERM'];

/** A folder that is being filled, and what messages call it. */
export interface Folder {
  path: string;
  name: string;
}

export function folderError({ path, name }: Folder, cause: unknown): Error {
  return ioError(`write ${name}`, cause, `free some space in ${dirname(path)}, or write elsewhere`);
}

/** Where the old output waits between the two renames that replace it. */
function previousPath(target: string): string {
  const name = basename(target);
  const fitting =
    Buffer.byteLength(name) > LONGEST_PLAIN_NAME
      ? process.getBuiltinModule('node:crypto').createHash('sha256').update(name).digest('hex')
      : name;
  return join(dirname(target), `.${fitting}.spillway-previous`);
}

/** Finishes a replacement that was cut short: forwards if the new output is in place, or else backwards. */
function settle(target: string): void {
  const previous = previousPath(target);
  if (!fs.existsSync(previous)) return;
  if (!fs.existsSync(target)) return rename(previous, target);
  // Under another name first, so that a half-removed folder is never taken for the old output.
  const doomed = stagingPath(target);
  try {
    rename(previous, doomed);
  } finally {
    unstage(doomed);
  }
}

/** Clears up after a thread of this process that was stopped while it wrote a folder or a file. */
export function abandonOutput(name: string): void {
  try {
    const target = followLinks(name);
    removeLeftovers(target, (pid) => pid === process.pid);
    settle(target);
  } catch {
    // What is left is plainly named, for the next run to remove.
  }
}

function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  // No relative path leads to another drive.
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

export class OutputFolder {
  readonly folder: Folder;
  readonly #target: string;
  readonly #old: fs.Stats | undefined;
  /** The outermost of the folders above the target that did not exist. */
  readonly #madeAbove: string | undefined;

  /** It never replaces a folder that holds the current one, or one of the `precious` paths. */
  static async open(
    name: string,
    overwrite: boolean,
    precious: (string | undefined)[],
  ): Promise<OutputFolder> {
    const output = new OutputFolder(name, overwrite, [
      process.cwd(),
      ...precious.flatMap((path) => path ?? []),
    ]);
    try {
      if (output.#old) await output.#checkMovable();
      return output;
    } catch (cause) {
      output.release();
      throw folderError(output.folder, cause);
    }
  }

  private constructor(name: string, overwrite: boolean, precious: string[]) {
    this.folder = { path: name, name };
    try {
      this.#target = followLinks(name);
      settle(this.#target);
      this.#old = fs.statSync(this.#target, { throwIfNoEntry: false });
      if (this.#old) this.#checkReplaceable(overwrite, precious);
      this.#madeAbove = fs.mkdirSync(dirname(this.#target), { recursive: true });
      this.folder.path = stagingPath(this.#target);
      fs.mkdirSync(this.folder.path, this.#old && 0o700);
    } catch (cause) {
      throw folderError(this.folder, cause);
    }
  }

  /** Synchronous, so that no signal handler can run between the renames. A job's output gets Hadoop's `_SUCCESS`. */
  commit({ marksSuccess = true } = {}): void {
    const target = this.#target;
    try {
      if (marksSuccess) fs.writeFileSync(join(this.folder.path, SUCCESS_NAME), '');
      this.#seal();
      if (this.#old) rename(target, previousPath(target));
      rename(this.folder.path, target);
    } catch (cause) {
      throw folderError(this.folder, cause);
    } finally {
      try {
        settle(target);
      } catch {
        // The old output stays, plainly named, for the next run to settle.
      }
    }
  }

  /** Throws if the commit would remove one of these. */
  checkSpares(paths: string[]): void {
    const held =
      this.#old &&
      paths.find((path) => fs.existsSync(dirname(path)) && contains(this.#target, followLinks(path)));
    if (held)
      throw optionError(
        `replacing ${this.folder.name} would remove ${held}; give the output a folder of its own`,
      );
  }

  /** Drops what was not committed, and the folders that were made above it if they are empty. */
  release(): void {
    unstage(this.folder.path);
    try {
      for (
        let path = dirname(this.#target);
        this.#madeAbove && contains(this.#madeAbove, path);
        path = dirname(path)
      )
        fs.rmdirSync(path);
    } catch {
      // It has the output, or another's.
    }
  }

  #checkReplaceable(overwrite: boolean, precious: string[]): void {
    const { name } = this.folder;
    if (!this.#old!.isDirectory())
      throw optionError(`${name} is a file, but the output is a folder; choose another name`);
    this.checkSpares(precious);
    if (!overwrite)
      throw optionError(
        message`${name} already exists; choose another folder, or replace it with ${option('overwrite')}`,
      );
    fs.accessSync(this.#target, fs.constants.W_OK);
  }

  /**
   * Tries a rename that must fail, since a folder cannot replace one that has something in it. Any other
   * obstacle is reported ahead of that, and so is known before the work.
   */
  async #checkMovable(): Promise<void> {
    // Windows gives one error for every obstacle.
    if (process.platform === 'win32') return;
    const { name, path } = this.folder;
    const filler = join(path, '_filler');
    fs.mkdirSync(filler);
    const failure = await fs.promises.rename(this.#target, path).then(() => 'none', systemCode);
    if (failure === 'none') rename(path, this.#target);
    fs.rmSync(filler, { recursive: true, force: true });
    if (failure === 'none' || IMMOVABLE.includes(failure ?? ''))
      throw optionError(
        `${name} cannot be replaced whole, as when it is mounted into a container; write to a folder within it, such as ${join(name, 'result')}`,
      );
  }

  #seal(): void {
    // Windows cannot open a folder.
    if (process.platform === 'win32') return;
    const fd = fs.openSync(this.folder.path, 'r');
    try {
      if (this.#old) keepOwner(fd, this.#old);
      if (this.#old) fs.fchmodSync(fd, this.#old.mode & 0o7777);
      fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }
}
