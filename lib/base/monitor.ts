import { after, awaitedLater, isThenable, type Wait } from './async.js';
import { cloneBytes } from './bytes.js';
import { type Message, type SpillwayError, withoutStack, worded } from './errors.js';
import { checkOptions } from './options.js';

export interface Counters {
  /** Records that were read to be sorted. */
  records: number;
  /** Bytes of text that were read, after any decompression. */
  bytesRead: number;
  emptyRows: number;
  rejected: number;
  mapIn: number;
  mapOut: number;
  partitionIn: number;
  partitionOut: number;
  sortIn: number;
  /** Less than `sortIn` when a combiner has joined records. */
  sortOut: number;
  mergeIn: number;
  mergeOut: number;
  reduceIn: number;
  reduceOut: number;
  groups: number;
  /** Sorted runs and partitioned segments that the sort wrote to disk. */
  spills: number;
  /** Bytes written to temp files, by spills and by merge passes. */
  spilledBytes: number;
  /** Includes the last merge, unless there was only one run, as in a sort that partitions. */
  mergePasses: number;
  /** Calls of a comparator. The radix path makes none. */
  sortComparisons: number;
  mergeComparisons: number;
  groupingComparisons: number;
  /** What user code counted with `context.count`. */
  custom: Record<string, number>;
}

export function addCounters(total: Counters, { custom, ...own }: Counters, sign = 1): void {
  for (const name of Object.keys(own) as (keyof typeof own)[]) total[name] += sign * own[name];
  for (const [name, amount] of Object.entries(custom))
    total.custom[name] = (total.custom[name] ?? 0) + sign * amount;
}

export interface Progress {
  /** `sort` reads, sorts and spills; `merge` is a pass from disk to disk; `output` is the last merge. */
  phase: 'sort' | 'merge' | 'output';
  /** Bytes done in this phase. */
  done: number;
  /** Bytes in this phase, where that is known. */
  total: number | undefined;
}

export interface Warning {
  code:
    | 'MIXED_KEY'
    | 'MIXED_COLUMN'
    | 'SHEET_ERROR'
    | 'OTHER_SHEETS'
    | 'REPEATED_NAME'
    | 'TITLE_ROWS'
    | 'REPEATED_HEADER'
    | 'GUESSED_QUOTE'
    | 'NO_MATCHES'
    | 'LATE_MEMBER'
    | 'UNSHARED_COLUMNS'
    | 'NO_EXECUTORS';
  message: string;
}

export interface Rejection {
  /** The record as it was read, with its line ending. Empty for a stage that takes objects. */
  record: Buffer;
  /** A copy of the object, for a stage that takes objects. */
  item?: unknown;
  /** Says where the record is, and what is wrong with it. */
  error: SpillwayError;
}

export interface MonitorOptions {
  /** Called at the start and end of each phase, and up to ten times a second in between. */
  onProgress?: ((progress: Progress) => void) | undefined;
  onWarning?: ((warning: Warning) => void) | undefined;
  /** Takes the bad records, one at a time. It may be async. Without it, the first bad record is an error. */
  onReject?: ((rejection: Rejection) => unknown) | undefined;
}

/** Builds a bad record's error. That costs many times what the record did, so it waits until it is wanted. */
export type Explain = (record: Buffer) => SpillwayError;

/** Where bad records go. */
export interface RejectSink {
  /** Whether it may want the error of any record, and not only of the first. */
  readonly wantsErrors: boolean;
  /** The record lasts only for the call. */
  add(record: Buffer, explain: Explain, item: unknown): void;
  /** Settles once it can take more without holding them in memory. */
  drained?(): Wait;
}

class LazyRejection implements Rejection {
  /** An own property, so that a copy of the rejection has it. One pair of accessors serves all. */
  static readonly #errorProperty: PropertyDescriptor & ThisType<LazyRejection> = {
    enumerable: true,
    configurable: true,
    get() {
      return (this.#error ??= withoutStack(() => this.#explain(this.record)));
    },
    set(error: SpillwayError) {
      this.#error = error;
    },
  };

  record: Buffer;
  item: unknown;
  declare error: SpillwayError;
  readonly #explain: Explain;
  #error: SpillwayError | undefined;

  constructor(record: Buffer, explain: Explain, item: unknown) {
    this.record = cloneBytes(record);
    this.item = item;
    this.#explain = explain;
    Object.defineProperty(this, 'error', LazyRejection.#errorProperty);
  }
}

/** Each call waits for the one before. A failure is reported by `drained`. */
export function callingSink(onReject: (rejection: Rejection) => unknown): RejectSink {
  let pending: Promise<void> | undefined;
  const settle = (call: Promise<void>): void => void (pending === call && (pending = undefined));
  return {
    wantsErrors: true,
    add(record, explain, item) {
      const rejection = new LazyRejection(record, explain, item);
      const result = pending ? pending.then(() => onReject(rejection)) : onReject(rejection);
      if (!isThenable(result)) return;
      const call: Promise<void> = Promise.resolve(result).then(() => settle(call));
      pending = awaitedLater(call);
    },
    drained() {
      const call = pending;
      return call?.finally(() => settle(call));
    },
  };
}

const PROGRESS_INTERVAL_MS = 100;

/** How a run reports to its caller. Pass it to a stage as `monitor`. */
export class Monitor {
  /** Kept up to date during the run. */
  readonly counters: Counters = {
    records: 0,
    bytesRead: 0,
    emptyRows: 0,
    rejected: 0,
    mapIn: 0,
    mapOut: 0,
    partitionIn: 0,
    partitionOut: 0,
    sortIn: 0,
    sortOut: 0,
    mergeIn: 0,
    mergeOut: 0,
    reduceIn: 0,
    reduceOut: 0,
    groups: 0,
    spills: 0,
    spilledBytes: 0,
    mergePasses: 0,
    sortComparisons: 0,
    mergeComparisons: 0,
    groupingComparisons: 0,
    custom: Object.create(null) as Record<string, number>,
  };

  /** @internal */
  declare rejects: RejectSink | undefined;
  readonly #options: MonitorOptions;
  #progress: Progress = { phase: 'sort', done: 0, total: undefined };
  #reportedAt = 0;

  constructor(options: MonitorOptions = {}) {
    checkOptions('Monitor', options, ['onProgress', 'onWarning', 'onReject']);
    this.#options = options;
    if (options.onReject) this.rejects = callingSink(options.onReject);
  }

  /** @internal The same monitor, for one run whose bad records go to these sinks too. */
  alsoRejectingTo(added: RejectSink[]): Monitor {
    if (added.length === 0) return this;
    const sinks = this.rejects ? [...added, this.rejects] : added;
    const rejects: RejectSink = {
      wantsErrors: true,
      add: (...rejected) => sinks.forEach((sink) => sink.add(...rejected)),
      drained: () => sinks.reduce((wait: Wait, sink) => after(wait, () => sink.drained?.()), undefined),
    };
    return Object.assign(new Monitor(this.#options), { counters: this.counters, rejects });
  }

  /** @internal For reading the same input again. It has had its counts, warnings and rejects, and so only progress is told. */
  repeating(): Monitor {
    const rejects: RejectSink | undefined = this.rejects && { wantsErrors: false, add() {} };
    return Object.assign(new Monitor({ onProgress: this.#options.onProgress }), { rejects });
  }

  /** @internal Settles once the records that were rejected so far have been taken. */
  drained(): Wait {
    return this.rejects?.drained?.();
  }

  /** @internal */
  get takesRejects(): boolean {
    return this.rejects !== undefined;
  }

  /** @internal */
  beginPhase(phase: Progress['phase'], total?: number): void {
    this.#progress = { phase, done: 0, total };
    this.#report();
  }

  /** @internal */
  advance(bytes: number): void {
    this.#progress.done += bytes;
    if (performance.now() - this.#reportedAt >= PROGRESS_INTERVAL_MS) this.#report();
  }

  /** @internal */
  endPhase(): void {
    this.#progress.total = this.#progress.done;
    this.#report();
  }

  /** @internal The command and a job's tasks replace it, to word warnings in their own way. */
  warn(code: Warning['code'], text: Message): void {
    this.#options.onWarning?.({ code, message: worded(text) });
  }

  /** @internal Throws the error unless the caller takes rejected records. */
  reject(record: Buffer, explain: Explain, item?: unknown): void {
    if (!this.rejects) throw explain(record);
    this.counters.rejected++;
    this.rejects.add(record, explain, item);
  }

  #report(): void {
    this.#reportedAt = performance.now();
    this.#options.onProgress?.({ ...this.#progress });
  }
}
