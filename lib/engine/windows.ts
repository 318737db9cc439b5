// A merge's windows on its runs, and when each is moved on.

import { awaitedLater } from '../base/async.js';
import { clamp, KiB } from '../base/options.js';
import { type LoadedWindow, sizeOf, type Span } from '../kernel/tasks.js';
import { RunCursor } from './run-cursor.js';
import { MemoryRun, type Run } from './runs.js';
import type { Workspace } from './workspace.js';

/** Each frame in a window takes a word of index, which is not budgeted for runs in memory. */
const MAX_MEMORY_WINDOW = 1024 * KiB;

/** The most of a merge's memory that is for windows. The rest is for old ones that tasks still read. */
export const WINDOW_SHARE = 0.8;

/** Their share while they can be larger than the least. It leaves room to move many at once. */
const USUAL_WINDOW_SHARE = 0.6;

/** Windows that a task is moving on. */
export interface Prefetch {
  cursors: RunCursor[];
  loaded: Promise<LoadedWindow[]>;
  isDone: boolean;
}

export class Windows {
  /** The memory of windows that have moved on. The caller takes it, and frees it once no task reads it. */
  readonly old: Span[] = [];
  /** The most memory that old windows may hold. */
  readonly oldRoom: number;
  readonly #space: Workspace;
  readonly #cursors: RunCursor[];
  readonly #size: number;
  readonly #lowWater: number;
  #prefetch: Prefetch | undefined;

  /** Windows are moved on early enough that together they always hold about `ahead` bytes. */
  constructor(space: Workspace, runs: Run[], memory: number, ahead: number) {
    const { kernel, budget } = space;
    const streamed = runs.filter((run) => !(run instanceof MemoryRun)).length;
    const share = streamed > 0 ? (memory * USUAL_WINDOW_SHARE) / streamed : Infinity;
    this.#space = space;
    this.#cursors = runs.map((run) => new RunCursor(kernel, run));
    this.#size = clamp(
      share,
      budget.window,
      Math.min(streamed < runs.length ? MAX_MEMORY_WINDOW : Infinity, budget.segment),
    );
    this.#lowWater = Math.floor(Math.min(this.#size / 2, ahead / runs.length));
    this.oldRoom = clamp(memory * (1 - USUAL_WINDOW_SHARE), 0, Math.max(0, memory - streamed * this.#size));
  }

  get largestFrame(): number {
    return this.#cursors.reduce((largest, cursor) => Math.max(largest, cursor.largestFrame), 0);
  }

  /** Windows start at different sizes, or they would all run out together while the threads wait. */
  async open(): Promise<void> {
    const step = (this.#size - this.#lowWater) / this.#cursors.length;
    for (const [i, cursor] of this.#cursors.entries())
      await this.advance(cursor, Math.ceil(this.#lowWater + step * (i + 1)));
  }

  /** The cursors that have frames left. */
  live(): RunCursor[] {
    return this.#cursors.filter(({ next, end }) => next < end);
  }

  /** A window that the start of a large frame has filled would only be copied, so it waits until it is empty. */
  low(): RunCursor[] {
    return this.#cursors.filter(
      ({ complete, bytesLeft, bytesHeld }) =>
        !complete && bytesLeft <= this.#lowWater && (bytesLeft === 0 || bytesHeld < this.#size),
    );
  }

  async advance(cursor: RunCursor, size = this.#size): Promise<void> {
    await cursor.advance(size, this.old);
    await this.#space.checkpoint();
  }

  /** Starts a task that moves on the windows that are low, as far as they have no more than `room` bytes. */
  prefetch(room: number): Prefetch | undefined {
    const cursors = this.low().filter(
      ({ isStored, region }) => isStored && (!region || (room -= sizeOf(region)) >= 0),
    );
    if (cursors.length === 0) return undefined;
    const windows = cursors.map((cursor) => cursor.beginAdvance(this.#size, this.old));
    const loaded = this.#space.kernel.run({ op: 'load', windows }).finally(() => (prefetch.isDone = true));
    const prefetch: Prefetch = { cursors, loaded: awaitedLater(loaded), isDone: false };
    return (this.#prefetch = prefetch);
  }

  async finish({ cursors, loaded }: Prefetch): Promise<void> {
    (await loaded).forEach((window, i) => cursors[i].endAdvance(window));
  }

  /** No merge task may still read the windows. */
  async close(): Promise<void> {
    await this.#prefetch?.loaded.catch(() => {});
    for (const region of this.old) this.#space.kernel.heap.free(region);
    for (const cursor of this.#cursors) cursor.close();
  }
}
