// Reads what follows a SequenceFile's header: records, or blocks of them.

import { ByteReader } from '../../base/bytes.js';
import { MiB } from '../../base/options.js';
import { DataReader } from '../../keys/data-io.js';
import { readVInt, vintSize } from '../../keys/hadoop/serialization.js';
import type { ItemDecoder, Items } from './decoder.js';
import type { Header } from './header.js';
import type { SequenceInput } from './input.js';
import { type CodecName, MARKER_SIZE, RECORD_HEADER, SYNC_ESCAPE, SYNC_SIZE } from './layout.js';

export async function readSync(input: SequenceInput, marker: Buffer): Promise<void> {
  const sync = await input.bytes(SYNC_SIZE);
  if (sync.readInt32BE() !== SYNC_ESCAPE || !sync.subarray(-MARKER_SIZE).equals(marker))
    throw input.damaged("does not start with the file's sync marker");
}

/** The records of a file without blocks. It hands over its items before it waits for more bytes. */
export async function* readRecords(
  input: SequenceInput,
  { compression, codec, marker }: Header,
  decoder: ItemDecoder,
): AsyncGenerator<Items> {
  for (;;) {
    input.begin('record');
    if (decoder.isFull || !input.has(SYNC_SIZE)) yield* decoder.take();
    if (!input.has(RECORD_HEADER)) {
      if (!(await input.waitFor(1))) return;
      await input.need(RECORD_HEADER);
    }
    const size = input.window.view.getInt32(input.window.at);
    if (size === SYNC_ESCAPE) {
      await readSync(input, marker);
      continue;
    }
    const keySize = input.window.view.getInt32(input.window.advance(RECORD_HEADER) + 4);
    if (input.checkCount(keySize) > input.checkCount(size)) throw input.damaged('is smaller than its key');
    if (size > input.maxRecordSize) throw input.tooLarge();
    if (!input.has(size)) {
      yield* decoder.take();
      await input.need(size);
    }

    const { window } = input;
    if (compression === 'none') {
      decoder.add(window, keySize, window, size - keySize);
      continue;
    }
    const end = window.at + size;
    const compressed = window.bytes.subarray(window.at + keySize, end);
    const value = input.inflate(codec, compressed, input.maxRecordSize - keySize);
    if (!value) throw input.tooLarge();
    decoder.add(window, keySize, new ByteReader(value), value.length);
    window.at = end;
  }
}

/** A block may hold this much besides one record of the greatest size. */
const BLOCK_ALLOWANCE = 16 * MiB;
const MAX_VINT_SIZE = 5;

/** A block's keys, or its values. */
interface Column {
  sizes: DataReader;
  content: ByteReader;
}

/** Reads the parts of one block. The size of each is known, and checked, before it is inflated. */
class BlockReader {
  readonly #input: SequenceInput;
  readonly #codec: CodecName;
  readonly #count: number;
  #room: number;

  constructor(input: SequenceInput, codec: CodecName, count: number) {
    this.#input = input;
    this.#codec = codec;
    this.#count = count;
    this.#room = input.maxRecordSize + BLOCK_ALLOWANCE;
  }

  async column(): Promise<Column> {
    const sizes = await this.#part(this.#count, this.#count * MAX_VINT_SIZE);
    const total = this.#totalOf(new ByteReader(sizes));
    const content = new ByteReader(await this.#part(total, total));
    return { sizes: new DataReader(new ByteReader(sizes), sizes.length), content };
  }

  async #part(least: number, most: number): Promise<Buffer> {
    const input = this.#input;
    const size = await input.count();
    if (Math.max(size, least) > this.#room) throw input.tooLarge();
    const part = input.inflate(this.#codec, await input.bytes(size), Math.min(most, this.#room));
    if (!part && most > this.#room) throw input.tooLarge();
    if (!part || part.length < least) throw this.#inconsistent();
    this.#room -= part.length;
    return part;
  }

  #totalOf(sizes: ByteReader): number {
    const { length } = sizes.bytes;
    const data = new DataReader(sizes, length);
    let total = 0;
    for (let i = 0; i < this.#count; i++) {
      if (sizes.at === length || sizes.at + vintSize(sizes.view.getInt8(sizes.at)) > length)
        throw this.#inconsistent();
      total += this.#input.checkCount(readVInt(data));
    }
    if (sizes.at < length) throw this.#inconsistent();
    return total;
  }

  #inconsistent(): Error {
    return this.#input.damaged(`does not hold the ${this.#count} records that it declares`);
  }
}

export async function* readBlocks(
  input: SequenceInput,
  { codec, marker }: Header,
  decoder: ItemDecoder,
): AsyncGenerator<Items> {
  while (await input.waitFor(1)) {
    input.begin('block');
    await readSync(input, marker);
    const count = await input.count();
    const block = new BlockReader(input, codec, count);
    const keys = await block.column();
    const values = await block.column();
    for (let i = 0; i < count; i++) {
      const keySize = readVInt(keys.sizes);
      const valueSize = readVInt(values.sizes);
      if (keySize + valueSize > input.maxRecordSize) throw input.tooLarge();
      decoder.add(keys.content, keySize, values.content, valueSize);
      if (decoder.isFull) yield* decoder.take();
    }
    yield* decoder.take();
  }
}
