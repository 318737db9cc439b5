// The task that joins rows to a side which is in memory.

import type { Formatting, Output } from './format.js';
import type { Span } from './span.js';

/** Where the index of a join's right side lies. assembly/lookup.ts has its layout. */
export interface LookupIndex {
  buckets: number;
  bucketCount: number;
  seed: number;
  /** As of a time: four bytes for each frame. */
  list?: number;
  /** How many bytes of a key follow its suffix. */
  tail: number;
}

export interface LookupTask {
  op: 'lookup';
  index: LookupIndex;
  /** The left rows, and the `nextMatch` of the task that stopped at the first of them. */
  frames: Span;
  match: number;
  /** A set of `Written`. */
  written: number;
  /** The right's part of a row without a match. Its first `jointLength` bytes go before any right row. */
  noRight: Span;
  jointLength: number;
  formatting?: Formatting;
  output: Output;
  /** For the rows, after `formattingSize` bytes. The task stops early if they would take more. */
  out: Span;
}

export interface LookupResult {
  rows: Span;
  /** The first frame whose rows are not all written. */
  stop: number;
  nextMatch: number;
  anyMatched: boolean;
}
