// What the formats for people share: rows of text, of which the first set the widths of the columns.

import { MiB } from '../../base/options.js';
import { GAP, isNumber, widthOf } from './text.js';

/** How many rows set the widths. Fewer do if they would take more characters than this, with their padding. */
const MEASURED_ROWS = 1000;
const MEASURED_SIZE = 4 * MiB;

/** A longer cell runs over, or it would pad every other row to its length. */
export const MAX_WIDTH = 200;

export type Cells = readonly (string | undefined)[];

/** Turns rows into text. Any call may give nothing yet, and a header never gives anything. */
export interface Layout {
  add(cells: Cells, isHeader: boolean): string;
  /** For one that shows rows as they come: gives those that it holds, since no more may come for a while. */
  pause?(): string;
  end(): string;
}

export class Widths {
  readonly widths: number[] = [];
  /** By column: whether all its values are numbers. */
  readonly isNumeric: boolean[] = [];
  readonly #limit: number;
  #rows = 0;
  #length = 0;

  constructor(limit = MAX_WIDTH) {
    this.#limit = limit;
  }

  /** Says whether the rows so far are as many as may be held, and then starts counting anew. */
  measure(row: string[], isHeader: boolean): boolean {
    let lineWidth = 0;
    row.forEach((cell, i) => {
      this.widths[i] = Math.max(this.widths[i] ?? 0, widthOf(cell, this.#limit));
      lineWidth += this.widths[i] + GAP.length;
      this.#length += cell.length;
      if (!isHeader && cell !== '') this.isNumeric[i] = (this.isNumeric[i] ?? true) && isNumber(cell);
    });
    if (isHeader || (++this.#rows < MEASURED_ROWS && this.#length + this.#rows * lineWidth <= MEASURED_SIZE))
      return false;
    this.#rows = this.#length = 0;
    return true;
  }
}
