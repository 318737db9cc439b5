import { message, option, optionError } from '../base/errors.js';
import { checkChoice, checkInteger } from '../base/options.js';
import { type Combiner, keepOne } from '../engine/combiner.js';
import { Intake } from '../engine/intake.js';
import { mergeRuns } from '../engine/merge-passes.js';
import type { RowForm, RowSink, RowSource, RowWriter, ScanRequest, SortKeys } from '../engine/rows.js';
import type { Run } from '../engine/runs.js';
import type { Workspace } from '../engine/workspace.js';
import { Layout, Payload } from '../kernel/protocol.js';
import type { Specs } from '../keys/key-spec.js';
import { passThrough } from './output.js';
import { cutoffTables, writeTop } from './top.js';

/** Which of the sorted records are wanted. */
export interface Selection {
  /** Keeps one record for each key. */
  unique?: boolean;
  /** Which one, by arrival. The first by default. */
  keep?: 'first' | 'last';
  /** Keeps only this many records, and takes memory in proportion. */
  limit?: number;
  /** Named keys, such as `['user']`. With it, `limit` counts within each of their groups, and they order the groups. */
  per?: Specs;
}

export const SELECTION_OPTIONS = ['unique', 'keep', 'limit', 'per'] as const;

export function selector({ unique = false, keep, limit, per }: Selection): Combiner | undefined {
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

export interface SortPlan extends SortKeys, Selection {
  /** The most spills or inputs that one merge reads. */
  fanIn?: number;
}

export function sortRequest({ keys, lineKeys, reversesLines }: SortKeys, form: RowForm): ScanRequest {
  return {
    ...form,
    keys,
    lineKeys,
    payload: reversesLines ? Payload.ReversedLine : form.payload,
    allowsExtraCells: true,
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

export async function sort(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  plan: SortPlan,
): Promise<void> {
  const [form, writer] = passThrough(space, source, sink, false);
  const intake = new Intake(space, selector(plan), source.size);
  const top = intake.combiner?.reduction?.top;
  if (form.payload === Payload.Record) intake.expect(source.size);
  await intake.read(source, { ...sortRequest(plan, form), tables: top && cutoffTables(space, top) });
  await writeMerged(space, await intake.finish(), plan, writer);
  await writer.end();
}
