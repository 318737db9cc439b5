import type { FileFormat } from '../format.js';
import { xlsxSink } from './sink.js';
import { openWorkbooks } from './source.js';

export const xlsx: FileFormat = {
  extensions: ['xlsx'],
  // eslint-disable-next-line no-control-regex -- a zip archive, or the container of old and of encrypted workbooks
  binary: { title: 'a workbook', signature: /^(?:PK\x03\x04|\xd0\xcf\x11\xe0)/, open: openWorkbooks },
  sink: xlsxSink,
};
