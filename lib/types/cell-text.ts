// Values as text, in which equal values of any two formats are the same.

import { inspect } from 'node:util';
import { type Latin1, toLatin1 } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import type { CellReader } from '../kernel/frames.js';
import { CellKind } from '../kernel/protocol.js';
import { cellOfValue, isJsValue } from './cells.js';
import { isJson } from './json.js';
import { readJsValue } from './kept.js';
import { digitsOf } from './numbers.js';
import { parseTimestamp } from './time.js';
import { type Value, valueIn, valueOfJson } from './tree.js';

/** What makes two values of a column equal. */
export interface Equality {
  /** Text that spells an object or an array is that value, since CSV can hold one in no other way. */
  readsJson?: boolean;
  /** Numbers are equal by value, also within nested values, where a null member is then as good as none. */
  numbers?: 'exact' | 'double';
  /** Text is a number too, with this decimal mark. */
  mark?: '.' | ',';
  /** Text in ISO 8601 is equal by its instant. */
  dates?: boolean;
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

/** It is empty if the cell has no value. */
export function textOfCell(cell: CellReader, equality: Equality = {}): Latin1 {
  const { readsJson, numbers, mark, dates } = equality;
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
  if (dates) return parseTimestamp(bytes)?.toString().concat(' ns') ?? bytes;
  return (mark && normalNumber(bytes.trim().replace(mark, '.'), numbers)) ?? bytes;
}
