// A run that is sorted only as it is read. It is made of pieces, each a segment whose frames were dealt into
// partitions. A task gathers some partitions from all pieces and sorts them, and needs nothing of any other task.

import { awaitedLater } from '../base/async.js';
import { KiB } from '../base/options.js';
import { BLOCK_WORDS } from '../kernel/blocks.js';
import type { Lent, Loan } from '../kernel/heap.js';
import { INDEX_ENTRY } from '../kernel/protocol.js';
import {
  type Finish,
  FRAMES,
  IN_MEMORY,
  type Partitions,
  type Results,
  type Segment,
  sizeOf,
  sortWorkSize,
  type Span,
} from '../kernel/tasks.js';
import { type Budget, REGIONS_PER_TASK } from './budget.js';
import type { Merged } from './merge.js';
import { MemoryRun, type StreamedRun } from './runs.js';
import { SegmentReader } from './segment-reader.js';
import type { TempFile } from './temp-file.js';
import type { Workspace } from './workspace.js';

/** A task reads once from each piece. These are the usual and the least length of those reads, as shares of a merge's. */
const WANTED_READ_SHARE = 1 / 2;
const LEAST_READ_SHARE = 1 / 8;

interface Piece {
  /** With a block for each partition. */
  table: Int32Array;
  /** Of the next partition, in the file or else in memory. */
  position: number;
  file?: TempFile;
  held?: MemoryRun | undefined;
}

/** Neighbouring partitions. `largest` is the count of the one with the most frames. */
interface Range {
  first: number;
  end: number;
  size: number;
  count: number;
  largest: number;
}

interface Pending {
  range: Range;
  out: Loan;
  result: Promise<Results['partitions']>;
}

/** The memory of a task that sorts these frames: its input, its output, and an index with its twin. */
export function loadOf(size: number, count: number): number {
  return 2 * (size + count * INDEX_ENTRY);
}

function loadOfRange({ size, largest }: Range): number {
  return loadOf(size, largest);
}

/** A partition must fit the memory of one task. */
export function maxLoad({ segment }: Budget): number {
  return REGIONS_PER_TASK * segment;
}

export function maxPieces(budget: Budget): number {
  return maxLoad(budget) / 2 / (LEAST_READ_SHARE * budget.window);
}

export class PartitionedRun implements StreamedRun {
  count = 0;
  size = 0;
  largestFrame = 0;
  isSpilled = false;
  readonly blockSize = KiB;
  readonly #space: Workspace;
  readonly #pieces: Piece[] = [];
  /** Of all pieces together. */
  readonly #totals: Partitions;
  /** For a merge that reads the run among others. */
  #reader: SegmentReader | undefined;

  constructor(space: Workspace, partitions: number) {
    this.#space = space;
    this.#totals = new Uint32Array(2 * partitions);
  }

  get memory(): number {
    return maxLoad(this.#space.budget);
  }

  hasRoomFor(partitions: Partitions): boolean {
    const { budget } = this.#space;
    const [totals, limit] = [this.#totals, maxLoad(budget)];
    for (let at = 0; at < totals.length; at += 2)
      if (loadOf(totals[at] + partitions[at], totals[at + 1] + partitions[at + 1]) > limit) return false;
    return this.#pieces.length < maxPieces(budget);
  }

  /** Pieces stay in memory for as long as all of them fit in `room`. After that, the room is for those being written. */
  async add(frames: Lent<Segment>, partitions: Partitions, room: number): Promise<void> {
    const piece: Piece = { table: new Int32Array((BLOCK_WORDS * partitions.length) / 2), position: 0 };
    for (let at = 0; at < partitions.length; at++) this.#totals[at] += partitions[at];
    for (let i = 0; 2 * i < partitions.length; i++) piece.table[BLOCK_WORDS * i] = partitions[2 * i];
    this.count += frames.count;
    this.size += sizeOf(frames);
    this.largestFrame = Math.max(this.largestFrame, frames.largestFrame);
    if (this.size > room && !this.isSpilled) await this.#spill();
    this.#pieces.push(piece);
    if (this.isSpilled) return this.#write(piece, frames, frames.keep);
    piece.held = new MemoryRun(this.#space.kernel, frames);
    piece.position = piece.held.region.start;
  }

  /** Empties a run that is not spilled. The caller releases the pieces, whose frames are not sorted. */
  takePieces(): MemoryRun[] {
    this.count = this.size = 0;
    return this.#pieces.splice(0).map(({ held }) => held!);
  }

  /**
   * Gives the frames in order, and releases the run. Each segment lasts until the next is asked for. Tasks under way
   * have `room` bytes together.
   */
  async *sorted(finish: Finish, room = this.#space.budget.tasks * this.memory): AsyncGenerator<Merged> {
    const pending: Pending[] = [];
    const isFull = (range: Range): boolean =>
      pending.length >= this.#space.budget.mergeTasks ||
      pending.reduce((load, each) => load + loadOfRange(each.range), loadOfRange(range)) > room;
    try {
      for (const range of this.#ranges()) {
        while (pending.length > 0 && isFull(range)) yield* this.#finishOldest(pending);
        pending.push(this.#start(range, finish));
      }
      while (pending.length > 0) yield* this.#finishOldest(pending);
    } finally {
      // Tasks under way still read the pieces.
      await Promise.allSettled(pending.map(({ result }) => result));
      for (const { out } of pending) out.end();
      this.#releasePieces();
    }
  }

  read(target: Span): Promise<number> {
    this.#reader ??= new SegmentReader(this.#space.kernel, this.sorted({ output: FRAMES }, this.memory));
    return this.#reader.read(target);
  }

  async release(): Promise<void> {
    await this.#reader?.close();
    this.#releasePieces();
  }

  /** Moves the pieces in memory to disk, where those to come go too. */
  async #spill(): Promise<void> {
    this.isSpilled = true;
    for (const piece of this.#pieces) {
      if (!piece.held) continue;
      const { region } = piece.held;
      const { keep, end } = this.#space.kernel.heap.lend(region);
      piece.held = undefined;
      await this.#write(piece, region, keep);
      end();
    }
  }

  #write(piece: Piece, frames: Span, keep: Loan['keep'] | undefined): Promise<void> {
    const { store, monitor } = this.#space;
    monitor.counters.spills++;
    return store.put({ frames, table: piece.table, isDeflated: false }, keep, (extent) =>
      Object.assign(piece, extent),
    );
  }

  /** Each has as many partitions as make its reads long, and fit a task. */
  *#ranges(): Generator<Range> {
    const { budget } = this.#space;
    const totals = this.#totals;
    const wanted = Math.max(
      budget.range,
      this.isSpilled ? this.#pieces.length * WANTED_READ_SHARE * budget.window : 0,
    );
    let range = { first: 0, end: 0, size: 0, count: 0, largest: 0 };
    for (let i = 0; 2 * i < totals.length; i++) {
      const [size, count] = [totals[2 * i], totals[2 * i + 1]];
      const largest = Math.max(range.largest, count);
      if (range.size < wanted && loadOf(range.size + size, largest) <= maxLoad(budget)) {
        range = {
          first: range.first,
          end: i + 1,
          size: range.size + size,
          count: range.count + count,
          largest,
        };
        continue;
      }
      yield range;
      range = { first: i, end: i + 1, size, count, largest: count };
    }
    if (range.count > 0) yield range;
  }

  async *#finishOldest(pending: Pending[]): AsyncGenerator<Merged> {
    const [{ range, out, result }] = pending;
    const segment = await result;
    if ('fault' in segment) throw this.#pieces[0].file!.errorOf(segment.fault);
    yield { size: range.size, keep: out.keep, ...segment };
    pending.shift()!.out.end();
    await this.#space.checkpoint();
  }

  #start(range: Range, finish: Finish): Pending {
    const { first, end, size, count, largest } = range;
    const { kernel } = this.#space;
    const words = BLOCK_WORDS * (end - first);
    const places = new Float64Array(2 * this.#pieces.length);
    const tables = new Int32Array(words * this.#pieces.length);
    this.#pieces.forEach((piece, i) => {
      places[2 * i] = piece.file?.fd ?? IN_MEMORY;
      places[2 * i + 1] = piece.position;
      for (let at = 0; at < words; at++) tables[i * words + at] = piece.table[BLOCK_WORDS * first + at];
      for (let at = 0; at < words; at += BLOCK_WORDS) piece.position += tables[i * words + at];
    });
    const out = kernel.heap.allocate(size);
    const region = kernel.heap.allocate(sortWorkSize(2 * largest) + (this.isSpilled ? size : 0));
    const work = region.start;
    const regions = {
      work,
      spare: work + sortWorkSize(largest),
      input: work + sortWorkSize(2 * largest),
      out: out.start,
    };
    const { largestFrame } = this;
    const result = kernel
      .run({ op: 'partitions', places, tables, count, largestFrame, ...regions, ...finish })
      .then((sorted) => (kernel.heap.free(region), sorted));
    return { range, out: kernel.heap.lend(out), result: awaitedLater(result) };
  }

  #releasePieces(): void {
    for (const { held, file } of this.#pieces.splice(0)) {
      held?.release();
      if (file) this.#space.store.release(file);
    }
  }
}
