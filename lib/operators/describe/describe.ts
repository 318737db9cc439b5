// The exact figures of every column. One sort orders the values of all columns, each with how often it came.

import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import type { RowSink, RowSource } from '../../engine/rows.js';
import { ThreadTables } from '../../engine/thread-tables.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, Measure, Observation, Payload, TALLY_TAG_SIZE } from '../../kernel/protocol.js';
import { ANY, NUM, TEXT } from '../../types/data-type.js';
import { allFields, typedKey } from '../../types/field.js';
import { memberNames } from '../../types/names.js';
import { columnNamed, inOrder, isNamed, type Schema } from '../../types/schema.js';
import { COUNT } from '../group/aggregates.js';
import { isSummary, Measures, timesOf, Totals } from '../group/totals.js';
import type { TableOperator } from '../operator.js';
import { RowBuffer } from '../output.js';
import { Figures } from './figures.js';
import { spooledMembers } from './members.js';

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

/** The figures of some columns, and what the same scan has found of all rows. */
interface Census {
  figures: Figures[];
  rows: number;
  hasComma: boolean;
}

async function censusOf(space: Workspace, source: RowSource): Promise<Census> {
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
    (figures[field] ??= new Figures(totals.countOf(measured[field]), ambiguous.has(field)));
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
  return {
    figures: measured.map((_, i) => figuresOf(i)),
    rows: totals.records,
    hasComma: measured.some((_, i) => scan.hasDecimalComma(i)),
  };
}

async function describe(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  onCounted?: (rows: number) => unknown,
): Promise<void> {
  const members = source.schema.open && (await spooledMembers(space, source));
  const tables = members?.tables ?? [source];
  const censuses: Census[] = [];
  for (const table of tables) censuses.push(await censusOf(space, table));
  members?.clear();
  const count = members?.rows ?? censuses[0].rows;
  const columns = tables.flatMap(({ schema }) => schema.columns);
  const figures = censuses.flatMap((census) => census.figures);

  await onCounted?.(count);
  const hasComma = censuses.some((census) => census.hasComma);
  const rows = new RowBuffer(
    space,
    sink.open({ ...schemaOf(hasComma), isUnplaced: true, place: { once: ONCE } }),
  );
  for (const [i, { member }] of memberNames(columns).entries()) {
    const out = rows.beginRow();
    out.cell({ kind: CellKind.Text, bytes: member });
    figures[i].write(columns[i], !!members && !isNamed(columns[i]), count, out);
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
