import { type ByteWriter, LF } from '../../base/bytes.js';
import { writeJson } from '../../types/json-writer.js';
import { byteFormatter } from '../byte-formatter.js';
import type { FileFormat, TextReader } from '../format.js';
import { textSplits } from '../text/splits.js';
import { readJsonHeader } from './open.js';
import { jsonSink } from './sink.js';
import { JsonSource } from './source.js';

const text: TextReader = { readHeader: readJsonHeader, open: (space, files) => new JsonSource(space, files) };

function writeLine(item: unknown, out: ByteWriter): void {
  writeJson(item, undefined, out);
  out.byte(LF);
}

function writeElement(item: unknown, out: ByteWriter, isFirst: boolean): void {
  out.latin1(isFirst ? '[\n' : ',\n');
  writeJson(item, undefined, out);
}

export const ndjson: FileFormat = {
  extensions: ['ndjson', 'jsonl'],
  text,
  splits: textSplits,
  sink: (context) => jsonSink(context, 'ndjson'),
  formatter: () => byteFormatter(writeLine),
};

export const json: FileFormat = {
  extensions: ['json'],
  covers: ({ format }) => format.endsWith('json'),
  text,
  sink: (context) => jsonSink(context, 'json'),
  formatter: () => byteFormatter(writeElement, (isEmpty) => (isEmpty ? '[]\n' : '\n]\n')),
};
