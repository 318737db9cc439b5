import type { Wait } from '../base/async.js';
import { optionError, show, usageError } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import type { Place } from '../engine/places.js';

export type Params = Readonly<Record<string, string>>;

export function checkParams(params: Params): Params {
  for (const [name, value] of Object.entries(params))
    if (typeof value !== 'string')
      throw optionError(`params.${name} must be a string, but is ${show(value)}`);
  return { ...params };
}

/** What user code can know about where it runs. */
export interface Context {
  readonly params: Params;
  /** The partition being reduced; 0 in a mapper. */
  readonly partition: number;
  /** Where the current item came from, in a job's mapper. */
  readonly file: string | undefined;
  readonly line: number | undefined;
  /** Adds to a counter of your own, in `monitor.counters.custom`. */
  count(name: string, amount?: number): void;
}

export interface MapContext extends Context {
  /** Waits until what was emitted has moved on. An async mapper that emits without limit calls it. */
  drain(): Promise<void>;
}

export interface ReduceContext<K> extends Context {
  /** The full key of the current value. */
  readonly key: K;
}

/** Where the current item came from. Whoever feeds a mapper keeps it up to date. */
export type Origin = Place;

export function counterOf(monitor: Monitor): Context['count'] {
  const { custom } = monitor.counters;
  return (name, amount = 1) => {
    if (!Number.isFinite(amount))
      throw usageError(`the counter ${show(name)} cannot grow by ${show(amount)}`);
    custom[name] = (custom[name] ?? 0) + amount;
  };
}

export function mapContext(monitor: Monitor, params: Params, origin: Origin, drain: () => Wait): MapContext {
  return {
    params,
    partition: 0,
    get file() {
      return origin.file;
    },
    get line() {
      return origin.line;
    },
    count: counterOf(monitor),
    drain: async () => drain(),
  };
}
