// The XML of the cells that are written. Text is an inline string, which is never a formula.

import { isUtf8 } from 'node:buffer';
import { type ByteWriter, codesOf, fromLatin1, textOfNumber } from '../../base/bytes.js';
import type { CellReader } from '../../kernel/frames.js';
import { CellKind, MAX_SHORT_NUMBER } from '../../kernel/protocol.js';
import { isTemporal } from '../../types/data-type.js';
import { isDateGuess } from '../../types/guess.js';
import { fitsDouble } from '../../types/numbers.js';
import type { Column } from '../../types/schema.js';
import { valueIn } from '../../types/tree.js';
import { escaped, MAX_TEXT, serialOfDate, serialOfTime } from './notation.js';
import { Style } from './package.js';

/** Text with none of these, and no lead byte of U+D800 to U+FFFF, is written as it is. */
const SPECIAL = new Uint8Array(256);
// eslint-disable-next-line no-control-regex -- XML cannot hold them
SPECIAL.set(codesOf(/[&<>_\0-\x1f]/));
SPECIAL[0xed] = SPECIAL[0xef] = 1;

const [SPACE, POINT, NINE] = Buffer.from(' .9');
const DAY_LENGTH = 10;

/** The format General shows no more digits than this. */
const MAX_GENERAL_DIGITS = 11;

/** A value that no cell can hold. The message follows the name of its column. */
export class Unfit extends Error {}

function styled(style: Style): string {
  return style ? `" s="${style}` : '';
}

const LONG_INTEGER = `${styled(Style.Integer)}"><v>`;

export function writeText(text: string, out: ByteWriter, style = Style.Plain): void {
  if (text.length > MAX_TEXT)
    throw new Unfit(`has a text of more than the ${MAX_TEXT} characters that a cell holds`);
  const space = /^ | $|[\t\n]/.test(text) ? ' xml:space="preserve"' : '';
  out.utf8(`${styled(style)}" t="inlineStr"><is><t${space}>${escaped(text)}</t></is></c>`);
}

function writeSerial(serial: number, style: Style, out: ByteWriter): void {
  out.latin1(`${styled(style)}"><v>${textOfNumber(serial)}</v></c>`);
}

function tryDate(text: string, { type }: Column, out: ByteWriter): boolean {
  const serial = type.kind === 'time' ? serialOfTime(text) : serialOfDate(text);
  const ofDate =
    text.length === DAY_LENGTH ? Style.Date : text.includes('.') ? Style.Milliseconds : Style.Timestamp;
  if (serial !== undefined) writeSerial(serial, type.kind === 'time' ? Style.Time : ofDate, out);
  return serial !== undefined;
}

/** Writes a short number without an exponent, or text that needs no escape, straight from its bytes. */
function tryPlain(cell: CellReader, out: ByteWriter): boolean {
  const { bytes, cellStart: start, cellEnd: end } = cell;
  if (cell.cellKind === CellKind.Number) {
    let isWhole = true;
    for (let at = start; at < end; at++) {
      if (bytes[at] > NINE) return false;
      isWhole &&= bytes[at] !== POINT;
    }
    if (end - start > MAX_SHORT_NUMBER) return false;
    out.latin1(isWhole && end - start > MAX_GENERAL_DIGITS ? LONG_INTEGER : '"><v>');
    out.appendFrom(cell, start, end);
    out.latin1('</v></c>');
    return true;
  }
  if (
    cell.cellKind !== CellKind.Text ||
    end - start > MAX_TEXT ||
    bytes[start] === SPACE ||
    bytes[end - 1] === SPACE
  )
    return false;
  for (let at = start; at < end; at++) if (SPECIAL[bytes[at]]) return false;
  out.latin1('" t="inlineStr"><is><t>');
  out.appendFrom(cell, start, end);
  out.latin1('</t></is></c>');
  return true;
}

export function holdsDates({ type, parsing }: Column): boolean {
  return isTemporal(type) || type.kind === 'time' || (!!parsing && isDateGuess(parsing));
}

/** Writes all of a cell that follows its reference, or nothing if it has no value. */
export function writeCell(cell: CellReader, column: Column, isDate: boolean, out: ByteWriter): void {
  if (!isDate && tryPlain(cell, out)) return;
  const { kind, bytes } = valueIn(cell);
  if (
    kind === CellKind.Missing ||
    bytes === '' ||
    (isDate && kind === CellKind.Text && tryDate(bytes, column, out))
  )
    return;
  if (kind === CellKind.Boolean) return out.latin1(`" t="b"><v>${Number(bytes === 'true')}</v></c>`);
  if (kind === CellKind.Number && fitsDouble(bytes))
    return writeSerial(Number(bytes), /^-?\d{12,}$/.test(bytes) ? Style.Integer : Style.Plain, out);
  if (!isUtf8(Buffer.from(bytes, 'latin1'))) throw new Unfit('has a text that is not valid Unicode');
  writeText(fromLatin1(kind === CellKind.Compound ? bytes.replaceAll('\nnull', 'null') : bytes), out);
}
