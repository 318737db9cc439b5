// Every format, for commands, chains, streams and jobs alike.

import { LF } from '../base/bytes.js';
import { inputError, message, option, optionError, show } from '../base/errors.js';
import { checkChoice } from '../base/options.js';
import type { Workspace } from '../engine/workspace.js';
import { formatExtension } from '../io/compression.js';
import { nameTaken, withPath } from '../io/partitions.js';
import type { ByteSource } from '../io/source.js';
import { notationOf } from '../keys/notation.js';
import { parseTypes } from '../types/named-types.js';
import { csv, tsv } from './csv/format.js';
import { patternOf, readParsedLines } from './csv/parse.js';
import type { FileFormat, FileSource } from './format.js';
import { json, ndjson } from './json/format.js';
import { lines } from './lines/format.js';
import { parquet } from './parquet/format.js';
import { sequence } from './sequence/format.js';
import { bars, markdown, table, vertical } from './table/format.js';
import { TextFiles } from './text/files.js';
import type { OpenOptions, ReadHeader } from './text/input.js';
import { checkTextOptions } from './text/options.js';
import { sniffText } from './text/sniff.js';
import { xlsx } from './xlsx/format.js';

const FORMATS = {
  lines,
  csv,
  tsv,
  ndjson,
  json,
  parquet,
  xlsx,
  sequence,
  table,
  markdown,
  vertical,
  bars,
} satisfies Record<string, FileFormat>;

export type Format = keyof typeof FORMATS;
export type InputFormat = Exclude<Format, 'table' | 'markdown' | 'vertical' | 'bars'>;
export type OutputFormat = Exclude<Format, 'sequence'>;

export const FORMAT_NAMES = Object.keys(FORMATS) as Format[];
export const INPUT_FORMATS = FORMAT_NAMES.filter(
  (name) => formatCalled(name).text ?? formatCalled(name).binary,
) as InputFormat[];
/** Those that rows of any format can be converted to. */
export const OUTPUT_FORMATS = FORMAT_NAMES.filter(
  (name) => formatCalled(name).sink && name !== 'lines',
) as OutputFormat[];

export function formatCalled(name: string): FileFormat {
  return FORMATS[checkChoice('the format', name as Format, FORMAT_NAMES)];
}

export function formatNamedBy(path: string | undefined): Format | undefined {
  const extension = formatExtension(path);
  return FORMAT_NAMES.find((name) => FORMATS[name].extensions.includes(extension));
}

/** By the first bytes, which stay unread. */
async function formatSignedIn(source: ByteSource): Promise<Format | undefined> {
  const start = (await source.peek((bytes) => bytes.length > 4 || bytes.includes(LF))).toString(
    'latin1',
    0,
    5,
  );
  return FORMAT_NAMES.find((name) => FORMATS[name].binary?.signature.test(start));
}

/** The source's format, by its name or else its first bytes, unless it is text. */
export async function binaryFormatOf(source: ByteSource): Promise<Format | undefined> {
  const format = formatNamedBy(source.name) ?? (await formatSignedIn(source));
  return format && FORMATS[format].binary && format;
}

const readHeader: ReadHeader = async (reading, input, options) => {
  const { source } = input;
  const signed = options.format === 'lines' ? undefined : await formatSignedIn(source);
  if (signed)
    throw inputError(`this is ${FORMATS[signed].binary!.title}, but is read as text`, {
      file: source.name,
      advice: message`read it apart from text files, with ${option('format', signed)}`,
    });
  if (options.parse !== undefined) return readParsedLines(reading, input, options);
  const named = formatNamedBy(source.name);
  input.format = options.format ?? (await sniffText(source, named && FORMATS[named].text && named));
  return formatCalled(input.format).text!.readHeader(reading, input, options);
};

async function openTable(space: Workspace, sources: ByteSource[], options: OpenOptions): Promise<FileSource> {
  const format =
    options.parse === undefined
      ? (options.format ?? (sources[0] && (await binaryFormatOf(sources[0]))))
      : 'csv';
  const { binary } = formatCalled(format ?? 'lines');
  if (binary) return binary.open(space, sources, options);
  const files = await TextFiles.open(space, sources, options, readHeader);
  // Empty files have no header, and any source of them gives no rows.
  return formatCalled(files.first?.format ?? 'lines').text!.open(space, files);
}

/** Closing the sources is up to the caller. */
export async function openFiles(
  space: Workspace,
  sources: ByteSource[],
  options: OpenOptions,
): Promise<FileSource> {
  const { withFile } = options;
  if (withFile === undefined) return openTable(space, sources, options);
  for (const source of sources)
    source.partition = withPath(source.partition ?? [], withFile, source.name ?? '');
  const opened = await openTable(space, sources, options);
  const { format, schema, text } = opened;
  if (await opened.hasMember?.(withFile)) throw nameTaken(withFile, text?.source.name);
  if (format === undefined || opened.hasMember || schema.columns.some(({ name }) => name === withFile))
    return opened;
  throw optionError(
    message`${option('withFile')} adds a column, but the format ${format} has none; for lines, give ${option('parse')}`,
  );
}

/** Fails now, and not at the first record, if the options cannot work. */
export function checkReadOptions(options: OpenOptions): void {
  const { format, columns = [] } = options;
  if (format !== undefined) checkChoice('the format', format, INPUT_FORMATS);
  if (!Array.isArray(columns))
    throw optionError(
      `columns must be a list of names, but is ${show(columns)}; the header names them by default`,
    );
  checkTextOptions(options, format);
  if (options.parse !== undefined) patternOf(options.parse);
  if (options.parse !== undefined && format !== undefined)
    throw optionError(
      message`${option('parse')} takes the place of a format; leave out ${option('format', format)}`,
    );
  if (options.withFile !== undefined && (typeof options.withFile !== 'string' || options.withFile === ''))
    throw optionError(
      message`${option('withFile')} must be the name of a column, but is ${show(options.withFile)}`,
    );
  parseTypes(options.types);
  notationOf(options);
}
