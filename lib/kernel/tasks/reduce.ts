// The tasks of a group: folding frames, and writing the rows of what is left.

import { type NumberFold, type NumberType, PADDING, type ResultKind } from '../protocol.js';
import { type Formatting, formattingSize, type Output } from './format.js';
import { type Span, type WholeGroups } from './span.js';

/** How many of each a summary has. The limbs include that of the records. */
export interface SummaryLayout {
  limbs: number;
  names: number;
  candidates: number;
}

/** Only the first `count` frames of each group are wanted. If `unique`, those with one key count as one. */
export interface TopOfGroups {
  count: number;
  unique: boolean;
}

/** A way to make fewer frames that the kernel knows. */
export type Reduction =
  { summary: SummaryLayout; top?: undefined } | { top: TopOfGroups; summary?: undefined };

/** A combiner that the kernel knows. */
export interface NumberFolding {
  fold: NumberFold;
  type: NumberType;
}

/** The hash tables that a scan passes its frames through. */
export interface TableUse {
  /** One for each thread. */
  addresses: number[];
  /** The place in the whole input that address 0 would have. */
  origin: number;
}

/** Moves the frames of one hash table into another, as far as that has room. */
export interface AbsorbTask {
  op: 'absorb';
  table: number;
  frames: Span;
  reduction: Reduction;
}

/** A column of a group's row, as the kernel writes it. */
export interface ResultPlan {
  kind: ResultKind;
  /** The first limb or, for a candidate, its number. */
  source: number;
  /** The tag of its tallies. */
  field?: number;
  /** A quantile's fraction is `numerator` × 10^-`places`. */
  numerator?: number;
  places?: number;
}

export function packResults(results: ResultPlan[]): Uint8Array {
  const words = results.flatMap(({ kind, source, field = 0, numerator = 0, places = 0 }) => [
    kind,
    source,
    field,
    numerator,
    places,
  ]);
  return new Uint8Array(Uint32Array.from(words).buffer);
}

/** For each field, the kernel needs this much work space after the packed results. */
const RESULT_WORK_PER_FIELD = 12;

/** For the rows of cells that wait to be formatted. */
export const RESULT_ROWS_SIZE = 1 << 16;

/** Writes the rows of ordinary groups. */
export interface ResultsTask {
  op: 'results';
  /** Sorted and folded. */
  frames: Span;
  /** Whether the first group may have begun before these frames, and so is passed over. */
  isContinued: boolean;
  reduction: Reduction;
  /** From `packResults`, with their number and that of the fields. */
  results: { packed: Uint8Array; count: number; fields: number };
  formatting: Formatting | undefined;
  output: Output;
  /** `resultsWorkSize` bytes, and then room for the rows. The task stops early if they would take more. */
  work: Span;
}

export interface GroupRows extends WholeGroups {
  count: number;
}

export function resultsWorkSize({
  results,
  formatting,
}: Pick<ResultsTask, 'results' | 'formatting'>): number {
  const own = results.packed.length + results.fields * RESULT_WORK_PER_FIELD;
  return own + RESULT_ROWS_SIZE + PADDING + formattingSize(formatting);
}
