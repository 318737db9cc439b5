// Where a script's chain meets the user's streams and files: its two starts, and the Transforms in its middle.

import { type Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { awaitedLater } from '../base/async.js';
import { optionError, show, usageError } from '../base/errors.js';
import { Handoff, type Producer } from '../base/handoff.js';
import { checkChoice } from '../base/options.js';
import type { Workspace } from '../engine/workspace.js';
import { checkTextOptions, INPUT_FORMATS } from '../formats/text/options.js';
import { sourcesAt } from '../io/file-source.js';
import { type ByteSource, chunkSource } from '../io/source.js';
import { spellings } from '../keys/key-spec.js';
import { nameOf, type Source } from '../streams/pull.js';
import { isIterable, type ItemSource, type Put, putEach } from './callbacks.js';
import { Chain, type ChainResources, type Scope } from './chain.js';
import { isSound, type Relation } from './relation.js';
import { claim, holdErrors } from './single-use.js';
import { type FileOptions, reading, type TableRows } from './tables.js';

/** A path of a file or a folder, or bytes: a stream of Node or the Web, an async iterable, or a Buffer. */
export type ReadInput =
  string | URL | Uint8Array | AsyncIterable<Uint8Array | string> | { getReader(): unknown };

function byteSources(scope: Scope, input: ReadInput, name: string | undefined): ByteSource[] {
  if (typeof input === 'string' || input instanceof URL)
    return sourcesAt([input instanceof URL ? fileURLToPath(input) : input]);
  if (input instanceof Uint8Array) return [chunkSource(name, [input])];
  const open = claim(input as AsyncIterable<Uint8Array>, scope.own);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* open();
  }
  return [chunkSource(name ?? (nameOf(input, '') || undefined), chunks())];
}

export function readChain(
  input: ReadInput | readonly ReadInput[],
  options: FileOptions & ChainResources & { name?: string },
): Chain<TableRows> {
  const inputs = (Array.isArray(input) ? input : [input]) as ReadInput[];
  for (const each of inputs) {
    const isBytes = each instanceof Uint8Array || (isIterable(each) && Symbol.asyncIterator in each);
    if (typeof each !== 'string' && !(each instanceof URL) && !isBytes)
      throw optionError(
        `read takes paths and streams of bytes, but got ${show(each)}; for objects, use from`,
      );
    holdErrors(each);
  }
  if (options.format !== undefined) checkChoice('format', options.format, INPUT_FORMATS);
  checkTextOptions(options, options.format);
  spellings(options);
  const nameAt = (i: number): string | undefined =>
    inputs.length > 1 ? nameOf(inputs[i], `input ${i + 1}`) : options.name;
  const { types = [] } = options;
  // With types, even none, CSV that is joined to JSON has numbers too.
  const own = { ...options, types, samplesTypes: true };
  return reading((scope) => inputs.flatMap((each, i) => byteSources(scope, each, nameAt(i))), own, {
    resources: [options],
    streams: inputs,
  });
}

function putNumbered(space: Workspace, source: Source<unknown>, put: Put): Promise<void> {
  let item = 0;
  return putEach(
    space,
    source,
    (row) => put(row, { item: ++item }),
    (error) => {
      throw error;
    },
  );
}

export function fromChain(given: Source<unknown>, resources: ChainResources): Chain<Relation> {
  if (!isIterable(given))
    throw optionError(
      `from takes an array, a generator or a stream of objects, but got ${show(given)}; for a file, use read`,
    );
  holdErrors(given);
  return new Chain<Relation>(
    async (scope) => {
      const { space } = scope;
      const open = claim(given, scope.own);
      return {
        items: (put) =>
          putNumbered(space, open(), (...row) => (space.monitor.counters.records++, put(...row))),
      };
    },
    { resources: [resources], streams: [given] },
  );
}

export function passingThrough(transforms: Duplex[]): (scope: Scope, items: ItemSource) => ItemSource {
  transforms.forEach(holdErrors);
  return (scope, items) => {
    const { space } = scope;
    for (const transform of transforms) claim(transform, scope.own);
    const produce: Producer<unknown> = (put) =>
      space.use(() =>
        items((item, place) => {
          if (item === null || item === undefined)
            throw usageError(`a stream cannot carry ${show(item)}; wrap it in an object`, place);
          return isSound(space, item, place) ? put(item) : undefined;
        }),
      );
    return async (put) => {
      const last = transforms.at(-1)!;
      const piped = awaitedLater(
        pipeline([Readable.from(new Handoff(produce), { highWaterMark: 1 }), ...transforms]),
      );
      await putNumbered(space, last, put);
      // An error would have come through the last. One that has ended early only cuts the others short.
      await piped.catch(() => {});
    };
  };
}
