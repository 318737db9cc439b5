// The rows that a group, a join or a diff makes, as a feed for the next step.

import { isUtf8 } from 'node:buffer';
import { QUOTE } from '../../base/bytes.js';
import { Handoff } from '../../base/handoff.js';
import type { Place } from '../../engine/places.js';
import type { Column, FedBatch, Feed, FeedRequest, RowSink, Table } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { type Cell, CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CELL_HEADER, CellKind, Payload } from '../../kernel/protocol.js';
import { FRAMES, sizeOf, type Span } from '../../kernel/tasks.js';
import {
  holderOf,
  isNamed,
  type KeySpec,
  PLACE_FIELD,
  plainField,
  RECORD_FIELD,
  settleNames,
  valueAt,
} from '../../keys/key-spec.js';
import { columnsNamed, findColumn } from '../columns.js';
import { jsonOfCell, loadJsonParser } from '../json/values.js';
import { notUtf8 } from '../problems.js';
import { valueOfCell, writeCell } from './values.js';
import { textOfCell } from './text.js';

const [BACKSLASH, LOWER_N] = Buffer.from('\\n');

/** A member that a sparse row lacks. One that is null is missing. */
const ABSENT: Cell = { kind: CellKind.Compound, bytes: '' };

export interface Maker {
  /** All but a group's rows begin with the place of a row that they were made from. */
  once: NonNullable<Place['once']>;
  /** Whether the keys of right rows without a match get their types at once, since they go to a column that has none. */
  typesKeys: boolean;
  operate(sink: RowSink): Promise<void>;
  /** A row of cells as a line of text, to be set aside. */
  spell(table: Table, frame: Buffer): Buffer;
}

/** Writes what a cell of JSON text holds, or the value at a path into it, as a scanner of JSON would. */
function writeMember(cell: CellReader, path: string | undefined, out: FrameWriter): void {
  const { bytes, cellStart, cellEnd } = cell;
  if (path !== undefined) return writeCell(valueAt(valueOfCell(cell), path), out);
  if (cell.cellKind !== CellKind.Compound) return out.copyCell(cell);
  const lead = bytes[cellStart];
  const isNumber = lead > QUOTE && lead < 0x40;
  if (lead === LOWER_N) return out.cell(MISSING);
  if (!isNumber && (lead !== QUOTE || bytes.subarray(cellStart, cellEnd).includes(BACKSLASH))) {
    const value = jsonOfCell(cell);
    return typeof value === 'object' ? out.copyCell(cell) : writeCell(value, out);
  }
  const start = out.beginCell();
  out.appendFrom(cell, cellStart + Number(!isNumber), cellEnd - Number(!isNumber));
  out.endCell(start, isNumber ? CellKind.Number : CellKind.Text);
}

function hasBadText({ bytes, cellStart, cellEnd }: CellReader): boolean {
  for (let at = cellStart; at < cellEnd; at++)
    if (bytes[at] > 0x7f) return !isUtf8(bytes.subarray(at, cellEnd));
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

class MadeRows implements Feed {
  readonly size = undefined;
  readonly keepsRecords = false;
  readonly isDerived = true;
  readonly textOf = textOfCell;
  /** Each column's position is its number, as in a file. */
  readonly table: Table;
  readonly #space: Workspace;
  readonly #maker: Maker;
  readonly #batches: Handoff<Span>;
  readonly #first: Span | undefined;
  readonly #names: string[];
  /** By the position that the operator gave a cell: its column's number. */
  readonly #numbers: number[] = [];

  constructor(space: Workspace, maker: Maker, table: Table, batches: Handoff<Span>, first: Span | undefined) {
    this.#space = space;
    this.#maker = maker;
    this.#batches = batches;
    this.#first = first;
    this.table = {
      ...table,
      isUnplaced: false,
      columns: table.columns.map((column, position) => ({ ...column, position, isLate: false })),
    };
    this.#names = table.columns.map(({ name }) => name);
    table.columns.forEach(({ position }, number) => (this.#numbers[position] = number));
  }

  columnOf(name: string): Column | undefined {
    const [number, path] = this.#find({ ...plainField(name), isOptional: this.table.sparse });
    return path === undefined ? this.table.columns[number] : undefined;
  }

  asRejected(record: CellReader): { record: Buffer } {
    return { record: this.#maker.spell(this.table, rowInCell(record)) };
  }

  async read(request: FeedRequest): ReturnType<Feed['read']> {
    settleNames(request.fields, (name) => columnsNamed(this.#names, name).length > 0);
    return { inputs: [this.#fed(request)], finish: async () => void (await this.#batches.return()) };
  }

  /** The number of a field's column, and the path that is left. A field that may be lacking and is gives -1. */
  #find({ name, isNumbered, isOptional }: KeySpec): [number: number, path?: string] {
    if (isNumbered) return [Number(name) - 1];
    const { sparse } = this.table;
    const names = this.#names;
    if (sparse ? names.includes(name) : columnsNamed(names, name).length > 0)
      return [findColumn(names, name, {})];
    const holder = holderOf(names, name);
    if (holder) return holder;
    // Without a row, nothing shows which columns JSON or an empty file would have had.
    const mayLack = isOptional || !this.#first;
    return [mayLack ? -1 : findColumn(names, name, { once: this.#maker.once })];
  }

  async *#fed({ fields, payload, firstPosition = 0, needsUtf8 }: FeedRequest): AsyncGenerator<FedBatch> {
    const { kernel, places } = this.#space;
    const { once } = this.#maker;
    const found = fields.map((field) => (isNamed(field) ? this.#find(field) : [-1]) as [number, string?]);
    /** By column: where the row's cell starts, or 0. */
    const starts = new Uint32Array(this.#names.length);
    const out = new FrameWriter();
    let item = 0;

    const addRow = (frame: CellReader): void => {
      const place =
        once !== 'grouped' && frame.nextCell() ? { ...places.read(frame), once } : { item: ++item, once };
      const row = frame.cellEnd;
      starts.fill(0);
      while (frame.nextValue()) {
        if (needsUtf8 && hasBadText(frame)) throw notUtf8(place);
        const number = this.#numbers[frame.position];
        if (number !== undefined) starts[number] = frame.cellStart - CELL_HEADER;
      }
      out.beginKey();
      fields.forEach((field, i) => {
        const [number, path] = found[i];
        if (field === PLACE_FIELD) places.write(place, out);
        else if (field === RECORD_FIELD) this.#nestRow(frame, row, out);
        else if (starts[number]) writeMember(frame.seekCell(starts[number]), path, out);
        else out.cell(field.isMember && this.table.sparse ? ABSENT : MISSING);
      });
      out.beginValue();
      if (payload !== Payload.None) this.#copyRow(frame, row, firstPosition, out);
      out.endFrame();
    };

    try {
      for (let rows = this.#first; rows; rows = (await this.#batches.next()).value) {
        for (const frame = new CellReader(kernel.heap.slice(rows)); frame.next();) addRow(frame);
        yield { frames: out.take(), bytesRead: 0 };
      }
    } finally {
      await this.#batches.return();
    }
  }

  #nestRow(frame: CellReader, row: number, out: FrameWriter): void {
    const cell = out.beginCell();
    this.#copyRow(frame, row, 0, out);
    out.endCell(cell, CellKind.Text);
  }

  /** Copies the cells from `row` on, each in the position of its column. */
  #copyRow(frame: CellReader, row: number, firstPosition: number, out: FrameWriter): void {
    frame.cellEnd = row;
    frame.position = -1;
    for (let expected = 0; frame.nextValue();) {
      const number = this.#numbers[frame.position];
      if (number === undefined) continue;
      if (firstPosition + number !== expected) out.position(firstPosition + number);
      expected = firstPosition + number + 1;
      out.copyCell(frame);
    }
  }
}

/** Runs the operator as far as its first rows, since only then are its columns known. */
export async function madeRows(space: Workspace, maker: Maker): Promise<Feed> {
  await loadJsonParser();
  let table: Table;
  const batches = new Handoff<Span>((put) =>
    maker.operate({
      form: {
        payload: Payload.Cells,
        fields: maker.once === 'grouped' ? undefined : [PLACE_FIELD],
        typed: maker.typesKeys ? () => false : undefined,
      },
      open(given) {
        table = given!;
        return {
          output: FRAMES,
          add: async (rows) => (sizeOf(rows) > 0 ? put(rows) : undefined),
          async end() {},
        };
      },
    }),
  );
  const { value: first } = await batches.next();
  return new MadeRows(space, maker, table!, batches, first);
}
