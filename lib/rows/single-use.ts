// The streams and generators that a chain is given. Each can be read once, and none outlives a run.

import { Readable, Stream } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { usageError } from '../base/errors.js';
import { discard, isRequest } from '../streams/discard.js';
import type { Source } from '../streams/pull.js';

/** Those that a run has taken. A second run would quietly find them empty. */
const used = new WeakSet<object>();

function isSingleUse(source: unknown): source is object {
  const { next, destroy } = Object(source) as { next?: unknown; destroy?: unknown };
  return source instanceof ReadableStream || typeof next === 'function' || typeof destroy === 'function';
}

/** A stream keeps its error for whoever reads it. Until then, that error must not end the process. */
export function holdErrors(source: unknown): void {
  if (source instanceof Stream) source.on('error', () => {});
}

/** Gives the source to read. `own` gets a way to stop it, which works even while a read is waiting. */
export function claim<T>(given: Source<T>, own: (release: () => void) => void): () => Source<T> {
  if (!isSingleUse(given)) return () => given;
  if (used.has(given))
    throw usageError('a stream or a generator can be used only once, and a chain has already used this one');
  used.add(given);
  const source =
    given instanceof ReadableStream ? Readable.fromWeb(given, { objectMode: true, highWaterMark: 1 }) : given;
  if (isRequest(source)) {
    own(() => discard(source));
    return () => source.iterator({ destroyOnReturn: false }) as AsyncIterable<T>;
  }
  let isRead = false;
  holdErrors(source);
  // The loop that reads an iterator also closes it.
  own(() => void ((!isRead || 'destroy' in source) && discard(source)));
  return () => ((isRead = true), source);
}

/** For a run that has ended before it could claim them. Those that another run is reading are left alone. */
export function discardUnclaimed(given: readonly unknown[]): void {
  for (const source of given.filter(isSingleUse)) {
    if (!used.has(source)) discard(source);
    used.add(source);
  }
}

/** For the building of a chain, which has no run to release the streams if it fails. */
export function releasingOnError<Result>(given: readonly unknown[], build: () => Result): Result {
  try {
    return build();
  } catch (error) {
    discardUnclaimed(given);
    throw error;
  }
}
