// Runs: sorted frames, in memory or on disk.

import type { Wait } from '../base/async.js';
import type { SpillwayError } from '../base/errors.js';
import { BLOCK_WORDS, type Blocks, type ReadFault } from '../kernel/blocks.js';
import type { Kernel } from '../kernel/kernel.js';
import { FRAMES, type Segment, sizeOf, type Span } from '../kernel/tasks.js';
import type { BlockFormat, Extent } from './extents.js';
import type { TempFile } from './temp-file.js';

interface RunBase {
  /** Its frames and their bytes, as far as they are known before it is read. */
  readonly count: number;
  readonly size: number;
  readonly largestFrame: number;
  /** The memory that it takes in a merge, apart from any window. */
  readonly memory: number;
  readonly isSpilled: boolean;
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
  readonly memory: number;
  readonly isSpilled = false;
  readonly region: Span;
  readonly #kernel: Kernel;

  /** Copies the frames, so that runs lie close together whatever room their sorts needed. */
  constructor(kernel: Kernel, frames: Segment) {
    this.#kernel = kernel;
    this.count = frames.count;
    this.size = this.memory = sizeOf(frames);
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

/** Extents that lie one after another in a file. `tableEnd` is where their blocks end in the run's table. */
interface Stretch {
  file: TempFile;
  position: number;
  end: number;
  tableEnd: number;
}

/** All that another thread needs to read a run that lies together in one file, besides that file. */
export interface StoredRun extends BlockFormat, Pick<RunBase, 'count' | 'size' | 'largestFrame'> {
  position: number;
  table: Int32Array;
}

/** Is written whole, as extents of any files, and then read from start to end. */
export class DiskRun implements StreamedRun {
  count = 0;
  size = 0;
  largestFrame = 0;
  readonly memory = 0;
  readonly isSpilled = true;
  readonly blockSize: number;
  readonly #kernel: Kernel;
  readonly #compress: boolean;
  readonly #releaseFile: (file: TempFile) => void;
  readonly #stretches: Stretch[] = [];
  /** Of all its blocks. The table is outside V8's heap, which would grow its young generation to move a long one. */
  #table: Int32Array = new Int32Array(0);
  #stretch = 0;
  #nextBlock = 0;
  /** Of the next block, within its stretch. */
  #offset = 0;

  /** `releaseFile` is called once for each extent. */
  constructor(kernel: Kernel, format: BlockFormat, releaseFile: (file: TempFile) => void = () => {}) {
    this.#kernel = kernel;
    this.#compress = format.compress;
    this.blockSize = format.blockSize;
    this.#releaseFile = releaseFile;
  }

  /** A run that another thread wrote. Its file is not ours to release. */
  static at(kernel: Kernel, file: TempFile, stored: StoredRun): DiskRun {
    const { count, size, largestFrame, position, table } = stored;
    const run = Object.assign(new DiskRun(kernel, stored), { count, size, largestFrame });
    run.addExtent({ file, position, table, storedSize: 0 });
    return run;
  }

  stored(): StoredRun {
    const { blockSize, count, size, largestFrame } = this;
    const [{ position, tableEnd }] = this.#stretches;
    const table = this.#table.slice(0, tableEnd);
    return { blockSize, compress: this.#compress, position, count, size, largestFrame, table };
  }

  /** Their extent may follow later. */
  countFrames(frames: Segment): void {
    this.count += frames.count;
    this.size += sizeOf(frames);
    this.largestFrame = Math.max(this.largestFrame, frames.largestFrame);
  }

  addExtent({ file, position, storedSize, table }: Extent): void {
    const last = this.#stretches.at(-1);
    const tableStart = last?.tableEnd ?? 0;
    const [end, tableEnd] = [position + storedSize, tableStart + table.length];
    if (tableEnd > this.#table.length) {
      const larger = new Int32Array(tableStart + tableEnd);
      larger.set(this.#table);
      this.#table = larger;
    }
    this.#table.set(table, tableStart);
    if (last?.file !== file || last.end !== position)
      return void this.#stretches.push({ file, position, end, tableEnd });
    Object.assign(last, { end, tableEnd });
    this.#releaseFile(file);
  }

  /** Passes over as many of the next blocks as lie together and fit in `room`, and gives them for any thread to read. */
  takeBlocks(room: number): Blocks {
    const table = this.#table;
    if (this.size === 0) return { fd: -1, position: 0, table, size: 0, isDeflated: false };
    if (
      this.#nextBlock === this.#stretches[this.#stretch].tableEnd &&
      this.#stretch + 1 < this.#stretches.length
    )
      [this.#stretch, this.#offset] = [this.#stretch + 1, 0];
    const { file, position: start, tableEnd } = this.#stretches[this.#stretch];
    const [first, position] = [this.#nextBlock, start + this.#offset];
    let size = 0;
    let at = first;
    for (; at < tableEnd && size + table[at] <= room; at += BLOCK_WORDS) {
      size += table[at];
      this.#offset += table[at + 2];
    }
    this.#nextBlock = at;
    return { fd: file.fd, position, table: table.slice(first, at), size, isDeflated: this.#compress };
  }

  read(target: Span): number {
    const blocks = this.takeBlocks(sizeOf(target));
    const fault = this.#kernel.local.sorting.read(blocks, target.start);
    if (fault) throw this.errorOf(fault);
    return blocks.size;
  }

  errorOf(fault: ReadFault): SpillwayError {
    return this.#stretches[this.#stretch].file.errorOf(fault);
  }

  rewind(): void {
    this.#stretch = this.#nextBlock = this.#offset = 0;
  }

  release(): void {
    for (const { file } of this.#stretches) this.#releaseFile(file);
  }
}
