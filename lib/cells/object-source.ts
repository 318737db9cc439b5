// Streams of objects as a source.

import { awaitedLater, type Wait } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import { Handoff } from '../base/handoff.js';
import { KiB } from '../base/options.js';
import { type Batches, DEFAULT_MAX_RECORD, type RowInfo, type RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { CellReader } from '../kernel/frames.js';
import { Observation } from '../kernel/protocol.js';
import { readValue } from '../keys/any.js';
import { listColumns } from '../keys/key-spec.js';
import { RECORD_FIELD } from '../types/field.js';
import type { KeptCell } from '../types/kept.js';
import { Members } from '../types/members.js';
import type { Schema } from '../types/schema.js';
import type { CellBatch } from './batch.js';
import { FieldStats } from './field-stats.js';
import { type EncoderOptions, ObjectEncoder } from './object-encoder.js';
import { BadRow, type ObjectStream, type Put } from './object-sink.js';
import { type CellOptions, type CellRequest, cellSource } from './source.js';

/** Rows are scanned once they have this many bytes. */
const BATCH_BYTES = 128 * KiB;

/** Passes on each batch when it is full or, if `isPrompt`, as soon as the stream waits. */
function batched(
  space: Workspace,
  rows: ObjectStream,
  encoder: ObjectEncoder,
  size: number,
  isPrompt: boolean,
): Handoff<Buffer> {
  const { frames } = encoder;
  return new Handoff(async (put) => {
    /** Set while the batch is being read, since the next row would overwrite it. */
    let reading = undefined as Wait;
    let scheduled: NodeJS.Immediate | undefined;
    const flush = (): Promise<void> =>
      (reading = awaitedLater((async () => put(frames.take()))().then(() => void (reading = undefined))));
    function flushIdle(): void {
      scheduled = undefined;
      if (!reading && frames.length > 0) void flush();
    }
    const add: Put = (row, context) => {
      if (reading) return reading.then(() => add(row, context));
      try {
        encoder.add(row, context);
      } catch (error) {
        BadRow.of(error).report(space);
      }
      if (frames.length >= size) return flush();
      if (isPrompt) scheduled ??= setImmediate(flushIdle);
      return undefined;
    };
    await rows(add).finally(() => clearImmediate(scheduled));
    await reading;
    await flush();
  });
}

/** Each stream is one input. `schema` has what is known of the rows before they are read. */
export function objectSource(
  space: Workspace,
  streams: ObjectStream[],
  known: Schema,
  options: CellOptions & EncoderOptions = {},
): RowSource {
  const schema = known.open ? new Members(known) : known;
  const recordIn = (cell: CellReader): unknown => readValue(cell.from(cell.cellStart), space.shapes);

  async function read(request: CellRequest): Promise<Batches<CellBatch>> {
    const { fields, capacity, streams: isStreamed, eager } = request;
    const stats = new FieldStats(fields, space.monitor);
    async function* batches(rows: ObjectStream): AsyncGenerator<CellBatch> {
      const encoder = new ObjectEncoder(space, schema, request, options);
      const size = Math.min(BATCH_BYTES, (capacity ?? Infinity) / 2);
      for await (const frames of batched(space, rows, encoder, size, !!(isStreamed || eager))) {
        const { firstMembers = [], present } = encoder;
        const advice =
          firstMembers.length > 0
            ? `the first has ${listColumns(firstMembers)}`
            : 'the rows must be objects; parseStream makes them';
        if (frames.length > 0 && !stats.hasRecords) stats.noteRecords(async () => advice);
        present.forEach((has, field) => has && stats.note(field, Observation.Present, () => ({})));
        yield { frames, bytesRead: 0 };
      }
    }
    return {
      inputs: streams.map(batches),
      finish: (leftUnread) => stats.conclude(known.place?.file, leftUnread),
    };
  }

  const info: RowInfo = {
    ...{ size: undefined, schema, maxRecordSize: DEFAULT_MAX_RECORD },
    ...{ keepsRecords: true, isDerived: true, holdsObjects: true, namesCells: !!known.open },
    objectReader: () => ({
      fields: [RECORD_FIELD],
      read(frame, context) {
        frame.nextCell();
        const row = recordIn(frame);
        if (frame.at < frame.cellEnd) context.kept = readValue(frame, space.shapes) as KeptCell[];
        return row;
      },
    }),
    asRejected: (record) => ({ record: NO_BYTES, item: recordIn(record) }),
  };
  return cellSource(space, info, read, { ...options, nulls: undefined });
}
