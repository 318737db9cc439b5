import { tmpdir } from 'node:os';
import type { Counters } from '../base/monitor.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Segment } from '../kernel/tasks.js';
import { type BlockFormat, DiskRun } from './runs.js';
import { TempFile } from './temp-file.js';

/**
 * One sort's temp files. Runs share a file, so descriptors do not grow with the runs. Each merge pass
 * has a file of its own, so space is given back as passes finish.
 */
export class SpillStore {
  readonly #kernel: Kernel;
  readonly #format: BlockFormat;
  readonly #counters: () => Counters;
  readonly #folder: string;
  /** How many runs each open file still holds. */
  readonly #files = new Map<TempFile, number>();
  readonly #closing = new Set<Promise<unknown>>();
  #current: TempFile | undefined;
  #closed = false;

  constructor(kernel: Kernel, format: BlockFormat, counters: () => Counters, folder = tmpdir()) {
    this.#kernel = kernel;
    this.#format = format;
    this.#counters = counters;
    this.#folder = folder;
  }

  /** The file that the next run goes in. Opening it early finds a bad folder before the work. */
  openFile(): TempFile {
    if (!this.#current) this.#files.set((this.#current = new TempFile(this.#folder)), 0);
    return this.#current;
  }

  /** Writes one run. Runs are written one at a time. */
  async write(segments: AsyncIterable<Segment> | Iterable<Segment>): Promise<DiskRun> {
    if (this.#closed) throw new Error('a closed spill store was written to');
    const file = this.openFile();
    this.#files.set(file, this.#files.get(file)! + 1);
    const run = new DiskRun(this.#kernel, file, this.#format, () => this.#release(file));
    for await (const frames of segments) {
      const stored = await run.append(frames);
      this.#counters().spilledBytes += stored;
    }
    return run;
  }

  /** Puts the runs to come in a new file. */
  startFile(): void {
    this.#current = undefined;
  }

  /** Settles once the files that are no longer needed are closed. */
  async settled(): Promise<void> {
    await Promise.all(this.#closing);
  }

  close(): void {
    this.#closed = true;
    for (const file of this.#files.keys()) file.closeNow();
    this.#files.clear();
  }

  #release(file: TempFile): void {
    const runs = (this.#files.get(file) ?? 0) - 1;
    if (runs > 0) return void this.#files.set(file, runs);
    this.#files.delete(file);
    if (file === this.#current) this.startFile();
    const closing: Promise<unknown> = file.close().then(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
