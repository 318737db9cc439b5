import { ByteReader, NO_BYTES } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  limitError,
  message,
  option,
  type SpillwayError,
} from '../../base/errors.js';
import { formatSize } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { DataReader } from '../../keys/data-io.js';
import { readVInt, vintSize } from '../../keys/hadoop/serialization.js';
import { maxRecordSize, type TextOptions } from '../text/options.js';
import { type CodecName, inflate } from './layout.js';

const RESTORE = 'copy it again from its source';

/** A window on a SequenceFile, which knows where it is for the sake of errors. */
export class SequenceInput {
  /** The bytes that have come. `need` may replace it, but a view of it stays valid. */
  window = new ByteReader(NO_BYTES);
  readonly maxRecordSize: number;
  readonly #space: Workspace;
  readonly #source: ByteSource;
  /** Where the source ends in the file, if that is known. */
  readonly #end: number;
  #windowOffset: number;
  #unit = 'header';
  #unitOffset = 0;

  /** The source starts at `offset` in the file. */
  constructor(space: Workspace, source: ByteSource, options: TextOptions, offset = 0) {
    this.#space = space;
    this.#source = source;
    this.maxRecordSize = maxRecordSize(options);
    this.#windowOffset = offset;
    this.#end = offset + (source.size || Infinity);
  }

  get offset(): number {
    return this.#windowOffset + this.window.at;
  }

  /** Where the current header, record or block starts. */
  get place(): ErrorDetails {
    return { file: this.#source.name, offset: this.#unitOffset };
  }

  begin(unit: 'record' | 'block'): void {
    this.#unit = unit;
    this.#unitOffset = this.offset;
  }

  has(size: number): boolean {
    return this.window.at + size <= this.window.bytes.length;
  }

  /** Waits for `size` bytes, and says whether they came. Memory grows only with those that do. */
  async waitFor(size: number): Promise<boolean> {
    if (this.has(size)) return true;
    this.#windowOffset += this.#source.take(this.window.at).length;
    const kept = this.window.bytes.length - this.window.at;
    this.window = new ByteReader(await this.#source.peek(({ length }) => length >= size));
    this.#space.monitor.counters.bytesRead += this.window.bytes.length - kept;
    await this.#space.checkpoint();
    return this.has(size);
  }

  async need(size: number): Promise<ByteReader> {
    const mayCome = this.offset + size <= this.#end;
    if (mayCome && (await this.waitFor(size))) return this.window;
    const end = !mayCome ? this.#end : this.#windowOffset + this.window.bytes.length;
    const problem = `the SequenceFile is truncated or damaged: it ends at byte ${end}, within this ${this.#unit}`;
    throw inputError(`${problem}; ${RESTORE}`, this.place);
  }

  async bytes(size: number): Promise<Buffer> {
    return (await this.need(size)).slice(size);
  }

  /** Holds no more than a window at a time. */
  async skip(size: number): Promise<void> {
    while (!this.has(size)) {
      size -= this.window.bytes.length - this.window.at;
      this.window.at = this.window.bytes.length;
      await this.need(1);
    }
    this.window.at += size;
  }

  /** A vint that counts something. */
  async count(): Promise<number> {
    const { view, at } = await this.need(1);
    const window = await this.need(vintSize(view.getInt8(at)));
    return this.checkCount(readVInt(new DataReader(window, window.bytes.length)));
  }

  checkCount(count: number): number {
    if (count < 0 || count >= 2 ** 31) throw this.damaged(`has a size of ${count}`);
    return count;
  }

  /** Gives nothing if the result would be over `limit`. */
  inflate(codec: CodecName, bytes: Buffer, limit: number): Buffer | undefined {
    try {
      return inflate(codec, bytes, limit);
    } catch (cause) {
      throw this.damaged(`cannot be decompressed (${(cause as Error).message})`, { cause });
    }
  }

  damaged(problem: string, details?: ErrorDetails, wayOut = RESTORE): SpillwayError {
    return inputError(`the SequenceFile is damaged: this ${this.#unit} ${problem}`, {
      ...this.place,
      ...details,
      advice: wayOut,
    });
  }

  tooLarge(): SpillwayError {
    const problem = `this ${this.#unit} is over the limit of ${formatSize(this.maxRecordSize)} for a record`;
    return limitError(
      message`${problem}; raise ${option('maxRecord')}, unless the SequenceFile is damaged`,
      this.place,
    );
  }
}
