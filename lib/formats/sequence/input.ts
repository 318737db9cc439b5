import { ByteReader, NO_BYTES } from '../../base/bytes.js';
import { type ErrorDetails, inputError, limitError, type SpillwayError } from '../../base/errors.js';
import { formatSize } from '../../base/options.js';
import type { Workspace } from '../../spill/workspace.js';
import { DataReader } from '../../types/data-io.js';
import { readVInt, vintSize } from '../../types/hadoop/vint.js';
import type { ByteSource } from '../io/source.js';
import { type CodecName, inflate } from './codecs.js';

const RESTORE = 'copy it again from its source';

/** A window on a SequenceFile, which knows where it is for the sake of errors. */
export class SequenceInput {
  /** The bytes that have come. `need` may replace it, but a view of it stays valid. */
  window = new ByteReader(NO_BYTES);
  readonly maxRecordSize: number;
  readonly #space: Workspace;
  readonly #source: ByteSource;
  #windowOffset = 0;
  #unit = 'header';
  #unitOffset = 0;

  constructor(space: Workspace, source: ByteSource, maxRecordSize: number) {
    this.#space = space;
    this.#source = source;
    this.maxRecordSize = maxRecordSize;
  }

  /** Where the current header, record or block starts. */
  get place(): ErrorDetails {
    return { file: this.#source.name, offset: this.#unitOffset };
  }

  begin(unit: 'record' | 'block'): void {
    this.#unit = unit;
    this.#unitOffset = this.#windowOffset + this.window.at;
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
    const needed = this.#windowOffset + this.window.at + size;
    const knownSize = this.#source.size || Infinity;
    if (needed <= knownSize && (await this.waitFor(size))) return this.window;
    const end = needed > knownSize ? knownSize : this.#windowOffset + this.window.bytes.length;
    const problem = `the SequenceFile is truncated or damaged: it ends at byte ${end}, within this ${this.#unit}`;
    throw inputError(`${problem}; ${RESTORE}`, this.place);
  }

  async bytes(size: number): Promise<Buffer> {
    return (await this.need(size)).slice(size);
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
    const message = `the SequenceFile is damaged: this ${this.#unit} ${problem}; ${wayOut}`;
    return inputError(message, { ...this.place, ...details });
  }

  tooLarge(): SpillwayError {
    const problem = `this ${this.#unit} is over the limit of ${formatSize(this.maxRecordSize)} for a record`;
    return limitError(`${problem}; raise --max-record, unless the SequenceFile is damaged`, this.place);
  }
}
