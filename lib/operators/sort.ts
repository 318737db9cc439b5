import { message, option, optionError } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import { checkChoice, checkInteger } from '../base/options.js';
import type { CellBatch } from '../cells/batch.js';
import { asCellFrames, type CellOptions, type CellRequest, cellSource } from '../cells/source.js';
import { type Combiner, keepOne } from '../engine/combiner.js';
import { Intake } from '../engine/intake.js';
import { mergeRuns } from '../engine/merge-passes.js';
import { numbered } from '../engine/numbering.js';
import {
  type Batches,
  derivedFrom,
  type KeyRequest,
  type RowSink,
  type RowSource,
  type RowWriter,
  type ScanRequest,
} from '../engine/rows.js';
import type { Run } from '../engine/runs.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { GROUP_LENGTH_SIZE, KeyFlag, Layout, Payload } from '../kernel/protocol.js';
import { FRAMES, type Span } from '../kernel/tasks.js';
import type { Specs } from '../keys/key-spec.js';
import type { Order } from '../keys/type.js';
import { passThrough } from './output.js';
import { cutoffTables, writeTop } from './top.js';

/** Which of the sorted records are wanted. */
export interface Selection {
  /** Keeps one record for each key. */
  unique?: boolean | undefined;
  /** Which one, by arrival. The first by default. */
  keep?: 'first' | 'last' | undefined;
  /** Keeps only this many records, and takes memory in proportion. */
  limit?: number | undefined;
  /** Named keys, such as `['user']`. With it, `limit` counts within each of their groups, and they order the groups. */
  per?: Specs | undefined;
}

type KeyedSelection = Omit<Selection, 'per'> & { per?: unknown };

export const SELECTION_OPTIONS = ['unique', 'keep', 'limit', 'per'] as const;

export function selector({ unique = false, keep, limit, per }: KeyedSelection): Combiner | undefined {
  if (keep !== undefined && !unique)
    throw optionError(message`${option('keep')} needs ${option('unique', true)}`);
  if (limit !== undefined) checkInteger('limit', limit, 0);
  const createFold = unique ? keepOne(checkChoice('keep', keep ?? 'first', ['first', 'last'])) : undefined;
  if (per !== undefined) {
    if (limit !== undefined) return { createFold, reduction: { top: { count: limit, unique } } };
    throw optionError(
      message`${option('per')} needs ${option('limit')}, to say how many of each group to keep`,
    );
  }
  return createFold || limit !== undefined ? { createFold, limit } : undefined;
}

/** What a sort orders rows by. */
export interface SortKeys extends Pick<KeyRequest, 'keys' | 'lineKeys' | 'seed'> {
  /** Whether rows with equal keys are in an order that the seed gives, and not in that of their arrival. */
  shuffles?: boolean;
  /** For lines: whether the line that breaks ties is in descending order. */
  reversesLines?: boolean;
  /** Where the first keys are a group: their order, unless their bytes give it. */
  groupOrder?: Order;
}

export interface SortPlan extends SortKeys, KeyedSelection {
  /** The most spills or inputs that one merge reads. */
  fanIn?: number;
}

export function sortRequest(
  { keys, lineKeys, seed, reversesLines }: SortKeys,
  form: ScanRequest,
): ScanRequest {
  return {
    ...form,
    keys,
    lineKeys,
    seed,
    isUnordered: form.isUnordered || keys?.some(({ flags = 0 }) => flags & KeyFlag.Random),
    payload: reversesLines ? Payload.ReversedLine : form.payload,
  };
}

export async function writeMerged(
  space: Workspace,
  runs: Run[],
  plan: SortPlan,
  writer: RowWriter,
): Promise<void> {
  const { fanIn } = plan;
  const combiner = selector(plan);
  const top = combiner?.reduction?.top;
  if (top)
    return writeTop(space, mergeRuns(space, runs, { fanIn, combiner }), top.count, plan.groupOrder, writer);
  const output = plan.reversesLines ? { ...writer.output, layout: Layout.ReversedLines } : writer.output;
  for await (const rows of mergeRuns(space, runs, { fanIn, combiner, output })) await writer.add(rows);
}

export async function sortIntoRuns(
  space: Workspace,
  source: RowSource,
  form: ScanRequest,
  plan: SortPlan,
): Promise<Run[]> {
  const intake = new Intake(space, selector(plan), source.size);
  const top = intake.combiner?.reduction?.top;
  if (form.payload === Payload.Record && !source.isDerived) intake.expect(source.size);
  const request = sortRequest(plan, form);
  if (plan.shuffles)
    await intake.read(
      numbered(space, source, { seed: plan.seed, tail: top ? GROUP_LENGTH_SIZE : 0 }),
      request,
    );
  else await intake.read(source, { ...request, tables: top && cutoffTables(space, top) });
  return intake.finish();
}

export async function sort(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  plan: SortPlan,
): Promise<void> {
  const [form, writer] = passThrough(space, source, sink, false);
  await writeMerged(space, await sortIntoRuns(space, source, form, plan), plan, writer);
  await writer.end();
}

/** The sorted rows, for a later step. What that asks of them goes through the sort, so records keep their bytes. */
export function sorted(
  space: Workspace,
  source: RowSource,
  plan: SortPlan,
  options?: CellOptions,
): RowSource {
  async function* merged(runs: Run[], fieldCount: number): AsyncGenerator<CellBatch> {
    const segments = new Handoff<Span>((add) =>
      writeMerged(space, runs.splice(0), plan, { output: FRAMES, add, async end() {} }),
    );
    const out = new FrameWriter();
    for await (const rows of segments) {
      for (const frame = new CellReader(space.kernel.heap.slice(rows)); frame.next(); out.endFrame()) {
        out.beginKey();
        out.beginValue();
        out.appendFrom(frame, frame.valueStart, frame.end);
      }
      yield { frames: asCellFrames(out.take(), fieldCount), bytesRead: 0, hasMore: true };
    }
  }
  async function read(request: CellRequest): Promise<Batches<CellBatch>> {
    const { fields, payload, firstPosition, fidelity, isSelfNamed, needsUtf8 } = request;
    const form = { fields, payload, firstPosition, fidelity, isSelfNamed, needsUtf8 };
    const runs = await sortIntoRuns(space, source, form, plan);
    async function finish(): Promise<void> {
      // A merge that has begun releases its own.
      for (const run of runs) await run.release();
    }
    return { inputs: [merged(runs, request.fields.length)], finish };
  }
  return cellSource(space, { ...derivedFrom(source), size: undefined }, read, options);
}
