// Nested objects as columns, which are named by their paths.

import { toLatin1 } from '../base/bytes.js';
import { inputError, show } from '../base/errors.js';
import { placeIn } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import { memberOf, setMember } from '../keys/paths.js';
import type { DataType } from '../types/data-type.js';
import { keepJson, type KeptCell, keptTreeOf, namesOf } from '../types/kept.js';
import { type Column, inOrder, renamed, type Schema } from '../types/schema.js';
import type { Value } from '../types/tree.js';
import type { BoundRowOperator, RowOperator } from './operator.js';

/** An object without members stays a value, or it would leave no trace. */
function hasMembers(value: unknown): value is object {
  if (typeof value !== 'object' || value === null || Symbol.iterator in value || 'toJSON' in value)
    return false;
  return Object.keys(value).length > 0;
}

function leavesOf(column: Column): Column[] {
  const { type, name } = column;
  if (type.kind !== 'struct') return [column];
  return type.members.flatMap(([member, own]) =>
    leavesOf({ ...renamed(column, `${name}.${member}`), type: own }),
  );
}

/** Whether only its values show what members it has. */
function isOpen({ kind }: DataType): boolean {
  return kind === 'json' || kind === 'map';
}

function bind(schema: Schema): BoundRowOperator | undefined {
  const leaves = schema.columns.flatMap(leavesOf);
  const isFixed = !schema.open && !leaves.some(({ type }) => isOpen(type));
  if (isFixed && !schema.columns.some(({ type }) => type.kind === 'struct')) return undefined;
  const columns = inOrder(leaves.filter(({ type }) => type.kind !== 'map'));

  /** A struct that is null has a null for each of its members. */
  const nullsOf = (path: string): string[] =>
    leaves.flatMap(({ name }) => (name.startsWith(`${path}.`) ? name : []));
  const paths = new Set(leaves.map(({ name }) => name));

  function flat(row: object, context: RowContext): [object, KeptCell[]] {
    const copy = {};
    const kept: KeptCell[] = [];
    function add(path: string, value: unknown, tree: Value | undefined): void {
      if (hasMembers(value)) {
        const items = tree?.names && new Map(tree.names.map((name, i) => [name, tree.items![i]]));
        for (const name of Object.keys(value))
          add(`${path}.${name}`, memberOf(value, name), items?.get(toLatin1(name)));
        return;
      }
      if (Object.hasOwn(copy, path))
        throw inputError(`two members would be named ${show(path)}`, {
          ...placeIn(context),
          advice: 'rename the one whose own name has the dot first',
        });
      const within = value === null && !paths.has(path) ? nullsOf(path) : [];
      for (const name of within.length > 0 ? within : [path]) setMember(copy, name, value);
      if (tree) kept.push(keepJson(path, value, tree));
    }
    for (const name of namesOf(row, context.kept)) {
      const value = memberOf(row, name);
      const isNested = hasMembers(value);
      add(name, value, isNested ? keptTreeOf(context.kept, name, value) : undefined);
      if (!isNested && context.kept) kept.push(...context.kept.filter((cell) => cell.name === name));
    }
    return [copy, kept];
  }

  return {
    schema: { ...schema, columns, open: schema.open ?? (isFixed ? undefined : { origin: 'stored' }) },
    apply(row, context, put) {
      const [copy, kept] = flat(row, context);
      return put(copy, context.kept ? { ...context, kept } : context);
    },
  };
}

/** Arrays stay values. */
export const flatten: RowOperator = { takes: 'objects', words: ['flatten'], bind };
