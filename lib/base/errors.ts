import { getSystemErrorMap, inspect, types } from 'node:util';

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
  /** A callback of a chain threw. */
  | 'ERR_SPILLWAY_CALLBACK'
  /** Spark could not run a job. */
  | 'ERR_SPILLWAY_SPARK';

export interface ErrorDetails {
  cause?: unknown;
  file?: string;
  /** Counting from 1. */
  line?: number;
  /** In a workbook, where `line` is the row: the sheet, and the letters of each column by its name. */
  sheet?: { name: string; letters: [column: string, letters: string][] };
  /** In a binary file: the byte, counting from 0. */
  offset?: number;
  /** Among objects: the position in their stream, counting from 1. */
  item?: number;
  /** For a row that an operator made. The place is that of a row it was made from, or its own number. The word is such as `joined`. */
  once?: string;
  /** @internal For an error that passes through the user's code: the record to set aside. */
  record?: Buffer;
  /** The field or column at fault, and the start of what it holds. */
  field?: string;
  value?: string;
  /** The way out. */
  advice?: Message;
  /** Whether the error is one bad record, which the caller could have set aside. */
  rejectable?: boolean;
}

/** An option that a message names, by its name in the library. */
export interface NamedOption {
  option: string;
  value?: string | number | boolean;
}

/** Text that may name options, which the library and the command spell differently. It is plain JSON. */
export type Message = string | readonly (string | NamedOption)[];

export type Wording = (option: NamedOption) => string;

export function option(name: string, value?: string | number | boolean): NamedOption {
  return { option: name, value };
}

/** A template for a `Message`. */
export function message(
  strings: TemplateStringsArray,
  ...parts: (Message | NamedOption | number)[]
): Message {
  return strings.flatMap((string, i) => [
    string,
    ...[parts[i] ?? ''].flat().map((part) => (typeof part === 'number' ? String(part) : part)),
  ]);
}

const inLibrary: Wording = ({ option, value }) =>
  value === undefined ? `the ${option} option` : `${option}: ${inspect(value)}`;

export function worded(text: Message, wording = inLibrary): string {
  if (typeof text === 'string') return text;
  return text.map((part) => (typeof part === 'string' ? part : wording(part))).join('');
}

/** `file:line: `, or as much of it as is known. */
export function placeOf({ file, line, offset, item, once, sheet, field }: ErrorDetails): string {
  if (once) return `${placeOf({ file, line, item, sheet })}once ${once}, `;
  if (sheet) {
    const [, letters = ''] = sheet.letters.find(([name]) => name === field) ?? [];
    return `${file === undefined ? '' : `${file}:`}${sheet.name}${line === undefined ? '' : `!${letters}${line}`}: `;
  }
  if (item !== undefined) return `${placeOf({ file })}item ${item}: `;
  if (offset !== undefined) return `${placeOf({ file })}offset ${offset}: `;
  if (line === undefined) return file === undefined ? '' : `${file}: `;
  return file === undefined ? `line ${line}: ` : `${file}:${line}: `;
}

/** `file:line`, for the middle of a sentence. */
export function placeName(place: ErrorDetails): string {
  return placeOf({ ...place, once: undefined }).slice(0, -': '.length);
}

/** All that an error has to say: the place, the problem and the way out. */
export function fullMessage(problem: Message, details: ErrorDetails): Message {
  const { advice, rejectable } = details;
  const stated = message`${placeOf(details)}${problem}`;
  if (rejectable)
    return message`${stated}; ${advice ?? 'correct it'}, or set such records aside with ${option('onReject')}`;
  return advice === undefined ? stated : message`${stated}; ${advice}`;
}

export interface ErrorFacts {
  problem: Message;
  details: ErrorDetails;
}

/** Every error of Spillway's own. Match on `code`; messages may be reworded. */
export class SpillwayError extends Error {
  override readonly name = 'SpillwayError';
  readonly code: ErrorCode;
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly offset: number | undefined;
  /** The field or column at fault, and the start of what it holds. */
  readonly field: string | undefined;
  readonly value: string | undefined;
  readonly #problem: Message;
  readonly #details: ErrorDetails;

  constructor(code: ErrorCode, problem: Message, details: ErrorDetails = {}) {
    super(worded(fullMessage(problem, details)), 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.file = details.file;
    this.line = details.line;
    this.offset = details.offset;
    this.field = details.field;
    this.value = details.value;
    this.#problem = problem;
    this.#details = details;
  }

  /** @internal What the message is made of, for a caller that words it otherwise. */
  get facts(): ErrorFacts {
    return { problem: this.#problem, details: this.#details };
  }

  /** @internal The same error with other details. */
  with(details: ErrorDetails): SpillwayError {
    return new SpillwayError(this.code, this.#problem, { ...this.#details, ...details });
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

export function optionError(problem: Message): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_OPTION', problem);
}

export function usageError(problem: Message, details?: ErrorDetails): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_USAGE', problem, details);
}

export function inputError(problem: Message, details?: ErrorDetails): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_INPUT', problem, details);
}

export function limitError(problem: Message, details?: ErrorDetails): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_LIMIT', problem, details);
}

export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A failed system call, as "cannot `action`: why". `ifFull` is the way out when the disk is full. */
export function ioError(action: string, cause: unknown, ifFull: Message = 'free some space'): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const { code = '', errno = 0, message: why } = cause as NodeJS.ErrnoException;
  const problem = `cannot ${action}: ${getSystemErrorMap().get(errno)?.[1] ?? why}`;
  return ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code)
    ? new SpillwayError('ERR_SPILLWAY_DISK_FULL', problem, { cause, advice: ifFull })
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

/** What was thrown, in words. */
export function reasonOf(thrown: unknown): string {
  return types.isNativeError(thrown) ? thrown.message : `it threw ${show(thrown)}`;
}

/** A value that does not fit. Each struct or object on the way out adds to its path. */
export class Mismatch extends Error {
  readonly #path: (string | number)[] = [];

  constructor(expected: string, value: unknown, description = show(value)) {
    super(`must be ${expected}, but is ${description}`);
  }

  /** Notes that the error, if it is a mismatch, came from within a field. */
  static within(field: string | number, error: unknown): unknown {
    if (error instanceof Mismatch) error.#path.unshift(field);
    return error;
  }

  /** The error as users see it. `root` names the whole value. */
  static reported(root: string, error: unknown, place?: ErrorDetails): unknown {
    if (!(error instanceof Mismatch)) return error;
    return new SpillwayError(
      'ERR_SPILLWAY_TYPE',
      `${[root, ...error.#path.slice(0, 10)].join('.')} ${error.message}`,
      place,
    );
  }
}
