// Keys of two sources that go into one sort, as for a join or a diff.

import { optionError, show } from '../base/errors.js';
import type { ScanRequest } from '../engine/rows.js';
import type { Ordering } from '../engine/workspace.js';
import { inTurn } from '../keys/composites.js';
import { type Keys, type KeySpec, keySpec, mapKeys, splitAt, splitModifiers } from '../keys/key-spec.js';
import type { Order } from '../keys/type.js';

export type KeyPair = [left: KeySpec, right: KeySpec];

export type SideKeys = Required<Pick<ScanRequest, 'keys' | 'keySuffixes'>>;

const BY_SUFFIX: Order<number> = { load: (input) => input.byte(), compare: (a, b) => a - b };

/** Each is `name` or `left=right`. Modifiers may follow either name, and apply to both. */
export function parseKeyPairs(name: string, keys: Keys, example = 'id or user_id=id'): KeyPair[] {
  function parsePair(spec: string): KeyPair {
    const [left, right = left, extra] = splitAt('=', spec).map((half) => half.trim());
    if (!left || !right || extra !== undefined)
      throw optionError(`${name} must be like ${example}, but is ${show(spec)}`);
    const halves = [left, right].map((half) => splitModifiers(half));
    const modifiers = halves.flatMap(([, own]) => own);
    return [keySpec(halves[0][0], modifiers), keySpec(halves[1][0], modifiers)];
  }
  return mapKeys(name, keys, parsePair, (key): KeyPair => [key, key]);
}

/** The order of keys with their suffixes, given that of their fields. */
export function withSuffixes(order: Order | undefined): Ordering {
  return { order: order && inTurn([order, BY_SUFFIX]) };
}
