// The flags that several commands share, and the library's options for them.

import { availableParallelism } from 'node:os';
import { usableMemory } from '../base/machine.js';
import { checkChoice, KiB, parseSize } from '../base/options.js';
import type { ResourceOptions } from '../engine/workspace.js';
import { checkTextOptions, type TextFormat, type TextOptions } from '../formats/text/options.js';
import type { KeyOptions } from '../keys/key-spec.js';
import type { TableOptions } from '../operators/row-output.js';
import type { Arguments, Flag } from './flags.js';

const MAX_DEFAULT_THREADS = 4;

export const KEY_FLAGS: Record<string, Flag> = {
  'date-format': { value: 'FORMAT', help: 'how dates are spelled: DD/MM/YYYY, %m/%d/%y %H:%M, dmy' },
  decimal: { value: 'point|comma', help: 'the decimal mark, where 1,234 could mean two numbers' },
  locale: { value: 'TAG', help: 'the language of locale keys, such as sv' },
};

export const INPUT_FLAGS: Record<string, Flag> = {
  format: { value: 'FORMAT', help: 'csv, tsv, ndjson or json; by default, by name or content' },
  'field-separator': {
    short: 't',
    value: 'C',
    help: 'the delimiter; for CSV, by default that of the header',
  },
  'no-header': { help: 'CSV has no header, and columns are numbers from 1' },
  encoding: { value: 'NAME', help: 'decode the input, such as utf-16le; the output is UTF-8' },
  rejects: { value: 'FILE', help: 'put bad records in FILE, and go on' },
  'max-record': { value: 'SIZE', help: 'refuse longer records (default 256M)' },
};

export const OUTPUT_FLAG: Record<string, Flag> = {
  output: { short: 'o', value: 'FILE', help: 'replace FILE once the result is whole; it may be an input' },
};

export const ESCAPE_FLAG: Record<string, Flag> = {
  'escape-formulas': { help: "put ' before CSV cells that a spreadsheet would run" },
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
    parallel: args.integer('parallel', 1) ?? Math.min(availableParallelism(), MAX_DEFAULT_THREADS),
  };
}

export function inputOptions(args: Arguments): TextOptions & KeyOptions & { format?: TextFormat } {
  const delimiter = args.only('field-separator');
  const maxRecord = args.get('max-record');
  return {
    format: args.get('format')?.toLowerCase().replace('jsonl', 'ndjson') as TextFormat | undefined,
    delimiter: delimiter === '\\0' ? '\0' : delimiter,
    header: args.has('no-header') ? false : args.has('header') || undefined,
    encoding: args.get('encoding'),
    maxRecord: maxRecord === undefined ? undefined : parseSize('--max-record', maxRecord),
    dateFormat: args.get('date-format'),
    decimal: args.get('decimal') as KeyOptions['decimal'],
    locale: args.get('locale'),
  };
}

/** For the commands that read named fields and write new records. */
export function tableOptions(args: Arguments): TableOptions {
  const options = { ...inputOptions(args), escapeFormulas: args.has('escape-formulas') };
  if (options.format !== undefined) checkChoice('--format', options.format, ['csv', 'tsv', 'ndjson', 'json']);
  checkTextOptions(options, options.format);
  return options;
}
