// Picks, orders and renames columns. It reads no row, and only changes what its source is asked for.

import {
  columnNamed,
  type RowShape,
  type RowSource,
  type Selected,
  shapeOf,
  type Table,
} from '../engine/rows.js';
import { Payload } from '../kernel/protocol.js';
import { isNamed, type KeySpec, plainField, settleNames } from '../keys/key-spec.js';

export function selectedFields(selected: Selected[]): KeySpec[] {
  return selected.map(({ field }) => ({ ...plainField(field), isShown: true }));
}

/** An empty input has no columns to find. */
export function selectedTable(source: RowShape, selected: Selected[]): Table {
  const { columns, sparse, headerless } = source.table;
  if (columns.length === 0 && !sparse) return { columns };
  return {
    columns: selected.map(({ field, alias }, position) => {
      const column = { ...(source.columnOf(field) ?? columnNamed(field, position)), position };
      return alias === undefined
        ? column
        : { ...column, ...columnNamed(alias, position), ordinal: undefined };
    }),
    headerless: headerless && !selected.some(({ alias }) => alias),
  };
}

/** `find` gives the number of the name among `names`, or throws. */
export function select(
  source: RowSource,
  selected: Selected[],
  find: (names: string[], name: string) => number,
): RowSource {
  const table = selectedTable(source, selected);
  const names = table.columns.map(({ name }) => name);
  /** The column that a path leads into. */
  const holderOf = (name: string): number =>
    names.includes(name) ? -1 : names.findIndex((each) => name.startsWith(`${each}.`));

  function inSource(field: KeySpec): KeySpec {
    const { name, isNumbered } = field;
    if (!isNamed(field) || names.length === 0) return field;
    const holder = isNumbered ? -1 : holderOf(name);
    if (holder >= 0) return { ...field, name: selected[holder].field + name.slice(names[holder].length) };
    const number = isNumbered ? Number(name) - 1 : find(names, name);
    // A selected member that a record lacks is null.
    return {
      ...field,
      name: selected[number].field,
      isNumbered: false,
      isMember: false,
      isOptional: false,
      isShown: field.isShown || field.isMember,
    };
  }

  return {
    ...shapeOf(source),
    ...{ table, keepsRecords: false, itemOf: undefined, isDerived: source.isDerived },
    columnOf: (name) =>
      names.length === 0 || holderOf(name) >= 0 ? undefined : table.columns[find(names, name)],
    scan(request) {
      const { keys, fields = [], payload } = request;
      settleNames([...(keys ?? []), ...fields], (name) => names.includes(name));
      const row = payload === Payload.None ? [] : selectedFields(selected);
      return source.scan({
        ...request,
        keys: keys?.map(inSource),
        fields: [...fields.map(inSource), ...row],
        payload: Payload.None,
      });
    },
  };
}
