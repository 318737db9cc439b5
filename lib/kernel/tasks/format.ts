// How rows leave the kernel: as frames, or as text.

import { NO_BYTES } from '../../base/bytes.js';
import { Layout, OUTPUT_COLUMN_SIZE, PADDING, type Quoting, type Syntax } from '../protocol.js';
import type { Span } from './span.js';

/** How text divides into records and columns. */
export interface Dialect {
  syntax: Syntax;
  terminator: number;
  /** For lines, -1 means that blanks divide the columns. */
  delimiter: number;
  /** For CSV: spaces follow the delimiters, as in `a, b`, and are not part of the cells. */
  padded?: boolean;
  /** For CSV: `Quoting.Always` with `"` by default. */
  quoting?: Quoting;
  quote?: number;
  backslash?: boolean;
  /** For CSV: how many cells a row has. By default, any number. */
  width?: number;
  /** Lines that start with it are no records. */
  comment?: string;
}

/** How to write rows of cells as text. */
export interface Formatting {
  /** CSV in this dialect, or for any other syntax, JSON objects. */
  dialect: Dialect;
  escapeFormulas?: boolean;
  /** For a loader such as COPY, which skips no row, and would read a quoted cell as a string. */
  allowsBlankRows?: boolean;
  /** In a scan: the row is to lie among records that have kept their carriage returns. */
  endsWithCr?: boolean;
  /** For CSV: the cells are to follow others in their row, so each comes after a delimiter. */
  continuesRow?: boolean;
  /** From `packColumns`. Without any, JSON takes the name of each member from its `CellKind.Position`. */
  columns: Uint8Array;
  columnCount: number;
  /** How many positions the columns draw on. Without it, cells keep the row's order. */
  positions?: number;
}

export interface OutputColumn {
  position: number;
  /** For JSON: the member's name in quotes, and a colon. */
  label?: Uint8Array;
  decimalComma?: boolean;
  /** For JSON: a missing cell is left out, and not written as null. */
  optional?: boolean;
}

export function packColumns(columns: OutputColumn[]): Pick<Formatting, 'columns' | 'columnCount'> {
  const labels = columns.map(({ label = NO_BYTES }) => label);
  let offset = columns.length * OUTPUT_COLUMN_SIZE;
  const words = Uint32Array.from(
    columns.flatMap(({ position, decimalComma = false, optional = false }, i) => {
      const { length } = labels[i];
      return [position, Number(decimalComma) | (Number(optional) << 8), (offset += length) - length, length];
    }),
  );
  // A copy, or all of the pool that a small Buffer lies in would be sent to each thread.
  return {
    columns: new Uint8Array(Buffer.concat([new Uint8Array(words.buffer), ...labels])),
    columnCount: columns.length,
  };
}

/** The bytes that the kernel needs to hold a `Formatting`, with a word for each position. */
export function formattingSize(formatting: Formatting | undefined): number {
  return formatting ? formatting.columns.length + 4 * (formatting.positions ?? 0) + PADDING : 0;
}

export interface Output {
  layout: Layout;
  /** Follows each value. At most eight bytes. */
  separator: string;
}

export const FRAMES: Output = { layout: Layout.Frames, separator: '' };

export interface FormatTask {
  op: 'format';
  frames: Span;
  formatting: Formatting;
  output: Output;
  /** For the text, after `formattingSize` bytes. The task stops early if that would take more. */
  work: Span;
}
