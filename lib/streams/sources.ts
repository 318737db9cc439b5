// For stages that read streams of their own, outside the caller's pipeline.

import { type Readable, Stream } from 'node:stream';
import { optionError, show } from '../base/errors.js';
import type { Workspace } from '../engine/workspace.js';
import { workspaceStep } from './pull.js';
import { type Side, Stage, type StageOptions, type Step } from './stage.js';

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
  return stage.once('close', () => streams.forEach((stream) => stream.destroy()));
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
