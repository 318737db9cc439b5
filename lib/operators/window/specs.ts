// The functions of a window, as `--agg` and `agg` write them.

import { optionError, show } from '../../base/errors.js';
import { parseSpan } from '../../keys/buckets.js';
import { plainKey, splitAt, unescapeName } from '../../keys/key-spec.js';
import {
  AGGREGATE_WORDS,
  type AggregateSpec,
  aggregateText,
  isAggregateWord,
  nameOfAggregate,
  parseAggregate,
} from '../group/aggregates.js';

/** The rows that end at the current one: so many of them, or those of so many seconds. */
export type Frame = { rows: number; seconds?: undefined } | { seconds: number; rows?: undefined };

export interface FunctionSpec extends AggregateSpec {
  /** Its frame, its distance or its gap, as the user wrote it. */
  argument?: string;
  /** For `lag` and `lead`, the distance. For `session`, the gap. */
  frame?: Frame;
}

const RANKS = ['row_number', 'rank', 'dense_rank'];
const OF_A_FIELD = ['lag', 'lead', 'fill', 'share'];
const FRAMED = ['count', 'sum', 'mean', 'min', 'max'];

function frameOf(word: string, spec: string): Frame | undefined {
  const [, rows] = /^(\d+) ?rows?$/.exec(word) ?? [];
  const seconds = parseSpan(word);
  if (seconds === 0 || Number(rows) === 0) throw optionError(`the frame of ${show(spec)} would hold no row`);
  if (seconds !== undefined) return { seconds };
  return word === 'running' ? { rows: Infinity } : rows === undefined ? undefined : { rows: Number(rows) };
}

function parseAggregated(verb: string, [head, ...rest]: string[], spec: string): FunctionSpec {
  const argument = rest.length > 1 ? rest.at(-1)!.trim().toLowerCase() : '';
  const frame = frameOf(argument, spec);
  const [, count] = /^(\d+) ?[a-z]*$/.exec(argument) ?? [];
  if (count && !frame)
    throw optionError(
      `the frame of ${show(spec)} needs a unit of rows, s, m, h or d, as in ${count}rows or ${count}d`,
    );
  if (!frame) return parseAggregate(spec);
  if (!FRAMED.includes(verb))
    throw optionError(`${show(spec)} cannot have a frame; only ${FRAMED.join(', ')} can`);
  return { ...parseAggregate([head, ...rest.slice(0, -1)].join(':')), argument, frame };
}

export function parseFunction(spec: string): FunctionSpec {
  const parts = splitAt(':', spec);
  const [head, ...rest] = parts;
  const [word, name] = splitAt('=', head).reverse();
  const verb = word.trim().toLowerCase();
  const alias = name ? unescapeName(name) : undefined;
  if (isAggregateWord(verb)) return parseAggregated(verb, parts, spec);
  if (RANKS.includes(verb)) {
    if (rest.length === 0) return { verb, alias };
    throw optionError(`${verb} takes no field, but has ${show(spec)}; it follows the order of the window`);
  }
  if (verb === 'session') {
    const argument = rest.join(':').trim().toLowerCase();
    const seconds = parseSpan(argument);
    if (seconds !== undefined) return { verb, alias, argument, frame: { seconds } };
    throw optionError(`session needs a gap in s, m, h or d, as in session:30m, but has ${show(spec)}`);
  }
  if (!OF_A_FIELD.includes(verb)) {
    const known = [...RANKS, ...OF_A_FIELD, 'session', ...AGGREGATE_WORDS].join(', ');
    throw optionError(
      `the function ${show(spec)} is not known; use one of ${known}, as in sum:amount:running`,
    );
  }
  const takesDistance = verb === 'lag' || verb === 'lead';
  if (takesDistance && rest.length > 1 && /^ *-\d+ *$/.test(rest.at(-1)!))
    throw optionError(`the distance of ${show(spec)} cannot be negative; lag looks back, and lead ahead`);
  const argument =
    takesDistance && rest.length > 1 && /^ *\d+ *$/.test(rest.at(-1)!) ? rest.pop()!.trim() : undefined;
  const field = unescapeName(rest.join(':'));
  if (!field) throw optionError(`${verb} needs a field, as in ${verb}:amount`);
  return {
    verb,
    alias,
    field: plainKey(field),
    argument,
    frame: takesDistance ? { rows: Number(argument ?? 1) } : undefined,
  };
}

export function functionText(spec: FunctionSpec): string {
  const { argument, field, verb } = spec;
  return [
    aggregateText(spec),
    argument === undefined ? [] : field || verb === 'session' ? argument : ['', argument],
  ]
    .flat()
    .join(':');
}

/** As that of an aggregate, and then its argument: `sum_amount_7d`. */
export function nameOfFunction(spec: FunctionSpec): string {
  const { alias, argument, verb } = spec;
  return [nameOfAggregate(spec), alias !== undefined || verb === 'session' ? [] : (argument ?? [])]
    .flat()
    .join('_');
}
