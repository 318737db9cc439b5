// Finds a job's inputs.

import fs from 'node:fs';
import { type Readable, Stream } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { ioError, optionError, show } from '../base/errors.js';
import { isStandardInput, listFiles, storedSource } from '../io/file-source.js';
import { type FileStamp, stampOf } from '../io/file-stamp.js';
import { type ByteSource, type Chunks, chunkSource } from '../io/source.js';
import { nameOf } from '../streams/pull.js';

/** A path of a file or a folder, `-` for standard input, or a stream of bytes. */
export type JobInput = string | URL | AsyncIterable<Uint8Array | string>;

/** A regular file, which any thread can read; or a stream, which only this one can, and only once. */
export type Input = { path: string; size: number; stamp: FileStamp } | { stream: ByteSource };

function inputAt(path: string): Input {
  try {
    const stats = isStandardInput(path) ? undefined : fs.statSync(path);
    return stats?.isFile()
      ? { path, size: stats.size, stamp: stampOf(stats) }
      : { stream: storedSource(path) };
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}

function inputsOf(given: JobInput, run: AbortController): Input[] {
  if (typeof given === 'string') return listFiles(given).map(inputAt);
  if (given instanceof URL) return inputsOf(fileURLToPath(given), run);
  if (!(Symbol.asyncIterator in Object(given)))
    throw optionError(`an input must be a path or a stream of bytes, but is ${show(given)}`);
  const stream = given instanceof Stream ? (given as Stream as Readable) : undefined;
  async function* chunks(): AsyncGenerator<Uint8Array | string> {
    try {
      yield* given as Chunks;
    } catch (cause) {
      throw failed(cause);
    }
  }
  const name = nameOf(given, 'input');
  const failed = (cause: unknown): Error => ioError(`read ${name}`, Object(cause));
  // It may fail, or the run may, while it waits its turn.
  stream?.on('error', (cause) => run.abort(failed(cause)));
  run.signal.addEventListener('abort', () => stream?.destroy());
  return [{ stream: chunkSource(name, chunks()) }];
}

/** Folders give their files by name, and those of the folders within them. */
export function listInputs(given: JobInput | readonly JobInput[], run: AbortController): Input[] {
  return ([given].flat() as JobInput[]).flatMap((each) => inputsOf(each, run));
}
