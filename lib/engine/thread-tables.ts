// A hash table in the kernel for each thread. Scans pass their frames through them, so that the sort sees fewer.

import { clamp, KiB } from '../base/options.js';
import { MAX_TABLE_SIZE, PADDING } from '../kernel/protocol.js';
import { type Reduction, sizeOf, type Span, type TableUse } from '../kernel/tasks.js';
import type { Workspace } from './workspace.js';

/** Of a segment. Smaller scans leave more for the tables. */
const SCAN_SHARE = 0.4;
/** Of what the scans leave of the budget. What the tables let through mostly goes to disk anyway. */
const TABLE_SHARE = 0.9;
/** Without keys, a table holds one summary. */
const KEYLESS_SHARE = 0.1;
const LEAST_TABLE_SIZE = KiB;

export class ThreadTables {
  readonly reduction: Reduction;
  /** For the frames of one scan. */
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
    this.scanCapacity = Math.floor(budget.segment * SCAN_SHARE);
    this.#room = budget.forRuns + budget.scanRegions * (budget.segment - this.scanCapacity);
    // A table starts small within its region, and the pages that it never reaches cost nothing.
    const size = clamp(
      (this.#room * (reduction.summary?.names === 0 ? KEYLESS_SHARE : TABLE_SHARE)) / budget.threads,
      LEAST_TABLE_SIZE,
      MAX_TABLE_SIZE - PADDING,
    );
    this.#regions = Array.from({ length: budget.threads }, () => kernel.heap.allocate(size));
    for (const region of this.#regions) kernel.local.createTable(region);
  }

  /** What is left for runs while the scans go on. Runs that are many need room besides, to be merged meanwhile. */
  get roomForRuns(): number {
    const { tasks, range } = this.#space.budget;
    const tables = this.#regions.reduce((total, region) => total + sizeOf(region), 0);
    return this.#room - Math.max(tables, 2 * tasks * range);
  }

  /** For the scans of a span. Spans must come in the order of the input. */
  useFor(input: Span): TableUse {
    const origin = this.#bytesScanned - input.start;
    this.#bytesScanned += sizeOf(input);
    return { addresses: this.#regions.map(({ start }) => start), origin };
  }

  /** Gives the summaries that the tables hold, and frees them. Each piece lasts until the next is asked for. */
  async *drain(): AsyncGenerator<Span> {
    const { kernel } = this.#space;
    const { reduction } = this;
    const regions = this.#regions;
    // Threads mostly see the same keys, and the sort need see each only once. So half of the tables take in the others.
    while (reduction.summary && regions.length > 1) {
      const given = regions.splice(Math.ceil(regions.length / 2));
      const rests = given.map(({ start }, i) =>
        kernel.run({
          op: 'absorb',
          table: regions[i].start,
          frames: kernel.local.framesOfTable(start),
          reduction,
        }),
      );
      for (const [i, region] of given.entries()) {
        yield await rests[i];
        kernel.heap.free(region);
      }
    }
    if (reduction.summary) yield kernel.local.framesOfTable(regions[0].start);
    for (const region of regions.splice(0)) kernel.heap.free(region);
  }
}
