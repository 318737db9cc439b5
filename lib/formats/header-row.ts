// Which of a table's first rows is its header, below any titles.

import { columnsNamed, distinctNames } from '../types/names.js';

/** A row that is not empty. It ends where the next starts, unless empty ones lie between them. */
export interface TopRow {
  start: number;
  end: number;
  cells: string[];
  /** How many cells are not blank, and how far they reach. */
  filled: number;
  reach: number;
}

export function topRow(cells: string[], start: number, end: number): TopRow {
  const areFilled = cells.map((cell) => cell.trim() !== '');
  return {
    start,
    end,
    cells,
    filled: areFilled.filter(Boolean).length,
    reach: areFilled.lastIndexOf(true) + 1,
  };
}

/** By width alone: a title is narrower than the table, and is either short or set off by an empty row. */
function headerByWidth(rows: TopRow[]): number {
  const lateReaches = rows.slice(rows.length >> 1).map(({ reach }) => reach);
  const tableReach = lateReaches.sort((a, b) => a - b)[lateReaches.length >> 1];
  const firstFull = rows.findIndex(({ reach }) => reach >= tableReach);
  // With no rows under it, that row is more likely data.
  if (firstFull === rows.length - 1) return 0;
  let header = firstFull;
  while (
    header > 0 &&
    rows[header - 1].end === rows[header].start &&
    rows[header - 1].filled > Math.max(1, tableReach / 2)
  )
    header--;
  return header;
}

/** Headers seldom hold numbers. Taking such a row for one would lose it, and all the rows above it. */
function continuesData(rows: TopRow[], index: number): boolean {
  return (
    rows[index - 1]?.end === rows[index].start &&
    rows[index].cells.some((cell) => /^[-+]?[\d.,]+$/.test(cell))
  );
}

export function hasColumns(row: TopRow | undefined, names: string[]): boolean {
  const columns = distinctNames(row?.cells ?? []);
  return !!row && names.every((name) => columnsNamed(columns, name).length > 0);
}

/** `names` are columns that the header should have. Gives its position in `rows`, and whether it has them. */
export function findHeader(rows: TopRow[], names: string[]): { header: number; hasNames: boolean } {
  const hasNames = (row?: TopRow): boolean => hasColumns(row, names);
  const byWidth = headerByWidth(rows);
  if (names.length === 0) return { header: continuesData(rows, byWidth) ? 0 : byWidth, hasNames: true };
  let header = rows.findIndex(hasNames);
  // A name may be a word of a title, or a value of the data.
  if (header < 0 || (header > byWidth && continuesData(rows, header)))
    return { header: byWidth, hasNames: false };
  if (rows[header].filled === 1 && hasNames(rows[byWidth])) header = byWidth;
  else if (hasNames(rows[header + 1]) && rows[header + 1].start > rows[header].end) header++;
  return { header, hasNames: true };
}
