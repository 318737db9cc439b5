// Errors of a job's own code.

import { type ErrorCode, type ErrorDetails, reasonOf, SpillwayError } from '../base/errors.js';

/** Faults that user code only passes on, as when it waits for a disk that is full. */
const NOT_THE_JOBS: ErrorCode[] = [
  'ERR_SPILLWAY_JOB',
  'ERR_SPILLWAY_IO',
  'ERR_SPILLWAY_DISK_FULL',
  'ERR_SPILLWAY_CORRUPT',
  'ERR_SPILLWAY_MEMORY',
];

/** `what` is a phrase such as "map failed". */
export function jobError(what: string, cause: unknown, place: ErrorDetails = {}): SpillwayError {
  if (cause instanceof SpillwayError && NOT_THE_JOBS.includes(cause.code)) return cause;
  return new SpillwayError('ERR_SPILLWAY_JOB', `${what}: ${reasonOf(cause)}`, { ...place, cause });
}

/** For user code that the engine calls by itself: comparators, partitioners and a key class's methods. */
export function taskError(error: unknown): SpillwayError {
  return error instanceof SpillwayError ? error : jobError('the job failed', error);
}
