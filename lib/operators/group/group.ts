// The kernel folds each record into a summary of its key. What it cannot fold follows as sorted tallies, so a
// group is read once, as a stream. kernel/protocol/reduce.ts describes both, under `Measure`.

import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import type { RowInfo, RowSink, RowSource, Scan, WrittenSchema } from '../../engine/rows.js';
import { ThreadTables } from '../../engine/thread-tables.js';
import type { Workspace } from '../../engine/workspace.js';
import { Payload } from '../../kernel/protocol.js';
import { RowBuffer } from '../output.js';
import { JSON_LISTS, OBJECT_LISTS, writeCount } from './accumulators.js';
import type { Grouping } from './grouping.js';
import { writeGroups } from './results.js';

const MADE = { isUnplaced: true, place: { once: 'grouped' } } as const;

/** Only the scan shows which columns have decimal commas. */
function schemaOf({ keys, aggregates, columns }: Grouping, { schema }: RowInfo, scan: Scan): WrittenSchema {
  const fields = [...keys.keys(), ...aggregates.map(({ measured }) => measured?.field)];
  return {
    columns: columns.map((column, i) => ({
      ...column,
      decimalComma: fields[i] !== undefined && scan.hasDecimalComma(fields[i]),
    })),
    headerless: schema.headerless,
    ...MADE,
  };
}

/** Rows that are only counted need not be read, if their number is stored with them. */
async function writeStoredCount(
  space: Workspace,
  { schema }: RowInfo,
  sink: RowSink,
  { columns }: Grouping,
  count: number,
): Promise<void> {
  const rows = new RowBuffer(space, sink.open({ columns, headerless: schema.headerless, ...MADE }));
  const out = rows.beginRow();
  columns.forEach(() => writeCount(count, out));
  space.monitor.counters.records += count;
  await rows.endRow();
  await rows.end();
}

/** Writes a row for each key, in key order. No keys and no records give one row, as in SQL. */
export async function group(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  grouping: Grouping,
): Promise<void> {
  const { keys, measures, reduction } = grouping;
  if (source.rowCount !== undefined && keys.length + measures.fields.length === 0)
    return writeStoredCount(space, source, sink, grouping, source.rowCount);
  const intake = new Intake(space, { reduction }, source.size);
  const tables = new ThreadTables(space, reduction);
  const scan = await intake.read(source, {
    ...sink.form,
    payload: Payload.None,
    keys,
    fields: measures.fields,
    tables,
  });
  const runs = await intake.finish();
  const rows = new RowBuffer(space, sink.open(schemaOf(grouping, source, scan)));
  const segments = mergeRuns(space, runs, { combiner: { reduction } });
  const lists = { ...(scan.listsObjects ? OBJECT_LISTS : JSON_LISTS), maxSize: source.maxRecordSize };
  await writeGroups(space, segments, grouping, lists, rows);
  await rows.end();
}
