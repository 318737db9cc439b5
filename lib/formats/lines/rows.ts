// Lines, which have no columns, and so leave only as they came.

import { CR, decodeUtf8, fromLatin1, NO_BYTES } from '../../base/bytes.js';
import { type Message, show } from '../../base/errors.js';
import type { RowSink, Table } from '../../engine/rows.js';
import type { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { fieldPlans, looseName } from '../../keys/key-spec.js';
import { peekLine, type ReadHeader, take, terminated, type TextInput } from '../text/input.js';
import { delimiterByte } from '../text/options.js';
import { type FormatPlan, type TextRequest, TextSource } from '../text/source.js';
import { recordWriter, type SinkContext, TextWriter } from '../text/writer.js';

export const readLinesHeader: ReadHeader = async (reading, input, { delimiter, header }) => {
  if (delimiter !== undefined) input.dialect.delimiter = delimiterByte(delimiter);
  const line = header ? await peekLine(input) : NO_BYTES;
  if (line.length > 0) input.header = terminated(take(reading, input, line.length), input).toString('latin1');
  return true;
};

export class LinesSource extends TextSource {
  readonly table: Table = { columns: [] };

  columnOf(): undefined {}

  itemOf({ bytes, cellStart, cellEnd }: CellReader): string {
    return decodeUtf8(bytes, cellStart, cellEnd - Number(cellEnd > cellStart && bytes[cellEnd - 1] === CR));
  }

  protected plan(input: TextInput, { lineKeys = [], fields = [] }: TextRequest): FormatPlan {
    const nameOf = ({ header }: TextInput): string => fromLatin1(header).trimEnd();
    if (looseName(nameOf(input)) !== looseName(nameOf(this.files.first!)))
      throw this.files.mismatch(input, (each) => `the header ${show(nameOf(each))}`);
    return { keys: lineKeys, values: fieldPlans(fields) };
  }

  protected async describe(): Promise<Message> {
    return 'lines have no fields';
  }
}

export function linesSink(context: SinkContext): RowSink {
  const { like } = context;
  return {
    form: { payload: Payload.Record },
    open: () => (like ? recordWriter(context, like) : new TextWriter(context, { top: [], separator: '\n' })),
  };
}
