// Values as text, in which equal values of any two formats are the same.

import { inspect } from 'node:util';
import { fromLatin1, type Latin1, toLatin1 } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import type { CellReader } from '../kernel/frames.js';
import type { Notation } from '../kernel/notation.js';
import { Cast, CellKind, DecimalMark, Likeness, Look, MAX_SHORT_NUMBER } from '../kernel/protocol.js';
import { cellOfValue, isJsValue } from './cells.js';
import { hasLook, type Parsing, takesNullWords } from './guess.js';
import { isJson } from './json.js';
import { readJsValue } from './kept.js';
import { digitsOf, fitsDouble } from './numbers.js';
import type { ValueReader } from './single-value.js';
import { type Value, valueIn, valueOfJson } from './tree.js';

/** What makes two values of a column equal. */
export interface Equality {
  /** Text that spells an object or an array is that value, since CSV can hold one in no other way. */
  readsJson?: boolean;
  /**
   * Numbers are equal by value, also within nested values, where a null member is then as good as none. Text that spells
   * a number which a double would round is that number, since a workbook can hold one in no other way.
   */
  numbers?: 'exact' | 'double';
  /** Text that is a date is equal by its instant. */
  dates?: boolean;
  /** Set if text is equal by what its guessed type makes of it. */
  parsing?: Parsing | undefined;
  notation?: Notation | undefined;
}

const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

function isLongNumber(text: Latin1): boolean {
  return text.length > MAX_SHORT_NUMBER && PLAIN_NUMBER.test(text) && !fitsDouble(text);
}

function isGuessed(parsing: Parsing | undefined): parsing is Parsing {
  return !!parsing && parsing.cast < Cast.String && takesNullWords(parsing);
}

/** Says for which cells the kernel gives the text that `textOfCell` would. */
export function likenessOf({ numbers, dates, parsing, notation }: Equality): Likeness {
  if (dates) return Likeness.None;
  if (!isGuessed(parsing)) return numbers ? Likeness.Numbers : Likeness.Text;
  if (!numbers || parsing.cast !== Cast.GuessedNumber) return Likeness.None;
  return notation?.decimalMark === DecimalMark.Point ? Likeness.DecimalText : Likeness.WholeText;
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
  if (isGuessed(parsing) && (text.trim() === '' || hasLook(reader.traitsOf(text, notation), Look.NullWord)))
    return '';
  if (dates) return reader.instantOf(text, notation)?.toString().concat(' ns') ?? bytes;
  if (parsing?.cast === Cast.GuessedBoolean) return bytes.trim().toLowerCase();
  const number =
    numbers && parsing?.cast === Cast.GuessedNumber ? reader.numberOf(text, notation) : undefined;
  return number === undefined ? bytes : (normalNumber(number, numbers) ?? bytes);
}

/** It is empty if the cell has no value. An equality with `dates` or `parsing` needs a reader. */
export function textOfCell(cell: CellReader, equality: Equality = {}, reader?: ValueReader): Latin1 {
  const { readsJson, numbers, dates, parsing } = equality;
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
  if (numbers && isLongNumber(bytes)) return normalNumber(bytes, numbers)!;
  return dates || parsing ? textOfGuessed(bytes, equality, reader!) : bytes;
}
