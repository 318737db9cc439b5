// A hash table in the kernel for each thread. Scans pass their frames through them, so that the sort sees fewer.

import { clamp, KiB } from '../base/options.js';
import { MAX_TABLE_SIZE, PADDING } from '../kernel/protocol.js';
import { type Reduction, sizeOf, type Span, type TableUse } from '../kernel/tasks.js';
import { REGIONS_PER_TASK } from './budget.js';
import type { Workspace } from './workspace.js';

/** Of what the scans leave of the budget. What the tables let through mostly goes to disk anyway. */
const TABLE_SHARE = 0.9;
const LEAST_TABLE_SIZE = KiB;

export class ThreadTables {
  readonly reduction: Reduction;
  /** For the frames of one scan: half of the usual, which leaves more for the tables. */
  readonly scanCapacity: number;
  readonly #space: Workspace;
  /** For the tables and for runs together. */
  readonly #room: number;
  readonly #regions: Span[];
  #bytesScanned = 0;

  constructor(space: Workspace, reduction: Reduction) {
    const { kernel, budget } = space;
    this.#space = space;
    this.reduction = reduction;
    this.scanCapacity = Math.floor(budget.segment / 2);
    this.#room = budget.forRuns + REGIONS_PER_TASK * budget.tasks * this.scanCapacity;
    // A table starts small within its region, and the pages that it never reaches cost nothing.
    const size = clamp(
      (this.#room * TABLE_SHARE) / budget.threads,
      LEAST_TABLE_SIZE,
      MAX_TABLE_SIZE - PADDING,
    );
    this.#regions = Array.from({ length: budget.threads }, () => kernel.heap.allocate(size));
    for (const region of this.#regions) kernel.local.createTable(region);
  }

  /** What is left for runs while the scans go on. */
  get roomForRuns(): number {
    return this.#room - this.#regions.reduce((total, region) => total + sizeOf(region), 0);
  }

  /** For the scans of a span. Spans must come in the order of the input. */
  useFor(input: Span): TableUse {
    const origin = this.#bytesScanned - input.start;
    this.#bytesScanned += sizeOf(input);
    return { addresses: this.#regions.map(({ start }) => start), origin };
  }

  /** Gives the summaries that the tables hold, and frees them. Each piece lasts until the next is asked for. */
  *drain(): Generator<Span> {
    const { heap, local } = this.#space.kernel;
    const [{ start: first }] = this.#regions;
    // Threads mostly see the same keys, and the sort need see each only once.
    for (let region; (region = this.#regions.pop()); heap.free(region)) {
      if (!this.reduction.summary) continue;
      const frames = local.framesOfTable(region.start);
      yield region.start === first ? frames : local.absorb(first, frames, this.reduction);
    }
  }
}
