// Writes PLAIN pages as a file. Each is encoded and compressed as it comes, and waits so until its row group is full.

import type { KeyValue } from 'hyparquet';
import { ByteWriter, cloneBytes, copyBytes } from '../../base/bytes.js';
import { inputError } from '../../base/errors.js';
import { clamp, KiB, MiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Write } from '../../io/source.js';
import { CHUNK_SIZE, SNAPPY_WORK } from '../../kernel/parquet-protocol.js';
import { encodeWorkSize, type PlainPage, snappyBound, storedBound } from '../../kernel/parquet.js';
import { PADDING } from '../../kernel/protocol.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import type { WrittenCodec } from './codecs.js';
import { MAGIC } from './footer.js';
import { type ChunkFacts, FooterBuilder, orderOf, type PageFacts, writePageHeader } from './metadata.js';
import { scalarOf } from './scalars.js';
import { type Field, leavesOf, type ScalarType } from './schema.js';

/** A row group ends with the page that takes it to this many rows, about as DuckDB's do, or to this size. */
const GROUP_ROWS = 2 ** 17;
const GROUP_SIZE = 32 * MiB;

/** For the dictionaries of all leaves, with their hash tables. */
const DICTIONARY_ROOM = 16 * MiB;
const [LEAST_DICTIONARY, MAX_DICTIONARY] = [256, MiB];

const WRITTEN_AT_ONCE = 256 * KiB;

/** One leaf of the row group that is being filled. */
interface Chunk extends Pick<ChunkFacts, 'values' | 'nulls' | 'size'> {
  type: ScalarType;
  /** Of its state in the kernel. */
  address: number;
  /** With their headers. */
  pages: Span[];
}

interface Compressed {
  chunk: Chunk;
  facts: PageFacts;
  bytes: Uint8Array;
}

/** Divides pages into runs of about equal size. */
function lanesOf(pages: PlainPage[], count: number): number[][] {
  const total = pages.reduce((sum, page) => sum + storedBound(page), 0);
  const lanes = Array.from({ length: count }, (): number[] => []);
  let before = 0;
  pages.forEach((page, i) => {
    lanes[Math.floor(((before + storedBound(page) / 2) / total) * count)].push(i);
    before += storedBound(page);
  });
  return lanes.filter(({ length }) => length > 0);
}

export class FileEncoder {
  readonly #space: Workspace;
  readonly #write: Write;
  readonly #codec: WrittenCodec;
  readonly #footer: FooterBuilder;
  readonly #types: ScalarType[];
  /** The state and the dictionary of each chunk. */
  readonly #states: Span;
  readonly #out = new ByteWriter();
  /** Those that the row group's pages lie in. */
  readonly #held: Span[] = [];
  #chunks: Chunk[];
  #rows = 0;

  constructor(space: Workspace, write: Write, fields: Field[], codec: WrittenCodec) {
    this.#space = space;
    this.#write = write;
    this.#codec = codec;
    this.#footer = new FooterBuilder(fields, codec.name);
    this.#types = fields.flatMap((field) => leavesOf(field).map(({ type }) => type));
    const room = clamp(DICTIONARY_ROOM / this.#types.length, LEAST_DICTIONARY, MAX_DICTIONARY);
    this.#states = space.kernel.heap.allocate(
      this.#types.length * (CHUNK_SIZE + 8 * Math.floor(room / 8) + PADDING),
    );
    this.#chunks = this.#beginChunks();
    this.#out.latin1(MAGIC);
  }

  /** Takes a page for each leaf. The call before must have settled. */
  async add(pages: PlainPage[], rows: number): Promise<void> {
    if (pages.length === 0)
      throw inputError('no record has a member, and Parquet cannot hold rows without a column', {
        advice: 'give them one, or write NDJSON',
      });
    const { kernel, budget } = this.#space;
    const lanes = lanesOf(pages, kernel.threads.isReady ? budget.threads : 1);
    await Promise.all(lanes.map((lane) => this.#space.use(() => this.#encode(lane, pages))));
    this.#rows += rows;
    const size = this.#held.reduce((sum, region) => sum + sizeOf(region), 0);
    if (this.#rows >= GROUP_ROWS || size >= GROUP_SIZE) await this.#endGroup();
  }

  async end(metadata: KeyValue[] | undefined): Promise<void> {
    if (this.#rows > 0) await this.#endGroup();
    this.#out.append(this.#footer.end(metadata));
    await this.#write(this.#out.take());
  }

  release(): void {
    for (const region of [this.#states, ...this.#held.splice(0)]) this.#space.kernel.heap.free(region);
  }

  #beginChunks(): Chunk[] {
    const stride = sizeOf(this.#states) / this.#types.length;
    return this.#types.map((type, i) => {
      const address = this.#states.start + i * stride;
      const dictionary = { start: address + CHUNK_SIZE, end: address + stride - PADDING };
      this.#space.kernel.local.parquet.beginChunk(address, scalarOf(type).stored, orderOf(type), dictionary);
      return { type, address, pages: [], values: 0, nulls: 0, size: 0 };
    });
  }

  async #encode(lane: number[], all: PlainPage[]): Promise<void> {
    const { kernel } = this.#space;
    const pages = lane.map((i): [number, PlainPage] => [this.#chunks[i].address, all[i]]);
    const work = kernel.heap.allocate(lane.reduce((most, i) => Math.max(most, encodeWorkSize(all[i])), 0));
    const out = kernel.heap.allocate(lane.reduce((sum, i) => sum + storedBound(all[i]), 0));
    const deflates = this.#codec.name === 'SNAPPY';
    const encoded = await kernel.run({ op: 'encode', pages, deflates, work: work.start, out: out.start });
    const compressed: Compressed[] = [];
    for (const [at, page] of encoded.entries()) {
      const [chunk, { count, present }] = [this.#chunks[lane[at]], all[lane[at]]];
      const facts = {
        type: 'DATA_PAGE',
        encoding: page.isIndexed ? 'RLE_DICTIONARY' : 'PLAIN',
        count,
        size: page.size,
      } as const;
      const bytes = kernel.heap.slice(page);
      compressed.push({
        chunk,
        facts,
        bytes: this.#codec.deflate ? await this.#codec.deflate(bytes) : bytes,
      });
      chunk.values += count;
      chunk.nulls += count - present;
    }
    this.#hold(compressed).forEach((page, at) => compressed[at].chunk.pages.push(page));
    for (const region of [work, out]) kernel.heap.free(region);
  }

  /** Copies pages with their headers into one region, which is no larger than they are. */
  #hold(pages: Compressed[]): Span[] {
    const { heap } = this.#space.kernel;
    const headers = new ByteWriter();
    const ends = pages.map(({ facts, bytes }) => (writePageHeader(facts, bytes, headers), headers.length));
    const region = heap.allocate(pages.reduce((sum, { bytes }) => sum + bytes.length, headers.length));
    this.#held.push(region);
    let end = region.start;
    return pages.map(({ chunk, facts, bytes }, i) => {
      const header = headers.bytes.subarray(ends[i - 1] ?? 0, ends[i]);
      chunk.size += header.length + facts.size;
      return { start: end, end: (end = copyBytes(bytes, heap.bytes, copyBytes(header, heap.bytes, end))) };
    });
  }

  async #dictionaryPage(chunk: Chunk, entries: Span, count: number): Promise<Span> {
    const { heap, local } = this.#space.kernel;
    const size = sizeOf(entries);
    const work = heap.allocate(SNAPPY_WORK + PADDING + snappyBound(size));
    const start = work.start + SNAPPY_WORK + PADDING;
    const stored =
      this.#codec.name === 'SNAPPY'
        ? { start, end: local.parquet.deflate(entries, start, work.start) }
        : entries;
    const bytes = (await this.#codec.deflate?.(heap.slice(stored))) ?? heap.slice(stored);
    const [page] = this.#hold([
      { chunk, bytes, facts: { type: 'DICTIONARY_PAGE', encoding: 'PLAIN', count, size } },
    ]);
    heap.free(work);
    return page;
  }

  async #endChunk(chunk: Chunk): Promise<ChunkFacts> {
    const { heap, local } = this.#space.kernel;
    const { dictionary, entries, bounds } = local.parquet.describeChunk(chunk.address);
    if (entries > 0) chunk.pages.unshift(await this.#dictionaryPage(chunk, dictionary, entries));
    for (const page of chunk.pages) {
      this.#out.append(heap.slice(page));
      if (this.#out.length >= WRITTEN_AT_ONCE) await this.#write(this.#out.take());
    }
    return {
      ...chunk,
      storedSize: chunk.pages.reduce((sum, page) => sum + sizeOf(page), 0),
      dictionarySize: entries > 0 ? sizeOf(chunk.pages[0]) : 0,
      bounds: bounds?.map((bound) => cloneBytes(heap.slice(bound))),
    };
  }

  async #endGroup(): Promise<void> {
    const chunks: ChunkFacts[] = [];
    for (const chunk of this.#chunks) chunks.push(await this.#endChunk(chunk));
    this.#footer.addGroup(this.#rows, chunks);
    for (const region of this.#held.splice(0)) this.#space.kernel.heap.free(region);
    [this.#chunks, this.#rows] = [this.#beginChunks(), 0];
  }
}
