// The strings that a workbook's cells share. Those beyond the budget wait in the temp folder.

import { tmpdir } from 'node:os';
import { ByteWriter, decodeLatin1, type Latin1 } from '../../base/bytes.js';
import { ioError } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import { readFully } from '../../base/system.js';
import { TempFile } from '../../engine/temp-file.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Archive } from './archive.js';
import { unescaped } from './notation.js';

/** The strings may take this share of the budget, and their ends a quarter as much. */
const BUDGET_SHARE = 0.25;
const END_SIZE = 6;

/** Strings are numbered by their first use, so most reads follow each other. */
const BLOCK_SIZE = 4 * KiB;
const WRITTEN_AT_ONCE = 64 * KiB;

/** Far more than Excel holds, since other programs write longer ones. */
export const MAX_STRING = 2 ** 24;

/** Gathers the text of a string, which may come in runs, without its phonetic guides. */
export class RichText {
  #text = '';
  #isInText = false;
  #isPhonetic = false;

  open(name: string): void {
    if (name === 'rPh') this.#isPhonetic = true;
    else if (name === 't') this.#isInText = !this.#isPhonetic;
  }

  close(name: string): void {
    if (name === 'rPh') this.#isPhonetic = false;
    else if (name === 't') this.#isInText = false;
  }

  add(text: string): void {
    if (this.#isInText && (this.#text += text).length > MAX_STRING) throw new Error('a text has no end');
  }

  take(): string {
    const text = this.#text;
    this.#text = '';
    return unescaped(text);
  }
}

/** Bytes that are appended, and then read at any place. The first stay in memory. */
class Store {
  readonly #folder: string;
  readonly #room: number;
  readonly #first: ByteWriter;
  readonly #pending = new ByteWriter();
  #file: TempFile | undefined;
  #block = { start: 0, bytes: Buffer.alloc(0) };
  #buffer = Buffer.allocUnsafe(BLOCK_SIZE);

  constructor(folder: string, room: number) {
    this.#folder = folder;
    this.#room = room;
    // Pages that are never written take no memory.
    this.#first = new ByteWriter(Buffer.allocUnsafeSlow(room));
  }

  get size(): number {
    return this.#first.length + (this.#file?.size ?? 0) + this.#pending.length;
  }

  /** Gives the writer for so many more bytes, which are never divided between memory and the file. */
  writerFor(size: number): ByteWriter {
    if (this.#pending.length >= WRITTEN_AT_ONCE) this.flush();
    return this.size === this.#first.length && this.size + size <= this.#room ? this.#first : this.#pending;
  }

  flush(): void {
    if (this.#pending.length > 0) (this.#file ??= new TempFile(this.#folder)).append(this.#pending.take());
  }

  /** Gives a buffer that has the bytes from `start` to `end` of one append, and where in it they start. */
  locate(start: number, end: number): [Buffer, number] {
    if (end <= this.#first.length) return [this.#first.bytes, start];
    if (start < this.#block.start || end > this.#block.start + this.#block.bytes.length) {
      if (end - start > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(end - start);
      const bytes = this.#buffer.subarray(0, Math.min(Math.max(BLOCK_SIZE, end - start), this.size - start));
      try {
        readFully(this.#file!.fd, bytes, start - this.#first.length);
      } catch (cause) {
        throw ioError(`read a temp file in ${this.#folder}`, cause);
      }
      this.#block = { start, bytes };
    }
    return [this.#block.bytes, start - this.#block.start];
  }

  close(): void {
    this.#file?.closeNow();
  }
}

export class SharedStrings {
  readonly #texts: Store;
  readonly #ends: Store;

  constructor(space: Workspace) {
    const [folder, room] = [
      space.resources.tmpDir ?? tmpdir(),
      Math.floor(BUDGET_SHARE * space.budget.total),
    ];
    this.#texts = new Store(folder, room);
    this.#ends = new Store(folder, room >> 2);
  }

  async read(archive: Archive, path: string): Promise<void> {
    const rich = new RichText();
    const pieces = archive.parse(path, {
      open: (name) => rich.open(name),
      text: (text) => rich.add(text),
      close: (name) => (name === 'si' ? this.#add(rich.take()) : rich.close(name)),
    });
    while (!(await pieces.next()).done);
    for (const store of [this.#texts, this.#ends]) store.flush();
  }

  at(index: number): Latin1 | undefined {
    if (!(Number.isInteger(index) && index >= 0 && index < this.#ends.size / END_SIZE)) return undefined;
    const [start, end] = [index > 0 ? this.#endOf(index - 1) : 0, this.#endOf(index)];
    const [bytes, at] = this.#texts.locate(start, end);
    return decodeLatin1(bytes, at, at + end - start);
  }

  close(): void {
    for (const store of [this.#texts, this.#ends]) store.close();
  }

  #endOf(index: number): number {
    const [bytes, at] = this.#ends.locate(END_SIZE * index, END_SIZE * (index + 1));
    return bytes.readUIntLE(at, END_SIZE);
  }

  #add(text: string): void {
    const bytes = Buffer.from(text);
    this.#texts.writerFor(bytes.length).append(bytes);
    const ends = this.#ends.writerFor(END_SIZE);
    const at = ends.advance(END_SIZE);
    ends.bytes.writeUIntLE(this.#texts.size, at, END_SIZE);
  }
}
