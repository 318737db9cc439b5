// Values of any depth, from the reader to cells and from cells to the writer.

import { ByteWriter, decodeLatin1, type Latin1, toLatin1 } from '../../base/bytes.js';
import type { CellReader } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import type { DataType } from '../../types/data-type.js';
import { type Value, valueIn, valueOfJson } from '../../types/tree.js';
import { scalarOf } from './scalars.js';
import { annotationOf, type Field, safeName } from './schema.js';

export function isJsonText(field: Field): boolean {
  return field.kind === 'scalar' && annotationOf(field.type)?.type === 'JSON';
}

/** A group as the reader gives it, with `safeName`s. */
type Group = Record<string, unknown>;
const [FIRST, SECOND] = [0, 1].map(safeName);

const formatted = new ByteWriter();

function present(field: Field, marksJsonNulls: boolean): (stored: never) => Latin1 {
  const within = (child: Field): ((stored: unknown) => Latin1) => jsonFormatter(child, marksJsonNulls);
  if (field.kind === 'scalar') {
    const { format, kind } = scalarOf(field.type);
    return (stored) => {
      formatted.length = 0;
      const isText = (format(stored, formatted) ?? kind) === CellKind.Text;
      const text = decodeLatin1(formatted.bytes, 0, formatted.length);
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
    const [label, name, format] = [`${JSON.stringify(toLatin1(member.name))}:`, safeName(i), within(member)];
    return (group: Group) => label + format(group[name]);
  });
  return (group: Group) => `{${members.map((member) => member(group)).join()}}`;
}

/** Formats what the reader has assembled. */
export function jsonFormatter(field: Field, marksJsonNulls: boolean): (stored: unknown) => Latin1 {
  const format = present(field, marksJsonNulls);
  return (stored) => (stored === null ? 'null' : format(stored as never));
}

/** A value that a type cannot hold. */
export class InvalidValue extends Error {}

function invalid(): never {
  throw new InvalidValue();
}

function scalarParser(field: Field & { kind: 'scalar' }): (value: Value) => unknown {
  const { kind, parse, alsoTakes } = scalarOf(field.type);
  if (isJsonText(field))
    return ({ kind, bytes }) => parse(kind === CellKind.Text ? JSON.stringify(bytes) : bytes) ?? invalid();
  // The user has asked for doubles, so more digits are rounded.
  if (field.takesAnyKind && field.type.type === 'DOUBLE') return ({ bytes }) => Number(bytes);
  return (value) =>
    value.kind === kind || field.takesAnyKind || alsoTakes?.(value)
      ? (parse(value.bytes) ?? invalid())
      : invalid();
}

function presentParser(field: Field): (value: Value) => unknown {
  if (field.kind === 'scalar') return scalarParser(field);
  if (field.kind === 'list') {
    const item = parserOf(field.item);
    return ({ items, names }) => (items && !names ? items.map(item) : invalid());
  }
  if (field.kind === 'map') {
    const [key, value] = [field.key, field.value].map(parserOf);
    const isText = field.key.kind === 'scalar' && scalarOf(field.key.type).kind === CellKind.Text;
    const keyOf = (bytes: Latin1): Value =>
      isText ? { kind: CellKind.Text, bytes } : (valueOfJson(bytes) ?? invalid());
    return ({ items, names }) =>
      names?.map((name, i) => ({ key: key(keyOf(name)), value: value(items![i]) })) ?? invalid();
  }
  const parsers = field.members.map(parserOf);
  const safeNames = field.members.map((_, i) => safeName(i));
  const numbers = new Map(field.members.map(({ name }, i) => [toLatin1(name), i]));
  return ({ items, names = invalid() }) => {
    const members: (Value | undefined)[] = [];
    names.forEach((name, i) => (members[numbers.get(name) ?? invalid()] = items![i]));
    const group: Group = {};
    parsers.forEach((parse, i) => (group[safeNames[i]] = parse(members[i])));
    return group;
  };
}

/** Gives values as the writer takes them, and throws a `InvalidValue` for any that the field cannot hold whole. */
export function parserOf(field: Field): (value: Value | undefined) => unknown {
  const parse = presentParser(field);
  return (value) => {
    if (value && (value.kind !== CellKind.Missing || (value.isJsonNull && isJsonText(field))))
      return parse(value);
    return field.isRequired ? invalid() : null;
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

export function dataTypeOf(native: Field): DataType {
  if (native.kind === 'scalar') return { ...scalarOf(native.type).type, native };
  if (native.kind === 'struct')
    return {
      kind: 'struct',
      members: native.members.map((member) => [member.name, dataTypeOf(member)]),
      native,
    };
  return { kind: native.kind, item: dataTypeOf(native.kind === 'list' ? native.item : native.value), native };
}
