// Shows each row to JavaScript, which keeps or drops it, and may compute fields and columns of it.

import { MAX_STREAMED } from '../engine/budget.js';
import {
  type Column,
  columnNamed,
  countRead,
  type FedBatch,
  type Feed,
  type FeedRequest,
  mapInputs,
  type RowBatch,
  type RowSource,
  shapeOf,
  type Table,
} from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { Payload } from '../kernel/protocol.js';
import { type KeySpec, plainField } from '../keys/key-spec.js';

/** Writes one cell for the row that is being kept. */
export type CellWriter = (out: FrameWriter) => void;

/** A column that is computed. It takes the place of one with the same name, or else comes last. */
export interface Assigned extends Pick<Column, 'name' | 'decimalComma'> {
  write: CellWriter;
}

export interface RowFilter {
  /** What it reads, at the start of each frame's value. */
  fields: KeySpec[];
  needsUtf8?: boolean;
  /** It looks at no more rows than this. */
  limit?: number;
  assigned: Assigned[];
  /** For a field that it computes. */
  writerOf(field: KeySpec): CellWriter | undefined;
  /** Calls `keep` with the start of each frame that stays, in order. Gives false if it wants no more. */
  visit(frames: Buffer, keep: (start: number) => void): boolean | Promise<boolean>;
}

/** The assigned columns have the first positions, since a sparse table does not yet know its last. */
function tableWith(table: Table, assigned: Assigned[]): Table {
  const own = assigned.map(({ name, decimalComma }, position) => ({
    ...columnNamed(name, position),
    decimalComma,
  }));
  const byName = new Map(own.map((column) => [column.name, column]));
  return {
    headerless: table.headerless,
    sparse: table.sparse,
    get columns() {
      const shifted = table.columns.map(
        (column) => byName.get(column.name) ?? { ...column, position: own.length + column.position },
      );
      return [...shifted, ...own.filter((column) => !shifted.includes(column))];
    },
  };
}

/** Copies the cells of a row, with the assigned ones in their places. */
class RowAssigner {
  readonly #assigned: Assigned[];
  /** By position in the row that is read: the number of the column that replaces it. */
  readonly #replacements: number[] = [];
  readonly #isWritten: boolean[];

  constructor({ columns }: Table, assigned: Assigned[]) {
    this.#assigned = assigned;
    this.#isWritten = assigned.map(() => false);
    for (const { name, position } of columns)
      this.#replacements[assigned.length + position] = assigned.findIndex((each) => each.name === name);
  }

  copy(frame: CellReader, out: FrameWriter): void {
    this.#isWritten.fill(false);
    for (let expected = 0; frame.nextValue();) {
      const replacement = this.#replacements[frame.position];
      const position = replacement >= 0 ? replacement : frame.position;
      if (position !== expected) out.position(position);
      expected = position + 1;
      if (replacement >= 0) this.#write(replacement, out);
      else out.copyCell(frame);
    }
    for (let number = 0; number < this.#assigned.length; number++) {
      if (this.#isWritten[number]) continue;
      out.position(number);
      this.#write(number, out);
    }
  }

  #write(number: number, out: FrameWriter): void {
    this.#isWritten[number] = true;
    this.#assigned[number].write(out);
  }
}

export function filtered(space: Workspace, source: RowSource, filter: RowFilter): Feed {
  const { kernel, monitor, budget } = space;
  const { assigned } = filter;
  const table = assigned.length > 0 ? tableWith(source.table, assigned) : source.table;
  let wantsMore = true;

  function columnOf(name: string): Column | undefined {
    const writer = filter.writerOf(plainField(name));
    const own = writer ? assigned.find(({ write }) => write === writer) : source.columnOf(name);
    return own && table.columns.find((column) => column.name === own.name);
  }

  async function read(request: FeedRequest): ReturnType<Feed['read']> {
    const writers = request.fields.map((field) => filter.writerOf(field));
    const fields = [...new Set([...filter.fields, ...request.fields.filter((_, i) => !writers[i])])];
    const indexes = new Map(fields.map((field, i) => [field, i]));
    const sources = request.fields.map((field, i) => writers[i] ?? indexes.get(field)!);
    const assigns = assigned.length > 0 && request.payload !== Payload.None;
    const scan = await source.scan({
      ...request,
      fields,
      firstPosition: assigns ? assigned.length : request.firstPosition,
      needsUtf8: request.needsUtf8 || filter.needsUtf8,
      capacity: Math.min(request.capacity ?? budget.segment, MAX_STREAMED),
      limit: filter.limit,
    });
    /** Where each field's cell starts, and then where the payload does. */
    const starts = new Uint32Array(fields.length + 1);

    function copyRow(frame: CellReader, assigner: RowAssigner | undefined, out: FrameWriter): void {
      starts[0] = frame.valueStart;
      for (let i = 1; i < starts.length; i++) starts[i] = (frame.nextCell(), frame.cellEnd);
      for (let i = 0; i < sources.length; i++) {
        const from = sources[i];
        if (typeof from === 'number') out.appendFrom(frame, starts[from], starts[from + 1]);
        else from(out);
      }
      out.beginValue();
      if (assigner) assigner.copy(frame, out);
      else out.appendFrom(frame, frame.cellEnd, frame.end);
    }

    function keeper(frames: Buffer, out: FrameWriter): (start: number) => void {
      const frame = new CellReader(frames);
      const assigner = assigns ? new RowAssigner(source.table, assigned) : undefined;
      return (start) => {
        out.beginKey();
        try {
          copyRow(frame.seek(start), assigner, out);
        } catch (error) {
          out.cancelFrame();
          throw error;
        }
        out.endFrame();
      };
    }

    async function* kept(batches: AsyncGenerator<RowBatch>): AsyncGenerator<FedBatch> {
      if (!wantsMore) return;
      const out = new FrameWriter();
      for await (const { frames, records, bytesRead } of batches) {
        countRead(monitor, source, records);
        const bytes = kernel.heap.slice(frames);
        try {
          wantsMore = await filter.visit(bytes, keeper(bytes, out));
        } finally {
          // The rows before a bad one come first, since a later step may want no more.
          yield { frames: out.take(), bytesRead };
        }
        if (!wantsMore) return;
      }
    }

    return {
      inputs: mapInputs(scan.inputs, kept),
      finish: (leftUnread) => scan.finish(leftUnread || !wantsMore),
    };
  }

  return {
    ...shapeOf(source),
    table,
    keepsRecords: source.keepsRecords && assigned.length === 0,
    columnOf,
    read,
  };
}
