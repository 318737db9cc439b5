// The formats of items, for `parseStream`, `formatStream` and jobs.

import { inputError, Mismatch, optionError, show } from '../base/errors.js';
import { checkChoice } from '../base/options.js';
import { spellings, valueAt } from '../keys/key-spec.js';
import { listColumns, parseSelect, type Selected } from './columns.js';
import { csv, tsv } from './csv/items.js';
import { parseTypes } from './csv/types.js';
import type { Formatter, ItemFormat, ReadOptions, WriteOptions } from './item-format.js';
import { json, ndjson } from './json/items.js';
import { lines } from './lines/items.js';
import { formatterOfRows } from './objects/cells.js';
import { sequence } from './sequence/format.js';
import { AlignedTable } from './table/sink.js';
import { checkTextOptions } from './text/options.js';

const table: ItemFormat = {
  read() {
    throw optionError('a table is for people to read, and can only be written; use csv or tsv');
  },
  createFormatter: (options) => formatterOfRows(new AlignedTable(), options),
};

const FORMATS = { lines, ndjson, json, csv, tsv, sequence, table };

export type Format = keyof typeof FORMATS;

export function itemFormat(name: Format): ItemFormat {
  return FORMATS[checkChoice('the format', name, Object.keys(FORMATS) as Format[])];
}

/** Fails now, and not at the first record, if the options cannot work. */
export function checkReadOptions(format: Format, options: ReadOptions): void {
  checkChoice(
    'the format',
    format,
    Object.keys(FORMATS).filter((name) => name !== 'table'),
  );
  checkTextOptions(options, format);
  parseTypes(options.types);
  spellings(options);
}

export function createFormatter(format: Format, options: WriteOptions): Formatter {
  if (options.select === undefined) return itemFormat(format).createFormatter(options);
  const selected = parseSelect(options.select);
  const columns = selected.map(({ field, alias = field }) => alias);
  const formatter = itemFormat(format).createFormatter({ ...options, columns });
  const unseen = new Set(selected.map(({ field }) => field));
  let firstMembers: string[] | undefined;

  function memberOf(item: object, { field, alias = field }: Selected): [string, unknown] {
    const value = valueAt(item, field);
    if (value !== undefined) unseen.delete(field);
    return [alias, value ?? null];
  }

  return {
    format(item) {
      if (typeof item !== 'object' || item === null) throw new Mismatch('an object to select from', item);
      firstMembers ??= Object.keys(item);
      return formatter.format(Object.fromEntries(selected.map((each) => memberOf(item, each))));
    },
    flush: formatter.flush,
    end() {
      const [field] = unseen;
      if (field === undefined || !firstMembers) return formatter.end();
      throw inputError(`no item has the member ${show(field)}`, {
        field,
        advice: `the first has ${listColumns(firstMembers)}`,
      });
    },
  };
}
