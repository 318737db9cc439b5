// Takes the items of a chain through a job, on the calling thread.

import { optionError, show } from '../base/errors.js';
import { finalItems, type Relation } from './relation.js';
import type { Link, Scope } from './chain.js';
import type { ItemSource, Put } from './callbacks.js';
import { addCounters, Monitor } from '../base/monitor.js';
import type { Reduction } from '../program/program.js';
import { checkJob } from '../program/define.js';
import { partitionsOf, reducingPartitions } from '../program/partitions.js';
import type { TaskScope } from '../program/program.js';
import { drive, keptOpen, queued, sink } from '../program/steps.js';
import { userProgram } from '../program/user-program.js';
import type { FrameBatch } from '../streams/batch.js';
import { checkParams, type Origin, type Params } from '../streams/context.js';
import { mergeStep } from '../streams/merge.js';
import { partitionStep } from '../streams/partition.js';
import { spillSortStep } from '../streams/spill-sort.js';
import type { Step } from '../streams/stage.js';

export interface JobRequest {
  /** Becomes `context.params`. */
  params?: Params | undefined;
  /** The results come one partition after another. 1 by default. */
  partitions?: number | undefined;
}

/** A job may reuse the objects that it puts out, since a run formats each at once. Those of its classes are not copied. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype)
    return value;
  const copy: Record<string, unknown> = { ...value };
  for (const name in copy) if (typeof copy[name] === 'object') copy[name] = copyOf(copy[name]);
  return copy;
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

export function runningJob(job: unknown, request: JobRequest): Link<Relation, Relation> {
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

  async function runOver(scope: Scope, items: ItemSource, put: Put): Promise<void> {
    const { space } = scope;
    const run = new AbortController();
    scope.own(() => run.abort());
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
              return mapper.push(item);
            }),
          ),
      );
    } finally {
      addCounters(space.monitor.counters, { ...monitor.counters, records: 0 });
    }
  }

  return {
    sorts: reduction ? 1 : 0,
    apply: (scope, rows) => ({
      input: rows.input,
      items: (put) => runOver(scope, finalItems(scope, rows), put),
    }),
  };
}
