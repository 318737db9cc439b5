import { LF, TAB } from '../../base/bytes.js';
import { message, option, optionError, show } from '../../base/errors.js';
import { checkInteger, GiB, parseSize, type Size } from '../../base/options.js';
import { DEFAULT_MAX_RECORD } from '../../engine/rows.js';
import { decoderOf } from '../../io/encoding.js';
import { MAX_COMMENT, Quoting } from '../../kernel/protocol.js';
import type { Dialect } from '../../kernel/tasks.js';
import { type KeyOptions, nullWordsOf } from '../../keys/notation.js';

/** How text is read. */
export interface TextOptions {
  /** One ASCII character. For CSV, by default a comma, semicolon, tab or bar, whichever the header uses. */
  delimiter?: string | undefined;
  /** Whether the first row names the columns. By default, true for CSV and TSV. */
  header?: boolean | undefined;
  /** A name that TextDecoder knows. By default the text is taken as UTF-8. */
  encoding?: string | undefined;
  /** A longer record is an error. 256M by default, and at most 1G. */
  maxRecord?: Size | undefined;
  /** Cells that count as empty, such as `['NA', '-']`. A string may hold several, divided by commas. */
  nulls?: string | readonly string[] | undefined;
  /** For CSV: one ASCII character, or `'none'`. By default `"`, which TSV may also have as plain text. */
  quote?: string | undefined;
  /** For CSV: a backslash escapes the next character, and `\N` is empty, as in a database dump. */
  backslash?: boolean | undefined;
  /** Lines that start with this are left out. */
  comment?: string | undefined;
  /** How many lines to leave out at the top. */
  skip?: number | undefined;
  /** For JSON: the path of the array that holds the records, such as `'data.items'`. */
  records?: string | undefined;
  /** For a workbook: a sheet's name, or its number from 1. By default, the first visible one with cells. */
  sheet?: string | number | undefined;
  /** For CSV: whether a row that repeats the header is a record. By default it is left out. */
  keepRepeatedHeader?: boolean | undefined;
}

/** How the commands read one or more files as a table. */
export interface TableOptions extends TextOptions, KeyOptions {
  /** By default, that of the name or the content. */
  format?: string | undefined;
  /** Files may have different columns, which are matched by name. */
  union?: boolean | undefined;
  /** Makes a row of each line, with a column for each named group. */
  parse?: string | RegExp | undefined;
  /** The name of a last column, which holds the path of each row's file. */
  withFile?: string | undefined;
  /** For lines: they end with NUL. */
  zeroTerminated?: boolean | undefined;
}

export const TEXT_OPTIONS = [
  'delimiter',
  'header',
  'encoding',
  'maxRecord',
  'nulls',
  'quote',
  'backslash',
  'comment',
  'skip',
  'records',
  'sheet',
  'keepRepeatedHeader',
] as const;

export function maxRecordSize({ maxRecord = DEFAULT_MAX_RECORD }: TextOptions): number {
  return Math.min(parseSize('maxRecord', maxRecord), GiB);
}

export function delimiterByte(delimiter: string): number {
  if (typeof delimiter === 'string' && Buffer.byteLength(delimiter) === 1) return delimiter.charCodeAt(0);
  throw optionError(
    `the delimiter must be one ASCII character, but is ${show(delimiter)}; a shell spells a tab $'\\t'`,
  );
}

export function csvDelimiterByte(delimiter: string): number {
  const byte = delimiterByte(/^(?:\\t|tab)$/i.test(delimiter) ? '\t' : delimiter);
  if (byte === LF || '"\r'.includes(delimiter))
    throw optionError(`${show(delimiter)} cannot divide the cells of CSV`);
  return byte;
}

/** Without the option, TSV's quotes are guessed at. */
export function quotingFor({ quote }: TextOptions, delimiter: number): Pick<Dialect, 'quoting' | 'quote'> {
  if (quote === undefined) return { quoting: delimiter === TAB ? Quoting.Guessed : Quoting.Always };
  if (/^(?:none)?$/i.test(quote)) return { quoting: Quoting.None };
  if (/^[!-[\]-~]$/.test(quote) && quote.charCodeAt(0) !== delimiter)
    return { quoting: Quoting.Always, quote: quote.charCodeAt(0) };
  throw optionError(
    message`${option('quote')} must be none, or one ASCII character that is neither the delimiter nor a backslash, but is ${show(quote)}`,
  );
}

/** Fails now, and not at the first record, if the options cannot work. */
export function checkTextOptions(options: TextOptions, format: string | undefined): void {
  const { comment, skip = 0, records = '' } = options;
  maxRecordSize(options);
  nullWordsOf(options);
  quotingFor(options, 0);
  checkInteger('skip', skip, 0);
  if (typeof records !== 'string')
    throw optionError(`records must be a path such as data.items, but is ${show(records)}`);
  if (
    comment !== undefined &&
    (typeof comment !== 'string' || !/^.+$/.test(comment) || Buffer.byteLength(comment) > MAX_COMMENT)
  )
    throw optionError(
      message`${option('comment')} must be 1 to ${MAX_COMMENT} bytes on one line, but is ${show(comment)}`,
    );
  if (options.encoding !== undefined) decoderOf(options.encoding);
  if (options.delimiter !== undefined)
    (format === 'lines' ? delimiterByte : csvDelimiterByte)(options.delimiter);
}
