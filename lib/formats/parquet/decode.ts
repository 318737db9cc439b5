// Turns a row group into frames of cells. It runs on any thread.

import { type Latin1, toLatin1 } from '../../base/bytes.js';
import { inputError, show } from '../../base/errors.js';
import { writePlace } from '../../engine/places.js';
import { type Cell, CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { memberAt, valueIn } from '../../types/tree.js';
import { type Chunk, damaged, type OpenFile, type StoredColumn } from './footer.js';
import { type ColumnReader, columnReader } from './pages.js';
import { BadText } from './scalars.js';
import { isJsonText } from './values.js';

/** A column of the file, or one that has the same cell in every row. */
export type ColumnPlan =
  { stored: StoredColumn; chunks: Chunk[]; marksJsonNulls: boolean } | { constant: Cell };

/** A cell of a frame's key. `column` is the number of one of the task's. */
export type Slot = 'place' | 'record' | { column: number; path?: string };

/** It is plain JSON. */
export interface DecodeTask {
  file: OpenFile;
  /** The file's number among the places. */
  input: number;
  firstRow: number;
  rows: number;
  /** If whole rows are asked for, these are the table's columns. */
  columns: ColumnPlan[];
  slots: Slot[];
  /** That of the first cell of the payload, if there is one. */
  firstPosition?: number;
}

type CellWriter = (out: FrameWriter) => void;

/** A field of JSON is the value that it holds, as it is to a scanner of JSON. */
function memberWriter(write: CellWriter, path: Latin1 | undefined): CellWriter {
  const scratch = new FrameWriter();
  return (out) => {
    scratch.beginKey();
    scratch.beginValue();
    write(scratch);
    scratch.endFrame();
    const cell = new CellReader(scratch.take()).seek(0);
    cell.nextCell();
    const value = path === undefined ? valueIn(cell) : memberAt(valueIn(cell), path);
    out.cell(!value || value.kind === CellKind.Missing ? MISSING : value);
  };
}

export class GroupDecoder {
  readonly #task: DecodeTask;
  readonly #readers: ColumnReader[];
  readonly #slots: CellWriter[];
  #row = 0;
  /** The number of the column that was last read, for an error. */
  #column = 0;

  constructor(task: DecodeTask) {
    this.#task = task;
    this.#readers = task.columns.map((plan) => {
      if ('constant' in plan) return { advance() {}, write: (out) => out.cell(plan.constant) };
      return columnReader(task.file, plan.stored, plan.chunks, task.rows, plan.marksJsonNulls);
    });
    this.#slots = task.slots.map((slot) => this.#writerOf(slot));
  }

  get isDone(): boolean {
    return this.#row === this.#task.rows;
  }

  /** Adds rows until `out` has `size` bytes, or none are left. */
  fill(out: FrameWriter, size: number): void {
    const { rows, firstPosition } = this.#task;
    const readers = this.#readers;
    const slots = this.#slots;
    try {
      for (; this.#row < rows && out.length < size; this.#row++) {
        for (let i = 0; i < readers.length; i++) readers[(this.#column = i)].advance();
        out.beginKey();
        for (let i = 0; i < slots.length; i++) slots[i](out);
        out.beginValue();
        if (firstPosition) out.position(firstPosition);
        if (firstPosition !== undefined) this.#writeRow(out);
        out.endFrame();
      }
    } catch (cause) {
      throw this.#explain(cause);
    }
  }

  #writeRow(out: FrameWriter): void {
    const readers = this.#readers;
    for (let i = 0; i < readers.length; i++) readers[(this.#column = i)].write(out);
  }

  #writerOf(slot: Slot): CellWriter {
    const { firstRow, input, columns } = this.#task;
    if (slot === 'place') return (out) => writePlace(firstRow + this.#row + 1, input, out);
    if (slot === 'record')
      return (out) => {
        const cell = out.beginCell();
        this.#writeRow(out);
        out.endCell(cell, CellKind.Text);
      };
    const { column, path } = slot;
    const plan = columns[column];
    const reader = this.#readers[column];
    const write: CellWriter = (out) => ((this.#column = column), reader.write(out));
    if (path === undefined && !('stored' in plan && isJsonText(plan.stored.field))) return write;
    return memberWriter(write, path && toLatin1(path));
  }

  #explain(cause: unknown): Error {
    const { file, columns, firstRow } = this.#task;
    const plan = columns[this.#column];
    const column = `the column ${show(plan && 'stored' in plan ? plan.stored.field.name : '')}`;
    const row = firstRow + this.#row + 1;
    if (!(cause instanceof BadText)) return damaged(file.name, cause, ` in ${column}, near row ${row}`);
    return inputError(`${column} has text that is not UTF-8, near row ${row}`, {
      file: file.name,
      advice: 'write it again, with that column as UTF-8 or as binary',
    });
  }
}
