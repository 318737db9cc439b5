// Objects and arrays as rows of text, for the formats that have columns.

import { Mismatch } from '../base/errors.js';
import { checkHasMembers } from '../keys/json.js';
import { listColumns } from '../keys/key-spec.js';
import { memberOf } from '../keys/paths.js';
import { ShapeCache } from '../keys/shapes.js';
import { jsonValueOf, stringifyJson } from '../types/json.js';
import type { Formatter } from './format.js';
import type { WriteOptions } from './options.js';

function cellOf(name: string | number, value: unknown): string | undefined {
  if (typeof value === 'string' && value.isWellFormed()) return value;
  if (value === undefined || value === null) return undefined;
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

/** Takes rows of text, in which a missing cell is undefined. Any call may give nothing yet, and a header never gives anything. */
export interface RowFormatter extends Omit<Formatter, 'format'> {
  add(cells: readonly (string | undefined)[], isHeader: boolean): string | Uint8Array;
}

/** The columns are those of the options, or else the first item's members. */
export function formatterOfRows(rows: RowFormatter, options: WriteOptions): Formatter {
  let { columns, header: headerDue = true } = options;
  const inferred = new Set<string>();
  const extras = new ShapeCache((names) => names.filter((name) => !inferred.has(name)));

  function addHeader(): void {
    if (headerDue && columns) rows.add(columns, true);
    headerDue = false;
  }

  function cellsOf(item: unknown): (string | undefined)[] {
    if (Array.isArray(item)) return Array.from(item, (value, i) => cellOf(i, value));
    if (typeof item !== 'object' || item === null || Symbol.iterator in item)
      throw new Mismatch('an object or an array', item);
    if (!options.columns && !inferred.size) checkHasMembers(item);
    if (!columns) for (const name of (columns = Object.keys(item))) inferred.add(name);
    const extra = options.columns ? undefined : extras.ofNames(Object.keys(item))[0];
    if (extra !== undefined) {
      const expected = `one of the first item's members (${listColumns([...columns])}), unless the columns option lists them all`;
      throw Mismatch.within(extra, new Mismatch(expected, extra));
    }
    return columns.map((name) => cellOf(name, memberOf(item, name)));
  }

  return {
    format(item) {
      const cells = cellsOf(item);
      addHeader();
      return rows.add(cells, false);
    },
    flush: rows.flush,
    end() {
      addHeader();
      return rows.end();
    },
  };
}
