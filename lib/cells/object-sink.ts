// The sink that gives each row to JavaScript.

import type { Wait } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import { SpillwayError } from '../base/errors.js';
import type { Place } from '../engine/places.js';
import {
  type ObjectReader,
  type Rejected,
  type RowContext,
  type RowInfo,
  type RowSink,
  type RowWriter,
  traceFields,
  type WrittenSchema,
} from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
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
  const frame = new CellReader(frames).cuttingText();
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

/** Stands in for a bad row among the steps on objects, so that it is reported in its turn. */
export class BadRow {
  readonly error: SpillwayError;
  readonly rejected: Rejected;

  constructor(error: SpillwayError, rejected: Rejected) {
    this.error = error;
    this.rejected = rejected;
  }

  /** For the error of a bad member, which a callback has read. Any other is thrown. */
  static of(error: unknown): BadRow {
    const record = error instanceof SpillwayError ? error.facts.details.record : undefined;
    if (!record) throw error;
    return new BadRow(error as SpillwayError, { record });
  }

  /** For a row that was read well, but that a schema or a callback refuses. */
  static refused(error: SpillwayError, row: unknown, { original, hasInvalid }: RowContext): BadRow {
    return new BadRow(error, { record: NO_BYTES, item: hasInvalid ? undefined : row, ...original?.() });
  }

  report({ monitor }: Workspace): void {
    monitor.reject(this.rejected.record, () => this.error, this.rejected.item);
  }
}

/** The row if none of its members throws, and otherwise a `BadRow`. Rows are checked before they leave the plan. */
export function checked(row: unknown, { hasInvalid }: RowContext): unknown {
  try {
    if (hasInvalid) Object.values(row ?? {});
    return row;
  } catch (error) {
    return BadRow.of(error);
  }
}

/** As `checked`, but a bad row is reported at once. */
export function isValid(space: Workspace, row: unknown, context: RowContext): boolean {
  const result = checked(row, context);
  if (result instanceof BadRow) result.report(space);
  return !(result instanceof BadRow);
}

/** Keeps the next cell, which is that of `REJECT_FIELD`, beyond its batch. The frame stays where it is. */
export function originalAt(frame: CellReader, source: RowInfo): RowContext['original'] {
  const { cellEnd } = frame;
  frame.nextCell();
  const cell = frame.cell();
  frame.cellEnd = cellEnd;
  return () => {
    const out = new FrameWriter();
    out.beginKey();
    out.beginValue();
    out.cell(cell);
    out.endFrame();
    const copy = new CellReader(out.written()).seek(0);
    copy.nextCell();
    return source.asRejected(copy);
  };
}

export interface ObjectDemand extends ReaderOptions {
  /** Whether each row needs its place, for a step that may fail on it. */
  traces?: boolean;
  /** Whether each row needs its `original`, for a step that may reject it. */
  originals?: boolean;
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
  /** Set if the rows are to keep those records. */
  let origin: RowInfo | undefined;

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
      origin = demand.originals && monitor.takesRejects && !source.holdsObjects ? source : undefined;
      if (reader) {
        const trace = origin ? traceFields(monitor) : traces ? [PLACE_FIELD] : [];
        return [{ ...shared, payload: Payload.None, fields: [...trace, ...reader.fields] }];
      }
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
        if (origin) context.original = originalAt(frame, origin);
        if (origin && reader) frame.nextCell();
        return put(read(frame, context), context);
      });
    },
  };
}
