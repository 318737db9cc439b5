// A Hadoop Streaming job as a program for the runners. Between its steps flow buffers of whole lines.

import { delimiter } from 'node:path';
import { LF } from '../../base/bytes.js';
import { Monitor } from '../../base/monitor.js';
import { MiB, type Size } from '../../base/options.js';
import { budgetBytes } from '../../engine/budget.js';
import type { FrameBatch } from '../../streams/batch.js';
import { GroupReader } from '../../streams/groups.js';
import { mergeStep } from '../../streams/merge.js';
import { spillSortStep } from '../../streams/spill-sort.js';
import type { Step } from '../../streams/stage.js';
import type { MapTask, Program, Recipe, ReduceTask, TaskScope } from '../program.js';
import { tap } from '../steps.js';
import { commandStep } from './command.js';
import { lineStep, recordStep } from './record-steps.js';
import { type KeyLayout, SCHEMA } from './records.js';

/** Plain JSON. Without a mapper, lines are passed as they are. Without a reducer, nothing is sorted. */
export interface StreamingJob {
  mapper?: string;
  combiner?: string;
  reducer?: string;
  layout: KeyLayout;
  partitions: number;
  maxRecord?: Size;
}

type Role = 'mapper' | 'combiner' | 'reducer';

/** The sort before a combiner runs beside the job's own, so it gets little. */
const MAX_COMBINER_MEMORY = 32 * MiB;

/** Hadoop shows a program the job's configuration, with `_` for all but letters and digits in a name. */
function environment(job: StreamingJob, task: MapTask | ReduceTask): NodeJS.ProcessEnv {
  const configuration = {
    'mapreduce.job.reduces': job.reducer === undefined ? 0 : job.partitions,
    'mapreduce.task.ismap': 'origin' in task,
    ...('origin' in task
      ? { 'mapreduce.map.input.file': task.origin.file, 'map.input.file': task.origin.file }
      : { 'mapreduce.task.partition': task.partition }),
    ...task.params,
  };
  const variables = Object.entries(configuration).map(([name, value]) => [
    name.replace(/\W/g, '_'),
    `${value}`,
  ]);
  // It also finds `mapper.py` in the working folder.
  const PATH = [process.env.PATH ?? '/usr/bin:/bin', '.'].join(delimiter);
  return { ...process.env, PATH, ...Object.fromEntries(variables) };
}

function running(
  job: StreamingJob,
  role: Role,
  task: MapTask | ReduceTask,
  next: Step<Buffer>,
): Step<Buffer> {
  const line = job[role];
  if (line === undefined) return next;
  const place =
    'origin' in task
      ? { role: `the ${role}`, file: task.origin.file }
      : { role: `the ${role} of partition ${task.partition}` };
  const command = { ...place, line, env: environment(job, task), maxRecord: job.maxRecord };
  return commandStep(command, task.monitor, next);
}

function counting(
  { monitor }: TaskScope,
  name: 'mapIn' | 'mapOut' | 'reduceOut',
  next: Step<Buffer>,
): Step<Buffer> {
  return tap((text: Buffer) => {
    for (let at = 0; (at = text.indexOf(LF, at) + 1) > 0;) monitor.counters[name]++;
  }, next);
}

/** A combiner gets all of a map task's output, in order and once, so the budget cannot change its result. */
function combining(job: StreamingJob, task: MapTask, next: Step<Buffer>): Step<Buffer> {
  if (job.combiner === undefined) return next;
  const memory = Math.min(budgetBytes(task.resources.memory) / 2, MAX_COMBINER_MEMORY);
  const merging = mergeStep({}, lineStep(running(job, 'combiner', task, next)));
  // A monitor of its own, or the job would count these records twice.
  return recordStep(
    job.layout,
    new Monitor(),
    spillSortStep({ ...task.resources, memory, parallel: 1 }, merging),
  );
}

function mapping(job: StreamingJob, task: MapTask, next: Step<unknown>): Step<Buffer> {
  const output =
    job.reducer === undefined ? next : combining(job, task, recordStep(job.layout, task.monitor, next));
  return counting(task, 'mapIn', running(job, 'mapper', task, counting(task, 'mapOut', output)));
}

function reducing(job: StreamingJob, task: ReduceTask, next: Step<unknown>): Step<FrameBatch> {
  let groups: GroupReader<unknown, unknown> | undefined;
  function countGroups(batch: FrameBatch): void {
    groups ??= new GroupReader({ ...batch.flow, monitor: task.monitor });
    for (groups.load(batch); groups.next();) if (groups.beginsGroup) groups.enterGroup();
  }
  return tap(countGroups, lineStep(running(job, 'reducer', task, counting(task, 'reduceOut', next))));
}

export function makeProgram(job: StreamingJob): Program {
  return {
    input: 'lines',
    inputOptions: { unsplit: true },
    output: 'lines',
    outputOptions: { unsplit: true },
    map: (task, next) => mapping(job, task, next),
    reduction:
      job.reducer === undefined
        ? undefined
        : { schema: SCHEMA, reduce: (task, next) => reducing(job, task, next) },
  };
}

export function streamingRecipe(job: StreamingJob): Recipe {
  return { maker: import.meta.url, spec: job };
}
