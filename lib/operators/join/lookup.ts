// Joins without a sort of the left side, by streaming it through a table of the right.

import { KiB } from '../../base/options.js';
import { MAX_STREAMED } from '../../engine/budget.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import { batchesOf, countRead, type RowSink, type RowSource, type RowWriter } from '../../engine/rows.js';
import { type Run, totalOf } from '../../engine/runs.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { LOOKUP_BUCKET_SIZE } from '../../kernel/protocol.js';
import {
  type Formatting,
  formattingSize,
  FRAMES,
  type JoinPlan,
  type LookupIndex,
  type LookupResult,
  type LookupTask,
  sizeOf,
  type Span,
} from '../../kernel/tasks.js';
import { EARLY_ROWS } from '../../types/members.js';
import type { JoinedRows } from './joined-rows.js';
import type { Joining } from './joining.js';
import { keysOf, planOf } from './plan.js';

const BUCKETS_PER_ROW = 1.5;
const ADDRESS_SIZE = 4;

/** A task has room for rows this many times as large as its left frames. More take further tasks. */
const GROWTH = 4;
const LEAST_ROOM = 4 * KiB;

/** The most memory that a table of these frames takes. */
export function tableSize({ bytes, count }: { bytes: number; count: number }): number {
  return bytes + count * (BUCKETS_PER_ROW * LOOKUP_BUCKET_SIZE + ADDRESS_SIZE);
}

/** Its memory is added to `regions`, for the caller to free. */
async function buildTable(
  space: Workspace,
  runs: Run[],
  joining: Joining,
  regions: Span[],
): Promise<LookupIndex> {
  const { heap, local } = space.kernel;
  const allocate = (size: number): number => regions[regions.push(heap.allocate(size)) - 1].start;
  const rows = totalOf(runs, ({ count }) => count);
  const bucketCount = Math.floor(rows * BUCKETS_PER_ROW) + 1;
  const index: LookupIndex = {
    buckets: allocate(bucketCount * LOOKUP_BUCKET_SIZE),
    bucketCount,
    // Input cannot be made to collide if the seed is not known. No result depends on it.
    seed: Math.random() * 2 ** 32,
    list: joining.time && allocate(rows * ADDRESS_SIZE),
    ...keysOf(joining),
  };
  local.joining.clearIndex(index);
  let end = allocate(totalOf(runs, ({ size }) => size));
  let indexed = 0;
  for await (const segment of mergeRuns(space, runs)) {
    local.joining.addToIndex(index, { start: end, end: (end = local.emit(segment, end, FRAMES)) }, indexed);
    indexed += segment.count;
  }
  return index;
}

type LookupPlan = JoinPlan & Pick<LookupTask, 'index'>;

interface Pending {
  task: LookupTask;
  result: Promise<LookupResult>;
  /** The copy of the left frames. */
  region: Span;
}

/** Keeps the threads busy with lookups, and writes their rows in order. */
class Lookups {
  anyMatched = false;
  /** For the lookups that start from now on. */
  formatting: Formatting | undefined;
  readonly #space: Workspace;
  readonly #plan: LookupPlan;
  readonly #writer: RowWriter;
  readonly #pending: Pending[] = [];

  constructor(space: Workspace, plan: LookupPlan, writer: RowWriter) {
    this.#space = space;
    this.#plan = plan;
    this.#writer = writer;
    this.formatting = writer.formatting;
  }

  /** The frames need only last for the call. Unless `hasMore` at once, their rows are written before it settles. */
  async add(frames: Buffer, hasMore = false): Promise<void> {
    const { kernel, budget } = this.#space;
    const { formatting } = this;
    const region = kernel.store(frames);
    const out = kernel.heap.allocate(formattingSize(formatting) + GROWTH * frames.length + LEAST_ROOM);
    const task: LookupTask = {
      op: 'lookup',
      ...this.#plan,
      frames: region,
      match: 0,
      formatting,
      output: this.#writer.output,
      out,
    };
    this.#pending.push({ task, region, result: kernel.run(task) });
    while (this.#pending.length >= (hasMore ? budget.tasks : 1)) await this.#finishOldest();
  }

  async flush(): Promise<void> {
    while (this.#pending.length > 0) await this.#finishOldest();
  }

  async end(): Promise<void> {
    await this.flush();
    await this.#writer.end();
  }

  /** Settles once no thread reads the table. */
  async release(): Promise<void> {
    await Promise.allSettled(this.#pending.map(({ result }) => result));
    while (this.#pending.length > 0) this.#freeOldest();
  }

  async #finishOldest(): Promise<void> {
    const { kernel } = this.#space;
    const [oldest] = this.#pending;
    const { task } = oldest;
    const { rows, stop, nextMatch, anyMatched } = await oldest.result;
    this.anyMatched ||= anyMatched;
    await this.#writer.add(rows);
    await this.#space.checkpoint();
    if (stop === task.frames.end) return this.#freeOldest();
    if (sizeOf(rows) === 0 || sizeOf(task.out) < MAX_STREAMED)
      task.out = kernel.heap.enlarge(task.out, 2 * sizeOf(task.out));
    Object.assign(task, { frames: { start: stop, end: task.frames.end }, match: nextMatch });
    oldest.result = kernel.run(task);
  }

  #freeOldest(): void {
    const { task, region } = this.#pending.shift()!;
    for (const each of [task.out, region]) this.#space.kernel.heap.free(each);
  }
}

export interface Lookup {
  left: RowSource;
  /** The right side's sorted frames. */
  runs: Run[];
  rows: JoinedRows;
  sink: RowSink;
  joining: Joining;
}

/** Writes the join in the left's order, and says whether any rows matched. */
export async function lookUp(
  space: Workspace,
  { left, runs, rows, sink, joining }: Lookup,
): Promise<boolean> {
  const { kernel, monitor, budget } = space;
  const capacity = budget.streamed;
  const regions: Span[] = [];
  /** Left rows wait here until the sink can be told its columns. */
  const held = new Spool(space);
  let lookups: Lookups | undefined;

  async function open(index: LookupIndex): Promise<Lookups> {
    const plan = planOf(kernel, joining, rows.layout());
    regions.push(plan.noRight);
    lookups = new Lookups(space, { ...plan, index }, rows.open());
    for (const frames of held.batches(capacity)) await lookups.add(frames, true);
    held.clear();
    await lookups.flush();
    return lookups;
  }

  try {
    const index = await buildTable(space, runs, joining, regions);
    const scan = await left.scan({ ...rows.leftRequest(), capacity, streams: true });
    if (!rows.growingSchema) await open(index);
    let seen = 0;
    let width = 0;
    monitor.beginPhase('output', left.size);
    for await (const batch of batchesOf(scan)) {
      const frames = kernel.heap.slice(batch.frames);
      countRead(monitor, left, batch.records);
      if (lookups && rows.growingSchema && left.schema.columns.length > width)
        lookups.formatting = sink.formattingOf!(rows.growingSchema());
      width = left.schema.columns.length;
      await (lookups ? lookups.add(frames, batch.hasMore) : held.addAll(frames));
      if (!lookups && sink.takesNewColumns && (seen += batch.records) >= EARLY_ROWS) await open(index);
      monitor.advance(batch.bytesRead);
    }
    await (lookups ?? (await open(index))).end();
    monitor.endPhase();
    return lookups!.anyMatched;
  } finally {
    await lookups?.release();
    for (const region of regions) kernel.heap.free(region);
  }
}
