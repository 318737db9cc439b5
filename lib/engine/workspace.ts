import { setMaxListeners } from 'node:events';
import { shareEventLoop, type Wait } from '../base/async.js';
import { usageError } from '../base/errors.js';
import { type Counters, Monitor } from '../base/monitor.js';
import type { Size } from '../base/options.js';
import { Kernel } from '../kernel/kernel.js';
import { ShapeRegistry } from '../keys/any.js';
import type { Order } from '../keys/type.js';
import { type Budget, planBudget } from './budget.js';
import type { BlockFormat } from './extents.js';
import { Places } from './places.js';
import type { Sorter } from './quick-sort.js';
import { ComparisonSorter, type FrameSorter, RadixSorter } from './sorters.js';
import { SpillStore } from './spill-store.js';

/** What a sort may use. */
export interface ResourceOptions {
  /**
   * The budget for records, index and merge buffers, on all threads together. By default 256M, or a
   * quarter of the machine's or container's memory if that is less. At least 64K, at most 2G.
   */
  memory?: Size | undefined;
  /** The folder for spills. By default, the system's. */
  tmpDir?: string | undefined;
  /** Deflates spills, which takes less disk and more time. */
  compress?: boolean | undefined;
  /** How many threads may sort, once the input is large. 1 by default. */
  parallel?: number | undefined;
}

export const RESOURCE_OPTIONS = ['memory', 'tmpDir', 'compress', 'parallel'] as const;

/** How frames are ordered: by the bytes of their keys, unless this says otherwise. */
export interface Ordering {
  order?: Order;
  /** Applies to `order`. */
  sorter?: Sorter;
  valueBreaksTies?: boolean;
}

/** Small blocks let a merge fill its windows evenly. Deflate does better on larger ones. */
export function blockFormatOf({ window }: Budget, compress = false): BlockFormat {
  return { blockSize: Math.floor(window / (compress ? 2 : 4)), compress };
}

/** What the workspaces of one chain have in common. They end together. */
interface Lifetime {
  stores: SpillStore[];
  owned: ((reason: unknown) => Wait)[];
  /** The callers that may still touch the kernel's memory. Being open counts as one. */
  users: number;
  failure?: AbortController;
  closed?: { reason: unknown; done: Promise<void> };
}

/** Everything that one sort holds: memory, threads and temp files. */
export class Workspace {
  readonly budget: Budget;
  readonly kernel: Kernel;
  readonly sorter: FrameSorter;
  readonly store: SpillStore;
  readonly places: Places;
  /** Numbers the member names of the run's objects. */
  readonly shapes: ShapeRegistry;
  /** A later stage may bring its own. */
  monitor: Monitor;
  readonly ordering: Ordering;
  readonly #options: ResourceOptions;
  readonly #life: Lifetime;

  constructor(
    options: ResourceOptions & { monitor?: Monitor; places?: Places | undefined },
    ordering: Ordering = {},
    trunk?: Workspace,
  ) {
    const { compress = false, monitor = new Monitor() } = options;
    const { order, sorter, valueBreaksTies = false } = ordering;
    this.#options = options;
    this.budget = planBudget(options.memory, options.parallel);
    this.monitor = trunk?.monitor ?? monitor;
    this.ordering = ordering;
    const counters = (): Counters => this.monitor.counters;
    this.kernel = trunk?.kernel ?? new Kernel(this.budget.threads, valueBreaksTies, this.budget.total);
    this.places = trunk?.places ?? options.places ?? new Places();
    this.shapes = trunk?.shapes ?? new ShapeRegistry();
    this.sorter = order
      ? new ComparisonSorter(this.kernel, order, counters, sorter)
      : new RadixSorter(this.kernel);
    const spilling = {
      ...blockFormatOf(this.budget, compress),
      writes: this.budget.writes,
      folder: options.tmpDir,
    };
    this.store = new SpillStore(this.kernel, spilling, counters);
    this.#life = trunk ? trunk.#life : { stores: [], owned: [], users: 1 };
    this.#life.stores.push(this.store);
  }

  /** For a sort that has a workspace of its own, in this one's place. */
  get resources(): ResourceOptions {
    const { tmpDir, compress, parallel } = this.#options;
    return { memory: this.budget.total, tmpDir, compress, parallel };
  }

  /** For one sort of a chain: its own order and temp files, and this budget or a share of it, on this one's kernel. */
  branch(ordering: Ordering, share = 1): Workspace {
    this.checkOpen();
    return new Workspace({ ...this.#options, memory: this.budget.total * share }, ordering, this);
  }

  /** Has a format's own files or threads released when the workspace closes. */
  own(release: (reason: unknown) => Wait): void {
    const { closed, owned } = this.#life;
    if (closed) void release(closed.reason);
    else owned.push(release);
  }

  /** Aborts once the run has failed. The user's callbacks get its signal. */
  get failure(): AbortController {
    if (!this.#life.failure) setMaxListeners(0, (this.#life.failure = new AbortController()).signal);
    return this.#life.failure;
  }

  checkOpen(): void {
    if (this.#life.closed) throw this.#life.closed.reason;
  }

  /** Shares the event loop, and throws if the workspace was closed. Long loops call it each turn. */
  async checkpoint(): Promise<void> {
    if (this.monitor.takesRejects) await this.monitor.drained();
    await shareEventLoop();
    this.checkOpen();
  }

  /** Runs work that touches the kernel's memory, which then cannot pass to another sort meanwhile. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.checkOpen();
    this.#life.users++;
    try {
      return await work();
    } finally {
      this.#leave();
    }
  }

  /** Runs the last work, and closes the workspace however that ends. */
  async useUp<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await this.use(work);
    } finally {
      await this.close();
    }
  }

  /** Closes the files at once, and fails work under way with `reason`. Settles when the threads are gone. */
  close(reason: unknown = usageError('this sort has already ended')): Promise<void> {
    const life = this.#life;
    if (!life.closed) {
      const stopped = this.kernel.stopThreads(reason);
      const settled = [
        ...life.stores.map((store) => store.close(stopped)),
        ...life.owned.map(async (release) => release(reason)),
      ];
      life.closed = { reason, done: Promise.all(settled).then(() => this.#leave()) };
    }
    return life.closed.done;
  }

  #leave(): void {
    if (--this.#life.users === 0) this.kernel.recycle();
  }
}
