import { tmpdir } from 'node:os';
import { awaitedLater } from '../base/async.js';
import type { Counters } from '../base/monitor.js';
import type { Lent } from '../kernel/heap.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Segment, Span } from '../kernel/tasks.js';
import {
  appendHere,
  appendOnThread,
  type Blocked,
  type BlockFormat,
  type Extent,
  inBlocks,
} from './extents.js';
import { DiskRun } from './runs.js';
import { TempFile } from './temp-file.js';

export interface StoreOptions extends BlockFormat {
  /** How many extents may be written at once. */
  writes: number;
  folder?: string | undefined;
}

/**
 * One sort's temp files. Extents share files, so descriptors do not grow with the runs. Each write under way has a
 * file to itself, since a file system would make them take turns. Each merge pass has files of its own, so space is
 * given back as passes finish.
 */
export class SpillStore {
  readonly #kernel: Kernel;
  readonly #options: StoreOptions;
  readonly #counters: () => Counters;
  /** How many extents each open file still holds. */
  readonly #files = new Map<TempFile, number>();
  readonly #closing = new Set<Promise<unknown>>();
  /** The files that another thread is writing to. */
  readonly #busy = new Set<TempFile>();
  /** Those that the next extents can go in. */
  #idle: TempFile[] = [];
  /** They settle in the order in which they began. One that has failed stays. */
  readonly #writes: Promise<void>[] = [];
  #closed = false;

  constructor(kernel: Kernel, options: StoreOptions, counters: () => Counters) {
    this.#kernel = kernel;
    this.#options = options;
    this.#counters = counters;
  }

  get compresses(): boolean {
    return this.#options.compress;
  }

  /** Opening a file early finds a bad folder before the work. */
  openFile(): void {
    if (this.#closed) throw new Error('a closed spill store was written to');
    if (this.#idle.length > 0) return;
    this.#idle.push(new TempFile(this.#options.folder ?? tmpdir()));
    this.#files.set(this.#idle[0], 0);
  }

  /**
   * Writes an extent, and gives it to `take` after all earlier ones. If its region can be kept, another thread writes it
   * while the caller goes on, and only `flush` waits for that. The extent's file must be released.
   */
  async put(blocked: Blocked, keep: (() => Span) | undefined, take: (extent: Extent) => void): Promise<void> {
    const kernel = this.#kernel;
    const region = kernel.threads.isReady ? keep?.() : undefined;
    while (this.#writes.length >= this.#options.writes) await this.#writes[0];
    this.openFile();
    const idle = this.#idle;
    const file = idle.pop()!;
    this.#files.set(file, this.#files.get(file)! + 1);
    if (region) this.#busy.add(file);
    const written = (region ? appendOnThread : appendHere)(kernel, file, blocked).then((extent) => {
      if (region) kernel.heap.free(region);
      this.#busy.delete(file);
      idle.push(file);
      this.#counters().spilledBytes += extent.storedSize;
      return extent;
    });
    const taken = Promise.all([written, this.#writes.at(-1)]).then(([extent]) => {
      void this.#writes.shift();
      take(extent);
    });
    this.#writes.push(awaitedLater(taken));
    if (!region) await written;
  }

  async flush(): Promise<void> {
    await this.#writes.at(-1);
  }

  createRun(): DiskRun {
    return new DiskRun(this.#kernel, this.#options, (file) => this.release(file));
  }

  /** The run can be read after a `flush`. */
  append(run: DiskRun, frames: Lent<Segment>): Promise<void> {
    run.countFrames(frames);
    return this.put(inBlocks(frames, this.#options), frames.keep, (extent) => run.addExtent(extent));
  }

  /** Writes a whole run. */
  async write(segments: AsyncIterable<Lent<Segment>> | Iterable<Lent<Segment>>): Promise<DiskRun> {
    const run = this.createRun();
    for await (const frames of segments) await this.append(run, frames);
    await this.flush();
    return run;
  }

  /** Puts the extents to come in new files. */
  startFile(): void {
    this.#idle = [];
  }

  /** Closes the file once none of its extents is left. */
  release(file: TempFile): void {
    const extents = (this.#files.get(file) ?? 0) - 1;
    if (extents > 0) return void this.#files.set(file, extents);
    if (!this.#files.delete(file)) return;
    if (this.#idle.includes(file)) this.#idle.splice(this.#idle.indexOf(file), 1);
    const closing: Promise<unknown> = file.close().then(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  /** Closes the files at once, but for those that a thread may write to until it has `stopped`. */
  async close(stopped: Promise<void>): Promise<void> {
    this.#closed = true;
    const busy = [...this.#busy];
    for (const file of this.#files.keys()) if (!this.#busy.has(file)) file.closeNow();
    this.#files.clear();
    await Promise.all([stopped, ...this.#closing]);
    for (const file of busy) file.closeNow();
  }
}
