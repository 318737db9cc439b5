// Picks, orders and renames columns. It reads no row, and only changes what is asked of a source or given to a sink.

import { optionError } from '../base/errors.js';
import {
  type RowSink,
  type RowSource,
  type Scan,
  scannedBy,
  type ScanRequest,
  type WrittenSchema,
} from '../engine/rows.js';
import { Payload } from '../kernel/protocol.js';
import { allFields, columnOf, type Field, resolve, shown } from '../types/field.js';
import { checkDistinct, findColumn, findColumns, isPattern, type Selected } from '../types/names.js';
import { inOrder, renamed, type Schema } from '../types/schema.js';

/** The fields of the input that become the columns of `schema`. */
export interface Projection {
  /** Without patterns. */
  selected: Selected[];
  fields: Field[];
  schema: Schema;
}

/** A pattern stands for the columns that match it, less those that are named or have matched before. */
export function projectionOf(input: Schema, given: Selected[]): Projection {
  const names = input.columns.map(({ name }) => name);
  const isExpanded = ({ field, alias = field }: Selected): boolean =>
    isPattern(field) && alias === field && !input.open && names.length > 0;
  const named = given.map((each) => (isExpanded(each) ? undefined : resolve(input, each.field)));
  const taken = new Set(named.map((field) => field?.column));
  const all = allFields(input);
  const picked = given.flatMap((each, i): [Selected, Field][] => {
    if (named[i]) return [[each, named[i]]];
    return findColumns(names, each.field, { ...input.place })
      .map((index) => all[index])
      .filter(({ column }) => !taken.has(column) && taken.add(column))
      .map((field) => [{ field: field.name }, field]);
  });
  return projected(input, picked);
}

/** All columns of a closed schema, less those that `changes` has no new name for. */
export function projectionAfter(input: Schema, changes: Map<string, string | undefined>): Projection {
  const names = input.columns.map(({ name }) => name);
  const place = { ...input.place };
  const aliases = new Map(
    [...changes].flatMap(([old, name]) =>
      (name === undefined ? findColumns(names, old, place) : [findColumn(names, old, place)]).map(
        (i) => [i, name] as const,
      ),
    ),
  );
  const picked = allFields(input).flatMap((field, i): [Selected, Field][] =>
    aliases.has(i) && aliases.get(i) === undefined
      ? []
      : [[{ field: field.name, alias: aliases.get(i) }, field]],
  );
  if (picked.length === 0) throw optionError('drop would leave no columns');
  return projected(input, picked);
}

function projected(input: Schema, picked: [Selected, Field][]): Projection {
  const [selected, resolved] = [picked.map(([each]) => each), picked.map(([, field]) => field)];
  const kept = new Set(selected.flatMap(({ field, alias }) => (alias === undefined ? field : [])));
  checkDistinct([...kept, ...selected.flatMap(({ alias }) => alias ?? [])], 'drop the old one first');
  const fields = resolved.map(shown);
  // An empty input has no columns to find, and no rows.
  if (input.columns.length === 0 && !input.open) return { selected, fields, schema: input };
  const columns = inOrder(
    selected.map(({ alias }, i) =>
      alias === undefined ? fields[i].column : { ...renamed(fields[i].column, alias), isAlias: true },
    ),
  );
  const headerless = input.headerless && selected.every(({ field, alias = field }) => alias === field);
  // Each field shares its column with the output, since a scan of objects notes there the type that it finds.
  return {
    selected,
    fields: fields.map((field, i) => ({ ...field, column: columns[i] })),
    schema: { columns, headerless },
  };
}

export function project(source: RowSource, projection: Projection): RowSource {
  const { fields: picked, schema } = projection;

  function inSource(field: Field): Field {
    if (field.ref.kind !== 'column') return field;
    const { name, ref } = picked[field.ref.index];
    const { path } = field.ref;
    if (path === undefined) return { ...field, name, ref };
    const within =
      ref.kind === 'column' ? { ...ref, path: ref.path === undefined ? path : `${ref.path}.${path}` } : ref;
    return { ...field, name: `${name}.${path}`, ref: within };
  }

  function scan(request: ScanRequest): Promise<Scan> {
    const { keys, fields = [], payload } = request;
    const row = payload === Payload.None ? [] : picked;
    return source.scan({
      ...request,
      keys: keys?.map(inSource),
      fields: [...fields.map(inSource), ...row],
      payload: Payload.None,
    });
  }
  return {
    ...scannedBy(source, scan),
    schema,
    keepsRecords: false,
    namesCells: false,
    objectReader: undefined,
  };
}

/**
 * A sink that takes the input's rows, so that an operator can write straight to it. Rows that the operator makes must
 * have each field as a whole column.
 */
export function projecting(sink: RowSink, { fields, schema }: Projection): RowSink {
  const { form } = sink;
  function picked(made: WrittenSchema): WrittenSchema {
    const columns = schema.columns.map(({ name, bytes, ordinal }, i) => ({
      ...columnOf(made, fields[i])!,
      name,
      bytes,
      ordinal,
    }));
    return { ...schema, columns, isUnplaced: made.isUnplaced, place: made.place };
  }
  const written = (given: WrittenSchema): WrittenSchema => (given === schema ? schema : picked(given));
  return {
    form: { ...form, payload: Payload.Cells },
    formFor: () => [{ ...form, payload: Payload.None, fields: [...(form.fields ?? []), ...fields] }, schema],
    preview: sink.preview && ((given, skipped) => sink.preview!(written(given), skipped)),
    open: (given) => sink.open(written(given!)),
  };
}
