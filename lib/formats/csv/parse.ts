// Lines that a regular expression divides. Each becomes one row of CSV, so its cells get their types as those of CSV do.

import { isUtf8 } from 'node:buffer';
import { COMMA, LF, NO_BYTES, toLatin1 } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  message,
  option,
  optionError,
  show,
  type SpillwayError,
} from '../../base/errors.js';
import { tooLong } from '../../cells/problems.js';
import { addedColumns } from '../../io/partitions.js';
import { chunkSource } from '../../io/source.js';
import { Syntax } from '../../kernel/protocol.js';
import type { ReadHeader, TextInput, Translation } from '../text/input.js';

/** Throws unless it has named groups. */
export function patternOf(given: string | RegExp): [pattern: RegExp, names: string[]] {
  const example = String.raw`^(?<ip>\S+) (?<status>\d+)`;
  let pattern: RegExp;
  try {
    pattern =
      given instanceof RegExp
        ? new RegExp(given, given.flags.replace(/[gy]/g, ''))
        : new RegExp(given, /\\p\{/i.test(given) ? 'u' : '');
  } catch (cause) {
    throw optionError(
      message`${option('parse')} must be a regular expression of JavaScript: ${(cause as Error).message}`,
    );
  }
  // The empty alternative matches, and shows the groups.
  const names = Object.keys(new RegExp(`${pattern.source}|`, pattern.flags).exec('')!.groups ?? {});
  if (names.length > 0) return [pattern, names];
  throw optionError(
    message`${option('parse')} needs a named group for each column, as in ${option('parse', example)}`,
  );
}

function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

function cellOf(text: string | undefined = ''): string {
  return /[",\r]/.test(text) ? quoted(text) : text;
}

/** The line is the last cell of a row that does not match, and of any row if bad ones are set aside. */
function lineIn(record: Buffer): Buffer {
  const row = record.toString('latin1').replace(/\n$/, '');
  let start = 0;
  for (let at = 0, isQuoted = false; at < row.length; at++)
    if (row[at] === '"') isQuoted = !isQuoted;
    else if (row[at] === ',' && !isQuoted) start = at + 1;
  return Buffer.from(`${row.slice(start + 1, -1).replaceAll('""', '"')}\n`, 'latin1');
}

function mismatch(record: Buffer, place: ErrorDetails): SpillwayError {
  const problem = message`${show(record.toString().trimEnd())} does not match ${option('parse')}`;
  return inputError(problem, { ...place, advice: 'widen the pattern', rejectable: true });
}

/** Gives a row for each line, so that rows have their lines' numbers. */
async function* rowsOf(
  { source, line, maxRecordSize }: TextInput,
  rowOf: (line: string) => string,
): AsyncGenerator<Buffer> {
  /** Bytes that are not UTF-8 pass through as they are. */
  function converted(text: Buffer): Buffer {
    const end = text.indexOf(LF) + 1;
    const encoding = isUtf8(text) ? 'utf8' : 'latin1';
    if (encoding === 'latin1' && end < text.length) {
      const middle = text.indexOf(LF, text.length >> 1) + 1;
      const cut = middle < text.length ? middle : end;
      return Buffer.concat([converted(text.subarray(0, cut)), converted(text.subarray(cut))]);
    }
    const lines = text.toString(encoding, 0, text.length - 1).split('\n');
    line += lines.length;
    return Buffer.from(`${lines.map(rowOf).join('\n')}\n`, encoding);
  }
  let held: Buffer[] = [];
  let heldSize = 0;
  for await (const piece of source.pieces()) {
    const end = piece.lastIndexOf(LF) + 1;
    if (end > 0) {
      yield converted(Buffer.concat([...held, piece.subarray(0, end)]));
      [held, heldSize] = [[], 0];
    }
    held.push(piece.subarray(end));
    if ((heldSize += piece.length - end) > maxRecordSize)
      throw tooLong({ syntax: Syntax.Lines, maxRecordSize }, { file: source.name, line });
  }
  yield heldSize > 0 ? converted(Buffer.concat([...held, Buffer.of(LF)])) : NO_BYTES;
}

export const readParsedLines: ReadHeader = async ({ monitor }, input, { parse, comment }) => {
  const [pattern, names] = patternOf(parse!);
  const keepsLines = monitor.takesRejects;
  const { source } = input;

  function rowOf(line: string): string {
    const text = line.endsWith('\r') ? line.slice(0, -1) : line;
    if (text.trim() === '' || (comment !== undefined && text.startsWith(comment))) return '';
    const groups = pattern.exec(text)?.groups;
    if (!groups) return ','.repeat(names.length + 1) + quoted(line);
    const row = names.map((name) => cellOf(groups[name])).join();
    // A row that is all blank would be left out.
    const cells = /^[,\s]*$/.test(row) ? row.replace(/^[^,]*/, quoted) : row;
    return keepsLines ? `${cells},${quoted(line)}` : cells;
  }

  const translation: Translation = { hiddenCells: Number(keepsLines), original: lineIn, mismatch };
  Object.assign(input, {
    source: chunkSource(source.name, rowsOf({ ...input }, rowOf), () => source.close()),
    format: 'csv',
    dialect: {
      syntax: Syntax.Csv,
      terminator: LF,
      delimiter: COMMA,
      width: names.length + translation.hiddenCells,
    },
    columns: names.map(toLatin1),
    partition: addedColumns(input.partition, names, source.name),
    bom: NO_BYTES,
    titles: NO_BYTES,
    translation,
  } satisfies Partial<TextInput>);
  return true;
};
