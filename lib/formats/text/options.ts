import { LF } from '../../base/bytes.js';
import { optionError, show } from '../../base/errors.js';
import { GiB, MiB, parseSize, type Size } from '../../base/options.js';
import { decoderOf } from '../../io/encoding.js';

export const TEXT_FORMATS = ['lines', 'csv', 'tsv', 'ndjson', 'json'] as const;
export type TextFormat = (typeof TEXT_FORMATS)[number];

/** How text is read. */
export interface TextOptions {
  /** One ASCII character. For CSV, by default a comma, semicolon, tab or bar, whichever the header uses. */
  delimiter?: string;
  /** Whether the first row names the columns. By default, true for CSV and TSV. */
  header?: boolean;
  /** A name that TextDecoder knows. By default the text is taken as UTF-8. */
  encoding?: string;
  /** A longer record is an error. 256M by default, and at most 1G. */
  maxRecord?: Size;
}

export const TEXT_OPTIONS = ['delimiter', 'header', 'encoding', 'maxRecord'] as const;

const DEFAULT_MAX_RECORD = 256 * MiB;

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

/** Fails now, and not at the first record, if the options cannot work. */
export function checkTextOptions(options: TextOptions, format: string | undefined): void {
  maxRecordSize(options);
  if (options.encoding !== undefined) decoderOf(options.encoding);
  if (options.delimiter !== undefined)
    (format === 'lines' ? delimiterByte : csvDelimiterByte)(options.delimiter);
}
