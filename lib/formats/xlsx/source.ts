// A sheet of each of several workbooks as a source.

import { fromLatin1 } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  placeOf,
  show,
} from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import type { CellBatch } from '../../cells/batch.js';
import { warnOfSheetError } from '../../cells/field-stats.js';
import { type CellRequest, cellSource, type ReadCells } from '../../cells/source.js';
import { mapInputs, totalSize } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { type Cell, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { loadJsonParser } from '../../types/json.js';
import type { Schema } from '../../types/schema.js';
import type { FileSource } from '../format.js';
import { type HeldFile, type Holder, holderIn } from '../held-file.js';
import { rejectedAsJson } from '../json/sink.js';
import type { OpenOptions } from '../text/input.js';
import { maxRecordSize } from '../text/options.js';
import { Archive } from './archive.js';
import { type Location, SheetColumns } from './columns.js';
import { lettersOf } from './notation.js';
import { cellPlace, rowsOfSheet, type SheetRow } from './sheet.js';
import { SharedStrings } from './strings.js';
import { otherSheetsWarning, pickSheet, repeatsHeader, sampleOf, type SheetTable, tableOf } from './table.js';
import { readWorkbook, type Sheet } from './workbook.js';

const BATCH_SIZE = 128 * KiB;

/** A sheet that is being read. */
interface OpenSheet {
  file: HeldFile;
  sheet: Sheet;
  all: Sheet[];
  others: Sheet[];
  sample: [SheetRow[], isWhole: boolean];
  /** Those after the sample. */
  rows: AsyncGenerator<SheetRow[]>;
  close(): Promise<void>;
}

interface Part {
  source: ByteSource;
  size: number;
  table: SheetTable;
  locations: Location[];
  /** Only the first workbook stays open until it is read, and any that had to be copied. */
  opened: OpenSheet | undefined;
}

class Workbooks {
  readonly #space: Workspace;
  readonly #options: OpenOptions;
  readonly #hold: Holder;
  readonly #closers = new Set<() => Promise<void>>();
  readonly #warned = new Set<string>();

  constructor(space: Workspace, options: OpenOptions) {
    this.#space = space;
    this.#options = options;
    this.#hold = holderIn(space);
    space.own(() => this.#closers.forEach((close) => void close()));
  }

  once(what: string, warn: () => void): void {
    if (this.#warned.size < this.#warned.add(what).size) warn();
  }

  async open(source: ByteSource): Promise<OpenSheet> {
    const space = this.#space;
    const file = await this.#hold(source);
    const archive = await Archive.open(space, file);
    const workbook = await readWorkbook(archive);
    const strings = new SharedStrings(space);
    const context = { archive, workbook, strings, maxRecordSize: maxRecordSize(this.#options) };
    const [sheet, others] = await pickSheet(context, this.#options.sheet);
    const rows = rowsOfSheet({ ...context, onLoss: (...loss) => this.#warnOfLoss(...loss) }, sheet);
    const close = async (): Promise<void> => {
      this.#closers.delete(close);
      strings.close();
      await rows.return(undefined).catch(() => {});
      file.close();
    };
    this.#closers.add(close);
    if (workbook.stringsPath) await strings.read(archive, workbook.stringsPath);
    return { file, sheet, others, rows, close, all: workbook.sheets, sample: await sampleOf(rows) };
  }

  async *batches(part: Part, schema: Schema, request: CellRequest): AsyncGenerator<CellBatch> {
    const opened = part.opened ?? (await this.open(part.source));
    const out = new FrameWriter();
    const write = this.#rowWriter(part, opened, schema, request, out);
    const size = Math.min(BATCH_SIZE, (request.capacity ?? Infinity) / 2);
    part.opened = undefined;
    try {
      for (let rows = opened.sample[0].splice(0); rows; rows = (await opened.rows.next()).value as SheetRow[])
        for (const row of rows) {
          write(row);
          if (out.length >= size) yield { frames: out.take(), bytesRead: 0, hasMore: true };
        }
      opened.file.check();
      yield { frames: out.take(), bytesRead: part.size, hasMore: true };
    } finally {
      await opened.close();
    }
  }

  #warnOfLoss(place: ErrorDetails, error?: string): void {
    const space = this.#space;
    if (error !== undefined) return this.once('error', () => warnOfSheetError(space, error, place));
    const problem =
      'this formula was never calculated, and so counts as empty; open the workbook and save it again';
    this.once('formula', () => space.monitor.warn('SHEET_ERROR', placeOf(place) + problem));
  }

  #rowWriter(
    { table, locations }: Part,
    { file: { name: file }, sheet }: OpenSheet,
    { columns }: Schema,
    { fields, payload, firstPosition }: CellRequest,
    out: FrameWriter,
  ): (row: SheetRow) => void {
    const { places, monitor } = this.#space;
    const letters = columns.flatMap(({ name }, i): [string, string][] => {
      const location = locations[i];
      return typeof location === 'number' ? [[name, lettersOf(location)]] : [];
    });
    const place = { file, line: 1, sheet: { name: sheet.name, letters } };
    const positions: number[] = [];
    locations.forEach(
      (location, position) => typeof location === 'number' && (positions[location] = position),
    );
    const blank = columns.map((_, i): Cell => (typeof locations[i] === 'object' ? locations[i] : MISSING));
    const writeAll = (cells: Cell[]): void => cells.forEach((cell) => out.cell(cell));

    return (row) => {
      if ((place.line = row.number) < table.firstRow) return;
      if (!this.#options.keepRepeatedHeader && repeatsHeader(table, row))
        return this.once('header', () => monitor.warn('REPEATED_HEADER', repeatedHeaderWarning(place)));
      const cells = blank.slice();
      for (const cell of row.cells) {
        if (positions[cell.column] === undefined)
          throw outsideError(cell, cellPlace(file, sheet.name, row.number, cell.column));
        cells[positions[cell.column]] = cell;
      }
      out.beginKey();
      for (const { ref } of fields) {
        if (ref.kind === 'place') places.write(place, out);
        else if (ref.kind !== 'record')
          out.cell((ref.kind === 'column' && ref.path === undefined && cells[ref.index]) || MISSING);
        else {
          const record = out.beginCell();
          writeAll(cells);
          out.endCell(record, CellKind.Text);
        }
      }
      out.beginValue();
      if (payload !== Payload.None && firstPosition) out.position(firstPosition);
      if (payload !== Payload.None) writeAll(cells);
      out.endFrame();
    };
  }
}

function repeatedHeaderWarning(place: ErrorDetails): Message {
  return message`${placeOf(place)}rows that repeat the header are left out; to keep them, give ${option('keepRepeatedHeader', true)}`;
}

function outsideError({ bytes }: Cell, place: ErrorDetails): Error {
  return inputError(`this cell holds ${show(fromLatin1(bytes))}, but lies outside the columns of the table`, {
    ...place,
    advice: 'give its column a name in the header, or clear it',
  });
}

/** Reads the first rows of each, so that workbooks which do not go together are refused before any row is given. */
export async function openWorkbooks(
  space: Workspace,
  sources: ByteSource[],
  options: OpenOptions,
): Promise<FileSource> {
  await loadJsonParser();
  const workbooks = new Workbooks(space, options);
  const columns = new SheetColumns(options);
  const parts: Part[] = [];
  let first: [place: ErrorDetails, sheets: string[]] | undefined;
  for (const source of sources) {
    const opened = await workbooks.open(source);
    const { file, sheet, others, all, sample } = opened;
    const place = { file: file.name, sheet: { name: sheet.name, letters: [] } };
    if (others.length > 0)
      workbooks.once('sheets', () =>
        space.monitor.warn('OTHER_SHEETS', otherSheetsWarning(file.name, sheet, others)),
      );
    const table = tableOf(space, sample, options, place);
    const staysOpen = parts.length === 0 || !source.canSeek;
    const locations = columns.add(file.name, table, source.partition);
    parts.push({ source, size: file.size, table, locations, opened: staysOpen ? opened : undefined });
    first ??= [
      place,
      all.map((each) => each.name + (each === sheet ? ' (read)' : each.isHidden ? ' (hidden)' : '')),
    ];
    if (!staysOpen) await opened.close();
  }
  const schema = columns.build(parts.length === 1 ? first![0] : {});
  const info = {
    ...{ schema, size: totalSize(parts), maxRecordSize: maxRecordSize(options), keepsRecords: false },
    asRejected: rejectedAsJson(space, schema),
  };
  const read: ReadCells = async (request) => ({
    inputs: mapInputs(parts, (part) => workbooks.batches(part, schema, request)),
    async finish() {},
  });
  const remarks = first && [`sheets: ${first[1].join(', ')}`];
  return { ...cellSource(space, info, read, { nulls: options.nulls }), format: 'xlsx', options, remarks };
}
