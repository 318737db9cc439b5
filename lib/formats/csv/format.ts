import { COMMA, TAB } from '../../base/bytes.js';
import { KiB } from '../../base/options.js';
import { FrameWriter } from '../../kernel/frames.js';
import { withKernel } from '../../kernel/kernel.js';
import { CellKind, Syntax } from '../../kernel/protocol.js';
import type { FileFormat, Formatter } from '../format.js';
import type { WriteOptions } from '../options.js';
import { formatterOfRows } from '../row-formatter.js';
import { csvDelimiterByte } from '../text/options.js';
import { textSplits } from '../text/splits.js';
import { readCsvHeader } from './open.js';
import { csvSink, csvFormatting, plainCsv } from './sink.js';
import { CsvSource } from './source.js';

/** Rows are formatted once they have this many bytes. */
const BATCH_BYTES = 64 * KiB;

function csvFormatter(delimiter: number, options: WriteOptions): Formatter {
  const dialect = plainCsv(options.delimiter === undefined ? delimiter : csvDelimiterByte(options.delimiter));
  const formatting = csvFormatting(dialect, undefined, options.escapeFormulas);
  const out = new FrameWriter();
  const flush = (): string | Uint8Array =>
    out.count === 0 ? '' : withKernel((kernel) => kernel.formattedText(out.take(), formatting, '\n'));
  function add(cells: readonly string[], isHeader: boolean): string | Uint8Array {
    out.beginKey();
    out.beginValue();
    for (const text of cells) {
      const cell = out.beginCell();
      out.utf8(text);
      out.endCell(cell, CellKind.Text);
    }
    out.endFrame();
    return out.length >= BATCH_BYTES && !isHeader ? flush() : '';
  }
  return formatterOfRows({ add, flush, end: flush }, options);
}

function delimitedBy(delimiter: number): Omit<FileFormat, 'extensions'> {
  return {
    text: { readHeader: readCsvHeader, open: CsvSource.open },
    isUntyped: true,
    splits: textSplits,
    sink: (context) => csvSink(context, delimiter),
    formatter: (options) => csvFormatter(delimiter, options),
  };
}

export const csv: FileFormat = {
  ...delimitedBy(COMMA),
  extensions: ['csv'],
  covers: ({ dialect }) => dialect.syntax === Syntax.Csv,
};
export const tsv: FileFormat = {
  ...delimitedBy(TAB),
  extensions: ['tsv', 'tab'],
  covers: ({ dialect }) => dialect.delimiter === TAB,
};
