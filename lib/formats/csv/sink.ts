// Writes CSV: records as they came, or rows that the kernel formats.

import { BOM, LF, NO_BYTES } from '../../base/bytes.js';
import type { RowSink } from '../../engine/rows.js';
import { FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, Payload, Syntax } from '../../kernel/protocol.js';
import { type Dialect, packColumns, type Formatting } from '../../kernel/tasks.js';
import { type Column, isNamed, positionsOf, type Schema } from '../../types/schema.js';
import type { SinkContext } from '../format.js';
import { csvDelimiterByte } from '../text/options.js';
import { recordWriter, TextWriter } from '../text/writer.js';

export function plainCsv(delimiter: number): Dialect {
  return { syntax: Syntax.Csv, terminator: LF, delimiter };
}

/** Without columns, every cell of a row is written. */
export function csvFormatting(dialect: Dialect, columns?: Column[], escapeFormulas?: boolean): Formatting {
  return {
    dialect,
    escapeFormulas,
    ...packColumns(columns ?? []),
    positions: columns && positionsOf(columns),
  };
}

function headerFrame(columns: Column[]): Buffer {
  const out = new FrameWriter();
  out.beginKey();
  out.beginValue();
  for (const { bytes } of columns) out.cell(bytes === '' ? MISSING : { kind: CellKind.Text, bytes });
  out.endFrame();
  return out.written();
}

/** `delimiter` is the format's own. */
export function csvSink(context: SinkContext, delimiter: number): RowSink {
  const { space, like, header, escapeFormulas, hasNulls } = context;
  const dialect =
    like?.dialect ??
    plainCsv(context.delimiter === undefined ? delimiter : csvDelimiterByte(context.delimiter));
  const bom = (context.bom ?? like?.bom.length) ? BOM : NO_BYTES;
  const separatorLine = like && header !== false ? like.separatorLine : NO_BYTES;
  const separator = like?.lineEnding.replace('\r\r', '\r') ?? '\n';
  const keepsRecords = like !== undefined && !escapeFormulas && !(header && !like.columns);
  const formattingOf = ({ columns }: Schema): Formatting => ({
    ...csvFormatting(dialect, columns, escapeFormulas),
    allowsBlankRows: header === false,
  });
  return {
    form: { payload: keepsRecords ? Payload.Record : Payload.Cells, casts: isNamed },
    takesVerbatim: keepsRecords && !dialect.padded && !hasNulls,
    formattingOf,
    open(schema) {
      if (!schema)
        return recordWriter(context, {
          ...like!,
          bom,
          separatorLine,
          header: header === false ? '' : like!.header,
        });
      const { columns, headerless } = schema;
      const top = [bom, separatorLine];
      const hasHeader = header ?? (!headerless || (!like && columns.some(({ isAlias }) => isAlias)));
      if (hasHeader && columns.length > 0)
        top.push(
          space.kernel.formattedText(
            headerFrame(columns),
            csvFormatting(dialect, undefined, escapeFormulas),
            separator,
          ),
        );
      const formatting = formattingOf(schema);
      return new TextWriter(context, { top, separator, formatting, empty: context.hasInput ? top : [] });
    },
  };
}
