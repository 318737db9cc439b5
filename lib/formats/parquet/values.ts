// Values of any depth. In a cell, a list, a map or a struct is JSON whose numbers keep their digits.

import { ByteWriter, decodeLatin1, fromLatin1, type Latin1, toLatin1 } from '../../base/bytes.js';
import type { Declared } from '../../engine/rows.js';
import type { Cell, CellReader } from '../../kernel/frames.js';
import { CellKind, KeyType } from '../../kernel/protocol.js';
import { holderOf } from '../../keys/key-spec.js';
import { JSON_TOKEN, unquoted } from '../cells/text.js';
import { parseJson } from '../json/values.js';
import { scalarOf } from './scalars.js';
import { annotationOf, type Field, safeName, scalarsOf } from './schema.js';

/** A cell, with the items of an array or the members of an object. Only those have their JSON as `bytes`. */
export interface Value extends Cell {
  items?: Value[];
  names?: Latin1[];
  /** For a missing one: whether a column of JSON had it as its value. */
  isJsonNull?: boolean;
}

const WORD_KINDS: Record<string, CellKind> = {
  true: CellKind.Boolean,
  false: CellKind.Boolean,
};

/** The JSON must be valid. */
function valueOfJson(json: Latin1): Value {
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
    } else if (lead === '"') value = { kind: CellKind.Text, bytes: unquoted(token) };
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

export function isJsonText(field: Field): boolean {
  return field.kind === 'scalar' && annotationOf(field.type)?.type === 'JSON';
}

/** A group as the reader gives it, with `safeName`s. */
type Group = Record<string, unknown>;
const [FIRST, SECOND] = [0, 1].map(safeName);

const spelled = new ByteWriter();

function present(field: Field, marksJsonNulls: boolean): (stored: never) => Latin1 {
  const within = (child: Field): ((stored: unknown) => Latin1) => jsonSpeller(child, marksJsonNulls);
  if (field.kind === 'scalar') {
    const { spell, kind } = scalarOf(field.type);
    return (stored) => {
      spelled.length = 0;
      const isText = (spell(stored, spelled) ?? kind) === CellKind.Text;
      const text = decodeLatin1(spelled.bytes, 0, spelled.length);
      return isText ? JSON.stringify(text) : marksJsonNulls && text === 'null' ? '\nnull' : text;
    };
  }
  if (field.kind === 'list') {
    const item = within(field.item);
    if (field.layout === 'bare') return (items: unknown[]) => `[${items.map(item).join()}]`;
    const entry = field.layout ? item : (group: unknown): Latin1 => item((group as Group)[FIRST]);
    return (group: Group) => `[${(group[FIRST] as unknown[]).map(entry).join()}]`;
  }
  if (field.kind === 'map') {
    const [key, value] = [field.key, field.value].map(within);
    const quoted = (json: Latin1): Latin1 => (json[0] === '"' ? json : JSON.stringify(json));
    const entry = (pair: Group): Latin1 => `${quoted(key(pair[FIRST]))}:${value(pair[SECOND])}`;
    return (group: Group) => `{${(group[FIRST] as Group[]).map(entry).join()}}`;
  }
  const members = field.members.map((member, i) => {
    const [label, name, spell] = [`${JSON.stringify(toLatin1(member.name))}:`, safeName(i), within(member)];
    return (group: Group) => label + spell(group[name]);
  });
  return (group: Group) => `{${members.map((member) => member(group)).join()}}`;
}

/** Spells what the reader has assembled. */
export function jsonSpeller(field: Field, marksJsonNulls: boolean): (stored: unknown) => Latin1 {
  const spell = present(field, marksJsonNulls);
  return (stored) => (stored === null ? 'null' : spell(stored as never));
}

/** A value that a type cannot hold. */
export class Misfit extends Error {}

function misfit(): never {
  throw new Misfit();
}

function scalarParser(field: Field & { kind: 'scalar' }): (value: Value) => unknown {
  const { kind, parse, alsoTakes } = scalarOf(field.type);
  if (isJsonText(field))
    return ({ kind, bytes }) => parse(kind === CellKind.Text ? JSON.stringify(bytes) : bytes) ?? misfit();
  return (value) =>
    value.kind === kind || field.takesAnyKind || alsoTakes?.(value)
      ? (parse(value.bytes) ?? misfit())
      : misfit();
}

function presentParser(field: Field): (value: Value) => unknown {
  if (field.kind === 'scalar') return scalarParser(field);
  if (field.kind === 'list') {
    const item = parserOf(field.item);
    return ({ items, names }) => (items && !names ? items.map(item) : misfit());
  }
  if (field.kind === 'map') {
    const [key, value] = [field.key, field.value].map(parserOf);
    const isText = field.key.kind === 'scalar' && scalarOf(field.key.type).kind === CellKind.Text;
    const keyOf = (bytes: Latin1): Value =>
      isText ? { kind: CellKind.Text, bytes } : (valueOfJson(bytes) ?? misfit());
    return ({ items, names }) =>
      names?.map((name, i) => ({ key: key(keyOf(name)), value: value(items![i]) })) ?? misfit();
  }
  const parsers = field.members.map(parserOf);
  const safeNames = field.members.map((_, i) => safeName(i));
  const numbers = new Map(field.members.map(({ name }, i) => [toLatin1(name), i]));
  return ({ items, names = misfit() }) => {
    const members: (Value | undefined)[] = [];
    names.forEach((name, i) => (members[numbers.get(name) ?? misfit()] = items![i]));
    const group: Group = {};
    parsers.forEach((parse, i) => (group[safeNames[i]] = parse(members[i])));
    return group;
  };
}

/** Gives values as the writer takes them, and throws a `Misfit` for any that the field cannot hold whole. */
export function parserOf(field: Field): (value: Value | undefined) => unknown {
  const parse = presentParser(field);
  return (value) => {
    if (value && (value.kind !== CellKind.Missing || (value.isJsonNull && isJsonText(field))))
      return parse(value);
    return field.isRequired ? misfit() : null;
  };
}

/** The writer finds equal bytes much faster if they are the same object. */
const MAX_SHARED_VALUES = 1024;

/** As `parserOf`, for the cells of a column. */
export function cellParser(field: Field): (cell: CellReader | undefined) => unknown {
  const parse = parserOf(field);
  if (field.kind !== 'scalar') return (cell) => parse(cell && valueIn(cell));
  // A file's own JSON stays as it is, even if that is null.
  if (isJsonText(field)) return (cell) => parse(cell && (field.takesAnyKind ? valueIn(cell) : cell.cell()));
  const { kind, parsePlain } = scalarOf(field.type);
  const anew = (cell: CellReader | undefined): unknown =>
    (cell?.cellKind === kind ? parsePlain?.(cell) : undefined) ?? parse(cell && valueIn(cell));
  if (field.type.type !== 'BYTE_ARRAY') return anew;
  const shared = new Map<Latin1, unknown>();
  return (cell) => {
    if (cell?.cellKind !== kind || shared.size === MAX_SHARED_VALUES) return anew(cell);
    const text = cell.cellBytes();
    return shared.get(text) ?? shared.set(text, anew(cell)).get(text);
  };
}

function decoderOf(field: Field): (value: Value) => unknown {
  const decode = field.kind === 'scalar' ? scalarOf(field.type).decode : undefined;
  const within = new Map<string | undefined, (value: Value) => unknown>();
  if (field.kind === 'struct') for (const member of field.members) within.set(member.name, decoderOf(member));
  else if (field.kind !== 'scalar')
    within.set(undefined, decoderOf(field.kind === 'list' ? field.item : field.value));
  const member = (value: Value, name?: string): unknown =>
    (within.get(name) ?? within.get(undefined))!(value);
  return ({ kind, bytes, items, names }) => {
    if (decode && kind !== CellKind.Missing) return decode(bytes);
    if (!items || field.kind === 'scalar')
      return kind === CellKind.Text ? fromLatin1(bytes) : parseJson(fromLatin1(bytes));
    if (!names) return items.map((item) => member(item));
    return Object.fromEntries(names.map(fromLatin1).map((name, i) => [name, member(items[i], name)]));
  };
}

/** The field at a path within another. Anything may lie within JSON. */
export function fieldAt(field: Field, path: string): Field | undefined {
  if (field.kind === 'scalar') return isJsonText(field) ? field : undefined;
  if (field.kind === 'struct') {
    const names = field.members.map(({ name }) => name);
    const [number, rest] = names.includes(path) ? [names.indexOf(path)] : (holderOf(names, path) ?? []);
    return rest === undefined ? field.members[number!] : fieldAt(field.members[number!], rest);
  }
  const [, key, rest] = /^([^.]*)(?:\.(.*))?$/s.exec(path)!;
  if (field.kind === 'map') return (rest !== undefined && fieldAt(field.value, rest)) || field.value;
  if (!/^\d+$/.test(key)) return undefined;
  return rest === undefined ? field.item : fieldAt(field.item, rest);
}

export function declaredAs(field: Field): Declared {
  const decode = scalarsOf(field).some((type) => scalarOf(type).decode) ? decoderOf(field) : undefined;
  return {
    keyType: field.kind === 'scalar' ? scalarOf(field.type).keyType : KeyType.Auto,
    decode: decode && ((cell) => decode(valueIn(cell))),
    member(path) {
      const found = fieldAt(field, path);
      return found && !isJsonText(found) ? declaredAs(found) : undefined;
    },
    stored: field,
  };
}
