// Builds the steps that call the user's functions, or change some columns. Each checks what it can without rows.

import { awaitedLater, isThenable } from '../base/async.js';
import { optionError, show } from '../base/errors.js';
import { checkChoice, checkFunction, checkInteger, checkOptions } from '../base/options.js';
import type { Assign, Call, Calling, Plan, Rename, Validate } from '../plan/nodes.js';
import type { RowCallback, StandardSchema } from '../plan/user-code.js';
import type { CallbackOptions } from './options.js';

type AnyCallback = (row: never, context: never) => unknown;

function callingOf(op: string, callback: AnyCallback, options: CallbackOptions): Calling {
  const isEnd = op === 'forEach';
  checkFunction(`the callback of ${op}`, callback);
  checkOptions(op, options, isEnd ? ['concurrency', 'onError'] : ['concurrency', 'ordered', 'onError']);
  const { concurrency = 1, ordered = !isEnd, onError = 'fail' } = options;
  if (typeof ordered !== 'boolean')
    throw optionError(`ordered must be true or false, but is ${show(ordered)}`);
  return {
    callback: callback as RowCallback,
    concurrency: checkInteger('concurrency', concurrency, 1),
    ordered,
    onError: checkChoice('onError', onError, ['fail', 'reject']),
  };
}

export function callStep(op: Call['op'], input: Plan, callback: AnyCallback, options: CallbackOptions): Call {
  return { op, input, ...callingOf(op, callback, options) };
}

function entriesOf<Value>(owner: string, given: Record<string, Value>, example: string): [string, Value][] {
  const entries = typeof given === 'object' && !Array.isArray(given) ? Object.entries(given ?? {}) : [];
  if (entries.length === 0)
    throw optionError(`${owner} takes an object such as ${example}, but got ${show(given)}`);
  return entries;
}

export function setStep(input: Plan, columns: Record<string, AnyCallback>, options: CallbackOptions): Assign {
  const entries = entriesOf(
    'set',
    columns as Record<string, RowCallback>,
    '{ net: (row) => row.amount * 0.8 }',
  );
  for (const [name, compute] of entries) checkFunction(`${show(name)} of set`, compute);
  const callback: RowCallback = (row, context) => {
    let isAsync = false;
    const values = entries.map(([, compute]) => {
      const value = compute(row, context);
      // A later function may throw before this one is awaited.
      return isThenable(value) ? ((isAsync = true), awaitedLater(Promise.resolve(value))) : value;
    });
    return isAsync ? Promise.all(values) : values;
  };
  return { op: 'set', input, names: entries.map(([name]) => name), ...callingOf('set', callback, options) };
}

function checkName(owner: string, name: unknown): string {
  if (typeof name === 'string') return name;
  throw optionError(`${owner} takes the names of columns, but got ${show(name)}`);
}

export function dropStep(input: Plan, names: unknown[]): Plan {
  const dropped = names.flat().map((name) => [checkName('drop', name), undefined] as const);
  return dropped.length === 0 ? input : { op: 'rename', input, names: new Map(dropped) };
}

export function renameStep(input: Plan, given: Record<string, unknown>): Rename {
  const names = new Map<string, string>();
  for (const [name, each] of entriesOf('rename', given, "{ new: 'old' }")) {
    const old = checkName('rename', each);
    if (names.has(old)) throw optionError(`rename gives ${show(old)} two names; to copy a column, use set`);
    names.set(old, name);
  }
  return { op: 'rename', input, names };
}

export function validateStep(input: Plan, validator: StandardSchema): Validate {
  if (typeof validator?.['~standard']?.validate === 'function') return { op: 'validate', input, validator };
  throw optionError(
    `schema must be a Standard Schema, such as z.object({ … }) of zod, but is ${show(validator)}`,
  );
}
