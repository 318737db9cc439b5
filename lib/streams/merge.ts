import type { Transform } from 'node:stream';
import { cloneBytes } from '../base/bytes.js';
import { usageError } from '../base/errors.js';
import { checkInteger, checkOptions } from '../base/options.js';
import type { Segments } from '../engine/combiner.js';
import { mergeRuns } from '../engine/merge-passes.js';
import type { Run } from '../engine/runs.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameReader } from '../kernel/frames.js';
import { BATCH_SIZE, type Flow, FrameBatch, wrongChunk } from './batch.js';
import { RunChunk, type Shuffle } from './spill-sort.js';
import { Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';
import { narrowing } from './combine.js';

export interface MergeOptions extends StageOptions {
  /** The most spills that one merge reads; more take several passes. By default, as many as the budget allows. */
  fanIn?: number | undefined;
}

/** Passes on sorted frames as batches: at least one, which tells the next step about the flow. */
export async function pushBatches(
  space: Workspace,
  segments: Segments,
  flow: Flow,
  next: Step<FrameBatch>,
): Promise<void> {
  let empty = true;
  for await (const segment of segments) {
    const frame = new FrameReader(space.kernel.heap.slice(segment));
    for (let start = 0; start < frame.bytes.length; start = frame.end) {
      let count = 0;
      while (frame.end - start < BATCH_SIZE && frame.next()) count++;
      empty = false;
      await next.push(new FrameBatch(flow, cloneBytes(frame.bytes.subarray(start, frame.end)), count));
      await space.checkpoint();
    }
  }
  if (empty) await next.push(new FrameBatch(flow, Buffer.alloc(0), 0));
}

/** Passes on each segment as a batch, without a copy, for a step that needs a batch only for the call. */
export async function lendBatches(
  space: Workspace,
  segments: Segments,
  flow: Flow,
  next: Step<FrameBatch>,
): Promise<void> {
  for await (const segment of segments)
    await next.push(new FrameBatch(flow, space.kernel.heap.slice(segment), segment.count));
}

export function mergeStep(
  { fanIn, monitor }: MergeOptions,
  next: Step<FrameBatch>,
  pass = pushBatches,
): Step<RunChunk> {
  if (fanIn !== undefined) checkInteger('fanIn', fanIn, 2);
  const runs: Run[] = [];
  let shuffle: Shuffle | undefined;
  return {
    push(chunk) {
      if (!(chunk instanceof RunChunk)) throw wrongChunk('mergeStream', 'spillSortStream', chunk);
      shuffle ??= chunk.shuffle;
      if (chunk.shuffle !== shuffle) {
        void chunk.shuffle.space.close();
        throw usageError(
          'mergeStream takes the runs of one spillSortStream; mergeSorted merges several streams',
        );
      }
      if (chunk.run) runs.push(chunk.run);
    },
    async end() {
      if (shuffle) {
        const { space, combiner, completed, runCount } = shuffle;
        const flow = { ...shuffle.flow, monitor: monitor ?? shuffle.flow.monitor, sorted: true };
        if (runs.length !== runCount)
          throw usageError(`mergeStream got ${runs.length} of the sort's ${runCount} runs`);
        space.monitor = flow.monitor;
        await space.useUp(() =>
          pass(space, mergeRuns(space, runs, { fanIn, combiner }), flow, narrowing(completed, next)),
        );
      }
      await next.end();
    },
    abort(reason) {
      void shuffle?.space.close(reason);
      next.abort(reason);
    },
  };
}

/** Sorted runs in, batches out: by partition, then by key, then by arrival. */
export function mergeStream(options: MergeOptions = {}): Transform {
  checkOptions('mergeStream', options, [...STAGE_OPTIONS, 'fanIn']);
  return new Stage<RunChunk, FrameBatch>('batches', 'batches', options, (next) => mergeStep(options, next));
}
