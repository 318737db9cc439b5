// A thread that runs a job's tasks, one at a time.

import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { type Deferred, deferred } from '../../base/async.js';
import { storedSource } from '../../io/file-source.js';
import { chunkSource } from '../../io/source.js';
import { lendBatches, mergeStep } from '../../streams/merge.js';
import type { Step } from '../../streams/stage.js';
import { packError } from '../failures.js';
import { Reporter } from '../reports.js';
import { Sample } from '../sample.js';
import { drive, keptOpen, sink } from '../../program/steps.js';
import { Tasks } from '../tasks.js';
import type {
  Assignment,
  FromWorker,
  MapAssignment,
  Outcome,
  Question,
  ToWorker,
  WorkerSetup,
} from './messages.js';
import { type MapRun, readRuns, shuffleFile, writeRuns } from '../shuffle.js';
import { jobError, taskError } from '../../program/errors.js';
import type { Parts } from '../../program/partitions.js';
import type { Program } from '../../program/program.js';
import { byPartition, FrameBatch } from '../../streams/batch.js';
import { loadProgram } from '../job-module.js';
import { loadPackageFor } from '../own-package.js';
import { streamingProgram } from '../streaming/program.js';

const port = parentPort!;
if (workerData) await loadPackageFor(workerData as string);
const [{ recipe, settings, folder, fd, groupWidth }] = (await once(port, 'message')) as [WorkerSetup];
const post = (message: FromWorker): void => port.postMessage(message);

const run = new AbortController();
const reporter = new Reporter(settings.rejects, (report) => post({ kind: 'report', report }));
const file = fd === undefined ? undefined : shuffleFile(settings.resources.tmpDir, fd);
const questions = new Map<Question, Deferred<Uint8Array | void>>();
let loaded: Promise<Tasks> | undefined;
let busy = false;

/** A task that waits for nothing that can ever come then ends the thread, and does not hang the run. */
function keepAliveIfWaiting(): void {
  if (busy && questions.size === 0) port.unref();
  else port.ref();
}

function ask(message: FromWorker & { kind: Question }, moved?: ArrayBuffer[]): Promise<Uint8Array | void> {
  const answer = deferred<Uint8Array | void>();
  questions.set(message.kind, answer);
  keepAliveIfWaiting();
  port.postMessage(message, moved);
  return answer.promise;
}

async function* askedBytes(): AsyncGenerator<Uint8Array> {
  for (let bytes; (bytes = await ask({ kind: 'read' }));) yield bytes;
}

let written: Promise<unknown> | undefined;

/** Waits only for the piece before, so that the task goes on while the calling thread writes. */
async function write(bytes: Buffer): Promise<void> {
  // A copy, or all of the pool that a small Buffer lies in would be sent.
  const copy = new Uint8Array(bytes);
  await written;
  written = ask({ kind: 'write', bytes: copy }, [copy.buffer]);
}

function partsOf(tasks: Tasks): Parts {
  return tasks.parts(folder ? { folder } : { write });
}

async function mapEach<Out>(
  tasks: Tasks,
  splits: MapAssignment[],
  outputOf: (task: number) => Step<Out>,
): Promise<void> {
  for (const split of splits) {
    const { task, name, stamp, range } = split;
    const source = stamp ? storedSource(name, { stamp, range }) : chunkSource(name, askedBytes());
    await tasks.map(split, source, outputOf(task));
  }
}

/** Partitions go in groups, a few for each thread, so that the runs do not grow with them. */
function writeGroups(tasks: Tasks, feed: (writer: Step<FrameBatch>) => Promise<void>): Promise<MapRun[]> {
  return writeRuns(tasks, file!, (append) =>
    feed(
      sink(run, async (batch) => {
        for (const [partition, { frames }] of byPartition(batch))
          await append(Math.floor(partition / groupWidth), frames);
      }),
    ),
  );
}

async function map(tasks: Tasks, splits: MapAssignment[]): Promise<Outcome> {
  if (!tasks.program.reduction) {
    const parts = partsOf(tasks);
    await mapEach(tasks, splits, (task) => parts.open('map', task));
    await parts.end();
    return {};
  }
  const sample = new Sample(settings.partitions);
  const runs = await writeGroups(tasks, (writer) =>
    drive(run, tasks.sorting(mergeStep({}, writer, lendBatches)), (sorting) =>
      mapEach(tasks, splits, (task) => tasks.partitioning(task, sample, keptOpen(sorting))),
    ),
  );
  return { runs, sample: sample.trimmed() };
}

async function programOf(): Promise<Program> {
  return 'module' in recipe ? loadProgram(recipe.module) : streamingProgram(recipe.streaming);
}

async function perform(assignment: Assignment): Promise<Outcome> {
  const tasks = await (loaded ??= programOf().then(
    (program) => new Tasks(program, settings, reporter.monitor, run, folder),
  ));
  if (assignment.op === 'map') return map(tasks, assignment.splits);
  if (assignment.op === 'reduce')
    return readRuns(tasks, assignment.runs, true, tasks.reducing(assignment.group, partsOf(tasks))).then(
      () => ({}),
    );
  const runs = await writeGroups(tasks, (writer) =>
    readRuns(tasks, assignment.runs, false, tasks.dividing(assignment.cuts, writer)),
  );
  return { runs };
}

/** What the job has printed travels through the calling thread, and would be lost if this one ended now. */
async function printed(): Promise<void> {
  for (const stream of [process.stdout, process.stderr])
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
}

async function obey(assignment: Assignment): Promise<void> {
  busy = true;
  let result: FromWorker;
  try {
    result = { kind: 'done', outcome: await perform(assignment) };
    reporter.flush();
  } catch (error) {
    run.abort(error);
    result = { kind: 'failed', error: packError(taskError(run.signal.reason)) };
  }
  busy = false;
  keepAliveIfWaiting();
  await printed();
  post(result);
}

process.on('uncaughtException', (cause) => {
  run.abort(jobError('the job failed', cause));
  if (!busy) post({ kind: 'failed', error: packError(taskError(run.signal.reason)) });
});

port.on('message', (message: ToWorker) => {
  if (message.kind === 'assignment') void obey(message.assignment);
  if (message.kind === 'answer') {
    questions.get(message.question)!.resolve(message.bytes);
    questions.delete(message.question);
  }
  keepAliveIfWaiting();
  if (message.kind !== 'stop') return;
  // The steps get a turn to release what they hold, such as programs that they started.
  run.abort();
  port.unref();
  if (!busy) setImmediate(() => process.exit());
});
