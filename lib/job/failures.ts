// How errors cross between threads and processes, and how a process outlasts a job that would end it.

import { type ErrorFacts, show, SpillwayError } from '../base/errors.js';
import { jobError } from '../program/errors.js';

/** Plain JSON. A structured clone would lose the class, the code and the place. */
export type PackedError =
  | { thrown: unknown }
  | { message: string; stack?: string; facts?: ErrorFacts; members: object; cause?: PackedError };

const MAX_CAUSES = 8;

function isPlain(value: unknown): boolean {
  return value === null || ['string', 'number', 'boolean', 'undefined'].includes(typeof value);
}

export function packError(error: unknown, depth = 0): PackedError {
  if (!(error instanceof Error)) return { thrown: isPlain(error) ? error : show(error) };
  const { name, message, stack } = error;
  return {
    message,
    stack,
    facts:
      error instanceof SpillwayError
        ? { ...error.facts, details: { ...error.facts.details, cause: undefined } }
        : undefined,
    members: { ...Object.fromEntries(Object.entries(error).filter(([, value]) => isPlain(value))), name },
    cause: 'cause' in error && depth < MAX_CAUSES ? packError(error.cause, depth + 1) : undefined,
  };
}

export function unpackError(packed: PackedError): unknown {
  if (!('message' in packed)) return packed.thrown;
  const { message, stack, facts, members, cause } = packed;
  const caused = cause ? { cause: unpackError(cause) } : {};
  if (!facts) return Object.assign(new Error(message, caused), members, { stack });
  delete facts.details.cause;
  const error = new SpillwayError((members as SpillwayError).code, facts.problem, {
    ...facts.details,
    ...caused,
  });
  return Object.assign(error, { stack });
}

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
