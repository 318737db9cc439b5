// The bytes of one page in the kernel's memory: all at once or, if there are many, as far as they are asked for.

import type { CompressionCodec } from 'hyparquet';
import { copyBytes, NO_BYTES } from '../../base/bytes.js';
import { KiB, MiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import { ByteSource } from '../../io/source.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import { type OpenFile, readInto } from '../held-file.js';
import { INFLATERS } from './codecs.js';

/** Most writers aim at pages of a megabyte, but DuckDB's may have a hundred. */
const MAX_WHOLE = 4 * MiB;
const WINDOW = MiB;

/** The usual writers of Snappy copy from no further back. */
const SNAPPY_HISTORY = 64 * KiB;

/** Snappy's longest copy takes three bytes. */
const MAX_SNAPPY_RATIO = 22;

/** Less is inflated before a thread would have heard of it. */
const LEAST_TASK = 64 * KiB;

export function wrongSize(): Error {
  return new Error('a page claims a size that it cannot have');
}

/** Where a page lies in its file, and how many bytes it should give. */
export interface StoredPage extends Span {
  codec: CompressionCodec;
  size: number;
}

export class PageBody {
  /** How many bytes are yet to be taken. */
  left: number;
  readonly #space: Workspace;
  readonly #file: OpenFile;
  readonly #stored: StoredPage;
  readonly #regions = new Set<Span>();
  #whole: Span | undefined;
  #window: Span | undefined;
  #pieces: AsyncGenerator<Uint8Array> | undefined;
  #piece: Uint8Array = NO_BYTES;

  constructor(space: Workspace, file: OpenFile, stored: StoredPage) {
    this.#space = space;
    this.#file = file;
    this.#stored = stored;
    this.left = stored.size;
  }

  /** The next bytes, which last until `release`. */
  async take(size: number): Promise<Span> {
    if (size > 0 && !this.#isWhole) return this.#filled(this.#allocate(size), 0);
    if (size > 0) this.#whole ??= await this.#readWhole();
    const start = (this.#whole?.end ?? this.left) - this.left;
    this.left -= size;
    return { start, end: start + size };
  }

  /** Some more bytes, after those of the last window from `kept` on. They last until the next window. */
  async nextWindow(kept?: number): Promise<Span> {
    if (this.#isWhole) return this.take(this.left);
    const old = this.#window;
    const size = old ? old.end - kept! : 0;
    const window = (this.#window = this.#allocate(size + Math.min(this.left, Math.max(size, WINDOW))));
    if (old) {
      this.#space.kernel.heap.bytes.copyWithin(window.start, kept!, old.end);
      this.#free(old);
    }
    return this.#filled(window, size);
  }

  /** Copies other bytes there, for as long as the page lasts. */
  hold(bytes: Uint8Array): Span {
    const region = this.#allocate(bytes.length);
    copyBytes(bytes, this.#space.kernel.heap.bytes, region.start);
    return region;
  }

  release(): void {
    this.#pieces?.return(undefined).catch(() => {});
    for (const region of this.#regions) this.#free(region);
  }

  get #isWhole(): boolean {
    const { codec, size } = this.#stored;
    return size === 0 || (size <= MAX_WHOLE && (codec === 'SNAPPY' || codec === 'UNCOMPRESSED'));
  }

  #allocate(size: number): Span {
    const region = this.#space.kernel.heap.allocate(size);
    this.#regions.add(region);
    return region;
  }

  #free(region: Span): void {
    if (this.#regions.delete(region)) this.#space.kernel.heap.free(region);
  }

  /** Fills as much of a region as the stored page has from `at` on. */
  #read(at: number, region: Span): Span {
    const read = { start: region.start, end: Math.min(region.end, region.start + this.#stored.end - at) };
    this.#space.checkOpen();
    readInto(this.#file, at, this.#space.kernel.heap.slice(read));
    return read;
  }

  /** Snappy starts with its length, which the page's header has told already. */
  #afterLength({ start, end }: Span): Span {
    const last = this.#space.kernel.heap.slice({ start, end }).findIndex((byte) => byte < 0x80);
    return { start: start + last + 1, end };
  }

  async #readWhole(): Promise<Span> {
    const { kernel } = this.#space;
    const { codec, size } = this.#stored;
    const length = sizeOf(this.#stored);
    if (codec === 'SNAPPY' ? size > MAX_SNAPPY_RATIO * length : size !== length) throw wrongSize();
    const region = this.#allocate(length);
    const stored = this.#read(this.#stored.start, region);
    if (codec !== 'SNAPPY') return stored;
    const out = this.#allocate(size);
    const task = { op: 'inflate', stored: this.#afterLength(stored), history: out.start, out } as const;
    const { stop, end } = size < LEAST_TASK ? kernel.local.run(task) : await kernel.run(task);
    if (stop < stored.end || end < out.end) throw new Error('a page cannot be inflated');
    this.#free(region);
    return out;
  }

  /** Fills a region from `offset` on. With the last byte, the codec must be at its end too. */
  async #filled(region: Span, offset: number): Promise<Span> {
    const pieces = (this.#pieces ??=
      this.#stored.codec === 'SNAPPY' ? this.#snappyPieces() : this.#otherPieces());
    for (let at = region.start + offset; at < region.end;) {
      if (this.#piece.length === 0) {
        const next = await pieces.next();
        if (next.done) throw wrongSize();
        this.#piece = next.value;
      }
      const part = this.#piece.subarray(0, region.end - at);
      at = copyBytes(part, this.#space.kernel.heap.bytes, at);
      this.#piece = this.#piece.subarray(part.length);
      this.left -= part.length;
    }
    if (this.left > 0) return region;
    if (this.#piece.length > 0) throw wrongSize();
    for await (const { length } of pieces) if (length > 0) throw wrongSize();
    return region;
  }

  #otherPieces(): AsyncGenerator<Uint8Array> {
    const { codec, size, start, end } = this.#stored;
    let at = start;
    const read = (target: Buffer): number => {
      const part = target.subarray(0, end - at);
      this.#space.checkOpen();
      readInto(this.#file, at, part);
      at += part.length;
      return part.length;
    };
    return INFLATERS[codec]!(new ByteSource(this.#file.name, { read, close() {} }, end - start), size);
  }

  async *#snappyPieces(): AsyncGenerator<Uint8Array> {
    const { kernel } = this.#space;
    const [input, room] = [this.#allocate(WINDOW / 2), this.#allocate(SNAPPY_HISTORY + WINDOW)];
    for (let at = this.#stored.start, given = 0; at < this.#stored.end;) {
      const read = this.#read(at, input);
      const stored = given === 0 ? this.#afterLength(read) : read;
      const out = { start: room.start + Math.min(given, SNAPPY_HISTORY), end: room.end };
      const { stop, end } = await kernel.run({ op: 'inflate', stored, history: room.start, out });
      // The page is damaged, or has a longer literal or a further copy than is usual.
      if (end === out.start) return yield kernel.heap.slice(await this.#readWhole()).subarray(given);
      yield kernel.heap.slice({ start: out.start, end });
      at += stop - input.start;
      given += end - out.start;
      kernel.heap.bytes.copyWithin(room.start, end - Math.min(given, SNAPPY_HISTORY), end);
    }
  }
}
