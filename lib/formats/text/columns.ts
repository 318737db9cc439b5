import { type ErrorDetails, inputError, optionError, show } from '../../base/errors.js';
import { modifierHint } from '../../keys/key-spec.js';

const LISTED_COLUMNS = 60;

export function looseName(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** The columns with this name or, if there are none, with this name but for case and surrounding spaces. */
export function columnsNamed(columns: string[], name: string): number[] {
  const where = (matches: (column: string) => boolean): number[] =>
    columns.flatMap((column, i) => (matches(column) ? [i] : []));
  const exact = where((column) => column === name);
  return exact.length > 0 ? exact : where((column) => looseName(column) === looseName(name));
}

export function listColumns(columns: string[]): string {
  const more = columns.length > LISTED_COLUMNS ? ` and ${columns.length - LISTED_COLUMNS} more` : '';
  return (
    columns
      .slice(0, LISTED_COLUMNS)
      .map((name) => show(name))
      .join(', ') + more
  );
}

function unknownColumnHint(columns: string[], name: string): string {
  if (columns.some((column) => column.includes('\ufffd')))
    return '; for text that is not UTF-8, give --encoding';
  if (columns.some((column) => column.startsWith(`${name},`))) return '; write a comma within a name as \\,';
  if (columns[0].startsWith('{') || columns.length === 1)
    return `${modifierHint(name)}; if that is not the header, check --format and -t`;
  return /^\d+$/.test(name) ? '; to count columns from 1, use --no-header' : modifierHint(name);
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
      `there is no column ${show(name)}; the columns are ${listColumns(columns)}${unknownColumnHint(columns, name)}`,
      place,
    );
  }
  const which = found.map((i) => `${i + 1} (${show(columns[i])})`).join(' or ');
  const wayOut = columns[found[0]] === name ? 'rename one' : 'spell it exactly';
  throw inputError(`${show(name)} could be column ${which}; ${wayOut}`, place);
}
