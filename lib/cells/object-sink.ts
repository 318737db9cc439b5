// The sink that gives each row to JavaScript.

import type { Wait } from '../base/async.js';
import { SpillwayError } from '../base/errors.js';
import type { Place } from '../engine/places.js';
import {
  type ObjectReader,
  type RowContext,
  type RowInfo,
  type RowSink,
  type RowWriter,
  traceFields,
  type WrittenSchema,
} from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader } from '../kernel/frames.js';
import { Payload } from '../kernel/protocol.js';
import { FRAMES } from '../kernel/tasks.js';
import { PLACE_FIELD } from '../types/field.js';
import type { Column } from '../types/schema.js';
import { decoderOf } from '../types/tree.js';
import { MemberReader, type ReaderOptions } from './object-reader.js';

export const ROWS_PER_TURN = 512;

/** Takes a row that is a JavaScript value. A caller awaits each call. */
export type Put = (row: unknown, context: RowContext) => Wait;

/** Gives every row to `put`, and settles at the end. It is called once. */
export type ObjectStream = (put: Put) => Promise<void>;

export async function eachFrame(
  space: Workspace,
  frames: Buffer,
  visit: (frame: CellReader) => Wait,
): Promise<void> {
  const frame = new CellReader(frames);
  for (let count = 1; frame.next(); count++) {
    const wait = visit(frame);
    if (wait) await wait;
    if (count % ROWS_PER_TURN === 0) await space.checkpoint();
  }
}

/** A writer that calls `visit` for each row. */
export function eachRow(space: Workspace, visit: (frame: CellReader) => Wait): RowWriter {
  return {
    output: FRAMES,
    add: (rows) => eachFrame(space, space.kernel.heap.slice(rows), visit),
    async end() {},
  };
}

/** Rejects the record if the error is that of a bad member, which a callback has read. Any other is thrown. */
export function setAside({ monitor }: Workspace, error: unknown): void {
  const record = error instanceof SpillwayError ? error.facts.details.record : undefined;
  if (!record) throw error;
  monitor.reject(record, () => error as SpillwayError);
}

/** Checks a row before it leaves the plan, after which no member may throw. A bad row is set aside, or is an error. */
export function isValid(space: Workspace, row: unknown, { hasInvalid }: RowContext): boolean {
  try {
    if (hasInvalid) Object.values(row ?? {});
    return true;
  } catch (error) {
    setAside(space, error);
    return false;
  }
}

export interface ObjectDemand extends ReaderOptions {
  /** Whether each row needs its place, for a step that may fail on it. */
  traces?: boolean;
}

function arrayOf(frame: CellReader, columns: Column[], asText = false): unknown[] {
  const cells: unknown[] = [];
  while (frame.nextCell()) {
    const column = columns[cells.length];
    cells.push(
      asText ? frame.cellText() : frame.cellStart === frame.cellEnd ? null : decoderOf(column)(frame),
    );
  }
  return cells;
}

/** `once` says which operator made the rows, if one did. `arrays` has rows without a header be arrays. */
export function objectSink(
  space: Workspace,
  put: Put,
  demand: ObjectDemand & { arrays?: boolean },
  once?: Place['once'],
): RowSink {
  const { monitor, places } = space;
  const { asText, arrays } = demand;
  const shared = { fidelity: 'objects', needsUtf8: true, casts: () => !asText, isLenient: !arrays } as const;
  let { traces = false } = demand;
  let reader: ObjectReader | undefined;
  /** Set if the rows begin with their records, for rejects. */
  let passed: RowInfo | undefined;

  function readerOf(schema: WrittenSchema): ObjectReader['read'] {
    if (arrays && schema.headerless) return (frame) => arrayOf(frame, schema.columns, asText);
    const members = new MemberReader(schema, demand, passed);
    return (frame, context) => members.readPayload(frame, context);
  }

  return {
    form: { ...shared, payload: Payload.Cells, fields: [PLACE_FIELD] },
    formFor(source) {
      if (!source.objectReader && source.schema.open) return undefined;
      reader = source.objectReader?.(!!demand.keepsCells);
      // A value that does not fit its column is an error that names its place.
      traces ||= !source.holdsObjects;
      if (reader)
        return [
          { ...shared, payload: Payload.None, fields: [...(traces ? [PLACE_FIELD] : []), ...reader.fields] },
        ];
      passed = monitor.takesRejects ? source : undefined;
      return [{ ...shared, payload: Payload.Cells, fields: traceFields(monitor) }, source.schema];
    },
    open(schema) {
      const read = reader ? reader.read : readerOf(schema!);
      const isPlaced = reader ? traces : !schema!.isUnplaced;
      let item = 0;
      return eachRow(space, (frame) => {
        const context: RowContext = isPlaced && frame.nextCell() ? places.read(frame) : { item: ++item };
        if (once) context.once = once;
        return put(read(frame, context), context);
      });
    },
  };
}

/** Passes on items that were read together. `lines` has the line or the number of each. */
export async function putAll(
  { items, lines }: { items: unknown[]; lines: number[] },
  put: Put,
  placeOf: (line: number) => Place,
): Promise<void> {
  for (let i = 0; i < items.length; i++) {
    const wait = put(items[i], placeOf(lines[i]));
    if (wait) await wait;
  }
}
