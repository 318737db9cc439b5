// The user's functions, wrapped so that an error names the row.

import { awaitedLater, isThenable } from '../base/async.js';
import { optionError, reasonOf, show, SpillwayError, usageError } from '../base/errors.js';
import { checkFunction } from '../base/options.js';
import type { Place } from '../engine/places.js';
import { KeyType } from '../kernel/protocol.js';
import { type Keys, plainKey } from '../keys/key-spec.js';

export type Callback = (row: unknown) => unknown;

/** What a callback of a chain gets after its row. */
export interface CallContext {
  /** Where the row was read, if that has a name. */
  file: string | undefined;
  /** The line that the row starts on or, for objects and Parquet, its number. A batch has that of its first row. */
  line: number;
  /** Aborts when the chain fails. */
  signal: AbortSignal;
}

export type RowCallback = (row: unknown, context: CallContext) => unknown;

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type SchemaResult =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

/** The part of standardschema.dev that a chain uses. zod, valibot and arktype have it. */
export interface StandardSchema<Input = unknown, Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => SchemaResult | Promise<SchemaResult>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/** Names the row, and has the stack of the user's error. */
export function callbackError(owner: string, cause: unknown, place: Place): unknown {
  if (cause instanceof SpillwayError) return cause;
  const error = new SpillwayError('ERR_SPILLWAY_CALLBACK', `${owner} failed: ${reasonOf(cause)}`, {
    ...place,
    cause,
  });
  const frames = /\n +at [^]*/.exec(String((cause as Error | undefined)?.stack))?.[0];
  if (frames) error.stack = `${error.name}: ${error.message}${frames}`;
  return error;
}

/** For a function of the user's that must not be async. */
export function guarded<In extends unknown[]>(
  owner: string,
  callback: (...values: In) => unknown,
): (place: Place, ...values: In) => unknown {
  checkFunction(owner, callback);
  return (place, ...values) => {
    let result: unknown;
    try {
      result = callback(...values);
    } catch (cause) {
      throw callbackError(owner, cause, place);
    }
    if (!isThenable(result)) return result;
    void awaitedLater(Promise.resolve(result));
    throw usageError(`${owner} must not be async; compute its value in a map before`, place);
  };
}

/** Keys as a script gives them: specs, functions and `desc(function)`. */
export type GivenKeys = string | object;

/** Functions are named `key`, `key2` and so on. */
export function keysOf(name: string, given: GivenKeys | undefined): Keys | undefined {
  if (given === undefined || typeof given === 'string') return given;
  let count = 0;
  return ([given].flat() as (string | Callback | { key: Callback; descending: boolean })[]).map((key) => {
    if (typeof key === 'string') return key;
    const descending = typeof key !== 'function';
    if (typeof key !== 'function' && key?.descending !== true)
      throw optionError(`${name} takes names, functions and desc(function), but has ${show(key)}`);
    if (typeof key === 'function' && key.length > 1)
      throw optionError(`${name} takes a function that gives a row's key, and not a comparator`);
    const call = guarded(`a function of ${name}`, typeof key === 'function' ? key : key.key);
    const field = plainKey(++count > 1 ? `key${count}` : 'key', KeyType.Value);
    return { ...field, descending, compute: (row, place) => call(place, row) };
  });
}

export interface AnyFold {
  init(key: object): unknown;
  step(accumulator: unknown, row: unknown): unknown;
  finish?(accumulator: unknown, key: object): unknown;
}

/** Its functions name the row that they failed on. */
export interface CheckedFold extends Record<keyof AnyFold, (place: Place, ...values: unknown[]) => unknown> {
  name: string;
}

export function checkedFold(name: string, fold: AnyFold): CheckedFold {
  const { init, step, finish = (accumulator: unknown): unknown => accumulator } = fold ?? {};
  if (typeof init !== 'function' || typeof step !== 'function' || typeof finish !== 'function')
    throw optionError(
      `the aggregate ${show(name)} must be a spec such as 'sum:amount', or { init, step, finish }`,
    );
  const own = (part: string, method: (...values: never[]) => unknown): CheckedFold['init'] =>
    guarded(`${part} of ${show(name)}`, method.bind(fold) as (...values: unknown[]) => unknown);
  return { name, init: own('init', init), step: own('step', step), finish: own('finish', finish) };
}
