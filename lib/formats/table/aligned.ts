// Tables whose cells are padded, and never cut: a plain one, and Markdown's.

import { type Cells, type Layout, Widths } from './layout.js';
import { escaped, GAP, padded } from './text.js';

/** Holds the first rows back, until they have set the widths. */
export class AlignedTable implements Layout {
  protected readonly measured = new Widths();
  #header: string[] | undefined;
  #held: string[][] | undefined = [];

  add(cells: Cells, isHeader: boolean): string {
    const row = cells.map((cell = '') => this.textOf(cell));
    if (!this.#held) return this.lineOf(row);
    const isFull = this.measured.measure(row, isHeader);
    if (isHeader) this.#header = row;
    else this.#held.push(row);
    return isFull ? this.end() : '';
  }

  end(): string {
    const rows = this.#held;
    this.#held = undefined;
    return rows ? this.topOf(this.#header) + rows.map((row) => this.lineOf(row)).join('') : '';
  }

  protected textOf(cell: string): string {
    return escaped(cell);
  }

  protected topOf(header: string[] | undefined): string {
    return header ? this.lineOf(header) : '';
  }

  protected lineOf(row: string[]): string {
    return `${this.paddedCells(row).join(GAP).trimEnd()}\n`;
  }

  protected paddedCells(row: string[]): string[] {
    const { widths, isNumeric } = this.measured;
    return row.map((cell, i) => padded(cell, widths[i] ?? 0, isNumeric[i]));
  }
}

/** What GitHub's Markdown could take for markup, a link, a mention or an emoji. An underscore within a word is none. */
const MARKUP = /[\\|<>&*`[\]~$@#]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/|[\w+-]+:(?!\d))|(?<=www)\./gi;

const LEAST_RULE = 3;

export class MarkdownTable extends AlignedTable {
  protected override textOf(cell: string): string {
    return cell
      .split(/\r?\n/)
      .map((line) => escaped(line).replace(MARKUP, '\\$&'))
      .join('<br>');
  }

  /** Markdown has no table without a header. */
  protected override topOf(header: string[] | undefined): string {
    const { widths, isNumeric } = this.measured;
    if (widths.length === 0) return '';
    widths.forEach((width, i) => (widths[i] = Math.max(width, LEAST_RULE)));
    const rule = widths.map((width, i) => '-'.repeat(width - 1) + (isNumeric[i] ? ':' : '-'));
    return this.lineOf(header ?? widths.map((_, i) => String(i + 1))) + this.lineOf(rule);
  }

  protected override lineOf(row: string[]): string {
    return `| ${this.paddedCells(row).join(' | ')} |\n`;
  }
}
