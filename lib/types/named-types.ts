// The `types` option: `zip:text,qty:int32,price:decimal(12,2),*:text`.

import { message, option, optionError, show } from '../base/errors.js';
import { listSpecs, type Specs, splitAt, unescapeName } from '../keys/key-spec.js';
import { castTo, type DataType, parseType, TYPE_NAMES } from './data-type.js';
import { columnsNamed, findColumn } from './names.js';
import { type Column, columnNamed, type MemberTraits, type Schema } from './schema.js';

/** Stands for all columns that are not named. */
const OTHERS = '*';

export type NamedType = [name: string, type: DataType];

/** An empty list names none. */
export function parseTypes(specs: Specs = []): NamedType[] {
  if (Array.isArray(specs) && specs.length === 0) return [];
  // The comma in decimal(12,2) divides no specs.
  const joined = listSpecs('types', specs)
    .join()
    .replace(/(\( *\d+ *),(?= *\d+ *\))/g, '$1\\,');
  return splitAt(',', joined).map((spec) => {
    const parts = splitAt(':', spec);
    const type = parseType(unescapeName(parts.pop()!));
    if (type && parts.length > 0) return [unescapeName(parts.join(':')), type];
    throw optionError(
      message`${option('types')} takes NAME:TYPE with one of ${TYPE_NAMES.join(', ')}, but has ${show(unescapeName(spec))}`,
    );
  });
}

export function withType(column: Column, type: DataType): Column {
  return { ...column, type, origin: 'named', parsing: { cast: castTo(type) } };
}

/** The names that match no column of a closed schema. */
export function unmatchedNames(schema: Schema, types: NamedType[]): string[] {
  const names = schema.columns.map(({ name }) => name);
  if (schema.open || names.length === 0) return [];
  return types.flatMap(([name]) => (name === OTHERS || columnsNamed(names, name).length > 0 ? [] : name));
}

/** An open schema gains a column for each name. A closed one passes over those that it lacks. */
export function withNamedTypes(schema: Schema, types: NamedType[]): Schema {
  if (types.length === 0) return schema;
  const others = types.findLast(([name]) => name === OTHERS)?.[1];
  const columns = schema.columns.map((column) => (others ? withType(column, others) : column));
  const names = columns.map(({ name }) => name);
  for (const [name, type] of types.filter(([name]) => name !== OTHERS)) {
    if (schema.open && !names.includes(name))
      columns.push({ ...columnNamed(name, names.push(name) - 1), ...schema.open });
    if (columnsNamed(names, name).length === 0) continue;
    const index = findColumn(names, name, { ...schema.place });
    columns[index] = withType(columns[index], type);
  }
  const open =
    schema.open && others
      ? { ...schema.open, ...traitsOf(withType(columnNamed('', 0), others)) }
      : schema.open;
  return { ...schema, columns, open };
}

function traitsOf({ type, origin, parsing }: Column): MemberTraits {
  return { type, origin, parsing };
}
