// The node process of one Spark task. It runs the same steps as a task on this machine.

import { addCounters, Monitor } from '../../base/monitor.js';
import type { FileRange } from '../../formats/format.js';
import { chunkSource } from '../../io/source.js';
import { taskError } from '../../program/errors.js';
import { sink } from '../../program/steps.js';
import { userProgram } from '../../program/user-program.js';
import { byPartition, type FrameBatch } from '../../streams/batch.js';
import { mergeStep } from '../../streams/merge.js';
import type { Step } from '../../streams/stage.js';
import { packError, supervised } from '../failures.js';
import { jobIn } from '../job-module.js';
import { partOptions } from '../part-schemas.js';
import { partStep } from '../parts.js';
import { type Report, Reporter } from '../reports.js';
import { type EncodedKey, Sample, type SampleData } from '../sample.js';
import { formattingOf, partExtensionOf, type Settings } from '../settings.js';
import { readRuns, shuffleFile, writeRuns } from '../shuffle.js';
import { rangesOf } from '../splits.js';
import { Tasks } from '../tasks.js';
import {
  type Assignment,
  BLOCK_HEADER,
  endWithExecutor,
  jsonBytes,
  MessageKind,
  RANGE_HEADER,
  received,
  send,
  type TaskReport,
} from './protocol.js';

type Messages = AsyncGenerator<Buffer>;
type Handlers = {
  [Op in Assignment['op']]: (
    tasks: Tasks,
    assignment: Assignment & { op: Op },
    input: Messages,
  ) => Promise<void>;
};

async function nextJson<T>(input: Messages, start = 0): Promise<T> {
  return JSON.parse(((await input.next()).value as Buffer).toString('utf8', start)) as T;
}

/** The bytes are those of a part in a local folder. */
function partOf({ program, settings, run, monitor }: Tasks): Step<unknown> {
  const bytes = sink<Buffer>(run, (piece) => send(MessageKind.Data, piece));
  return partStep(
    run,
    formattingOf(program, settings, partOptions(monitor, settings, true)),
    partExtensionOf(program, settings),
    bytes,
  );
}

/** Hands a map task's sorted records to Spark's shuffle. */
function blockSender({ run }: Tasks, task: number): Step<FrameBatch> {
  const header = Buffer.alloc(BLOCK_HEADER);
  header.writeUInt32BE(task, 4);
  return sink(run, (batch) => {
    for (const [partition, { frames }] of byPartition(batch)) {
      header.writeUInt32BE(partition);
      send(MessageKind.Block, header, frames);
    }
  });
}

/** Puts each map task's blocks on disk as a run, and merges the runs as a local reduce does. */
async function mergeBlocks(
  tasks: Tasks,
  blocks: Messages,
  divided: boolean,
  next: Step<FrameBatch>,
): Promise<void> {
  const file = shuffleFile(tasks.settings.resources.tmpDir);
  try {
    const runs = await writeRuns(tasks, file, async (append) => {
      for await (const block of blocks) await append(block.readUInt32BE(4), block.subarray(BLOCK_HEADER));
    });
    await readRuns(tasks, runs, divided, next);
  } finally {
    // The runs hold only the descriptor, which is closed as soon as nothing holds the file.
    await file.close();
  }
}

const HANDLERS: Handlers = {
  async cut({ program, settings, monitor }, { name, size, input }, bytes) {
    const header = Buffer.alloc(RANGE_HEADER);
    for await (const range of rangesOf(
      chunkSource(name, bytes),
      size,
      program.inputs[input],
      settings,
      monitor,
    )) {
      header.writeBigUInt64BE(BigInt(range.start));
      header.writeBigUInt64BE(BigInt(range.end), 8);
      send(MessageKind.Range, header, jsonBytes(range));
    }
  },

  async map(tasks, { task, input, name, hasRange }, bytes) {
    const work = {
      task,
      input,
      range: hasRange ? await nextJson<FileRange>(bytes, RANGE_HEADER) : undefined,
    };
    const source = chunkSource(name, bytes);
    if (!tasks.program.reduction) return tasks.map(work, source, partOf(tasks));
    const sample = new Sample(tasks.settings.partitions);
    const sorting = tasks.sorting(mergeStep({}, blockSender(tasks, task)));
    await tasks.map(work, source, tasks.partitioning(task, sample, sorting));
    if (tasks.settings.totalOrder) send(MessageKind.Note, jsonBytes(sample.trimmed()));
  },

  async choose({ reduction, settings }, _assignment, notes) {
    const sample = new Sample(settings.partitions);
    for await (const note of notes) sample.absorb(JSON.parse(note.toString()) as SampleData);
    send(MessageKind.Note, jsonBytes(sample.cuts(reduction.schema, settings.partitions)));
  },

  async divide(tasks, { task }, input) {
    const cuts = await nextJson<EncodedKey[]>(input);
    await mergeBlocks(tasks, input, false, tasks.dividing(cuts, blockSender(tasks, task)));
  },

  reduce(tasks, { task }, blocks) {
    const part = partOf(tasks);
    const parts = { open: () => part, async end() {}, abort: part.abort };
    return mergeBlocks(tasks, blocks, true, tasks.reducing({ from: task, to: task + 1 }, parts));
  },
};

async function perform(load: () => Promise<unknown>, run: AbortController): Promise<TaskReport> {
  const input = received();
  const settings = await nextJson<Settings>(input);
  // Spark starts a task in the space that it keeps for spills.
  settings.resources.tmpDir ??= process.cwd();
  const assignment = await nextJson<Assignment>(input);
  const total: Report = { counters: new Monitor().counters, merged: 0, warnings: [], rejections: [] };
  const reporter = new Reporter(settings.rejects, ({ counters, warnings, rejections }) => {
    addCounters(total.counters, counters);
    total.warnings.push(...warnings);
    if (rejections.length > 0) send(MessageKind.Rejections, jsonBytes(rejections));
  });
  const tasks = new Tasks(userProgram(jobIn(await load())), settings, reporter.monitor, run);
  await HANDLERS[assignment.op](tasks, assignment as never, input);
  reporter.flush();
  return { ...total, op: assignment.op, task: assignment.task };
}

/** `load` imports the job's module. */
export async function serve(load: () => Promise<unknown>): Promise<void> {
  endWithExecutor();
  try {
    send(MessageKind.End, jsonBytes(await supervised((run) => perform(load, run))));
  } catch (error) {
    send(MessageKind.Failure, jsonBytes(packError(taskError(error))));
  }
}
