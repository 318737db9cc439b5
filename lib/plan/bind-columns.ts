// Binds the steps that change some columns and keep the others.

import { optionError } from '../base/errors.js';
import { renamerOf, selectMatching } from '../operators/members.js';
import { projectionAfter, projectionOf } from '../operators/project.js';
import { unmatchedNames, withNamedTypes } from '../types/named-types.js';
import { findColumn, isPattern } from '../types/names.js';
import { type Column, columnNamed, inOrder, renamed, type Schema } from '../types/schema.js';
import { bindRowOperator } from './bind-operators.js';
import {
  afterCallback,
  asObjects,
  type Bound,
  hasFixedColumns,
  isLines,
  schemaAsObjects,
  withColumns,
} from './bound.js';
import type { Assign, Cast, Project, Rename } from './nodes.js';

function indexOf({ columns, place }: Schema, name: string): number {
  return findColumn(
    columns.map((column) => column.name),
    name,
    { ...place },
  );
}

export function bindAssign(step: Assign, input: Bound): Bound {
  const schema = schemaAsObjects(input);
  const { notation, decimalComma } = afterCallback(input.schema).open!;
  const columns = new Map(schema.columns.map((column) => [column.name, column]));
  for (const name of step.names) {
    const column: Column = {
      ...columnNamed(name, 0),
      origin: 'stored',
      isAlias: true,
      notation,
      decimalComma,
    };
    columns.set(name, column);
  }
  return {
    ...step,
    input,
    schema: { ...schema, columns: inOrder([...columns.values()]) },
    precedent: input.precedent,
    isObjects: true,
  };
}

/** Where the columns are fixed, it is a projection. */
export function bindRename(step: Rename, input: Bound): Bound {
  const { schema, precedent, isObjects } = input;
  if (!hasFixedColumns(schema)) {
    const members = schemaAsObjects(input);
    const newName = renamerOf(step.names);
    const columns = members.columns.flatMap((column) => {
      const name = newName(column.name);
      return name === column.name ? column : name === undefined ? [] : renamed(column, name);
    });
    return { ...step, input, schema: { ...members, columns: inOrder(columns) }, precedent, isObjects: true };
  }
  const projection = projectionAfter(schema, step.names);
  return {
    op: 'project',
    input,
    selected: projection.selected,
    projection,
    schema: projection.schema,
    precedent,
    isObjects,
  };
}

/** Where the columns are not fixed, each row has its own matches for a pattern. */
export function bindProject(step: Project, given: Bound): Bound {
  const input = withColumns(given);
  const { schema, precedent, isObjects } = input;
  if (schema.open && step.selected.some(({ field }) => isPattern(field)))
    return bindRowOperator(selectMatching(step.selected), input);
  const projection = projectionOf(schema, step.selected);
  return {
    ...step,
    input,
    selected: projection.selected,
    projection,
    schema: projection.schema,
    precedent,
    isObjects,
  };
}

export function bindCast(step: Cast, given: Bound): Bound {
  if (isLines(given) && given.precedent!.hasInput)
    throw optionError('lines have no columns whose types could be named');
  // The members of JSON get their positions in their own scan, so only as objects can they have another schema.
  const input = given.schema.open ? asObjects(given) : given;
  for (const name of unmatchedNames(input.schema, step.types)) indexOf(input.schema, name);
  const schema = withNamedTypes({ ...input.schema, native: undefined }, step.types);
  return { ...step, input, schema, precedent: input.precedent, isObjects: false };
}
