import { stringifyJson } from '../../types/json.js';
import type { FileFormat, TextReader } from '../format.js';
import { textSplits } from '../text/splits.js';
import { readJsonHeader } from './open.js';
import { jsonSink } from './sink.js';
import { JsonSource } from './source.js';

const text: TextReader = { readHeader: readJsonHeader, open: (space, files) => new JsonSource(space, files) };

export const ndjson: FileFormat = {
  extensions: ['ndjson', 'jsonl'],
  text,
  splits: textSplits,
  sink: (context) => jsonSink(context, 'ndjson'),
  formatter: () => ({ format: (item) => `${stringifyJson(item)}\n`, end: () => '' }),
};

export const json: FileFormat = {
  extensions: ['json'],
  covers: ({ format }) => format.endsWith('json'),
  text,
  sink: (context) => jsonSink(context, 'json'),
  formatter() {
    let empty = true;
    return {
      format(item) {
        const element = `${empty ? '[' : ','}\n${stringifyJson(item)}`;
        empty = false;
        return element;
      },
      end: () => (empty ? '[]\n' : '\n]\n'),
    };
  },
};
