// What later steps want of the files. It is pushed down to them, so that none is looked at further than it must be.

import { SAMPLE_ROWS } from '../cells/guesser.js';
import type { OpenOptions } from '../formats/text/input.js';
import { KeyType } from '../kernel/protocol.js';
import { isDateType, type KeySpec } from '../keys/key-spec.js';
import { holderOf } from '../keys/paths.js';
import { nameOfAggregate } from '../operators/group/aggregates.js';
import { columnsNamed, isPattern } from '../types/names.js';
import type { Branch, Plan, Read, Values } from './nodes.js';

export interface Demand extends Pick<OpenOptions, 'names' | 'mentions' | 'keepsTitles'> {
  /** The columns whose types are needed. */
  typed: string[] | 'all';
  /** How many rows of a stream a guess may wait for. It is any number if no row leaves before the last is read. */
  rows?: number;
  /** The columns that later steps make, for advice to an expression that names one too early. */
  laterNames?: string[];
}

type Step = Exclude<Plan, Read | Values | Branch>;

/** The names that a header must have, whichever way their specs are meant. */
function certainNames(keys: KeySpec[]): string[] {
  return keys.flatMap(({ name, compute, asName }) => (compute || asName ? [] : name));
}

/** A key whose own type is a kind of text needs no guess. */
export function typedFor(keys: KeySpec[], more: Demand['typed'] = []): Demand['typed'] {
  if (more === 'all' || keys.some(({ compute }) => compute)) return 'all';
  const needing = keys.filter(({ type }) => type <= KeyType.Bin || isDateType(type));
  return [...more, ...needing.flatMap(({ name, asName }) => (asName ? [name, asName.name] : name))];
}

function namesMadeBy(step: Step): string[] {
  if (step.op === 'group') return step.aggregates.map(nameOfAggregate);
  if (step.op === 'project') return step.selected.flatMap(({ alias }) => alias ?? []);
  return step.op === 'diff' ? ['_diff', '_changed'] : [];
}

function rowsFor(step: Step, { rows = SAMPLE_ROWS }: Demand, side: number): number {
  const ofSome = rows === Infinity ? rows : SAMPLE_ROWS;
  switch (step.op) {
    case 'limit':
      return Math.min(step.count, rows);
    case 'project':
    case 'map':
    case 'set':
    case 'rename':
    case 'cast':
    case 'resume':
      return rows;
    case 'evaluate':
      return step.expressions.every(({ flag }) => flag === 'set') ? rows : ofSome;
    case 'filter':
    case 'flatMap':
    case 'validate':
      return ofSome;
    case 'through':
    case 'batch':
    case 'forEach':
      return SAMPLE_ROWS;
    case 'sort':
      return step.mode === 'merge' || step.mode === 'check' ? SAMPLE_ROWS : Infinity;
    case 'join':
      return step.keepOrder && side === 0 ? ofSome : Infinity;
    case 'apply':
      return step.operator.takes === 'cells' && step.operator.sorts > 0 ? Infinity : ofSome;
    default:
      return Infinity;
  }
}

function columnsFor(step: Step, later: Demand, side: number): Demand {
  const { typed } = later;
  const byKeys = (keys: KeySpec[], more = typed): Demand => ({
    names: certainNames(keys),
    typed: typedFor(keys, more),
  });
  switch (step.op) {
    case 'limit':
      return later;
    case 'filter':
    case 'resume':
      return { ...later, typed: 'all' };
    case 'validate':
      // A schema gets strings, so nothing is guessed.
      return { names: [], typed: [] };
    case 'rename':
    case 'cast': {
      const names = step.op === 'cast' ? step.types.map(([name]) => name) : [...step.names.keys()];
      const isAll = typed === 'all' || (step.op === 'cast' && names.includes('*'));
      return {
        names: step.op === 'cast' ? (later.names ?? []) : names.filter((name) => !isPattern(name)),
        typed: isAll ? 'all' : [...typed, ...names],
      };
    }
    case 'evaluate': {
      const { expressions } = step;
      const targets = expressions.flatMap(({ target }) => target ?? []);
      const isOfInput = (name: string): boolean =>
        columnsNamed(targets, name).length === 0 && !holderOf(targets, name);
      const readsAll = typed === 'all' || expressions.some(({ readsRow }) => readsRow);
      return {
        ...later,
        names: later.names?.filter(isOfInput) ?? [],
        mentions: [
          ...(later.mentions?.filter(isOfInput) ?? []),
          ...expressions.flatMap(({ columnNames }, i) =>
            columnNames.filter((name) => i === 0 || isOfInput(name)),
          ),
        ],
        typed: readsAll ? 'all' : [...typed, ...expressions.flatMap(({ names }) => names)],
      };
    }
    case 'project': {
      const needed = step.selected.filter(
        ({ field, alias = field }) =>
          typed === 'all' || typed.some((name) => columnsNamed([alias], name).length > 0),
      );
      const names = step.selected.map(({ field }) => field).filter((name) => !isPattern(name));
      const own = needed.map(({ field }) => field);
      if (names.length === step.selected.length) return { names, typed: own };
      return { names, typed: typed === 'all' ? typed : [...own, ...typed] };
    }
    case 'sort':
      return {
        ...byKeys([...step.per, ...step.by], step.options.decode || step.whole ? 'all' : typed),
        keepsTitles: true,
      };
    case 'group': {
      const fields = [...step.by, ...step.aggregates.flatMap(({ field }) => field ?? [])];
      return byKeys(fields, typed === 'all' || typed.length > 0 ? fields.map(({ name }) => name) : []);
    }
    case 'split':
      return byKeys(step.by);
    case 'join': {
      const keys = [...step.on, ...(step.time ? [step.time] : [])].map((pair) => pair[side]);
      const more =
        typed === 'all' ? typed : typed.flatMap((name) => [name, name.replace(/(?:_right)+$/, '')]);
      // The order of the left's keys does not show, and its null words can only match those that the right takes as text.
      const guessed =
        step.keepOrder && side === 0
          ? keys.filter((key) => key.type !== KeyType.Auto || key.compute || key === step.time?.[0])
          : keys;
      return { names: certainNames(keys), typed: typedFor(guessed, more) };
    }
    case 'diff':
      return byKeys(step.on.map((pair) => pair[side]));
    case 'apply': {
      const { operator } = step;
      if (operator.takes === 'objects') return { names: [], keepsTitles: later.keepsTitles, typed: 'all' };
      // Any column that it reads may give its type to one of the result.
      const { reads } = operator;
      return reads === 'all'
        ? { names: [], keepsTitles: true, typed: 'all' }
        : byKeys(reads, typed === 'all' ? typed : [...typed, ...reads.map(({ name }) => name)]);
    }
    case 'fold':
    case 'groups':
      return byKeys(step.by, 'all');
    default:
      return { typed: 'all' };
  }
}

/** What a step wants of its input, or with `side` 1 of its right one, given what is wanted of the step. */
export function demandOf(step: Step, later: Demand, side = 0): Demand {
  return {
    ...columnsFor(step, later, side),
    rows: rowsFor(step, later, side),
    laterNames: [...(later.laterNames ?? []), ...namesMadeBy(step)],
  };
}
