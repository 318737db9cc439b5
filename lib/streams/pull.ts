// Stages whose logic asks for its input: from the pipeline, or from streams of their own.

import { type Readable, Stream } from 'node:stream';
import { awaitedLater, type Deferred, deferred } from '../base/async.js';
import { optionError, show } from '../base/errors.js';
import type { Workspace } from '../engine/workspace.js';
import { discard } from './discard.js';
import { type Side, Stage, type StageOptions, type Step } from './stage.js';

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

/** A stream, an array or a generator. */
export type Source<T> = AsyncIterable<T> | Iterable<T>;

/** A file stream's path, if it has one. */
export function nameOf(source: unknown, otherwise: string): string {
  const { path } = source as { path?: unknown };
  return typeof path === 'string' ? path : otherwise;
}

/** Ties the sources' fate to the stage's, as a pipeline would: when one fails, all are destroyed. */
export function adopt<S extends Readable>(stage: S, sources: readonly unknown[]): S {
  for (const source of sources) {
    if (
      typeof source !== 'object' ||
      source === null ||
      !(Symbol.asyncIterator in source || Symbol.iterator in source)
    ) {
      throw optionError(`an input must be a stream, an array or a generator, but is ${show(source)}`);
    }
  }
  const streams = sources.filter((source) => source instanceof Stream) as Readable[];
  for (const stream of streams) stream.on('error', (error) => stage.destroy(error));
  return stage.once('close', () => sources.forEach(discard));
}

/** A stream of what `body` makes of the sources. */
export function fromSources<Out>(
  sources: readonly unknown[],
  to: Side,
  options: StageOptions,
  workspace: () => Workspace,
  body: (space: Workspace, next: Step<Out>) => Promise<void>,
): Readable {
  if (!Array.isArray(sources)) throw optionError(`the inputs must be an array, but are ${show(sources)}`);
  const stage = new Stage<never, Out>('items', to, options, (next) =>
    workspaceStep(workspace, next, (space) => body(space, next)),
  );
  return adopt(stage, sources).end();
}
