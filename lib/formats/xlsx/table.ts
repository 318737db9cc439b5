// One sheet as a table: which sheet that is, where its header stands, and what its first rows show of its columns.

import { fromLatin1 } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  placeOf,
  show,
} from '../../base/errors.js';
import { MiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import { listColumns } from '../../keys/key-spec.js';
import { notationOf } from '../../keys/notation.js';
import { columnsNamed, distinctNames } from '../../types/names.js';
import { checkIsHeader } from '../first-row.js';
import { findHeader, topRow } from '../header-row.js';
import type { OpenOptions } from '../text/input.js';
import { SNIFF_ROWS } from '../text/sniff.js';
import { rowsOfSheet, type SheetCell, type SheetContext, type SheetRow } from './sheet.js';
import type { Sheet } from './workbook.js';

/** The columns and their types are those of the first rows, up to about this size in memory. */
const SAMPLE_SIZE = 8 * MiB;
const CELL_SIZE = 100;

export interface SheetTable {
  /** The column that its first name is for, counting from 0. */
  left: number;
  names: string[];
  header: SheetRow | undefined;
  /** The row that its first record may have. */
  firstRow: number;
  /** For each name: the types of the cells in the sample. */
  types: Set<SheetCell['type']>[];
  /** Whether the sample has all rows. */
  isWhole: boolean;
}

async function hasCells(context: SheetContext, sheet: Sheet): Promise<boolean> {
  for await (const rows of rowsOfSheet({ ...context, strings: undefined }, sheet))
    if (rows.length > 0) return true;
  return false;
}

/** A name wins over a number, since sheets are often called by years. */
function sheetCalled({ archive, workbook: { sheets } }: SheetContext, wanted: string | number): Sheet {
  const names = sheets.map(({ name }) => name);
  const [index = /^\d+$/.test(String(wanted)) ? Number(wanted) - 1 : -1] =
    typeof wanted === 'string' ? columnsNamed(names, wanted) : [];
  if (sheets[index]) return sheets[index];
  throw inputError(`there is no sheet ${show(wanted)}; the sheets are ${listColumns(names)}`, {
    file: archive.name,
  });
}

/** Gives the sheet to read and, if the user has named none, the others that have cells. */
export async function pickSheet(
  context: SheetContext,
  wanted: OpenOptions['sheet'],
): Promise<[Sheet, others: Sheet[]]> {
  if (wanted !== undefined) return [sheetCalled(context, wanted), []];
  const { sheets } = context.workbook;
  const filled: Sheet[] = [];
  for (const sheet of sheets) if (sheets.length === 1 || (await hasCells(context, sheet))) filled.push(sheet);
  const isVisible = ({ isHidden }: Sheet): boolean => !isHidden;
  const picked = filled.find(isVisible) ?? sheets.find(isVisible) ?? sheets[0];
  return [picked, filled.filter((sheet) => sheet !== picked)];
}

export function otherSheetsWarning(file: string | undefined, { name }: Sheet, others: Sheet[]): Message {
  const names = listColumns(others.map((other) => other.name));
  return message`${placeOf({ file })}the sheet ${show(name)} is read, and not ${names}; pick one with ${option('sheet')}`;
}

/** Takes the first rows, and says whether those are all. */
export async function sampleOf(rows: AsyncGenerator<SheetRow[]>): Promise<[SheetRow[], isWhole: boolean]> {
  const sample: SheetRow[] = [];
  for (let size = 0; size < SAMPLE_SIZE;) {
    const next = await rows.next();
    if (next.done) return [sample, true];
    for (const row of next.value) {
      // Were the parser's own objects to live so long, V8 would put all later ones in its old space.
      sample.push({ ...row, cells: row.cells.map((cell) => ({ ...cell })) });
      size += row.cells.reduce((sum, { bytes }) => sum + CELL_SIZE + bytes.length, CELL_SIZE);
    }
  }
  return [sample, false];
}

function textsOf({ cells }: SheetRow, left: number): string[] {
  const texts: string[] = [];
  for (const { column, bytes } of cells) if (column >= left) texts[column - left] = fromLatin1(bytes);
  return Array.from(texts, (text = '') => text);
}

function leftOf(rows: SheetRow[]): number {
  return rows.reduce((left, { cells }) => Math.min(left, cells[0]?.column ?? Infinity), Infinity);
}

/** As in CSV. */
function headerIn(space: Workspace, rows: SheetRow[], options: OpenOptions, place: ErrorDetails): number {
  const names = [...(options.names ?? []), ...(options.mentions ?? []), ...(options.columns ?? [])];
  const first = rows.slice(0, SNIFF_ROWS);
  // A title may stand further left than its table.
  const left = Math.min(leftOf(first.slice(first.length >> 1)), Number.MAX_SAFE_INTEGER);
  const top = first.map((row) => topRow(textsOf(row, left), row.number, row.number + 1));
  const { header, hasNames } = findHeader(top, names);
  const at = { ...place, line: rows[header].number };
  checkIsHeader(space.kernel, top.slice(header), options, notationOf(options), at);
  const looksLikeData =
    top[header - 1]?.end === top[header].start && top[header - 1].filled >= top[header].filled;
  if (header > 0 && (names.length === 0 || !hasNames || looksLikeData))
    space.monitor.warn(
      'TITLE_ROWS',
      `${placeOf(at)}this is taken as the header, and the rows above it as titles`,
    );
  return header;
}

export function tableOf(
  space: Workspace,
  [sample, isWhole]: [SheetRow[], boolean],
  options: OpenOptions,
  place: ErrorDetails,
): SheetTable {
  const { skip = 0, header: hasHeader = true, columns = [] } = options;
  const unskipped = sample.filter(({ number }) => number > skip);
  const filled = unskipped.filter(({ cells }) => cells.length > 0);
  const header = hasHeader && filled.length > 0 ? filled[headerIn(space, filled, options, place)] : undefined;
  const firstRow = (header?.number ?? skip) + 1;
  const rows = unskipped.filter(({ number }) => number >= (header?.number ?? 0));
  // Without a header, the columns are numbered from A.
  const left = header ? leftOf(rows) : 0;
  const width = rows.reduce((most, { cells }) => Math.max(most, (cells.at(-1)?.column ?? -1) + 1 - left), 0);
  const given = header ? textsOf(header, left) : columns;
  const names = Array.from(
    { length: Math.max(width, given.length) },
    (_, i) => given[i] ?? (header ? '' : String(i + 1)),
  );
  const types = names.map(() => new Set<SheetCell['type']>());
  const table = { left, names: distinctNames(names), header, firstRow, types, isWhole };
  for (const row of rows)
    if (row.number >= firstRow && (options.keepRepeatedHeader || !repeatsHeader(table, row)))
      for (const { column, type } of row.cells) types[column - left].add(type);
  return table;
}

/** A header of one cell may well be a value too. */
export function repeatsHeader({ header }: SheetTable, { cells }: SheetRow): boolean {
  const isSame = ({ column, bytes }: SheetCell, i: number): boolean =>
    cells[i].bytes === bytes && cells[i].column === column;
  return cells.length > 1 && header?.cells.length === cells.length && header.cells.every(isSame);
}
