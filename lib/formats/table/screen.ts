// A table that fits a terminal. Rows are shown a page at a time, and the header again if a page needs other widths.

import type { Screen } from '../format.js';
import { type Cells, type Layout, Widths } from './layout.js';
import { counted, cut, ELLIPSIS, escaped, GAP, isNumber, padded, widthOf } from './text.js';

const EMPTY = '·';

/** The least widths of text and of a name above numbers, and what lies between columns. */
interface Spacing {
  text: number;
  name: number;
  gap: string;
}

const ROOMY: Spacing = { text: 10, name: 10, gap: GAP };

/** A tighter one is taken only if all columns then fit. */
const SPACINGS = [ROOMY, { text: 7, name: 5, gap: GAP }, { text: 7, name: 5, gap: ' ' }];

/** A fraction keeps so many characters from its mark on. */
const LEAST_FRACTION = 3;

/** As long as any double. More digits among text are more likely a code, which may be cut as text is. */
const LONGEST_AMONG_TEXT = 24;

const LISTED_NAMES = 8;

/** A number's sign and whole part, the digits of its fraction, and its exponent. */
const FRACTION = /^([-+]?\d*[.,])(\d+)(e[-+]?\d+)?$/i;

/** The least that a number can be cut to, and still show its size. */
function leastWidthOf(number: string): number {
  const [, whole, , exponent = ''] = FRACTION.exec(number) ?? [];
  return Math.min(number.length, whole ? whole.length - 1 + LEAST_FRACTION + exponent.length : Infinity);
}

/** As `cut`, but a number keeps its exponent. */
function cutCell(text: string, width: number): string {
  const [, , , exponent = ''] = (text.length > width && FRACTION.exec(text)) || [];
  return width > exponent.length
    ? cut(text.slice(0, text.length - exponent.length), width - exponent.length) + exponent
    : cut(text, width);
}

/** Takes columns from the left while they fit at their least, and gives the room that is left to the narrowest in turn. */
function fitted(least: number[], most: number[], room: number, gap: string): number[] {
  const widths: number[] = [];
  for (const width of least) {
    if (widths.length > 0 && room < gap.length + width) break;
    room -= (widths.length > 0 ? gap.length : 0) + widths[widths.push(Math.min(width, room)) - 1];
  }
  for (; room > 0; room--) {
    const wanting = [...widths.keys()].filter((i) => widths[i] < most[i]);
    if (wanting.length === 0) break;
    widths[wanting.reduce((a, b) => (widths[b] < widths[a] ? b : a))]++;
  }
  return widths;
}

export class FittedTable implements Layout {
  readonly #screen: Screen;
  readonly #room: number;
  readonly #after: (row: string[]) => string;
  readonly #measured: Widths;
  /** By column: the width below which one of its numbers would mislead. */
  readonly #numberWidths: number[] = [];
  #header: string[] | undefined;
  #held: string[][] = [];
  /** Of the columns that were shown last. */
  #widths: number[] | undefined;
  #gap = GAP;
  #cutCells = 0;

  /** The columns take at most `room`. `after` gives what follows a row's cells, in the rest of the screen. */
  constructor(screen: Screen, room = screen.width, after: (row: string[]) => string = () => '') {
    this.#screen = screen;
    this.#room = room;
    this.#after = after;
    this.#measured = new Widths(screen.width);
  }

  add(cells: Cells, isHeader: boolean): string {
    const row = cells.map((cell = '') => escaped(cell));
    const isFull = this.#measured.measure(row, isHeader);
    if (isHeader) return ((this.#header = row), '');
    row.forEach((cell, i) => {
      if (this.#measured.isNumeric[i] || (cell.length <= LONGEST_AMONG_TEXT && isNumber(cell)))
        this.#numberWidths[i] = Math.max(this.#numberWidths[i] ?? 0, leastWidthOf(cell));
    });
    this.#held.push(row);
    return isFull ? this.pause() : '';
  }

  pause(): string {
    return this.#held.length > 0
      ? this.#top() +
          this.#held
            .splice(0)
            .map((row) => this.#lineOf(row))
            .join('')
      : '';
  }

  end(): string {
    const rows = this.#widths ? this.pause() : this.pause() || this.#top();
    const hidden = this.#measured.widths
      .map((_, i) => this.#header?.[i] ?? String(i + 1))
      .slice(this.#widths!.length);
    const names =
      hidden.slice(0, LISTED_NAMES).join(', ') + (hidden.length > LISTED_NAMES ? `, ${ELLIPSIS}` : '');
    const notes = [
      hidden.length > 0 && `${counted(hidden.length, 'more column')}: ${names}`,
      this.#cutCells > 0 && `${counted(this.#cutCells, 'cell')} cut short`,
    ].filter((note) => note !== false);
    if (notes.length > 0) notes.push('For all of it, give --to vertical or --to csv');
    return rows + notes.map((note) => `${this.#styled(cut(note, this.#screen.width), 'dim')}\n`).join('');
  }

  /** Settles the widths, and gives the header if they are new. */
  #top(): string {
    const { widths: natural, isNumeric } = this.#measured;
    const most = natural.map((width) => Math.max(width, EMPTY.length));
    const room = this.#room;
    // The first column most likely says what a row is.
    const leastOf = ({ text, name }: Spacing): number[] =>
      most.map((width, i) =>
        Math.max(
          this.#numberWidths[i] ?? 0,
          isNumeric[i]
            ? widthOf(this.#header?.[i] ?? '', name)
            : Math.min(width, i === 0 ? ROOMY.text : text),
        ),
      );
    const fits = (spacing: Spacing): boolean =>
      leastOf(spacing).reduce((sum, width) => sum + spacing.gap.length + width, -spacing.gap.length) <= room;
    const spacing = SPACINGS.find(fits) ?? ROOMY;
    const gap = (this.#gap = spacing.gap);
    const [before, widths] = [this.#widths, (this.#widths = fitted(leastOf(spacing), most, room, gap))];
    if (String(before) === String(widths) || !this.#header) return '';
    const names = widths.map((width, i) =>
      padded(this.#cut(this.#header![i] ?? '', width), width, isNumeric[i]),
    );
    const rule = widths.map((width) => '─'.repeat(width));
    return `${before ? '\n' : ''}${this.#styled(names.join(gap).trimEnd(), 'bold')}\n${this.#styled(rule.join(gap), 'dim')}\n`;
  }

  #lineOf(row: string[]): string {
    const cells = this.#widths!.map((width, i) => {
      const cell = padded(row[i] ? this.#cut(row[i], width) : EMPTY, width, this.#measured.isNumeric[i]);
      return row[i] ? cell : cell.replace(EMPTY, this.#styled(EMPTY, 'dim'));
    });
    return `${(cells.join(this.#gap) + this.#after(row)).trimEnd()}\n`;
  }

  #cut(text: string, width: number): string {
    const shown = cutCell(text, width);
    if (shown !== text) this.#cutCells++;
    return shown;
  }

  #styled(text: string, style: 'bold' | 'dim'): string {
    return this.#screen.hasColors ? `\x1b[${style === 'bold' ? 1 : 2}m${text}\x1b[22m` : text;
  }
}
