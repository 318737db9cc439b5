// CSV as objects or arrays, and back.

import { isUtf8 } from 'node:buffer';
import { fromLatin1, toLatin1 } from '../../base/bytes.js';
import { inputError, message, option, optionError, show } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { type CellReader, FrameWriter } from '../../kernel/frames.js';
import { withKernel } from '../../kernel/kernel.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { valueOfCell } from '../cells/values.js';
import { findColumn } from '../columns.js';
import type { Formatter, ItemFormat, ReadOptions, WriteOptions } from '../item-format.js';
import { formatterOfRows } from '../objects/cells.js';
import { notUtf8 } from '../problems.js';
import { TextFiles } from '../text/files.js';
import type { TextInput } from '../text/input.js';
import { csvDelimiterByte, type TextFormat } from '../text/options.js';
import { itemsOf } from '../text/source.js';
import { readCsvHeader } from './open.js';
import { csvSpelling, plainCsv } from './sink.js';
import { CsvSource } from './source.js';

/** Rows are spelled once they have this many bytes. */
const SPELLED_TOGETHER = 64 * KiB;

/** A member for each column. One without a name goes by its number, and is left out where it is empty. */
function memberNames(input: TextInput, asked: readonly string[] = []): string[] {
  const columns = [...input.columns!.map(fromLatin1), ...input.partition.map(({ name }) => name)];
  const place = { file: input.source.name, line: input.line - 1 };
  if (!isUtf8(Buffer.from(input.header, 'latin1'))) throw notUtf8(place);
  const names = columns.map((name, i) => (name.trim() === '' ? String(i + 1) : name));
  for (const name of asked) names[findColumn(columns, name, place)] = name;
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.has(name) || !seen.add(name));
  if (repeated === undefined) return names;
  const advice = message`rename one, or read arrays with ${option('header', false)}`;
  throw inputError(`two columns are named ${show(repeated)}`, { ...place, advice });
}

function itemReader(input: TextInput, options: ReadOptions): (frame: CellReader) => unknown {
  const { columns } = input;
  const types = options.types === undefined ? undefined : input.columnTypes;
  const valueOf = (frame: CellReader, column: number): unknown =>
    types ? valueOfCell(frame, types[column]) : frame.cellText();
  if (!columns) {
    return (frame) => {
      const cells = [];
      while (frame.nextCell()) cells.push(valueOf(frame, cells.length));
      return cells;
    };
  }
  const names = memberNames(input, options.columns);
  const named = names.filter((_, i) => i >= columns.length || fromLatin1(columns[i]).trim() !== '');
  // Assigning to a copy of the template is safe even for a member named __proto__.
  const template: Record<string, unknown> = Object.fromEntries(
    named.map((name) => [name, types ? null : '']),
  );
  return (frame) => {
    const object = { ...template };
    while (frame.nextValue())
      if (frame.cellEnd > frame.cellStart) object[names[frame.position]] = valueOf(frame, frame.position);
    return object;
  };
}

async function openSource(
  space: Workspace,
  source: ByteSource,
  format: TextFormat,
  options: ReadOptions,
): Promise<CsvSource | undefined> {
  const { columns = [], types } = options;
  if (!Array.isArray(columns))
    throw optionError(
      `columns must be a list of names, but is ${show(columns)}; the header names them by default`,
    );
  const files = await TextFiles.open(
    space,
    [source],
    { ...options, format, names: [...columns] },
    readCsvHeader,
  );
  const input = files.first;
  if (!input) return undefined;
  if (!input.columns && columns.length > 0)
    [input.columns, input.dialect.width] = [columns.map(toLatin1), columns.length];
  // Arrays have no names for what the folders give.
  input.partition = input.partition.filter(
    ({ name }) => input.columns && !input.columns.includes(toLatin1(name)),
  );
  if (input.columns) memberNames(input, columns);
  const csv = await CsvSource.open(space, files);
  if (options.screen) await csv.sampleTypes();
  if (types !== undefined) input.columnTypes ??= await csv.typesOf(csv.table.columns);
  // Arrays of text may have any length.
  else if (!input.columns) input.dialect.width = undefined;
  return csv;
}

function createFormatter(delimiter: string, options: WriteOptions): Formatter {
  const dialect = plainCsv(csvDelimiterByte(options.delimiter ?? delimiter));
  const spelling = csvSpelling(dialect, undefined, options.escapeFormulas);
  const out = new FrameWriter();
  const flush = (): string | Uint8Array =>
    out.count === 0 ? '' : withKernel((kernel) => kernel.spelledText(out.take(), spelling, '\n'));
  function add(cells: readonly string[], isHeader: boolean): string | Uint8Array {
    out.beginKey();
    out.beginValue();
    for (const text of cells) {
      const cell = out.beginCell();
      out.utf8(text);
      out.endCell(cell, CellKind.Text);
    }
    out.endFrame();
    return out.length >= SPELLED_TOGETHER && !isHeader ? flush() : '';
  }
  return formatterOfRows({ add, flush, end: flush }, options);
}

function delimited(format: 'csv' | 'tsv', delimiter: string): ItemFormat {
  return {
    async open(space, bytes, options) {
      const source = await openSource(space, bytes, format, options);
      // Every split must have the types that the top of the file shows.
      if (source && (await options.screen?.(space, source, options)))
        source.files.first!.columnTypes = await source.typesOf([]);
      return source?.files.first;
    },
    async *read(space, bytes, options) {
      const source = await openSource(space, bytes, format, options);
      if (!source) return;
      const itemOf = itemReader(source.files.first!, options);
      const typed = options.types === undefined ? undefined : () => true;
      yield* itemsOf(
        space,
        source,
        { payload: Payload.Cells, typed },
        () => itemOf,
        await options.screen?.(space, source, options),
      );
    },
    createFormatter: (options) => createFormatter(delimiter, options),
  };
}

export const csv = delimited('csv', ',');
export const tsv = delimited('tsv', '\t');
