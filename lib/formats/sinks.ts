// Chooses the format of an output, by the options, its name and the input.

import { type Message, message, option, optionError, SpillwayError } from '../base/errors.js';
import type { RowSink } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { formatExtension } from '../io/compression.js';
import type { Write } from '../io/source.js';
import { nullWordsOf } from '../keys/notation.js';
import type { CsvOutputOptions, FileSource, SinkContext } from './format.js';
import { formatCalled, formatNamedBy, OUTPUT_FORMATS, type OutputFormat } from './registry.js';

/** Those that cannot be written. */
const WORKBOOKS = ['xls', 'xlsm', 'xlsb', 'ods'];
/** Formats of tables that cannot be written. Lines may well be the text of some of them. */
const OTHERS = 'html htm xml pdf sqlite sqlite3 db duckdb arrow feather avro orc'.split(' ');

export interface OutputOptions
  extends CsvOutputOptions, Pick<SinkContext, 'inFolders' | 'screen' | 'compression' | 'repeat' | 'sheet'> {
  /** Converts every row, also from the same format. */
  to?: OutputFormat;
  /** Of the output. Its extension converts the rows where their own format would be wrong under it. */
  name?: string;
}

/** What an output follows. `format` is that of the rows, and `text` the file whose dialect they have. */
export type Precedent = Pick<FileSource, 'text' | 'options'> & { format: string; hasInput: boolean };

/** Whether no text at all can be right under the name. */
export function isBinaryName(name: string): boolean {
  const format = formatNamedBy(name);
  return WORKBOOKS.includes(formatExtension(name)) || (!!format && !!formatCalled(format).binary);
}

/** For an output whose format was not asked for. */
export function checkOutputName(name: string | undefined, isLines: boolean): void {
  const extension = formatExtension(name);
  const { binary, sink = !binary } = formatCalled(formatNamedBy(name) ?? 'lines');
  const refuse = (problem: string, advice: Message): never => {
    throw new SpillwayError('ERR_SPILLWAY_OPTION', problem, { file: name, advice });
  };
  if (WORKBOOKS.includes(extension) || (!isLines && (!sink || OTHERS.includes(extension)))) {
    const known = OUTPUT_FORMATS.flatMap((format) => formatCalled(format).extensions.slice(0, 1));
    refuse(
      `.${extension} cannot be written`,
      `end the name in .${known.slice(0, -1).join(', .')} or .${known.at(-1)}`,
    );
  }
  if (isLines && binary && sink)
    refuse(
      `lines have no columns for ${binary.title}`,
      message`name their format, as in ${option('format', 'csv')}`,
    );
}

/** The format that the options or the output's name ask for, unless the rows are right as they are. */
export function conversionFor(
  { to, name, screen }: OutputOptions,
  { format, text }: Precedent,
): OutputFormat | undefined {
  const named = formatNamedBy(name);
  if (screen && to !== undefined && formatCalled(to).binary) return 'table';
  if (to !== undefined || format === 'lines') return to;
  if (screen && !text?.hasBareValues) return 'table';
  if (!named) return formatCalled(format).sink ? undefined : 'ndjson';
  const { covers } = formatCalled(named);
  return (covers && text ? covers(text) : named === format) ? undefined : (named as OutputFormat);
}

function checkCsvOptions({ delimiter, header, bom }: OutputOptions, format: string): void {
  const asked =
    delimiter !== undefined
      ? 'a delimiter'
      : bom
        ? 'a byte order mark'
        : header === false && 'rows without a header';
  if (asked && format !== 'csv' && format !== 'tsv')
    throw optionError(
      `only CSV and TSV can have ${asked}, but the output is ${format}; name one of them as its format`,
    );
}

export function checkCompression(compression: string | undefined, format: string): void {
  if (compression !== undefined && !['parquet', 'sequence'].includes(format))
    throw optionError(
      message`${option('compression')} is for Parquet, but the output is ${format}; to compress that, end its name or its format in .gz or .zst`,
    );
}

export function createSink(
  space: Workspace,
  precedent: Precedent,
  options: OutputOptions,
  write: Write,
): RowSink {
  const { format, text: source, options: input, hasInput } = precedent;
  const { delimiter, header, bom, escapeFormulas = bom, inFolders, screen, compression, repeat } = options;
  if (options.to === undefined) checkOutputName(options.name, format === 'lines');
  const to = conversionFor(options, precedent);
  checkCsvOptions(options, to ?? format);
  if (!screen) checkCompression(compression, to ?? format);
  return formatCalled(to ?? format).sink!({
    ...{
      space,
      write,
      hasInput,
      source,
      delimiter,
      header,
      bom,
      escapeFormulas,
      inFolders,
      screen,
      compression,
      repeat,
    },
    like: to === undefined && delimiter === undefined ? source : undefined,
    isAskedFor: to !== undefined,
    // Unless it has picked a sheet to read, the input's option names the output's.
    sheet: options.sheet ?? (format === (to ?? format) ? undefined : input.sheet),
    keepsTitles: input.keepsTitles,
    hasNulls: nullWordsOf(input).length > 0,
  });
}
