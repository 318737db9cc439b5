// Rewrites that give the same rows for less work.

import type { OpenOptions } from '../formats/text/input.js';
import type { KeySpec } from '../keys/key-spec.js';
import { holderOf } from '../keys/paths.js';
import { columnsNamed } from '../types/names.js';
import type { Plan, Read, Values } from './nodes.js';

type Rewrite = (plan: Plan) => Plan;

/** A sort that knows its limit keeps only that many rows. */
const topN: Rewrite = (plan) => {
  if (plan.op !== 'limit' || plan.input.op !== 'sort' || plan.input.per.length > 0) return plan;
  return { ...plan.input, limit: Math.min(plan.count, plan.input.limit ?? Infinity) };
};

const mergeLimits: Rewrite = (plan) =>
  plan.op === 'limit' && plan.input.op === 'limit'
    ? { ...plan.input, count: Math.min(plan.count, plan.input.count) }
    : plan;

/** A limit goes below a projection, where it may meet a sort. */
const limitFirst: Rewrite = (plan) =>
  plan.op === 'limit' && plan.input.op === 'project'
    ? { ...plan.input, input: rewritten({ ...plan, input: plan.input.input }) }
    : plan;

export function rewritten(plan: Plan): Plan {
  if (!('input' in plan)) return plan;
  const own = {
    ...plan,
    input: rewritten(plan.input),
    ...('right' in plan && { right: rewritten(plan.right) }),
  };
  return [topN, mergeLimits, limitFirst].reduce((step, rewrite) => rewrite(step), own as Plan);
}

/** What later steps want of the files. It is pushed down to them, so that none is looked at further than it must be. */
export interface Demand extends Pick<OpenOptions, 'names' | 'keepsTitles'> {
  /** The columns whose types are needed. */
  typed: string[] | 'all';
}

/** The names that a header must have, whichever way their specs are meant. */
function certainNames(keys: KeySpec[]): string[] {
  return keys.flatMap(({ name, compute, asName }) => (compute || asName ? [] : name));
}

/** What a step wants of its input, or with `side` 1 of its right one, given what is wanted of the step. */
export function demandOf(step: Exclude<Plan, Read | Values>, later: Demand, side = 0): Demand {
  const typed = later.typed === 'all' || later.typed.length > 0 ? 'all' : later.typed;
  const byKeys = (keys: KeySpec[]): Demand => ({
    names: certainNames(keys),
    typed: keys.some(({ compute }) => compute) ? 'all' : typed,
  });
  switch (step.op) {
    case 'limit':
      return later;
    case 'filter':
      return { ...later, typed: 'all' };
    case 'evaluate': {
      const { expressions } = step;
      const targets = expressions.flatMap(({ target }) => target ?? []);
      const readsAll = later.typed === 'all' || expressions.some(({ readsRow }) => readsRow);
      return {
        ...later,
        names: later.names?.filter(
          (name) => columnsNamed(targets, name).length === 0 && !holderOf(targets, name),
        ),
        typed: readsAll ? 'all' : [...later.typed, ...expressions.flatMap(({ names }) => names)],
      };
    }
    case 'project':
      return { names: step.selected.map(({ field }) => field), typed };
    case 'sort':
      return {
        ...byKeys([...step.per, ...step.by]),
        ...(step.options.decode && { typed: 'all' }),
        keepsTitles: true,
      };
    case 'group': {
      const demand = byKeys([...step.by, ...step.aggregates.flatMap(({ field }) => field ?? [])]);
      // A list is JSON in any output.
      return step.aggregates.some(({ verb }) => verb === 'list') ? { ...demand, typed: 'all' } : demand;
    }
    case 'split':
      return byKeys(step.by);
    case 'join':
      return byKeys([...step.on, ...(step.time ? [step.time] : [])].map((pair) => pair[side]));
    case 'diff':
      return { ...byKeys(step.on.map((pair) => pair[side])), typed: 'all' };
    case 'fold':
    case 'groups':
      return { ...byKeys(step.by), typed: 'all' };
    default:
      return { typed: 'all' };
  }
}
