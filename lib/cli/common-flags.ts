// The flags that several commands share, and the library's options for them.

import { checkChoice, KiB, parseSize } from '../base/options.js';
import { usableCores, usableMemory } from '../base/system.js';
import type { ResourceOptions } from '../engine/workspace.js';
import { type Expression, parseExpression } from '../expressions/expression.js';
import type { WriteOptions } from '../formats/options.js';
import { checkReadOptions, INPUT_FORMATS, OUTPUT_FORMATS } from '../formats/registry.js';
import type { OutputOptions } from '../formats/sinks.js';
import type { OpenOptions } from '../formats/text/input.js';
import { STDIN } from '../io/listing.js';
import { type KeyOptions, nullWordsOf } from '../keys/notation.js';
import { TYPE_NAMES } from '../types/data-type.js';
import { parseSelect } from '../types/names.js';
import type { Arguments, Flag } from './flags.js';

const MAX_DEFAULT_THREADS = 4;
const TABLE_FORMATS = INPUT_FORMATS.filter((format) => format !== 'lines');

export const NOTATION_FLAGS: Record<string, Flag> = {
  'date-format': {
    value: 'FORMAT',
    help: 'how dates are spelled: DD/MM/YYYY, %m/%d/%y %H:%M, dmy, epoch-ms',
  },
  tz: { value: 'ZONE', help: 'the zone of times without one, and of time buckets (default UTC)' },
  decimal: { value: 'point|comma', help: 'the decimal mark, where 1,234 could mean two numbers' },
};

export const KEY_FLAGS: Record<string, Flag> = {
  ...NOTATION_FLAGS,
  locale: { value: 'TAG', help: 'the language of locale keys, such as sv' },
};

export const INPUT_FLAGS: Record<string, Flag> = {
  format: { value: 'FORMAT', help: `${TABLE_FORMATS.join(', ')}; by default, by name or content` },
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
  records: { value: 'PATH', help: 'the records are the JSON array at PATH' },
  union: { help: 'files may have different columns, matched by name' },
  types: { value: 'NAME:TYPE,...', help: `${TYPE_NAMES.join(' ')}; * names the others` },
  'keep-repeated-header': { help: 'take a row that repeats the header as a record' },
  rejects: { value: 'FILE', help: 'put bad records in FILE, and go on' },
  'max-record': { value: 'SIZE', help: 'refuse longer records (default 256M)' },
};

export const EXPRESSION_FLAGS: Record<string, Flag> = {
  where: { value: 'EXPR', help: 'keep the rows for which this JavaScript is true; columns are variables' },
  set: { value: 'NAME=EXPR', help: 'add or replace a column; both may be repeated, and run in order' },
};

export const CONVERSION_FLAGS: Record<string, Flag> = {
  to: { value: 'FORMAT', help: `write ${OUTPUT_FORMATS.join(', ')}` },
  select: { value: 'NAME,NEW=OLD,...', help: 'pick, order and rename the columns' },
};

export const ESCAPE_FLAG: Record<string, Flag> = {
  'escape-formulas': { help: "put ' before CSV cells that a spreadsheet would run" },
};

export const OUTPUT_FLAGS: Record<string, Flag> = {
  output: {
    short: 'o',
    value: 'FILE',
    help: 'replace FILE once the result is whole; its name may give the format',
  },
  ...CONVERSION_FLAGS,
  ...ESCAPE_FLAG,
};

export const RESOURCE_FLAGS: Record<string, Flag> = {
  'buffer-size': { short: 'S', value: 'SIZE', help: 'the memory budget: 64M, 1G, 20% (default 256M)' },
  'temporary-directory': {
    short: 'T',
    value: 'DIR',
    help: 'the folder for spills (default $TMPDIR or /tmp)',
  },
  compress: { help: 'deflate spills' },
  parallel: { value: 'N', help: 'threads for large input (default: the cores, up to 4)' },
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

export function resourceOptions(args: Arguments): ResourceOptions {
  const memory = args.get('buffer-size');
  return {
    memory: memory === undefined ? undefined : budgetOf(memory),
    tmpDir: args.get('temporary-directory'),
    compress: args.has('compress'),
    parallel: args.integer('parallel', 1) ?? Math.min(usableCores(), MAX_DEFAULT_THREADS),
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
    union: args.has('union'),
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

export function columnOptions(args: Arguments): Pick<WriteOptions, 'select' | 'escapeFormulas'> {
  const select = args.list('select');
  if (select) parseSelect(select);
  return { select, escapeFormulas: args.has('escape-formulas') || undefined };
}

export function outputOptions(args: Arguments): OutputOptions {
  const to = formatOption(args, 'to');
  return {
    escapeFormulas: args.has('escape-formulas') || undefined,
    to: to === undefined ? undefined : checkChoice('--to', to, OUTPUT_FORMATS),
    name: args.only('output'),
  };
}

/** The operands, or standard input if there are none. */
export function inputPaths({ operands }: Arguments): string[] {
  return operands.length > 0 ? operands : [STDIN];
}

export function expressionsOf({ flags }: Arguments): Promise<Expression[]> {
  return Promise.all(
    flags.flatMap(([flag, text]) =>
      flag === 'where' || flag === 'set' ? [parseExpression({ flag, text })] : [],
    ),
  );
}
