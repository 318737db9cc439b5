// What a format provides, so that `parseStream`, `formatStream` and jobs can use it.

import type { ErrorDetails } from '../base/errors.js';
import type { RowShape, Scan } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { ByteSource } from '../io/source.js';
import type { CellReader } from '../kernel/frames.js';
import type { KeyOptions, KeySpec, Specs } from '../keys/key-spec.js';
import type { SequenceClasses, SequenceCompression } from './sequence/layout.js';
import type { TextInput } from './text/input.js';
import { TEXT_OPTIONS, type TextOptions } from './text/options.js';

export interface ReadOptions
  extends TextOptions, Pick<KeyOptions, 'dateFormat' | 'decimal' | 'tz'>, SequenceClasses {
  /**
   * For CSV: types of columns, such as `'zip:text,qty:num,at:date'`. With it, the other columns are numbers
   * or text as their first 1,000 rows show, and an empty cell is null. Without it, every cell is a string.
   */
  types?: Specs | undefined;
  /** For `lines`, and for Text in a SequenceFile: gives the bytes as they are, in place of a string. */
  buffers?: boolean | undefined;
  /** @internal For `lines`: an item is a Buffer of many whole lines, with their line feeds. */
  unsplit?: boolean;
  /** @internal For a job's `--where` and `--set`. */
  screen?: (space: Workspace, source: RowShape, options: KeyOptions) => Promise<Screen>;
  /** For CSV: columns that the header must have. They help to find it below a title. Without a header, the names of all columns. */
  columns?: readonly string[] | undefined;
}

export const READ_OPTIONS = [
  ...TEXT_OPTIONS,
  'key',
  'value',
  'buffers',
  'unsplit',
  'screen',
  'columns',
  'types',
  'dateFormat',
  'decimal',
  'tz',
] as const;

export interface WriteOptions extends SequenceClasses, SequenceCompression {
  /** For CSV: a comma by default, or a tab for TSV. */
  delimiter?: string | undefined;
  /** For CSV: whether to write the names of the columns first. True by default, unless the items are arrays. */
  header?: boolean | undefined;
  /** For Parquet: types of columns, such as `'zip:text,at:date'`. */
  types?: Specs | undefined;
  /** For CSV and Parquet: the members to write, in order. By default those of the first item, and any other is an error. */
  columns?: readonly string[] | undefined;
  /** For CSV: puts an apostrophe before text that a spreadsheet would run as a formula. */
  escapeFormulas?: boolean | undefined;
  /** Picks, orders and renames members, as in `'a,b,new=old'`. Each may be a path. */
  select?: Specs | undefined;
  /** @internal As in `OutputOptions`. */
  inFolders?: string[];
  /** @internal As for reading. */
  unsplit?: boolean;
}

export const WRITE_OPTIONS = [
  'delimiter',
  'header',
  'columns',
  'types',
  'escapeFormulas',
  'select',
  'inFolders',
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

/** Decides by some fields of each record whether it becomes an item, and may add members to that. */
export interface Screen {
  fields: KeySpec[];
  /** Reads the fields' cells. */
  admits(frame: CellReader): boolean;
  complete(item: unknown, place: ErrorDetails): void;
  /** Is called if there was any record. */
  finish(scan: Pick<Scan, 'hasField'>): void;
}

/** Turns items into text or bytes. Either call may give nothing yet. What it gives is the caller's. */
export interface Formatter {
  /** For one that loads a library: `end` must wait for this. */
  readonly ready?: Promise<void>;
  format(item: unknown): string | Uint8Array;
  /** Gives what it holds only to save time. */
  flush?(): string | Uint8Array;
  end(): string | Uint8Array;
}

export interface ItemFormat {
  /** For text that can be split between records: reads as far as the first. */
  open?(space: Workspace, source: ByteSource, options: ReadOptions): Promise<TextInput | undefined>;
  /** Gives items as soon as their bytes have come. Bad records go to the monitor's `reject`. */
  read(space: Workspace, source: ByteSource, options: ReadOptions): AsyncIterable<Items>;
  createFormatter(options: WriteOptions): Formatter;
}
