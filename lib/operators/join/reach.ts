// How far back a join as of a time may look.

import type { Bytes } from '../../base/bytes.js';
import { message, option, optionError, show } from '../../base/errors.js';
import { KeyType } from '../../kernel/protocol.js';
import { parseSpan } from '../../keys/buckets.js';
import { compareDateKeys } from '../../keys/date-keys.js';
import { parseDecimal, readDecimalKey, subtract } from '../group/decimal.js';

export interface Reach {
  /** As the user gave it. */
  text: string;
  /** What the times must be. */
  type: KeyType.Num | KeyType.Date;
  /** Takes the keys of a left time and of a right one that is not after it. */
  covers(left: Bytes, leftStart: number, right: Bytes, rightStart: number): boolean;
}

export function parseReach(given: string | number): Reach {
  const text = String(given).trim().toLowerCase();
  const seconds = parseSpan(text);
  if (seconds !== undefined)
    return {
      ...{ text, type: KeyType.Date },
      covers: (left, leftStart, right, rightStart) =>
        compareDateKeys(left, leftStart, right, rightStart, seconds) <= 0,
    };
  if (!/^\d+(?:\.\d+)?(?:e[-+]?\d{1,3})?$/.test(text))
    throw optionError(
      message`${option('within')} must be a span in s, m, h or d, such as 2h, or a number, but is ${show(given)}`,
    );
  const limit = parseDecimal(text);
  return {
    ...{ text, type: KeyType.Num },
    covers: (left, leftStart, right, rightStart) =>
      subtract(subtract(readDecimalKey(left, leftStart), readDecimalKey(right, rightStart)), limit).units <=
      0n,
  };
}
