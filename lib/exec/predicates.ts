// Shows rows in the kernel to the user's functions, which drop some or give their keys. The rows keep their bytes.

import { ComputedKeys } from '../cells/object-encoder.js';
import { objectReaderOf } from '../cells/object-reader.js';
import { BadRow, eachFrame, type ObjectStream, originalAt } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { RowContext, RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { RowFilter } from '../operators/filter/batches.js';
import type { BoundCall, BoundLimit } from '../plan/bound.js';
import { PLACE_FIELD, REJECT_FIELD } from '../types/field.js';
import { calledOn } from './callbacks.js';
import { taken } from './object-steps.js';
import { withoutBadRows } from './object-streams.js';

/** A row's context, and the start of its frame. */
type FrameContext = RowContext & { start: number };

/** Builds each row's object once, for all the steps and for the keys that the step after them computes. */
export function rowFilterOf(
  space: Workspace,
  source: RowSource,
  steps: (BoundCall | BoundLimit)[],
): RowFilter {
  const reader = objectReaderOf(space, source, {});
  const filters = steps.map((step) => (step.op === 'limit' ? { count: step.count } : step));
  const keepsOriginals = steps.some((step) => step.op !== 'limit' && step.onError === 'reject');
  const keys = new ComputedKeys();
  let current: [row: unknown, context: RowContext];
  return {
    fields: [PLACE_FIELD, ...(keepsOriginals ? [REJECT_FIELD] : []), ...reader.fields],
    needsUtf8: true,
    assigned: [],
    compute: (field, compute, out) => keys.write(field, compute, current[0], placeIn(current[1]), out),
    async visit(frames, keep) {
      const batch: ObjectStream = (put) =>
        eachFrame(space, frames, (frame) => {
          frame.nextCell();
          const context = space.places.read(frame) as FrameContext;
          context.start = frame.start;
          if (keepsOriginals) {
            context.original = originalAt(frame, source);
            frame.nextCell();
          }
          return put(reader.read(frame, context), context);
        });
      const kept = filters.reduce(
        (rows, filter) => ('count' in filter ? taken(rows, filter) : calledOn(space, rows, filter)),
        batch,
      );
      await withoutBadRows(
        space,
        kept,
      )((row, context) => {
        current = [row, context];
        keys.nextRow();
        try {
          keep((context as FrameContext).start);
        } catch (error) {
          BadRow.of(error).report(space);
        }
      });
      return filters.every((filter) => !('count' in filter) || filter.count > 0);
    },
  };
}
