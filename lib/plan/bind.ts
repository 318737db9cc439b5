// Opens the files of a plan, resolves its names and settles its types.

import { message, option, optionError } from '../base/errors.js';
import type { Place } from '../engine/places.js';
import { Evaluation } from '../expressions/evaluation.js';
import { formatNamedBy, openFiles } from '../formats/registry.js';
import { KeyFlag } from '../kernel/protocol.js';
import type { KeyOptions } from '../keys/notation.js';
import { DiffColumns, hasTypedCells } from '../operators/diff/columns.js';
import { Diffing } from '../operators/diff/diffing.js';
import { withAssigned } from '../operators/filter.js';
import { columnOfKey, Grouping } from '../operators/group/grouping.js';
import { joinedSchema, leftColumnsOf, rightColumnsOf } from '../operators/join/columns.js';
import { Joining } from '../operators/join/joining.js';
import type { KeyPair } from '../operators/pairs.js';
import { projectionOf } from '../operators/project.js';
import { bindKey, ordered, resolve, withFlag } from '../types/field.js';
import { takesNullWords } from '../types/guess.js';
import { knownOf } from '../types/members.js';
import { parseTypes, unmatchedNames } from '../types/named-types.js';
import { findColumn } from '../types/names.js';
import { afterCast, type Column, columnNamed, inOrder, isNamed, type Schema } from '../types/schema.js';
import { bindAggregates, type Binder, bindKeys, bindPair, bindSort, groupSorting } from './bind-keys.js';
import { afterCallback, asObjects, type Bound, type BoundRead, isLines } from './bound.js';
import { type Demand, demandOf, typedFor } from './demand.js';
import { asWritten, inUtf8, matched, matchedTime } from './match-keys.js';
import {
  type Diff,
  type Evaluate,
  type Fold,
  type Group,
  type Groups,
  type Hooks,
  type Join,
  type Plan,
  type Read,
  type Sort,
  type Split,
  stepsOf,
} from './nodes.js';
import { rewritten } from './rewrites.js';

async function bindRead({ space, typesAll }: Binder, step: Read, demand: Demand): Promise<BoundRead> {
  const { names: wanted, mentions, keepsTitles, typed, rows } = demand;
  const sources = step.sources(space);
  space.own(() => sources.forEach((each) => each.close()));
  const source = await openFiles(space, sources, {
    names: wanted,
    mentions,
    keepsTitles,
    isCopied: !wanted && typed !== 'all',
    ...step.options,
  });
  const { schema, options, text } = source;
  await source.guess?.(typesAll || typed === 'all' ? undefined : typed, rows);
  const names = sources.map(({ name }) => name);
  const format = source.format ?? options.format ?? formatNamedBy(names[0]) ?? 'csv';
  const precedent = { format, text, options, hasInput: source.format !== undefined };
  return { ...step, source, names, precedent, schema: knownOf(schema), isObjects: false };
}

/** The options of a step, with its files' locale, and those of them that its files are not read with already. */
function optionsOf(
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

/** Lines have no columns, so a step that needs some gets them as strings. */
function withColumns(rows: Bound): Bound {
  return isLines(rows) && rows.precedent!.hasInput ? asObjects(rows) : rows;
}

function madeSchema({ columns, open, headerless }: Schema, once: Place['once']): Schema {
  return { columns: inOrder(columns.map(afterCast)), open, headerless, place: { once } };
}

async function bindSides(binder: Binder, step: Join | Diff, later: Demand): Promise<Bound> {
  // The right comes first, since it says whether the left's keys need their types. The left may be a slow stream.
  // All the right's types may be needed, since the left's format is that of the output, and is not known yet.
  const right = withColumns(
    await bindStep(binder, step.right, { ...demandOf(step, later, 1), typed: 'all' }),
  );
  const demand = demandOf(step, later);
  const isText = !hasTypedCells(right.schema) && !right.schema.columns.some(isNamed);
  const keepsNullWords = step.on.some(([, { name, compute }]) => {
    const { guess } = compute ? {} : resolve(right.schema, name).column;
    return guess?.hasNullWords && !takesNullWords(guess);
  });
  const keys = step.on.map(([key]) => key);
  const typed =
    isText && !keepsNullWords ? demand.typed : step.op === 'diff' ? 'all' : typedFor(keys, demand.typed);
  const input = withColumns(await bindStep(binder, step.input, { ...demand, typed }));
  const sides = [input, right];
  const { options, reading } = optionsOf(step.options, input);
  // The output has the format of the first side that is not empty.
  const precedent =
    input.precedent?.hasInput === false && right.precedent?.hasInput ? right.precedent : input.precedent;
  const shared = { input, right, options, reading, precedent, isObjects: false };
  const on: KeyPair[] = [];
  for (const pair of step.on) on.push(matched(pair, await bindPair(binder, sides, pair)));

  if (step.op === 'diff') {
    const diffing = new Diffing(on.map(asWritten), options);
    return {
      ...step,
      ...shared,
      diffing,
      schema: madeSchema(new DiffColumns([input.schema, right.schema], on).schema, 'compared'),
    };
  }
  const time =
    step.time &&
    matchedTime(
      step.time,
      step.time.map((key, side) => bindKey(sides[side].schema, key)),
      options,
    );
  const joining = new Joining(on.map(inUtf8), time, { ...step, ...options });
  const [left] = leftColumnsOf(input.schema, joining);
  const schema = joining.filters
    ? input.schema
    : joinedSchema(input.schema, right.schema, [...left, ...rightColumnsOf(right.schema, joining, left)]);
  return { ...step, ...shared, joining, schema: madeSchema(schema, 'joined') };
}

function bindEvaluate({ space }: Binder, step: Evaluate, input: Bound, { laterNames }: Demand): Bound {
  const { schema, precedent } = input;
  if (precedent?.format === 'lines' && precedent.hasInput)
    throw optionError(
      message`lines have no columns for ${option(step.expressions[0].flag)}; name their format, as in ${option('format', 'csv')}`,
    );
  // An empty input has no columns to find, and no rows.
  if (!schema.open && schema.columns.length === 0) return input;
  const evaluation = new Evaluation(space, schema, step.expressions, precedent?.options ?? {}, laterNames);
  return {
    ...step,
    input,
    precedent,
    evaluation,
    schema: withAssigned(
      schema,
      evaluation.assigned.map(({ column }) => column),
    ),
    isObjects: false,
  };
}

async function bindKeyed(
  binder: Binder,
  step: Sort | Group | Fold | Groups | Split,
  given: Bound,
): Promise<Bound> {
  const keepsRows = step.op === 'sort' || step.op === 'split';
  const isHooked = step.op !== 'group' && !!step.options.decode;
  const input = isHooked ? asObjects(given) : keepsRows ? given : withColumns(given);
  const { schema, precedent } = input;
  const { options, reading } = optionsOf(step.options, input);
  const shared = { input, options, reading, precedent, schema, isObjects: false };
  if (step.op === 'sort')
    return { ...step, ...shared, sorting: await bindSort(binder, input, step, options), isObjects: isHooked };

  const keys = await bindKeys(binder, input, step.by);
  if (step.op === 'split')
    return { ...step, ...shared, keys: keys.map((key) => withFlag(key, KeyFlag.EndsGroup)) };
  if (step.op === 'group') {
    const grouping = new Grouping(keys, await bindAggregates(binder, input, step.aggregates), {
      ...precedent?.options,
      ...reading,
      locale: options.locale,
    });
    return {
      ...step,
      ...shared,
      grouping,
      schema: madeSchema({ columns: grouping.columns, headerless: schema.headerless }, 'grouped'),
    };
  }
  const sorting = groupSorting(
    keys,
    step.op === 'groups'
      ? await bindKeys(binder, input, step.orderBy).then((fields) => fields.map(ordered))
      : [],
    options,
  );
  const grouped = { ...shared, sorting, keys, isObjects: true };
  if (step.op === 'groups')
    return { ...step, ...grouped, schema: { columns: [], open: { origin: 'stored' } } };
  const results = step.names.map((name): Column => ({ ...columnNamed(name, 0), origin: 'stored' }));
  return {
    ...step,
    ...grouped,
    schema: {
      columns: afterCallback({ columns: [...keys.map((key) => columnOfKey(key, keys)), ...results] }).columns,
    },
  };
}

async function bindStep(binder: Binder, step: Plan, later: Demand): Promise<Bound> {
  if (step.op === 'read') return bindRead(binder, step, later);
  if (step.op === 'join' || step.op === 'diff') return bindSides(binder, step, later);
  if (step.op === 'values') {
    const schema: Schema = { columns: [], open: { origin: 'stored' }, place: { file: step.name } };
    return { ...step, opened: step.inputs(binder.space), schema, precedent: undefined, isObjects: true };
  }
  const input = await bindStep(binder, step.input, demandOf(step, later));
  const { schema, precedent, isObjects } = input;
  switch (step.op) {
    case 'evaluate':
      return bindEvaluate(binder, step, input, later);
    case 'filter':
    case 'limit':
      return { ...step, input, schema, precedent, isObjects };
    case 'map':
    case 'flatMap':
    case 'through':
      return { ...step, input, schema: afterCallback(schema), precedent, isObjects: true };
    case 'project': {
      const rows = withColumns(input);
      const projection = projectionOf(rows.schema, step.selected);
      return {
        ...step,
        input: rows,
        projection,
        schema: projection.schema,
        precedent,
        isObjects: rows.isObjects,
      };
    }
    default:
      return bindKeyed(binder, step, input);
  }
}

/** Each name in `types` must be a column of some file that is read with them, or one that `--set` gives. */
function checkNamedTypes(steps: Bound[]): void {
  const reads = steps.filter((step) => step.op === 'read');
  const targets = steps.flatMap((step) =>
    step.op === 'evaluate' ? step.evaluation.assigned.map(({ column }) => column) : [],
  );
  for (const { schema, options } of reads) {
    const alike = reads
      .filter((other) => String(other.options.types) === String(options.types))
      .map((other) => other.schema);
    const columns = [...alike.flatMap((other) => other.columns), ...targets];
    if (alike.some((other) => other.open || other.columns.length === 0)) continue;
    for (const name of unmatchedNames({ columns }, parseTypes(options.types)))
      findColumn(
        columns.map((column) => column.name),
        name,
        { ...(alike.length === 1 && schema.place) },
      );
  }
}

/** `demand` is that of whoever takes the rows. */
export async function bind(binder: Binder, plan: Plan, demand: Demand): Promise<Bound> {
  const bound = await bindStep(binder, rewritten(plan), demand);
  checkNamedTypes(stepsOf(bound));
  return bound;
}
