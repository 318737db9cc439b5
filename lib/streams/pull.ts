import { awaitedLater, type Deferred, deferred } from '../base/async.js';
import type { Workspace } from '../engine/workspace.js';
import type { Step } from './stage.js';

/**
 * A step for logic that asks for its input. `body` starts at the first push or the end. A push is done
 * when the body asks for the chunk after it; chunks that come after the body has returned are dropped.
 * `release` is called on an abort.
 */
export function pullStep<In>(
  body: (input: AsyncIterableIterator<In>) => Promise<void>,
  next: Step<never>,
  release: (reason: unknown) => void = () => {},
): Step<In> {
  let offered = deferred<IteratorResult<In>>();
  /** The push that is waiting, and the same once the body has its chunk. */
  let pushed: Deferred<void> | undefined;
  let taken: Deferred<void> | undefined;
  let running: Promise<void> | undefined;
  let returned = false;

  const input: AsyncIterableIterator<In> = {
    [Symbol.asyncIterator]: () => input,
    async next() {
      taken?.resolve();
      const result = await offered.promise;
      if (!result.done) {
        offered = deferred();
        taken = pushed;
      }
      return result;
    },
  };

  async function run(): Promise<void> {
    try {
      await body(input);
    } catch (error) {
      pushed?.reject(error);
      // No push may be waiting to report it.
      next.abort(error);
      throw error;
    }
    returned = true;
    pushed?.resolve();
  }

  return {
    push(chunk) {
      if (returned) return undefined;
      pushed = deferred();
      offered.resolve({ value: chunk, done: false });
      running ??= awaitedLater(run());
      return pushed.promise;
    },
    async end() {
      offered.resolve({ value: undefined, done: true });
      await (running ??= run());
      await next.end();
    },
    abort(reason) {
      offered.reject(reason);
      offered = deferred();
      offered.reject(reason);
      release(reason);
      next.abort(reason);
    },
  };
}

/** A `pullStep` whose body has a workspace for as long as it runs. */
export function workspaceStep<In>(
  create: () => Workspace,
  next: Step<never>,
  body: (space: Workspace, input: AsyncIterableIterator<In>) => Promise<void>,
): Step<In> {
  let space: Workspace | undefined;
  return pullStep<In>(
    (input) => (space = create()).useUp(() => body(space!, input)),
    next,
    (reason) => void space?.close(reason),
  );
}
