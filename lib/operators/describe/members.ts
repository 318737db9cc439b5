// JSON shows its columns only at its end, so its rows wait in a spool, and are then read as tables of fixed columns.

import type { CellBatch } from '../../cells/batch.js';
import { writeFieldOf } from '../../cells/made.js';
import { cellSource, type ReadCells } from '../../cells/source.js';
import { derivedFrom, type RowSource } from '../../engine/rows.js';
import type { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CELL_HEADER, Payload } from '../../kernel/protocol.js';
import { type Field, PLACE_FIELD } from '../../types/field.js';
import { afterCast, type Column, inOrder, isNamed } from '../../types/schema.js';
import { spooled } from '../output.js';

/** A table has a cell for each column in each row. One with a smaller share of values is divided into narrow ones. */
const LEAST_DENSITY = 1 / 64;
const NARROW_WIDTH = 64;

export interface SpooledMembers {
  /** Together they have all the columns, in order. Each leaves out the rows that have none of its own. */
  tables: RowSource[];
  rows: number;
  clear(): void;
}

/** Each row of the spool has its place first. */
function* rowsOf(space: Workspace, spool: Spool, columns: Column[], fields: Field[]): Generator<CellBatch> {
  const out = new FrameWriter();
  const numbers: number[] = [];
  columns.forEach(({ position }, number) => (numbers[position] = number));
  const starts = new Uint32Array(columns.length);
  for (const frames of spool.batches())
    for (const frame = new CellReader(frames); frame.next();) {
      let hasValue = false;
      for (frame.nextCell(); frame.nextValue();) {
        if (numbers[frame.position] === undefined) continue;
        starts[numbers[frame.position]] = frame.cellStart - CELL_HEADER;
        hasValue = true;
      }
      if (!hasValue) continue;
      out.beginKey();
      for (const field of fields) {
        const { ref } = field;
        const start = ref.kind === 'place' ? frame.valueStart : ref.kind === 'column' && starts[ref.index];
        if (start) writeFieldOf(frame.seekCell(start), field, undefined, out);
        else out.cell(MISSING);
      }
      out.beginValue();
      out.endFrame();
      starts.fill(0);
      if (out.length >= space.budget.streamed) yield { frames: out.take(), bytesRead: 0, hasMore: true };
    }
  yield { frames: out.take(), bytesRead: 0 };
}

function counted(spool: Spool): { rows: number; values: number } {
  let [rows, values] = [0, 0];
  for (const frames of spool.batches())
    for (const frame = new CellReader(frames); frame.next(); rows++)
      for (frame.nextCell(); frame.nextValue();) values++;
  return { rows, values };
}

export async function spooledMembers(space: Workspace, source: RowSource): Promise<SpooledMembers> {
  const spool = await spooled(space, source, {
    fields: [PLACE_FIELD],
    payload: Payload.Cells,
    casts: isNamed,
  });
  const all = source.schema.columns.map(afterCast);
  const { rows, values } = counted(spool);
  const width = values < LEAST_DENSITY * rows * all.length ? NARROW_WIDTH : Math.max(1, all.length);

  function tableOf(columns: Column[]): RowSource {
    async function* batches(fields: Field[]): AsyncGenerator<CellBatch> {
      yield* rowsOf(space, spool, columns, fields);
    }
    const read: ReadCells = async ({ fields }) => ({ inputs: [batches(fields)], async finish() {} });
    const info = { ...derivedFrom(source), size: undefined, schema: { columns: inOrder(columns) } };
    return cellSource(space, info, read, { rejects: false });
  }
  const tables = Array.from({ length: Math.ceil(all.length / width) }, (_, i) =>
    tableOf(all.slice(i * width, (i + 1) * width)),
  );
  return { tables, rows, clear: () => spool.clear() };
}
