// Cells as JavaScript values, and back.

import { types } from 'node:util';
import { POWERS_OF_TEN } from '../base/bytes.js';
import { type Cell, type CellReader, FrameWriter } from '../kernel/frames.js';
import { CellKind, JS_VALUE, MAX_SHORT_NUMBER } from '../kernel/protocol.js';
import { readValue } from '../keys/any.js';
import { exactNumber, jsonOfCell, jsonValueOf, stringifyJson } from './json.js';

const [MINUS, POINT, ZERO, LOWER_T] = Buffer.from('-.0t');

/** Most numbers need no string made of them. */
function numberOf(cell: CellReader): number | bigint {
  const { bytes, cellStart, cellEnd } = cell;
  if (bytes[cellStart] === JS_VALUE) return cell.view.getFloat64(cellStart + 1, true);
  const isNegative = bytes[cellStart] === MINUS;
  let digits = 0;
  let point = cellEnd - 1;
  if (cellEnd - cellStart > MAX_SHORT_NUMBER) return exactNumber(cell.cellText());
  for (let at = isNegative ? cellStart + 1 : cellStart; at < cellEnd; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (bytes[at] === POINT) point = at;
    else return Number(cell.cellText());
  }
  return (isNegative ? -digits : digits) / POWERS_OF_TEN[cellEnd - 1 - point];
}

/** A missing cell is null. */
export function valueOfCell(cell: CellReader): unknown {
  switch (cell.cellKind) {
    case CellKind.Text:
      return cell.cellText();
    case CellKind.Number:
      return numberOf(cell);
    case CellKind.Boolean:
      return cell.bytes[cell.cellStart] === LOWER_T;
    case CellKind.Compound:
      return isJsValue(cell) ? readValue(cell.from(cell.cellStart + 1)) : jsonOfCell(cell);
    default:
      return null;
  }
}

export function isJsValue({ cellKind, bytes, cellStart, cellEnd }: CellReader): boolean {
  return cellKind === CellKind.Compound && bytes[cellStart] === JS_VALUE && cellEnd > cellStart;
}

/** A lone surrogate gets the three bytes that it gets in a JSON escape, so unequal strings stay unequal. */
export function writeText(text: string, out: FrameWriter): void {
  if (out.tryShortText(text)) return;
  if (text.isWellFormed()) return out.utf8(text);
  for (const character of text) {
    const code = character.charCodeAt(0);
    if (character.isWellFormed()) out.utf8(character);
    else out.append(Buffer.of(0xed, 0x80 | ((code >> 6) & 0x3f), 0x80 | (code & 0x3f)));
  }
}

function writeContent(value: unknown, out: FrameWriter, isPlain = false): CellKind {
  if (value === undefined || value === null || Number.isNaN(value)) return CellKind.Missing;
  // JSON has no number for infinity.
  if (typeof value === 'string' || value === Infinity || value === -Infinity) {
    writeText(String(value), out);
    return CellKind.Text;
  }
  if (typeof value === 'object' && !isPlain)
    return writeContent(types.isDate(value) ? value.toJSON() : jsonValueOf('', value), out, true);
  if (typeof value === 'number') out.number(value);
  else out.utf8(stringifyJson(value));
  if (typeof value === 'object') return CellKind.Compound;
  return typeof value === 'boolean' ? CellKind.Boolean : CellKind.Number;
}

/** Throws a `Mismatch` for what JSON cannot hold. NaN and an invalid Date are missing. */
export function writeCell(value: unknown, out: FrameWriter): void {
  const cell = out.beginCell();
  out.endCell(cell, writeContent(value, out));
}

const scratch = new FrameWriter();

/** The cell that `writeCell` writes. */
export function cellOfValue(value: unknown): Cell {
  scratch.clear();
  return { kind: writeContent(value, scratch), bytes: scratch.written().toString('latin1') };
}
