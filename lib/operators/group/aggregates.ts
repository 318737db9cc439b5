// Aggregates, as `--agg` and `agg` spell them: [NAME=]FUNCTION[:FIELD[:TYPE]]

import { optionError, show } from '../../base/errors.js';
import { KeyType, Measure } from '../../kernel/protocol.js';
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
  create(group: GroupContext): Accumulator;
}

/** What the scan measures of a field, and what makes the result of that. */
type Recipe = [Measure, KeySpec, create: (group: GroupContext, measured: Measured) => Accumulator];

interface AggregateFunction {
  /** Whether its field may have a type. */
  isTyped?: boolean;
  recipe(field: KeySpec, options: KeyOptions): Recipe;
}

/** With more, a quantile's rank would not be exact in a double. */
const MAX_PERCENT_PLACES = 5;

const candidate: Recipe[2] = ({ totals }, measured) => ({
  finish: (out) => totals.writeCandidate(measured, out),
});

function numeric(measure: Measure, create: Recipe[2]): AggregateFunction {
  return { recipe: ({ name }) => [measure, plainField(name, KeyType.Num), create] };
}

function byArrival(measure: Measure): AggregateFunction {
  return { recipe: ({ name }) => [measure, { ...plainField(name), isShown: true }, candidate] };
}

function quantile(numerator: number, scale: number): AggregateFunction {
  return numeric(Measure.Tally, (group, measured) => new Quantile(group, measured, numerator, scale));
}

function extreme(descending: boolean): AggregateFunction {
  function recipe(field: KeySpec, { locale }: KeyOptions): Recipe {
    if (field.type === KeyType.Auto)
      return [Measure.LeastNumber, { ...field, type: KeyType.Num, descending }, candidate];
    if (field.type !== KeyType.Locale) return [Measure.Least, { ...field, descending }, candidate];
    const { compare } = collatorOf(locale);
    return [
      Measure.Tally,
      plainField(field.name),
      () => new CollatedLeast(descending ? (a, b) => compare(b, a) : compare),
    ];
  }
  return { isTyped: true, recipe };
}

/** Without a type, values differ when their text does, as the keys of groups do. */
function distinct(field: KeySpec): Recipe {
  const asText = (spec: KeySpec): KeySpec =>
    spec.type === KeyType.Auto || spec.type === KeyType.Locale ? plainField(spec.name) : spec;
  return [
    Measure.Tally,
    { ...asText(field), asName: field.asName && asText(field.asName) },
    () => new DistinctCount(),
  ];
}

const FUNCTIONS = new Map<string, AggregateFunction>([
  [
    'count',
    {
      recipe: ({ name }) => [
        Measure.Count,
        plainField(name),
        ({ totals }, measured) => ({ finish: (out) => writeCount(totals.countOf(measured), out) }),
      ],
    },
  ],
  ['sum', numeric(Measure.Sum, (group, measured) => new Sum(group, measured))],
  ['mean', numeric(Measure.Sum, (group, measured) => new Mean(group, measured))],
  ['stddev', numeric(Measure.Squares, (group, measured) => new StandardDeviation(group, measured))],
  ['median', quantile(5, 1)],
  ['min', extreme(false)],
  ['max', extreme(true)],
  ['first', byArrival(Measure.First)],
  ['last', byArrival(Measure.Last)],
  ['distinct', { isTyped: true, recipe: distinct }],
  [
    'list',
    {
      recipe: ({ name }) => [
        Measure.List,
        plainField(name),
        (group, measured) => new List(group, measured, name),
      ],
    },
  ],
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

function fieldOf(verb: string, { isTyped }: AggregateFunction, text: string, spec: string): KeySpec {
  const [name, modifiers] = splitModifiers(text);
  if (!name) throw optionError(`${verb} needs a field, as in ${verb}:amount`);
  const field = verb === 'distinct' ? parseKeySpec(text) : keySpec(name, modifiers);
  if (!isTyped && modifiers.length > 0)
    throw optionError(
      `the aggregate ${show(spec)} takes no modifier; only min, max and distinct take a type`,
    );
  if (field.descending || field.nullsFirst)
    throw optionError(`the aggregate ${show(spec)} takes a type, but no order`);
  return field;
}

/** Adds what it needs to `measures`. */
export function parseAggregate(spec: string, measures: Measures, options: KeyOptions): Aggregate {
  const [head, ...rest] = splitAt(':', spec);
  const [word, alias] = splitAt('=', head).reverse();
  const verb = word.trim().toLowerCase();
  const named = (usual: string): string => (alias ? unescapeName(alias) : usual);
  if (verb === 'count' && rest.join('') === '')
    return {
      name: named(verb),
      create: ({ totals }) => ({ finish: (out) => writeCount(totals.records, out) }),
    };
  const chosen = functionNamed(verb, spec);
  const field = fieldOf(verb, chosen, rest.join(':'), spec);
  const [measure, measuredField, create] = chosen.recipe(field, options);
  const measured = measures.add(measure, measuredField);
  return {
    name: named(`${verb}_${field.name}`),
    field,
    measured,
    create: (group) => create(group, measured),
  };
}
