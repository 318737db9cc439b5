// The tasks of a join, as one thread runs them. WebAssembly hands back addresses as signed integers, hence each `>>> 0`.

import type { Exports } from './exports.js';
import { setFormatting, setOutput } from './settings.js';
import {
  formattingSize,
  type JoinTask,
  type LookupIndex,
  type LookupResult,
  type LookupTask,
  type MatchResult,
  type MatchTask,
  type Span,
} from './tasks.js';

export class JoinKernel {
  readonly #exports: Exports;
  readonly #memory: WebAssembly.Memory;

  constructor(exports: Exports, memory: WebAssembly.Memory) {
    this.#exports = exports;
    this.#memory = memory;
  }

  clearIndex(index: LookupIndex): void {
    this.#setIndex(index);
    this.#exports.clearLookupTable();
  }

  /** The frames are sorted, and lie right after the `count` that the index has. */
  addToIndex(index: LookupIndex, { start, end }: Span, count: number): void {
    this.#setIndex(index);
    this.#exports.indexFrames(start, end, count);
  }

  lookUp(task: LookupTask): LookupResult {
    const { index, frames, match, out } = task;
    const kernel = this.#exports;
    const start = this.#begin(task);
    this.#setIndex(index);
    const stop = kernel.lookUp(frames.start, frames.end, match, start, out.end) >>> 0;
    return { stop, nextMatch: kernel.nextMatch.value >>> 0, ...this.#written(start) };
  }

  match(task: MatchTask): MatchResult {
    const { frames, out } = task;
    const kernel = this.#exports;
    const start = this.#begin(task);
    const first = kernel.afterKey(frames.start, frames.end) >>> 0;
    const taken = { start: first, end: kernel.matchKeys(first, frames.end, start, out.end) >>> 0 };
    return { taken, ...this.#written(start) };
  }

  #setIndex({ buckets, bucketCount, seed, list = 0, isAsOf, tail }: LookupIndex): void {
    this.#exports.setJoinKeys(isAsOf, tail);
    this.#exports.setLookupTable(buckets, bucketCount, seed, list);
  }

  /** Gives the start of the rows. */
  #begin({ isAsOf, tail, written, noRight, jointLength, formatting, output, out }: JoinTask): number {
    const kernel = this.#exports;
    setFormatting(kernel, this.#memory, formatting, out.start);
    setOutput(kernel, output);
    kernel.setJoinKeys(isAsOf, tail);
    kernel.setJoinedRows(written, noRight.start, noRight.end, jointLength);
    return out.start + formattingSize(formatting);
  }

  #written(start: number): Pick<LookupResult, 'rows' | 'anyMatched'> {
    const { joinedEnd, anyMatched } = this.#exports;
    return { rows: { start, end: joinedEnd.value >>> 0 }, anyMatched: anyMatched.value !== 0 };
  }
}
