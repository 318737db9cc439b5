// Takes the items of a chain through a job, on the calling thread.

import { optionError, show } from '../base/errors.js';
import { addCounters, Monitor } from '../base/monitor.js';
import { isValid, type ObjectStream, type Put } from '../cells/object-sink.js';
import type { Workspace } from '../engine/workspace.js';
import type { Plan, Through } from '../plan/nodes.js';
import { checkJob } from '../program/define.js';
import { partitionsOf, reducingPartitions } from '../program/partitions.js';
import type { Reduction, TaskScope } from '../program/program.js';
import { drive, keptOpen, sink } from '../program/steps.js';
import { userProgram } from '../program/user-program.js';
import type { FrameBatch } from '../streams/batch.js';
import { checkParams, type Origin, type Params } from '../streams/context.js';
import { copyOf } from '../keys/json.js';
import { mergeStep } from '../streams/merge.js';
import { partitionStep } from '../streams/partition.js';
import { spillSortStep } from '../streams/spill-sort.js';
import { queued, type Step } from '../streams/stage.js';

export interface JobRequest {
  /** Becomes `context.params`. */
  params?: Params | undefined;
  /** The results come one partition after another. 1 by default. */
  partitions?: number | undefined;
}

/** A later step that fails, or wants no more, aborts the run before the job's code could take the blame. */
function outlet(run: AbortController, put: Put): Step<unknown> {
  let item = 0;
  const fail = (error: unknown): never => {
    run.abort(error);
    throw error;
  };
  const delivering = queued(
    sink(run, (result) => {
      try {
        return put(result, { item: ++item })?.catch(fail);
      } catch (error) {
        return fail(error);
      }
    }),
  );
  return { ...delivering, push: (result) => delivering.push(copyOf(result)) };
}

function shuffling(
  reduction: Reduction,
  task: TaskScope,
  partitions: number,
  run: AbortController,
  next: Step<unknown>,
): Step<FrameBatch> {
  const flow = { schema: reduction.schema, partitions, monitor: task.monitor, sorted: true };
  const parts = { open: () => keptOpen(next), end: async () => next.end(), abort: next.abort };
  const reducing = reducingPartitions(reduction, { ...task, run, flow }, { from: 0, to: partitions }, parts);
  const sorting = spillSortStep(
    { ...task.resources, combiner: reduction.combiner?.(flow) },
    mergeStep({}, reducing),
  );
  return partitionStep({ partitions, partitioner: reduction.partitioner }, sorting);
}

export function jobStep(input: Plan, job: unknown, request: JobRequest): Through {
  if (typeof job === 'string' || job instanceof URL)
    throw optionError(
      `run takes a job, but got ${show(String(job))}; import that module, and give its default export`,
    );
  const program = userProgram(checkJob(job));
  const { inputs, reduction } = program;
  if (inputs.length > 1)
    throw optionError(
      `a chain is one input, but the job has ${inputs.map(({ name }) => name).join(', ')}; use runJob`,
    );
  const partitions = partitionsOf(program, request);
  const params = checkParams(request.params ?? {});

  async function runOver(space: Workspace, items: ObjectStream, put: Put): Promise<void> {
    const run = new AbortController();
    space.own(() => run.abort());
    // Its own, or the chain would count each emitted record as one that was read.
    const monitor = new Monitor();
    const task: TaskScope = { monitor, params, resources: space.resources, output: 'ndjson' };
    const origin: Origin = {};
    const results = outlet(run, put);
    const next = reduction ? shuffling(reduction, task, partitions, run, results) : results;
    try {
      await drive(
        run,
        program.map({ ...task, task: 0, input: 0, origin, space }, next as Step<unknown>),
        (mapper) =>
          space.use(() =>
            items((item, place) => {
              run.signal.throwIfAborted();
              ({ file: origin.file, line: origin.line, item: origin.item, once: origin.once } = place);
              return isValid(space, item, place) ? mapper.push(item) : undefined;
            }),
          ),
      );
    } finally {
      addCounters(space.monitor.counters, { ...monitor.counters, records: 0 });
    }
  }

  return {
    op: 'through',
    name: 'run a job',
    input,
    sorts: !!reduction,
    apply: (space, rows) => (put) => runOver(space, rows, put),
  };
}
