// Whether input that nothing has named a table is one. A random order must know, or it would move the header.

import { LF } from '../base/bytes.js';
import type { ByteSource } from '../io/source.js';
import { Kernel } from '../kernel/kernel.js';
import { findCsvLayout, type SampleRow } from './csv/header.js';
import { DELIMITERS } from './csv/open.js';
import { plainCsv } from './csv/sink.js';
import { peekSample, SNIFF_BYTES } from './text/sniff.js';

/** As numbers and dates start. */
const FIGURE = /^\s*[-+]?[.,]?\d/;

/** `table` is CSV or a JSON array. `unsure` has the columns of CSV, but nothing tells its first row from the others. */
export type TableGuess = 'table' | 'unsure' | 'lines';

function guessRows([{ cells: names }, ...rows]: SampleRow[]): TableGuess {
  const isRegular =
    names.length > 1 && rows.length > 0 && rows.every(({ cells }) => cells.length === names.length);
  if (!isRegular) return 'lines';
  const hasFigures = (column: number): boolean =>
    2 * rows.filter(({ cells }) => FIGURE.test(cells[column])).length > rows.length;
  const figureColumns = names.filter((_, column) => hasFigures(column));
  if (figureColumns.length === 0) return 'unsure';
  const unlikeTheirs = figureColumns.filter((name) => name.trim() !== '' && !FIGURE.test(name)).length;
  return unlikeTheirs === 0 ? 'lines' : figureColumns.some((name) => FIGURE.test(name)) ? 'unsure' : 'table';
}

/** By the first rows, which stay unread. */
export async function guessTable(source: ByteSource): Promise<TableGuess> {
  const sample = await peekSample(source);
  const start = sample.toString('utf8', 0, 256).trimStart();
  if (/^\[\s*\{/.test(start)) return 'table';
  if (start.startsWith('{')) return 'lines';
  const kernel = new Kernel(1, false, SNIFF_BYTES);
  const layout = await findCsvLayout(
    kernel,
    Buffer.concat([sample, Buffer.of(LF)]),
    DELIMITERS.map(plainCsv),
    [],
  );
  kernel.recycle();
  return layout ? guessRows(layout.rows.slice(layout.header)) : 'lines';
}
