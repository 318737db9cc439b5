// Runs: sorted frames, in memory or on disk.

import { shareEventLoop, type Wait } from '../base/async.js';
import type { SpillwayError } from '../base/errors.js';
import { zlib } from '../base/system.js';
import type { Blocks, ReadFault } from '../kernel/blocks.js';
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
  lengths: number[];
  checksums: number[];
  storedLengths: number[];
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
  #lengths: number[] = [];
  #checksums: number[] = [];
  /** Only when compressed. */
  #storedLengths: number[] = [];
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
    run.#lengths = extent.lengths;
    run.#checksums = extent.checksums;
    run.#storedLengths = extent.storedLengths;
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
      lengths: this.#lengths,
      checksums: this.#checksums,
      storedLengths: this.#storedLengths,
    };
  }

  /** Returns how many bytes went to disk. */
  async append(frames: Segment): Promise<number> {
    const { heap, local } = this.#kernel;
    const sizeBefore = this.#file.size;
    for (let start = frames.start; start < frames.end; start += this.blockSize) {
      const end = Math.min(start + this.blockSize, frames.end);
      this.#lengths.push(end - start);
      this.#checksums.push(local.checksum(start, end));
      if (!this.#compress) continue;
      const stored = zlib().deflateRawSync(heap.slice({ start, end }), {
        level: zlib().constants.Z_BEST_SPEED,
      });
      this.#storedLengths.push(stored.length);
      this.#file.append(stored);
      await shareEventLoop();
    }
    if (!this.#compress) this.#file.append(heap.slice(frames));
    this.count += frames.count;
    this.size += frames.end - frames.start;
    this.largestFrame = Math.max(this.largestFrame, frames.largestFrame);
    return this.#file.size - sizeBefore;
  }

  /** Passes over as many of the next blocks as fit in `room`. Gives them, for any thread to read, and their size. */
  takeBlocks(room: number): [Blocks, size: number] {
    const first = this.#nextBlock;
    let size = 0;
    while (size + this.#lengths[this.#nextBlock] <= room) size += this.#lengths[this.#nextBlock++];
    const taken = (all: number[]): number[] => all.slice(first, this.#nextBlock);
    const blocks: Blocks = {
      fd: this.#file.fd,
      position: this.#position,
      lengths: taken(this.#lengths),
      checksums: taken(this.#checksums),
      storedLengths: this.#compress ? taken(this.#storedLengths) : undefined,
    };
    this.#position += blocks.storedLengths?.reduce((total, length) => total + length, 0) ?? size;
    return [blocks, size];
  }

  read(target: Span): number {
    const [blocks, size] = this.takeBlocks(sizeOf(target));
    const fault = this.#kernel.local.readBlocks(blocks, { start: target.start, end: target.start + size });
    if (fault) throw this.errorOf(fault);
    return size;
  }

  errorOf(fault: ReadFault): SpillwayError {
    return this.#file.errorOf(fault);
  }

  rewind(): void {
    this.#nextBlock = 0;
    this.#position = this.#start;
  }
}
