// Two sources in one sort, as for a join or a diff: their keys, and the walk over them.

import type { Wait } from '../base/async.js';
import type { GroupCursor } from '../engine/group-cursor.js';
import type { ScanRequest } from '../engine/rows.js';
import type { Ordering } from '../engine/workspace.js';
import type { CellReader } from '../kernel/frames.js';
import { inTurn } from '../keys/composites.js';
import type { Order } from '../keys/type.js';
import type { Field } from '../types/field.js';

export type KeyPair = [left: Field, right: Field];

export type SideKeys = Required<Pick<ScanRequest, 'keys' | 'keySuffixes'>>;

const BY_SUFFIX: Order<number> = { load: (input) => input.byte(), compare: (a, b) => a - b };

/** The order of keys with their suffixes, given that of their fields. */
export function withSuffixes(order: Order | undefined): Ordering {
  return { order: order && inTurn([order, BY_SUFFIX]) };
}

/** Sees the frames of each key in turn. `first` is the first of them, with its value if the cursor keeps that. */
export interface KeyVisitor {
  add(frame: CellReader, first: CellReader): Wait;
  endKey(first: CellReader): Wait;
}

/** Shows the visitor some frames. The last of their keys is ended by later frames, or by the caller. */
export async function visitKeys(frames: Buffer, cursor: GroupCursor, visitor: KeyVisitor): Promise<void> {
  for (cursor.load(frames); cursor.next();) {
    if (cursor.beginsGroup) {
      const ended = cursor.first && visitor.endKey(cursor.first);
      if (ended) await ended;
      cursor.enter();
    }
    const wait = visitor.add(cursor.frame, cursor.first!);
    if (wait) await wait;
  }
}
