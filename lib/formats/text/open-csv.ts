import { CR, LF } from '../../base/bytes.js';
import { placeOf } from '../../base/errors.js';
import type { Workspace } from '../../engine/workspace.js';
import { Syntax } from '../../kernel/protocol.js';
import { findColumn } from './columns.js';
import { type CsvLayout, findCsvLayout } from './csv-header.js';
import { type OpenOptions, take, terminated, type TextInput } from './input.js';
import { csvDelimiterByte } from './options.js';
import { tooLong, unclosedQuote } from './problems.js';
import { lineEndingOf, SAMPLE_BYTES, sampleEnd } from './sniff.js';

const TAB = 0x09;
const DELIMITERS = [...Buffer.from(',;\t|')];

async function peekSample({ source, maxRecordSize, line }: TextInput): Promise<Buffer> {
  const limit = maxRecordSize + SAMPLE_BYTES;
  const ahead = await source.peek((bytes) => sampleEnd(bytes) !== undefined || bytes.length > limit);
  const sample = ahead.subarray(0, sampleEnd(ahead));
  if (sample.length <= limit) return sample;
  // The scan will refuse the long line when it gets there.
  const wholeLines = sample.subarray(0, sample.lastIndexOf(LF, SAMPLE_BYTES) + 1);
  if (wholeLines.length > 0) return wholeLines;
  throw tooLong({ syntax: Syntax.Lines, maxRecordSize }, { file: source.name, line });
}

function skipEmptyRows(space: Workspace, input: TextInput, size: number): void {
  const { line } = input;
  take(space, input, size);
  space.monitor.counters.emptyRows += input.line - line;
}

async function layoutOf(
  { kernel }: Workspace,
  input: TextInput,
  sample: Buffer,
  options: OpenOptions,
): Promise<CsvLayout | undefined> {
  const { delimiter, header = true, names = [] } = options;
  const find = (delimiters: number[]): Promise<CsvLayout | undefined> =>
    findCsvLayout(
      kernel,
      terminated(sample, input),
      input.dialect.terminator,
      delimiters,
      header ? names : undefined,
    );
  if (delimiter !== undefined) return find([csvDelimiterByte(delimiter)]);
  const byTabs = input.format === 'tsv' ? await find([TAB]) : undefined;
  return byTabs?.hasNames ? byTabs : find(DELIMITERS);
}

function takeHeader(
  space: Workspace,
  input: TextInput,
  sample: Buffer,
  { rows, header }: CsvLayout,
  names: string[],
): void {
  const { start, end, cells, cellBytes, filled } = rows[header];
  const firstText = sample.findIndex((byte) => byte > 0x20 && byte !== input.dialect.delimiter);
  const emptyBytes = Math.min(start, sample.lastIndexOf(input.dialect.terminator, firstText) + 1);
  skipEmptyRows(space, input, emptyBytes);
  input.titles = take(space, input, start - emptyBytes);

  const place = { file: input.source.name, line: input.line };
  for (const name of names) findColumn(cells, name, place);
  const above = rows[header - 1];
  const looksLikeData = above?.end === start && above.filled >= filled;
  if (input.titles.length > 0 && (names.length === 0 || looksLikeData)) {
    space.monitor.warn(
      'TITLE_ROWS',
      `${placeOf(place)}this is taken as the header, and the rows above it as titles`,
    );
  }
  input.header = terminated(take(space, input, end - start), input);
  input.columns = cells;
  input.columnBytes = cellBytes;
}

/** Returns false if there are no rows. */
export async function openCsv(space: Workspace, input: TextInput, options: OpenOptions): Promise<boolean> {
  for (let sample = await peekSample(input); sample.length > 0; sample = await peekSample(input)) {
    input.lineEnding = lineEndingOf(sample);
    Object.assign(input.dialect, { syntax: Syntax.Csv, terminator: input.lineEnding === '\r' ? CR : LF });
    const layout = await layoutOf(space, input, sample, options);
    if (layout) {
      input.dialect = layout.dialect;
      input.width = layout.rows[layout.header].cells.length;
      if (options.header ?? true) takeHeader(space, input, sample, layout, options.names ?? []);
      return true;
    }
    if (sample.includes('"'))
      throw unclosedQuote(sample.toString().trim(), { file: input.source.name, line: input.line });
    skipEmptyRows(space, input, sample.length);
  }
  return false;
}
