import { isUtf8 } from 'node:buffer';
import { inputError, optionError, show } from '../../base/errors.js';
import type { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { checkHasMembers } from '../../keys/json.js';
import { memberOf } from '../../keys/paths.js';
import { Mismatch } from '../../keys/type.js';
import { findColumn, listColumns } from '../text/columns.js';
import { CsvWriter } from '../text/csv-writer.js';
import type { TextInput } from '../text/input.js';
import { openText } from '../text/open.js';
import { csvDelimiterByte } from '../text/options.js';
import { notUtf8 } from '../text/problems.js';
import type { Formatter, ItemFormat, WriteOptions } from './item-format.js';
import { jsonValueOf, stringifyJson } from './json-text.js';
import { scannedItems } from './records.js';

/** A member for each column. One without a name goes by its number, and is left out where it is empty. */
export function memberNames(input: TextInput, asked: readonly string[] = []): string[] {
  const columns = input.columns!;
  const place = { file: input.source.name, line: input.line - 1 };
  if (!isUtf8(input.header)) throw notUtf8(place);
  const names = columns.map((name, i) => (name.trim() === '' ? String(i + 1) : name));
  for (const name of asked) names[findColumn(columns, name, place)] = name;
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.has(name) || !seen.add(name));
  if (repeated === undefined) return names;
  throw inputError(
    `two columns are named ${show(repeated)}; rename one, or read arrays with header: false`,
    place,
  );
}

/** The cells that a short row lacks are empty. */
function objectReader(input: TextInput, asked?: readonly string[]): (frame: CellReader) => object {
  const names = memberNames(input, asked);
  const named = input.columns!.map((name) => name.trim() !== '');
  // Assigning to a copy of the template is safe even for a member named __proto__.
  const template: Record<string, string> = Object.fromEntries(
    names.filter((_, i) => named[i]).map((name) => [name, '']),
  );
  return (frame) => {
    const object = { ...template };
    for (let i = 0; frame.nextCell(); i++)
      if (frame.cellEnd > frame.cellStart) object[names[i]] = frame.cellText();
    return object;
  };
}

function cellOf(name: string | number, value: unknown): string {
  if (typeof value === 'string' && value.isWellFormed()) return value;
  if (value === undefined || value === null) return '';
  if (typeof value === 'number') return String(value);
  try {
    const plain = jsonValueOf(String(name), value);
    if (typeof plain !== 'string') return stringifyJson(plain);
    if (plain.isWellFormed()) return plain;
    throw new Mismatch('a string without lone surrogates', plain);
  } catch (error) {
    throw Mismatch.within(name, error);
  }
}

function createFormatter(delimiter: string, options: WriteOptions): Formatter {
  const writer = new CsvWriter(csvDelimiterByte(options.delimiter ?? delimiter), options.escapeFormulas);
  let { columns, header: headerDue = true } = options;
  const inferred = new Set<string>();

  function header(): string {
    const due = headerDue && columns;
    headerDue = false;
    return due ? `${writer.row([...due])}\n` : '';
  }

  function cellsOf(item: unknown): string[] {
    if (Array.isArray(item)) return Array.from(item, (value, i) => cellOf(i, value));
    if (typeof item !== 'object' || item === null || Symbol.iterator in item)
      throw new Mismatch('an object or an array', item);
    if (!options.columns && !inferred.size) checkHasMembers(item);
    if (!columns) for (const name of (columns = Object.keys(item))) inferred.add(name);
    const extra = options.columns ? undefined : Object.keys(item).find((name) => !inferred.has(name));
    if (extra !== undefined) {
      const expected = `one of the first item's members (${listColumns([...columns])}), unless the columns option lists them all`;
      throw Mismatch.within(extra, new Mismatch(expected, extra));
    }
    return columns.map((name) => cellOf(name, memberOf(item, name)));
  }

  return {
    format(item) {
      const row = writer.row(cellsOf(item));
      return `${header()}${row}\n`;
    },
    end: header,
  };
}

function delimited(format: 'csv' | 'tsv', delimiter: string): ItemFormat {
  return {
    async *read(space, source, options) {
      const { columns = [] } = options;
      if (!Array.isArray(columns))
        throw optionError(
          `columns must be a list of names, but is ${show(columns)}; the header names them by default`,
        );
      const input = await openText(space, source, { ...options, format, names: [...columns] });
      if (!input) return;
      if (!input.columns && columns.length > 0) Object.assign(input, { columns, width: columns.length });
      const itemOf = input.columns
        ? objectReader(input, options.columns)
        : (frame: CellReader) => frame.cellTexts();
      // Without a header, rows may have any width.
      if (!input.columns) input.width = undefined;
      yield* scannedItems(space, input, Payload.AllCells, itemOf);
    },
    createFormatter: (options) => createFormatter(delimiter, options),
  };
}

export const csv = delimited('csv', ',');
export const tsv = delimited('tsv', '\t');
