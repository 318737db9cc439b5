// Puts a job's setup and cleanup around the steps of a task.

import { after, awaitedLater, type Wait } from '../base/async.js';
import type { Origin } from '../streams/context.js';
import type { Step } from '../streams/stage.js';
import type { AnyJob, TaskContext } from './define.js';
import { jobError } from './failures.js';
import { keptOpen } from './steps.js';

/** Calls `hook` once, with a context whose `emit` leads to the step after the task's own. */
export type HookRunner = (hook: (context: TaskContext) => Promise<void>) => Promise<void>;

export function withHooks<In, Out>(
  job: AnyJob,
  runHook: HookRunner,
  create: (next: Step<Out>) => Step<In>,
  next: Step<Out>,
): Step<In> {
  if (!job.setup && !job.cleanup) return create(next);
  const body = create(keptOpen(next));
  let setUp: Promise<void> | undefined;
  /** Set for as long as a cleanup is owed. */
  let owed: TaskContext | undefined;

  const call = (name: 'setup' | 'cleanup'): Promise<void> =>
    runHook(async (context) => {
      owed = undefined;
      try {
        await job[name]?.(context);
      } catch (cause) {
        const what = context.phase === 'map' ? name : `${name} of partition ${context.partition}`;
        throw jobError(`${what} failed`, cause, { file: context.file } satisfies Origin);
      }
      if (name === 'setup') owed = context;
    });
  const ready = (): Wait => (owed ? undefined : (setUp ??= call('setup')));

  return {
    push: (chunk) => (owed ? body.push(chunk) : after(ready(), () => body.push(chunk))),
    async end() {
      await ready();
      await body.end();
      await call('cleanup');
      await next.end();
    },
    abort(reason) {
      const context = owed;
      owed = undefined;
      body.abort(reason);
      // The task has failed already, so what cleanup emits or throws no longer matters.
      if (context) void awaitedLater((async () => job.cleanup?.({ ...context, emit() {} }))());
    },
  };
}
