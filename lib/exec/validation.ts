// Gives each row to a Standard Schema.

import { inputError, show, withoutStack } from '../base/errors.js';
import { BadRow, type ObjectStream } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { SchemaIssue, SchemaResult, StandardSchema } from '../plan/user-code.js';
import { called, type Caller } from './callbacks.js';

const SHOWN_ISSUES = 5;

const isEmpty = (value: unknown): boolean => value === null || value === '';

/** CSV cannot tell a missing value from an empty one, and schemas take a member that is absent as missing. */
function withoutEmptyCells(row: Record<string, unknown>): object {
  for (const name in row)
    if (isEmpty(row[name]))
      return Object.fromEntries(Object.entries(row).filter(([, value]) => !isEmpty(value)));
  return row;
}

function faultOf(
  { message, path = [] }: SchemaIssue,
  row: unknown,
): { field?: string; value: unknown; text: string } {
  const keys = path.map((part) => (typeof part === 'object' ? part.key : part));
  if (keys.length === 0) return { value: undefined, text: message };
  const value = keys.reduce(
    (holder, key) => (holder as Record<PropertyKey, unknown> | undefined)?.[key],
    row,
  );
  const field = keys.map(String).join('.');
  return {
    field,
    value,
    text: `${show(field)} is ${value === undefined || isEmpty(value) ? 'empty' : show(value)}: ${message}`,
  };
}

function refusal(issues: readonly SchemaIssue[], row: unknown, context: RowContext): BadRow {
  const faults = issues.slice(0, SHOWN_ISSUES).map((issue) => faultOf(issue, row));
  const more = issues.length > SHOWN_ISSUES ? [`and ${issues.length - SHOWN_ISSUES} more`] : [];
  const { field, value } = faults.at(0) ?? {};
  const error = inputError(
    [...faults.map(({ text }) => text), ...more].join('; ') || 'the schema refuses the row',
    {
      ...placeIn(context),
      field,
      value: value === undefined || typeof value === 'string' ? value : show(value),
      cause: issues,
      rejectable: true,
    },
  );
  return BadRow.refused(error, row, context);
}

export function validated(
  space: Workspace,
  rows: ObjectStream,
  { '~standard': schema }: StandardSchema,
  isCsv: boolean,
): ObjectStream {
  const caller: Caller = {
    op: 'the schema',
    callback: (row) => schema.validate(isCsv ? withoutEmptyCells(row as Record<string, unknown>) : row),
    ...{ concurrency: 1, ordered: true, onError: 'fail' },
  };
  return called(space, rows, caller, (put) => (given, row, context) => {
    const result = given as SchemaResult;
    if (!result.issues) return put(result.value, context);
    const { issues } = result;
    return put(
      space.monitor.takesRejects
        ? withoutStack(() => refusal(issues, row, context))
        : refusal(issues, row, context),
      context,
    );
  });
}
