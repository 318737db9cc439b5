// Finds columns by their names.

import { isUtf8 } from 'node:buffer';
import type { Latin1 } from '../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  optionError,
  show,
  type SpillwayError,
} from '../base/errors.js';
import {
  listColumns,
  listSpecs,
  looseName,
  modifierHint,
  type Specs,
  splitAt,
  unescapeName,
} from '../keys/key-spec.js';
import type { Column } from './schema.js';

/** The columns with this name or, if there are none, with this name but for case and surrounding spaces. */
export function columnsNamed(columns: string[], name: string): number[] {
  const where = (matches: (column: string) => boolean): number[] =>
    columns.flatMap((column, i) => (matches(column) ? [i] : []));
  const exact = where((column) => column === name);
  return exact.length > 0 ? exact : where((column) => looseName(column) === looseName(name));
}

function unknownColumnHint(columns: string[], name: string): Message {
  if (columns.some((column) => column.includes('\ufffd')))
    return message`; for text that is not UTF-8, give ${option('encoding')}`;
  if (columns.some((column) => column.startsWith(`${name},`))) return '; write a comma within a name as \\,';
  if (columns[0]?.startsWith('{') || columns.length === 1)
    return message`${modifierHint(name)}; if that is not the header, check ${option('format')}, ${option('delimiter')} and ${option('skip')}`;
  return /^\d+$/.test(name)
    ? message`; to count columns from 1, use ${option('header', false)}`
    : modifierHint(name);
}

/** The position of a column, from 0. Without a header, a name is a number from 1. */
export function findColumn(columns: string[] | undefined, name: string, place: ErrorDetails): number {
  if (!columns) {
    if (/^[1-9]\d{0,8}$/.test(name.trim())) return Number(name) - 1;
    throw optionError(`without a header, a column is a number from 1, not ${show(name)}`);
  }
  const found = columnsNamed(columns, name);
  if (found.length === 1) return found[0];
  if (found.length === 0) {
    throw inputError(
      message`there is no column ${show(name)}; the columns are ${listColumns(columns)}${unknownColumnHint(columns, name)}`,
      { ...place, field: name },
    );
  }
  const which = found.map((i) => `${i + 1} (${show(columns[i])})`).join(' or ');
  const wayOut = columns[found[0]] === name ? 'rename one' : 'spell it exactly';
  throw inputError(`${show(name)} could be column ${which}; ${wayOut}`, place);
}

/** Names as they are compared between files. Of several that are the same, the first matches the first. */
export function matchKeys(names: string[]): string[] {
  const counts = new Map<string, number>();
  return names
    .map(looseName)
    .map((name) => `${counts.set(name, (counts.get(name) ?? 0) + 1).get(name)} ${name}`);
}

/** The error for a file whose columns are not those of the first. */
export function otherColumns(
  file: string | undefined,
  problem: string,
  added: string[],
  lacked: string[],
): SpillwayError {
  const differences = [
    added.length > 0 ? `has ${listColumns(added)}` : [],
    lacked.length > 0 ? `lacks ${listColumns(lacked)}` : [],
  ];
  const advice = message`to take the columns of all files, give ${option('union', true)}`;
  return inputError(`${problem}: it ${differences.flat().join(', and ')}`, { file, advice });
}

/** Of two with the same name, the later gets a number. Blank names stay as they are. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set(names);
  const counts = new Map<string, number>();
  return names.map((name) => {
    let count = (counts.get(name) ?? 0) + 1;
    while (count > 1 && taken.has(`${name}_${count}`)) count++;
    counts.set(name, count);
    return count === 1 || name.trim() === '' ? name : `${name}_${count}`;
  });
}

export function checkDistinct(names: string[], advice: Message): void {
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.has(name) || !seen.add(name));
  if (repeated !== undefined)
    throw optionError(message`two columns would be named ${show(repeated)}; ${advice}`);
}

export function isPattern(name: string): boolean {
  return name.includes('*');
}

/** Tests names against a pattern, in which `*` matches any characters. Case and surrounding spaces do not count. */
export function matcherOf(pattern: string): (name: string) => boolean {
  const [first, ...rest] = looseName(pattern).split('*');
  const last = rest.pop() ?? '';
  return (given) => {
    const name = looseName(given);
    let at = name.startsWith(first) ? first.length : -1;
    for (const part of rest) {
      const found = at < 0 ? -1 : name.indexOf(part, at);
      at = found < 0 ? -1 : found + part.length;
    }
    return at >= 0 && at <= name.length - last.length && name.endsWith(last);
  };
}

/** The positions of the columns that a name or a pattern stands for. A column that has the pattern as its name wins. */
export function findColumns(columns: string[], name: string, place: ErrorDetails): number[] {
  if (!isPattern(name) || columnsNamed(columns, name).length > 0) return [findColumn(columns, name, place)];
  const matches = matcherOf(name);
  const found = columns.flatMap((column, i) => (matches(column) ? i : []));
  if (found.length > 0) return found;
  throw inputError(`no column matches ${show(name)}; the columns are ${listColumns(columns)}`, {
    ...place,
    field: name,
  });
}

export function notUtf8(place: ErrorDetails): SpillwayError {
  const advice = message`name its encoding, as in ${option('encoding', 'windows-1252')}`;
  return inputError('the text is not valid UTF-8', { ...place, advice });
}

/** For the names of a header that are to be strings. */
export function checkNamesAreUtf8(columns: Column[]): void {
  if (columns.some(({ bytes, ordinal }) => ordinal !== undefined && !isUtf8(Buffer.from(bytes, 'latin1'))))
    throw notUtf8({});
}

/**
 * The columns as members of an object. Of two with the same name, the later gets a number. One without a name
 * goes by its number, and is `optional`: it is left out where it is empty.
 */
export function memberNames(columns: Column[]): { member: Latin1; position: number; optional: boolean }[] {
  checkNamesAreUtf8(columns);
  const taken = new Set(columns.map(({ bytes }) => bytes));
  const used = new Set<Latin1>();
  return columns.map(({ name, bytes, position, ordinal }) => {
    const optional = ordinal !== undefined && name.trim() === '';
    const wanted = optional ? ordinal : bytes;
    let member = wanted;
    for (let count = 2; used.has(member) || (member !== bytes && taken.has(member)); count++)
      member = `${wanted}_${count}`;
    used.add(member);
    return { member, position, optional };
  });
}

/** One column of `--select`. */
export interface Selected {
  field: string;
  /** The new name, if it has one. */
  alias?: string;
}

/** `a,b,new=old`. */
export function parseSelect(specs: Specs, flag = 'select'): Selected[] {
  const selected = listSpecs(flag, specs).map((spec) => {
    const [field, alias, extra] = splitAt('=', spec).map(unescapeName).reverse();
    if (field && alias !== '' && extra === undefined) return { field, alias };
    throw optionError(message`${option(flag)} takes NAME or NEW=OLD, but has ${show(spec)}`);
  });
  const names = selected.map(({ field, alias = field }) => alias);
  const repeated = names.find((name, i) => names.indexOf(name) < i);
  if (repeated === undefined) return selected;
  throw optionError(`two columns would be named ${show(repeated)}; rename one, as in other=${repeated}`);
}
