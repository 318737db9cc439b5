import { MiB } from '../base/options.js';
import { frameSize } from '../kernel/frames.js';
import type { Lent } from '../kernel/heap.js';
import { type Arranged, FRAMES, type Segment, sizeOf, type Span } from '../kernel/tasks.js';
import { combined, type Combiner, dividedWork, type Segments } from './combiner.js';
import { footprint } from './merge-passes.js';
import { merge } from './merge.js';
import { type DiskRun, MemoryRun, type Run, totalOf } from './runs.js';
import type { Workspace } from './workspace.js';

/** A smaller segment is not worth a run of its own on disk. */
const LEAST_DIRECT_SEGMENT = MiB;

/**
 * With more runs, a merge's slices are so short that cutting them costs more than merging memory's worth first.
 * So input that would give twice as many is merged that way from its start.
 */
const MAX_DIRECT_RUNS = 256;

/** Of an input of this many budgets, runs in memory would save little, and only cramp the merge. */
const LARGE_INPUT = 2;

/** Runs stay in memory only while they leave a merge this many times the least that its windows need. */
const EASY_MERGE = 2;

/** Combined runs are combined again whenever they have grown this many times larger. */
const RECOMBINE_GROWTH = 4;

/** A merge that makes runs fewer times smaller than this costs more than the disk that it saves. */
export const LEAST_SHRINKAGE = 1.25;

/**
 * Turns sorted segments into runs, in order of arrival. Segments stay in memory while they fit. Then
 * they go to disk as they are, for as long as one merge could easily read them all; after that, memory's
 * worth at a time is merged into one run. Input that is in order already goes on to the end of the latest run.
 */
export class RunBuilder {
  /** For runs in memory. */
  room: number;
  combiner: Combiner | undefined;
  /** About how many bytes will come, if that is known. */
  expectedBytes = 0;
  readonly #space: Workspace;
  #runs: Run[] = [];
  /** The runs before this position are all on disk. */
  #firstHeld = 0;
  #heldBytes = 0;
  #recombineAt: number;
  /** Whether runs are merged early for the combiner's sake. For a reduction, that stops once it no longer shrinks them. */
  #mergesEarly: boolean;
  /** What a merge will need for the runs on disk. */
  #windowBytes = 0;
  /** The latest run, while it is of frames that came in order, and a copy of its last frame. */
  #ordered: { run: DiskRun; last: Span } | undefined;

  constructor(space: Workspace, combiner?: Combiner) {
    this.#space = space;
    this.room = space.budget.forRuns;
    this.combiner = combiner;
    this.#mergesEarly = combiner !== undefined;
    this.#recombineAt = space.budget.range;
  }

  /** The segment need only last for the call. Its task has applied what it could of the combiner. */
  async add(sorted: Lent<Arranged>): Promise<void> {
    const [, rest] = dividedWork(this.#space, this.combiner);
    for await (const segment of combined(this.#space, [sorted], rest)) await this.#place(segment);
    if (this.combiner && this.#mergesEarly && this.#heldBytes >= this.#recombineAt) await this.#recombine();
  }

  /** Takes a run that was made elsewhere, before any segment. */
  addRun(run: Run): void {
    this.#firstHeld = this.#runs.push(run);
    this.#windowBytes += footprint(this.#space.budget, run);
  }

  async finish(): Promise<Run[]> {
    const { budget, monitor, store } = this.#space;
    this.#endOrdered();
    if (this.#windowBytes > 0 && EASY_MERGE * this.#windowBytes + this.#heldBytes > budget.forMerge)
      await this.#spillHeld();
    await store.flush();
    monitor.counters.sortOut += totalOf(this.#runs, ({ count }) => count);
    return this.#runs.splice(0);
  }

  async #place(segment: Lent<Arranged>): Promise<void> {
    const { budget, kernel } = this.#space;
    const size = sizeOf(segment);
    if (
      segment.last &&
      this.#ordered &&
      kernel.local.compareFrames(this.#ordered.last.start, segment.start) <= 0
    )
      return this.#spillAsItIs(segment, this.#ordered.run);
    const followsOrdered = this.#endOrdered();
    // A fold holds a copy of a segment besides, which matters once those are large.
    const room = this.room - (this.combiner?.createFold && budget.segment >= MiB ? budget.segment : 0);
    const direct = this.#spillsDirectly();
    if (this.#heldBytes + size > room || (direct && this.expectedBytes > LARGE_INPUT * budget.total)) {
      // Once the disk is needed, frames that came in order may well begin a long run.
      const beginsOrdered = segment.last && !followsOrdered && !(this.combiner && this.#mergesEarly);
      if (!direct || segment.last) await this.#spillHeld();
      if (direct || size > room || beginsOrdered) return this.#spillAsItIs(segment);
    }
    this.#runs.push(new MemoryRun(kernel, segment));
    this.#heldBytes += size;
  }

  /** As a new run, or at the end of the latest. */
  async #spillAsItIs(segment: Lent<Arranged>, latest?: DiskRun): Promise<void> {
    const { budget, kernel, store, monitor } = this.#space;
    const { last, keep } = segment;
    const run = latest ?? store.createRun();
    this.#endOrdered();
    if (last)
      this.#ordered = {
        run,
        last: kernel.store(kernel.heap.bytes.subarray(last, last + frameSize(kernel.heap.view, last))),
      };
    // Segments that are being written take the room of runs.
    const hasRoom = this.#heldBytes + budget.writes * sizeOf(segment) <= this.room;
    await store.append(run, { ...segment, keep: hasRoom ? keep : undefined });
    if (latest) return;
    this.#runs.push(run);
    monitor.counters.spills++;
    this.#windowBytes += footprint(budget, run);
  }

  /** Says whether there was such a run. */
  #endOrdered(): boolean {
    const ordered = this.#ordered;
    if (ordered) this.#space.kernel.heap.free(ordered.last);
    this.#ordered = undefined;
    return ordered !== undefined;
  }

  #spillsDirectly(): boolean {
    const { forMerge, segment } = this.#space.budget;
    if (segment < LEAST_DIRECT_SEGMENT || (this.combiner && this.#mergesEarly)) return false;
    if (this.expectedBytes > 2 * MAX_DIRECT_RUNS * segment) return false;
    return this.#runs.length < MAX_DIRECT_RUNS && this.#windowBytes + this.#heldBytes < forMerge;
  }

  async #spill(segments: Segments): Promise<Run> {
    const run = await this.#space.store.write(segments);
    this.#space.monitor.counters.spills++;
    this.#windowBytes += footprint(this.#space.budget, run);
    return run;
  }

  async *#merged(held: Run[]): AsyncGenerator<Segment> {
    const { combiner } = this;
    const [reduction, rest] = dividedWork(this.#space, combiner);
    const sizeBefore = totalOf(held, ({ size }) => size);
    let sizeAfter = 0;
    this.#heldBytes -= sizeBefore;
    // The scans' regions are in use too. A fold runs on this thread, and one task ahead keeps it busy.
    const { mergeTasks, tasks } = this.#space.budget;
    const segments = merge(
      this.#space,
      held,
      0,
      { output: FRAMES, reduction },
      combiner?.createFold ? Math.min(2, tasks) : combiner ? tasks : mergeTasks,
    );
    for await (const segment of combined(this.#space, segments, rest)) {
      sizeAfter += sizeOf(segment);
      yield segment;
    }
    if (combiner?.reduction && held.length > 1) this.#mergesEarly = sizeBefore >= LEAST_SHRINKAGE * sizeAfter;
  }

  /** Neighbours in memory become one run on disk. */
  async #spillHeld(): Promise<void> {
    const runs = this.#runs.splice(this.#firstHeld);
    for (let start = 0, end = 0; start < runs.length; start = end) {
      while (runs[end] instanceof MemoryRun) end++;
      this.#runs.push(end > start ? await this.#spill(this.#merged(runs.slice(start, end))) : runs[end++]);
    }
    this.#firstHeld = this.#runs.length;
  }

  /** Lets a combiner that shrinks its input well keep the sort small, and off the disk. */
  async #recombine(): Promise<void> {
    const firstOfLast = this.#runs.findLastIndex((run) => !(run instanceof MemoryRun)) + 1;
    // The old runs and the new are in memory together.
    if (this.#heldBytes > this.room / 2) return;
    // A fold can give more bytes than it took, as exact sums do, so its result must find room again.
    for await (const segment of this.#merged(this.#runs.splice(firstOfLast))) await this.#place(segment);
    this.#recombineAt = Math.max(this.#recombineAt, RECOMBINE_GROWTH * this.#heldBytes);
  }
}
