// The calling thread's side of the workers.

import { setTimeout } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { type Deferred, deferred } from '../../base/async.js';
import { message, option, SpillwayError, systemCode } from '../../base/errors.js';
import { endWorker } from '../../base/workers.js';
import type { TempFile } from '../../engine/temp-file.js';
import { unlessAborted } from '../../program/steps.js';
import { unpackError } from '../failures.js';
import type { Report } from '../reports.js';
import { shuffleFile } from '../shuffle.js';
import type { Assignment, FromWorker, Outcome, Question, ToWorker, WorkerSetup } from './messages.js';
import type { Spares } from './spares.js';

/** How long a worker has to stop by itself. */
const GRACE_MS = 200;

/** What a task may ask of the calling thread. */
export interface Services {
  report(report: Report): void;
  /** Gives nothing at the end. */
  read?(): Promise<Uint8Array | void>;
  write?(bytes: Buffer): Promise<void>;
}

export function deathError(cause: unknown): SpillwayError {
  const why =
    systemCode(cause) === 'ERR_WORKER_OUT_OF_MEMORY'
      ? 'it ran out of memory; keep less in the job, or raise --max-old-space-size'
      : cause instanceof Error
        ? message`${cause.message}; try again with ${option('parallel', 1)}`
        : `exit code ${String(cause)}; the job called process.exit, or waits for a promise that never settles`;
  return new SpillwayError('ERR_SPILLWAY_WORKER', message`a worker thread died: ${why}`, { cause });
}

class Thread {
  readonly #worker: Worker;
  readonly #run: AbortController;
  readonly #exited: Promise<void>;
  #current: { services: Services; outcome: Deferred<Outcome> } | undefined;
  #stopping = false;

  constructor(worker: Worker, setup: WorkerSetup, run: AbortController) {
    this.#run = run;
    this.#worker = worker;
    worker.postMessage(setup);
    const died = (cause: unknown): void => void (this.#stopping || run.abort(deathError(cause)));
    this.#exited = new Promise((resolve) => this.#worker.on('exit', () => resolve()));
    this.#worker.on('error', died).on('exit', died);
    this.#worker.on('message', (message: FromWorker) => {
      if (!run.signal.aborted) this.#serve(message).catch((error: unknown) => run.abort(error));
    });
  }

  perform(assignment: Assignment, services: Services): Promise<Outcome> {
    const { outcome } = (this.#current = { services, outcome: deferred<Outcome>() });
    this.#post({ kind: 'assignment', assignment });
    return unlessAborted(this.#run, () => outcome.promise);
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    this.#post({ kind: 'stop' });
    await Promise.race([this.#exited, setTimeout(GRACE_MS, undefined, { ref: false })]);
    await endWorker(this.#worker);
  }

  async #serve(message: FromWorker): Promise<void> {
    if (message.kind === 'failed') throw unpackError(message.error);
    const { services, outcome } = this.#current!;
    const answer = (question: Question, bytes: Uint8Array | void): void =>
      this.#post({ kind: 'answer', question, bytes });
    if (message.kind === 'report') services.report(message.report);
    else if (message.kind === 'done') outcome.resolve(message.outcome);
    else if (message.kind === 'read') answer('read', await services.read!());
    else answer('write', await services.write!(Buffer.from(message.bytes.buffer)));
  }

  #post(message: ToWorker): void {
    this.#worker.postMessage(message);
  }
}

export type Perform = Thread['perform'];

/** Starts workers as they are needed. It owns their shuffle files, which outlast any one of them. */
export class Pool {
  readonly #size: number;
  readonly #setup: Omit<WorkerSetup, 'fd'>;
  readonly #shuffles: boolean;
  readonly #run: AbortController;
  readonly #spares: Spares;
  readonly #threads: Thread[] = [];
  readonly #files: TempFile[] = [];

  constructor(
    size: number,
    setup: Omit<WorkerSetup, 'fd'>,
    shuffles: boolean,
    run: AbortController,
    spares: Spares,
  ) {
    this.#spares = spares;
    this.#size = size;
    this.#setup = setup;
    this.#shuffles = shuffles;
    this.#run = run;
  }

  /** Starts `work` for each item in order, with a thread to itself. */
  async each<T>(
    items: Iterable<T> | AsyncIterable<T>,
    work: (item: T, index: number, perform: Perform) => Promise<void>,
  ): Promise<void> {
    // One generator, which answers all threads in the order that they asked.
    const numbered = (async function* () {
      let index = 0;
      for await (const item of items) yield [item, index++] as const;
    })();
    const workOn = async (number: number): Promise<void> => {
      for (let next; !(next = await numbered.next()).done;) {
        this.#run.signal.throwIfAborted();
        const thread = (this.#threads[number] ??= this.#start());
        await work(...next.value, (assignment, services) => thread.perform(assignment, services));
      }
    };
    await unlessAborted(this.#run, () =>
      Promise.all(Array.from({ length: this.#size }, (_, number) => workOn(number))),
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.stop()));
    await Promise.all(this.#files.map((file) => file.close()));
  }

  #start(): Thread {
    const file = this.#shuffles ? shuffleFile(this.#setup.settings.resources.tmpDir) : undefined;
    if (file) this.#files.push(file);
    try {
      return new Thread(this.#spares.take(), { ...this.#setup, fd: file?.fd }, this.#run);
    } catch (cause) {
      throw deathError(cause);
    }
  }
}
