import { MiB } from '../../base/options.js';
import type { DiskRun } from '../../engine/disk-run.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, type FrameReader, FrameWriter } from '../../kernel/frames.js';

/** The rows take a few times as much again once they are decoded, which happens in one go. */
const BUDGET_SHARES = 16;
const MAX_IN_MEMORY = 16 * MiB;

/** The right rows of one key, which are read again for each left row. What does not fit is spilled. */
export class HeldRows {
  readonly #space: Workspace;
  readonly #spills: DiskRun[] = [];
  readonly #frames = new FrameWriter();
  #reader = new CellReader(this.#frames.bytes);

  constructor(space: Workspace) {
    this.#space = space;
  }

  get spilled(): boolean {
    return this.#spills.length > 0;
  }

  /** Says whether it is time to `spill`. */
  add(frame: FrameReader): boolean {
    this.#frames.copyFrame(frame);
    return this.#frames.length >= Math.min(this.#space.budget.total / BUDGET_SHARES, MAX_IN_MEMORY);
  }

  async spill(): Promise<void> {
    const { kernel, store, monitor } = this.#space;
    const { count, largestFrame } = this.#frames;
    // In a file of their own, these rows give back their space when their key is done.
    if (!this.spilled) store.startFile();
    const region = kernel.store(this.#frames.take());
    this.#spills.push(await store.write([{ ...region, count, largestFrame }]));
    kernel.heap.free(region);
    monitor.counters.spills++;
  }

  /** Decodes the rows that are in memory, which come after those that were spilled. */
  inMemory<Row>(decode: (frame: CellReader) => Row): Row[] {
    if (this.#reader.bytes !== this.#frames.bytes) this.#reader = new CellReader(this.#frames.bytes);
    const rows = [];
    for (let at = 0; at < this.#frames.length; at = this.#reader.end)
      rows.push(decode(this.#reader.seek(at)));
    return rows;
  }

  /** Decodes all the rows, some at a time. */
  *pieces<Row>(decode: (frame: CellReader) => Row): Generator<Row[]> {
    const { heap } = this.#space.kernel;
    for (const run of this.#spills) {
      const region = heap.allocate(run.size);
      run.rewind();
      run.read(region);
      const rows = [];
      for (const frame = new CellReader(heap.slice(region)); frame.next();) rows.push(decode(frame));
      heap.free(region);
      yield rows;
    }
    yield this.inMemory(decode);
  }

  clear(): void {
    this.#frames.clear();
    while (this.spilled) this.#spills.pop()!.release();
  }
}
