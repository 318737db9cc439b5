// Where the bytes of a chain go: to a file, to the caller's stream, or out of a stream of its own.

import { finished, Readable, type Writable } from 'node:stream';
import { promisify } from 'node:util';
import { deferred, type Wait } from '../base/async.js';
import { Handoff } from '../base/handoff.js';
import type { Counters } from '../base/monitor.js';
import { openOutput } from '../io/file-output.js';
import { inPieces, type Write } from '../io/source.js';

/** Runs a chain with a way to write its bytes. It takes one more signal, and a last step that an abort can cut short. */
export type Writer = (write: Write, signal?: AbortSignal, end?: () => Wait) => Promise<Counters>;

/** The file is replaced whole, or not at all. */
export async function toFile(path: string, writing: Writer): Promise<Counters> {
  const output = await openOutput(path, { mustBeRead: true });
  try {
    const counters = await writing(output.write);
    await output.commit();
    return counters;
  } finally {
    output.release();
  }
}

/** As `pipeline` would, it ends the stream or else destroys it, unless that is stdout or stderr. It leaves no listener on those. */
export async function toStream(stream: Writable, writing: Writer): Promise<Counters> {
  const isStandard = stream === process.stdout || stream === process.stderr;
  const failed = new AbortController();
  const ended = deferred();
  const unwatch = finished(stream, { readable: false }, (error) => {
    if (!error) return ended.resolve();
    failed.abort(error);
    ended.reject(error);
  });
  const put = promisify<Buffer, void>((bytes, done) => stream.write(bytes, done));
  try {
    return await writing(inPieces(put), failed.signal, () =>
      isStandard ? undefined : (stream.end(), ended.promise),
    );
  } catch (error) {
    if (!isStandard) stream.destroy(error as Error);
    throw error;
  } finally {
    // The event of an error that a write has reported is yet to come.
    if (isStandard) setImmediate(unwatch);
  }
}

export function toReadable(writing: Writer): Readable {
  const left = new AbortController();
  const pieces = new Handoff<Buffer>(
    async (put) => void (await writing(inPieces(put), left.signal)),
    () => left.abort(),
  );
  return Readable.from(pieces, { objectMode: false });
}
