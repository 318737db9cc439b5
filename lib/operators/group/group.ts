// The kernel folds each record into a summary of its key. What it cannot fold follows as sorted tallies, so a
// group is read once, as a stream. kernel/protocol.ts describes both, under `Measure`.

import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import {
  type Column,
  columnNamed,
  declaredAt,
  type RowSink,
  type RowSource,
  type Scan,
  type Table,
  tentative,
} from '../../engine/rows.js';
import { ThreadTables } from '../../engine/thread-tables.js';
import type { Workspace } from '../../engine/workspace.js';
import { KeyType, Payload } from '../../kernel/protocol.js';
import { bucketOf } from '../../keys/key-spec.js';
import { RowBuffer } from '../output.js';
import { type Grouping, nameOfKey } from './grouping.js';
import { writeGroups } from './results.js';

/** The keys as the source names them, and then the aggregates. */
function tableOf({ keys, aggregates }: Grouping, source: RowSource, scan: Scan): Table {
  const columns = keys.map((key, position): Column => {
    const name = nameOfKey(key, keys);
    const column = name === key.name && !key.compute ? source.columnOf(name) : undefined;
    return {
      ...(column ?? columnNamed(name, position)),
      position,
      type: bucketOf(key.type) ? undefined : column?.type,
      declared: bucketOf(key.type) ? undefined : declaredAt(source, key),
      isDate: bucketOf(key.type) ? key.type === KeyType.Day : column?.isDate,
      decimalComma: scan.hasDecimalComma(position),
    };
  });
  for (const { name, field, measured, picksValue } of aggregates) {
    // Such as `first` give a cell of their field.
    const { type, spelled, isDate } = (field && source.columnOf(field.name)) ?? {};
    const decimalComma = measured && scan.hasDecimalComma(measured.field);
    const picked = picksValue && { isDate, declared: tentative(declaredAt(source, field!)) };
    columns.push({
      ...columnNamed(name, columns.length),
      type,
      ...(spelled && { spelled }),
      ...picked,
      decimalComma,
    });
  }
  return { columns, headerless: source.table.headerless, isUnplaced: true };
}

/** Writes a row for each key, in key order. No keys and no records give one row, as in SQL. */
export async function group(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  asked: Grouping,
): Promise<void> {
  const grouping = asked.typedBy(source);
  const { keys, measures, reduction } = grouping;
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
  const rows = new RowBuffer(space, sink.open(tableOf(grouping, source, scan)));
  const segments = mergeRuns(space, runs, { combiner: { reduction } });
  await writeGroups(space, segments, grouping, scan, rows, keys.length === 0);
  await rows.end();
}
