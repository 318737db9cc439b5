// Opens the files of a plan, resolves its names and settles its types.

import { message, option, optionError } from '../base/errors.js';
import { Evaluation } from '../expressions/evaluation.js';
import { formatNamedBy, openFiles } from '../formats/registry.js';
import { KeyFlag } from '../kernel/protocol.js';
import { DiffColumns, hasTypedCells } from '../operators/diff/columns.js';
import { Diffing } from '../operators/diff/diffing.js';
import { withAssigned } from '../operators/filter/filter.js';
import { columnOfKey, Grouping } from '../operators/group/grouping.js';
import { joinedSchema, leftColumnsOf, rightColumnsOf } from '../operators/join/columns.js';
import { Joining } from '../operators/join/joining.js';
import type { KeyPair } from '../operators/pairs.js';
import { bindKey, ordered, resolve, withFlag } from '../types/field.js';
import { takesNullWords } from '../types/guess.js';
import { knownOf } from '../types/members.js';
import { parseTypes, unmatchedNames } from '../types/named-types.js';
import { findColumn } from '../types/names.js';
import { type Column, columnNamed, isNamed, type Schema } from '../types/schema.js';
import {
  bindAggregates,
  type Binder,
  bindKeys,
  bindPair,
  bindSort,
  groupSorting,
  optionsOf,
} from './bind-keys.js';
import { bindAssign, bindCast, bindProject, bindRename } from './bind-columns.js';
import { bindApply, withFoundColumns } from './bind-operators.js';
import {
  afterCallback,
  asObjects,
  type Bound,
  type BoundRead,
  madeSchema,
  schemaAsObjects,
  withColumns,
} from './bound.js';
import { type Demand, demandOf, typedFor } from './demand.js';
import { asWritten, inUtf8, matched, matchedTime } from './match-keys.js';
import {
  type Diff,
  type Evaluate,
  type Fold,
  type Group,
  type Groups,
  type Join,
  type Plan,
  type Read,
  type Sort,
  type Split,
  stepsOf,
} from './nodes.js';
import { rewritten } from './rewrites.js';

async function bindRead(
  { space, typesAll, guesses }: Binder,
  step: Read,
  demand: Demand,
): Promise<BoundRead> {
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
  if (text && guesses) text.guesses = guesses;
  await source.guess?.(typesAll || typed === 'all' ? undefined : typed, rows);
  step.watch?.(source);
  const format = source.format ?? options.format ?? formatNamedBy(sources[0]?.name) ?? 'csv';
  const precedent = { format, text, options, hasInput: source.format !== undefined };
  return { ...step, source, opened: sources, precedent, schema: knownOf(schema), isObjects: false };
}

async function bindSides(binder: Binder, step: Join | Diff, later: Demand): Promise<Bound> {
  // The right comes first, since it says whether the left's keys need their types. The left may be a slow stream.
  // All the right's types may be needed, since the left's format is that of the output, and is not known yet.
  const right = withColumns(
    await bindInput(binder, step.right, { ...demandOf(step, later, 1), typed: 'all' }),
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
  const input = withColumns(await bindInput(binder, step.input, { ...demand, typed }));
  const sides = [input, right];
  const { options, reading } = optionsOf(step.options, input);
  // The output has the format of the first side that is not empty.
  const precedent =
    input.precedent?.hasInput === false && right.precedent?.hasInput ? right.precedent : input.precedent;
  const shared = { input, right, options, reading, precedent, isObjects: false };
  const on: KeyPair[] = [];
  for (const pair of step.on) on.push(matched(pair, await bindPair(binder, sides, pair)));

  if (step.op === 'diff') {
    const diffing = new Diffing(on.map(asWritten), { ...options, cells: step.cells });
    return {
      ...step,
      ...shared,
      diffing,
      schema: madeSchema(new DiffColumns([input.schema, right.schema], diffing).written, 'compared'),
    };
  }
  const time =
    step.time &&
    matchedTime(
      step.time,
      step.time.map((key, side) => bindKey(sides[side].schema, key)),
      options,
      step.within,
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
      schema: madeSchema({ columns: grouping.columns, headerless: schema.headerless }, 'grouped', schema),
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

async function bindInput(binder: Binder, step: Plan, demand: Demand): Promise<Bound> {
  return withFoundColumns(binder, await bindStep(binder, step, demand));
}

async function bindStep(binder: Binder, step: Plan, later: Demand): Promise<Bound> {
  if (step.op === 'read') return bindRead(binder, step, later);
  if (step.op === 'join' || step.op === 'diff') return bindSides(binder, step, later);
  if (step.op === 'branch') {
    const opened = step.open(binder.space);
    return { ...step, ...opened, isObjects: typeof opened.rows === 'function' };
  }
  if (step.op === 'values') {
    const schema: Schema = { columns: [], open: { origin: 'stored' }, place: { file: step.name } };
    return {
      ...step,
      opened: step.inputs(binder.space),
      schema,
      precedent: undefined,

      isObjects: true,
    };
  }
  const input = await bindInput(binder, step.input, demandOf(step, later));
  const { schema, precedent, isObjects } = input;
  switch (step.op) {
    case 'evaluate':
      return bindEvaluate(binder, step, input, later);
    case 'filter':
    case 'limit':
      return { ...step, input, schema, precedent, isObjects };
    case 'set':
      return bindAssign(step, input);
    case 'rename':
      return bindRename(step, input);
    case 'cast':
      return bindCast(step, input);
    case 'resume':
      return { ...step, input, schema: schemaAsObjects(input), precedent, isObjects: true };
    case 'batch':
    case 'forEach':
      return {
        ...step,
        input,
        schema: { columns: [], open: { origin: 'stored' } },
        precedent: undefined,
        isObjects: true,
      };
    case 'validate':
    case 'map':
    case 'flatMap':
    case 'through':
      return { ...step, input, schema: afterCallback(schema), precedent, isObjects: true };
    case 'project':
      return bindProject(step, input);
    case 'apply':
      return bindApply(binder, step, input);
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
