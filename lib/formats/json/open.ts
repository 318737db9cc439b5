// Opens JSON: one record on each line, or the elements of one array.

import { CR, LF } from '../../base/bytes.js';
import { inputError, message, option, show } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import { AS_NDJSON, commentAdvice } from '../../cells/problems.js';
import { chunkSource } from '../../io/source.js';
import { Syntax } from '../../kernel/protocol.js';
import { isJson } from '../../types/json.js';
import {
  type OpenOptions,
  placeIn,
  type ReadHeader,
  type Reading,
  take,
  type TextInput,
} from '../text/input.js';
import { SNIFF_BYTES } from '../text/sniff.js';
import { onOneLine } from './spread.js';
import { inspectDocument, recordsAt } from './wrapped.js';

const JSON_SPACE = [...Buffer.from(' \t\r\n')];
const [OPEN_OBJECT] = Buffer.from('{');

/** How much of a document is read to tell it from a first record that is broken. */
export const INSPECTED_BYTES = 64 * KiB;

const isText = (byte: number): boolean => !JSON_SPACE.includes(byte);

/** An object in which an array has objects, and that nothing follows at the start of a line. */
const LONE_DOCUMENT = /^(?=[^]*\[\s*\{)(?![^]*\}\s*\n\{)/;

/** Whether the first record spans lines. One document around an array of objects is more likely meant for those. */
async function spansLines(input: TextInput, firstLine: Buffer, { format }: OpenOptions): Promise<boolean> {
  const text = firstLine.toString().trim();
  if (!text.startsWith('{') || isJson(text)) return false;
  const ahead = await input.source.peek(
    ({ length }) => length >= INSPECTED_BYTES,
    (bytes) => bytes.includes('\n}'),
  );
  const start = ahead.subarray(0, INSPECTED_BYTES);
  if (!start.subarray(firstLine.length).some(isText)) return false;
  const { isValid, advice } = await inspectDocument(start);
  if (!advice || format !== undefined || !LONE_DOCUMENT.test(start.toString('latin1')))
    return isValid || text === '{';
  throw inputError('this is one JSON object, which spans several lines', {
    ...placeIn(input),
    advice: message`${advice}; if it is a record itself, give ${option('format', 'ndjson')}`,
  });
}

async function openLines(input: TextInput, options: OpenOptions): Promise<void> {
  const ahead = await input.source.peek(
    (bytes) =>
      (bytes.includes(LF, bytes.findIndex(isText)) && bytes.some(isText)) || bytes.length > SNIFF_BYTES,
  );
  const lineEnd = ahead.subarray(0, SNIFF_BYTES).indexOf(LF, Math.max(0, ahead.findIndex(isText)));
  input.dialect.syntax = Syntax.Ndjson;
  input.hasBareValues = ahead.find(isText) !== OPEN_OBJECT;
  if (ahead[lineEnd - 1] === CR) input.lineEnding = '\r\n';
  else if (lineEnd < 0 && ahead.includes('}\r{')) [input.dialect.terminator, input.lineEnding] = [CR, '\r'];
  if (lineEnd < 0 || !(await spansLines(input, ahead.subarray(0, lineEnd), options))) return;
  const { source } = input;
  input.source = chunkSource(source.name, onOneLine(source), () => source.close());
  input.lineEnding = '\n';
}

async function openArray(reading: Reading, input: TextInput): Promise<boolean> {
  const { source, maxRecordSize: limit } = input;
  const opening = (await source.peek((bytes) => bytes.some(isText) || bytes.length > limit)).findIndex(
    isText,
  );
  if (opening < 0) return false;
  take(reading, input, opening);
  const ahead = await source.peek((bytes) => bytes.subarray(1).some(isText) || bytes.length > limit);
  const [, indent] = /^\[([ \t\r\n]*)/.exec(ahead.toString('latin1', 0, 64)) ?? [];
  if (indent === undefined) {
    const start = (await source.peek(({ length }) => length >= INSPECTED_BYTES)).subarray(0, INSPECTED_BYTES);
    const { advice: wrapped } = await inspectDocument(start);
    const advice = wrapped
      ? message`${AS_NDJSON}; ${wrapped}`
      : (commentAdvice(start.toString('latin1', 0, 3)) ?? AS_NDJSON);
    throw inputError(`expected a JSON array, but found ${show(start.toString('utf8', 0, 100))}`, {
      ...placeIn(input),
      advice,
    });
  }
  Object.assign(input, { indent, lineEnding: indent.includes('\r\n') ? '\r\n' : '\n' });
  input.dialect.syntax = Syntax.JsonArray;
  input.hasBareValues = ahead.subarray(1).find(isText) !== OPEN_OBJECT;
  return true;
}

export const readJsonHeader: ReadHeader = async (reading, input, options) => {
  const { records } = options;
  if (records) {
    const { source } = input;
    input.source = chunkSource(source.name, recordsAt(source, records, input.line), () => source.close());
    input.format = 'json';
  }
  return input.format === 'json' ? openArray(reading, input) : openLines(input, options).then(() => true);
};
