// Aggregates, as `--agg` and `agg` spell them: [NAME=]FUNCTION[:FIELD]

import { optionError, show } from '../../base/errors.js';
import type { Cell } from '../../kernel/frames.js';
import { CellKind, KeyType } from '../../kernel/protocol.js';
import { type KeySpec, plainField, splitAt, splitModifiers, unescapeName } from '../../keys/key-spec.js';
import {
  type Accumulator,
  countOf,
  Counts,
  Extremes,
  Firsts,
  Lasts,
  type Numbers,
  Sums,
} from './accumulators.js';
import { divide, parseDecimal, spell } from './decimal.js';

/** One reading of a field, and what is kept of it. */
interface AggregateState {
  type: KeyType;
  isShown?: boolean;
  create(numbers: Numbers): Accumulator;
}

interface AggregateFunction {
  states: AggregateState[];
  /** Gets the number of records, and a cell for each state: a record's own, or what an accumulator gave. */
  result(records: string, first: Cell, second: Cell): Cell;
}

export interface Aggregate extends AggregateFunction {
  /** Of its column in the output. */
  name: string;
  /** One for each state. */
  fields: KeySpec[];
}

const COUNTS: AggregateState = { type: KeyType.Text, create: (numbers) => new Counts(numbers) };
const SUMS: AggregateState = { type: KeyType.Num, create: (numbers) => new Sums(numbers) };

function number(spelling: string | number): Cell {
  return { kind: CellKind.Number, bytes: String(spelling) };
}

function kept(type: KeyType, create: AggregateState['create']): AggregateFunction {
  return {
    states: [{ type, create, isShown: type === KeyType.Text }],
    result: (_records, cell) => (cell.bytes ? cell : { ...cell, kind: CellKind.Missing }),
  };
}

/** A group of one record may still have its exponent. */
function plainSum(_records: string, sum: Cell): Cell {
  if (!sum.bytes.includes('e')) return sum;
  const { units, scale } = parseDecimal(sum.bytes);
  return number(spell(units, scale));
}

function mean(_records: string, sum: Cell, count: Cell): Cell {
  return sum.bytes ? number(divide(parseDecimal(sum.bytes), countOf(count))) : sum;
}

const COUNT_OF_RECORDS: AggregateFunction = { states: [], result: number };

const FUNCTIONS = new Map<string, AggregateFunction>([
  ['count', { states: [COUNTS], result: (_records, count) => number(countOf(count)) }],
  ['sum', { states: [SUMS], result: plainSum }],
  ['mean', { states: [SUMS, COUNTS], result: mean }],
  ['min', kept(KeyType.Num, (numbers) => new Extremes(numbers, 1))],
  ['max', kept(KeyType.Num, (numbers) => new Extremes(numbers, -1))],
  ['first', kept(KeyType.Text, () => new Firsts())],
  ['last', kept(KeyType.Text, () => new Lasts())],
]);

export function parseAggregate(spec: string): Aggregate {
  const [head, ...rest] = splitAt(':', spec);
  const [word, alias] = splitAt('=', head).reverse();
  const verb = word.trim().toLowerCase();
  const field = unescapeName(rest.join(':'));
  const chosen = verb === 'count' && !field ? COUNT_OF_RECORDS : FUNCTIONS.get(verb);
  if (!chosen) {
    const known = [...FUNCTIONS.keys()].join(', ');
    throw optionError(`the aggregate ${show(spec)} is not known; use one of ${known}, as in sum:amount`);
  }
  if (rest.length > 1 && splitModifiers(rest.join(':'))[1].length > 0)
    throw optionError(
      `the aggregate ${show(spec)} takes no modifier; for the latest date, sort by it and then use last:${rest[0]}`,
    );
  if (!field && chosen.states.length > 0) throw optionError(`${verb} needs a field, as in ${verb}:amount`);
  return {
    ...chosen,
    name: alias ? unescapeName(alias) : field ? `${verb}_${field}` : verb,
    fields: chosen.states.map(({ type, isShown }) => ({ ...plainField(field, type), isShown })),
  };
}
