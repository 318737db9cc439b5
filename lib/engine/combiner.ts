import { ByteWriter } from '../base/bytes.js';
import { Mismatch, show } from '../base/errors.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import type { Lent } from '../kernel/heap.js';
import { type Reduction, type Segment, sizeOf, type Span } from '../kernel/tasks.js';
import type { Combination } from '../keys/combine.js';
import { GroupCursor, type GroupKey } from './group-cursor.js';
import type { Workspace } from './workspace.js';

/** Joins the values of sorted frames that have equal keys, in order of arrival. It must be associative. A frame lasts only for the call. */
export interface Fold {
  /** Takes a key's first frame, if there is a second. */
  start(first: FrameReader): void;
  add(frame: FrameReader): void;
  /** Writes the joined value. `first` has its key. */
  finish(out: FrameWriter, first: FrameReader): void;
}

/** A user's combiner, which joins values and not their bytes. */
export interface ValueCombiner extends Combination {
  keyOf(frame: FrameReader): unknown;
  /** The error to throw when `combine` has failed for a frame. */
  explain(cause: unknown, frame: FrameReader): unknown;
}

/** What may be done to sorted frames to make fewer of them, at any point of a sort and any number of times. */
export interface Combiner {
  /** Each stream of frames gets its own fold. */
  createFold?: () => Fold;
  /** The same as the fold does, for frames that have yet to be sorted. */
  values?: ValueCombiner;
  /** Follows any fold. It is cheap, but leaves what it cannot reduce, so the reader of the frames must finish its work. */
  reduction?: Reduction;
  /** Only the first this many frames are wanted. */
  limit?: number;
}

/** Keeps one of the frames that have equal keys. */
export function keepOne(which: 'first' | 'last'): () => Fold {
  return () => {
    const kept = new ByteWriter();
    const keep = (frame: FrameReader): void => {
      kept.length = 0;
      kept.appendFrom(frame, frame.valueStart, frame.end);
    };
    return {
      start: keep,
      add: which === 'last' ? keep : () => {},
      finish: (out) => out.append(kept.bytes, 0, kept.length),
    };
  };
}

/** `frame` has the value's key, for an error. */
export function writePartial(
  { partial, keyOf }: ValueCombiner,
  value: unknown,
  frame: FrameReader,
  out: FrameWriter,
): void {
  try {
    partial.write(value, out);
  } catch (error) {
    throw Mismatch.reported(`for the key ${show(keyOf(frame))}: combine's result`, error);
  }
}

export function combinerOfValues(values: ValueCombiner): Combiner {
  const { combine, partial, explain } = values;
  const valueOf = (frame: FrameReader): unknown => partial.read(frame.from(frame.valueStart));
  function createFold(): Fold {
    let joined: unknown;
    return {
      start: (first) => void (joined = valueOf(first)),
      add(frame) {
        try {
          joined = combine(joined, valueOf(frame));
        } catch (cause) {
          throw explain(cause, frame);
        }
      },
      finish: (out, first) => writePartial(values, joined, first, out),
    };
  }
  return { values, createFold };
}

/** Writes the one frame that a key's frames have become. */
function writeFolded(fold: Fold, first: FrameReader, out: FrameWriter): void {
  out.beginValueAfter(first);
  fold.finish(out, first);
  out.endFrame();
}

/** Frames are one group when the sort calls them equal. */
function sortKeyOf(space: Workspace): GroupKey {
  const { order, valueBreaksTies } = space.ordering;
  return {
    order: order && {
      load: (input) => order.load(input),
      compare: (a, b) => (space.monitor.counters.mergeComparisons++, order.compare(a, b)),
    },
    endOf: valueBreaksTies ? ({ end }) => end : ({ valueStart }) => valueStart,
    needsValue: true,
  };
}

/** If `eager`, it gives the keys of a segment without waiting for the next, which may be the end. */
async function* folded(
  space: Workspace,
  segments: Segments,
  fold: Fold,
  eager: boolean,
): AsyncGenerator<Segment> {
  const { kernel } = space;
  const cursor = new GroupCursor(sortKeyOf(space));
  /** What `out` writes to, unless folding has made the frames larger. */
  let region: Span | undefined;
  let out = new FrameWriter();
  let isFolding = false;

  function endGroup(): void {
    if (isFolding) writeFolded(fold, cursor.first!, out);
    else if (cursor.first) out.copyFrame(cursor.first);
    isFolding = false;
  }

  function add(frames: Buffer): void {
    region = kernel.heap.allocate(frames.length + (cursor.first?.end ?? 0));
    out = new FrameWriter(kernel.heap.slice(region));
    for (cursor.load(frames); cursor.next();) {
      if (cursor.beginsGroup) {
        endGroup();
        cursor.enter();
        continue;
      }
      if (!isFolding) fold.start(cursor.first!);
      isFolding = true;
      fold.add(cursor.frame);
    }
  }

  function release(): void {
    if (region) kernel.heap.free(region);
    region = undefined;
  }

  function* drain(): Generator<Segment> {
    const { count, largestFrame, length, bytes } = out;
    if (count > 0 && (!region || bytes.length > sizeOf(region))) {
      release();
      region = kernel.store(out.written());
    }
    if (count > 0) yield { start: region!.start, end: region!.start + length, count, largestFrame };
    release();
    out = new FrameWriter();
  }

  try {
    for await (const segment of segments) {
      yield* drain();
      add(kernel.heap.slice(segment));
      if (eager) yield* drain();
    }
    endGroup();
    yield* drain();
  } finally {
    release();
  }
}

async function* shrunk(space: Workspace, segments: Segments, reduction: Reduction): AsyncGenerator<Segment> {
  for await (const segment of segments) yield space.kernel.local.sorting.shrink(segment, reduction);
}

async function* limited(space: Workspace, segments: Segments, limit: number): AsyncGenerator<Segment> {
  for await (const segment of segments) {
    const { start, largestFrame } = segment;
    const count = Math.min(segment.count, limit);
    limit -= count;
    const frame = new FrameReader(space.kernel.heap.slice(segment));
    for (let i = 0; i < count; i++) frame.next();
    if (count > 0) yield { start, end: start + frame.end, count, largestFrame };
    if (limit === 0) return;
  }
}

export type Segments = AsyncIterable<Lent<Segment>> | Iterable<Lent<Segment>>;

/** The reduction, if the task that sorts the frames can apply it, and what is then left for `combined`. */
export function dividedWork(
  { sorter }: Workspace,
  combiner: Combiner | undefined,
): [inTask: Reduction | undefined, rest: Combiner | undefined] {
  if (!sorter.inKernel || combiner?.createFold) return [undefined, combiner];
  return [combiner?.reduction, { limit: combiner?.limit }];
}

/** Each segment lasts until the next is asked for. */
export function combined(space: Workspace, segments: Segments, combiner: Combiner | undefined): Segments {
  const { createFold, reduction, limit } = combiner ?? {};
  // A limit must see each key as soon as it is complete, or it could not stop the reading.
  if (createFold) segments = folded(space, segments, createFold(), limit !== undefined);
  if (reduction) segments = shrunk(space, segments, reduction);
  return limit === undefined ? segments : limited(space, segments, limit);
}
