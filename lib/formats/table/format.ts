// A table that is aligned for people to read.

import { KiB, MiB } from '../../base/options.js';
import type { RowSink } from '../../engine/rows.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { type Column, isNamed } from '../../types/schema.js';
import type { FileFormat, SinkContext } from '../format.js';
import { formatterOfRows } from '../row-formatter.js';

/** How many rows set the widths. Fewer do if they would take more characters than this, with their padding. */
const MEASURED_ROWS = 1000;
const MEASURED_SIZE = 4 * MiB;

/** A longer cell runs over, or it would pad every other row to its length. */
const MAX_WIDTH = 200;
const FLUSH_SIZE = 64 * KiB;
const GAP = '  ';

const NUMBER = /^[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?$/i;

const ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** Not a literal, since Node would build its Unicode classes at the start of every command. */
function lazyPattern(source: string, flags: string): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, flags));
}

/** These would move the cursor, start an escape sequence, or turn the direction of text around. */
const control = lazyPattern(String.raw`[\p{Cc}\p{Bidi_Control}\u2028\u2029]`, 'gu');

/** What a terminal shows in two cells, and in none. */
const wide = lazyPattern(
  String.raw`[\p{Script=Han}\p{Script=Hangul}\u3000-\u30ff\uff01-\uff60\p{Emoji_Presentation}]`,
  'u',
);
const zeroWidth = lazyPattern(String.raw`[\p{Mn}\p{Me}\p{Cf}]`, 'u');

function escaped(text: string): string {
  return text.replace(
    control(),
    (found) => ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** At most `MAX_WIDTH`. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return Math.min(text.length, MAX_WIDTH);
  let width = 0;
  for (const character of text) {
    width += zeroWidth().test(character) ? 0 : wide().test(character) ? 2 : 1;
    if (width >= MAX_WIDTH) return MAX_WIDTH;
  }
  return width;
}

/** Holds the first rows back, until they have set the widths. */
class AlignedTable {
  #header: string[] | undefined;
  #held: string[][] | undefined = [];
  #heldLength = 0;
  readonly #widths: number[] = [];
  readonly #isNumeric: boolean[] = [];

  readonly add = (cells: readonly string[], isHeader: boolean): string => {
    const row = cells.map(escaped);
    if (!this.#held) return this.#lineOf(row);
    let lineWidth = 0;
    row.forEach((cell, i) => {
      this.#widths[i] = Math.max(this.#widths[i] ?? 0, widthOf(cell));
      lineWidth += this.#widths[i] + GAP.length;
      this.#heldLength += cell.length;
      if (!isHeader && cell !== '') this.#isNumeric[i] = (this.#isNumeric[i] ?? true) && NUMBER.test(cell);
    });
    if (isHeader) return ((this.#header = row), '');
    const rows = this.#held.push(row);
    return rows === MEASURED_ROWS || this.#heldLength + rows * lineWidth > MEASURED_SIZE ? this.end() : '';
  };

  readonly end = (): string => {
    const rows = [...(this.#header ? [this.#header] : []), ...(this.#held ?? [])];
    this.#header = this.#held = undefined;
    return rows.map((row) => this.#lineOf(row)).join('');
  };

  #lineOf(row: string[]): string {
    const padded = row.map((cell, i) => {
      const padding = ' '.repeat(Math.max(0, (this.#widths[i] ?? 0) - widthOf(cell)));
      return this.#isNumeric[i] ? padding + cell : cell + padding;
    });
    return `${padded.join(GAP).trimEnd()}\n`;
  }
}

function shownText(cell: CellReader): string {
  const text = cell.cellText();
  if (cell.cellKind !== CellKind.Compound) return text;
  return text.startsWith('"') ? (JSON.parse(text) as string) : text === 'null' ? '' : text;
}

export function tableSink({ space, write, source }: SinkContext): RowSink {
  return {
    form: { payload: Payload.Cells, casts: isNamed },
    open({ columns, headerless } = { columns: [] }) {
      const aligned = new AlignedTable();
      const put = async (text: string): Promise<void> => (text === '' ? undefined : write(Buffer.from(text)));
      let hasRows = false;
      if (!headerless && columns.length > 0)
        aligned.add(
          columns.map(({ name }) => name),
          true,
        );
      return {
        output: FRAMES,
        async add(rows) {
          let text = '';
          for (const frame = new CellReader(space.kernel.heap.slice(rows)); frame.next(); hasRows = true) {
            const cells = new Map<number, [text: string, isNumber: boolean]>();
            while (frame.nextValue())
              cells.set(frame.position, [shownText(frame), frame.cellKind === CellKind.Number]);
            const shown = ({ position, decimalComma }: Column): string => {
              const [cell = '', isNumber] = cells.get(position) ?? [];
              return isNumber && decimalComma ? cell.replace('.', ',') : cell;
            };
            text += aligned.add(columns.map(shown), false);
            if (text.length < FLUSH_SIZE) continue;
            await put(text);
            text = '';
          }
          await put(text);
        },
        end: () => put(hasRows || source ? aligned.end() : ''),
      };
    },
  };
}

export const table: FileFormat = {
  extensions: [],
  isUntyped: true,
  sink: tableSink,
  formatter: (options) => formatterOfRows(new AlignedTable(), options),
};
