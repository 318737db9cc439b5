// Turns a row group into frames of cells, some batches ahead of its reader.

import { awaitedLater } from '../../base/async.js';
import { inputError, show } from '../../base/errors.js';
import { clamp, KiB } from '../../base/options.js';
import { DEFAULT_MAX_RECORD } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { Fault, LEAF_SIZE, Need } from '../../kernel/parquet-protocol.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import type { OpenFile } from '../held-file.js';
import { damaged, type Group } from './footer.js';
import { LeafFeeder, Refusal, rowTooLong } from './leaf.js';
import { type Slot, storeNodes } from './nodes.js';
import type { Leaf } from './schema.js';

/** The buffers of all leaves together stay in the processor's cache. */
const BUFFERED_BYTES = 256 * KiB;
const [LEAST_BUFFER, MAX_BUFFER] = [256, 32 * KiB];

/** What is read of each row group of a file. */
export interface Reading {
  file: OpenFile;
  /** The file's number among the places. */
  input: number;
  /** Each with the name of its column, and its number in the file. */
  leaves: { leaf: Leaf; column: string; number: number }[];
  key: Slot[];
  value: Slot[];
  /** Gives the size of each next batch. */
  nextSize(): number;
}

interface Batch {
  region: Span;
  frames: Span;
  rows: number;
}

export class GroupDecoder {
  readonly #space: Workspace;
  readonly #reading: Reading;
  readonly #group: Group;
  readonly #feeders: LeafFeeder[] = [];
  readonly #regions = new Set<Span>();
  readonly #ahead: Promise<Batch | undefined>[] = [];
  #program: { leaves: Span; key: number; value: number } | undefined;
  #rowsDone = 0;
  #isClosed = false;
  /** It waits until the rows before it have been given, since the reader may want no more. */
  #failure: Error | undefined;

  constructor(space: Workspace, reading: Reading, group: Group) {
    this.#space = space;
    this.#reading = reading;
    this.#group = group;
  }

  /** Its pages are gone then, though some batches may still wait. */
  get isDecoded(): boolean {
    return this.#rowsDone === this.#group.rows;
  }

  /** Has this many batches decoded before they are asked for. */
  decodeAhead(count: number): void {
    while (this.#ahead.length < count) {
      const before = this.#ahead.at(-1) ?? Promise.resolve();
      this.#ahead.push(awaitedLater(before.then(() => this.#space.use(() => this.#decode()))));
    }
  }

  /** Each lasts until the next is asked for. `ahead` says how many more to begin meanwhile. */
  async *batches(ahead: () => number): AsyncGenerator<[frames: Buffer, rows: number]> {
    for (;;) {
      this.decodeAhead(1 + ahead());
      const batch = await this.#ahead[0];
      void this.#ahead.shift();
      if (!batch) return;
      yield [this.#space.kernel.heap.slice(batch.frames), batch.rows];
      this.#free(batch.region);
    }
  }

  /** Settles once no thread works on its memory. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#ahead);
    this.#releaseLeaves();
    for (const region of this.#regions) this.#free(region);
  }

  #allocate(size: number): Span {
    const region = this.#space.kernel.heap.allocate(size);
    this.#regions.add(region);
    return region;
  }

  #free(region: Span): void {
    this.#regions.delete(region);
    this.#space.kernel.heap.free(region);
  }

  #releaseLeaves(): void {
    for (const feeder of this.#feeders.splice(0)) feeder.release();
  }

  #begin(): { leaves: Span; key: number; value: number } {
    const { file, leaves: all, key, value } = this.#reading;
    const leaves = this.#allocate(all.length * LEAF_SIZE);
    const bufferSize = clamp(BUFFERED_BYTES / all.length, LEAST_BUFFER, MAX_BUFFER);
    let { start } = this.#allocate(all.reduce((sum, { leaf }) => sum + leaf.leastDefinitions.length, 0));
    all.forEach(({ leaf, column, number }, i) => {
      const table = { start, end: (start += leaf.leastDefinitions.length) };
      const [chunk, address] = [this.#group.chunks[number], leaves.start + i * LEAF_SIZE];
      this.#feeders.push(
        new LeafFeeder(this.#space, { file, column, leaf, chunk, address, table, bufferSize }),
      );
    });
    const [region, firsts] = storeNodes(this.#space.kernel, [key, value], leaves.start);
    this.#regions.add(region);
    return { leaves, key: firsts[0], value: firsts[1] };
  }

  /** Nothing once the rows have ended. */
  async #decode(): Promise<Batch | undefined> {
    if (this.#failure) throw this.#failure;
    if (this.#isClosed || this.isDecoded) return undefined;
    const region = this.#allocate(this.#reading.nextSize());
    const batch = { region, frames: { start: region.start, end: region.start }, rows: 0 };
    try {
      while (!this.#isClosed && (await this.#extend(batch)));
    } catch (error) {
      this.#failure = error as Error;
    }
    if (this.isDecoded && !this.#failure) this.#releaseLeaves();
    return batch;
  }

  /** Says whether it can take more rows. */
  async #extend(batch: Batch): Promise<boolean> {
    const { input, file } = this.#reading;
    const { firstRow, rows } = this.#group;
    const decoded = await this.#space.kernel.run({
      op: 'decode',
      ...(this.#program ??= this.#begin()),
      input,
      firstNumber: firstRow + this.#rowsDone + 1,
      rows: rows - this.#rowsDone,
      out: { start: batch.frames.end, end: batch.region.end },
    });
    this.#rowsDone += decoded.rows;
    batch.rows += decoded.rows;
    batch.frames.end = decoded.end;
    if (decoded.fault) throw this.#explained(new Refusal(decoded.fault), decoded.leaf);
    if (this.#rowsDone === rows) return false;
    if (await this.#feed()) return true;
    if (batch.rows > 0) return false;
    const size = sizeOf(batch.region);
    if (size > DEFAULT_MAX_RECORD) throw rowTooLong(file);
    this.#free(batch.region);
    batch.region = this.#allocate(2 * size);
    batch.frames = { start: batch.region.start, end: batch.region.start };
    return true;
  }

  /** Says whether any leaf had a need. */
  async #feed(): Promise<boolean> {
    const needy = this.#feeders.flatMap(({ need }, i) => (need === Need.Nothing ? [] : i));
    const outcomes = await Promise.allSettled(needy.map((i) => this.#feeders[i].feed()));
    outcomes.forEach((outcome, i) => {
      if (outcome.status === 'rejected') throw this.#explained(outcome.reason, needy[i]);
    });
    return needy.length > 0;
  }

  #explained(cause: unknown, leaf: number): Error {
    const { file, leaves } = this.#reading;
    const column = `the column ${show(leaves[leaf].column)}`;
    const row = this.#group.firstRow + this.#rowsDone + 1;
    this.#space.checkOpen();
    if (!(cause instanceof Refusal && cause.fault === Fault.BadText))
      return damaged(file.name, cause, ` in ${column}, near row ${row}`);
    return inputError(`${column} has text that is not UTF-8, near row ${row}`, {
      file: file.name,
      advice: 'write it again, with that column as UTF-8 or as binary',
    });
  }
}
