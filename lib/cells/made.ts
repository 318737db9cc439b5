// The rows that an operator makes, as a group or a join does, as the source of the next step.

import { isUtf8 } from 'node:buffer';
import { NO_BYTES, QUOTE, toLatin1 } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import type { Place } from '../engine/places.js';
import type { RowSink, RowSource, WrittenSchema } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { type Cell, CellReader, FrameWriter, MISSING } from '../kernel/frames.js';
import { CELL_HEADER, CellKind, Payload } from '../kernel/protocol.js';
import { FRAMES, sizeOf, type Span } from '../kernel/tasks.js';
import { holderOf, valueAt } from '../keys/paths.js';
import { isJsValue, writeCell } from '../types/cells.js';
import { type Fidelity, type Field, PLACE_FIELD } from '../types/field.js';
import { jsonOfCell, loadJsonParser } from '../types/json.js';
import { readJsValue, writeMember } from '../types/kept.js';
import { columnsNamed, findColumn, notUtf8 } from '../types/names.js';
import { afterCast, type Column, inOrder, isNamed, type Schema } from '../types/schema.js';
import { memberAt, valueIn } from '../types/tree.js';
import type { CellBatch } from './batch.js';
import { writeField } from './object-encoder.js';
import { MemberReader } from './object-reader.js';
import { type CellOptions, type CellRequest, cellSource, type ReadCells } from './source.js';

const [BACKSLASH, LOWER_N] = Buffer.from('\\n');

/** A member that a row of an open schema lacks. One that is null is missing, and an aggregate passes over both. */
const ABSENT: Cell = { kind: CellKind.Compound, bytes: '' };

export interface Maker {
  once: NonNullable<Place['once']>;
  maxRecordSize: number;
  /** Whether any of the operator's inputs has objects. */
  hasObjects: boolean;
  /** Whether it may make rows before it has read all of its input. */
  streams: boolean;
  write(sink: RowSink): Promise<void>;
  /** A row of cells as a line of text, to be set aside. */
  format(schema: Schema, frame: Buffer): Buffer;
}

/** Writes a cell, or the value at a path into it, as a scanner would give that field. */
export function writeFieldOf(
  cell: CellReader,
  field: Field,
  path: string | undefined,
  out: FrameWriter,
): void {
  const { bytes, cellStart, cellEnd } = cell;
  if (isJsValue(cell)) {
    const [value, kept] = readJsValue(cell);
    return path === undefined
      ? writeField(field, value, kept, out)
      : writeField(field, valueAt(value, path), undefined, out);
  }
  if (path !== undefined) return out.cell(memberAt(valueIn(cell), toLatin1(path)) ?? MISSING);
  if (cell.cellKind !== CellKind.Compound) return out.copyCell(cell);
  const lead = bytes[cellStart];
  if (lead === LOWER_N && cellEnd > cellStart) return out.cell(MISSING);
  if (field.raw === 'objects') return out.copyCell(cell);
  const isNumber = lead > QUOTE && lead < 0x40;
  if (!isNumber && (lead !== QUOTE || bytes.subarray(cellStart, cellEnd).includes(BACKSLASH))) {
    const value = jsonOfCell(cell);
    return typeof value === 'object' ? out.copyCell(cell) : writeCell(value, out);
  }
  const start = out.beginCell();
  out.appendFrom(cell, cellStart + Number(!isNumber), cellEnd - Number(!isNumber));
  out.endCell(start, isNumber ? CellKind.Number : CellKind.Text);
}

function hasBadText(cell: CellReader): boolean {
  const { bytes, cellStart, cellEnd } = cell;
  for (let at = cellStart; at < cellEnd; at++)
    if (bytes[at] > 0x7f) return !isJsValue(cell) && !isUtf8(bytes.subarray(at, cellEnd));
  return false;
}

/** The frame of the row whose cells a cell holds. */
export function rowInCell({ bytes, cellStart, cellEnd }: CellReader): Buffer {
  const out = new FrameWriter();
  out.beginKey();
  out.beginValue();
  out.append(bytes, cellStart, cellEnd);
  out.endFrame();
  return out.written();
}

/** Rearranges the operator's rows for one request. */
class RowCopier {
  readonly #space: Workspace;
  readonly #columns: Column[];
  readonly #request: CellRequest;
  /** By the position that the operator gave a cell: its column's number. */
  readonly #numbers: number[] = [];
  /** For each field: its column's number or else -1, and the path that is left. */
  readonly #sources: [number: number, path?: string][];
  /** By column: where the current row's cell starts, or 0. */
  readonly #starts: Uint32Array;
  readonly #lacking: Cell[];

  /** Without a row, nothing shows which members an open schema would have had. */
  constructor(space: Workspace, schema: Schema, request: CellRequest, hasRows: boolean) {
    const { columns, open, place } = schema;
    const names = columns.map(({ name }) => name);
    this.#space = space;
    this.#columns = columns;
    this.#request = request;
    this.#starts = new Uint32Array(columns.length);
    columns.forEach(({ position }, number) => (this.#numbers[position] = number));
    this.#lacking = request.fields.map(({ raw, measure }) =>
      open && raw === 'objects' && measure === undefined ? ABSENT : MISSING,
    );
    this.#sources = request.fields.map(({ name, ref }) => {
      if (ref.kind !== 'member') return ref.kind === 'column' ? [ref.index, ref.path] : [-1];
      const holder = columnsNamed(names, name).length > 0 ? undefined : holderOf(names, name);
      const mayLack = (ref.isOptional && !names.includes(name)) || !hasRows;
      return holder ?? [mayLack ? names.indexOf(name) : findColumn(names, name, { ...place })];
    });
  }

  /** The frame is at the row's own cells. */
  copy(frame: CellReader, place: Place, out: FrameWriter): void {
    const { fields, payload, fidelity, firstPosition = 0, needsUtf8 } = this.#request;
    const starts = this.#starts.fill(0);
    const row = frame.cellEnd;
    while (frame.nextValue()) {
      if (needsUtf8 && hasBadText(frame)) throw notUtf8(place);
      const number = this.#numbers[frame.position];
      if (number !== undefined) starts[number] = frame.cellStart - CELL_HEADER;
    }
    out.beginKey();
    for (let i = 0; i < fields.length; i++) {
      const [number, path] = this.#sources[i];
      const { kind } = fields[i].ref;
      if (kind === 'place') this.#space.places.write(place, out);
      else if (kind === 'record') {
        const cell = out.beginCell();
        this.#copyCells(frame, row, 0, 'objects', out);
        out.endCell(cell, CellKind.Text);
      } else if (starts[number]) writeFieldOf(frame.seekCell(starts[number]), fields[i], path, out);
      else out.cell(this.#lacking[i]);
    }
    out.beginValue();
    if (payload !== Payload.None) this.#copyCells(frame, row, firstPosition, fidelity, out);
    out.endFrame();
  }

  /** Copies the cells from `row` on, each in the position of its column's number. */
  #copyCells(
    frame: CellReader,
    row: number,
    firstPosition: number,
    fidelity: Fidelity | undefined,
    out: FrameWriter,
  ): void {
    frame.cellEnd = row;
    frame.position = -1;
    for (let expected = 0; frame.nextValue();) {
      const number = this.#numbers[frame.position];
      if (number === undefined) continue;
      if (firstPosition + number !== expected) out.position(firstPosition + number);
      expected = firstPosition + number + 1;
      if (fidelity === 'objects' || !isJsValue(frame)) out.copyCell(frame);
      else {
        const [value, kept] = readJsValue(frame);
        writeMember(value, kept, this.#columns[number], fidelity, out);
      }
    }
  }
}

/** Runs the operator as far as its first rows, since only then does it know the members of an open schema. */
export async function madeRows(space: Workspace, maker: Maker, options?: CellOptions): Promise<RowSource> {
  const { once, maxRecordSize } = maker;
  await loadJsonParser();
  let made!: WrittenSchema;
  const batches = new Handoff<Span>((put) =>
    maker.write({
      form: {
        payload: Payload.Cells,
        fields: [PLACE_FIELD],
        casts: isNamed,
        fidelity: 'objects',
      },
      open(schema) {
        made = {
          ...schema!,
          columns: schema!.columns.map((column) => ({ ...afterCast(column), isLate: false })),
          place: { once },
        };
        return {
          output: FRAMES,
          add: async (rows) => (sizeOf(rows) > 0 ? put(rows) : undefined),
          async end() {},
        };
      },
    }),
  );
  const { value: first } = await batches.next();
  const schema: Schema = { columns: inOrder(made.columns), open: made.open, headerless: made.headerless };

  async function* copied(request: CellRequest): AsyncGenerator<CellBatch> {
    const out = new FrameWriter();
    let item = 0;
    try {
      const copier = new RowCopier(space, made, request, !!first);
      for (let rows = first; rows; rows = (await batches.next()).value) {
        for (const frame = new CellReader(space.kernel.heap.slice(rows)); frame.next();) {
          const place =
            !made.isUnplaced && frame.nextCell()
              ? { ...space.places.read(frame), once }
              : { item: ++item, once };
          try {
            copier.copy(frame, place, out);
          } catch (error) {
            throw Mismatch.reported('row', error, place);
          }
        }
        yield { frames: out.take(), bytesRead: 0, hasMore: !maker.streams };
      }
    } finally {
      await batches.return();
    }
  }

  function asRejected(record: CellReader): { record: Buffer; item?: unknown } {
    const row = rowInCell(record);
    if (!maker.hasObjects) return { record: maker.format(schema, row) };
    return {
      record: NO_BYTES,
      item: new MemberReader(schema, {}).readPayload(new CellReader(row).seek(0), {}),
    };
  }

  const info = { size: undefined, schema, maxRecordSize, keepsRecords: false, isDerived: true, asRejected };
  const read: ReadCells = async (request) => ({
    inputs: [copied(request)],
    finish: async () => void (await batches.return()),
  });
  return cellSource(space, info, read, options);
}
