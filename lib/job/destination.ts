// The three kinds of output: a folder, a descriptor such as standard output, and a caller's stream.

import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { cloneBytes } from '../base/bytes.js';
import { ioError, optionError, show } from '../base/errors.js';
import { compressing, type FileOutput, isStreamPath, openOutput } from '../io/file-output.js';
import type { Target } from './parts.js';
import { OutputFolder } from '../io/output-folder.js';
import { compressionOf } from '../io/compression.js';

/** The path of a folder, or a stream, which is ended as by `pipeline`. */
export type JobOutput = string | URL | NodeJS.WritableStream;

export interface Destination {
  target: Target;
  commit(): Promise<void>;
  /** Drops what was not committed. */
  release(): void;
}

function streamOutput(stream: NodeJS.WritableStream, run: AbortController): FileOutput {
  const { signal } = run;
  const inlet = new PassThrough();
  const piped = pipeline(inlet, stream, { signal }).catch((cause: unknown) =>
    run.abort(ioError('write the output', Object(cause))),
  );
  async function write(bytes: Buffer): Promise<void> {
    if (!inlet.write(cloneBytes(bytes))) await once(inlet, 'drain', { signal }).catch(() => piped);
    signal.throwIfAborted();
  }
  async function commit(): Promise<void> {
    inlet.end();
    await piped;
    signal.throwIfAborted();
  }
  return { write, commit, release() {} };
}

/** `compression` is an extension with its dot, or nothing. */
export async function openDestination(
  { output: given, overwrite = false }: { output?: JobOutput | undefined; overwrite?: boolean | undefined },
  compression: string,
  jobPath: string | undefined,
  run: AbortController,
): Promise<Destination> {
  const output = given instanceof URL ? fileURLToPath(given) : given === '-' ? undefined : given;
  if (
    output === '' ||
    (typeof output !== 'string' && output !== undefined && typeof output?.write !== 'function')
  )
    throw optionError(`the output must be a folder's path or a writable stream, but is ${show(output)}`);
  if (typeof output !== 'string' || isStreamPath(output)) {
    const opened = typeof output === 'object' ? streamOutput(output, run) : await openOutput(output);
    const { write, commit, release } = compressing(opened, compressionOf(`part${compression}`, 'write'));
    return { target: { write }, commit, release };
  }
  const staged = await OutputFolder.open(output, overwrite, [jobPath]);
  return {
    target: { folder: staged.folder },
    commit: async () => staged.commit(),
    release: () => staged.release(),
  };
}
