// What a format provides, so that `parseStream`, `formatStream` and jobs can use it.

import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import type { SequenceClasses, SequenceCompression } from '../sequence/options.js';
import { TEXT_OPTIONS, type TextOptions } from '../text/options.js';

export interface ReadOptions extends TextOptions, SequenceClasses {
  /** For `lines`, and for Text in a SequenceFile: gives the bytes as they are, in place of a string. */
  buffers?: boolean;
  /** @internal For `lines`: an item is a Buffer of many whole lines, with their line feeds. */
  unsplit?: boolean;
  /** For CSV: columns that the header must have. They help to find it below a title. Without a header, the names of all columns. */
  columns?: readonly string[];
}

export const READ_OPTIONS = [...TEXT_OPTIONS, 'key', 'value', 'buffers', 'unsplit', 'columns'] as const;

export interface WriteOptions extends SequenceClasses, SequenceCompression {
  /** For CSV: a comma by default, or a tab for TSV. */
  delimiter?: string;
  /** For CSV: whether to write the names of the columns first. True by default, unless the items are arrays. */
  header?: boolean;
  /** For CSV: the members to write, in order. By default those of the first item, and any other is an error. */
  columns?: readonly string[];
  /** For CSV: puts an apostrophe before text that a spreadsheet would run as a formula. */
  escapeFormulas?: boolean;
  /** @internal As for reading. */
  unsplit?: boolean;
}

export const WRITE_OPTIONS = [
  'delimiter',
  'header',
  'columns',
  'escapeFormulas',
  'unsplit',
  'key',
  'value',
  'compression',
  'codec',
] as const;

/** Items that were read together. */
export interface Items {
  items: unknown[];
  /** The line on which each starts or, in a format without lines, its number. */
  lines: number[];
}

/** Turns items into text or bytes. Either call may give nothing yet. What it gives is the caller's. */
export interface Formatter {
  format(item: unknown): string | Uint8Array;
  end(): string | Uint8Array;
}

export interface ItemFormat {
  /** Gives items as soon as their bytes have come. Bad records go to the monitor's `reject`. */
  read(space: Workspace, source: ByteSource, options: ReadOptions): AsyncIterable<Items>;
  createFormatter(options: WriteOptions): Formatter;
}
