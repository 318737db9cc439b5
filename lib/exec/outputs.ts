// What a plan must heed before it writes a file or a folder: its other outputs, and those of any tee that it is a branch of.

import { resolve } from 'node:path';
import { deferred } from '../base/async.js';
import { optionError } from '../base/errors.js';
import { type BranchOutputs, type Plan, stepsOf } from '../plan/nodes.js';
import { resourcesOf } from './run.js';

function branchesOf(plan: Plan): BranchOutputs[] {
  return stepsOf(plan).flatMap((step) => (step.op === 'branch' ? step.outputs : []));
}

export function rejectsPathsOf(plan: Plan): string[] {
  return resourcesOf(plan).flatMap(({ rejects }) => rejects ?? []);
}

/** Throws if other rows would be written to the path. */
export function claimOutput(plan: Plan, path: string): void {
  if (rejectsPathsOf(plan).some((rejects) => resolve(rejects) === resolve(path)))
    throw optionError(
      `the rows and the rejects would both be written to ${path}; give each a file of its own`,
    );
  for (const branch of branchesOf(plan)) branch.claim(path);
}

/** An output of a tee replaces nothing until no other branch can fail to read its rows. */
export async function beforeCommit(plan: Plan): Promise<void> {
  await Promise.all(branchesOf(plan).map((branch) => branch.beforeCommit()));
}

/** For each branch of a tee of this plan. `end` says that the branch has settled. The signal aborts if one has failed. */
export function teeOutputs(
  plan: Plan,
  count: number,
  signal: AbortSignal,
): (BranchOutputs & { end(): void })[] {
  const claimed = new Set<string>();
  const written = Array.from({ length: count }, () => deferred());
  const allWritten = Promise.all(written.map(({ promise }) => promise));

  function claim(path: string): void {
    if (claimed.has(resolve(path)))
      throw optionError(`two branches of tee would write to ${path}; give each a file of its own`);
    claimOutput(plan, path);
    claimed.add(resolve(path));
  }

  return written.map((own) => ({
    claim,
    async beforeCommit() {
      own.resolve();
      await allWritten;
      signal.throwIfAborted();
      await beforeCommit(plan);
    },
    end: own.resolve,
  }));
}
