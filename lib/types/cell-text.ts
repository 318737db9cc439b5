// Values as text, in which equal values of any two formats are the same.

import { inspect } from 'node:util';
import { fromLatin1, type Latin1, QUOTE, toLatin1 } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import type { CellReader } from '../kernel/frames.js';
import type { Notation } from '../kernel/notation.js';
import { Cast, CellKind, Look } from '../kernel/protocol.js';
import { cellOfValue, isJsValue } from './cells.js';
import { hasLook, type Parsing, takesNullWords } from './guess.js';
import { isJson } from './json.js';
import { readJsValue } from './kept.js';
import { digitsOf } from './numbers.js';
import type { ValueReader } from './single-value.js';
import { type Value, valueIn, valueOfJson } from './tree.js';

const [MINUS, ZERO, NINE, OPEN_ARRAY, BACKSLASH, OPEN_OBJECT] = Buffer.from('-09[\\{');

/** What makes two values of a column equal. */
export interface Equality {
  /** Text that spells an object or an array is that value, since CSV can hold one in no other way. */
  readsJson?: boolean;
  /** Numbers are equal by value, also within nested values, where a null member is then as good as none. */
  numbers?: 'exact' | 'double';
  /** Text that is a date is equal by its instant. */
  dates?: boolean;
  /** Set if text is equal by what its guessed type makes of it. */
  parsing?: Parsing | undefined;
  notation?: Notation | undefined;
}

/** Whether numbers, booleans, and text that spells no nested value are equal just when their bytes are. */
export function isByText({ numbers, dates, parsing }: Equality): boolean {
  return !numbers && !dates && !parsing;
}

/**
 * Under an equality that `isByText`, most cells hold what `textOfCell` would give. If this one does, the reader is left
 * on just those bytes, and must be moved before it reads another cell.
 */
export function narrowToText(cell: CellReader): boolean {
  const { cellKind, bytes, cellStart, cellEnd } = cell;
  const isJsonText = cellKind === CellKind.Compound && cellEnd > cellStart;
  if (isJsonText && bytes[cellStart] === QUOTE) {
    for (let at = cellStart; at < cellEnd; at++) if (bytes[at] === BACKSLASH) return false;
    cell.cellStart++;
    cell.cellEnd--;
  } else if (isJsonText)
    return bytes[cellStart] === MINUS || (bytes[cellStart] >= ZERO && bytes[cellStart] <= NINE);
  else if (cellKind !== CellKind.Text) return cellKind === CellKind.Number || cellKind === CellKind.Boolean;
  return bytes[cell.cellStart] !== OPEN_ARRAY && bytes[cell.cellStart] !== OPEN_OBJECT;
}

function normalNumber(text: Latin1, precision: Equality['numbers']): Latin1 | undefined {
  const digits = digitsOf(
    precision === 'double' && /[.e]/i.test(text) && digitsOf(text) ? String(Number(text)) : text,
  );
  if (!digits || digits.digits === '') return digits && '0';
  // Whole rows are in the order of this text, which must therefore be a number.
  return `${digits.sign}${digits.digits}e${digits.exponent}`;
}

/** JSON without its white space and needless escapes, and with members in order. */
function normalJson({ kind, bytes, items, names }: Value, equality: Equality): Latin1 {
  const { numbers } = equality;
  if (kind === CellKind.Text) return JSON.stringify(bytes);
  if (!items) return (kind === CellKind.Number && numbers && normalNumber(bytes, numbers)) || bytes;
  const texts = items.map((item) => normalJson(item, equality));
  if (!names) return `[${texts.join()}]`;
  const members = names.flatMap((name, i) =>
    numbers && texts[i] === 'null' ? [] : `${JSON.stringify(name)}:${texts[i]}`,
  );
  return `{${members.sort().join()}}`;
}

/** The cell that a JavaScript value would be in a file. */
function plainValueIn(cell: CellReader): Value {
  const [value, kept] = readJsValue(cell);
  if (kept) return kept.raw === undefined ? kept.cell : { kind: CellKind.Text, bytes: kept.raw };
  try {
    const plain = cellOfValue(value);
    return plain.kind === CellKind.Compound ? valueOfJson(plain.bytes) : plain;
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    // JSON cannot hold it, as it cannot a Map.
    const text = inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, sorted: true });
    return { kind: CellKind.Text, bytes: toLatin1(text) };
  }
}

function textOfGuessed(bytes: Latin1, equality: Equality, reader: ValueReader): Latin1 {
  const { numbers, dates, parsing, notation = {} } = equality;
  const text = fromLatin1(bytes);
  const isTyped = !!parsing && parsing.cast < Cast.String && takesNullWords(parsing);
  if (isTyped && (text.trim() === '' || hasLook(reader.traitsOf(text, notation), Look.NullWord))) return '';
  if (dates) return reader.instantOf(text, notation)?.toString().concat(' ns') ?? bytes;
  if (parsing?.cast === Cast.GuessedBoolean) return bytes.trim().toLowerCase();
  const number =
    numbers && parsing?.cast === Cast.GuessedNumber ? reader.numberOf(text, notation) : undefined;
  return number === undefined ? bytes : (normalNumber(number, numbers) ?? bytes);
}

/** It is empty if the cell has no value. An equality with `dates` or `parsing` needs a reader. */
export function textOfCell(cell: CellReader, equality: Equality = {}, reader?: ValueReader): Latin1 {
  const { readsJson, dates, parsing } = equality;
  let value = isJsValue(cell) ? plainValueIn(cell) : valueIn(cell);
  const { kind, bytes } = value;
  if (kind === CellKind.Missing) return '';
  const isText = kind === CellKind.Text;
  if (
    (kind === CellKind.Compound && !value.items) ||
    (isText && readsJson && /^[[{]/.test(bytes) && isJson(bytes))
  )
    value = valueOfJson(bytes);
  if (!isText || value.items) return normalJson(value, equality);
  return dates || parsing ? textOfGuessed(bytes, equality, reader!) : bytes;
}
