// Lines, which have no columns, and so leave only as they came.

import { CR, fromLatin1, LF, NO_BYTES } from '../../base/bytes.js';
import { type Message, show } from '../../base/errors.js';
import { fieldPlans } from '../../cells/field-plans.js';
import { writeLine } from '../../cells/object-encoder.js';
import type { ObjectStream } from '../../cells/object-sink.js';
import type { ObjectReader, ScanRequest } from '../../engine/rows.js';
import type { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { looseName } from '../../keys/key-spec.js';
import { RECORD_FIELD } from '../../types/field.js';
import type { Schema } from '../../types/schema.js';
import { byteFormatter } from '../byte-formatter.js';
import type { FileFormat } from '../format.js';
import { peekLine, type ReadHeader, take, terminated, type TextInput } from '../text/input.js';
import { delimiterByte } from '../text/options.js';
import { type FormatPlan, TextSource } from '../text/source.js';
import { textSplits } from '../text/splits.js';
import { recordWriter, TextWriter } from '../text/writer.js';
import { readLines } from './strings.js';

const readHeader: ReadHeader = async (reading, input, { delimiter, header }) => {
  if (delimiter !== undefined) input.dialect.delimiter = delimiterByte(delimiter);
  const line = header ? await peekLine(input) : NO_BYTES;
  if (line.length > 0) input.header = terminated(take(reading, input, line.length), input).toString('latin1');
  return true;
};

function lineIn(cell: CellReader): string {
  const { bytes, cellStart, cellEnd } = cell;
  return cell.text(cellStart, cellEnd - Number(cellEnd > cellStart && bytes[cellEnd - 1] === CR));
}

class LinesSource extends TextSource {
  readonly schema: Schema = { columns: [] };

  objectReader(): ObjectReader {
    return { fields: [RECORD_FIELD], read: (frame) => (frame.nextCell(), lineIn(frame)) };
  }

  readonly objects: ObjectStream = async (put) => {
    for (const source of this.files.sources) {
      const input = await this.files.open(source);
      if (input) await readLines(this.space, input, this.options, put);
      this.files.close(source);
    }
  };

  protected plan(input: TextInput, request: ScanRequest): FormatPlan {
    const nameOf = ({ header }: TextInput): string => fromLatin1(header).trimEnd();
    if (looseName(nameOf(input)) !== looseName(nameOf(this.files.first!)))
      throw this.files.mismatch(input, (each) => `the header ${show(nameOf(each))}`);
    return { ...fieldPlans(request, this.schema, () => ({})), keys: request.lineKeys ?? [] };
  }

  protected async describe(): Promise<Message> {
    return 'lines have no fields';
  }
}

export const lines: FileFormat = {
  extensions: [],
  text: { readHeader, open: (space, files) => new LinesSource(space, files) },
  splits: textSplits,
  sink(context) {
    const { like } = context;
    const form = { payload: Payload.Record };
    return {
      form,
      formFor: () => [form],
      open: () =>
        like ? recordWriter(context, like) : new TextWriter(context, { top: [], separator: '\n' }),
    };
  },
  formatter: ({ unsplit }) =>
    unsplit
      ? { format: (item) => item as Buffer, end: () => '' }
      : byteFormatter((item, out) => (writeLine(item, out), out.byte(LF))),
};
