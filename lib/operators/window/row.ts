// What the functions of a window see, and what they provide.

import { NO_BYTES } from '../../base/bytes.js';
import type { Deque } from '../../engine/deque.js';
import { CellReader, type FrameWriter } from '../../kernel/frames.js';
import type { Field } from '../../types/field.js';
import type { Column } from '../../types/schema.js';

/** One sorted row after another. Each begins with a cell for each field that the functions asked for. */
export class WindowRow {
  frame = new CellReader(NO_BYTES);
  /** Within its group, from 1. */
  number = 0;
  /** Whether its keys equal those of the row before. It is known only if a function `needsPeers`. */
  isPeer = false;
  /** Where each of those cells starts, and then where the rest of the row does. */
  readonly #starts: Int32Array;
  readonly #skipped: number;

  /** `skipped` bytes come before the cells. */
  constructor(fields: number, skipped: number) {
    this.#starts = new Int32Array(fields + 1);
    this.#skipped = skipped;
  }

  get restStart(): number {
    return this.#starts[this.#starts.length - 1];
  }

  load(frame: CellReader): void {
    const starts = this.#starts;
    this.frame = frame;
    starts[0] = frame.cellEnd = frame.valueStart + this.#skipped;
    for (let i = 1; i < starts.length; i++) starts[i] = (frame.nextCell(), frame.cellEnd);
  }

  /** The reader at a field's cell, until the next call. */
  cell(field: number): CellReader {
    return this.frame.seekCell(this.#starts[field]);
  }

  /** As `cell`, but nothing if it is empty. */
  value(field: number): CellReader | undefined {
    const cell = this.cell(field);
    return cell.cellEnd > cell.cellStart ? cell : undefined;
  }

  copy(field: number, out: FrameWriter): void {
    out.appendFrom(this.frame, this.#starts[field], this.#starts[field + 1]);
  }
}

/** Sees every row before any is written. */
export interface Preview {
  add(row: WindowRow): void;
  endGroup(): void;
}

/** One function in one run. */
export interface Evaluator {
  preview?: Preview;
  /** Writes the row's cell. */
  write(row: WindowRow, out: FrameWriter): void;
}

export interface WindowFunction {
  column: Column;
  /** The field whose decimal mark its numbers follow. */
  follows?: number;
  needsPeers?: boolean;
  create(newDeque: () => Deque): Evaluator;
}

/** Has the scan read a field, and gives its number. */
export type Ask = (field: Field) => number;
