// The options of the random orders.

import { message, option, optionError } from '../base/errors.js';
import { checkInteger } from '../base/options.js';
import { wholeKeyOrder } from './collation.js';
import type { Order } from './type.js';

export interface ShuffleOptions {
  /** Puts rows with equal keys, and so without keys all rows, in random order. With `limit`, that is a uniform sample. */
  shuffle?: boolean | undefined;
  /** A whole number. One seed and one input give one order, at any budget and in any format. */
  seed?: number | undefined;
}

/** Checks the options, and gives the seed for one run. */
export function seedOf(
  { shuffle, seed, unique }: ShuffleOptions & { unique?: boolean },
  hasRandomKeys = false,
): number | undefined {
  if (shuffle && unique)
    throw optionError(
      message`${option('shuffle', true)} cannot be combined with ${option('unique', true)}; for a random row of each key, use ${option('limit', 1)} with ${option('per')}`,
    );
  if (shuffle || hasRandomKeys)
    return seed === undefined
      ? Math.floor(Math.random() * 2 ** 53)
      : checkInteger('seed', seed, 0, Number.MAX_SAFE_INTEGER);
  if (seed === undefined) return undefined;
  throw optionError(message`${option('seed')} needs ${option('shuffle', true)}`);
}

/** In a shuffle, a comparator must go on to the random rank that follows the keys. */
export function withRanks(order: Order | undefined, shuffle = false): Order | undefined {
  return order && shuffle ? wholeKeyOrder(order, true) : order;
}
