// Lines, which have no columns, and so leave only as they came.

import { types } from 'node:util';
import { CR, decodeUtf8, fromLatin1, LF, NO_BYTES } from '../../base/bytes.js';
import { type Message, Mismatch, show } from '../../base/errors.js';
import { fieldPlans } from '../../cells/field-plans.js';
import type { ObjectStream } from '../../cells/object-sink.js';
import type { ObjectReader, ScanRequest } from '../../engine/rows.js';
import type { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { looseName } from '../../keys/key-spec.js';
import { RECORD_FIELD } from '../../types/field.js';
import type { Schema } from '../../types/schema.js';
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

function lineIn({ bytes, cellStart, cellEnd }: CellReader): string {
  return decodeUtf8(bytes, cellStart, cellEnd - Number(cellEnd > cellStart && bytes[cellEnd - 1] === CR));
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
  formatter: ({ unsplit }) => ({
    format(item) {
      if (unsplit) return item as Buffer;
      if (typeof item === 'number' || typeof item === 'bigint') return `${item}\n`;
      if (typeof item === 'string' && !item.includes('\n') && item.isWellFormed()) return `${item}\n`;
      if (types.isUint8Array(item) && !item.includes(LF)) return Buffer.concat([item, Buffer.of(LF)]);
      throw new Mismatch('one line of well-formed text, a Buffer or a number', item);
    },
    end: () => '',
  }),
};
