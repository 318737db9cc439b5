// The formats of files, for the operators: opens a source for any of them, and chooses a sink.

import { COMMA, TAB } from '../base/bytes.js';
import { message, option, optionError } from '../base/errors.js';
import type { RowSink } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { ByteSource, Write } from '../io/source.js';
import { nullWordsOf, type Specs } from '../keys/key-spec.js';
import { parseSelect, selecting } from './columns.js';
import { readCsvHeader } from './csv/open.js';
import { csvSink } from './csv/sink.js';
import { CsvSource } from './csv/source.js';
import { jsonSink } from './json/sink.js';
import { JsonSource, readJsonHeader } from './json/source.js';
import { linesSink, LinesSource, readLinesHeader } from './lines/rows.js';
import { checkOutputName } from './output-name.js';
import { parquetSink } from './parquet/sink.js';
import { openParquet } from './parquet/source.js';
import type { FileSource } from './source.js';
import { tableSink } from './table/sink.js';
import { TextFiles } from './text/files.js';
import type { OpenOptions, ReadHeader } from './text/input.js';
import type { InputFormat, TextFormat } from './text/options.js';
import { formatNamedBy, isParquet } from './text/sniff.js';
import type { TextSource } from './text/source.js';
import type { SinkContext } from './text/writer.js';

interface FileFormat {
  readHeader: ReadHeader;
  source(space: Workspace, files: TextFiles): TextSource | Promise<TextSource>;
}

const CSV: FileFormat = { readHeader: readCsvHeader, source: CsvSource.open };
const JSON_RECORDS: FileFormat = {
  readHeader: readJsonHeader,
  source: (space, files) => new JsonSource(space, files),
};

const SOURCES: Record<TextFormat, FileFormat> = {
  lines: { readHeader: readLinesHeader, source: (space, files) => new LinesSource(space, files) },
  csv: CSV,
  tsv: CSV,
  ndjson: JSON_RECORDS,
  json: JSON_RECORDS,
};

const SINKS = {
  lines: linesSink,
  csv: (context) => csvSink(context, COMMA),
  tsv: (context) => csvSink(context, TAB),
  ndjson: (context) => jsonSink(context, 'ndjson'),
  json: (context) => jsonSink(context, 'json'),
  table: tableSink,
  parquet: parquetSink,
} satisfies Record<string, (context: SinkContext) => RowSink>;

export type OutputFormat = keyof typeof SINKS;

/** Those that rows of any format can be converted to. */
export const OUTPUT_FORMATS = (Object.keys(SINKS) as OutputFormat[]).filter((format) => format !== 'lines');

export interface OutputOptions {
  /** Converts every row, also from the same format. */
  to?: OutputFormat;
  /** Of the output. Its extension converts the rows where their own format would be wrong under it. */
  name?: string;
  select?: Specs;
  escapeFormulas?: boolean;
  /** The columns that the file's `K=VALUE` folders hold. */
  inFolders?: string[];
  /** A terminal gets a table in place of Parquet. */
  isTerminal?: boolean;
}

/** Closing the sources is up to the caller. */
export async function openFiles(
  space: Workspace,
  sources: ByteSource[],
  options: OpenOptions,
): Promise<FileSource> {
  const { format } = options;
  if (format ? format === 'parquet' : sources.length > 0 && (await isParquet(sources[0])))
    return openParquet(space, sources, options);
  const readHeader: ReadHeader = (reading, input, own) =>
    SOURCES[input.format].readHeader(reading, input, own);
  const files = await TextFiles.open(space, sources, options, readHeader);
  // Empty files have no header, and any source of them gives no rows.
  return SOURCES[files.first?.format ?? 'lines'].source(space, files);
}

/** The format that the output's name asks for, unless the input's is right under that name. */
export function conversionFor(
  name: string | undefined,
  format: InputFormat,
  delimiter?: number,
): OutputFormat | undefined {
  if (format === 'lines') return undefined;
  const named = formatNamedBy(name);
  const isRight = {
    lines: true,
    csv: format === 'csv' || format === 'tsv',
    tsv: delimiter === TAB,
    ndjson: format === 'ndjson',
    json: format === 'json' || format === 'ndjson',
    parquet: format === 'parquet',
  };
  return named && !isRight[named] ? named : undefined;
}

/** `emptyFormat` is that of the input, should it have no text to show one. */
export function createSink(
  space: Workspace,
  { files, format: own }: FileSource,
  options: OutputOptions,
  write: Write,
  emptyFormat: InputFormat = 'csv',
): RowSink {
  const { first: source, options: input } = files;
  const format = own ?? input.format ?? emptyFormat;
  const {
    to = conversionFor(options.name, format, source?.dialect.delimiter),
    select,
    escapeFormulas,
  } = options;
  if (format === 'lines' && (to !== undefined || select !== undefined))
    throw optionError(
      message`lines have no columns to convert or select; name their format, as in ${option('format', 'csv')}`,
    );
  if (options.to === undefined) checkOutputName(options.name, format === 'lines');
  const written = to ?? format;
  const sink = SINKS[written === 'parquet' && options.isTerminal ? 'table' : written]({
    space,
    write,
    hasInput: own !== undefined,
    source,
    like: to === undefined ? source : undefined,
    isAskedFor: to !== undefined,
    keepsTitles: input.keepsTitles,
    escapeFormulas,
    inFolders: options.inFolders,
    types: input.types,
    tz: input.tz,
    hasNulls: nullWordsOf(input).length > 0,
  });
  return select === undefined ? sink : selecting(sink, parseSelect(select), files.name);
}
