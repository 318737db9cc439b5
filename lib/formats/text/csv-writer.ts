import { stringify } from 'csv-stringify/sync';

/** The full-width signs count too, as themselves and as UTF-8 read a byte at a time. */
const FORMULA = /^(?:[-=+@\t\r\uff0b\uff0d\uff1d\uff20]|\xef\xbc[\x8b\x8d\x9d\xa0])/;
const SIGNED_NUMBER = /^[-+](?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?$/i;

/** The one way that CSV is written. It takes any string, so also bytes that were read as Latin-1. */
export class CsvWriter {
  readonly delimiter: string;
  readonly #escapeFormulas: boolean;
  readonly #needsQuotes: RegExp;

  constructor(delimiter: number, escapeFormulas = false) {
    this.delimiter = String.fromCharCode(delimiter);
    this.#escapeFormulas = escapeFormulas;
    // A spreadsheet may divide cells at another delimiter than ours, and so find a formula within one.
    const others = escapeFormulas ? ',;\t' : '';
    this.#needsQuotes = new RegExp(`["\r\n${others}\\x${delimiter.toString(16).padStart(2, '0')}]`);
  }

  cell(text: string): string {
    if (this.#escapeFormulas && FORMULA.test(text) && !SIGNED_NUMBER.test(text)) text = `'${text}`;
    return this.#needsQuotes.test(text) ? quoted(text) : text;
  }

  /** Without a line ending. A row of blank cells is quoted, or a reader would skip it. */
  row(cells: string[]): string {
    const blank = cells.every((cell) => cell.trim() === '');
    let row = cells.length === 0 ? '' : blank ? quoted(cells[0]) : this.cell(cells[0]);
    for (let i = 1; i < cells.length; i++) row += this.delimiter + this.cell(cells[i]);
    return row;
  }
}

function quoted(text: string): string {
  return stringify([[text]], { eof: false, quoted: true, quoted_empty: true });
}
