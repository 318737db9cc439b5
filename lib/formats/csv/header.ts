// Finds the delimiter and the header of a CSV file from its first rows.

import { COMMA, fromLatin1, type Latin1 } from '../../base/bytes.js';
import { scanSpan } from '../../cells/scanner.js';
import { CellReader } from '../../kernel/frames.js';
import type { Kernel } from '../../kernel/kernel.js';
import { Payload } from '../../kernel/protocol.js';
import type { Dialect, ScanPlan } from '../../kernel/tasks.js';
import { findHeader, topRow, type TopRow } from '../header-row.js';

const SPACE = 0x20;

/** Its span is within the sample, and includes its line ending. */
export interface SampleRow extends TopRow {
  cellBytes: Latin1[];
}

export interface CsvLayout {
  dialect: Dialect;
  rows: SampleRow[];
  /** The header's position in `rows`. */
  header: number;
  hasNames: boolean;
}

/** The sample is whole lines. Rows that are not well formed are left out. */
async function rowsOf(kernel: Kernel, sample: Buffer, dialect: Dialect): Promise<SampleRow[]> {
  const input = kernel.store(sample);
  const plan: ScanPlan = {
    ...dialect,
    keys: [],
    payload: Payload.Cells,
    locates: true,
    maxRecordSize: sample.length,
    skipsBadRecords: true,
  };
  const rows: SampleRow[] = [];
  for await (const { frames } of scanSpan(kernel, { plan, input, capacity: 4096 + 2 * sample.length })) {
    for (const frame = new CellReader(kernel.heap.slice(frames)); frame.next();) {
      const { start, end } = frame.recordSpan();
      const cellBytes = [];
      while (frame.nextCell()) cellBytes.push(frame.cellBytes());
      rows.push({ ...topRow(cellBytes.map(fromLatin1), start - input.start, end - input.start), cellBytes });
    }
  }
  kernel.heap.free(input);
  return rows;
}

/** Whether a space follows each of the header's delimiters, as when a person has typed it. */
function hasPaddedHeader(sample: Buffer, { dialect, rows, header }: CsvLayout): boolean {
  const unquoted = sample.toString('latin1', rows[header].start, rows[header].end).replace(/"[^"]*"/g, '');
  const [, ...later] = unquoted.split(String.fromCharCode(dialect.delimiter));
  return later.length > 0 && later.every((cell) => cell.startsWith(' '));
}

/** What speaks for a layout, the weightiest first. */
function merits({ dialect, rows, header, hasNames }: CsvLayout): number[] {
  const width = rows[header].cells.length;
  const table = rows.slice(header);
  const regular = table.filter(({ cells }) => cells.length === width).length;
  const splitsNumbers =
    dialect.delimiter === COMMA &&
    table.every(({ cells }) =>
      cells.every((cell, i) => i === 0 || (/^\d/.test(cell) && /\d$/.test(cells[i - 1]))),
    );
  return [hasNames, width > 1, regular === table.length, !splitsNumbers, regular, width].map(Number);
}

/**
 * The sample is whole lines. `names` are columns that the header should have; without a header, it is
 * undefined. Of equally good dialects, the first wins. Gives nothing if the sample has no rows.
 */
export async function findCsvLayout(
  kernel: Kernel,
  sample: Buffer,
  dialects: Dialect[],
  names: string[] | undefined,
): Promise<CsvLayout | undefined> {
  const layouts: CsvLayout[] = [];
  // Any delimiter that does not occur gives the same rows, so one of those is enough.
  const absent = dialects.find(({ delimiter }) => !sample.includes(delimiter));
  for (const plain of dialects.filter((each) => each === absent || sample.includes(each.delimiter))) {
    for (const padded of names && sample.includes(Buffer.of(plain.delimiter, SPACE))
      ? [true, false]
      : [false]) {
      const dialect = { ...plain, padded };
      const rows = await rowsOf(kernel, sample, dialect);
      if (rows.length === 0) continue;
      const layout = { dialect, rows, ...(names ? findHeader(rows, names) : { header: 0, hasNames: true }) };
      if (!padded || hasPaddedHeader(sample, layout)) layouts.push(layout);
    }
  }
  const ranked = layouts.map((layout) => ({ layout, merits: merits(layout) }));
  ranked.sort((a, b) => b.merits.map((merit, i) => merit - a.merits[i]).find((lead) => lead !== 0) ?? 0);
  return ranked[0]?.layout;
}
