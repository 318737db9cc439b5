// The formats of items, for `parseStream`, `formatStream` and jobs.

import { inputError, Mismatch, optionError, show } from '../base/errors.js';
import { checkChoice } from '../base/options.js';
import type { Selected } from '../engine/rows.js';
import { listColumns, spellings, valueAt } from '../keys/key-spec.js';
import { parseSelect } from './columns.js';
import { csv, tsv } from './csv/items.js';
import { parseTypes } from './csv/types.js';
import type { Formatter, ItemFormat, ReadOptions, WriteOptions } from './item-format.js';
import { json, ndjson } from './json/items.js';
import { lines } from './lines/items.js';
import { formatterOfRows } from './objects/cells.js';
import { parquet } from './parquet/items.js';
import { sequence } from './sequence/format.js';
import { AlignedTable } from './table/sink.js';
import { checkTextOptions } from './text/options.js';

const table: ItemFormat = {
  read() {
    throw optionError('a table is for people to read, and can only be written; use csv or tsv');
  },
  createFormatter: (options) => formatterOfRows(new AlignedTable(), options),
};

const FORMATS = { lines, ndjson, json, csv, tsv, parquet, sequence, table };

export type Format = keyof typeof FORMATS;

export const ITEM_FORMATS = Object.keys(FORMATS) as Format[];

export function itemFormat(name: Format): ItemFormat {
  return FORMATS[checkChoice('the format', name, ITEM_FORMATS)];
}

/** Fails now, and not at the first record, if the options cannot work. */
export function checkReadOptions(format: Format, options: ReadOptions): void {
  checkChoice(
    'the format',
    format,
    ITEM_FORMATS.filter((name) => name !== 'table'),
  );
  checkTextOptions(options, format);
  parseTypes(options.types);
  spellings(options);
}

/** Picks and renames the members of items. */
export class MemberSelection {
  readonly names: string[];
  readonly #selected: Selected[];
  readonly #unseen: Set<string>;
  #firstMembers: string[] | undefined;

  constructor(selected: Selected[]) {
    this.names = selected.map(({ field, alias = field }) => alias);
    this.#selected = selected;
    this.#unseen = new Set(selected.map(({ field }) => field));
  }

  pick(item: unknown): object {
    if (typeof item !== 'object' || item === null) throw new Mismatch('an object to select from', item);
    this.#firstMembers ??= Object.keys(item);
    return Object.fromEntries(
      this.#selected.map(({ field, alias = field }) => {
        const value = valueAt(item, field);
        if (value !== undefined) this.#unseen.delete(field);
        return [alias, value ?? null];
      }),
    );
  }

  /** Throws if a member was in none of the items. */
  finish(): void {
    const [field] = this.#unseen;
    if (field === undefined || !this.#firstMembers) return;
    const advice = `the first has ${listColumns(this.#firstMembers)}`;
    throw inputError(`no item has the member ${show(field)}`, { field, advice });
  }
}

export function createFormatter(format: Format, options: WriteOptions): Formatter {
  if (options.select === undefined) return itemFormat(format).createFormatter(options);
  const selection = new MemberSelection(parseSelect(options.select));
  const formatter = itemFormat(format).createFormatter({ ...options, columns: selection.names });
  return {
    format: (item) => formatter.format(selection.pick(item)),
    ready: formatter.ready,
    flush: formatter.flush,
    end: () => (selection.finish(), formatter.end()),
  };
}
