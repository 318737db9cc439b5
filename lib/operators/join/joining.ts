import type { Ordering } from '../../engine/workspace.js';
import { GROUP_LENGTH_SIZE, KeySuffix } from '../../kernel/protocol.js';
import { orderOfKeys } from '../../keys/collation.js';
import type { KeyOptions } from '../../keys/notation.js';
import type { Order } from '../../keys/type.js';
import { asGroup, type Field } from '../../types/field.js';
import { type KeyPair, type SideKeys, withSuffixes } from '../pairs.js';
import type { Reach } from './reach.js';

export const HOWS = ['inner', 'left', 'right', 'full', 'semi', 'anti'] as const;
export type How = (typeof HOWS)[number];

export interface JoinKind {
  /** `inner` by default. `semi` and `anti` give the left rows that have a match, or none, unchanged. */
  how?: How | undefined;
  /** Gives the rows in the left's order. They stream if the right side fits in memory. Not for `right` or `full`. */
  keepOrder?: boolean | undefined;
}

/** A join whose keys are bound. */
export class Joining {
  readonly keepsOrder: boolean;
  /** The keys that must be equal. */
  readonly on: KeyPair[];
  /** For a join as of a time, which follows those keys. */
  readonly time: KeyPair | undefined;
  readonly within: Reach | undefined;
  readonly left: SideKeys;
  readonly right: SideKeys;
  /** How many bytes of a key follow its suffix. */
  readonly tail: number;
  /** The order of `on`, unless its bytes give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  /** Whether the output has only left rows, as they came. */
  readonly filters: boolean;
  /** Whether that side's rows without a match are written. */
  readonly keepsLeft: boolean;
  readonly keepsRight: boolean;

  constructor(on: KeyPair[], time: KeyPair | undefined, options: JoinKind & KeyOptions & { within?: Reach }) {
    const { how = 'inner', keepOrder = false } = options;
    this.keepsOrder = keepOrder;
    this.on = on;
    this.time = time;
    this.within = options.within;
    this.filters = how === 'semi' || how === 'anti';
    this.keepsLeft = ['left', 'full', 'anti'].includes(how);
    this.keepsRight = ['right', 'full'].includes(how);
    function keysOf(side: 0 | 1): Field[] {
      const equal = on.map((pair) => pair[side]);
      return time ? [...asGroup(equal), time[side]] : equal;
    }
    this.left = { keys: keysOf(0), keySuffixes: [KeySuffix.Left, KeySuffix.EmptyLeft] };
    this.right = { keys: keysOf(1), keySuffixes: [KeySuffix.Right, KeySuffix.EmptyRight] };
    this.tail = time && on.length > 0 ? GROUP_LENGTH_SIZE : 0;
    this.keyOrder = orderOfKeys(
      on.map(([left]) => left),
      options,
    );
    this.ordering = withSuffixes(orderOfKeys(this.left.keys, options));
  }
}
