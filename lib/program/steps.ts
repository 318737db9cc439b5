// Small steps from which tasks are put together.

import type { Wait } from '../base/async.js';
import type { Step } from '../streams/stage.js';

/** The end of a chain. An abort that reaches it fails the whole run. */
export function sink<In>(run: AbortController, push: (chunk: In) => Wait, end = (): Wait => {}): Step<In> {
  return {
    push(chunk) {
      run.signal.throwIfAborted();
      return push(chunk);
    },
    end() {
      run.signal.throwIfAborted();
      return end();
    },
    abort: (reason) => run.abort(reason),
  };
}

/** Lets several steps feed `next` in turn. */
export function keptOpen<In>(next: Step<In>): Step<In> {
  return { push: (chunk) => next.push(chunk), end() {}, abort: (reason) => next.abort(reason) };
}

/** Shows each chunk to `look` on its way. */
export function tap<In>(look: (chunk: In) => void, next: Step<In>): Step<In> {
  return {
    push(chunk) {
      look(chunk);
      return next.push(chunk);
    },
    end: () => next.end(),
    abort: (reason) => next.abort(reason),
  };
}

/** Settles as `work` does, or at once when the run fails, since user code may never return. */
export async function unlessAborted<T>({ signal }: AbortController, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  let onAbort = (): void => {};
  const aborted = new Promise<never>((_, reject) => (onAbort = () => reject(signal.reason)));
  signal.addEventListener('abort', onAbort);
  try {
    return await Promise.race([aborted, work()]);
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}

/** Feeds a chain and ends it. Any failure aborts the chain and the run, and the first is the one thrown. */
export async function drive<In>(
  run: AbortController,
  chain: Step<In>,
  feed: (chain: Step<In>) => Promise<void>,
): Promise<void> {
  try {
    await unlessAborted(run, () => feed(chain).then(() => chain.end()));
  } catch (error) {
    run.abort(error);
    chain.abort(run.signal.reason);
    throw run.signal.reason;
  }
}
