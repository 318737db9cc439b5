import { BOM, COMMA, TAB } from '../../base/bytes.js';
import { FrameWriter } from '../../kernel/frames.js';
import { withKernel } from '../../kernel/kernel.js';
import { CellKind, Syntax } from '../../kernel/protocol.js';
import { type FileFormat, FORMATTED_AT_ONCE, type Formatter } from '../format.js';
import type { WriteOptions } from '../options.js';
import { formatterOfRows } from '../row-formatter.js';
import { csvDelimiterByte } from '../text/options.js';
import { textSplits } from '../text/splits.js';
import { readCsvHeader } from './open.js';
import { csvSink, csvFormatting, plainCsv } from './sink.js';
import { CsvSource } from './source.js';

function csvFormatter(delimiter: number, options: WriteOptions): Formatter {
  const dialect = plainCsv(options.delimiter === undefined ? delimiter : csvDelimiterByte(options.delimiter));
  const formatting = csvFormatting(dialect, undefined, options.escapeFormulas ?? options.bom);
  const out = new FrameWriter();
  let isBomDue = options.bom;
  function flush(): string | Uint8Array {
    if (out.count === 0) return '';
    const text = withKernel((kernel) => kernel.formattedText(out.take(), formatting, '\n'));
    if (!isBomDue) return text;
    isBomDue = false;
    return Buffer.concat([BOM, text]);
  }
  function add(cells: readonly (string | undefined)[], isHeader: boolean): string | Uint8Array {
    out.beginKey();
    out.beginValue();
    for (const text of cells) {
      const cell = out.beginCell();
      out.utf8(text ?? '');
      out.endCell(cell, text === undefined || (isHeader && text === '') ? CellKind.Missing : CellKind.Text);
    }
    out.endFrame();
    return out.length >= FORMATTED_AT_ONCE && !isHeader ? flush() : '';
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
