import { ByteWriter, sameBytes } from '../base/bytes.js';
import { CellReader, FrameReader, FrameWriter } from '../kernel/frames.js';
import type { Segment, Span } from '../kernel/tasks.js';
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
  /** Only the first this many frames are wanted. */
  limit?: number;
}

/** Keeps one of the frames that have equal keys. */
export function keepOne(which: 'first' | 'last'): () => Fold {
  return () => {
    const kept = new ByteWriter();
    const keep = (_slot: number, { bytes, valueStart, end }: FrameReader): void => {
      kept.length = 0;
      kept.append(bytes, valueStart, end);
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

/** Applies a fold to one stream of sorted frames. */
class Folding {
  readonly out = new FrameWriter();
  readonly #space: Workspace;
  readonly #fold: Fold;
  /** A copy of the current key's first frame, once the segment that held it has gone. */
  #carried: Span | undefined;
  /** The address of that frame, or 0 before the first. */
  #first = 0;
  #folded = false;

  constructor(space: Workspace, fold: Fold) {
    this.#space = space;
    this.#fold = fold;
  }

  add(segment: Span): void {
    const { kernel } = this.#space;
    const first = new CellReader(kernel.heap.bytes);
    const frame = new CellReader(kernel.heap.bytes);
    if (this.#first) first.seek(this.#first);
    for (let at = segment.start; at < segment.end; at = frame.end) {
      frame.seek(at);
      if (this.#first && this.#equal(first, frame)) {
        if (!this.#folded) this.#fold.start(0, first);
        this.#folded = true;
        this.#fold.add(0, frame);
      } else {
        if (this.#first) this.#flush(first);
        first.seek((this.#first = at));
      }
    }
    if (!this.#first || this.#first === this.#carried?.start) return;
    if (this.#carried) kernel.heap.free(this.#carried);
    this.#carried = kernel.store(kernel.heap.slice(first));
    this.#first = this.#carried.start;
  }

  end(): void {
    if (this.#carried) this.#flush(new CellReader(this.#space.kernel.heap.bytes).seek(this.#first));
  }

  release(): void {
    if (this.#carried) this.#space.kernel.heap.free(this.#carried);
  }

  #equal(a: FrameReader, b: FrameReader): boolean {
    const { sorter, ordering } = this.#space;
    if (ordering.order || ordering.valueBreaksTies) return sorter.compare(a.start, b.start) === 0;
    const length = a.valueStart - a.keyStart;
    return (
      length === b.valueStart - b.keyStart && sameBytes(a.bytes, a.keyStart, b.bytes, b.keyStart, length)
    );
  }

  #flush(first: CellReader): void {
    if (this.#folded) writeFolded(this.#fold, 0, first, this.out);
    else this.out.copyFrame(first);
    this.#folded = false;
  }
}

/** Gives a segment once it has `leastBytes`, or at the end. */
async function* folded(
  space: Workspace,
  segments: Segments,
  fold: Fold,
  leastBytes: number,
): AsyncGenerator<Segment> {
  const folding = new Folding(space, fold);
  function* drain(): Generator<Segment> {
    const { count, largestFrame } = folding.out;
    if (count === 0) return;
    const region = space.kernel.store(folding.out.take());
    try {
      yield { ...region, count, largestFrame };
    } finally {
      space.kernel.heap.free(region);
    }
  }
  try {
    for await (const segment of segments) {
      folding.add(segment);
      if (folding.out.length >= leastBytes) yield* drain();
    }
    folding.end();
    yield* drain();
  } finally {
    folding.release();
  }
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
  const { createFold, limit } = combiner ?? {};
  // A limit must see each key as soon as it is complete, or it could not stop the reading.
  const leastBytes = limit === undefined ? space.budget.range / 2 : 0;
  if (createFold) segments = folded(space, segments, createFold(), leastBytes);
  return limit === undefined ? segments : limited(space, segments, limit);
}
