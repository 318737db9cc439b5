// Runs the command line again: in another process, or on another thread.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { SHARE_ENV } from 'node:worker_threads';
import { signals } from 'signal-exit/signals';
import { endWorker, startWorker } from '../base/workers.js';
import { deathError } from '../job/local/pool.js';
import { abandonOutput } from '../io/output-folder.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs this command again with a flag that Node takes only at its start, and ends as that run does. */
export async function relaunch(flag: string): Promise<number> {
  const child = spawn(process.execPath, [flag, ...process.execArgv, ...process.argv.slice(1)], {
    stdio: 'inherit',
    // The C library otherwise reserves 64 MB of addresses for each thread.
    env: { MALLOC_ARENA_MAX: '2', ...process.env },
  });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  return code ?? 1;
}

/** A thread that is within a system call cannot be stopped, and is not waited for. */
const STOP_MS = 500;

/**
 * A signal handler runs only when the event loop turns, and a job's code may never let it. So a command
 * with `outputs` to clear up runs on a worker, and keeps the main thread for signals. Gives the exit code.
 */
export async function runOnWorker(argv: string[], outputs: string[]): Promise<number> {
  const worker = startWorker(new URL('bin.js', import.meta.url), {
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
    await Promise.race([endWorker(worker), setTimeout(STOP_MS)]);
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
