import { awaitedLater, type Deferred, deferred, type Wait } from '../../base/async.js';

/** One task's place in line. */
export interface Turn {
  /** Runs `action` after all that earlier tasks do. The task need wait only once it holds too much. */
  add(size: number, action: () => Wait): Promise<void>;
  /** Settles when all of the task's actions are done. */
  end(): Promise<void>;
}

/** Puts what tasks write and reject in the order of the tasks, while they run side by side. */
export class Turns {
  readonly #allowance: number;
  readonly #run: AbortController;
  #last: Promise<void> = Promise.resolve();

  constructor(allowance: number, run: AbortController) {
    this.#allowance = allowance;
    this.#run = run;
  }

  next(): Turn {
    const ended: Deferred<void> = deferred();
    let tail = this.#last;
    let held = 0;
    let acted = false;
    this.#last = ended.promise;
    return {
      add: async (size, action) => {
        acted = true;
        held += size;
        tail = awaitedLater(
          tail.then(async () => {
            this.#run.signal.throwIfAborted();
            await action();
            held -= size;
          }),
        );
        tail.catch((error: unknown) => this.#run.abort(error));
        if (held > this.#allowance) await tail;
      },
      async end() {
        tail.then(ended.resolve, ended.reject);
        if (acted) await tail;
      },
    };
  }
}
