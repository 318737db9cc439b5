// Picks, orders and renames columns. It reads no row, and only changes what its source is asked for.

import {
  columnNamed,
  declaredAt,
  type RowShape,
  type RowSource,
  type Selected,
  shapeOf,
  type Table,
} from '../engine/rows.js';
import { Payload } from '../kernel/protocol.js';
import { holderOf, isNamed, type KeySpec, plainField, settleNames } from '../keys/key-spec.js';

export function selectedFields(selected: Selected[]): KeySpec[] {
  return selected.map(({ field }) => ({ ...plainField(field), isShown: true }));
}

/** An empty input has no columns to find. */
export function selectedTable(source: RowShape, selected: Selected[]): Table {
  const { columns, sparse, headerless } = source.table;
  if (columns.length === 0 && !sparse) return { columns };
  return {
    columns: selected.map(({ field, alias }, position) => {
      const column = {
        ...(source.columnOf(field) ?? {
          ...columnNamed(field, position),
          declared: declaredAt(source, plainField(field)),
        }),
        position,
      };
      return alias === undefined
        ? column
        : { ...column, ...columnNamed(alias, position), ordinal: undefined };
    }),
    headerless: headerless && !selected.some(({ alias }) => alias),
  };
}

/** Each column has its name as it was asked for. `find` gives the number of a name among `names`, or throws. */
export function select(
  source: RowSource,
  selected: Selected[],
  find: (names: string[], name: string) => number,
): RowSource {
  const { headerless } = source.table;
  const table = selectedTable(
    source,
    headerless ? selected : selected.map(({ field, alias = field }) => ({ field, alias })),
  );
  const names = table.columns.map(({ name }) => name);
  const pathOf = (name: string): ReturnType<typeof holderOf> =>
    names.includes(name) ? undefined : holderOf(names, name);

  function inSource(field: KeySpec): KeySpec {
    const { name, isNumbered } = field;
    if (!isNamed(field) || names.length === 0) return field;
    const path = isNumbered ? undefined : pathOf(name);
    if (path) return { ...field, name: `${selected[path[0]].field}.${path[1]}` };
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
    columnOf: (name) => (names.length === 0 || pathOf(name) ? undefined : table.columns[find(names, name)]),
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
