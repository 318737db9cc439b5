// Aggregates, as `--agg` and `agg` write them: [NAME=]FUNCTION[:FIELD[:TYPE]]

import { optionError, show } from '../../base/errors.js';
import { isLeastNumber } from '../../cells/field-plans.js';
import { KeyFlag, KeyType, Measure, ResultKind } from '../../kernel/protocol.js';
import type { ResultPlan } from '../../kernel/tasks.js';
import { collatorOf } from '../../keys/collation.js';
import {
  escapeName,
  type KeySpec,
  keySpec,
  keyText,
  listSpecs,
  parseKeySpec,
  type Specs,
  splitAt,
  splitModifiers,
  unescapeName,
} from '../../keys/key-spec.js';
import type { KeyOptions } from '../../keys/notation.js';
import { ANY, type DataType, isNumeric, NUM, TEXT } from '../../types/data-type.js';
import { type Field, ordered, shown, typedKey, unordered, withFlag } from '../../types/field.js';
import { type Column, columnNamed, renamed } from '../../types/schema.js';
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

/** An aggregate as the user gave it. The count of records has no field. */
export interface AggregateSpec {
  verb: string;
  field?: KeySpec;
  /** Of its column, if the user gave one. */
  alias?: string;
}

export interface Aggregate {
  /** In the output, but for its position. */
  column(): Column;
  /** Set if its result is one of a field's values. */
  picksFrom?: Field;
  measured?: Measured;
  create(group: GroupContext): Accumulator;
  /** How the kernel writes it, if it can. */
  result?: ResultPlan;
}

/** What the scan measures of a field, and what makes the result of that. */
interface Recipe {
  measure: Measure;
  field: Field;
  /** Of the result. Without it, the result is one of the field's values. */
  type?: DataType;
  create(group: GroupContext, measured: Measured): Accumulator;
  inKernel?: Omit<ResultPlan, 'source'>;
}

/** The field has the type that the spec gave it, if any. */
type AggregateFunction = (field: Field, options: KeyOptions) => Recipe;

export const COUNT: DataType = { kind: 'int64' };

/** With more, a quantile's rank would not be exact in a double. */
const MAX_PERCENT_PLACES = 5;

const TYPED_FUNCTIONS = ['min', 'max', 'distinct'];

function withoutNullWords(field: Field): Field {
  return withFlag(field, KeyFlag.NullWords);
}

function count(field: Field): Recipe {
  return {
    measure: Measure.Count,
    field: withoutNullWords(unordered(field)),
    type: COUNT,
    create: ({ totals }, measured) => ({ finish: (out) => writeCount(totals.countOf(measured), out) }),
    inKernel: { kind: ResultKind.Count },
  };
}

function summed(measure: Measure, Class: typeof Sum, kind?: ResultKind): AggregateFunction {
  return (field) => ({
    measure,
    field: unordered(field, KeyType.Num),
    type: NUM,
    create: (group, measured) => new Class(group, measured),
    inKernel: kind === undefined ? undefined : { kind },
  });
}

function quantile(numerator: number, places: number): AggregateFunction {
  return (field) => ({
    measure: Measure.Tally,
    field: unordered(field, KeyType.Num),
    type: NUM,
    create: (group, measured) => new Quantile(group, measured, numerator, places),
    inKernel: { kind: ResultKind.Quantile, numerator, places },
  });
}

function candidate(measure: Measure, field: Field): Recipe {
  return {
    measure,
    field,
    create: ({ totals }, measured) => ({ finish: (out) => totals.writeCandidate(measured, out) }),
    inKernel: { kind: ResultKind.Candidate },
  };
}

function extreme(descending: boolean): AggregateFunction {
  return (given, { locale }) => {
    const field = ordered(typedKey(given, given.type));
    // A type with digits of its own keeps them: the least of 1.10 and 1.20 is 1.10.
    const { origin, type } = field.column;
    if (field.type === KeyType.Auto && origin !== 'guessed' && ['decimal', 'num'].includes(type.kind))
      return candidate(Measure.Least, { ...field, type: KeyType.Num, descending });
    if (field.type === KeyType.Auto)
      return candidate(Measure.LeastNumber, { ...field, type: KeyType.Num, descending });
    if (field.type !== KeyType.Locale) return candidate(Measure.Least, { ...field, descending });
    const { compare } = collatorOf(locale);
    const create = (): Accumulator => new CollatedLeast(descending ? (a, b) => compare(b, a) : compare);
    return { measure: Measure.Tally, field: unordered(field), type: TEXT, create };
  };
}

/** Without a type, values differ when their text does, as the keys of groups do. */
function distinct(given: Field): Recipe {
  const field = typedKey(given, given.type);
  const isByText =
    [KeyType.Auto, KeyType.Guessed, KeyType.Locale].includes(field.type) && field.column.type.kind !== 'bool';
  return {
    measure: Measure.Tally,
    field: isByText ? { ...unordered(field), flags: field.flags } : field,
    type: COUNT,
    create: () => new DistinctCount(),
    inKernel: { kind: ResultKind.Distinct },
  };
}

function list(field: Field): Recipe {
  return {
    measure: Measure.List,
    // A list is JSON in any output, so its items need their types.
    field: { ...withoutNullWords(shown(field)), cast: 'strict' },
    type: { kind: 'list', item: field.column.origin === 'stored' ? field.column.type : ANY },
    create: (group, measured) => new List(group, measured, field.name),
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
  ['first', (field) => candidate(Measure.First, withoutNullWords(shown(field)))],
  ['last', (field) => candidate(Measure.Last, withoutNullWords(shown(field)))],
  ['distinct', distinct],
  ['list', list],
]);

export const AGGREGATE_WORDS = [...FUNCTIONS.keys(), 'p95'];

export function isAggregateWord(verb: string): boolean {
  return FUNCTIONS.has(verb) || /^p\d/.test(verb);
}

function functionNamed(verb: string, spec: string): AggregateFunction {
  const [, percent, places = ''] = /^p(\d+)(?:\.(\d+))?$/.exec(verb) ?? [];
  if (percent === undefined && FUNCTIONS.has(verb)) return FUNCTIONS.get(verb)!;
  if (percent === undefined) {
    const known = AGGREGATE_WORDS.join(', ');
    throw optionError(`the aggregate ${show(spec)} is not known; use one of ${known}, as in sum:amount`);
  }
  if (Number(verb.slice(1)) > 100 || places.length > MAX_PERCENT_PLACES) {
    throw optionError(
      `the percentile in ${show(spec)} must be from p0 to p100, with at most ${MAX_PERCENT_PLACES} decimals, as in p99.9`,
    );
  }
  return quantile(Number(percent + places), 2 + places.length);
}

function parseField(verb: string, text: string, spec: string): KeySpec {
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

export function parseAggregate(spec: string): AggregateSpec {
  const [head, ...rest] = splitAt(':', spec);
  const [word, name] = splitAt('=', head).reverse();
  const verb = word.trim().toLowerCase();
  const alias = name ? unescapeName(name) : undefined;
  if (verb === 'count' && rest.join('') === '') return { verb, alias };
  functionNamed(verb, spec);
  return { verb, alias, field: parseField(verb, rest.join(':'), spec) };
}

/** The spec as a user would write it. */
export function aggregateText({ verb, field, alias }: AggregateSpec): string {
  return `${alias === undefined ? '' : `${alias}=`}${verb}${field ? `:${keyText(field)}` : ''}`;
}

/** Specs, or an object that names each. */
export type Aggregates = Specs | Readonly<Record<string, string>>;

export function listAggregates(agg: Aggregates): string[] {
  const isNamed = typeof agg === 'object' && agg !== null && !Array.isArray(agg);
  if (!isNamed) return listSpecs('agg', agg as Specs);
  return Object.entries(agg).flatMap(([name, spec]) =>
    listSpecs('agg', spec).map((each) => `${escapeName(name)}=${each}`),
  );
}

export function nameOfAggregate({
  verb,
  alias,
  field,
}: Omit<AggregateSpec, 'field'> & { field?: { name: string } }): string {
  return alias ?? (field ? `${verb}_${field.name}` : verb);
}

/** Adds what it needs to `measures`. `field` is the spec's, bound but with no type from its column. */
export function aggregateOf(
  spec: AggregateSpec,
  field: Field | undefined,
  measures: Measures,
  options: KeyOptions,
): Aggregate {
  const name = nameOfAggregate({ ...spec, field });
  const isAlias = spec.alias !== undefined;
  if (!field) {
    return {
      column: () => ({ ...columnNamed(name, 0, COUNT), isAlias }),
      create: ({ totals }) => ({ finish: (out) => writeCount(totals.records, out) }),
      result: { kind: ResultKind.Count, source: 0 },
    };
  }
  const recipe = functionNamed(spec.verb, spec.verb)(field, options);
  const measured = measures.add(recipe.measure, recipe.field);
  const source = recipe.measure >= Measure.First ? measured.candidate : measured.limb;
  const { type } = recipe;
  // The least of numbers is written as the kernel reads it, whichever kind of cell it was.
  const isNumber =
    !isNumeric(field.column.type) &&
    (recipe.measure === Measure.LeastNumber ||
      (!!field.column.guess && isLeastNumber({ ...recipe.field, measure: recipe.measure })));
  return {
    column: () => ({
      ...(type || isNumber
        ? columnNamed(name, 0, type ?? NUM)
        : renamed(measures.fields[measured.field].column, name)),
      isAlias,
    }),
    picksFrom: type ? undefined : field,
    measured,
    create: (group) => recipe.create(group, measured),
    result: recipe.inKernel && { ...recipe.inKernel, source, field: measured.field },
  };
}
