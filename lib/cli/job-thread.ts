// A signal handler runs only when the event loop turns, and a job's code may never let it. So a command
// that has output to clear up runs its job on a worker, and keeps the main thread for signals.

import { setTimeout } from 'node:timers/promises';
import { SHARE_ENV, Worker } from 'node:worker_threads';
import { signals } from 'signal-exit/signals';
import { deathError } from '../job/local/pool.js';
import { abandonOutput } from '../job/output-folder.js';

/** A thread that is within a system call cannot be stopped, and is not waited for. */
const STOP_MS = 500;

/** Runs the command line on a worker, and gives its exit code. `outputs` are the paths that it stages. */
export async function runOnWorker(argv: string[], outputs: string[]): Promise<number> {
  const worker = new Worker(new URL('bin.js', import.meta.url), {
    argv,
    env: SHARE_ENV,
    // Files are closed by whichever thread holds them last.
    trackUnmanagedFds: false,
  });
  let signalled = false;

  async function endBy(signal: NodeJS.Signals): Promise<void> {
    // Node ignores it, so that a file at its size limit is an error.
    if (signal === 'SIGXFSZ') return;
    signalled = true;
    await Promise.race([worker.terminate(), setTimeout(STOP_MS)]);
    outputs.forEach(abandonOutput);
    process.removeAllListeners(signal).kill(process.pid, signal);
  }
  for (const signal of signals) process.on(signal, () => void endBy(signal));

  try {
    return await new Promise<number>((resolve, reject) =>
      worker.on('exit', (code) => signalled || resolve(code)).on('error', reject),
    );
  } catch (cause) {
    outputs.forEach(abandonOutput);
    throw deathError(cause);
  }
}
