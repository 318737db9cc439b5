// The tasks that write the rows of a join.

import type { Formatting, Output } from './format.js';
import type { Span, WholeGroups } from './span.js';

/** assembly/join/rows.ts has the layout of the keys. */
export interface JoinKeys {
  isAsOf: boolean;
  /** How many bytes of a key follow its suffix. */
  tail: number;
}

/** Which rows are written, and what they are made of. */
export interface JoinPlan extends JoinKeys {
  /** A set of `Written`. */
  written: number;
  /** The right's part of a row without a match. Its first `jointLength` bytes go before any right row. */
  noRight: Span;
  jointLength: number;
}

export interface JoinTask extends JoinPlan {
  frames: Span;
  formatting?: Formatting | undefined;
  output: Output;
  /** For the rows, after `formattingSize` bytes. The task stops early if they would take more. */
  out: Span;
}

/** Joins frames of both sides that were sorted together. It passes over the first key and the last. */
export interface MatchTask extends JoinTask {
  op: 'match';
}

export interface MatchResult extends WholeGroups {
  anyMatched: boolean;
}

/** Where the index of a join's right side lies. assembly/join/lookup.ts has its layout. */
export interface LookupIndex extends JoinKeys {
  buckets: number;
  bucketCount: number;
  seed: number;
  /** As of a time: four bytes for each frame. */
  list?: number;
}

/** Joins left frames to a right side that is in memory. */
export interface LookupTask extends JoinTask {
  op: 'lookup';
  index: LookupIndex;
  /** The `nextMatch` of the task that stopped at the first of the frames. */
  match: number;
}

export interface LookupResult {
  rows: Span;
  /** The first frame whose rows are not all written. */
  stop: number;
  nextMatch: number;
  anyMatched: boolean;
}
