// Opens a source as text: settles its encoding and its format, and reads what stands above its header.

import { BOM, ByteWriter, CR, type Latin1, LF, NO_BYTES } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  type SpillwayError,
} from '../../base/errors.js';
import { tooLong } from '../../cells/problems.js';
import type { Workspace } from '../../engine/workspace.js';
import { decoded } from '../../io/encoding.js';
import type { Partition } from '../../io/partitions.js';
import type { ByteSource } from '../../io/source.js';
import { Syntax } from '../../kernel/protocol.js';
import type { Dialect } from '../../kernel/tasks.js';
import type { Column } from '../../types/schema.js';
import type { ReadOptions } from '../options.js';
import { maxRecordSize, type TableOptions } from './options.js';
import { lineEndingOf, peekSample } from './sniff.js';

/** As a delimiter of lines: blanks divide the columns. */
const BLANKS = -1;

/** What the first bytes of a file show it to be, if that is not text. */
/* eslint-disable no-control-regex -- these are bytes */
const SIGNATURES: [RegExp, string, Message][] = [
  [/^\xff\xfe/, 'the text is not UTF-8', message`give ${option('encoding', 'utf-16le')}`],
  [/^\xfe\xff/, 'the text is not UTF-8', message`give ${option('encoding', 'utf-16be')}`],
  [/^\x1f\x8b/, 'this is gzip data', 'pipe it through gunzip, or name a file that ends in .gz'],
  [/^\(\xb5\/\xfd/, 'this is zstd data', 'pipe it through zstd -d, or name a file that ends in .zst'],
  [/^PK\x03\x04/, 'this is a zip archive or a workbook', 'unpack it, or save it as CSV'],
];
/* eslint-enable no-control-regex */

/** What opening needs of a workspace. */
export type Reading = Pick<Workspace, 'kernel' | 'monitor'>;

/** For records that were made from the lines of the user's file, one from each. */
export interface Translation {
  /** How many cells follow those that have columns. */
  hiddenCells: number;
  /** The line that a bad record was made from. */
  original(record: Buffer): Buffer;
  /** The error for a line that gave a record with too many cells, which is how it is marked as bad. */
  mismatch(line: Buffer, place: ErrorDetails): SpillwayError;
}

/** A source whose format and dialect are known. */
export interface TextInput {
  /** At the first record. */
  source: ByteSource;
  format: string;
  dialect: Dialect;
  lineEnding: string;
  maxRecordSize: number;
  /** The line that the source is at. */
  line: number;
  /** These were read from above the first record, and are empty where the file has none. */
  bom: Buffer;
  /** Excel's `sep=` line. */
  separatorLine: Buffer;
  /** Titles, comments and skipped lines. */
  titles: Buffer;
  header: Latin1;
  /** Whether any of `titles` was only guessed to be one. */
  guessedTitles?: boolean;
  /** The header's cells, of which the second with one name is NAME_2. */
  columns?: Latin1[];
  /** Each name that the header repeats, and what it became. */
  repeatedNames?: [string, string][];
  /** The columns that the file's folders give it. For CSV, only those that its header lacks. */
  partition: Partition;
  /** For CSV: what was guessed of each column. A reader that starts in the middle of the file is given it. */
  guesses?: Pick<Column, 'guess' | 'decimalComma'>[];
  /** The white space before the first element of a JSON array. */
  indent?: string;
  /** For JSON: whether the first record is no object, so that the records make no table. */
  hasBareValues?: boolean;
  translation?: Translation;
}

/** What a reader must know to start at a record in the middle of a file. It is plain JSON. */
export type Bookmark = Omit<TextInput, 'source' | 'translation' | 'bom' | 'separatorLine' | 'titles'>;

export interface OpenOptions extends TableOptions, ReadOptions {
  /** The source is a `FileRange` with this bookmark. */
  bookmark?: object;
  /** Columns by which to know a CSV header. */
  names?: string[];
  /** More of those, from expressions. Where the header lacks one, the expression has the better message. */
  mentions?: string[];
  /** Whether the records are only copied, so that it does not matter if the header is one of them. */
  isCopied?: boolean;
  /** Whether rows of CSV without a header are to be arrays. Without `types`, those may have any length. */
  arrays?: boolean;
  /** Whether `titles` are wanted. There may be any number of skipped lines. */
  keepsTitles?: boolean;
}

/** Reads a format's header. Returns false if there is nothing but white space. */
export type ReadHeader = (reading: Reading, input: TextInput, options: OpenOptions) => Promise<boolean>;

export function placeIn({ source, line }: TextInput): ErrorDetails {
  return { file: source.name, line };
}

/** Passes over bytes that were peeked at. */
export function take({ monitor }: Reading, input: TextInput, size: number): Buffer {
  const taken = input.source.take(size);
  for (let at = 0; (at = taken.indexOf(input.dialect.terminator, at) + 1) > 0;) input.line++;
  monitor.counters.bytesRead += taken.length;
  return Buffer.from(taken);
}

export function terminated(line: Buffer, { dialect, lineEnding }: TextInput): Buffer {
  return line.at(-1) === dialect.terminator ? line : Buffer.concat([line, Buffer.from(lineEnding)]);
}

/** The next line with its terminator, or what is left. It stays unread. */
export async function peekLine(input: TextInput): Promise<Buffer> {
  const { source, dialect, maxRecordSize } = input;
  const ahead = await source.peek(
    (bytes) => bytes.includes(dialect.terminator) || bytes.length > maxRecordSize,
  );
  const size = ahead.indexOf(dialect.terminator) + 1 || ahead.length;
  if (size > maxRecordSize + 1) throw tooLong({ syntax: Syntax.Lines, maxRecordSize }, placeIn(input));
  return ahead.subarray(0, size);
}

async function skipPreamble(reading: Reading, input: TextInput, options: OpenOptions): Promise<void> {
  const { skip = 0, comment, keepsTitles, format } = options;
  if (skip === 0 && comment === undefined) return;
  if (format !== 'lines' && lineEndingOf(await peekSample(input.source, 1)) === '\r')
    input.dialect.terminator = CR;
  const prefix = Buffer.from(comment ?? '');
  const kept = new ByteWriter();
  for (let line; (line = await peekLine(input)).length > 0;) {
    const isComment = prefix.length > 0 && line.subarray(0, prefix.length).equals(prefix);
    // Blank lines between comments would hide those after them.
    const isBlank = format !== 'lines' && prefix.length > 0 && line.every((byte) => byte <= 0x20);
    if (input.line > skip && !isComment && !isBlank) break;
    const taken = take(reading, input, line.length);
    if (keepsTitles) kept.append(taken);
  }
  input.titles = kept.written();
}

async function skipBom(reading: Reading, input: TextInput): Promise<void> {
  const first = await input.source.peek((bytes) => bytes.length > BOM.length || bytes.includes(LF));
  const signature = SIGNATURES.find(([pattern]) => pattern.test(first.toString('latin1', 0, 5)));
  if (signature) throw inputError(signature[1], { file: input.source.name, advice: signature[2] });
  if (first.subarray(0, BOM.length).equals(BOM)) input.bom = take(reading, input, BOM.length);
}

/** Gives nothing for an empty source. Closing `source` is still up to the caller. */
export async function openText(
  reading: Reading,
  source: ByteSource,
  options: OpenOptions,
  readHeader: ReadHeader,
): Promise<TextInput | undefined> {
  const above = { bom: NO_BYTES, separatorLine: NO_BYTES, titles: NO_BYTES };
  if (options.bookmark) return { ...(options.bookmark as Bookmark), ...above, source };
  const { partition = [] } = source;
  if (options.encoding !== undefined) source = decoded(source, options.encoding);
  const lineEnding = options.zeroTerminated ? '\0' : '\n';
  const input: TextInput = {
    source,
    ...above,
    format: 'lines',
    dialect: {
      syntax: Syntax.Lines,
      terminator: lineEnding.charCodeAt(0),
      delimiter: BLANKS,
      comment: options.comment,
    },
    lineEnding,
    maxRecordSize: maxRecordSize(options),
    line: 1,
    header: '',
    partition,
  };
  if ((await source.peek(({ length }) => length > 0)).length === 0) return undefined;
  if (options.format !== 'lines') await skipBom(reading, input);
  await skipPreamble(reading, input, options);
  return (await readHeader(reading, input, options)) ? input : undefined;
}
