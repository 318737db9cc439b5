import type { Ordering } from '../../engine/workspace.js';
import { collatedOrder } from '../../keys/collation.js';
import type { KeyOptions, Keys } from '../../keys/key-spec.js';
import type { Order } from '../../keys/type.js';
import { type KeyPair, parseKeyPairs, withSuffixes } from '../pairs.js';

export type Change = 'added' | 'removed' | 'changed';

/** What the options of a diff ask for, and what it has found. Each run needs its own. */
export class Diffing {
  /** Without any, whole rows are compared. */
  readonly on: KeyPair[];
  /** The order of `on`, unless its bytes give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  /** Kept up to date during the run. */
  readonly counts: Record<Change, number> = { added: 0, removed: 0, changed: 0 };
  /** False if the reader of the rows has left early. */
  isComplete = false;

  constructor(options: KeyOptions & { on?: Keys }) {
    this.on = options.on === undefined ? [] : parseKeyPairs('on', options.on);
    this.keyOrder = collatedOrder(
      this.on.map(([key]) => key),
      options,
    );
    this.ordering = withSuffixes(this.keyOrder);
  }
}
