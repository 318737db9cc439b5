import { NUMBER_SIZE } from '../kernel/protocol.js';
import { type Numbering, sizeOf } from '../kernel/tasks.js';
import { mapInputs, type RowBatch, type RowSource, scannedBy } from './rows.js';
import type { Workspace } from './workspace.js';

/** The same rows, each with its number by arrival. Those that were set aside or dropped are not counted. */
export function numbered({ kernel, budget }: Workspace, source: RowSource, numbering: Numbering): RowSource {
  let next = 0;
  async function* withNumbers(batches: AsyncGenerator<RowBatch>): AsyncGenerator<RowBatch> {
    for await (const batch of batches) {
      const { count, largestFrame } = batch.frames;
      const out = kernel.heap.allocate(sizeOf(batch.frames) + count * NUMBER_SIZE);
      try {
        kernel.local.number(batch.frames, out.start, next, numbering);
        next += count;
        yield { ...batch, frames: { ...out, count, largestFrame: largestFrame + NUMBER_SIZE } };
      } finally {
        kernel.heap.free(out);
      }
    }
  }
  return scannedBy(source, async (request) => {
    // The sort's own tasks have the room that a scan would have had.
    const scan = await source.scan({ ...request, arrangement: undefined, capacity: budget.streamed });
    return { ...scan, inputs: mapInputs(scan.inputs, withNumbers) };
  });
}
