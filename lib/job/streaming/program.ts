// A Hadoop Streaming job as a program for the runners. Between its steps flow buffers of whole lines.

import { BOM, LF } from '../../base/bytes.js';
import { Monitor } from '../../base/monitor.js';
import { MiB, type Size } from '../../base/options.js';
import { budgetBytes } from '../../engine/budget.js';
import type { FrameBatch } from '../../streams/batch.js';
import { GroupReader } from '../../streams/groups.js';
import { mergeStep } from '../../streams/merge.js';
import { spillSortStep } from '../../streams/spill-sort.js';
import type { Step } from '../../streams/stage.js';
import type { MapTask, Program, ReduceTask, TaskScope } from '../../program/program.js';
import { tap } from '../../program/steps.js';
import { commandStep } from './command.js';
import { lineStep, recordStep } from './record-steps.js';
import { type KeyLayout, SCHEMA } from './records.js';
import { environment } from './environment.js';
import type { ShellLine } from './shell-line.js';

/** Plain JSON. Without a mapper, lines are passed as they are. Without a reducer, nothing is sorted. */
export interface StreamingJob {
  mapper?: ShellLine;
  combiner?: ShellLine;
  reducer?: ShellLine;
  layout: KeyLayout;
  partitions: number;
  maxRecord?: Size;
}

type Role = 'mapper' | 'combiner' | 'reducer';

/** The sort before a combiner runs beside the job's own, so it gets little. */
const MAX_COMBINER_MEMORY = 32 * MiB;

function running(
  job: StreamingJob,
  role: Role,
  task: MapTask | ReduceTask,
  next: Step<Buffer>,
): Step<Buffer> {
  const shellLine = job[role];
  if (shellLine === undefined) return next;
  const place =
    'origin' in task
      ? { role: `the ${role}`, file: task.origin.file }
      : { role: `the ${role} of partition ${task.partition}` };
  const command = {
    ...place,
    ...shellLine,
    env: environment(task, job.reducer ? job.partitions : 0),
    maxRecord: job.maxRecord,
  };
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
  const mapper = counting(task, 'mapIn', running(job, 'mapper', task, counting(task, 'mapOut', output)));
  const hasBom = (text: Buffer): boolean =>
    task.origin.line === 1 && text.subarray(0, BOM.length).equals(BOM);
  // As in Hadoop, a byte order mark is no part of a file's first line.
  return { ...mapper, push: (text) => mapper.push(hasBom(text) ? text.subarray(BOM.length) : text) };
}

function reducing(job: StreamingJob, task: ReduceTask, next: Step<unknown>): Step<FrameBatch> {
  let groups: GroupReader<unknown, unknown> | undefined;
  function countGroups(batch: FrameBatch): void {
    groups ??= new GroupReader({ ...batch.flow, monitor: task.monitor });
    for (groups.load(batch); groups.next();) if (groups.beginsGroup) groups.enterGroup();
  }
  return tap(countGroups, lineStep(running(job, 'reducer', task, counting(task, 'reduceOut', next))));
}

export function streamingProgram(job: StreamingJob): Program {
  return {
    inputs: [{ name: undefined, format: 'lines', options: { unsplit: true } }],
    output: 'lines',
    compression: '',
    outputOptions: { unsplit: true },
    map: (task, next) => mapping(job, task, next),
    reduction:
      job.reducer === undefined
        ? undefined
        : { schema: SCHEMA, reduce: (task, next) => reducing(job, task, next) },
  };
}
