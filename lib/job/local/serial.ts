// Runs all tasks on the calling thread. They share one sort, so a job that fits never touches the disk.

import type { FrameBatch } from '../../streams/batch.js';
import { mergeStep } from '../../streams/merge.js';
import type { RunChunk } from '../../streams/spill-sort.js';
import type { Step } from '../../streams/stage.js';
import type { Work } from '../engine.js';
import { Reporter } from '../reports.js';
import { Sample } from '../sample.js';
import { sourceOf } from '../splits.js';
import { drive, keptOpen } from '../../program/steps.js';
import { Tasks } from '../tasks.js';

async function mapAll<Out>(
  { splits }: Work,
  tasks: Tasks,
  outputOf: (task: number) => Step<Out>,
): Promise<void> {
  let task = 0;
  for await (const split of splits) await tasks.map({ ...split, task }, sourceOf(split), outputOf(task++));
}

function mapOnly(work: Work, tasks: Tasks): Promise<void> {
  const parts = tasks.parts(work.target);
  return drive(work.run, { ...parts, push() {} }, () =>
    mapAll(work, tasks, (task) => parts.open('map', task)),
  );
}

function mapAndReduce(work: Work, tasks: Tasks): Promise<void> {
  const { partitions, totalOrder } = work.settings;
  const sample = new Sample(partitions);
  const reducing = tasks.reducing({ from: 0, to: partitions }, tasks.parts(work.target));
  /** The cuts of a total order are known only when the map is done. */
  let afterMerge: Step<FrameBatch> = reducing;
  const merging = mergeStep(
    {},
    {
      push: (batch) => afterMerge.push(batch),
      end: () => afterMerge.end(),
      abort: (reason) => afterMerge.abort(reason),
    },
  );
  let sortedBytes = 0;
  const sorting = tasks.sorting({
    ...merging,
    push(chunk: RunChunk) {
      sortedBytes += chunk.run?.size ?? 0;
      return merging.push(chunk);
    },
    end() {
      work.tally.enter('output', sortedBytes);
      if (totalOrder) afterMerge = tasks.dividing(sample.cuts(tasks.reduction.schema, partitions), reducing);
      return merging.end();
    },
  });
  return drive(work.run, sorting, () =>
    mapAll(work, tasks, (task) => tasks.partitioning(task, sample, keptOpen(sorting))),
  );
}

export async function runHere(work: Work): Promise<void> {
  const { program, settings, target, tally, run } = work;
  const reporter = new Reporter(settings.rejects, (report) => {
    tally.count(report);
    tally.reject(report);
  });
  if (reporter.monitor.rejects) reporter.monitor.rejects.drained = () => tally.monitor.drained();
  await (program.reduction ? mapAndReduce : mapOnly)(
    work,
    new Tasks(program, settings, reporter.monitor, run, 'folder' in target ? target.folder : undefined),
  );
  reporter.flush();
}
