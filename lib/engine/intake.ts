import { MiB } from '../base/options.js';
import { CellReader } from '../kernel/frames.js';
import type { Segment } from '../kernel/tasks.js';
import type { Combiner } from '../merge/combiner.js';
import type { Run } from '../spill/run.js';
import type { Workspace } from '../spill/workspace.js';
import { FoldTable } from './fold-table.js';
import { RunBuilder } from './run-builder.js';
import { SortBuffer } from './sort-buffer.js';

/** A larger table would miss the caches at every step, and hold the event loop when it grows. */
const MAX_TABLE = 48 * MiB;

/** A table that fills with fewer frames than this for each key saves less than it costs. */
const LEAST_REDUCTION = 1.5;

const FRAMES_PER_TURN = 8192;

/** Only keys whose bytes say whether they are equal can be hashed. */
function createTable({ ordering }: Workspace, combiner: Combiner | undefined): FoldTable | undefined {
  const fold = combiner?.createFold?.();
  return fold?.size && !ordering.order && !ordering.valueBreaksTies ? new FoldTable(fold) : undefined;
}

/** The spill-sort stage: frames in, sorted runs out. */
export class Intake {
  readonly #space: Workspace;
  readonly #combiner: Combiner | undefined;
  readonly #builder: RunBuilder;
  readonly #buffer: SortBuffer;
  readonly #tableRoom: number;
  #table: FoldTable | undefined;

  /** `expectedBytes` is for progress. */
  constructor(space: Workspace, combiner?: Combiner, expectedBytes?: number) {
    const { forRuns } = space.budget;
    this.#space = space;
    this.#combiner = combiner;
    this.#table = createTable(space, combiner);
    this.#tableRoom = this.#table ? Math.min(forRuns / 2, MAX_TABLE) : 0;
    this.#builder = new RunBuilder(space, combiner, forRuns - this.#tableRoom);
    this.#buffer = new SortBuffer(space, this.#builder);
    space.monitor.beginPhase('sort', expectedBytes);
  }

  /** Whether frames had best be sorted by the scan that makes them, while they are still in its cache. */
  get prefersSorted(): boolean {
    return this.#space.sorter.inKernel && !this.#table;
  }

  /** Frames in any order. They need only last for the call. */
  async add(frames: Buffer, count: number): Promise<void> {
    this.#count(count);
    const frame = new CellReader(frames);
    while (this.#table && frame.end < frames.length) {
      const table = this.#table;
      if (this.#fill(table, frame)) await this.#drain(table.frames >= LEAST_REDUCTION * table.keys);
      await this.#space.checkpoint();
    }
    await this.#buffer.add(frames.subarray(frame.end));
  }

  async addSorted(frames: Segment): Promise<void> {
    this.#count(frames.count);
    await this.#buffer.flush();
    await this.#builder.add(frames);
  }

  async finish(): Promise<Run[]> {
    await this.#drain(false);
    await this.#buffer.flush();
    const runs = await this.#builder.finish();
    this.#space.monitor.endPhase();
    return runs;
  }

  #count(records: number): void {
    const { counters } = this.#space.monitor;
    counters.records += records;
    counters.sortIn += records;
  }

  /** Adds some frames, and says whether the table is full. */
  #fill(table: FoldTable, frame: CellReader): boolean {
    const pause = frame.end + this.#tableRoom / 8;
    for (let i = 0; i < FRAMES_PER_TURN && frame.end < pause && frame.next(); i++) table.add(frame);
    return table.size >= this.#tableRoom;
  }

  async #drain(renew: boolean): Promise<void> {
    for (const frames of this.#table?.drain() ?? []) {
      await this.#buffer.add(frames);
      await this.#space.checkpoint();
    }
    this.#table = renew ? createTable(this.#space, this.#combiner) : undefined;
  }
}
