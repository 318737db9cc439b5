import type { Segment } from '../kernel/tasks.js';
import type { Combiner } from '../merge/combiner.js';
import type { Run } from '../spill/run.js';
import type { Workspace } from '../spill/workspace.js';
import { RunBuilder } from './run-builder.js';
import { SortBuffer } from './sort-buffer.js';

/** The spill-sort stage: frames in, sorted runs out. */
export class Intake {
  /** Whether frames had best be sorted by the scan that makes them, while they are still in its cache. */
  readonly prefersSorted: boolean;
  readonly #space: Workspace;
  readonly #builder: RunBuilder;
  readonly #buffer: SortBuffer;

  /** `expectedBytes` is for progress. */
  constructor(space: Workspace, combiner?: Combiner, expectedBytes?: number) {
    this.#space = space;
    this.#builder = new RunBuilder(space, combiner);
    this.#buffer = new SortBuffer(space, this.#builder);
    this.prefersSorted = space.sorter.inKernel;
    space.monitor.beginPhase('sort', expectedBytes);
  }

  /** Frames in any order. They need only last for the call. */
  async add(frames: Buffer, count: number): Promise<void> {
    this.#count(count);
    await this.#buffer.add(frames);
  }

  async addSorted(frames: Segment): Promise<void> {
    this.#count(frames.count);
    await this.#buffer.flush();
    await this.#builder.add(frames);
  }

  async finish(): Promise<Run[]> {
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
}
