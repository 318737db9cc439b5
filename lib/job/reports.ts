// Tasks count on a monitor of their own, and report to the caller's. That is the same on every thread.

import { decodeLatin1 } from '../base/bytes.js';
import { type Message, type SpillwayError, withoutStack } from '../base/errors.js';
import {
  addCounters,
  type Counters,
  Monitor,
  type Progress,
  type RejectSink,
  type Warning,
} from '../base/monitor.js';
import { type PackedError, packError, unpackError } from './failures.js';

/** What has happened since the last report. It is plain JSON. */
export interface Report {
  counters: Counters;
  /** Bytes that the last merge has given. */
  merged: number;
  warnings: { code: Warning['code']; text: Message }[];
  /** The records are Latin-1. Under `'records'`, only the first of a report has its error. */
  rejections: { record: string; error?: PackedError }[];
}

/** What the caller wants of bad records. With `'none'`, the first is an error. */
export type RejectsWanted = 'none' | 'records' | 'errors';

export function rejectsWantedBy(monitor: Monitor | undefined): RejectsWanted {
  if (!monitor?.rejects) return 'none';
  return monitor.rejects.wantsErrors ? 'errors' : 'records';
}

const MAX_REJECTIONS_HELD = 1024;

/** Reports as often as a monitor shows progress, and whenever `flush` is called. */
export class Reporter {
  readonly monitor: Monitor;
  readonly #send: (report: Report) => void;
  readonly #warnings: Report['warnings'] = [];
  readonly #rejections: Report['rejections'] = [];
  #mergedBefore = 0;

  constructor(wanted: RejectsWanted, send: (report: Report) => void) {
    this.#send = send;
    this.monitor = new Monitor({
      onProgress: ({ phase, done }) => {
        const merged = phase === 'output' ? Math.max(0, done - this.#mergedBefore) : 0;
        this.#mergedBefore = phase === 'output' ? done : 0;
        this.flush(merged);
      },
    });
    this.monitor.warn = (code, text) => void this.#warnings.push({ code, text });
    if (wanted === 'none') return;
    const wantsErrors = wanted === 'errors';
    const add: RejectSink['add'] = (record, explain) => {
      const explained = wantsErrors || this.#rejections.length === 0;
      const error = explained ? packError(withoutStack(() => explain(record))) : undefined;
      if (
        this.#rejections.push({ record: decodeLatin1(record, 0, record.length), error }) >=
        MAX_REJECTIONS_HELD
      )
        this.flush();
    };
    this.monitor.rejects = { wantsErrors, add };
  }

  flush(merged = 0): void {
    const { counters } = this.monitor;
    const report = {
      counters: { ...counters, custom: { ...counters.custom } },
      merged,
      warnings: this.#warnings.splice(0),
      rejections: this.#rejections.splice(0),
    };
    // In place, since steps keep hold of these objects.
    addCounters(counters, report.counters, -1);
    for (const name of Object.keys(counters.custom)) delete counters.custom[name];
    this.#send(report);
  }
}

/** Each task that meets these reports them. */
const ONCE_A_RUN: Warning['code'][] = ['REPEATED_HEADER', 'GUESSED_QUOTE', 'SHEET_ERROR', 'REPEATED_NAME'];

/** Passes reports on to the caller's monitor. */
export class Tally {
  readonly monitor: Monitor;
  readonly #warned = new Set<Warning['code']>();
  #phase: Progress['phase'] | undefined;

  constructor(monitor: Monitor) {
    this.monitor = monitor;
  }

  /** Ends the current phase, and begins any next one. */
  enter(phase?: Progress['phase'], total?: number): void {
    if (this.#phase) this.monitor.endPhase();
    this.#phase = phase;
    if (phase) this.monitor.beginPhase(phase, total);
  }

  count({ counters, merged, warnings }: Report): void {
    // The monitor counts rejected records itself.
    addCounters(this.monitor.counters, { ...counters, rejected: 0 });
    for (const { code, text } of warnings) {
      if (!this.#warned.has(code)) this.monitor.warn(code, text);
      if (ONCE_A_RUN.includes(code)) this.#warned.add(code);
    }
    if (this.#phase) this.monitor.advance(counters.bytesRead + (this.#phase === 'sort' ? 0 : merged));
  }

  reject({ rejections }: Pick<Report, 'rejections'>): void {
    for (const { record, error } of rejections)
      this.monitor.reject(Buffer.from(record, 'latin1'), () => unpackError(error!) as SpillwayError);
  }
}
