import { ByteWriter } from '../base/bytes.js';
import { type CellReader, FrameReader, FrameWriter } from '../kernel/frames.js';
import { type Reduction, type Segment, sizeOf, type Span } from '../kernel/tasks.js';
import { GroupCursor, type GroupKey } from './group-cursor.js';
import type { Workspace } from './workspace.js';

/**
 * Joins the values of frames that have equal keys, in order of arrival. It must be associative. Each key
 * under way has a slot: 0, 1, 2 and so on. A frame lasts only for the call.
 */
export interface Fold {
  /** Takes a key's first frame. Among sorted frames, it is only called if there is a second. */
  start(slot: number, first: CellReader): void;
  add(slot: number, frame: CellReader): void;
  /** Writes the joined value. */
  finish(slot: number, first: CellReader, out: FrameWriter): void;
  /** About how much memory the slots take. A fold without it gets sorted frames, and only slot 0. */
  size?(): number;
  /** Reads any part of a slot that will soon be added to, which brings it into the cache. */
  touch?(slot: number): number;
}

/** What may be done to sorted frames to make fewer of them, at any point of a sort and any number of times. */
export interface Combiner {
  /** Each stream of frames gets its own fold. */
  createFold?: () => Fold;
  /** Follows any fold. It is cheap, but leaves what it cannot reduce, so the reader of the frames must finish its work. */
  reduction?: Reduction;
  /** Only the first this many frames are wanted. */
  limit?: number;
}

/** Keeps one of the frames that have equal keys. */
export function keepOne(which: 'first' | 'last'): () => Fold {
  return () => {
    const kept = new ByteWriter();
    const keep = (_slot: number, frame: FrameReader): void => {
      kept.length = 0;
      kept.appendFrom(frame, frame.valueStart, frame.end);
    };
    return {
      start: keep,
      add: which === 'last' ? keep : () => {},
      finish: (_slot, _first, out) => out.append(kept.bytes, 0, kept.length),
    };
  };
}

/** Writes the one frame that a slot's frames have become. */
export function writeFolded(fold: Fold, slot: number, first: CellReader, out: FrameWriter): void {
  out.beginKey();
  out.append(first.bytes, first.keyStart, first.valueStart);
  out.beginValue();
  fold.finish(slot, first.seek(first.start), out);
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
    if (isFolding) writeFolded(fold, 0, cursor.first!, out);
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
      if (!isFolding) fold.start(0, cursor.first!);
      isFolding = true;
      fold.add(0, cursor.frame);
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
  for await (const segment of segments) yield space.kernel.local.shrink(segment, reduction);
}

async function* limited(space: Workspace, segments: Segments, limit: number): AsyncGenerator<Segment> {
  for await (const segment of segments) {
    const count = Math.min(segment.count, limit);
    limit -= count;
    const frame = new FrameReader(space.kernel.heap.slice(segment));
    for (let i = 0; i < count; i++) frame.next();
    if (count > 0) yield { ...segment, end: segment.start + frame.end, count };
    if (limit === 0) return;
  }
}

export type Segments = AsyncIterable<Segment> | Iterable<Segment>;

/** Each segment lasts until the next is asked for. */
export function combined(space: Workspace, segments: Segments, combiner: Combiner | undefined): Segments {
  const { createFold, reduction, limit } = combiner ?? {};
  // A limit must see each key as soon as it is complete, or it could not stop the reading.
  if (createFold) segments = folded(space, segments, createFold(), limit !== undefined);
  if (reduction) segments = shrunk(space, segments, reduction);
  return limit === undefined ? segments : limited(space, segments, limit);
}
