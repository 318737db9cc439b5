import type { Ordering } from '../../engine/workspace.js';
import { orderOfKeys } from '../../keys/collation.js';
import type { KeyOptions } from '../../keys/notation.js';
import type { Order } from '../../keys/type.js';
import { type KeyPair, withSuffixes } from '../pairs.js';

export type Change = 'added' | 'removed' | 'changed';

/** What a diff has found. It is kept up to date during the run. */
export interface Differences extends Record<Change, number> {
  /** How many columns only one side has. */
  unsharedColumns: number;
  /** False if the reader of the rows has left early. */
  isComplete: boolean;
}

/** A diff whose keys are bound. */
export class Diffing {
  /** Without any, whole rows are compared. */
  readonly on: KeyPair[];
  /** The order of `on`, unless its bytes give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  /** Whether it gives a row for each cell that differs. */
  readonly cells: boolean;
  readonly found: Differences = { added: 0, removed: 0, changed: 0, unsharedColumns: 0, isComplete: false };

  constructor(on: KeyPair[], options: KeyOptions & { cells?: boolean }) {
    this.on = on;
    this.cells = !!options.cells;
    this.keyOrder = orderOfKeys(
      on.map(([key]) => key),
      options,
    );
    this.ordering = withSuffixes(this.keyOrder);
  }
}
