// Opens a source as text: settles its format and dialect, and reads what stands above its records.

import { CR, LF, NO_BYTES } from '../../base/bytes.js';
import { inputError, show } from '../../base/errors.js';
import type { Workspace } from '../../engine/workspace.js';
import { decoded } from '../../io/encoding.js';
import type { ByteSource } from '../../io/source.js';
import { Syntax } from '../../kernel/protocol.js';
import { type OpenOptions, take, terminated, type TextInput } from './input.js';
import { openCsv } from './open-csv.js';
import { delimiterByte, maxRecordSize } from './options.js';
import { tooLong } from './problems.js';
import { formatOf, SAMPLE_BYTES, sampleEnd } from './sniff.js';

const BOM = Buffer.from('\ufeff');
const BLANKS = -1;
const JSON_SPACE = [...Buffer.from(' \t\r\n')];

async function openLines(space: Workspace, input: TextInput, options: OpenOptions): Promise<void> {
  const { source, dialect, maxRecordSize } = input;
  if (options.delimiter !== undefined) dialect.delimiter = delimiterByte(options.delimiter);
  if (options.zeroTerminated) [dialect.terminator, input.lineEnding] = [0, '\0'];
  if (!options.header) return;
  const ahead = await source.peek(
    (bytes) => bytes.includes(dialect.terminator) || bytes.length > maxRecordSize,
  );
  const size = ahead.indexOf(dialect.terminator) + 1 || ahead.length;
  if (size > maxRecordSize + 1) throw tooLong({ ...dialect, maxRecordSize }, { file: source.name, line: 1 });
  input.header = terminated(take(space, input, size), input);
}

/** Returns false if there is nothing but white space. */
async function openJson(space: Workspace, input: TextInput): Promise<boolean> {
  const isText = (byte: number): boolean => !JSON_SPACE.includes(byte);
  const { source } = input;
  const limit = input.maxRecordSize;
  if (input.format === 'ndjson') {
    const ahead = await source.peek((bytes) => bytes.includes(LF) || bytes.length > SAMPLE_BYTES);
    input.dialect.syntax = Syntax.Ndjson;
    if (ahead[ahead.indexOf(LF) - 1] === CR) input.lineEnding = '\r\n';
    else if (!ahead.includes(LF) && ahead.includes('}\r{'))
      [input.dialect.terminator, input.lineEnding] = [CR, '\r'];
    return true;
  }
  const opening = (await source.peek((bytes) => bytes.some(isText) || bytes.length > limit)).findIndex(
    isText,
  );
  if (opening < 0) return false;
  take(space, input, opening);
  const ahead = await source.peek((bytes) => bytes.subarray(1).some(isText) || bytes.length > limit);
  const [, indent] = /^\[([ \t\r\n]*)/.exec(ahead.toString('latin1', 0, 64)) ?? [];
  if (indent === undefined) {
    const problem = `expected a JSON array, but found ${show(ahead.toString('utf8', 0, 100))}`;
    throw inputError(`${problem}; for one record on each line, use --format ndjson`, {
      file: source.name,
      line: input.line,
    });
  }
  Object.assign(input, { indent, lineEnding: indent.includes('\r\n') ? '\r\n' : '\n' });
  input.dialect.syntax = Syntax.JsonArray;
  return true;
}

/** Gives nothing for an empty source. Closing `source` is still up to the caller. */
export async function openText(
  space: Workspace,
  source: ByteSource,
  options: OpenOptions,
): Promise<TextInput | undefined> {
  if (options.bookmark)
    return { ...options.bookmark, source, bom: NO_BYTES, titles: NO_BYTES, header: NO_BYTES };
  if (options.encoding !== undefined) source = decoded(source, options.encoding);
  const input: TextInput = {
    source,
    format: 'lines',
    dialect: { syntax: Syntax.Lines, terminator: LF, delimiter: BLANKS },
    lineEnding: '\n',
    maxRecordSize: maxRecordSize(options),
    line: 1,
    bom: NO_BYTES,
    titles: NO_BYTES,
    header: NO_BYTES,
  };
  if ((await source.peek(({ length }) => length > 0)).length === 0) return undefined;
  if (options.format === 'lines') return openLines(space, input, options).then(() => input);

  const first = await source.peek((bytes) => bytes.length >= BOM.length || bytes[0] < 0x80);
  if (/^(?:\xff\xfe|\xfe\xff)/.test(first.toString('latin1', 0, 2))) {
    const encoding = first[0] === 0xff ? 'utf-16le' : 'utf-16be';
    throw inputError(`the text is not UTF-8; give --encoding ${encoding}`, { file: source.name, line: 1 });
  }
  if (first[0] === 0x1f && first[1] === 0x8b)
    throw inputError('this is gzip data; pipe it through gunzip, or name a file that ends in .gz', {
      file: source.name,
    });
  if (first.toString('latin1', 0, 4) === 'PK\x03\x04')
    throw inputError('this is a zip archive or a workbook; unpack it, or save it as CSV', {
      file: source.name,
    });
  if (first.subarray(0, BOM.length).equals(BOM)) input.bom = take(space, input, BOM.length);
  input.format =
    options.format ??
    formatOf(
      source.name,
      await source.peek((bytes) => bytes.length > SAMPLE_BYTES || sampleEnd(bytes) !== undefined),
    );
  const hasContent = await (input.format.endsWith('json')
    ? openJson(space, input)
    : openCsv(space, input, options));
  return hasContent ? input : undefined;
}
