// Builds the steps of a plan from the options that commands, chains and streams share. Each checks what it can without rows.

import { message, option, optionError } from '../base/errors.js';
import { checkChoice, checkFunction } from '../base/options.js';
import { KeyType } from '../kernel/protocol.js';
import { checkKeyOptions } from '../keys/collation.js';
import {
  type KeySpec,
  listSpecs,
  parseKeyPairs,
  parseKeySpecs,
  plainKey,
  type Specs,
} from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import { seedOf, type ShuffleOptions } from '../keys/random.js';
import { checkedOrder } from '../keys/type.js';
import { listAggregates, nameOfAggregate, parseAggregate } from '../operators/group/aggregates.js';
import { nameOfKey } from '../operators/group/grouping.js';
import { HOWS, type JoinKind } from '../operators/join/joining.js';
import { parseReach } from '../operators/join/reach.js';
import type { Operator } from '../operators/operator.js';
import { type Selection, selector } from '../operators/sort.js';
import { checkDistinct } from '../types/names.js';
import type { Apply, Diff, Fold, Group, Groups, Hooks, Join, Plan, Sort, Split } from './nodes.js';
import { type AnyFold, checkedFold, type GivenKeys, keysOf } from './user-code.js';

/** Each takes memory for every group. */
const MAX_AGGREGATES = 20_000;

export function keySpecs(name: string, keys: GivenKeys | undefined): KeySpec[] {
  return parseKeySpecs(name, keysOf(name, keys));
}

function checkedOptions(keys: KeySpec[], request: KeyOptions & Hooks): KeyOptions & Hooks {
  const { dateFormat, decimal, tz, locale, nulls, encode, decode } = request;
  if (encode && !decode) throw optionError('encode needs decode, to make each row again');
  if (encode !== undefined) checkFunction('encode', encode);
  if (decode !== undefined) checkFunction('decode', decode);
  checkKeyOptions(keys, request);
  return { dateFormat, decimal, tz, locale, nulls, encode, decode };
}

/** The key, and the other meaning that its spec may have, with the same change. */
export function changedKey(key: KeySpec, change: (key: KeySpec) => Partial<KeySpec>): KeySpec {
  return { ...key, ...change(key), asName: key.asName && changedKey(key.asName, change) };
}

export interface SortRequest extends KeyOptions, Hooks, ShuffleOptions, Omit<Selection, 'per'> {
  by?: GivenKeys;
  per?: GivenKeys;
  reverse?: boolean;
  compare?(a: never, b: never): number;
}

export function sortStep(input: Plan, request: SortRequest): Sort {
  const { unique, keep, limit, shuffle, seed, reverse = false, compare } = request;
  const per = keySpecs('per', request.per);
  const by = keySpecs('by', request.by).map((key) =>
    changedKey(key, ({ descending }) => ({ descending: descending !== reverse })),
  );
  selector(request);
  seedOf(request);
  const sort: Sort = {
    op: 'sort',
    input,
    per,
    by,
    unique,
    keep,
    limit,
    shuffle,
    seed,
    options: checkedOptions([...per, ...by], request),
  };
  if (compare === undefined)
    return per.length + by.length > 0 || shuffle
      ? sort
      : { ...sort, whole: { type: KeyType.Auto, descending: reverse } };
  if (by.length > 0) throw optionError('give by or compare, not both');
  checkFunction('compare', compare);
  return { ...sort, compare: (a, b) => (reverse ? -1 : 1) * checkedOrder(compare(a as never, b as never)) };
}

export interface GroupRequest extends KeyOptions, Hooks {
  by?: GivenKeys;
  agg?: Specs | Readonly<Record<string, string | AnyFold>>;
}

/** An object names each aggregate, and may have folds among them. */
function aggregatesOf(agg: GroupRequest['agg'] = 'count'): Pick<Fold, 'aggregates' | 'folds' | 'names'> {
  if (typeof agg !== 'object' || agg === null || Array.isArray(agg)) {
    const aggregates = listSpecs('agg', agg as Specs).map(parseAggregate);
    return { aggregates, folds: [], names: aggregates.map(nameOfAggregate) };
  }
  const entries = Object.entries(agg as Record<string, string | AnyFold>);
  if (entries.length === 0) throw optionError("agg is empty; name an aggregate, as in { rows: 'count' }");
  const specs = listAggregates(
    Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string')),
  );
  return {
    aggregates: specs.map(parseAggregate),
    folds: entries.flatMap(([name, fold]) => (typeof fold === 'string' ? [] : checkedFold(name, fold))),
    names: entries.map(([name]) => name),
  };
}

export function groupStep(input: Plan, request: GroupRequest): Group | Fold {
  const by = keySpecs('by', request.by);
  const { aggregates, folds, names } = aggregatesOf(request.agg);
  const columns = [...by.map((key) => nameOfKey(key, by)), ...names];
  if (columns.length > MAX_AGGREGATES)
    throw optionError(`a group may have ${MAX_AGGREGATES} keys and aggregates, but has ${columns.length}`);
  checkDistinct(columns, 'name an aggregate, as in rows=count');
  const options = checkedOptions([...by, ...aggregates.flatMap(({ field }) => field ?? [])], request);
  return folds.length > 0
    ? { op: 'fold', input, by, aggregates, folds, names, options }
    : { op: 'group', input, by, aggregates, options };
}

export interface GroupsRequest extends KeyOptions, Hooks {
  by: GivenKeys;
  orderBy?: GivenKeys;
}

export function groupsStep(input: Plan, request: GroupsRequest): Groups {
  const [by, orderBy] = [keySpecs('by', request.by ?? []), keySpecs('orderBy', request.orderBy)];
  return { op: 'groups', input, by, orderBy, options: checkedOptions([...by, ...orderBy], request) };
}

export interface JoinRequest extends KeyOptions, JoinKind {
  on?: GivenKeys;
  asof?: GivenKeys;
  within?: string | number;
}

function timeOf(asof: GivenKeys): KeySpec[] {
  const [pair, other] = parseKeyPairs('asof', keysOf('asof', asof), 'ts or ts=valid_from');
  const [{ type, descending, nullsFirst, compute }] = pair;
  if (
    !other &&
    !descending &&
    !nullsFirst &&
    (compute || [KeyType.Auto, KeyType.Num, KeyType.Date].includes(type))
  )
    return pair;
  throw optionError(
    message`${option('asof')} takes one key of numbers or dates, such as ts, ts:date or version:num`,
  );
}

export function joinStep(input: Plan, right: Plan, request: JoinRequest): Join {
  const { asof, keepOrder } = request;
  const on = parseKeyPairs('on', keysOf('on', request.on ?? (asof === undefined ? [] : undefined)));
  const how = checkChoice('how', request.how ?? 'inner', HOWS);
  const time = asof === undefined ? undefined : timeOf(asof);
  const within = request.within === undefined ? undefined : parseReach(request.within);
  if (within && !time)
    throw optionError(message`${option('within')} needs ${option('asof')}, to say which times it limits`);
  if (within && ![KeyType.Auto, within.type].includes(time![0].type) && !time![0].compute)
    throw optionError(
      message`${option('within')} must be a span such as 2h for dates, and a number for numbers`,
    );
  if (time && how !== 'inner' && how !== 'left')
    throw optionError(message`${option('asof')} needs ${option('how', 'inner')} or ${option('how', 'left')}`);
  if (keepOrder && (how === 'right' || how === 'full'))
    throw optionError(
      message`${option('keepOrder', true)} has no place for right rows without a match; swap the sides, and use ${option('how', 'left')}`,
    );
  const keys = [
    ...on.map(([key]) => key),
    ...(time && time[0].type !== KeyType.Num ? [plainKey('', KeyType.Date)] : []),
  ];
  return {
    op: 'join',
    input,
    right,
    on,
    time,
    within,
    how,
    keepOrder,
    options: checkedOptions(keys, request),
  };
}

export interface DiffRequest extends KeyOptions {
  on?: GivenKeys;
  cells?: boolean;
}

export function diffStep(input: Plan, right: Plan, request: DiffRequest): Diff {
  const on = parseKeyPairs('on', keysOf('on', request.on));
  const cells = request.cells || undefined;
  if (cells && on.length === 0)
    throw optionError(
      message`${option('cells', true)} needs ${option('on')}, to say which rows belong together`,
    );
  return { op: 'diff', input, right, on, cells, options: checkedOptions(on.flat(), request) };
}

export function splitStep(input: Plan, request: KeyOptions & { by: GivenKeys }): Split {
  const by = keySpecs('by', request.by ?? []);
  return { op: 'split', input, by, options: checkedOptions(by, request) };
}

export function applyStep(input: Plan, operator: Operator, request: KeyOptions = {}): Apply {
  const reads = operator.takes === 'cells' && operator.reads !== 'all' ? operator.reads : [];
  return { op: 'apply', input, operator, options: checkedOptions(reads, request) };
}
