// The columns of a join's rows: the left's, and then the right's others.

import { typeName } from '../../types/data-type.js';
import { columnOf } from '../../types/field.js';
import { type Column, inherited, positionsOf, renamed, type Schema } from '../../types/schema.js';
import type { Joining } from './joining.js';

/** A right row without a match needs a place for each key, also if the left has no such column. */
export function leftColumnsOf(
  left: Schema,
  { left: { keys }, right, keepsRight }: Joining,
): [Column[], keyPositions: number[]] {
  const columns = [...left.columns];
  const addsKeys = keepsRight || columns.length === 0;
  const positions = keys.map((key, i) => {
    const own = columnOf(left, key);
    if (key.ref.kind === 'computed' || (!own && !addsKeys)) return -1;
    if (!own)
      return columns[columns.push({ ...renamed(key.column, key.name), position: positionsOf(columns) }) - 1]
        .position;
    const isAlike = typeName(own.type) === typeName(right.keys[i].column.type) && !own.type.native;
    if (keepsRight && !isAlike && own.origin === 'stored') columns[columns.indexOf(own)] = inherited(own);
    return own.position;
  });
  return [columns, positions];
}

/** Those that are not keys, with `_right` added to a name that the left has. */
export function rightColumnsOf(right: Schema, { on }: Joining, left: Column[]): Column[] {
  const keys = on.map(([, key]) => columnOf(right, key));
  const used = new Set(left.map(({ bytes }) => bytes));
  const taken = new Set([...used, ...right.columns.map(({ bytes }) => bytes)]);
  return right.columns
    .filter((column) => !keys.includes(column))
    .map((column) => {
      let suffix = '';
      if (used.has(column.bytes) && column.name !== '')
        while (taken.has(column.bytes + suffix)) suffix += '_right';
      const bytes = column.bytes + suffix;
      taken.add(bytes);
      used.add(bytes);
      return { ...column, name: column.name + suffix, bytes };
    });
}

export function joinedSchema(left: Schema, right: Schema, columns: Column[]): Schema {
  return {
    columns,
    headerless: left.headerless ?? (left.open ? false : right.headerless),
    open: left.open ?? right.open,
  };
}
