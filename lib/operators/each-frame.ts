import type { Wait } from '../base/async.js';
import type { Segments } from '../engine/combiner.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader } from '../kernel/frames.js';

/** Takes one result, and may ask its caller to wait. */
export type Put<T> = (result: T) => Wait;

const FRAMES_PER_TURN = 512;

/** A frame lasts until its visit has settled. */
export async function eachFrame(space: Workspace, segments: Segments, visit: Put<CellReader>): Promise<void> {
  for await (const segment of segments) {
    const frame = new CellReader(space.kernel.heap.slice(segment));
    for (let count = 1; frame.next(); count++) {
      const wait = visit(frame);
      if (wait) await wait;
      if (count % FRAMES_PER_TURN === 0) await space.checkpoint();
    }
  }
}
