// What a plan must heed before it writes a file or a folder: its other outputs, and those of any tee that it is a branch of.

import { resolve, sep } from 'node:path';
import { deferred } from '../base/async.js';
import { ioError, optionError } from '../base/errors.js';
import { followLinks, isStreamPath } from '../io/file-output.js';
import { type BranchOutputs, type Plan, stepsOf } from '../plan/nodes.js';
import { resourcesOf } from './run.js';

function branchesOf(plan: Plan): BranchOutputs[] {
  return stepsOf(plan).flatMap((step) => (step.op === 'branch' ? step.outputs : []));
}

export function rejectsPathsOf(plan: Plan): string[] {
  return resourcesOf(plan).flatMap(({ rejects }) => rejects ?? []);
}

export function checkNotRejects(plan: Plan, path: string): void {
  if (rejectsPathsOf(plan).some((rejects) => resolve(rejects) === resolve(path)))
    throw optionError(
      `the rows and the rejects would both be written to ${path}; give each a file of its own`,
    );
}

/** For an output that has been opened, so that its path can be followed. */
export function claimOutput(plan: Plan, path: string): void {
  for (const branch of branchesOf(plan)) branch.claim(path);
}

/** An output of a tee waits for this before it replaces anything, so that the failure of another branch leaves all as it was. */
export async function allWritten(plan: Plan): Promise<void> {
  await Promise.all(branchesOf(plan).map((branch) => branch.allWritten()));
}

/** Ends with a separator, so that it starts with those of the folders around it. A device has none, and may be shared. */
function landingOf(path: string): string | undefined {
  try {
    return isStreamPath(path) ? undefined : followLinks(path) + sep;
  } catch (cause) {
    throw ioError(`write ${path}`, cause);
  }
}

/** Gives each branch of a tee of `plan` its outputs. The tee calls `end` as a branch settles, and first aborts `signal` if that has failed. */
export function teeOutputs(
  plan: Plan,
  count: number,
  signal: AbortSignal,
): (BranchOutputs & { end(): void })[] {
  const claimed: string[] = [];
  const written = Array.from({ length: count }, () => deferred());
  const all = Promise.all(written.map(({ promise }) => promise));

  function claim(path: string): void {
    const own = landingOf(path);
    if (own === undefined) return;
    if (claimed.some((other) => other.startsWith(own) || own.startsWith(other)))
      throw optionError(`two branches of tee would write to ${path}; give each a path of its own`);
    checkNotRejects(plan, path);
    claimOutput(plan, path);
    claimed.push(own);
  }

  return written.map((own) => ({
    claim,
    async allWritten() {
      own.resolve();
      await all;
      signal.throwIfAborted();
      await allWritten(plan);
    },
    end: own.resolve,
  }));
}
