// The chains of steps that tasks are made of. Every runner builds its tasks from these.

import { eventLoopSharer, type Wait } from '../base/async.js';
import type { Monitor } from '../base/monitor.js';
import { ROWS_PER_TURN } from '../cells/object-sink.js';
import type { Combiner } from '../engine/combiner.js';
import type { RowContext } from '../engine/rows.js';
import type { FileRange } from '../formats/format.js';
import { decompressed, isCompressed } from '../io/compression.js';
import type { Folder } from '../io/output-folder.js';
import { partitionOfPath } from '../io/partitions.js';
import type { ByteSource } from '../io/source.js';
import { type PartitionGroup, type Parts, reducingPartitions } from '../program/partitions.js';
import type { MapWork, Program, Reduction, TaskScope } from '../program/program.js';
import { drive, tap } from '../program/steps.js';
import { type Flow, FrameBatch } from '../streams/batch.js';
import type { Origin } from '../streams/context.js';
import { parserWorkspace, readObjects } from '../streams/parse.js';
import { partitionStep } from '../streams/partition.js';
import { type RunChunk, spillSortStep } from '../streams/spill-sort.js';
import type { Step } from '../streams/stage.js';
import { expressionStep } from './expressions.js';
import { partOptions } from './part-schemas.js';
import { partsOf, type Target } from './parts.js';
import { type EncodedKey, rangePartitioner, type Sample } from './sample.js';
import { formattingOf, outputFormatOf, partExtensionOf, readOptionsOf, type Settings } from './settings.js';

/** One thread's part in one run. */
export class Tasks {
  readonly program: Program;
  readonly settings: Settings;
  readonly monitor: Monitor;
  /** Aborting it fails the run. */
  readonly run: AbortController;
  readonly #folder: string | undefined;

  constructor(program: Program, settings: Settings, monitor: Monitor, run: AbortController, folder?: Folder) {
    this.#folder = folder?.path;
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
    return partsOf(
      this.run,
      target,
      formattingOf(this.program, this.settings, partOptions(this.monitor, this.settings, 'folder' in target)),
      partExtensionOf(this.program, this.settings),
    );
  }

  /** Runs the map over one split, and ends `next`. It closes the source. */
  async map<Out>(
    { task, input, range }: MapWork & { range?: FileRange | undefined },
    stored: ByteSource,
    next: Step<Out>,
  ): Promise<void> {
    const { program, monitor, run } = this;
    const origin: Origin = { file: stored.name };
    const { format } = program.inputs[input];
    const options = { ...readOptionsOf(program.inputs[input], this.settings), bookmark: range?.bookmark };
    const extent = range ?? (stored.size === undefined ? undefined : { start: 0, end: stored.size });
    const space = parserWorkspace({ monitor, tmpDir: this.settings.resources.tmpDir });
    let source = stored;
    try {
      // A SequenceFile names its own codec, so an extension such as .snappy is no reason to refuse it.
      if (format !== 'sequence' || isCompressed(stored.name ?? '')) source = decompressed(stored);
      source.partition = partitionOfPath(stored.name ?? '');
      const step = expressionStep(this.settings.overrides.expressions);
      await drive(
        run,
        program.map({ ...this.#task(), task, input, extent, origin, space }, next as Step<unknown>),
        (mapper) => {
          const share = eventLoopSharer();
          let count = 0;
          function put(item: unknown, { line, item: number }: RowContext): Wait {
            if (run.signal.aborted) throw run.signal.reason;
            if (++count % ROWS_PER_TURN === 0) monitor.advance(0);
            origin.line = line ?? number;
            return mapper.push(item) ?? share();
          }
          return space.use(() => readObjects(space, source, options, put, step));
        },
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

  reducing(group: PartitionGroup, parts: Parts): Step<FrameBatch> {
    return reducingPartitions(
      this.reduction,
      { ...this.#task(), run: this.run, flow: this.flow(true) },
      group,
      parts,
    );
  }

  #task(): TaskScope {
    const { program, settings, monitor } = this;
    const { params, resources } = settings;
    return { monitor, params, resources, output: outputFormatOf(program, settings), folder: this.#folder };
  }
}
