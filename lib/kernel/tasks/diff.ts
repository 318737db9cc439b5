// What the kernel needs to know of the columns of a diff.

import { HISTOGRAM_SIZE, NUMBER_ROOM } from '../protocol.js';

/** For finding the rows that are certainly unchanged. */
export interface EqualPairs {
  /**
   * Four words for each column that is compared: its position and its `Likeness`, on one side and then the other.
   * Without any, rows with one key are equal.
   */
  columns: Uint32Array;
  /** Above all of those positions, and at most `MAX_PAIRED_POSITIONS`. */
  positions: number;
  /** How many cells of a value come before its row. */
  leadingCells: number;
  /** Whether a position means one column on both sides. */
  areAligned: boolean;
}

/** Six words for each lie in a sort's histogram. */
export const MAX_PAIRED_POSITIONS = HISTOGRAM_SIZE / 32;

/** For the keys of one side's whole rows. */
export interface RowKeying {
  side: number;
  leadingCells: number;
  /** The address of `rowKeyingSize` bytes. They begin with two words for each position: its column's number, and its `Likeness`. */
  work: number;
  positions: number;
  /** Above the numbers of all columns. */
  count: number;
}

/** A column has two words of its own, and a bit. */
export function rowKeyingSize({ positions, count }: Pick<RowKeying, 'positions' | 'count'>): number {
  return 8 * positions + NUMBER_ROOM + 9 * count;
}
