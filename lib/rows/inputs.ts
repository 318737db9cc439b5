// Where a script's chain meets the user's streams and files: its two starts, and the Transforms in its middle.

import { type Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { awaitedLater } from '../base/async.js';
import { optionError, show, usageError } from '../base/errors.js';
import { Handoff, type Producer } from '../base/handoff.js';
import { isValid, type ObjectStream } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { Workspace } from '../engine/workspace.js';
import { isIterable, numberedObjects } from '../exec/object-streams.js';
import { checkReadOptions } from '../formats/registry.js';
import type { OpenOptions } from '../formats/text/input.js';
import { sourcesAt } from '../io/file-source.js';
import { bufferSource, type ByteSource, chunkSource } from '../io/source.js';
import type { Plan, Read, ChainResources, Through, Values } from '../plan/nodes.js';
import { nameOf, type Source } from '../streams/pull.js';
import { claim, holdErrors } from './single-use.js';

/** A path of a file or a folder, a glob, or bytes: a stream of Node or the Web, an async iterable, or a Buffer. */
export type ReadInput =
  string | URL | Uint8Array | AsyncIterable<Uint8Array | string> | { getReader(): unknown };

function byteSources(space: Workspace, input: ReadInput, name: string | undefined): ByteSource[] {
  if (typeof input === 'string' || input instanceof URL)
    return sourcesAt([input instanceof URL ? fileURLToPath(input) : input]);
  if (input instanceof Uint8Array) return [bufferSource(name, input)];
  const open = claim(input as AsyncIterable<Uint8Array>, (release) => space.own(release));
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* open();
  }
  return [chunkSource(name ?? (nameOf(input, '') || undefined), chunks())];
}

export function readStep(
  input: ReadInput | readonly ReadInput[],
  options: OpenOptions & { name?: string },
  resources: ChainResources,
): Read {
  const inputs = (Array.isArray(input) ? input : [input]) as ReadInput[];
  for (const each of inputs) {
    const isBytes = each instanceof Uint8Array || (isIterable(each) && Symbol.asyncIterator in each);
    if (typeof each !== 'string' && !(each instanceof URL) && !isBytes)
      throw optionError(
        `read takes paths and streams of bytes, but got ${show(each)}; for objects, use from`,
      );
    holdErrors(each);
  }
  checkReadOptions(options);
  const nameAt = (i: number): string | undefined =>
    inputs.length > 1 ? nameOf(inputs[i], `input ${i + 1}`) : options.name;
  return {
    op: 'read',
    sources: (space) => inputs.flatMap((each, i) => byteSources(space, each, nameAt(i))),
    options,
    resources,
    streams: inputs,
  };
}

/** The objects count as the records that a run has read. */
export function counted({ monitor }: Workspace, rows: ObjectStream): ObjectStream {
  return (put) => rows((row, context) => (monitor.counters.records++, put(row, context)));
}

export function fromStep(given: Source<unknown>, resources: ChainResources): Values {
  if (!isIterable(given))
    throw optionError(
      `from takes an array, a generator or a stream of objects, but got ${show(given)}; for a file, use read`,
    );
  holdErrors(given);
  function inputs(space: Workspace): ObjectStream[] {
    const open = claim(given, (release) => space.own(release));
    return [counted(space, (put) => numberedObjects(space, open())(put))];
  }
  return { op: 'values', inputs, resources, streams: [given] };
}

export function throughStep(input: Plan, transforms: Duplex[]): Through {
  transforms.forEach(holdErrors);
  function apply(space: Workspace, rows: ObjectStream): ObjectStream {
    for (const transform of transforms) claim(transform, (release) => space.own(release));
    const produce: Producer<unknown> = (put) =>
      space.use(() =>
        rows((row, context) => {
          if (row === null || row === undefined)
            throw usageError(`a stream cannot carry ${show(row)}; wrap it in an object`, placeIn(context));
          return isValid(space, row, context) ? put(row) : undefined;
        }),
      );
    return async (put) => {
      const piped = awaitedLater(
        pipeline([Readable.from(new Handoff(produce), { highWaterMark: 1 }), ...transforms]),
      );
      await numberedObjects(space, transforms.at(-1)!)(put);
      // An error would have come through the last. One that has ended early only cuts the others short.
      await piped.catch(() => {});
    };
  }
  return { op: 'through', name: 'through streams', input, apply, streams: transforms };
}
