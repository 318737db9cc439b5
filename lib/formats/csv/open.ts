// Opens CSV: settles its line ending and its dialect, and reads its header.

import { CR, fromLatin1, type Latin1, LF, QUOTE, TAB, toLatin1 } from '../../base/bytes.js';
import { placeOf } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import { tooLong, unclosedQuote } from '../../cells/problems.js';
import { addedColumns } from '../../io/partitions.js';
import { Quoting, Syntax } from '../../kernel/protocol.js';
import type { Dialect } from '../../kernel/tasks.js';
import { notationOf } from '../../keys/notation.js';
import { columnsNamed, distinctNames, findColumn } from '../../types/names.js';
import { checkIsHeader, mayBeData } from '../first-row.js';
import { hasColumns } from '../header-row.js';
import {
  type OpenOptions,
  placeIn,
  type ReadHeader,
  type Reading,
  take,
  terminated,
  type TextInput,
} from '../text/input.js';
import { csvDelimiterByte, quotingFor } from '../text/options.js';
import { lineEndingOf, sampleEnd, SNIFF_BYTES, SNIFF_ROWS } from '../text/sniff.js';
import { type CsvLayout, findCsvLayout } from './header.js';

export const DELIMITERS = [...Buffer.from(',;\t|')];

/** Excel's line that names the delimiter. Saving the file again may add quotes, or empty cells. */
const SEPARATOR_LINE = /^("?)sep=([^"\r\n\x80-\xff])\1\2*(?:\r{0,2}\n|\r|$)/i;

/** Whether the whole lines are plainly a header and rows, so that a slow stream need not give any more. */
function isPlainTable(ahead: Buffer): boolean {
  const text = ahead.toString('latin1', 0, ahead.lastIndexOf(LF) + 1).replace(/"[^"]*"/g, 'x');
  const lines = text.split(/\r?\n/).slice(0, -1);
  const divides = (delimiter: number): boolean => {
    const [header, ...rows] = lines.map((line) => line.split(String.fromCharCode(delimiter)));
    return header.length > 1 && !header.includes('') && rows.every(({ length }) => length === header.length);
  };
  return lines.length > 1 && !text.includes('"') && DELIMITERS.filter(divides).length === 1;
}

/** Whole rows from the top. They stay unread. */
async function peekRows(input: TextInput, options: OpenOptions, rows: number): Promise<Buffer> {
  const { source, maxRecordSize } = input;
  const { quoting, quote = QUOTE } = quotingFor(options, 0);
  const endOf = (bytes: Buffer): number | undefined =>
    sampleEnd(bytes, rows, quoting === Quoting.None ? -1 : quote);
  const limit = maxRecordSize + SNIFF_BYTES;
  const ahead = await source.peek(
    (bytes) => endOf(bytes) !== undefined || bytes.length > limit,
    isPlainTable,
  );
  const sample = ahead.subarray(
    0,
    endOf(ahead) ?? (isPlainTable(ahead) ? ahead.lastIndexOf(LF) + 1 : undefined),
  );
  if (sample.length <= limit) return sample;
  // The scan will refuse the long line when it gets there.
  const wholeLines = sample.subarray(0, sample.lastIndexOf(LF, SNIFF_BYTES) + 1);
  if (wholeLines.length > 0) return wholeLines;
  throw tooLong({ syntax: Syntax.Lines, maxRecordSize }, placeIn(input));
}

function skipEmptyRows(reading: Reading, input: TextInput, size: number): void {
  const { line } = input;
  take(reading, input, size);
  reading.monitor.counters.emptyRows += input.line - line;
}

function namesToFind({ names = [], mentions = [] }: OpenOptions): string[] {
  return [...names, ...mentions];
}

async function layoutIn(
  { kernel }: Reading,
  input: TextInput,
  sample: Buffer,
  options: OpenOptions,
): Promise<CsvLayout | undefined> {
  const { delimiter, header = true, backslash, comment } = options;
  const names = namesToFind(options);
  input.lineEnding = lineEndingOf(sample);
  const terminator = (input.dialect.terminator = input.lineEnding === '\r' ? CR : LF);
  const dialectOf = (delimiter: number): Dialect => ({
    syntax: Syntax.Csv,
    terminator,
    delimiter,
    backslash,
    comment,
    ...quotingFor(options, delimiter),
  });
  const find = (delimiters: number[]): Promise<CsvLayout | undefined> =>
    findCsvLayout(kernel, terminated(sample, input), delimiters.map(dialectOf), header ? names : undefined);
  if (delimiter !== undefined) return find([csvDelimiterByte(delimiter)]);
  const byTabs = input.format === 'tsv' ? await find([TAB]) : undefined;
  if (byTabs?.hasNames && sample.includes(TAB)) return byTabs;
  const found = await find(DELIMITERS.filter((each) => each !== options.quote?.charCodeAt(0)));
  // Without a tab, TSV is one column, unless another delimiter divides every row alike.
  const isRegular =
    found?.header === 0 && found.rows.every(({ cells }) => cells.length === found.rows[0].cells.length);
  return byTabs?.hasNames && !(isRegular && found.rows[0].cells.length > 1) ? byTabs : found;
}

/** Whether the options say that this row is the first of the table, and it does not look like a title. */
function needsNoSearch({ rows: [row] }: CsvLayout, options: OpenOptions): boolean {
  const { header, skip } = options;
  if (header === false) return true;
  if (header === undefined && mayBeData(row)) return false;
  const isFull = row.filled === row.cells.length && row.filled > 1;
  return hasColumns(row, namesToFind(options)) && (skip !== undefined || (isFull && header === true));
}

function takeHeader(
  reading: Reading,
  input: TextInput,
  sample: Buffer,
  layout: CsvLayout,
  options: OpenOptions,
): void {
  const { rows, header } = layout;
  const { names = [], union } = options;
  const { start, end, cells, cellBytes, filled } = rows[header];
  const firstText = sample.findIndex((byte) => byte > 0x20 && byte !== input.dialect.delimiter);
  const emptyBytes =
    input.titles.length > 0
      ? 0
      : Math.min(start, sample.lastIndexOf(input.dialect.terminator, firstText) + 1);
  skipEmptyRows(reading, input, emptyBytes);
  input.titles = Buffer.concat([input.titles, take(reading, input, start - emptyBytes)]);
  input.guessedTitles = header > 0;
  // A table that was pasted with its Markdown fence has another below its last row.
  if (/^```/m.test(input.titles.toString('latin1'))) input.dialect.comment ??= '```';

  const place = placeIn(input);
  checkIsHeader(
    reading.kernel,
    rows.slice(header),
    options,
    notationOf(options, input.dialect.delimiter),
    place,
  );
  const columns = distinctNames(cells);
  if (!union) for (const name of names) findColumn(columns, name, place);
  const above = rows[header - 1];
  const looksLikeData = above?.end === start && above.filled >= filled;
  if (header > 0 && (namesToFind(options).length === 0 || looksLikeData))
    reading.monitor.warn(
      'TITLE_ROWS',
      `${placeOf(place)}this is taken as the header, and the rows above it as titles`,
    );
  input.header = terminated(take(reading, input, end - start), input).toString('latin1');
  input.columns = distinctNames(cellBytes);
  input.repeatedNames = cells.flatMap((cell, i): [string, string][] =>
    columns[i] === cell ? [] : [[cell, columns[i]]],
  );
}

/** Gives the options with the delimiter that a `sep=` line names, unless they have one. */
async function takeSeparatorLine(
  reading: Reading,
  input: TextInput,
  options: OpenOptions,
): Promise<OpenOptions> {
  const [line, , delimiter] =
    SEPARATOR_LINE.exec((await peekRows(input, options, 1)).toString('latin1', 0, KiB)) ?? [];
  if (line === undefined) return options;
  input.dialect.terminator = line.endsWith('\r') ? CR : LF;
  input.separatorLine = take(reading, input, line.length);
  return { ...options, delimiter: options.delimiter ?? delimiter };
}

/** Without a header, the columns go by their numbers. */
export function columnNamesOf({ columns, dialect }: TextInput): Latin1[] {
  return columns ?? Array.from({ length: dialect.width ?? 0 }, (_, i) => String(i + 1));
}

export const readCsvHeader: ReadHeader = async (reading, input, given) => {
  const inFolders = input.partition.map(({ name }) => name);
  const { columns = [] } = given;
  const isOwn = (name: string): boolean => columnsNamed(inFolders, name).length === 0;
  const options = await takeSeparatorLine(reading, input, {
    ...given,
    names: [...(given.names ?? []), ...columns].filter(isOwn),
    mentions: given.mentions?.filter(isOwn),
  });
  // One row may be enough, and then a slow stream is not held up.
  let rows = given.delimiter === undefined ? SNIFF_ROWS : 1;
  for (let sample; (sample = await peekRows(input, options, rows)).length > 0; rows = SNIFF_ROWS) {
    const layout = await layoutIn(reading, input, sample, options);
    if (rows === 1 && !(layout && needsNoSearch(layout, options))) continue;
    if (layout) {
      input.dialect = { ...layout.dialect, width: layout.rows[layout.header].cells.length };
      if (options.header ?? true) takeHeader(reading, input, sample, layout, options);
      else if (columns.length > 0)
        [input.columns, input.dialect.width] = [columns.map(toLatin1), columns.length];
      // Arrays have no names for what the folders give.
      if (options.arrays && !input.columns) input.partition = [];
      const own = columnNamesOf(input).map(fromLatin1);
      input.partition = addedColumns(input.partition, own, input.source.name);
      return true;
    }
    if (sample.includes('"')) throw unclosedQuote(sample.toString().trim(), placeIn(input));
    skipEmptyRows(reading, input, sample.length);
  }
  return false;
};
