// Plans that can run twice, for an output that finds too late what it should have written.

import type { ByteSource } from '../io/source.js';
import { reopened } from '../io/file-source.js';
import type { Bound } from './bound.js';
import type { Plan } from './nodes.js';

/** Whether a second run would surely give the same rows, and nobody would notice it. */
export function isRepeatable(step: Bound): boolean {
  if (step.isObjects || step.started) return false;
  if (step.op === 'read') return step.opened.every(({ file }) => !!file);
  const isPure =
    step.op === 'sort'
      ? !step.shuffle && step.sorting.plan.keys!.every(({ ref }) => ref.kind !== 'computed')
      : step.op === 'evaluate'
        ? step.evaluation.isPure
        : ['project', 'cast', 'limit'].includes(step.op);
  return isPure && 'input' in step && isRepeatable(step.input);
}

/** A repeatable plan over the files that it has read, from their start. */
export function repeated(plan: Plan, files: ByteSource[]): Plan {
  if (plan.op === 'read')
    return { ...plan, sources: () => files.map((file) => reopened(file)!), watch: undefined };
  return 'input' in plan ? { ...plan, input: repeated(plan.input, files) } : plan;
}
