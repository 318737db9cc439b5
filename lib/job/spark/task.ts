// The node process of one Spark task. It runs the same steps as a task on this machine.

import { Monitor } from '../../base/monitor.js';
import { combined } from '../../engine/combiner.js';
import { Workspace } from '../../engine/workspace.js';
import { chunkSource } from '../../io/source.js';
import { FrameReader } from '../../kernel/frames.js';
import type { Segment } from '../../kernel/tasks.js';
import { FrameBatch } from '../../streams/batch.js';
import { mergeStep, pushBatches } from '../../streams/merge.js';
import { packError, supervised, taskError } from '../failures.js';
import { jobIn } from '../job-module.js';
import type { Parts } from '../parts.js';
import { addCounters, type Report, Reporter } from '../reports.js';
import { Sample, type SampleData } from '../sample.js';
import type { Settings } from '../settings.js';
import { rangesOf } from '../splits.js';
import { drive, sink } from '../steps.js';
import { Tasks } from '../tasks.js';
import { userProgram } from '../user-program.js';
import { stamper, unstamped } from './arrival.js';
import {
  type Assignment,
  endWithExecutor,
  MessageKind,
  received,
  send,
  sendJson,
  type TaskReport,
} from './protocol.js';

type Messages = AsyncIterable<Buffer>;
type Handlers = {
  [Op in Assignment['op']]: (
    tasks: Tasks,
    assignment: Assignment & { op: Op },
    input: Messages,
  ) => Promise<void>;
};

function partsOf(tasks: Tasks): Parts {
  return tasks.parts({ write: (bytes) => send(MessageKind.Data, bytes) });
}

const HANDLERS: Handlers = {
  async cut({ program, settings, monitor }, { name, size }, input) {
    for await (const range of rangesOf(chunkSource(name, input), size, program, settings, monitor))
      sendJson(MessageKind.Note, range);
  },

  async map(tasks, { task, name, range }, input) {
    const source = chunkSource(name, input);
    if (!tasks.program.reduction) {
      const parts = partsOf(tasks);
      await tasks.map(source, range?.bookmark, parts.open(name));
      return parts.end();
    }
    const stamp = stamper(task);
    const toSpark = sink<FrameBatch>(tasks.run, ({ frames }) => send(MessageKind.Data, stamp(frames)));
    const sample = new Sample(tasks.settings.partitions);
    // Only a combiner makes it worth sorting here as well.
    const next = tasks.combiner(false) ? tasks.sorting(mergeStep({}, toSpark)) : toSpark;
    await tasks.map(source, range?.bookmark, tasks.partitioning(task, sample, next));
    if (tasks.settings.totalOrder) sendJson(MessageKind.Note, sample.trimmed());
  },

  async choose({ reduction, settings }, _assignment, input) {
    const sample = new Sample(settings.partitions);
    for await (const note of input) sample.absorb(JSON.parse(note.toString()) as SampleData);
    sendJson(MessageKind.Note, sample.cuts(reduction.schema, settings.partitions));
  },

  divide(tasks, { cuts }, input) {
    const toSpark = sink<FrameBatch>(tasks.run, ({ frames }) => send(MessageKind.Data, frames));
    return drive(tasks.run, tasks.dividing(cuts, toSpark), async (dividing) => {
      for await (const frames of input) {
        let count = 0;
        for (const frame = new FrameReader(frames); frame.next();) count++;
        await dividing.push(new FrameBatch(tasks.flow(false), frames, count));
      }
    });
  },

  reduce(tasks, { task }, input) {
    const space = new Workspace({ memory: '1M' });
    async function* segments(): AsyncGenerator<Segment> {
      for await (const stamped of input) {
        const frames = unstamped(stamped);
        const region = space.kernel.store(frames.written());
        yield { ...region, count: frames.count, largestFrame: frames.largestFrame };
        space.kernel.heap.free(region);
      }
    }
    // As after a local merge, the reducer gets one value for each key of a job that has a combiner.
    const merged = combined(space, segments(), tasks.combiner(true));
    return drive(tasks.run, tasks.reducing({ from: task, to: task + 1 }, partsOf(tasks)), (reducing) =>
      pushBatches(space, merged, tasks.flow(true), reducing),
    );
  },
};

async function perform(load: () => Promise<unknown>, run: AbortController): Promise<TaskReport> {
  const input = received();
  const note = async (): Promise<unknown> => JSON.parse(String((await input.next()).value));
  const settings = (await note()) as Settings;
  const assignment = (await note()) as Assignment;
  const total: Report = { counters: new Monitor().counters, merged: 0, warnings: [], rejections: [] };
  const reporter = new Reporter(settings.rejects, ({ counters, warnings, rejections }) => {
    addCounters(total.counters, counters);
    total.warnings.push(...warnings);
    total.rejections.push(...rejections);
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
    sendJson(MessageKind.End, await supervised((run) => perform(load, run)));
  } catch (error) {
    sendJson(MessageKind.Failure, packError(taskError(error)));
  }
}
