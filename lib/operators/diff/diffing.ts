import type { Ordering } from '../../engine/workspace.js';
import { KeyType } from '../../kernel/protocol.js';
import { collatedOrder } from '../../keys/collation.js';
import type { KeyOptions, Keys, KeySpec } from '../../keys/key-spec.js';
import type { Order } from '../../keys/type.js';
import { type KeyPair, parseKeyPairs, withSuffixes } from '../pairs.js';

export type Change = 'added' | 'removed' | 'changed';

/** Keys are compared as text, as values are, unless their type reads them. */
function asText(key: KeySpec): KeySpec {
  return { ...key, isSpelled: !key.compute && key.type !== KeyType.Num && key.type !== KeyType.Date };
}

/** What the options of a diff ask for, and what it has found. Each run needs its own. */
export class Diffing {
  /** Without any, whole rows are compared. */
  readonly on: KeyPair[];
  /** The order of `on`, unless its bytes give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  /** Kept up to date during the run. */
  readonly counts: Record<Change, number> = { added: 0, removed: 0, changed: 0 };
  /** How many columns only one side has. */
  unsharedColumns = 0;
  /** False if the reader of the rows has left early. */
  isComplete = false;

  constructor(options: KeyOptions & { on?: Keys }) {
    this.on =
      options.on === undefined
        ? []
        : parseKeyPairs('on', options.on).map(([old, current]) => [asText(old), asText(current)]);
    this.keyOrder = collatedOrder(
      this.on.map(([key]) => key),
      options,
    );
    this.ordering = withSuffixes(this.keyOrder);
  }
}
