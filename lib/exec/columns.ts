// The columns of a plan, for `rows.schema()`.

import { fromLatin1 } from '../base/bytes.js';
import type { Workspace } from '../engine/workspace.js';
import type { Bound } from '../plan/bound.js';
import type { Plan } from '../plan/nodes.js';
import { ANY, type DataType, isNumeric, NUM, typeName, typeOfValue } from '../types/data-type.js';
import { EARLY_ROWS } from '../types/members.js';
import { memberNames } from '../types/names.js';
import { type Column, columnNamed, isNamed } from '../types/schema.js';
import { finalObjects } from './lower.js';
import { taken } from './object-steps.js';
import { runPlan } from './run.js';

export interface ColumnInfo {
  name: string;
  /** As the `types` option writes it. `json` stands for values that are nested or of several types. */
  type: string;
}

/** Only the rows show the members of an open schema, so the first of them are read. */
async function columnsOf(space: Workspace, rows: Bound): Promise<Column[]> {
  const { columns, open } = rows.schema;
  if (!open && !rows.isObjects) return columns;
  const types = new Map<string, DataType | undefined>(
    open ? [] : columns.map(({ name }) => [name, undefined]),
  );
  await taken(finalObjects(space, rows), { count: EARLY_ROWS })((row) => {
    for (const [name, value] of typeof row === 'object' ? Object.entries(row ?? {}) : []) {
      const [known, own] = [
        types.get(name),
        value === null || value === undefined ? undefined : typeOfValue(value),
      ];
      const differs = known && own && known.kind !== own.kind;
      types.set(name, differs ? (isNumeric(known) && isNumeric(own) ? NUM : ANY) : (known ?? own));
    }
  });
  return Array.from(
    types,
    ([name, type]) =>
      columns.find((column) => column.name === name && isNamed(column)) ?? columnNamed(name, 0, type),
  );
}

export function schemaOfPlan(plan: Plan): Promise<ColumnInfo[]> {
  async function finish(space: Workspace, rows: Bound): Promise<ColumnInfo[]> {
    const columns = await columnsOf(space, rows);
    return memberNames(columns).map(({ member }, i) => ({
      name: fromLatin1(member),
      type: typeName(columns[i].type),
    }));
  }
  return runPlan(plan, { looksAt: 'the first rows', finish });
}
