// One run of a plan. It has one workspace, and ends as a whole.

import { deferred, type Wait } from '../base/async.js';
import { fromLatin1 } from '../base/bytes.js';
import { Monitor, type Warning } from '../base/monitor.js';
import { budgetBytes } from '../engine/budget.js';
import { Workspace } from '../engine/workspace.js';
import type { Binder } from '../plan/bind-keys.js';
import { bind } from '../plan/bind.js';
import type { Bound } from '../plan/bound.js';
import type { Demand } from '../plan/demand.js';
import { explained } from '../plan/explain.js';
import { type Plan, type Resources, stepsOf } from '../plan/nodes.js';
import { ANY, type DataType, isNumeric, NUM, typeName, typeOfValue } from '../types/data-type.js';
import { EARLY_ROWS } from '../types/members.js';
import { memberNames } from '../types/names.js';
import { type Column, columnNamed, isNamed } from '../types/schema.js';
import { taken } from './callbacks.js';
import { finalObjects, firstRows } from './lower.js';

/** A warning means that input may have been misread, so a script without a monitor must hear of it too. */
function emitWarning({ code, message }: Warning): void {
  process.emitWarning(message, { type: 'SpillwayWarning', code: `SPILLWAY_${code}` });
}

/** How many sorts a step runs. Each gets an equal share of the budget. */
function sortsIn(step: Plan): number {
  if (step.op === 'fold') return Number(step.by.length > 0) + Number(step.aggregates.length > 0);
  return Number(step.op === 'through' ? !!step.sorts : 'options' in step && step.op !== 'read');
}

export interface Run<Result> {
  /** These come before the plan's own. */
  resources?: Resources;
  /** What `finish` needs of the rows. By default, all their types. */
  demand?: Demand;
  /** If true, binding runs none of the user's code, and finds the types of all columns. */
  explains?: boolean;
  finish(space: Workspace, rows: Bound): Promise<Result>;
}

/** However it ends, it has closed its files and stopped its threads. */
export async function runPlan<Result>(
  plan: Plan,
  { resources = {}, demand = { typed: 'all' }, explains = false, finish }: Run<Result>,
): Promise<Result> {
  const steps = stepsOf(plan);
  const all = [resources, ...steps.flatMap((step) => ('resources' in step && step.resources) || [])];
  const given = <Name extends keyof Resources>(name: Name): Resources[Name] =>
    all.find((each) => each[name] !== undefined)?.[name];
  const signals = all.flatMap(({ signal }) => signal ?? []);
  for (const signal of signals) signal.throwIfAborted();
  const space = new Workspace(
    {
      memory:
        budgetBytes(given('memory')) /
        Math.max(
          1,
          steps.reduce((sum, step) => sum + sortsIn(step), 0),
        ),
      ...{ tmpDir: given('tmpDir'), compress: given('compress'), parallel: given('parallel') },
      monitor: given('monitor') ?? new Monitor({ onWarning: emitWarning }),
    },
    { valueBreaksTies: steps.some((step) => step.op === 'sort' && step.lines?.valueBreaksTies) },
  );
  // The work may be waiting for a source or a callback that never answers.
  const aborted = deferred<never>();
  for (const signal of signals) {
    const abort = (): void => (aborted.reject(signal.reason), void space.close(signal.reason));
    signal.addEventListener('abort', abort);
    space.own(() => signal.removeEventListener('abort', abort));
  }
  const binder: Binder = {
    space,
    typesAll: explains,
    firstRows: async (...asked) => (explains ? [] : firstRows(space, ...asked)),
  };
  try {
    return await Promise.race([
      aborted.promise,
      space.use(async () => finish(space, await bind(binder, plan, demand))),
    ]);
  } finally {
    await space.close();
  }
}

export function runToObjects(plan: Plan, put: (row: unknown) => Wait, resources?: Resources): Promise<void> {
  return runPlan(plan, {
    resources,
    finish: (space, rows) => finalObjects(space, rows)((row) => put(row)),
  });
}

export function explainPlan(plan: Plan, resources?: Resources): Promise<string> {
  return runPlan(plan, {
    resources,
    explains: true,
    finish: async (_space, rows) => explained(rows),
  });
}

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
  return runPlan(plan, { finish });
}
