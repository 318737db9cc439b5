// The options of `parseStream`, `formatStream`, and the inputs and output of a job.

import type { Specs } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { ParquetCompression } from './parquet/codecs.js';
import type { SequenceClasses, SequenceCompression } from './sequence/layout.js';
import { TEXT_OPTIONS, type TextOptions } from './text/options.js';

export interface ReadOptions
  extends TextOptions, Pick<KeyOptions, 'dateFormat' | 'decimal' | 'tz'>, SequenceClasses {
  /**
   * Types of columns, such as `'zip:text,qty:int32,at:date'`. With it, the other columns of CSV get the
   * types that are guessed from their first rows, and an empty cell is null. Without it, every cell of CSV is a string.
   */
  types?: Specs | undefined;
  /** For `lines`, and for Text in a SequenceFile: gives the bytes as they are, in place of a string. */
  buffers?: boolean | undefined;
  /** @internal For `lines`: an item is a Buffer of many whole lines, with their line feeds. */
  unsplit?: boolean;
  /** For CSV: columns that the header must have. They help to find it below a title. Without a header, the names of all columns. */
  columns?: readonly string[] | undefined;
}

export const READ_OPTIONS = [
  ...TEXT_OPTIONS,
  'key',
  'value',
  'buffers',
  'unsplit',
  'columns',
  'types',
  'dateFormat',
  'decimal',
  'tz',
] as const;

export interface WriteOptions extends SequenceClasses, Pick<SequenceCompression, 'codec'> {
  /** For Parquet: the codec of its pages, `'snappy'` by default. For a SequenceFile: `'none'` by default, or `'block'` if a codec is given. */
  compression?: SequenceCompression['compression'] | ParquetCompression;
  /** For a workbook: the name of its sheet. */
  sheet?: string | undefined;
  /** For CSV: a comma by default, or a tab for TSV. */
  delimiter?: string | undefined;
  /** For CSV: whether to write the names of the columns first. True by default, unless the items are arrays. */
  header?: boolean | undefined;
  /** For a format that stores them: types of columns, such as `'zip:text,at:date'`. */
  types?: Specs | undefined;
  /** For a format with columns: the members to write, in order. By default those of the first item, and any other is an error. */
  columns?: readonly string[] | undefined;
  /** For CSV: puts an apostrophe before text that a spreadsheet would run as a formula. By default, only under `bom`. */
  escapeFormulas?: boolean | undefined;
  /** For CSV: starts with the mark by which Excel knows UTF-8. */
  bom?: boolean | undefined;
  /** Picks, orders and renames members, as in `'a,b,new=old'`. Each may be a path. */
  select?: Specs | undefined;
  /** @internal As for reading. */
  unsplit?: boolean;
}

export const WRITE_OPTIONS = [
  'delimiter',
  'header',
  'columns',
  'types',
  'escapeFormulas',
  'bom',
  'select',
  'unsplit',
  'key',
  'value',
  'compression',
  'codec',
  'sheet',
] as const;
