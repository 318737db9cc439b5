// A worker takes as long to load as the calling thread takes to load the job and cut its input. So for a large input,
// workers start first, and learn later what they are for.

import fs from 'node:fs';
import type { Worker } from 'node:worker_threads';
import { clamp, GiB, MiB } from '../../base/options.js';
import { addressSpaceLimit, openFilesLimit } from '../../base/system.js';
import { workerModule } from '../../base/worker-module.js';
import { endWorker, startWorker } from '../../base/workers.js';
import type { InputRequest } from '../inputs.js';

/** A thread needs few descriptors to work, but Node opens dozens of modules at once while it loads. */
const FILES_PER_THREAD = 96;
const ADDRESS_SPACE_PER_THREAD = 3 * GiB;

/** Less input than this is done before the workers would have paid for their start. */
export const WORTH_THREADS = 16 * MiB;

/** How many workers the limits of this process allow. */
export function affordableThreads(): number {
  return Math.min(openFilesLimit() / FILES_PER_THREAD, addressSpaceLimit() / ADDRESS_SPACE_PER_THREAD) - 1;
}

/** Given a job's path, the worker makes ready to import it, but runs none of its code. */
function startJobWorker(jobPath?: string): Worker {
  // A worker inherits the host's flags, and with them any loader that the job needs. Unlike a file,
  // this line of code also starts under --input-type.
  return startWorker(`import(${JSON.stringify(workerModule('job/local/worker.js'))})`, {
    eval: true,
    workerData: jobPath,
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
  });
}

/** Only a hint. A path that cannot be read is reported when the inputs are listed. */
function sizeAtAGlance({ input, inputs }: InputRequest): number {
  const paths = [input, ...Object.values(inputs ?? {})].flat().filter((each) => typeof each === 'string');
  try {
    return paths.reduce((size, path) => size + fs.statSync(path).size, 0);
  } catch {
    return 0;
  }
}

export class Spares {
  readonly #workers = new Set<Worker>();

  /** Starts as many as a job's module will most likely need. */
  startFor(jobPath: string, request: InputRequest & { parallel?: number | undefined }): void {
    const wanted = Math.min(Number(request.parallel) || 1, Math.ceil(sizeAtAGlance(request) / WORTH_THREADS));
    const count = clamp(affordableThreads(), 0, wanted);
    while (count > 1 && this.#workers.size < count) {
      const worker = startJobWorker(jobPath);
      const forget = (): void => void this.#workers.delete(worker);
      this.#workers.add(worker.on('error', forget).on('exit', forget));
    }
  }

  /** Starts a worker if none is spare. */
  take(): Worker {
    const [worker = startJobWorker()] = this.#workers;
    this.#workers.delete(worker);
    return worker;
  }

  /** Ends those that were not taken. */
  async stop(): Promise<void> {
    const spare = [...this.#workers];
    this.#workers.clear();
    await Promise.all(spare.map(endWorker));
  }
}
