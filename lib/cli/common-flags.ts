// The flags that several commands share, and the library's options for them.

import { optionError, show } from '../base/errors.js';
import { checkChoice, KiB, MiB, parseSize } from '../base/options.js';
import { usableCores, usableMemory } from '../base/system.js';
import { budgetBytes } from '../engine/budget.js';
import type { ResourceOptions } from '../engine/workspace.js';
import { PARQUET_COMPRESSIONS } from '../formats/parquet/codecs.js';
import { checkReadOptions, INPUT_FORMATS, OUTPUT_FORMATS } from '../formats/registry.js';
import type { CsvOutputOptions } from '../formats/format.js';
import type { OutputOptions } from '../formats/sinks.js';
import type { OpenOptions } from '../formats/text/input.js';
import { STDIN } from '../io/listing.js';
import { listSpecs, unescapeName } from '../keys/key-spec.js';
import { type KeyOptions, nullWordsOf } from '../keys/notation.js';
import { TYPE_NAMES } from '../types/data-type.js';
import { parseSelect, type Selected } from '../types/names.js';
import type { Arguments, Flag } from './flags.js';

/** A thread costs about this much memory beside the budget, so by default they take no more than that again. */
const BUDGET_PER_THREAD = 16 * MiB;
/** Any budget may have this many. */
const FEW_THREADS = 4;
const TABLE_FORMATS = INPUT_FORMATS.filter((format) => format !== 'lines');

export const NOTATION_FLAGS: Record<string, Flag> = {
  'date-format': {
    value: 'FORMAT',
    help: 'how dates are spelled: DD/MM/YYYY, %m/%d/%y %H:%M, dmy, epoch-ms',
  },
  tz: { value: 'ZONE', help: 'the zone of times without one, and of time buckets (default UTC)' },
  decimal: {
    value: 'point|comma',
    choices: ['point', 'comma'],
    help: 'the decimal mark, where 1,234 could mean two numbers',
  },
};

export const KEY_FLAGS: Record<string, Flag> = {
  ...NOTATION_FLAGS,
  locale: { value: 'TAG', help: 'the language of locale keys, such as sv' },
};

export const INPUT_FLAGS: Record<string, Flag> = {
  format: {
    value: 'FORMAT',
    choices: TABLE_FORMATS,
    help: `${TABLE_FORMATS.join(', ')}; by default, by name or content`,
  },
  'field-separator': {
    short: 't',
    value: 'C',
    help: 'the delimiter; for CSV, by default that of the header',
  },
  header: { help: 'the first row names the columns, also if it looks like data' },
  'no-header': { help: 'CSV has no header, and columns are numbers from 1' },
  encoding: { value: 'NAME', help: 'decode the input, such as utf-16le; the output is UTF-8' },
  null: { value: 'WORD,...', help: 'more words that count as empty, in any column' },
  quote: { value: 'C|none', help: 'the quote character of CSV' },
  backslash: { help: 'a backslash escapes, and \\N is empty, as in database dumps' },
  comment: { value: 'PREFIX', help: 'leave out lines that start with it' },
  skip: { value: 'N', help: 'leave out the first N lines of each file' },
  sheet: {
    value: 'NAME|N',
    help: 'the sheet of a workbook to read, or else the name of the one that is written',
  },
  records: { value: 'PATH', help: 'the records are the JSON array at PATH' },
  parse: { value: 'REGEX', help: 'make a row of each line, with a column for each named group' },
  'with-file': { value: 'NAME', help: "add a last column with the input's path" },
  union: { help: 'files may have different columns, matched by name' },
  types: { value: 'NAME:TYPE,...', help: `${TYPE_NAMES.join(' ')}; * names the others` },
  'keep-repeated-header': { help: 'take a row that repeats the header as a record' },
  rejects: { value: 'FILE', help: 'put bad records in FILE, and go on' },
  'max-record': { value: 'SIZE', help: 'refuse longer records (default 256M)' },
};

export const EXPRESSION_FLAGS: Record<string, Flag> = {
  where: { value: 'EXPR', help: 'keep the rows for which this JavaScript is true; columns are variables' },
  set: { value: 'NAME=EXPR', help: 'add or replace a column; these may be repeated, and run in order' },
  explode: { value: 'PATH', help: 'give a row for each element of an array' },
  flatten: { help: 'make columns such as addr.city of nested objects' },
};

export const CONVERSION_FLAGS: Record<string, Flag> = {
  to: { value: 'FORMAT', choices: OUTPUT_FORMATS, help: `write ${OUTPUT_FORMATS.join(', ')}` },
  compression: {
    value: 'CODEC',
    choices: PARQUET_COMPRESSIONS,
    help: `for Parquet: ${PARQUET_COMPRESSIONS.join(', ')} (default snappy)`,
  },
  select: { value: 'NAME,NEW=OLD,...', help: 'pick, order and rename the columns; * matches any characters' },
  drop: { value: 'NAME,...', help: 'leave out columns; * matches any characters' },
  rename: { value: 'NEW=OLD,...', help: 'give columns new names, in their places' },
};

export const CSV_OUTPUT_FLAGS: Record<string, Flag> = {
  'output-delimiter': { value: 'CHAR', help: 'write CSV with this delimiter' },
  bom: { help: 'start CSV with the mark by which Excel knows UTF-8, and escape formulas' },
  'escape-formulas': { help: "put ' before CSV cells that a spreadsheet would run" },
};

export const OUTPUT_FLAGS: Record<string, Flag> = {
  output: {
    short: 'o',
    value: 'FILE',
    help: 'replace FILE once the result is whole; its name may give the format',
  },
  ...CONVERSION_FLAGS,
  round: { value: 'N', help: 'round fractions to N places, half away from zero' },
  ...CSV_OUTPUT_FLAGS,
};

export const RESOURCE_FLAGS: Record<string, Flag> = {
  'buffer-size': { short: 'S', value: 'SIZE', help: 'the memory budget: 64M, 1G, 20% (default 256M)' },
  'temporary-directory': {
    short: 'T',
    value: 'DIR',
    help: 'the folder for spills (default $TMPDIR or /tmp)',
  },
  compress: { help: 'deflate spills' },
  parallel: { value: 'N', help: 'threads for large input (default: the cores, as -S affords)' },
  stats: { help: 'print the counters as JSON on stderr' },
  help: { help: 'print this help' },
};

/** Of the commands that are steps of a plan. Any step may have them. */
export const PLAN_FLAGS: Record<string, Flag> = {
  explain: { help: 'print the steps, with their columns and types, and do nothing else' },
  ...RESOURCE_FLAGS,
};

/** As in GNU sort, a bare number is KiB. */
function budgetOf(text: string): number {
  if (/^\d+%$/.test(text)) return (usableMemory() * parseInt(text)) / 100;
  return parseSize('-S', text) * (/^[\d.]+$/.test(text) ? KiB : 1);
}

export function defaultThreads(cores: number, budget: number): number {
  return Math.min(cores, Math.max(FEW_THREADS, Math.floor(budget / BUDGET_PER_THREAD)));
}

export function resourceOptions(args: Arguments): ResourceOptions {
  const size = args.get('buffer-size');
  const memory = size === undefined ? undefined : budgetOf(size);
  return {
    memory,
    tmpDir: args.get('temporary-directory'),
    compress: args.has('compress'),
    parallel: args.integer('parallel', 1) ?? defaultThreads(usableCores(), budgetBytes(memory)),
  };
}

export function formatOption(args: Arguments, flag: string): string | undefined {
  return args.get(flag)?.toLowerCase().replace('jsonl', 'ndjson');
}

export function inputOptions(args: Arguments): OpenOptions {
  const delimiter = args.only('field-separator');
  const maxRecord = args.get('max-record');
  return {
    format: formatOption(args, 'format'),
    delimiter: delimiter === '\\0' ? '\0' : delimiter,
    header: args.has('no-header') ? false : args.has('header') || undefined,
    encoding: args.get('encoding'),
    maxRecord: maxRecord === undefined ? undefined : parseSize('--max-record', maxRecord),
    dateFormat: args.get('date-format'),
    decimal: args.get('decimal') as KeyOptions['decimal'],
    tz: args.get('tz'),
    locale: args.get('locale'),
    nulls: args.list('null')?.flatMap((nulls) => nullWordsOf({ nulls })),
    quote: args.only('quote'),
    backslash: args.has('backslash') || undefined,
    comment: args.only('comment'),
    skip: args.integer('skip', 0),
    records: args.only('records'),
    sheet: args.only('sheet'),
    union: args.has('union'),
    parse: args.only('parse'),
    withFile: args.only('with-file'),
    types: args.list('types'),
    keepRepeatedHeader: args.has('keep-repeated-header') || undefined,
  };
}

/** For the commands that read records. Only `cat` can do without their fields. */
export function tableOptions(args: Arguments, takesLines = false): OpenOptions {
  const options = inputOptions(args);
  if (options.format !== undefined)
    checkChoice('--format', options.format, takesLines ? INPUT_FORMATS : TABLE_FORMATS);
  checkReadOptions(options);
  return options;
}

export function selectedColumns(args: Arguments): Selected[] | undefined {
  return args.has('select') ? parseSelect(args.all('select')) : undefined;
}

/** For `--drop` and `--rename`: by the old name, the new one, or nothing for a column that is dropped. */
export function changedColumns(args: Arguments): Map<string, string | undefined> {
  const changes = new Map<string, string | undefined>();
  for (const name of args.has('drop') ? listSpecs('drop', args.all('drop')) : [])
    changes.set(unescapeName(name), undefined);
  for (const { field, alias } of args.has('rename') ? parseSelect(args.all('rename'), 'rename') : []) {
    if (alias === undefined) throw optionError(`--rename takes NEW=OLD, but has ${show(field)}`);
    if (changes.has(field))
      throw optionError(
        `--rename cannot give ${show(field)} a name, since it is dropped or has one; to copy a column, use --set`,
      );
    changes.set(field, alias);
  }
  return changes;
}

export function csvOutputOptions(args: Arguments): CsvOutputOptions {
  return {
    delimiter: args.only('output-delimiter'),
    bom: args.has('bom') || undefined,
    escapeFormulas: args.has('escape-formulas') || undefined,
  };
}

export function compressionOption(args: Arguments): OutputOptions['compression'] {
  const codec = args.get('compression')?.toLowerCase();
  return codec === undefined ? undefined : checkChoice('--compression', codec, PARQUET_COMPRESSIONS);
}

export function outputOptions(args: Arguments): OutputOptions {
  const to = formatOption(args, 'to');
  return {
    ...csvOutputOptions(args),
    to: to === undefined ? undefined : checkChoice('--to', to, OUTPUT_FORMATS),
    name: args.only('output'),
    compression: compressionOption(args),
  };
}

/** The operands, or standard input if there are none. */
export function inputPaths({ operands }: Arguments): string[] {
  return operands.length > 0 ? operands : [STDIN];
}
