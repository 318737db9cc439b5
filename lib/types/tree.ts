// Nested values as trees of cells. In a cell, a list, a map or a struct is JSON whose numbers keep their digits.

import { fromLatin1, type Latin1 } from '../base/bytes.js';
import { type Cell, type CellReader, FrameWriter } from '../kernel/frames.js';
import { CellKind, MAX_SHORT_NUMBER } from '../kernel/protocol.js';
import { isJsValue, valueOfCell, writeText } from './cells.js';
import { ANY, type DataType, isTemporal, typeAt } from './data-type.js';
import { parseJson } from './json.js';
import { fitsDouble, NOT_FINITE } from './numbers.js';
import { type Column, isNamed } from './schema.js';

/** Commas and colons tell nothing that the order of these does not. */
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g;
const ESCAPES = /(?:\\u....|\\.)+/g;

/** A cell, with the items of an array or the members of an object. Only those have their JSON as `bytes`. */
export interface Value extends Cell {
  items?: Value[];
  names?: Latin1[];
  /** For a string: its JSON. */
  source?: Latin1;
  /** For a missing one: whether a column of JSON had it as its value. */
  isJsonNull?: boolean;
}

const WORD_KINDS: Record<string, CellKind> = {
  true: CellKind.Boolean,
  false: CellKind.Boolean,
};

/** The text of a JSON string. */
export function unquoted(string: Latin1): Latin1 {
  if (!string.includes('\\')) return string.slice(1, -1);
  return string.slice(1, -1).replace(ESCAPES, (escapes) => {
    const out = new FrameWriter();
    writeText(JSON.parse(`"${escapes}"`) as string, out);
    return out.written().toString('latin1');
  });
}

/** The JSON must be valid. */
export function valueOfJson(json: Latin1): Value {
  const open: (Value & { start: number })[] = [];
  let value!: Value;
  JSON_TOKEN.lastIndex = 0;
  for (let match; (match = JSON_TOKEN.exec(json));) {
    const { 0: token, index: start } = match;
    const lead = token[0];
    if (lead === '[' || lead === '{') {
      open.push({
        kind: CellKind.Compound,
        bytes: '',
        items: [],
        names: lead === '{' ? [] : undefined,
        start,
      });
      continue;
    }
    if (lead === ']' || lead === '}') {
      const closed = (value = open.pop()!);
      closed.bytes = json.slice(closed.start, start + 1);
    } else if (lead === '"') value = { kind: CellKind.Text, bytes: unquoted(token), source: token };
    else if (token === 'null')
      value = { kind: CellKind.Missing, bytes: token, isJsonNull: json[start - 1] === '\n' };
    else
      value = { kind: lead > '9' ? (WORD_KINDS[token] ?? CellKind.Number) : CellKind.Number, bytes: token };
    const { items, names } = open.at(-1) ?? {};
    if (names && names.length === items!.length) names.push(value.bytes);
    else items?.push(value);
  }
  return value;
}

export function valueIn(cell: CellReader): Value {
  return cell.cellKind === CellKind.Compound && cell.cellEnd > cell.cellStart
    ? valueOfJson(cell.cellBytes())
    : cell.cell();
}

/** As `valueAt`. */
export function memberAt({ items, names }: Value, path: Latin1): Value | undefined {
  const member = (name: Latin1): Value | undefined =>
    items?.[names ? names.lastIndexOf(name) : /^\d+$/.test(name) ? Number(name) : -1];
  let found = member(path);
  for (let dot = path.length; !found && dot > 0 && (dot = path.lastIndexOf('.', dot - 1)) >= 0;) {
    const holder = member(path.slice(0, dot));
    found = holder && memberAt(holder, path.slice(dot + 1));
  }
  return found;
}

/** Whether a double would round some numbers of the type, or JSON has no number for them. */
function needsDecoder(type: DataType): boolean {
  if (type.kind === 'decimal') return type.precision > MAX_SHORT_NUMBER && type.scale > 0;
  if (type.kind === 'struct') return type.members.some(([, member]) => needsDecoder(member));
  return 'item' in type ? needsDecoder(type.item) : type.kind === 'float64';
}

function decoded(type: DataType, { kind, bytes, items, names }: Value): unknown {
  if (type.kind === 'float64' && (kind === CellKind.Number || NOT_FINITE.test(bytes))) return Number(bytes);
  if (type.kind === 'decimal' && kind === CellKind.Number && needsDecoder(type) && !fitsDouble(bytes))
    return bytes;
  if (!items) return kind === CellKind.Text ? fromLatin1(bytes) : parseJson(fromLatin1(bytes));
  const within = (name: string, item: Value): unknown => decoded(typeAt(type, name) ?? ANY, item);
  if (!names) return items.map((item) => within('0', item));
  return Object.fromEntries(names.map(fromLatin1).map((name, i) => [name, within(name, items[i])]));
}

/** Gives the JavaScript value of a column's cell that is not empty. A long decimal is a string, and a named date a Date. */
export function decoderOf(column: Column): (cell: CellReader) => unknown {
  const { type } = column;
  if (isNamed(column) && isTemporal(type))
    return (cell) => (cell.cellKind === CellKind.Text ? new Date(cell.cellText()) : valueOfCell(cell));
  if (!needsDecoder(type)) return valueOfCell;
  return (cell) => (isJsValue(cell) ? valueOfCell(cell) : decoded(type, valueIn(cell)));
}
