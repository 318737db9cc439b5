import { MiB } from '../base/options.js';
import type { Lent } from '../kernel/heap.js';
import { type Arranged, sizeOf } from '../kernel/tasks.js';
import type { Combiner, ValueCombiner } from './combiner.js';
import { asPartials, FoldTable, type Unsorted } from './fold-table.js';
import { Partitioner } from './partitioner.js';
import { batchesOf, countRead, type RowSource, type Scan, type ScanRequest } from './rows.js';
import { RunBuilder } from './run-builder.js';
import type { Run } from './runs.js';
import { SortBuffer } from './sort-buffer.js';
import type { Workspace } from './workspace.js';

/** What the table gives is small, so little is left for runs in memory. */
const TABLE_SHARE = 0.75;

/** A larger table would miss the caches at every step, and hold the event loop when it grows. */
const MAX_TABLE = 48 * MiB;

/** A table that fills with fewer frames than this for each key saves less than it costs. */
const LEAST_REDUCTION = 1.5;

/** The spill-sort stage: frames in, sorted runs out. */
export class Intake {
  /** The frames that `read` has taken. */
  readonly taken = { bytes: 0, count: 0 };
  readonly #space: Workspace;
  readonly #builder: RunBuilder;
  readonly #partitioner: Partitioner;
  readonly #buffer: SortBuffer;
  readonly #inputBytes: number | undefined;
  readonly #tableRoom: number;
  readonly #values: ValueCombiner | undefined;
  #table: FoldTable | undefined;
  #isFirstTable = true;

  /** `inputBytes` is the size of all sources that will be read, if that is known. */
  constructor(space: Workspace, combiner?: Combiner, inputBytes?: number) {
    const { forRuns, tasks, segment } = space.budget;
    this.#space = space;
    // While a table fills, nothing is sorted, so it has the sorts' output regions too.
    this.#tableRoom = Math.min(forRuns * TABLE_SHARE + tasks * segment, MAX_TABLE);
    this.#builder = new RunBuilder(space, combiner);
    this.#partitioner = new Partitioner(space, this.#builder);
    this.#buffer = new SortBuffer(space, this.#partitioner);
    this.#inputBytes = inputBytes;
    this.#values = combiner?.values;
    this.#table = this.#createTable();
    space.monitor.beginPhase('sort', inputBytes);
  }

  /** Reads a source into the sort. Gives its scan, which is finished. */
  async read(source: RowSource, request: ScanRequest): Promise<Scan> {
    const { kernel, monitor, sorter } = this.#space;
    const { tables } = request;
    if (tables) this.#builder.room = tables.roomForRuns;
    const arrangement = sorter.inKernel ? this.#partitioner.arrangement : undefined;
    const scan = await source.scan({ capacity: tables?.scanCapacity, ...request, arrangement });
    for await (const { frames, records, isArranged, bytesRead } of batchesOf(scan)) {
      countRead(monitor, source, records);
      monitor.counters.sortIn += records;
      this.taken.bytes += sizeOf(frames);
      this.taken.count += frames.count;
      if (this.#inputBytes && bytesRead > 0)
        this.#partitioner.expectedBytes = Math.max(
          this.taken.bytes,
          (this.#inputBytes * sizeOf(frames)) / bytesRead,
        );
      await (isArranged ? this.#addArranged(frames) : this.#buffer.add(kernel.heap.slice(frames)));
      monitor.advance(bytesRead);
    }
    for await (const frames of tables?.drain() ?? []) {
      // Runs get the room that these frames leave, so that groups which fit never touch the disk.
      this.#builder.room = this.#space.budget.forRuns;
      await this.#buffer.add(kernel.heap.slice(frames));
    }
    return scan;
  }

  /** Announces that about this many bytes of records will be kept whole. */
  expect(bytes = 0): void {
    const { budget, store } = this.#space;
    if (this.combiner || bytes <= budget.total) return;
    store.openFile();
    this.#builder.expectedBytes = bytes;
  }

  /** Sets how many bytes of runs may stay in memory, in place of the budget's share. */
  keepInMemory(bytes: number): void {
    this.#builder.room = bytes;
  }

  /** What a merge of the runs must apply. */
  get combiner(): Combiner | undefined {
    return this.#builder.combiner;
  }

  /** Frames in any order. They need only last for the call. */
  add(frames: Buffer, count: number, values?: Unsorted['values']): Promise<void> {
    const { counters } = this.#space.monitor;
    counters.records += count;
    counters.sortIn += count;
    return this.#values ? this.#combine({ frames, count, values }) : this.#buffer.add(frames);
  }

  /** As `add`, for rows that an earlier sort has counted. */
  addUncounted(frames: Buffer): Promise<void> {
    return this.#buffer.add(frames);
  }

  async finish(): Promise<Run[]> {
    // If one table took all the frames, no two have the same key.
    if (this.#table && this.#isFirstTable) this.#builder.combiner = undefined;
    await this.#drain(false);
    await this.#buffer.flush();
    const runs = await this.#partitioner.finish();
    this.#space.monitor.endPhase();
    return runs;
  }

  async #addArranged(frames: Lent<Arranged>): Promise<void> {
    await this.#buffer.flush();
    await this.#partitioner.add(frames);
  }

  /** Only keys whose bytes say whether they are equal can be hashed. */
  #createTable(): FoldTable | undefined {
    const { kernel, ordering } = this.#space;
    return this.#values && !ordering.order ? new FoldTable(kernel, this.#values, this.#tableRoom) : undefined;
  }

  async #combine(batch: Unsorted): Promise<void> {
    while (this.#table && batch.count > 0) {
      const table = this.#table;
      batch = table.add(batch);
      if (table.isFull) await this.#drain(table.frames > LEAST_REDUCTION * table.keys);
      await this.#space.checkpoint();
    }
    if (batch.count > 0) await this.#buffer.add(asPartials(this.#values!, batch));
  }

  async #drain(renew: boolean): Promise<void> {
    // The last table's room passes to its own frames, so that input which fits never touches the disk.
    const { forRuns } = this.#space.budget;
    this.#builder.room = renew ? Math.max(forRuns - this.#tableRoom, forRuns * (1 - TABLE_SHARE)) : forRuns;
    for (const frames of this.#table?.drain() ?? []) {
      await this.#buffer.add(frames);
      await this.#space.checkpoint();
    }
    this.#isFirstTable = false;
    this.#table = renew ? this.#createTable() : undefined;
  }
}
