// Shows each row to JavaScript, which keeps or drops it, and may compute fields and columns of it.

import { decodeLatin1 } from '../base/bytes.js';
import type { CellBatch } from '../cells/batch.js';
import { writeField } from '../cells/object-encoder.js';
import { withMembers } from '../cells/object-reader.js';
import { type CellOptions, type CellRequest, cellSource } from '../cells/source.js';
import { MAX_STREAMED } from '../engine/budget.js';
import {
  type Batches,
  countRead,
  derivedFrom,
  mapInputs,
  type ObjectReader,
  type RowBatch,
  type RowSource,
} from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { CELL_HEADER, Payload, POSITION_SIZE } from '../kernel/protocol.js';
import type { Compute } from '../keys/key-spec.js';
import { holderOf, valueAt } from '../keys/paths.js';
import { type Field, fieldOf, isHidden } from '../types/field.js';
import { writeMember } from '../types/kept.js';
import { type Column, inOrder, isNamed, type Schema } from '../types/schema.js';

/** Writes one cell for the row that is being kept. */
export type CellWriter = (out: FrameWriter) => void;

/** A column that is computed. It takes the place of one with the same name, or else comes last. */
export interface Assigned {
  column: Column;
  /** For the current row. */
  value: unknown;
}

export interface RowFilter {
  /** What it reads, at the start of each frame's value. */
  fields: Field[];
  needsUtf8?: boolean;
  /** It looks at no more rows than this. */
  limit?: number;
  assigned: Assigned[];
  /** For a key that is a function. */
  compute?(field: Field, compute: Compute, out: FrameWriter): void;
  /** Calls `keep` with the start of each frame that stays, in order. Gives false if it wants no more. */
  visit(frames: Buffer, keep: (start: number) => void): Promise<boolean>;
}

/** The assigned columns have the first positions, since an open schema does not yet know its last. */
export function withAssigned(input: Schema, assigned: Column[]): Schema {
  if (assigned.length === 0) return input;
  const own = inOrder(assigned);
  const byName = new Map(own.map((column) => [column.name, column]));
  let columns: Column[] = [];
  let width = -1;
  return {
    ...{ headerless: input.headerless, open: input.open, place: input.place },
    get columns() {
      if (width === input.columns.length) return columns;
      width = input.columns.length;
      const shifted = input.columns.map(
        (column) => byName.get(column.name) ?? { ...column, position: own.length + column.position },
      );
      return (columns = [...shifted, ...own.filter((column) => !shifted.includes(column))]);
    },
  };
}

/** Copies the cells of a row, with the assigned ones in their places. */
class RowAssigner {
  readonly #assigned: Assigned[];
  readonly #request: CellRequest;
  /** By position in the row that is read: the number of the column that replaces it. */
  readonly #replacements: number[] = [];
  readonly #isWritten: boolean[];

  constructor({ columns }: Schema, assigned: Assigned[], request: CellRequest) {
    this.#assigned = assigned;
    this.#request = request;
    this.#isWritten = assigned.map(() => false);
    for (const { name, position } of columns)
      this.#replacements[position] = assigned.findIndex(({ column }) => column.name === name);
  }

  copy(frame: CellReader, out: FrameWriter): void {
    this.#isWritten.fill(false);
    if (this.#request.isSelfNamed) this.#copyNamed(frame, out);
    else this.#copyPositioned(frame, out);
    for (let number = 0; number < this.#assigned.length; number++)
      if (!this.#isWritten[number]) this.#write(number, out);
  }

  #copyPositioned(frame: CellReader, out: FrameWriter): void {
    const shift = this.#assigned.length + (this.#request.firstPosition ?? 0);
    for (let expected = -1; frame.nextValue();) {
      const replacement = this.#replacements[frame.position];
      if (replacement >= 0) {
        this.#write(replacement, out);
        expected = -1;
        continue;
      }
      if (frame.position !== expected) out.position(shift + frame.position);
      expected = frame.position + 1;
      out.copyCell(frame);
    }
  }

  /** Each cell follows a `CellKind.Position` with its name. */
  #copyNamed(frame: CellReader, out: FrameWriter): void {
    while (frame.nextCell()) {
      const { bytes, view, cellStart, cellEnd } = frame;
      const name = decodeLatin1(bytes, cellStart + POSITION_SIZE, cellEnd);
      const replacement = this.#assigned.findIndex(({ column }) => column.bytes === name);
      frame.nextCell();
      if (replacement >= 0) this.#write(replacement, out);
      else {
        const start = out.length;
        out.appendFrom(frame, cellStart - CELL_HEADER, frame.cellEnd);
        out.view.setUint32(
          start + CELL_HEADER,
          view.getUint32(cellStart, true) + this.#assigned.length,
          true,
        );
      }
    }
  }

  #write(number: number, out: FrameWriter): void {
    const { column, value } = this.#assigned[number];
    const { firstPosition = 0, isSelfNamed, fidelity } = this.#request;
    this.#isWritten[number] = true;
    out.position(firstPosition + number, isSelfNamed ? column.bytes : undefined);
    // A named type is given to the cell, as to one of a file.
    writeMember(value ?? null, undefined, column, isNamed(column) ? 'text' : fidelity, out);
  }
}

/** Gives the function that writes a field, if the filter computes it. */
function writerOf(filter: RowFilter, schema: Schema, field: Field): CellWriter | undefined {
  const { ref } = field;
  if (ref.kind === 'computed') return filter.compute && ((out) => filter.compute!(field, ref.compute, out));
  if (isHidden(field)) return undefined;
  const names = filter.assigned.map(({ column }) => column.name);
  const name = ref.kind === 'column' ? schema.columns[ref.index]?.name : field.name;
  const [number, path] = names.includes(name)
    ? [names.indexOf(name), ref.kind === 'column' ? ref.path : undefined]
    : (ref.kind === 'member' && holderOf(names, name)) || [];
  if (number === undefined) return undefined;
  const assigned = filter.assigned[number];
  const own = isNamed(field.column) ? { ...field, raw: 'text' as const } : field;
  return (out) =>
    writeField(own, path === undefined ? assigned.value : valueAt(assigned.value, path), undefined, out);
}

export function filtered(
  space: Workspace,
  source: RowSource,
  filter: RowFilter,
  options?: CellOptions,
): RowSource {
  const { kernel, monitor, budget } = space;
  const { assigned } = filter;
  const schema = withAssigned(
    source.schema,
    assigned.map(({ column }) => column),
  );
  let wantsMore = true;

  async function read(request: CellRequest): Promise<Batches<CellBatch>> {
    const writers = request.fields.map((field) => writerOf(filter, schema, field));
    const fields = [
      ...filter.fields,
      ...request.fields.filter((field, i) => !writers[i] && !filter.fields.includes(field)),
    ];
    const indexes = new Map(fields.map((field, i) => [field, i]));
    const sources = request.fields.map((field, i) => writers[i] ?? indexes.get(field)!);
    const assigns = assigned.length > 0 && request.payload !== Payload.None;
    const scan = await source.scan({
      ...request,
      fields,
      firstPosition: assigns ? 0 : request.firstPosition,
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
      const assigner = assigns ? new RowAssigner(source.schema, assigned, request) : undefined;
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

    async function* kept(batches: AsyncGenerator<RowBatch>): AsyncGenerator<CellBatch> {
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

  const unchanged = { ...derivedFrom(source), schema };
  if (assigned.length === 0) return cellSource(space, unchanged, read, options);
  const members = assigned.map(({ column }) => fieldOf(column.name, { kind: 'member' }, column));
  const objectReader = (keepsCells: boolean): ObjectReader =>
    withMembers(space, source, source.objectReader!(keepsCells), members, { keepsCells, adds: true });
  const info = {
    ...unchanged,
    keepsRecords: false,
    holdsObjects: false,
    objectReader: source.objectReader && objectReader,
  };
  return cellSource(space, info, read, options);
}
