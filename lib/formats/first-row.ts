// Whether the row that would be taken for the header reads as data, which would then be lost.

import { type ErrorDetails, inputError, message, option, show } from '../base/errors.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Notation } from '../kernel/notation.js';
import { Look } from '../kernel/protocol.js';
import { hasFraction, hasLook } from '../types/guess.js';
import { parseTypes } from '../types/named-types.js';
import { ValueReader } from '../types/single-value.js';
import { hasColumns, type TopRow } from './header-row.js';
import type { OpenOptions } from './text/input.js';

type Kind = 'fraction' | 'whole' | 'date' | 'word' | undefined;

/** A quick test, which the usual header fails. */
export function mayBeData({ cells }: TopRow): boolean {
  return cells.some((cell) => /\d[^\d\p{L}_]|[.,]\d/u.test(cell));
}

function kindOf(traits: number): Kind {
  if (traits === 0 || hasLook(traits, Look.NullWord)) return undefined;
  if (hasLook(traits, Look.Date)) return 'date';
  if (hasLook(traits, Look.Number) || hasLook(traits, Look.Amount))
    return hasFraction(traits) ? 'fraction' : 'whole';
  return hasLook(traits, Look.Code) ? 'whole' : 'word';
}

/**
 * The cell that shows it: a date or a number with a fraction, above more of that type or in the only row. Years and
 * other whole numbers often name columns, and so does any word above numbers or dates.
 */
function dataCellOf(kernel: Kernel, [first, ...rows]: TopRow[], notation: Notation): string | undefined {
  if (!mayBeData(first)) return undefined;
  const reader = new ValueReader(kernel);
  const kindAt = ({ cells }: TopRow, column: number): Kind =>
    kindOf(reader.traitsOf(cells[column] ?? '', notation));
  function typeBelow(column: number): 'number' | 'date' | undefined {
    const kinds = rows.flatMap((row) => kindAt(row, column) ?? []);
    if (kinds.length === 0 || kinds.includes('word')) return undefined;
    return kinds.every((kind) => kind === 'date') ? 'date' : kinds.includes('date') ? undefined : 'number';
  }
  const columns = first.cells.map((_, column) => ({ own: kindAt(first, column), below: typeBelow(column) }));
  reader.close();
  if (columns.some(({ own, below }) => own === 'word' && below)) return undefined;
  const shows = ({ own, below }: (typeof columns)[number]): boolean =>
    (own === 'date' || own === 'fraction') &&
    (rows.length === 0 || below === (own === 'date' ? own : 'number'));
  return first.cells[columns.findIndex(shows)];
}

/** The rows begin with the one that was taken for the header. */
export function checkIsHeader(
  kernel: Kernel,
  rows: TopRow[],
  options: OpenOptions,
  notation: Notation,
  place: ErrorDetails,
): void {
  const { names = [], mentions = [], types } = options;
  const named = [...names, ...mentions, ...parseTypes(types).map(([name]) => name)];
  if (options.header || options.isCopied || named.some((name) => hasColumns(rows[0], [name]))) return;
  const cell = dataCellOf(kernel, rows, notation);
  if (cell === undefined) return;
  throw inputError(`the first row has ${show(cell)}, and reads as data and not as a header`, {
    ...place,
    advice: message`give ${option('header', false)}, or ${option('header', true)} if it does name the columns`,
  });
}
