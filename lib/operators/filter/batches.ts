// Takes the batches of a scan through a filter, on other threads where it can, and gives what stays in order.

import type { CellBatch } from '../../cells/batch.js';
import { inInputOrder, type HeldReject } from '../../engine/rejections.js';
import { countRead, type RowBatch, type RowInfo } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { FrameWriter } from '../../kernel/frames.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import type { Compute } from '../../keys/key-spec.js';
import type { Field } from '../../types/field.js';
import { type Assigned, type CopyPlan, RowCopier } from './copier.js';

/** How many times larger than its input a thread's room for output is. */
const GROWTH = 2;

/** What a thread has made of a batch. It stops before any row that fails, and leaves the rest to the calling thread. */
export interface Kept {
  /** The rows, unless they lie in the room that it was given. */
  frames: Span | Uint8Array;
  stop: number;
}

export interface RowFilter {
  /** What it reads, at the start of each frame's value. */
  fields: Field[];
  needsUtf8?: boolean;
  assigned: Assigned[];
  /** Whether it adds its bad rows to `rejects`, and does not report them itself. */
  holdsRejects?: boolean;
  /** For a key that is a function. */
  compute?(field: Field, compute: Compute, out: FrameWriter): void;
  /** Calls `keep` with the start of each frame that stays, in order. Gives false if it wants no more. */
  visit(frames: Buffer, keep: (start: number) => void, rejects: HeldReject[]): Promise<boolean>;
  /** Does the same on another thread, one of which must be ready. */
  onThread?(frames: Span, plan: CopyPlan, room: Span): Promise<Kept>;
}

/** A batch that a thread works on. It has a copy of the frames, since the scan goes on. */
interface Pending {
  batch: RowBatch;
  plan: CopyPlan;
  input: Span;
  room: Span;
  kept: Promise<Kept>;
}

export class Filtering {
  wantsMore = true;
  readonly #space: Workspace;
  readonly #source: RowInfo;
  readonly #filter: RowFilter;
  readonly #planOf: () => CopyPlan;

  constructor(space: Workspace, source: RowInfo, filter: RowFilter, planOf: () => CopyPlan) {
    this.#space = space;
    this.#source = source;
    this.#filter = filter;
    this.#planOf = planOf;
  }

  async *kept(batches: AsyncGenerator<RowBatch>): AsyncGenerator<CellBatch> {
    if (!this.wantsMore) return;
    const { kernel, budget, monitor } = this.#space;
    const pending: Pending[] = [];
    const out = new FrameWriter();
    // An error of the scan waits for the rows before it.
    let failure: { error: unknown } | undefined;
    const next = (): Promise<RowBatch | void> =>
      batches.next().then(
        ({ value }) => value as RowBatch | undefined,
        (error: unknown) => void (failure = { error }),
      );
    try {
      for (let batch; this.wantsMore && (batch = await next());) {
        countRead(monitor, this.#source, batch.records);
        const started = batch.hasMore || pending.length > 0 ? this.#start(batch) : undefined;
        if (started) pending.push(started);
        while (pending.length >= (started && batch.hasMore ? budget.tasks : 1))
          yield* this.#finishOldest(pending, out);
        if (!started) yield* this.#visit(batch, this.#planOf(), kernel.heap.slice(batch.frames), out);
      }
      while (pending.length > 0) yield* this.#finishOldest(pending, out);
      if (failure) throw failure.error;
    } finally {
      // A thread may still be writing to the memory.
      await Promise.allSettled(pending.map(({ kept }) => kept));
      for (const each of pending) this.#free(each);
      await batches.return(undefined);
    }
  }

  #start(batch: RowBatch): Pending | undefined {
    const { kernel, budget } = this.#space;
    const size = sizeOf(batch.frames);
    // One huge row at a time is enough.
    if (!this.#filter.onThread || size > budget.segment) return undefined;
    kernel.expect(this.#source.isDerived || this.#source.size === undefined ? size : this.#source.size);
    if (!kernel.threads.isReady) return undefined;
    const plan = this.#planOf();
    const input = kernel.store(kernel.heap.slice(batch.frames));
    const room = kernel.heap.allocate(GROWTH * size);
    return { batch, plan, input, room, kept: this.#filter.onThread(input, plan, room) };
  }

  async *#finishOldest(pending: Pending[], out: FrameWriter): AsyncGenerator<CellBatch> {
    const { heap } = this.#space.kernel;
    const { batch, plan, input, kept } = pending[0];
    const { frames: given, stop } = await kept;
    const frames = 'start' in given ? heap.slice(given) : Buffer.from(given.buffer, 0, given.length);
    if (stop === input.end) yield { ...batch, frames };
    else {
      out.append(frames);
      yield* this.#visit(batch, plan, heap.slice({ start: stop, end: input.end }), out);
    }
    this.#free(pending.shift()!);
  }

  async *#visit(
    batch: RowBatch,
    plan: CopyPlan,
    frames: Buffer,
    out: FrameWriter,
  ): AsyncGenerator<CellBatch> {
    const { keep } = new RowCopier(plan, this.#filter.assigned, frames, out);
    const rejects: HeldReject[] = [];
    try {
      this.wantsMore = await this.#filter.visit(frames, keep, rejects);
    } finally {
      // The rows before a bad one come first, since a later step may want no more.
      yield { ...batch, frames: out.take(), rejects: inInputOrder(batch.rejects, rejects) };
    }
  }

  #free({ input, room }: Pending): void {
    this.#space.kernel.heap.free(input);
    this.#space.kernel.heap.free(room);
  }
}
