// The files of a split, written one after another into a folder that is not yet in place.

import fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { awaitedLater } from '../base/async.js';
import type { Latin1 } from '../base/bytes.js';
import { compressionOf } from './compression.js';
import { Descriptor } from './descriptor.js';
import { type EntryNames, hiveNames, plainNames } from './file-names.js';
import { compressing, type FileOutput } from './file-output.js';
import { folderError, OutputFolder } from './output-folder.js';
import type { Write } from './source.js';
import { usageError } from '../base/errors.js';

/** A file system commits files that wait together at once. Each holds a descriptor, and 64 of those must be enough. */
const MAX_SYNCING = 16;

export interface SplitLayout {
  /** For Hive's layout: the name of each key. */
  keys: string[] | undefined;
  /** Such as `csv.gz`, which also gives the compression. */
  extension: string;
}

export class SplitFolder {
  readonly output: OutputFolder;
  /** For each key: the folder that has the entry for its current value, and the names there. */
  readonly #levels: { path: string; names: EntryNames }[] = [];
  readonly #syncing: Promise<void>[] = [];
  #file: FileOutput | undefined;
  #isReleased = false;
  #writing: Promise<void> | undefined;

  constructor(output: OutputFolder) {
    this.output = output;
  }

  /** Starts the next file. Its values before `firstNew` are those of the last. */
  begin(values: Latin1[], firstNew: number, { keys, extension }: SplitLayout): Promise<void> {
    return this.#explained(async () => {
      await this.#endFile();
      const levels = this.#levels;
      let { path } = this.output.folder;
      levels.splice(firstNew + 1);
      for (let i = firstNew; i < values.length; i++) {
        const isFile = !keys && i === values.length - 1;
        levels[i] ??= { path, names: keys ? hiveNames(keys[i]) : plainNames(isFile ? `.${extension}` : '') };
        path = join(levels[i].path, levels[i].names(values[i]));
        if (!isFile) fs.mkdirSync(path);
      }
      if (keys) path = join(path, `part-00000.${extension}`);
      this.#file = compressing(this.#create(path), compressionOf(path, 'write'));
    });
  }

  readonly write: Write = (bytes) => this.#explained(async () => this.#file!.write(bytes));

  /** Settles once every file is on the disk. */
  end(): Promise<void> {
    return this.#explained(async () => {
      await this.#endFile();
      await Promise.all(this.#syncing);
    });
  }

  /** Settles once every file is closed. Work that an abort has left running can then write no more. */
  async release(): Promise<void> {
    this.#isReleased = true;
    await this.#writing?.catch(() => {});
    this.#file?.release();
    await Promise.allSettled(this.#syncing);
  }

  #create(path: string): FileOutput {
    this.#checkOpen();
    const file = Descriptor.openFile(path, 'wx');
    let isSyncing = false;
    return {
      write: (bytes) => (this.#checkOpen(), (this.#writing = file.write(bytes))),
      commit: async () => {
        this.#checkOpen();
        isSyncing = true;
        this.#syncing.push(awaitedLater(promisify(fs.fsync)(file.fd).finally(() => file.close())));
      },
      release: () => void (isSyncing || file.discard()),
    };
  }

  #checkOpen(): void {
    if (this.#isReleased) throw usageError('this split has already ended');
  }

  async #endFile(): Promise<void> {
    await this.#file?.commit();
    this.#file = undefined;
    if (this.#syncing.length >= MAX_SYNCING) await this.#syncing.shift();
  }

  async #explained(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (cause) {
      throw folderError(this.output.folder, cause);
    }
  }
}
