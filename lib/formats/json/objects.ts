// JSON records as JavaScript values.

import type { ObjectReader, RowContext } from '../../engine/rows.js';
import type { CellReader } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { ObjectBuilder } from '../../keys/layouts.js';
import { ShapeCache } from '../../keys/shapes.js';
import { valueOfCell } from '../../types/cells.js';
import { MEMBERS_FIELD } from '../../types/field.js';
import { exactNumber, hasLongDigitRun, jsonOfCell, parseRecord } from '../../types/json.js';
import { isLossyJson, keep, keptOfJson } from '../../types/kept.js';

const [MINUS, NINE] = Buffer.from('-9');

/** Reads the cell of `MEMBERS_FIELD`. */
export class RecordReader implements ObjectReader {
  readonly fields = [MEMBERS_FIELD];
  readonly #keepsCells: boolean;
  readonly #nullWords: Set<string>;
  #context: RowContext = {};
  readonly #builders = new ShapeCache((names) => {
    const lastPlaces = new Map(names.map((name, i) => [name, i]));
    const reads = names.map((name, i) => {
      // Of two members with one name, the last counts.
      const keepsCell = this.#keepsCells && lastPlaces.get(name) === i;
      return (cell: CellReader): unknown => {
        cell.nextCell();
        return cell.cellKind === CellKind.Compound ? this.#parse(cell, name, keepsCell) : valueOfCell(cell);
      };
    });
    return new ObjectBuilder(names, reads);
  });

  constructor(keepsCells: boolean, nullWords: Set<string>) {
    this.#keepsCells = keepsCells;
    this.#nullWords = nullWords;
  }

  readonly read = (frame: CellReader, context: RowContext): unknown => {
    frame.nextCell();
    if (frame.cellKind === CellKind.Text) return this.#parseWhole(frame, context);
    const { cellStart, cellEnd } = frame;
    const cells = cellStart + 4;
    const builder = this.#builders.ofText(frame, cells + frame.view.getUint32(cellStart, true), cellEnd);
    this.#context = context;
    frame.cellEnd = cells;
    const object = builder.build(frame);
    frame.cellEnd = cellEnd;
    this.#clearNullWords(object);
    return object;
  };

  #parse(cell: CellReader, name: string, keepsCell: boolean): unknown {
    const lead = cell.bytes[cell.cellStart];
    const json = cell.cellText();
    const isNumber = lead >= MINUS && lead <= NINE;
    const value = isNumber ? exactNumber(json) : jsonOfCell(cell, json);
    if (keepsCell && (isNumber ? String(value) !== json : isLossyJson(json))) {
      const kind = isNumber ? CellKind.Number : CellKind.Compound;
      (this.#context.kept ??= []).push(keep(name, value, { kind, bytes: cell.cellBytes() }));
    }
    return value;
  }

  #parseWhole(cell: CellReader, context: RowContext): unknown {
    const json = cell.cellText();
    const [value, strict] = parseRecord(json, hasLongDigitRun(cell.bytes, cell.cellStart, cell.cellEnd));
    this.#clearNullWords(value);
    if (this.#keepsCells) context.kept = keptOfJson(strict, value, strict !== json);
    return value;
  }

  /** A top-level member that is a null word becomes null. */
  #clearNullWords(value: unknown): void {
    if (this.#nullWords.size === 0 || typeof value !== 'object' || value === null) return;
    for (const [name, member] of Object.entries(value))
      if (typeof member !== 'object' && this.#nullWords.has(String(member)))
        Object.defineProperty(value, name, { value: null });
  }
}
