// The rows of a sheet, as cells with their types.

import { type Latin1, textOfNumber, toLatin1 } from '../../base/bytes.js';
import { type ErrorDetails, inputError, limitError, show, type SpillwayError } from '../../base/errors.js';
import { formatSize } from '../../base/options.js';
import type { Cell } from '../../kernel/frames.js';
import { CellKind, MAX_SHORT_NUMBER } from '../../kernel/protocol.js';
import { COPY_AGAIN } from '../held-file.js';
import type { Archive, Attributes } from './archive.js';
import {
  columnOf,
  dateOfSerial,
  lettersOf,
  MAX_COLUMNS,
  MAX_ROWS,
  type Shown,
  unescaped,
} from './notation.js';
import { MAX_STRING, RichText, type SharedStrings } from './strings.js';
import type { Sheet, Workbook } from './workbook.js';

export interface SheetCell extends Cell {
  type: 'text' | 'num' | 'bool' | Shown;
  /** Counting from 0. */
  column: number;
}

/** A row that is not empty. Its cells are those that have a value, from left to right. */
export interface SheetRow {
  number: number;
  cells: SheetCell[];
}

export interface SheetContext {
  archive: Archive;
  workbook: Workbook;
  /** Without them, every shared string is the same. That is enough to see whether a sheet has cells. */
  strings: SharedStrings | undefined;
  maxRecordSize: number;
  /** Hears of a cell that reads as empty, since it has an error as its value, or is a formula without one. */
  onLoss?(place: ErrorDetails, error?: string): void;
}

const NOT_ASCII = /[^\0-\x7f]/;
const SHORTEST_NUMBER = /^(?:0|-?[1-9]\d*(?:\.\d*[1-9])?)$/;
const INTEGER = /^-?[1-9]\d*$/;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)?T?(\d\d:\d\d.*)?$/;

function bytesOf(text: string): Latin1 {
  return NOT_ASCII.test(text) ? toLatin1(text) : text;
}

/** The place of one cell, whose column may have no name. */
export function cellPlace(
  file: string | undefined,
  sheet: string,
  line: number,
  column: number,
): ErrorDetails {
  const letters = lettersOf(column);
  return { file, line, field: letters, sheet: { name: sheet, letters: [[letters, letters]] } };
}

class SheetParser {
  rows: SheetRow[] = [];
  readonly #context: SheetContext;
  readonly #sheet: Sheet;
  readonly #rich = new RichText();
  #row: SheetRow = { number: 0, cells: [] };
  #rowSize = 0;
  /** Whether an empty inline string keeps the row, as `""` does in CSV. */
  #isMarked = false;
  #column = -1;
  /** Those of the cell that is open. */
  #cell: Attributes | undefined;
  #value = '';
  #isInValue = false;
  #hasFormula = false;
  /** The anchors of a sheet's controls have elements called `row` too. */
  #isInData = false;

  constructor(context: SheetContext, sheet: Sheet) {
    this.#context = context;
    this.#sheet = sheet;
  }

  readonly open = (name: string, attributes: Attributes): void => {
    if (!this.#isInData) this.#isInData = name === 'sheetData';
    else if (name === 'c') this.#beginCell(attributes);
    else if (name === 'v') this.#isInValue = true;
    else if (name === 'row') this.#beginRow(attributes);
    else if (name === 'f') this.#hasFormula = true;
    else if (this.#cell) this.#rich.open(name);
  };

  readonly text = (text: string): void => {
    if (!this.#isInValue) this.#rich.add(text);
    else if ((this.#value += text).length > MAX_STRING) throw new Error('a value has no end');
  };

  readonly close = (name: string): void => {
    if (!this.#isInData || name === 'sheetData') this.#isInData = false;
    else if (name === 'v') this.#isInValue = false;
    else if (name === 'c') this.#endCell();
    else if (name !== 'row') this.#rich.close(name);
    else if (this.#row.cells.length > 0 || this.#isMarked) this.rows.push(this.#row);
  };

  get #place(): ErrorDetails {
    return cellPlace(this.#context.archive.name, this.#sheet.name, this.#row.number, this.#column);
  }

  #damaged(problem: string): SpillwayError {
    return inputError(`the workbook is damaged: ${problem}`, { ...this.#place, advice: COPY_AGAIN });
  }

  #beginRow({ r }: Attributes): void {
    const number = r === undefined ? this.#row.number + 1 : Number(r);
    if (!(Number.isInteger(number) && number > this.#row.number && number <= MAX_ROWS))
      throw new Error(
        `row ${r ?? number} follows row ${this.#row.number}, in a sheet of at most ${MAX_ROWS}`,
      );
    this.#row = { number, cells: [] };
    this.#column = -1;
    this.#rowSize = 0;
    this.#isMarked = false;
  }

  #beginCell(attributes: Attributes): void {
    const column = attributes.r === undefined ? this.#column + 1 : columnOf(attributes.r);
    if (column <= this.#column || column >= MAX_COLUMNS)
      throw new Error(`row ${this.#row.number} has its cells out of order, or more than ${MAX_COLUMNS}`);
    this.#column = column;
    this.#cell = attributes;
    this.#value = '';
    this.#hasFormula = false;
  }

  #endCell(): void {
    const { t: kind = 'n', s: style } = this.#cell ?? {};
    const value = this.#value;
    this.#cell = undefined;
    if (kind === 'inlineStr') {
      this.#isMarked = true;
      return this.#addText(bytesOf(this.#rich.take() || unescaped(value)));
    }
    this.#rich.take();
    if (value === '')
      return this.#hasFormula && kind !== 'str' ? this.#context.onLoss?.(this.#place) : undefined;
    if (kind === 'n') return this.#addNumber(value, this.#context.workbook.shown[Number(style ?? 0)]);
    if (kind === 's') return this.#addText(this.#sharedString(value));
    if (kind === 'str') return this.#addText(bytesOf(unescaped(value)));
    if (kind === 'b') return this.#add('bool', CellKind.Boolean, String(value === '1' || value === 'true'));
    if (kind === 'd') return this.#addIsoDate(value);
    if (kind !== 'e') throw this.#damaged(`a cell has the type ${show(kind)}`);
    this.#context.onLoss?.(this.#place, value);
  }

  #sharedString(index: string): Latin1 {
    const { strings } = this.#context;
    const text = strings ? strings.at(Number(index)) : index;
    if (text === undefined) throw this.#damaged(`there is no shared string ${show(index)}`);
    return text;
  }

  #add(type: SheetCell['type'], kind: CellKind, bytes: Latin1): void {
    const { maxRecordSize } = this.#context;
    if ((this.#rowSize += bytes.length) > maxRecordSize)
      throw limitError(`the row has more than ${formatSize(maxRecordSize)}`, {
        ...this.#place,
        advice: 'shorten its cells',
      });
    this.#row.cells.push({ type, kind, bytes, column: this.#column });
  }

  /** A sheet shows no difference between an empty string and no value. */
  #addText(bytes: Latin1): void {
    if (bytes !== '') this.#add('text', CellKind.Text, bytes);
  }

  /** Excel writes 1.1 as 1.1000000000000001. Other programs write integers that are longer than a double's. */
  #addNumber(text: string, shown: Shown | undefined): void {
    const isExact = text.length <= MAX_SHORT_NUMBER ? SHORTEST_NUMBER.test(text) : INTEGER.test(text);
    if (isExact && !shown) return this.#add('num', CellKind.Number, text);
    if (text.trim() === '') return;
    const value = Number(text);
    if (!Number.isFinite(value)) throw this.#damaged(`${show(text)} is stored as a number`);
    const date = shown && dateOfSerial(value, shown, this.#context.workbook.epoch);
    if (date) this.#add(date[0], CellKind.Text, date[1]);
    else this.#add('num', CellKind.Number, textOfNumber(value));
  }

  /** Strict OOXML stores dates in ISO 8601. */
  #addIsoDate(text: string): void {
    const [, day, time] = ISO_DATE.exec(text) ?? [];
    if (day || time)
      this.#add(day ? (time ? 'timestamp' : 'date') : 'time', CellKind.Text, day ? text : time);
    else this.#addText(bytesOf(text));
  }
}

/** Gives the rows some at a time. */
export async function* rowsOfSheet(context: SheetContext, sheet: Sheet): AsyncGenerator<SheetRow[]> {
  if (sheet.path === undefined) return;
  const parser = new SheetParser(context, sheet);
  const pieces = context.archive.parse(sheet.path, parser);
  try {
    while (!(await pieces.next()).done) if (parser.rows.length > 0) yield parser.rows.splice(0);
  } finally {
    await pieces.return(undefined);
  }
}
