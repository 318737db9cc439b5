import { optionError } from '../base/errors.js';
import { checkChoice, checkInteger } from '../base/options.js';
import { type Combiner, keepOne } from '../engine/combiner.js';

/** Which of the sorted records are wanted. */
export interface Selection {
  /** Keeps one record for each key. */
  unique?: boolean;
  /** Which one, by arrival. The first by default. */
  keep?: 'first' | 'last';
  /** Keeps only this many records, and takes memory in proportion. */
  limit?: number;
}

export const SELECTION_OPTIONS = ['unique', 'keep', 'limit'] as const;

export function selector({ unique, keep, limit }: Selection): Combiner | undefined {
  if (keep !== undefined && !unique) throw optionError('keep needs unique (-u)');
  if (limit !== undefined) checkInteger('limit', limit, 0);
  const createFold = unique ? keepOne(checkChoice('keep', keep ?? 'first', ['first', 'last'])) : undefined;
  return createFold || limit !== undefined ? { createFold, limit } : undefined;
}
