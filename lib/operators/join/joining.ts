// Both sides of a join go into one sort. A last byte on each key puts a key's right rows before its left.

import { optionError, show } from '../../base/errors.js';
import { checkChoice } from '../../base/options.js';
import type { Ordering } from '../../engine/workspace.js';
import { collatedOrder } from '../../keys/collation.js';
import { inTurn } from '../../keys/composites.js';
import {
  type KeyOptions,
  type Keys,
  type KeySpec,
  keySpec,
  mapKeys,
  type Specs,
  splitAt,
  splitModifiers,
} from '../../keys/key-spec.js';
import type { Order } from '../../keys/type.js';

const HOWS = ['inner', 'left', 'right', 'full', 'semi', 'anti'] as const;
export type How = (typeof HOWS)[number];

export interface JoiningOptions extends KeyOptions {
  /** Named keys, such as `['id']`. `'user_id=id'` names the left's field and then the right's. */
  on: Specs;
  /** `inner` by default. `semi` and `anti` give the left rows that have a match, or none, unchanged. */
  how?: How | undefined;
}

export enum KeySuffix {
  Right,
  Left,
  /** A key with an empty field, which matches nothing. */
  EmptyLeft,
  EmptyRight,
}

interface JoinKeys {
  keys: KeySpec[];
  keySuffixes: [KeySuffix, KeySuffix];
}

const BY_SUFFIX: Order<number> = { load: (input) => input.byte(), compare: (a, b) => a - b };

/** Modifiers may follow either name, and apply to both. */
function parsePair(spec: string): KeySpec[] {
  const [left, right = left, extra] = splitAt('=', spec).map((half) => half.trim());
  if (!left || !right || extra !== undefined)
    throw optionError(`on must be like id or user_id=id, but is ${show(spec)}`);
  const halves = [left, right].map((half) => splitModifiers(half));
  const modifiers = halves.flatMap(([, own]) => own);
  return halves.map(([name]) => keySpec(name, modifiers));
}

/** What the options of a join ask for, whatever the records come as. */
export class Joining {
  readonly how: How;
  readonly left: JoinKeys;
  readonly right: JoinKeys;
  /** The order of keys without their last bytes, unless their bytes give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  /** Whether the output has only left rows, as they came. */
  readonly filters: boolean;
  /** Whether that side's rows without a match are written. */
  readonly keepsLeft: boolean;
  readonly keepsRight: boolean;

  constructor(options: Omit<JoiningOptions, 'on'> & { on: Keys }) {
    const pairs = mapKeys('on', options?.on, parsePair, (key) => [key, key]);
    this.how = checkChoice('how', options.how ?? 'inner', HOWS);
    this.left = { keys: pairs.map(([left]) => left), keySuffixes: [KeySuffix.Left, KeySuffix.EmptyLeft] };
    this.right = {
      keys: pairs.map(([, right]) => right),
      keySuffixes: [KeySuffix.Right, KeySuffix.EmptyRight],
    };
    this.keyOrder = collatedOrder(this.left.keys, options);
    this.ordering = { order: this.keyOrder && inTurn([this.keyOrder, BY_SUFFIX]) };
    this.filters = this.how === 'semi' || this.how === 'anti';
    this.keepsLeft = ['left', 'full', 'anti'].includes(this.how);
    this.keepsRight = ['right', 'full'].includes(this.how);
  }
}
