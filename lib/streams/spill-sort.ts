import type { Transform } from 'node:stream';
import { inspect } from 'node:util';
import { checkFunction, checkOptions } from '../base/options.js';
import { planBudget } from '../engine/budget.js';
import type { Combiner } from '../engine/combiner.js';
import { Intake } from '../engine/intake.js';
import type { Sorter } from '../engine/quick-sort.js';
import type { Run } from '../engine/runs.js';
import { type Ordering, RESOURCE_OPTIONS, type ResourceOptions, Workspace } from '../engine/workspace.js';
import { partitionedOrder } from '../keys/partitioner.js';
import { orderOf } from '../keys/type.js';
import { BatchInlet, type Flow, type FrameBatch, keyOffset } from './batch.js';
import { pushAll, Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';
import { checkCombine, type Combine, type CombineName } from '../keys/combine.js';
import { combinerOf } from './combine.js';

export interface SpillSortOptions<V = never> extends StageOptions, ResourceOptions {
  /** Joins the values of equal keys, the earlier one first. A function must be associative. */
  combine?: ((a: V, b: V) => NoInfer<V> | Combined<V>) | CombineName | undefined;
  /** A comparison sort to use in place of the radix sort, or of the merge sort for a custom order. */
  sorter?: Sorter | undefined;
}

/** Where nothing says what the values are, a combiner may return anything. */
type Combined<V> = [V] extends [never] ? unknown : never;

/** One sort, as its runs carry it to the merge. Whoever holds the runs closes the workspace. */
export interface Shuffle {
  flow: Flow;
  space: Workspace;
  combiner: Combiner | undefined;
  /** The stage's own combiner. A job's sums stay partial beyond one merge. */
  completed: Combiner | undefined;
  runCount: number;
}

/** A sorted run, as it flows from `spillSortStream` to `mergeStream`. */
export interface SortedRun {
  readonly records: number;
  /** Whether it is on disk. */
  readonly spilled: boolean;
}

export class RunChunk implements SortedRun {
  readonly records: number;
  readonly spilled: boolean;
  readonly shuffle: Shuffle;
  /** A sort without records has one chunk without a run. */
  readonly run: Run | undefined;

  constructor(shuffle: Shuffle, run?: Run) {
    this.records = run?.count ?? 0;
    this.spilled = run?.isSpilled ?? false;
    this.shuffle = shuffle;
    this.run = run;
  }

  [inspect.custom](): string {
    return `a sorted run of ${this.records} records`;
  }
}

export function orderingOf(flow: Flow, sorter?: Sorter): Ordering {
  const { codec } = flow.schema.key;
  if (!codec.order && !sorter) return {};
  return { order: keyOffset(flow) > 0 ? partitionedOrder(orderOf(codec)) : orderOf(codec), sorter };
}

/** Fails now, and not at the first record, if the options cannot work. */
function checkSortOptions<V>({ memory, parallel, combine, sorter }: SpillSortOptions<V>): void {
  planBudget(memory, parallel);
  if (combine !== undefined) checkCombine('combine', combine);
  if (sorter !== undefined) checkFunction('sorter', sorter);
}

export function spillSortStep<V>(
  options: SpillSortOptions<V> & { combiner?: Combiner },
  next: Step<RunChunk>,
): Step<FrameBatch> {
  checkSortOptions(options);
  const inlet = new BatchInlet('spillSortStream', 'mapStream or partitionStream', options.monitor);
  let shuffle: Shuffle | undefined;
  let intake: Intake | undefined;

  function begin(flow: Flow): Shuffle {
    const own = options.combine && combinerOf(flow, options.combine as Combine);
    const space = new Workspace({ ...options, monitor: flow.monitor }, orderingOf(flow, options.sorter));
    return { flow, space, combiner: own ?? options.combiner, completed: own, runCount: 0 };
  }

  return {
    push(batch) {
      const flow = inlet.accept(batch);
      // The workspace must be known before the monitor is called, since that may abort the stage.
      const { space, combiner } = (shuffle ??= begin(flow));
      intake ??= new Intake(space, combiner);
      flow.monitor.advance(batch.frames.length);
      return space.use(() => intake!.add(batch.frames, batch.length, batch.values));
    },
    async end() {
      if (shuffle) {
        const runs = await shuffle.space.use(() => intake!.finish());
        shuffle.runCount = runs.length;
        shuffle.combiner = intake!.combiner;
        const chunks = (runs.length > 0 ? runs : [undefined]).map((run) => new RunChunk(shuffle!, run));
        await pushAll(chunks, next);
      }
      await next.end();
    },
    abort(reason) {
      void shuffle?.space.close(reason);
      next.abort(reason);
    },
  };
}

/** Batches in, sorted runs out. Input that fits in memory never touches the disk. */
export function spillSortStream<V = never>(options: SpillSortOptions<V> = {}): Transform {
  checkOptions('spillSortStream', options, [...STAGE_OPTIONS, ...RESOURCE_OPTIONS, 'combine', 'sorter']);
  return new Stage<FrameBatch, RunChunk>('batches', 'batches', options, (next) =>
    spillSortStep(options, next),
  );
}
