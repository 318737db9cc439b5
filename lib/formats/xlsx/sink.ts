// Writes rows as a workbook of one sheet. The widths of its columns come before its rows, and so follow the first of them.

import { ByteWriter, cloneBytes } from '../../base/bytes.js';
import { type ErrorDetails, limitError, message, option, show } from '../../base/errors.js';
import { clamp, KiB, MiB } from '../../base/options.js';
import type { RowSink, RowWriter, WrittenSchema } from '../../engine/rows.js';
import { CellReader } from '../../kernel/frames.js';
import { CELL_HEADER, CellKind, Payload } from '../../kernel/protocol.js';
import { FRAMES, type Span } from '../../kernel/tasks.js';
import { PLACE_FIELD } from '../../types/field.js';
import { checkNamesAreUtf8 } from '../../types/names.js';
import { positionsOf } from '../../types/schema.js';
import type { SinkContext } from '../format.js';
import { widthOf } from '../table/text.js';
import { holdsDates, Unfit, writeCell, writeText } from './cells.js';
import { lettersOf, MAX_COLUMNS, MAX_ROWS, MAX_TEXT } from './notation.js';
import { checkSheetName, DECLARATION, MAIN_NAMESPACE, openPackage, type Package, Style } from './package.js';

/** The rows that are measured have this much XML. */
const MEASURED_SIZE = 2 * MiB;

/** zlib needs this thread after each 16K that it gives, so it would wait through most of a larger piece. */
const WRITTEN_AT_ONCE = 64 * KiB;

/** In characters. The least leaves room for later rows to have longer numbers. */
const [LEAST_WIDTH, MAX_WIDTH] = [10, 60];
const MARGIN = 2;

const FROZEN_HEADER = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';

function unfitError({ message: problem }: Unfit, field: string, place: ErrorDetails): Error {
  const advice = 'correct it, or write another format';
  return limitError(`the column ${show(field)} ${problem}`, { ...place, field, advice });
}

class SheetWriter implements RowWriter {
  readonly output = FRAMES;
  readonly #context: SinkContext;
  readonly #schema: WrittenSchema;
  readonly #name: string;
  /** For each column: how its cells begin, and the widest of them so far. */
  readonly #openings: string[];
  readonly #widths: number[];
  /** By position: where the current row's cell starts, or 0. */
  readonly #starts: Uint32Array;
  readonly #out = new ByteWriter();
  #package: Package | undefined;
  #rows = 0;
  #items = 0;

  constructor(context: SinkContext, schema: WrittenSchema) {
    const { columns, headerless, place } = schema;
    if (columns.length > MAX_COLUMNS)
      throw limitError(`a sheet holds ${MAX_COLUMNS} columns, but there are ${columns.length}`, {
        advice: message`pick some with ${option('select')}, or write Parquet`,
      });
    checkNamesAreUtf8(columns);
    this.#context = context;
    this.#schema = schema;
    this.#name = checkSheetName(String(context.sheet ?? place?.sheet?.name ?? 'Sheet1'));
    this.#openings = columns.map((_, i) => `<c r="${lettersOf(i)}`);
    this.#widths = columns.map(({ name }) => (headerless ? 0 : widthOf(name, MAX_WIDTH)));
    this.#starts = new Uint32Array(positionsOf(columns));
    if (!headerless && columns.length > 0) this.#writeHeader();
  }

  async add(rows: Span): Promise<void> {
    const areDates = this.#schema.columns.map(holdsDates);
    for (const frame = new CellReader(this.#context.space.kernel.heap.slice(rows)); frame.next();) {
      this.#writeRow(frame, areDates);
      if (this.#out.length >= (this.#package ? WRITTEN_AT_ONCE : MEASURED_SIZE)) await this.#flush();
    }
  }

  async end(): Promise<void> {
    this.#out.latin1('</sheetData></worksheet>');
    await this.#flush();
    await this.#package!.end();
  }

  #writeHeader(): void {
    const out = this.#out;
    out.latin1(`<row r="${++this.#rows}">`);
    this.#schema.columns.forEach(({ name }, i) => {
      out.latin1(`${this.#openings[i]}1`);
      if (name.length > MAX_TEXT) throw unfitError(new Unfit('has too long a name for a cell'), name, {});
      writeText(name, out, Style.Header);
    });
    out.latin1('</row>');
  }

  #placeOf(frame: CellReader): ErrorDetails {
    if (this.#schema.isUnplaced) return { ...this.#schema.place, sheet: undefined, item: this.#items };
    return this.#context.space.places.read(frame.seekCell(frame.valueStart));
  }

  #writeRow(frame: CellReader, areDates: boolean[]): void {
    const { columns, isUnplaced } = this.#schema;
    const out = this.#out;
    const starts = this.#starts.fill(0);
    this.#items++;
    if (++this.#rows > MAX_ROWS)
      throw limitError(`a sheet holds ${MAX_ROWS} rows, with its header`, {
        ...this.#placeOf(frame),
        advice: 'write fewer, or split them, or write CSV or Parquet',
      });
    if (!isUnplaced) frame.nextCell();
    while (frame.nextValue()) starts[frame.position] = frame.cellStart - CELL_HEADER;
    const number = this.#rows;
    out.latin1('<row r="');
    out.wholeNumber(number);
    out.latin1('">');
    const empty = out.length;
    for (let i = 0; i < columns.length; i++) {
      const start = starts[columns[i].position];
      try {
        if (start) this.#writeCell(frame.seekCell(start), i, areDates[i]);
      } catch (error) {
        throw error instanceof Unfit ? unfitError(error, columns[i].name, this.#placeOf(frame)) : error;
      }
    }
    // Readers pass over a row without cells.
    if (out.length === empty) out.latin1(`<c r="A${number}" t="inlineStr"><is><t/></is></c>`);
    out.latin1('</row>');
  }

  #writeCell(cell: CellReader, i: number, isDate: boolean): void {
    const out = this.#out;
    const start = out.length;
    if (cell.cellKind === CellKind.Original) cell.unwrap();
    if (cell.cellStart === cell.cellEnd) return;
    out.latin1(this.#openings[i]);
    out.wholeNumber(this.#rows);
    const opened = out.length;
    writeCell(cell, this.#schema.columns[i], isDate, out);
    if (out.length === opened) out.length = start;
    else if (!this.#package && this.#widths[i] < MAX_WIDTH)
      this.#widths[i] = Math.max(this.#widths[i], widthOf(cell.cellText(), MAX_WIDTH));
  }

  #head(): string {
    const pane = this.#schema.headerless || this.#widths.length === 0 ? '' : FROZEN_HEADER;
    const columns = this.#widths.map(
      (width, i) =>
        `<col min="${i + 1}" max="${i + 1}" width="${clamp(width + MARGIN, LEAST_WIDTH, MAX_WIDTH)}" customWidth="1"/>`,
    );
    const views = `<sheetViews><sheetView workbookViewId="0">${pane}</sheetView></sheetViews>`;
    const widths = columns.length > 0 ? `<cols>${columns.join('')}</cols>` : '';
    return `${DECLARATION}<worksheet xmlns="${MAIN_NAMESPACE}">${views}${widths}<sheetData>`;
  }

  async #flush(): Promise<void> {
    const { space, write } = this.#context;
    if (!this.#package) {
      this.#package = await openPackage(space, write, this.#name);
      await this.#package.add(Buffer.from(this.#head()));
    }
    await this.#package.add(cloneBytes(this.#out.take()));
    await space.checkpoint();
  }
}

export function xlsxSink(context: SinkContext): RowSink {
  if (context.sheet !== undefined) checkSheetName(String(context.sheet));
  return {
    form: {
      payload: Payload.Cells,
      fields: [PLACE_FIELD],
      casts: () => true,
      needsUtf8: true,
      fidelity: 'types',
    },
    open: (schema = { columns: [] }) => new SheetWriter(context, schema),
  };
}
