// Merges inputs that are sorted already, or checks that one is.

import { show, SpillwayError } from '../base/errors.js';
import { clamp, KiB } from '../base/options.js';
import { batchesOf, countRead, type RowBatch, type RowSink, type RowSource } from '../engine/rows.js';
import type { StreamedRun } from '../engine/runs.js';
import { SegmentReader } from '../engine/segment-reader.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameReader } from '../kernel/frames.js';
import { Payload } from '../kernel/protocol.js';
import { type Segment, type Span } from '../kernel/tasks.js';
import { passThrough } from './output.js';
import { type SortPlan, sortRequest, writeMerged } from './sort.js';

/** Each open input holds a descriptor, and 64 of those must be enough. */
const DEFAULT_OPEN_INPUTS = 16;

/** Passes on the batches' frames for as long as they are in order. If `strict`, equal keys are not. */
async function* inOrder(
  space: Workspace,
  source: RowSource,
  batches: AsyncGenerator<RowBatch>,
  strict: boolean,
  advice?: string,
): AsyncGenerator<Segment> {
  const { kernel, sorter, monitor } = space;
  /** A copy of the last frame so far. */
  let last: Span | undefined;
  try {
    for await (const { frames, locate } of batches) {
      const frame = new FrameReader(kernel.heap.bytes);
      const compare = sorter.comparator();
      for (
        let at = frames.start, previous = last?.start, index = 0;
        at < frames.end;
        previous = at, at = frame.seek(at).end, index++
      ) {
        if (previous === undefined || compare(previous, at) < Number(!strict)) continue;
        const { place, text } = locate(index);
        const problem = text === undefined ? 'it is out of order' : `disorder: ${show(text)}`;
        throw new SpillwayError('ERR_SPILLWAY_UNSORTED', problem, { ...place, advice });
      }
      if (frames.count === 0) continue;
      if (last) kernel.heap.free(last);
      last = kernel.store(kernel.heap.slice(frame));
      countRead(monitor, source, frames.count);
      yield frames;
    }
  } finally {
    if (last) kernel.heap.free(last);
  }
}

/** An input that the user has sorted. Its frames are not asked for until a merge reads it. */
class PresortedRun implements StreamedRun {
  /** So far. */
  count = 0;
  /** False while input is left, as it may be for good under a limit. */
  ended = false;
  readonly size = 0;
  readonly largestFrame = 0;
  readonly memory = 0;
  readonly isSpilled = false;
  readonly blockSize = KiB;
  readonly #reader: SegmentReader;

  constructor(space: Workspace, source: RowSource, batches: AsyncGenerator<RowBatch>) {
    const advice = 'sort this input first, or sort all of them in place of merging';
    this.#reader = new SegmentReader(
      space.kernel,
      this.#counted(space, inOrder(space, source, batches, false, advice)),
    );
  }

  read(target: Span): Promise<number> {
    return this.#reader.read(target);
  }

  release(): Promise<void> {
    return this.#reader.close();
  }

  async *#counted({ monitor }: Workspace, segments: AsyncGenerator<Segment>): AsyncGenerator<Segment> {
    for await (const segment of segments) {
      this.count += segment.count;
      monitor.counters.mergeIn += segment.count;
      yield segment;
    }
    this.ended = true;
  }
}

/** Each of the source's `inputs` must be sorted already. */
export async function mergeSortedRows(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  plan: SortPlan,
  inputs: number,
): Promise<void> {
  const { fanIn = DEFAULT_OPEN_INPUTS } = plan;
  const openInputs = Math.min(fanIn, inputs);
  const [form, writer] = passThrough(space, source, sink, true);
  // An input's text takes as much again as its frames.
  const capacity = clamp(space.budget.total / (8 * openInputs), 4 * KiB, 256 * KiB);
  const scan = await source.scan({ ...sortRequest(plan, form), eager: true, capacity });
  const runs = Array.from(scan.inputs, (batches) => new PresortedRun(space, source, batches));
  await writeMerged(space, runs, { ...plan, fanIn }, writer);
  await scan.finish(!runs.every(({ ended }) => ended));
  await writer.end();
}

/** Throws ERR_SPILLWAY_UNSORTED unless the source is sorted. */
export async function checkSorted(space: Workspace, source: RowSource, plan: SortPlan): Promise<void> {
  const scan = await source.scan({ ...sortRequest(plan, { payload: Payload.Record }), eager: true });
  const segments = inOrder(space, source, batchesOf(scan), plan.unique ?? false);
  while (!(await segments.next()).done);
}
