// Cuts rows into slabs, each of which gives every leaf one page. Where it cuts depends on nothing but the rows.

import { copyBytes } from '../../base/bytes.js';
import { MiB } from '../../base/options.js';
import type { Place } from '../../engine/places.js';
import type { WrittenSchema } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameReader } from '../../kernel/frames.js';
import type { Heap } from '../../kernel/heap.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';

const MAX_ROWS = 8192;

/** A slab of this size stays in the processor's cache. One of wide rows may be larger, or its pages would be tiny. */
const USUAL_SIZE = MiB;
const LEAST_ROWS = 1024;
const MAX_SIZE = 4 * MiB;

export interface Slab {
  region: Span;
  frames: Span;
  rows: number;
  /** How many rows come before it. */
  firstRow: number;
}

export class SlabCutter {
  readonly #heap: Heap;
  #slab: Slab | undefined;
  /** Of its rows' values, since only some frames have keys. */
  #size = 0;
  #firstRow = 0;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /** Gives the slabs that these frames fill. Each is the caller's to free. */
  *add(frames: Buffer): Generator<Slab> {
    let [start, rows] = [0, 0];
    for (const frame = new FrameReader(frames); frame.next();) {
      const count = ++rows + (this.#slab?.rows ?? 0);
      const size = (this.#size += frame.end - frame.valueStart);
      if (count < MAX_ROWS && size < (count < LEAST_ROWS ? MAX_SIZE : USUAL_SIZE)) continue;
      this.#append(frames.subarray(start, (start = frame.end)), rows);
      rows = 0;
      yield this.take()!;
    }
    if (rows > 0) this.#append(frames.subarray(start), rows);
  }

  /** The rows that are left, if any are. */
  take(): Slab | undefined {
    const slab = this.#slab;
    this.#firstRow += slab?.rows ?? 0;
    [this.#slab, this.#size] = [undefined, 0];
    return slab;
  }

  #append(frames: Buffer, rows: number): void {
    const heap = this.#heap;
    const region = this.#slab?.region ?? heap.allocate(USUAL_SIZE);
    const used = this.#slab ? sizeOf(this.#slab.frames) : 0;
    const needed = used + frames.length;
    const roomy =
      needed > sizeOf(region) ? heap.enlarge(region, Math.max(needed, 1.5 * USUAL_SIZE, 2 * used)) : region;
    this.#slab = {
      region: roomy,
      frames: { start: roomy.start, end: copyBytes(frames, heap.bytes, roomy.start + used) },
      rows: rows + (this.#slab?.rows ?? 0),
      firstRow: this.#firstRow,
    };
  }
}

/** How many cells come before a row's own. */
export function leadingOf({ isUnplaced }: WrittenSchema): number {
  return isUnplaced ? 0 : 1;
}

/** `cell` is where the frame has its place, and `item` the row's number, should it have none. */
export function placeOfFrame(
  { places }: Workspace,
  schema: WrittenSchema,
  frame: CellReader,
  cell: number,
  item: number,
): Place {
  if (schema.isUnplaced) return { ...schema.place, item };
  return places.read(new CellReader(frame.bytes).seek(frame.start).seekCell(cell));
}

export function placeOfRow(space: Workspace, schema: WrittenSchema, slab: Slab, row: number): Place {
  const frame = new CellReader(space.kernel.heap.slice(slab.frames));
  for (let i = 0; i <= row; i++) frame.next();
  return placeOfFrame(space, schema, frame, frame.valueStart, slab.firstRow + row + 1);
}
