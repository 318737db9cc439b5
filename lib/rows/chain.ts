// A chain is a plan: how to open its rows, step by step. Each run of it has one workspace, and ends as a whole.

import { setMaxListeners } from 'node:events';
import { deferred } from '../base/async.js';
import { type Counters, Monitor, type Warning } from '../base/monitor.js';
import { budgetBytes } from '../engine/budget.js';
import { type Ordering, type ResourceOptions, Workspace } from '../engine/workspace.js';
import type { OpenOptions } from '../formats/text/input.js';
import type { StageOptions } from '../streams/stage.js';

/** What a whole chain shares. */
export interface ChainResources extends ResourceOptions, StageOptions {}

/** What a step would have the files opened with. */
export type Hints = Pick<OpenOptions, 'names' | 'keepsTitles'>;

/** What one run of a chain holds. */
export class Scope {
  readonly space: Workspace;
  /** The names of the files that it reads. */
  readonly inputs: string[] = [];
  readonly #ended = new AbortController();

  constructor(space: Workspace) {
    this.space = space;
    setMaxListeners(0, this.#ended.signal);
  }

  /** Has something released when the run ends, however it does. */
  readonly own = (release: () => void): void => {
    if (this.#ended.signal.aborted) release();
    else this.#ended.signal.addEventListener('abort', release);
  };

  /** Work that is still under way fails at its next checkpoint. */
  end(): Promise<void> {
    this.#ended.abort();
    return this.space.close();
  }
}

/** A warning means that input may have been misread, so a script without a monitor must hear of it too. */
function emitWarning({ code, message }: Warning): void {
  process.emitWarning(message, { type: 'SpillwayWarning', code: `SPILLWAY_${code}` });
}

export interface Link<In, Out> {
  /** How many sorts it runs. Each gets an equal share of the budget. */
  sorts?: number;
  /** For a step that passes its rows on unchanged, `'later'` gives the hints of the next. */
  hints?: Hints | 'later';
  /** Chains that it opens too. */
  joined?: Chain<unknown>;
  /** The caller's streams that it uses. */
  streams?: readonly unknown[];
  apply(scope: Scope, rows: In): Out | Promise<Out>;
}

/** What a chain's links bring with them. */
export interface ChainParts {
  /** Of each of its sources. Where two give an option, the earlier counts. */
  resources: ChainResources[];
  streams: readonly unknown[];
  sorts: number;
}

export class Chain<Rows> {
  readonly open: (scope: Scope, hints?: Hints) => Promise<Rows>;
  readonly parts: ChainParts;

  constructor(open: Chain<Rows>['open'], parts?: Partial<ChainParts>) {
    this.open = open;
    this.parts = { resources: [], streams: [], sorts: 0, ...parts };
  }

  pipe<Out>({ sorts = 0, hints, joined, streams = [], apply }: Link<Rows, Out>): Chain<Out> {
    const all = [this.parts, { resources: [], streams, sorts }, ...(joined ? [joined.parts] : [])];
    return new Chain(
      async (scope, later) => apply(scope, await this.open(scope, hints === 'later' ? later : hints)),
      {
        resources: all.flatMap((each) => each.resources),
        streams: all.flatMap((each) => each.streams),
        sorts: all.reduce((sum, each) => sum + each.sorts, 0),
      },
    );
  }

  /** However it ends, it has closed its files and stopped its threads. `more` comes before the chain's own resources. */
  async run(
    finish: (scope: Scope, rows: Rows) => Promise<void>,
    more: ChainResources & Pick<Ordering, 'valueBreaksTies'> = {},
  ): Promise<Counters> {
    const all = [more, ...this.parts.resources];
    const given = <Name extends keyof ChainResources>(name: Name): ChainResources[Name] =>
      all.find((resources) => resources[name] !== undefined)?.[name];
    const signals = all.flatMap(({ signal }) => signal ?? []);
    for (const signal of signals) signal.throwIfAborted();
    const memory = budgetBytes(given('memory')) / Math.max(1, this.parts.sorts);
    const resources = {
      memory,
      tmpDir: given('tmpDir'),
      compress: given('compress'),
      parallel: given('parallel'),
    };
    const space = new Workspace(
      { ...resources, monitor: given('monitor') ?? new Monitor({ onWarning: emitWarning }) },
      { valueBreaksTies: more.valueBreaksTies },
    );
    const scope = new Scope(space);
    // The work may be waiting for a source or a callback that never answers.
    const aborted = deferred<never>();
    for (const signal of signals) {
      const abort = (): void => (aborted.reject(signal.reason), void space.close(signal.reason));
      signal.addEventListener('abort', abort);
      scope.own(() => signal.removeEventListener('abort', abort));
    }
    try {
      await Promise.race([aborted.promise, space.use(async () => finish(scope, await this.open(scope)))]);
      return space.monitor.counters;
    } finally {
      await scope.end();
    }
  }
}
