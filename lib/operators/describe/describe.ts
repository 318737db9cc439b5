// The exact figures of every column. One sort orders the values of all columns, each with how often it came.

import type { CellBatch } from '../../cells/batch.js';
import { writeFieldOf } from '../../cells/made.js';
import { cellSource, type ReadCells } from '../../cells/source.js';
import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import { derivedFrom, type RowSink, type RowSource } from '../../engine/rows.js';
import { ThreadTables } from '../../engine/thread-tables.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import {
  CELL_HEADER,
  CellKind,
  Measure,
  Observation,
  Payload,
  TALLY_TAG_SIZE,
} from '../../kernel/protocol.js';
import { ANY, NUM, TEXT } from '../../types/data-type.js';
import { allFields, type Field, PLACE_FIELD, typedKey } from '../../types/field.js';
import { memberNames } from '../../types/names.js';
import { afterCast, columnNamed, inOrder, isNamed, positionsOf, type Schema } from '../../types/schema.js';
import { COUNT } from '../group/aggregates.js';
import { isSummary, Measures, timesOf, Totals } from '../group/totals.js';
import type { TableOperator } from '../operator.js';
import { RowBuffer, spooled } from '../output.js';
import { Figures } from './figures.js';

const ONCE = 'described';

const TYPES = {
  column: TEXT,
  type: TEXT,
  count: COUNT,
  empty: COUNT,
  distinct: COUNT,
  min: ANY,
  max: ANY,
  mean: NUM,
  median: NUM,
  top: ANY,
};

function schemaOf(decimalComma?: boolean): Schema {
  return {
    columns: inOrder(
      Object.entries(TYPES).map(([name, type]) => ({ ...columnNamed(name, 0, type), decimalComma })),
    ),
  };
}

/** JSON shows its columns only at its end, so its rows wait in a spool. */
async function withAllColumns(space: Workspace, source: RowSource): Promise<RowSource> {
  const spool = await spooled(space, source, {
    fields: [PLACE_FIELD],
    payload: Payload.Cells,
    casts: isNamed,
  });
  const columns = source.schema.columns.map(afterCast);

  async function* batches(fields: Field[]): AsyncGenerator<CellBatch> {
    const out = new FrameWriter();
    const starts = new Uint32Array(positionsOf(columns));
    for (const frames of spool.batches())
      for (const frame = new CellReader(frames); frame.next();) {
        starts.fill(0);
        for (frame.nextCell(); frame.nextValue();) starts[frame.position] = frame.cellStart - CELL_HEADER;
        out.beginKey();
        for (const field of fields) {
          const start =
            field.ref.kind === 'place'
              ? frame.valueStart
              : field.ref.kind === 'column' && starts[field.column.position];
          if (start) writeFieldOf(frame.seekCell(start), field, undefined, out);
          else out.cell(MISSING);
        }
        out.beginValue();
        out.endFrame();
        if (out.length >= space.budget.streamed) yield { frames: out.take(), bytesRead: 0, hasMore: true };
      }
    yield { frames: out.take(), bytesRead: 0 };
  }
  const read: ReadCells = async ({ fields }) => ({
    inputs: [batches(fields)],
    finish: async () => spool.clear(),
  });
  return cellSource(space, { ...derivedFrom(source), size: undefined, schema: { columns } }, read, {
    rejects: false,
  });
}

async function describe(
  space: Workspace,
  given: RowSource,
  sink: RowSink,
  onCounted?: (rows: number) => unknown,
): Promise<void> {
  const isOpen = !!given.schema.open;
  const source = isOpen ? await withAllColumns(space, given) : given;
  const { columns } = source.schema;
  const ambiguous = new Set<number>();
  const measures = new Measures([]);
  const measured = allFields(source.schema).map((field, i) =>
    measures.add(Measure.Census, {
      ...typedKey(field),
      observe: (observation) => void (observation === Observation.Ambiguous && ambiguous.add(i)),
    }),
  );
  const reduction = { summary: measures.layout };
  const intake = new Intake(space, { reduction }, source.size);
  const tables = new ThreadTables(space, reduction);
  const scan = await intake.read(source, { payload: Payload.None, fields: measures.fields, tables });

  // The summaries have the empty key, and so come before all tallies.
  const totals = new Totals(measures.layout);
  const figures: Figures[] = [];
  const figuresOf = (field: number): Figures =>
    (figures[field] ??= new Figures(totals.countOf(measured[field])));
  function read(frame: CellReader): void {
    while (frame.next())
      if (isSummary(frame)) totals.add(frame);
      else
        figuresOf(frame.view.getUint16(frame.keyStart)).add(
          frame,
          frame.keyStart + TALLY_TAG_SIZE,
          timesOf(frame),
        );
  }
  for await (const segment of mergeRuns(space, await intake.finish(), { combiner: { reduction } }))
    read(new CellReader(space.kernel.heap.slice(segment)));

  await onCounted?.(totals.records);
  const hasComma = columns.some((_, i) => scan.hasDecimalComma(i));
  const rows = new RowBuffer(
    space,
    sink.open({ ...schemaOf(hasComma), isUnplaced: true, place: { once: ONCE } }),
  );
  for (const [i, { member }] of memberNames(columns).entries()) {
    const out = rows.beginRow();
    out.cell({ kind: CellKind.Text, bytes: member });
    figuresOf(i).isAmbiguous = ambiguous.has(i);
    figuresOf(i).write(columns[i], isOpen && !isNamed(columns[i]), totals.records, out);
    await rows.endRow();
  }
  await rows.end();
}

/** Its input must be flat. `onCounted` gets the number of rows, and is awaited before any is written. */
export function describeOperator(onCounted?: (rows: number) => unknown): TableOperator {
  return {
    ...{ takes: 'cells', words: ['describe'], once: ONCE, reads: 'all', sorts: 1 },
    bind: async () => ({
      schema: schemaOf(),
      keys: [],
      write: (space, source, sink) => describe(space.branch({}), source, sink, onCounted),
    }),
  };
}
