import { ByteReader } from '../../base/bytes.js';
import { MiB } from '../../base/options.js';
import { DataReader } from '../../keys/data-io.js';
import { readVInt, vintSize } from '../../keys/hadoop/vint.js';
import type { Items } from '../item-format.js';
import type { CodecName } from './codecs.js';
import type { ItemDecoder } from './decoder.js';
import type { Header } from './header.js';
import type { SequenceInput } from './input.js';
import { readSync } from './read-records.js';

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
