// The three kinds of output: a folder, a descriptor such as standard output, and a caller's stream.

import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { ioError, optionError, show } from '../base/errors.js';
import { isStreamPath, openOutput } from '../io/file-output.js';
import type { Target } from './parts.js';
import { folderError, OutputFolder } from '../io/output-folder.js';

/** The path of a folder, or a stream, which is ended as by `pipeline`. */
export type JobOutput = string | URL | NodeJS.WritableStream;

export interface Destination {
  target: Target;
  commit(): Promise<void>;
  /** Drops what was not committed. */
  release(): void;
}

function streamDestination(stream: NodeJS.WritableStream, run: AbortController): Destination {
  const { signal } = run;
  const inlet = new PassThrough();
  const piped = pipeline(inlet, stream, { signal }).catch((cause: unknown) =>
    run.abort(ioError('write the output', Object(cause))),
  );
  async function write(bytes: Buffer): Promise<void> {
    if (!inlet.write(bytes)) await once(inlet, 'drain', { signal }).catch(() => piped);
    signal.throwIfAborted();
  }
  async function commit(): Promise<void> {
    inlet.end();
    await piped;
    signal.throwIfAborted();
  }
  return { target: { write }, commit, release() {} };
}

function namesStream(path: string): boolean {
  try {
    return isStreamPath(path);
  } catch (cause) {
    throw folderError({ path, name: path }, cause);
  }
}

export async function openDestination(
  given: JobOutput | undefined,
  overwrite: boolean,
  jobPath: string | undefined,
  run: AbortController,
): Promise<Destination> {
  const output = given instanceof URL ? fileURLToPath(given) : given === '-' ? undefined : given;
  if (
    output === '' ||
    (typeof output !== 'string' && output !== undefined && typeof output?.write !== 'function')
  )
    throw optionError(`the output must be a folder's path or a writable stream, but is ${show(output)}`);
  if (typeof output === 'object') return streamDestination(output, run);
  if (output === undefined || namesStream(output)) {
    const { write, commit, release } = await openOutput(output);
    return { target: { write }, commit, release };
  }
  const staged = await OutputFolder.open(output, overwrite, [jobPath]);
  return {
    target: { folder: staged.folder },
    commit: async () => staged.commit(),
    release: () => staged.release(),
  };
}
