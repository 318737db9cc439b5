// Rewrites that give the same rows for less work.

import type { Plan } from './nodes.js';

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
