import type { Wait } from '../base/async.js';
import { CellReader } from '../kernel/frames.js';
import type { Segments } from '../merge/combiner.js';
import type { Workspace } from '../spill/workspace.js';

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
