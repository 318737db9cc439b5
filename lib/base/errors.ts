import { getSystemErrorMap, inspect } from 'node:util';

export type ErrorCode =
  /** An option or argument is wrong. */
  | 'ERR_SPILLWAY_OPTION'
  /** A key or value does not fit its type or format. */
  | 'ERR_SPILLWAY_TYPE'
  /** Stages are in the wrong order, or user code broke a stage's contract. */
  | 'ERR_SPILLWAY_USAGE'
  /** The input is malformed, or lacks what was asked of it. */
  | 'ERR_SPILLWAY_INPUT'
  /** An input that should be sorted is not. */
  | 'ERR_SPILLWAY_UNSORTED'
  /** A record is too long or too deeply nested. */
  | 'ERR_SPILLWAY_LIMIT'
  | 'ERR_SPILLWAY_IO'
  | 'ERR_SPILLWAY_DISK_FULL'
  /** What was read back differs from what was written. */
  | 'ERR_SPILLWAY_CORRUPT'
  | 'ERR_SPILLWAY_MEMORY'
  /** A worker thread died. */
  | 'ERR_SPILLWAY_WORKER'
  /** A job's own code or program failed. */
  | 'ERR_SPILLWAY_JOB'
  /** Spark could not run a job. */
  | 'ERR_SPILLWAY_SPARK';

export interface ErrorDetails {
  cause?: unknown;
  file?: string;
  /** Counting from 1. */
  line?: number;
  /** In a binary file: the byte, counting from 0. */
  offset?: number;
  /** Among objects: the position in their stream, counting from 1. */
  item?: number;
}

/** `file:line: `, or as much of it as is known. */
export function placeOf({ file, line, offset, item }: ErrorDetails): string {
  if (item !== undefined) return `${placeOf({ file })}item ${item}: `;
  if (offset !== undefined) return `${placeOf({ file })}offset ${offset}: `;
  if (line === undefined) return file === undefined ? '' : `${file}: `;
  return file === undefined ? `line ${line}: ` : `${file}:${line}: `;
}

/** Every error of Spillway's own. Match on `code`; messages may be reworded. */
export class SpillwayError extends Error {
  override readonly name = 'SpillwayError';
  readonly code: ErrorCode;
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly offset: number | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(placeOf(details) + message, 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.file = details.file;
    this.line = details.line;
    this.offset = details.offset;
  }
}

/** The reader of an output has closed it, as `head` does when it has enough. */
export class ClosedOutputError extends SpillwayError {}

/** For work whose errors describe data. Their stacks tell nothing, and are most of their cost. */
export function withoutStack<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  // Not an assignment, which throws under --frozen-intrinsics.
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return work();
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
  }
}

export function optionError(message: string): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_OPTION', message);
}

export function usageError(message: string, details?: ErrorDetails): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_USAGE', message, details);
}

export function inputError(message: string, details?: ErrorDetails): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_INPUT', message, details);
}

export function limitError(message: string, details?: ErrorDetails): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_LIMIT', message, details);
}

export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A failed system call, as "cannot `action`: why". `wayOut` follows when the disk is full. */
export function ioError(action: string, cause: unknown, wayOut = 'free some space'): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const { code = '', errno = 0, message } = cause as NodeJS.ErrnoException;
  const problem = `cannot ${action}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`;
  return ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code)
    ? new SpillwayError('ERR_SPILLWAY_DISK_FULL', `${problem}; ${wayOut}`, { cause })
    : new SpillwayError('ERR_SPILLWAY_IO', problem, { cause });
}

const SHOWN_LENGTH = 80;

/** A value as a message shows it: on one line, and short. */
export function show(value: unknown): string {
  const shorten = (text: string): string =>
    text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
  if (typeof value === 'string') return JSON.stringify(shorten(value));
  return shorten(
    inspect(value, { depth: 1, breakLength: Infinity, maxArrayLength: 5 }).replace(/\n\s*/g, ' '),
  );
}
