// Fields and columns as the kernel takes them.

import type { Monitor } from '../base/monitor.js';
import type { RowForm, ScanRequest } from '../engine/rows.js';
import { Cast, KeyFlag, KeyType, LENIENT } from '../kernel/protocol.js';
import type { FieldPlan, ScanPlan } from '../kernel/tasks.js';
import { needsCollator } from '../keys/key-spec.js';
import { columnOf, type Field, isHidden } from '../types/field.js';
import { checkType, type Column, type Schema } from '../types/schema.js';

/** The word for a cast. A lenient cast leaves any doubt about the type to whoever reads the value. */
function castWord(column: Column, isLenient: boolean | undefined, monitor: Monitor): number {
  const { cast = Cast.Raw } = column.parsing ?? {};
  if (!isLenient) checkType(column, monitor);
  return isLenient && cast > Cast.Text && cast !== Cast.String ? cast | LENIENT : cast;
}

/** The cast that a form asks for, of a cell of the payload. */
export function castOfColumn(column: Column, { casts, isLenient }: RowForm, monitor: Monitor): number {
  return casts?.(column) ? castWord(column, isLenient, monitor) : Cast.Raw;
}

function castOfField(field: Field, schema: Schema, form: RowForm, monitor: Monitor): number {
  if (!field.isShown) return Cast.Raw;
  const column = columnOf(schema, field) ?? field.column;
  return field.cast
    ? castWord(column, field.cast === 'lenient', monitor)
    : castOfColumn(column, form, monitor);
}

/** The plans of a request's keys and other fields, but for where those lie in a record. */
export function fieldPlans(
  request: ScanRequest,
  schema: Schema,
  monitor: Monitor,
): Required<Pick<ScanPlan, 'keys' | 'values'>> {
  const { keys = [], fields = [] } = request;
  const delimited = needsCollator(keys) ? KeyFlag.Delimited : 0;
  function planOf(field: Field, more: number): FieldPlan {
    const { type, descending, nullsFirst, flags = 0, measure, limb, condition } = field;
    if (field.raw) return { type: isHidden(field) ? type : KeyType.Text, flags: 0 };
    // A collator applies its own direction.
    const order =
      (descending && type !== KeyType.Locale ? KeyFlag.Descending : 0) |
      (nullsFirst ? KeyFlag.NullsFirst : 0);
    return {
      type,
      measure,
      limb,
      condition,
      cast: castOfField(field, schema, request, monitor),
      flags: flags | order | more,
    };
  }
  return { keys: keys.map((key) => planOf(key, delimited)), values: fields.map((field) => planOf(field, 0)) };
}
