import { ByteWriter, sameBytes } from '../base/bytes.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import type { Segment, Span } from '../kernel/tasks.js';
import type { Workspace } from '../spill/workspace.js';

/** Joins the values of frames that have equal keys, in order of arrival. It must be associative. */
export interface Fold {
  /** Takes a key's first frame, which lasts only for the call. Only called if there is a second. */
  start(frame: FrameReader): void;
  add(frame: FrameReader): void;
  /** Writes the joined value. */
  finish(out: FrameWriter): void;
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
    const keep = ({ bytes, valueStart, end }: FrameReader): void => {
      kept.length = 0;
      kept.append(bytes, valueStart, end);
    };
    return {
      start: keep,
      add: which === 'last' ? keep : () => {},
      finish: (out) => out.append(kept.bytes, 0, kept.length),
    };
  };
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
    const first = new FrameReader(kernel.heap.bytes);
    const frame = new FrameReader(kernel.heap.bytes);
    if (this.#first) first.seek(this.#first);
    for (let at = segment.start; at < segment.end; at = frame.end) {
      frame.seek(at);
      if (this.#first && this.#equal(first, frame)) {
        if (!this.#folded) this.#fold.start(first);
        this.#folded = true;
        this.#fold.add(frame);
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
    if (!this.#carried) return;
    const { heap } = this.#space.kernel;
    this.#flush(new FrameReader(heap.bytes).seek(this.#first));
    heap.free(this.#carried);
  }

  #equal(a: FrameReader, b: FrameReader): boolean {
    const { sorter, ordering } = this.#space;
    if (ordering.order || ordering.valueBreaksTies) return sorter.compare(a.start, b.start) === 0;
    const length = a.valueStart - a.keyStart;
    return (
      length === b.valueStart - b.keyStart && sameBytes(a.bytes, a.keyStart, b.bytes, b.keyStart, length)
    );
  }

  #flush(first: FrameReader): void {
    const { out } = this;
    if (!this.#folded) return out.copyFrame(first);
    out.beginKey();
    out.append(first.bytes, first.start + FRAME_HEADER, first.valueStart);
    out.beginValue();
    this.#fold.finish(out);
    out.endFrame();
    this.#folded = false;
  }
}

async function* folded(space: Workspace, segments: Segments, fold: Fold): AsyncGenerator<Segment> {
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
  for await (const segment of segments) {
    folding.add(segment);
    if (folding.out.length >= space.budget.range / 2) yield* drain();
  }
  folding.end();
  yield* drain();
}

/** Reads its input to the end, since that is what releases the runs behind it. */
async function* limited(space: Workspace, segments: Segments, limit: number): AsyncGenerator<Segment> {
  for await (const segment of segments) {
    const count = Math.min(segment.count, limit);
    limit -= count;
    const frame = new FrameReader(space.kernel.heap.slice(segment));
    for (let i = 0; i < count; i++) frame.next();
    if (count > 0) yield { ...segment, end: segment.start + frame.end, count };
  }
}

export type Segments = AsyncIterable<Segment> | Iterable<Segment>;

/** Each segment lasts until the next is asked for. */
export function combined(space: Workspace, segments: Segments, combiner: Combiner | undefined): Segments {
  if (combiner?.createFold) segments = folded(space, segments, combiner.createFold());
  return combiner?.limit === undefined ? segments : limited(space, segments, combiner.limit);
}
