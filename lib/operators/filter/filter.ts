// Shows each row to JavaScript, which keeps or drops it, and may compute fields and columns of it.

import type { CellBatch } from '../../cells/batch.js';
import { withMembers } from '../../cells/object-reader.js';
import { type CellOptions, type CellRequest, cellSource } from '../../cells/source.js';
import { MAX_STREAMED } from '../../engine/budget.js';
import {
  type Batches,
  derivedFrom,
  mapInputs,
  type ObjectReader,
  type RowSource,
} from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { Payload } from '../../kernel/protocol.js';
import { holderOf } from '../../keys/paths.js';
import { type Field, fieldOf, isHidden } from '../../types/field.js';
import { type Column, inOrder, type Schema } from '../../types/schema.js';
import { Filtering, type RowFilter } from './batches.js';
import { type CopyPlan, type FieldSource, writtenField } from './copier.js';

/** The assigned columns have the first positions, since an open schema does not yet know its last. */
export function withAssigned(input: Schema, assigned: Column[]): Schema {
  if (assigned.length === 0) return input;
  const own = inOrder(assigned);
  const byName = new Map(own.map((column) => [column.name, column]));
  let columns: Column[] = [];
  let width = -1;
  return {
    ...{ headerless: input.headerless, open: input.open, place: input.place },
    get columns() {
      if (width === input.columns.length) return columns;
      width = input.columns.length;
      const shifted = input.columns.map(
        (column) => byName.get(column.name) ?? { ...column, position: own.length + column.position },
      );
      return (columns = [...shifted, ...own.filter((column) => !shifted.includes(column))]);
    },
  };
}

/** For a field that the filter computes. */
function computedSource(filter: RowFilter, schema: Schema, field: Field): FieldSource | undefined {
  const { ref } = field;
  if (ref.kind === 'computed')
    return filter.compute && { kind: 'computed', write: (out) => filter.compute!(field, ref.compute, out) };
  if (isHidden(field)) return undefined;
  const names = filter.assigned.map(({ column }) => column.name);
  const name = ref.kind === 'column' ? schema.columns[ref.index]?.name : field.name;
  const [number, path] = names.includes(name)
    ? [names.indexOf(name), ref.kind === 'column' ? ref.path : undefined]
    : (ref.kind === 'member' && holderOf(names, name)) || [];
  return number === undefined ? undefined : { kind: 'assigned', number, path, field: writtenField(field) };
}

function replacementsOf({ columns }: Schema, assigned: Column[]): number[] {
  const replacements: number[] = [];
  for (const { name, position } of columns) {
    const number = assigned.findIndex((column) => column.name === name);
    if (number >= 0) replacements[position] = number;
  }
  return replacements;
}

export function filtered(
  space: Workspace,
  source: RowSource,
  filter: RowFilter,
  options?: CellOptions,
): RowSource {
  const assigned = filter.assigned.map(({ column }) => column);
  const schema = withAssigned(source.schema, assigned);

  async function read(request: CellRequest): Promise<Batches<CellBatch>> {
    const { firstPosition = 0, isSelfNamed, fidelity } = request;
    const computed = request.fields.map((field) => computedSource(filter, schema, field));
    const fields = [
      ...filter.fields,
      ...request.fields.filter((field, i) => !computed[i] && !filter.fields.includes(field)),
    ];
    const numbers = new Map(fields.map((field, i) => [field, i]));
    const sources = request.fields.map(
      (field, i): FieldSource => computed[i] ?? { kind: 'scanned', number: numbers.get(field)! },
    );
    const gained = request.payload === Payload.None ? [] : assigned;
    const scan = await source.scan({
      ...request,
      fields,
      firstPosition: firstPosition + gained.length,
      needsUtf8: request.needsUtf8 || filter.needsUtf8,
      // The other half is for the batches that other threads work on.
      capacity: Math.min(request.capacity ?? Infinity, space.budget.segment >>> 1, MAX_STREAMED),
      holdsRejects: filter.holdsRejects,
    });
    // An open schema may have more columns with each batch.
    const planOf = (): CopyPlan => ({
      ...{ firstPosition, isSelfNamed, fidelity, sources },
      scanned: fields.length,
      assigned: gained,
      replacements: replacementsOf(source.schema, gained),
    });
    const filtering = new Filtering(space, source, filter, planOf);
    return {
      inputs: mapInputs(scan.inputs, (batches) => filtering.kept(batches)),
      finish: (leftUnread) => scan.finish(leftUnread || !filtering.wantsMore),
    };
  }

  const unchanged = { ...derivedFrom(source), schema };
  if (assigned.length === 0) return cellSource(space, unchanged, read, options);
  const members = assigned.map((column) => fieldOf(column.name, { kind: 'member' }, column));
  const objectReader = (keepsCells: boolean): ObjectReader =>
    withMembers(space, source, source.objectReader!(keepsCells), members, { keepsCells, adds: true });
  const info = {
    ...unchanged,
    keepsRecords: false,
    holdsObjects: false,
    objectReader: source.objectReader && objectReader,
  };
  return cellSource(space, info, read, options);
}
