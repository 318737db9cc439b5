// One scan for several readers. It asks for the fields of all of them, and each cuts its own out of every row.

import { Handoff } from '../base/handoff.js';
import { batchesOf, countRead, derivedFrom, type RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { Payload } from '../kernel/protocol.js';
import { allFields, type Field, shown } from '../types/field.js';
import { inOrder, isNamed, type Schema } from '../types/schema.js';
import type { CellBatch } from './batch.js';
import { type CellRequest, cellSource, type ReadCells } from './source.js';

/** Gives every batch to `put`, and settles at the end. A batch lasts until its call is done. */
export type BatchStream = (put: (batch: CellBatch) => Promise<void>) => Promise<void>;

/** The columns as each reader has them. */
export function sharedSchema(schema: Schema): Schema {
  return { ...schema, columns: inOrder(schema.columns) };
}

/** For a source with fixed columns. */
export class SharedScan {
  readonly #space: Workspace;
  readonly #source: RowSource;
  readonly #fields: Field[] = [];
  #needsUtf8 = false;

  constructor(space: Workspace, source: RowSource) {
    this.#space = space;
    this.#source = source;
  }

  /** The rows for one reader, whose workspace must have the same `places`. It must ask for a batch before the scan begins. */
  sourceFor(space: Workspace, batches: BatchStream): RowSource {
    const source = this.#source;
    const read: ReadCells = async (request) => {
      const cut = this.#add(request);
      async function* own(): AsyncGenerator<CellBatch> {
        yield* new Handoff<CellBatch>((put) =>
          batches((batch) => put({ ...batch, frames: cut(batch.frames) })),
        );
      }
      return { inputs: [own()], async finish() {} };
    };
    return cellSource(
      space,
      { ...derivedFrom(source), schema: sharedSchema(source.schema), keepsRecords: false },
      read,
    );
  }

  async *batches(): AsyncGenerator<CellBatch> {
    const { kernel, budget, monitor } = this.#space;
    // A row with a cell that does not fit its type is set aside here, or each reader of the cell would do so.
    const checked = allFields(this.#source.schema)
      .filter(({ column }) => monitor.takesRejects && isNamed(column))
      .map((field): Field => ({ ...shown(field), cast: 'strict' }));
    const scan = await this.#source.scan({
      ...{ fields: [...this.#fields, ...checked], payload: Payload.None, needsUtf8: this.#needsUtf8 },
      ...{ streams: true, capacity: budget.streamed },
    });
    for await (const { frames, records, hasMore } of batchesOf(scan)) {
      countRead(monitor, this.#source, records);
      yield { frames: kernel.heap.slice(frames), bytesRead: 0, hasMore };
    }
  }

  /** Gives a function that makes the request's frames of the scan's. */
  #add({
    fields,
    payload,
    fidelity = 'text',
    firstPosition = 0,
    needsUtf8 = false,
  }: CellRequest): (frames: Buffer) => Buffer {
    const row =
      payload === Payload.None
        ? []
        : allFields(this.#source.schema).map((field) => ({ ...shown(field), raw: fidelity }));
    const skipped = this.#fields.length;
    this.#fields.push(...fields, ...row);
    this.#needsUtf8 ||= needsUtf8;
    const out = new FrameWriter();
    function endAfter(frame: CellReader, count: number): number {
      for (let i = 0; i < count; i++) frame.nextCell();
      return frame.cellEnd;
    }
    return (frames) => {
      for (const frame = new CellReader(frames); frame.next();) {
        const start = endAfter(frame, skipped);
        const middle = endAfter(frame, fields.length);
        out.beginKey();
        out.appendFrom(frame, start, middle);
        out.beginValue();
        if (firstPosition > 0 && row.length > 0) out.position(firstPosition);
        out.appendFrom(frame, middle, endAfter(frame, row.length));
        out.endFrame();
      }
      return out.take();
    };
  }
}
