// The chains of steps that tasks are made of. Every runner builds its tasks from these.

import { shareEventLoop } from '../base/async.js';
import type { Monitor } from '../base/monitor.js';
import type { Combiner } from '../engine/combiner.js';
import { decompressed } from '../io/compression.js';
import type { ByteSource } from '../io/source.js';
import { byPartition, type Flow, FrameBatch } from '../streams/batch.js';
import { narrowing } from '../streams/combine.js';
import type { Origin } from '../streams/context.js';
import { parserWorkspace, readItems } from '../streams/parse.js';
import { partitionStep } from '../streams/partition.js';
import { type RunChunk, spillSortStep } from '../streams/spill-sort.js';
import type { Step } from '../streams/stage.js';
import { partName, type Parts, partsOf, type Target } from './parts.js';
import type { Program, Reduction, TaskScope } from './program.js';
import { type EncodedKey, rangePartitioner, type Sample } from './sample.js';
import { formatterOf, outputFormatOf, readOptionsOf, type Settings } from './settings.js';
import type { FileRange } from './splits.js';
import { drive, tap } from './steps.js';

/** Partitions `from` to `to - 1`. */
export interface PartitionGroup {
  from: number;
  to: number;
}

/** One thread's part in one run. */
export class Tasks {
  readonly program: Program;
  readonly settings: Settings;
  readonly monitor: Monitor;
  /** Aborting it fails the run. */
  readonly run: AbortController;

  constructor(program: Program, settings: Settings, monitor: Monitor, run: AbortController) {
    this.program = program;
    this.settings = settings;
    this.monitor = monitor;
    this.run = run;
  }

  get reduction(): Reduction {
    return this.program.reduction!;
  }

  /** Of sorted records. Those of a total order have no partitions until they are divided. */
  flow(divided: boolean): Flow {
    const { partitions, totalOrder } = this.settings;
    return {
      schema: this.reduction.schema,
      partitions: totalOrder && !divided ? 1 : partitions,
      monitor: this.monitor,
      sorted: true,
    };
  }

  combiner(divided: boolean): Combiner | undefined {
    return this.reduction.combiner?.(this.flow(divided));
  }

  parts(target: Target): Parts {
    return partsOf(this.run, target, () => formatterOf(this.program, this.settings));
  }

  /** Runs the map over one split, and ends `next`. It closes the source. */
  async map<Out>(
    stored: ByteSource,
    bookmark: FileRange['bookmark'] | undefined,
    next: Step<Out>,
  ): Promise<void> {
    const { program, monitor, run } = this;
    const origin: Origin = { file: stored.name };
    const options = { ...readOptionsOf(program, this.settings), bookmark };
    const space = parserWorkspace({ monitor });
    let source = stored;
    try {
      // A Streaming program may unpack its own input, and a SequenceFile names its own codec.
      source = decompressed(stored, options.unsplit || program.input === 'sequence');
      await drive(run, program.map({ ...this.#task(), origin, space }, next as Step<unknown>), (mapper) =>
        space.use(async () => {
          for await (const { items, lines } of readItems(space, source, program.input, options)) {
            for (let i = 0; i < items.length && !run.signal.aborted; i++) {
              origin.line = lines[i];
              const wait = mapper.push(items[i]) ?? shareEventLoop();
              if (wait) await wait;
            }
            run.signal.throwIfAborted();
            monitor.advance(0);
          }
        }),
      );
    } finally {
      source.close();
      await space.close(run.signal.reason);
    }
  }

  /** Gives the output of the map task with this number its partitions or, for a total order, samples it. */
  partitioning(task: number, sample: Sample, next: Step<FrameBatch>): Step<FrameBatch> {
    const { partitions, totalOrder } = this.settings;
    if (totalOrder) return tap(sample.collector(task), next);
    return partitionStep({ partitions, partitioner: this.reduction.partitioner }, next);
  }

  sorting(next: Step<RunChunk>): Step<FrameBatch> {
    return spillSortStep({ ...this.settings.resources, combiner: this.combiner(false) }, next);
  }

  /** Gives the records of a total order their partitions, which leaves sorted ones sorted. */
  dividing(cuts: EncodedKey[], next: Step<FrameBatch>): Step<FrameBatch> {
    const { partitions } = this.settings;
    const flow = this.flow(true);
    const partitioner = rangePartitioner(flow.schema, cuts, partitions);
    return partitionStep(
      { partitions, partitioner },
      {
        push: ({ frames, length }) => next.push(new FrameBatch(flow, frames, length)),
        end: () => next.end(),
        abort: (reason) => next.abort(reason),
      },
    );
  }

  /** Runs a reduce task for each partition of the group, also for those without records. */
  reducing({ from, to }: PartitionGroup, parts: Parts): Step<FrameBatch> {
    let partition = from - 1;
    let reducer: Step<FrameBatch> | undefined;
    const moveTo = async (wanted: number): Promise<void> => {
      while (partition < wanted) {
        await reducer?.end();
        this.run.signal.throwIfAborted();
        reducer =
          ++partition < to
            ? this.reduction.reduce({ ...this.#task(), partition }, parts.open(partName('reduce', partition)))
            : undefined;
      }
    };
    return narrowing(this.combiner(true), {
      async push(batch) {
        for (const [number, records] of byPartition(batch)) {
          await moveTo(number);
          await reducer!.push(records);
        }
      },
      end: () => moveTo(to).then(() => parts.end()),
      abort(reason) {
        parts.abort(reason);
        reducer?.abort(reason);
      },
    });
  }

  #task(): TaskScope {
    const { params, resources } = this.settings;
    return { monitor: this.monitor, params, resources, output: outputFormatOf(this.program, this.settings) };
  }
}
