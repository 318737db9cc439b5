// Binds the keys and aggregates of steps to the columns of their inputs.

import type { TextInput } from '../formats/text/input.js';
import { optionError } from '../base/errors.js';
import type { RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CELL_HEADER, KeyFlag, KeyType } from '../kernel/protocol.js';
import { readValue } from '../keys/any.js';
import { orderOfKeys, wholeKeyOrder } from '../keys/collation.js';
import { inTurn } from '../keys/composites.js';
import { type KeySpec, plainKey } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import { valueAt, WHOLE_ROW } from '../keys/paths.js';
import { seedOf, withRanks } from '../keys/random.js';
import type { Order } from '../keys/type.js';
import type { AggregateSpec } from '../operators/group/aggregates.js';
import type { SortPlan } from '../operators/sort.js';
import { typeOfValue } from '../types/data-type.js';
import {
  allFields,
  asGroup,
  bindKey,
  type Field,
  ordered,
  resolve,
  typedKey,
  withFlag,
} from '../types/field.js';
import { columnsNamed } from '../types/names.js';
import { type Bound, isLines, type Sorting } from './bound.js';
import type { Hooks, Sort } from './nodes.js';

/** What binding needs of a run. */
export interface Binder {
  /** From a cursor: what was guessed of the columns when the load began. */
  guesses?: TextInput['guesses'];
  space: Workspace;
  /** Whether all columns get their types, also those that no step needs. */
  typesAll: boolean;
  /** Looks at objects until `isEnough`, and gives those. The run still gets them all. */
  firstRows(rows: Bound, isEnough?: (row: unknown) => boolean): Promise<unknown[]>;
  /** Runs a step as far as its first rows, unless only the plan is wanted. */
  start(rows: Bound): Promise<RowSource | undefined>;
}

/** The options of a step, with its files' locale, and those of them that its files are not read with already. */
export function optionsOf(
  given: KeyOptions & Hooks,
  { precedent }: Bound,
): { options: KeyOptions & Hooks; reading: KeyOptions } {
  const files: KeyOptions = precedent?.options ?? {};
  const differs = (name: keyof KeyOptions): boolean =>
    given[name] !== undefined && String(given[name]) !== String(files[name]);
  const reading = (['dateFormat', 'decimal', 'tz', 'nulls'] as const)
    .filter(differs)
    .map((name) => [name, given[name]]);
  return {
    options: { ...given, locale: given.locale ?? files.locale },
    reading: Object.fromEntries(reading) as KeyOptions,
  };
}

async function hasColumn(binder: Binder, rows: Bound, name: string): Promise<boolean> {
  const { columns, open } = rows.schema;
  if (
    columnsNamed(
      columns.map((column) => column.name),
      name,
    ).length > 0
  )
    return true;
  if (!open) return false;
  if (rows.isObjects) return valueAt((await binder.firstRows(rows))[0], name) !== undefined;
  if (rows.op === 'read') return (await rows.source.hasMember?.(name)) ?? false;
  if ('right' in rows && (await hasColumn(binder, rows.right, name))) return true;
  return 'input' in rows && hasColumn(binder, rows.input, name);
}

/** A spec such as `dc:year` is a time bucket, unless the rows have a column of that name. */
async function meant(binder: Binder, rows: Bound, key: KeySpec): Promise<KeySpec> {
  return key.asName && (await hasColumn(binder, rows, key.asName.name)) ? key.asName : key;
}

export async function bindKeys(binder: Binder, rows: Bound, keys: KeySpec[]): Promise<Field[]> {
  const fields = [];
  for (const key of keys) fields.push(bindKey(rows.schema, await meant(binder, rows, key)));
  return fields;
}

function isUntyped({ column }: Field): boolean {
  return column.origin !== 'guessed' && column.type.kind === 'json';
}

/** The steps of objects that a column's values may come from unchanged, each with the member's name there. */
function membersBehind(rows: Bound, name: string): [Bound, string][] {
  if (rows.isObjects) return [[rows, name]];
  const behind = (fields: (Field | undefined)[]): [Bound, string][] => {
    const field = fields[rows.schema.columns.findIndex((column) => column.name === name)];
    return field && 'input' in rows ? membersBehind(rows.input, field.name) : [];
  };
  if (rows.op === 'project') return behind(rows.projection.fields);
  if (rows.op === 'group') return behind(rows.grouping.fields);
  if ('right' in rows)
    return [...membersBehind(rows.input, name), ...membersBehind(rows.right, name.replace(/_right$/, ''))];
  return 'input' in rows ? membersBehind(rows.input, name) : [];
}

/** Objects show their types only by their values, so the field gets that of its first. A string has none, as in JSON. */
async function withSeenType(binder: Binder, rows: Bound, field: Field): Promise<Field> {
  if (!isUntyped(field)) return field;
  for (const [objects, name] of membersBehind(rows, field.name)) {
    const hasValue = (row: unknown): boolean => (valueAt(row, name) ?? undefined) !== undefined;
    const row = (await binder.firstRows(objects, hasValue)).find(hasValue);
    if (row === undefined) continue;
    const type = typeOfValue(valueAt(row, name));
    return type.kind === 'text' ? field : { ...field, column: { ...field.column, type } };
  }
  return field;
}

export async function bindAggregates(
  binder: Binder,
  rows: Bound,
  specs: AggregateSpec[],
): Promise<[AggregateSpec, Field | undefined][]> {
  const bound: [AggregateSpec, Field | undefined][] = [];
  for (const spec of specs) {
    const key = spec.field && (await meant(binder, rows, spec.field));
    const field = key && { ...resolve(rows.schema, key.name), type: key.type, bucket: key.bucket };
    const isByColumn = /^(min|max)$/.test(spec.verb) && field?.type === KeyType.Auto;
    bound.push([spec, isByColumn ? await withSeenType(binder, rows, field) : field]);
  }
  return bound;
}

/** The values of objects are looked at only if the other side has a type to match. */
export async function bindPair(binder: Binder, sides: Bound[], pair: KeySpec[]): Promise<Field[]> {
  const fields = pair.map((key, side) => bindKey(sides[side].schema, key));
  const side = fields.findIndex(isUntyped);
  if (side < 0 || fields.every(isUntyped) || pair[0].type !== KeyType.Auto) return fields;
  return fields.with(side, await withSeenType(binder, sides[side], fields[side]));
}

/** The step that gave the rows as objects, if those after it only order or drop them. */
export function makerOfObjects(rows: Bound): Bound | undefined {
  if (rows.isObjects) return rows;
  return rows.op === 'sort' || rows.op === 'filter' || rows.op === 'limit'
    ? makerOfObjects(rows.input)
    : undefined;
}

/** A table is ordered by all its columns, and anything else by the row itself. */
function wholeRowKeys(rows: Bound, { type, descending, refusal }: NonNullable<Sort['whole']>): Field[] {
  const { schema } = rows;
  if (!schema.open && !(isLines(rows) && rows.precedent!.hasInput))
    return allFields(schema).map((field) => typedKey({ ...field, descending }, type));
  if (refusal && schema.open) throw optionError(refusal);
  if (rows.isObjects) return [bindKey(schema, { ...plainKey(WHOLE_ROW), descending })];
  // Lines are in byte order, which puts an empty one first.
  const key = {
    ...plainKey('the row of a sort without by', schema.open ? type : KeyType.Value),
    descending,
    nullsFirst: !schema.open,
  };
  return [bindKey(schema, { ...key, compute: (row) => row })];
}

export async function bindSort(
  binder: Binder,
  rows: Bound,
  step: Sort,
  options: KeyOptions,
): Promise<Sorting> {
  const { unique, keep, limit, fanIn, shuffle: shuffles, whole, lines, compare } = step;
  const per = asGroup(await bindKeys(binder, rows, step.per));
  const own = [...(await bindKeys(binder, rows, step.by)), ...(whole ? wholeRowKeys(rows, whole) : [])];
  if (step.isRandom && own.length > 0) own[0] = withFlag(own[0], KeyFlag.Random);
  const keys = [...per, ...(step.isRandom ? own : own.map(ordered))];
  const groupOrder = orderOfKeys(per, options);
  const seed = seedOf(step, step.isRandom);
  const plan: SortPlan = {
    ...lines,
    keys,
    groupOrder,
    unique,
    keep,
    limit,
    fanIn,
    seed,
    shuffles,
    per: per.length > 0 ? per : undefined,
  };
  if (!compare)
    return {
      plan,
      ordering: {
        order: withRanks(orderOfKeys(keys, options), shuffles),
        valueBreaksTies: lines?.valueBreaksTies,
      },
    };
  // The row's cell follows the key, which is empty but for a group's.
  const ofRows: Order = {
    load: (input) => (input.advance(CELL_HEADER), readValue(input, binder.space.shapes)),
    compare,
  };
  return {
    plan,
    ordering: { order: per.length > 0 ? inTurn([wholeKeyOrder(groupOrder, !groupOrder), ofRows]) : ofRows },
  };
}

/** Rows in the order of their groups, and within each by `orderBy` and arrival. */
export function groupSorting(by: Field[], orderBy: Field[], options: KeyOptions): Sorting {
  const keys = [...asGroup(by), ...orderBy];
  return {
    plan: { keys, groupOrder: orderOfKeys(by, options) },
    ordering: { order: orderOfKeys(keys, options) },
  };
}
