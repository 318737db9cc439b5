import { SpillwayError } from '../base/errors.js';
import { jobError } from './failures.js';

/** How long timers and sockets that a job left open may keep the process alive. */
const LINGER_MS = 1000;

/**
 * For a process that exists to run a job, and so never for a library's host. The job's code has ways of
 * ending the process, and none of them may pass for success. `work` must end when its run is aborted.
 */
export async function supervised<T>(work: (run: AbortController) => Promise<T>): Promise<T> {
  const run = new AbortController();
  const fail = (problem: string): void => run.abort(new SpillwayError('ERR_SPILLWAY_JOB', problem));
  const { exit } = process;
  process.on('uncaughtException', (cause) => run.abort(jobError('the job failed', cause)));
  process.once('beforeExit', () => fail('the job waits for a promise that never settles'));
  process.exit = (code) => {
    fail(`the job called process.exit(${code ?? ''}); to fail it, throw an error`);
    throw run.signal.reason;
  };
  try {
    return await work(run);
  } finally {
    process.exit = exit;
    setTimeout(() => process.exit(), LINGER_MS).unref();
  }
}
