// Aggregates, as `--agg` and `agg` spell them: [NAME=]FUNCTION[:FIELD[:TYPE]]

import { optionError, show } from '../../base/errors.js';
import { declaredAt, type RowShape } from '../../engine/rows.js';
import { KeyType, Measure, ResultKind } from '../../kernel/protocol.js';
import type { ResultPlan } from '../../kernel/tasks.js';
import { collatorOf } from '../../keys/collation.js';
import {
  type KeyOptions,
  type KeySpec,
  keySpec,
  parseKeySpec,
  plainField,
  splitAt,
  splitModifiers,
  unescapeName,
} from '../../keys/key-spec.js';
import {
  type Accumulator,
  CollatedLeast,
  DistinctCount,
  type GroupContext,
  List,
  Mean,
  Quantile,
  StandardDeviation,
  Sum,
  writeCount,
} from './accumulators.js';
import type { Measured, Measures } from './totals.js';

export interface Aggregate {
  /** Of its column in the output. */
  name: string;
  /** With the type that the spec gave it. The count of records has none. */
  field?: KeySpec;
  measured?: Measured;
  /** Whether it is one of its field's values. */
  picksValue?: boolean;
  create(group: GroupContext): Accumulator;
  /** How the kernel writes it, if it can. */
  result?: ResultPlan;
}

/** What the scan measures of a field, and what makes the result of that. */
interface Recipe {
  measure: Measure;
  field: KeySpec;
  create(group: GroupContext, measured: Measured): Accumulator;
  inKernel?: Omit<ResultPlan, 'source'>;
}

type AggregateFunction = (field: KeySpec, options: KeyOptions) => Recipe;

/** With more, a quantile's rank would not be exact in a double. */
const MAX_PERCENT_PLACES = 5;

const TYPED_FUNCTIONS = ['min', 'max', 'distinct'];

function count({ name }: KeySpec): Recipe {
  return {
    measure: Measure.Count,
    field: plainField(name),
    create: ({ totals }, measured) => ({ finish: (out) => writeCount(totals.countOf(measured), out) }),
    inKernel: { kind: ResultKind.Count },
  };
}

function summed(measure: Measure, Class: typeof Sum, kind?: ResultKind): AggregateFunction {
  return ({ name }) => ({
    measure,
    field: plainField(name, KeyType.Num),
    create: (group, measured) => new Class(group, measured),
    inKernel: kind === undefined ? undefined : { kind },
  });
}

function quantile(numerator: number, places: number): AggregateFunction {
  return ({ name }) => ({
    measure: Measure.Tally,
    field: plainField(name, KeyType.Num),
    create: (group, measured) => new Quantile(group, measured, numerator, places),
    inKernel: { kind: ResultKind.Quantile, numerator, places },
  });
}

function candidate(measure: Measure, field: KeySpec): Recipe {
  return {
    measure,
    field,
    create: ({ totals }, measured) => ({ finish: (out) => totals.writeCandidate(measured, out) }),
    inKernel: { kind: ResultKind.Candidate },
  };
}

function extreme(descending: boolean): AggregateFunction {
  return (field, { locale }) => {
    if (field.type === KeyType.Auto)
      return candidate(Measure.LeastNumber, { ...field, type: KeyType.Num, descending });
    if (field.type !== KeyType.Locale) return candidate(Measure.Least, { ...field, descending });
    const { compare } = collatorOf(locale);
    const create = (): Accumulator => new CollatedLeast(descending ? (a, b) => compare(b, a) : compare);
    return { measure: Measure.Tally, field: plainField(field.name), create };
  };
}

/** Without a type, values differ when their text does, as the keys of groups do. */
function distinct(field: KeySpec): Recipe {
  const asText = (spec: KeySpec): KeySpec =>
    spec.type === KeyType.Auto || spec.type === KeyType.Locale ? plainField(spec.name) : spec;
  return {
    measure: Measure.Tally,
    field: { ...asText(field), asName: field.asName && asText(field.asName) },
    create: () => new DistinctCount(),
    inKernel: { kind: ResultKind.Distinct },
  };
}

function list({ name }: KeySpec): Recipe {
  return {
    measure: Measure.List,
    field: plainField(name),
    create: (group, measured) => new List(group, measured, name),
  };
}

const FUNCTIONS = new Map<string, AggregateFunction>([
  ['count', count],
  ['sum', summed(Measure.Sum, Sum, ResultKind.Sum)],
  ['mean', summed(Measure.Sum, Mean, ResultKind.Mean)],
  ['stddev', summed(Measure.Squares, StandardDeviation)],
  ['median', quantile(5, 1)],
  ['min', extreme(false)],
  ['max', extreme(true)],
  ['first', (field) => candidate(Measure.First, { ...plainField(field.name), isShown: true })],
  ['last', (field) => candidate(Measure.Last, { ...plainField(field.name), isShown: true })],
  ['distinct', distinct],
  ['list', list],
]);

function functionNamed(verb: string, spec: string): AggregateFunction {
  const [, percent, places = ''] = /^p(\d+)(?:\.(\d+))?$/.exec(verb) ?? [];
  if (percent === undefined && FUNCTIONS.has(verb)) return FUNCTIONS.get(verb)!;
  if (percent === undefined) {
    const known = [...FUNCTIONS.keys(), 'p95'].join(', ');
    throw optionError(`the aggregate ${show(spec)} is not known; use one of ${known}, as in sum:amount`);
  }
  if (Number(verb.slice(1)) > 100 || places.length > MAX_PERCENT_PLACES) {
    throw optionError(
      `the percentile in ${show(spec)} must be from p0 to p100, with at most ${MAX_PERCENT_PLACES} decimals, as in p99.9`,
    );
  }
  return quantile(Number(percent + places), 2 + places.length);
}

function fieldOf(verb: string, text: string, spec: string): KeySpec {
  const [name, modifiers] = splitModifiers(text);
  if (!name) throw optionError(`${verb} needs a field, as in ${verb}:amount`);
  const field = verb === 'distinct' ? parseKeySpec(text) : keySpec(name, modifiers);
  if (!TYPED_FUNCTIONS.includes(verb) && modifiers.length > 0)
    throw optionError(
      `the aggregate ${show(spec)} takes no modifier; only min, max and distinct take a type`,
    );
  if (field.descending || field.nullsFirst)
    throw optionError(`the aggregate ${show(spec)} takes a type, but no order`);
  return field;
}

/** Adds what it needs to `measures`. */
export function parseAggregate(
  spec: string,
  measures: Measures,
  options: KeyOptions,
  rows?: RowShape,
): Aggregate {
  const [head, ...rest] = splitAt(':', spec);
  const [word, alias] = splitAt('=', head).reverse();
  const verb = word.trim().toLowerCase();
  const named = (usual: string): string => (alias ? unescapeName(alias) : usual);
  if (verb === 'count' && rest.join('') === '') {
    return {
      name: named(verb),
      create: ({ totals }) => ({ finish: (out) => writeCount(totals.records, out) }),
      result: { kind: ResultKind.Count, source: 0 },
    };
  }
  const recipeOf = functionNamed(verb, spec);
  const field = fieldOf(verb, rest.join(':'), spec);
  if (rows && field.type === KeyType.Auto && (verb === 'min' || verb === 'max'))
    field.type = declaredAt(rows, field)?.keyType ?? field.type;
  const recipe = recipeOf(field, options);
  const measured = measures.add(recipe.measure, recipe.field);
  const source = recipe.measure >= Measure.First ? measured.candidate : measured.lane;
  return {
    name: named(`${verb}_${field.name}`),
    field,
    measured,
    picksValue: recipe.measure >= Measure.First,
    create: (group) => recipe.create(group, measured),
    result: recipe.inKernel && { ...recipe.inKernel, source, field: measured.field },
  };
}
