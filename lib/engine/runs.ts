// Runs: sorted frames, in memory or on disk.

import { shareEventLoop, type Wait } from '../base/async.js';
import type { SpillwayError } from '../base/errors.js';
import { zlib } from '../base/system.js';
import { BLOCK_WORDS, type Blocks, type ReadFault } from '../kernel/blocks.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAMES, type Segment, sizeOf, type Span } from '../kernel/tasks.js';
import type { TempFile } from './temp-file.js';

interface RunBase {
  /** Its frames and their bytes, as far as they are known before it is read. */
  readonly count: number;
  readonly size: number;
  readonly largestFrame: number;
  /** Gives back its memory, disk space or file. */
  release(): Wait;
}

/** Sorted frames that are read once, from start to end. */
export interface StreamedRun extends RunBase {
  /** The least room that `read` needs. */
  readonly blockSize: number;
  /** Reads the next bytes, which may end within a frame. Returns how many: 0 at the end. */
  read(target: Span): number | Promise<number>;
}

/** Sorted frames that stay in the kernel's memory, and are merged where they lie. */
export class MemoryRun implements RunBase {
  readonly count: number;
  readonly size: number;
  readonly largestFrame: number;
  readonly region: Span;
  readonly #kernel: Kernel;

  /** Copies the frames, so that runs lie close together whatever room their sorts needed. */
  constructor(kernel: Kernel, frames: Segment) {
    this.#kernel = kernel;
    this.count = frames.count;
    this.size = frames.end - frames.start;
    this.largestFrame = frames.largestFrame;
    this.region = kernel.heap.allocate(this.size);
    kernel.local.emit(frames, this.region.start, FRAMES);
  }

  release(): void {
    this.#kernel.heap.free(this.region);
  }
}

export type Run = MemoryRun | StreamedRun;

export function totalOf(runs: readonly Run[], measure: (run: Run) => number): number {
  return runs.reduce((total, run) => total + measure(run), 0);
}

// A run on disk is an extent of a temp file: its frames, cut into blocks without regard to where they
// end, and perhaps deflated. Each block's length and checksum stay in memory, out of the disk's reach.

export interface BlockFormat {
  blockSize: number;
  compress: boolean;
}

/** All that another thread needs to read a run, besides its file. */
export interface Extent extends BlockFormat {
  position: number;
  count: number;
  size: number;
  largestFrame: number;
  table: Int32Array;
}

/** Is written whole, before anything else goes into its file, and then read from start to end. */
export class DiskRun implements StreamedRun {
  count = 0;
  size = 0;
  largestFrame = 0;
  readonly blockSize: number;
  readonly release: () => void;
  readonly #kernel: Kernel;
  readonly #file: TempFile;
  readonly #compress: boolean;
  /** Each block's length, checksum and stored length. The table is outside V8's heap, which would grow its young generation to move a long one. */
  #table: Int32Array = new Int32Array(0);
  #tableEnd = 0;
  #start: number;
  #nextBlock = 0;
  #position: number;

  constructor(kernel: Kernel, file: TempFile, format: BlockFormat, release: () => void) {
    this.#kernel = kernel;
    this.#file = file;
    this.#start = this.#position = file.size;
    this.#compress = format.compress;
    this.blockSize = format.blockSize;
    this.release = release;
  }

  /** A run that another thread wrote. Its file is not ours to release. */
  static at(kernel: Kernel, file: TempFile, extent: Extent): DiskRun {
    const { count, size, largestFrame } = extent;
    const run = Object.assign(new DiskRun(kernel, file, extent, () => {}), { count, size, largestFrame });
    run.#start = run.#position = extent.position;
    run.#table = extent.table;
    run.#tableEnd = extent.table.length;
    return run;
  }

  extent(): Extent {
    return {
      blockSize: this.blockSize,
      compress: this.#compress,
      position: this.#start,
      count: this.count,
      size: this.size,
      largestFrame: this.largestFrame,
      table: this.#table.slice(0, this.#tableEnd),
    };
  }

  /** Returns how many bytes went to disk. */
  async append(frames: Segment): Promise<number> {
    const { heap, local } = this.#kernel;
    const sizeBefore = this.#file.size;
    for (let start = frames.start; start < frames.end; start += this.blockSize) {
      const end = Math.min(start + this.blockSize, frames.end);
      const storedLength = this.#compress ? await this.#appendDeflated({ start, end }) : end - start;
      this.#noteBlock(end - start, local.checksum(start, end), storedLength);
    }
    if (!this.#compress) this.#file.append(heap.slice(frames));
    this.count += frames.count;
    this.size += frames.end - frames.start;
    this.largestFrame = Math.max(this.largestFrame, frames.largestFrame);
    return this.#file.size - sizeBefore;
  }

  /** Passes over as many of the next blocks as fit in `room`, and gives them for any thread to read. */
  takeBlocks(room: number): Blocks {
    const table = this.#table;
    const [first, position] = [this.#nextBlock, this.#position];
    let size = 0;
    let at = first;
    for (; at < this.#tableEnd && size + table[at] <= room; at += BLOCK_WORDS) {
      size += table[at];
      this.#position += table[at + 2];
    }
    this.#nextBlock = at;
    return { fd: this.#file.fd, position, table: table.slice(first, at), size, isDeflated: this.#compress };
  }

  read(target: Span): number {
    const blocks = this.takeBlocks(sizeOf(target));
    const fault = this.#kernel.local.readBlocks(blocks, target.start);
    if (fault) throw this.errorOf(fault);
    return blocks.size;
  }

  errorOf(fault: ReadFault): SpillwayError {
    return this.#file.errorOf(fault);
  }

  rewind(): void {
    this.#nextBlock = 0;
    this.#position = this.#start;
  }

  async #appendDeflated(block: Span): Promise<number> {
    const level = zlib().constants.Z_BEST_SPEED;
    const stored = zlib().deflateRawSync(this.#kernel.heap.slice(block), { level });
    this.#file.append(stored);
    await shareEventLoop();
    return stored.length;
  }

  #noteBlock(length: number, checksum: number, storedLength: number): void {
    if (this.#tableEnd === this.#table.length) {
      const larger = new Int32Array(2 * this.#tableEnd + BLOCK_WORDS);
      larger.set(this.#table);
      this.#table = larger;
    }
    this.#table[this.#tableEnd++] = length;
    this.#table[this.#tableEnd++] = checksum;
    this.#table[this.#tableEnd++] = storedLength;
  }
}
