// Whole rows are compared by the columns that both sides have, and JSON shows those only at its end.

import {
  batchesOf,
  countRead,
  type FedBatch,
  type Feed,
  type RowSource,
  shapeOf,
} from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CELL_HEADER, CellKind, Payload } from '../../kernel/protocol.js';
import { type KeySpec, PLACE_FIELD } from '../../keys/key-spec.js';
import { Spool } from '../../engine/spool.js';

/** Reads the source to its end. The feed has the same rows, and gives each numbered field as its text. */
export async function textsOf(space: Workspace, source: RowSource, readsJson: boolean): Promise<Feed> {
  const { kernel, monitor, budget } = space;
  const spool = new Spool(space);
  const capacity = budget.streamed;
  const scan = await source.scan({
    payload: Payload.Cells,
    fields: [PLACE_FIELD],
    capacity,
    needsUtf8: readsJson,
  });
  for await (const { frames, records } of batchesOf(scan)) {
    countRead(monitor, source, records);
    await spool.addAll(kernel.heap.slice(frames));
  }

  async function* fed(fields: KeySpec[]): AsyncGenerator<FedBatch> {
    const { columns } = source.table;
    const positions = fields.map(({ name, isNumbered }) =>
      isNumbered ? columns[Number(name) - 1].position : -1,
    );
    /** By position: where the row's cell starts, or 0. */
    const starts = new Uint32Array(positions.reduce((count, position) => Math.max(count, position + 1), 0));
    const out = new FrameWriter();
    for (const frames of spool.batches(capacity)) {
      for (const frame = new CellReader(frames); frame.next(); out.endFrame()) {
        frame.nextCell();
        const row = frame.cellEnd;
        for (starts.fill(0); frame.nextValue();) starts[frame.position] = frame.cellStart - CELL_HEADER;
        out.beginKey();
        fields.forEach((field, i) => {
          const start = starts[positions[i]];
          if (field === PLACE_FIELD) out.appendFrom(frame, frame.valueStart, row);
          else
            out.cell(
              start
                ? { kind: CellKind.Text, bytes: source.textOf(frame.seekCell(start), readsJson) }
                : MISSING,
            );
        });
        out.beginValue();
        out.appendFrom(frame, row, frame.end);
      }
      yield { frames: out.take(), bytesRead: 0 };
    }
  }
  return {
    ...shapeOf(source),
    read: async ({ fields }) => ({ inputs: [fed(fields)], finish: async () => spool.clear() }),
  };
}
