// The text by which a diff compares a cell, where that is easy to tell. `textOfCell` in ../../../types/cell-text.ts
// gives the same text, and gives one for any cell.

import { CELL_HEADER, CellKind, Likeness, MAX_SHORT_NUMBER } from '../../protocol';
import { BACKSLASH, byteAt, char, find, isDigit, MINUS, QUOTE, skipDigits, ZERO } from '../bytes';
import { afterCell, kindOf } from '../cell';
import { placesOfPlain, putScientific, readNumber } from '../keys/decimal';
import { opensCompound } from '../scan/json-syntax';

/** A longer whole number may have been rounded to a double. */
const MAX_WHOLE_DIGITS: usize = 21;

// What `findText` found.
export let text: usize = 0;
export let textEnd: usize = 0;
let isNumber = false;

/** @inline */
function isPlainNumber(mayHavePoint: bool): bool {
  const places = placesOfPlain(text, textEnd);
  if (places >= 0) return !places || mayHavePoint;
  const digits = text + <usize>(byteAt(text) == MINUS);
  const count = textEnd - digits;
  return count - 1 < MAX_WHOLE_DIGITS && byteAt(digits) != ZERO && skipDigits(digits, textEnd) == textEnd;
}

function isWord(word: string): bool {
  let at = text;
  while (at < textEnd && <i32>byteAt(at) == word.charCodeAt(<i32>(at - text))) at++;
  return at == textEnd && at - text == <usize>word.length;
}

/** The kind of the JSON in `text`, which is narrowed to a string's own bytes. A string with escapes stays `Compound`. @inline */
function kindOfJson(): i32 {
  const lead = byteAt(text);
  if (isDigit(lead) || lead == MINUS) return CellKind.Number;
  if (lead == char('t') || lead == char('f')) return CellKind.Boolean;
  if (lead == char('n')) return CellKind.Missing;
  if (lead != QUOTE) return CellKind.Compound;
  return find(++text, --textEnd, BACKSLASH) == textEnd ? CellKind.Text : CellKind.Compound;
}

/** Returns false if only JavaScript can tell. A `cell` of 0 is missing. @inline */
export function findText(cell: usize, likeness: i32): bool {
  text = cell + CELL_HEADER;
  textEnd = cell ? afterCell(cell) : text;
  isNumber = false;
  if (text == textEnd) return true;
  const kind = kindOf(cell) == CellKind.Compound ? kindOfJson() : kindOf(cell);
  if (kind == CellKind.Missing) textEnd = text;
  if (text == textEnd || kind == CellKind.Boolean) return true;
  if (kind != CellKind.Text && kind != CellKind.Number) return false;
  if (likeness == Likeness.None) return isWord('true') || isWord('false');
  isNumber = likeness >= (kind == CellKind.Number ? Likeness.Numbers : Likeness.WholeText);
  if (isNumber) return isPlainNumber(kind == CellKind.Number || likeness == Likeness.DecimalText);
  const lead = byteAt(text);
  const mayBeLongNumber = textEnd - text > <usize>MAX_SHORT_NUMBER && (isDigit(lead) || lead == MINUS);
  return !opensCompound(lead) && !(likeness == Likeness.Numbers && mayBeLongNumber);
}

/** As `findText`, but a number that compares by its value gets its one spelling, in the NUMBER_ROOM at `spare`. @inline */
export function readText(cell: usize, likeness: i32, spare: usize): bool {
  if (!findText(cell, likeness)) return false;
  if (isNumber && readNumber(text, textEnd)) textEnd = putScientific((text = spare));
  return true;
}
