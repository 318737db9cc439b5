// A row for each element of an array.

import type { Wait } from '../base/async.js';
import { type Latin1, toLatin1 } from '../base/bytes.js';
import { optionError, show } from '../base/errors.js';
import { memberOf, setMember, valueAt } from '../keys/paths.js';
import { ANY } from '../types/data-type.js';
import { resolve } from '../types/field.js';
import { parseJson } from '../types/json.js';
import { keepJson, keptTreeOf } from '../types/kept.js';
import { ExpectedMembers } from '../types/members.js';
import type { Column, Schema } from '../types/schema.js';
import { type Value, valueOfJson } from '../types/tree.js';
import { type BoundRowOperator, inTurn, type RowOperator } from './operator.js';

const NULL: Value = valueOfJson('null');

/** The name of the member at each level of a path, as `valueAt` follows it. */
function stepsTo(holder: unknown, path: string): string[] | undefined {
  if (valueAt(holder, path) === undefined) return undefined;
  if (memberOf(holder as object, path) !== undefined) return [path];
  for (let dot = path.length; ;) {
    const name = path.slice(0, (dot = path.lastIndexOf('.', dot - 1)));
    const rest = stepsTo(memberOf(holder as object, name), path.slice(dot + 1));
    if (rest) return [name, ...rest];
  }
}

/** A copy with another value at the steps' end. */
function replaced(holder: unknown, [name, ...rest]: string[], value: unknown): unknown {
  if (name === undefined) return value;
  const copy = Array.isArray(holder) ? [...(holder as unknown[])] : { ...(holder as object) };
  setMember(copy, name, replaced(memberOf(holder as object, name), rest, value));
  return copy;
}

function indexIn({ names }: Value, name: string): number {
  return names ? names.lastIndexOf(toLatin1(name)) : Number(name);
}

/** As `replaced`, for JSON. */
function replacedJson(holder: Value, [name, ...rest]: string[], value: Value): Latin1 {
  if (name === undefined) return value.source ?? value.bytes;
  const { names, items } = holder;
  const index = indexIn(holder, name);
  const texts = items!.map((item, i) =>
    i === index ? replacedJson(item, rest, value) : (item.source ?? item.bytes),
  );
  return names
    ? `{${texts.map((text, i) => `${JSON.stringify(names[i])}:${text}`).join()}}`
    : `[${texts.join()}]`;
}

/** CSV and workbooks hold an array as its JSON, and so does any file that was made of those. */
function arrayInText(text: string): unknown[] | undefined {
  try {
    return /^\s*\[/.test(text) ? (parseJson(text) as unknown[]) : undefined;
  } catch {
    // It is text like any other.
    return undefined;
  }
}

function exploded(column: Column, isWhole: boolean): Column {
  if (isWhole && column.type.kind === 'list') return { ...column, type: column.type.item };
  return isWhole && column.type.kind !== 'text' ? column : { ...column, type: ANY, parsing: undefined };
}

function bind(given: string, schema: Schema): BoundRowOperator {
  const { ref } = resolve(schema, given);
  const holder = ref.kind === 'column' ? schema.columns[ref.index] : undefined;
  const path = ref.kind === 'column' ? [holder!.name, ref.path ?? []].flat().join('.') : given;
  const columns = schema.columns.map((column) =>
    column.name === path || path.startsWith(`${column.name}.`)
      ? exploded(column, column.name === path)
      : column,
  );
  const expected = new ExpectedMembers(schema.open ? [path] : []);
  return {
    schema: { ...schema, columns },
    apply(row, context, put) {
      expected.note(row);
      const steps = stepsTo(row, path) ?? (path.includes('.') ? undefined : [path]);
      const value = valueAt(row, path);
      if (value !== undefined) expected.unseen.clear();
      const inText = typeof value === 'string' ? arrayInText(value) : undefined;
      const array = inText ?? (value === undefined ? [] : value);
      if (!steps || !Array.isArray(array)) return put(row, context);

      const [name, ...rest] = steps;
      const tree = inText
        ? valueOfJson(toLatin1(value as string))
        : keptTreeOf(context.kept, name, memberOf(row, name));
      const items =
        tree && (inText ? tree : rest.reduce((at, step) => at.items![indexIn(at, step)], tree)).items;
      function putElement(i: number): Wait {
        const copy = replaced(row, steps!, (array as unknown[])[i] ?? null) as object;
        if (!items || (inText && rest.length > 0)) return put(copy, context);
        const own = keepJson(
          name,
          memberOf(copy, name),
          valueOfJson(replacedJson(tree, rest, items[i] ?? NULL)),
        );
        const all = context.kept ?? [];
        const index = all.findIndex((cell) => cell.name === name);
        return put(copy, { ...context, kept: index < 0 ? [...all, own] : all.with(index, own) });
      }
      return inTurn(Math.max(1, array.length), putElement);
    },
    finish: expected.finish,
  };
}

/** A value that is no array stays as it is. */
export function explode(path: string): RowOperator {
  if (typeof path !== 'string' || path === '')
    throw optionError(`explode takes the name or the path of an array, but got ${show(path)}`);
  return {
    takes: 'objects',
    words: ['explode', path],
    bind: (schema) => bind(path, schema),
  };
}
