// Stages whose logic asks for its input: from the pipeline, or from streams of their own.

import { type Readable, Stream } from 'node:stream';
import { awaitedLater, deferred, type Deferred, type Wait } from '../base/async.js';
import { optionError, show } from '../base/errors.js';
import type { ObjectStream, Put } from '../cells/object-sink.js';
import type { Workspace } from '../engine/workspace.js';
import { discard } from './discard.js';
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

/** A step for logic that takes its items as a stream of objects. `body` starts at the first push or the end. `file` names them. */
export function objectStep(
  body: (rows: ObjectStream, signal: AbortSignal) => Promise<void>,
  next: Step<never>,
  file?: string,
): Step<unknown> {
  const run = new AbortController();
  const [begun, ended] = [deferred(), deferred()];
  let put: Put | undefined;
  let running: Promise<void> | undefined;
  let item = 0;

  async function start(): Promise<void> {
    try {
      await body((given) => ((put = given), begun.resolve(), ended.promise), run.signal);
    } catch (error) {
      begun.reject(error);
      next.abort(error);
      throw error;
    }
    // The body wants no more.
    put = () => undefined;
    begun.resolve();
  }

  /** Only the body knows whether an error of `put` is the failure, a sign of another, or a limit that was reached. */
  function unwind(error: unknown): Wait {
    ended.reject(error);
    return running;
  }

  function push(row: unknown): Wait {
    running ??= awaitedLater(start());
    if (!put) return begun.promise.then(() => push(row));
    try {
      return put(row, { file, item: ++item })?.catch(unwind);
    } catch (error) {
      return unwind(error);
    }
  }

  return {
    push,
    async end() {
      ended.resolve();
      await (running ??= start());
      await next.end();
    },
    abort(reason) {
      run.abort(reason);
      ended.reject(reason);
      next.abort(reason);
    },
  };
}
