// Fields and columns as the kernel takes them.

import type { RowForm, ScanRequest } from '../engine/rows.js';
import { type Notation, packNotation } from '../kernel/notation.js';
import { Cast, KeyFlag, KeyType, LENIENT, Measure, NOTATION_SHIFT } from '../kernel/protocol.js';
import type { FieldPlan, ScanPlan } from '../kernel/tasks.js';
import { needsCollator } from '../keys/key-spec.js';
import { columnOf, type Field, isHidden } from '../types/field.js';
import { type Guess, isDateGuess, takesNullWords } from '../types/guess.js';
import { type Column, isNamed, type Schema } from '../types/schema.js';

const ORDERS: Partial<Record<Guess['most'], KeyType>> = {
  numbers: KeyType.NumFirst,
  codes: KeyType.NumFirst,
  amounts: KeyType.NumFirst,
  dates: KeyType.DateFirst,
  booleans: KeyType.BooleanFirst,
};

/** An output that stores types gets its dates in ISO 8601, and must be able to go back to the text if a guess fails. */
function castOf({ parsing }: Column, { isLenient, fidelity }: RowForm): number {
  if (!parsing || !takesNullWords(parsing)) return parsing?.cast ?? Cast.Raw;
  if (fidelity === 'types' && parsing.cast < Cast.String) return parsing.cast | LENIENT;
  return (isDateGuess(parsing) ? Cast.NullableText : parsing.cast) | (isLenient ? LENIENT : 0);
}

/** The word for the cast that a form asks for, of a cell of the payload. */
export function castOfColumn(column: Column, form: RowForm, notation: Notation): number {
  const cast = form.casts?.(column) ? castOf(column, form) : Cast.Raw;
  return cast > Cast.Text ? cast | (packNotation(notation) << NOTATION_SHIFT) : cast;
}

function castOfField({ isShown, cast }: Field, column: Column, form: RowForm): number {
  if (!isShown) return Cast.Raw;
  if (cast) return castOf(column, { payload: form.payload, isLenient: cast === 'lenient' });
  return form.casts?.(column) ? castOf(column, form) : Cast.Raw;
}

/** Whether an aggregate computes with the field's values, which must then all be of one type. */
export function isAggregated(measure: Measure | undefined): boolean {
  return measure !== undefined && measure !== Measure.Name && measure !== Measure.Census;
}

/** The field's type, with what its column's guess makes of it. */
export function keyTypeAfterGuess({ type, measure, column }: Field): KeyType {
  const most = column.guess?.most ?? 'text';
  const isBoolean = most === 'booleans' || column.type.kind === 'bool';
  if (type === KeyType.Num && isAggregated(measure) && isBoolean) return KeyType.Boolean;
  if (type !== KeyType.Guessed) return type;
  if (!isAggregated(measure)) return ORDERS[most] ?? KeyType.Auto;
  return most === 'dates' ? KeyType.Date : isBoolean ? KeyType.Boolean : KeyType.Num;
}

/** Whether it is a `min` or a `max` that a guess leaves to plain numbers, which are then written in their shortest form. */
export function isLeastNumber(field: Field): boolean {
  const { type, column } = field;
  return (
    type === KeyType.Guessed && keyTypeAfterGuess(field) === KeyType.Num && column.guess?.most !== 'amounts'
  );
}

/** Null words are empty in any key of numbers, dates or booleans. For another key, the column must be of such a type. */
function skipsNullWords({ flags = 0, column, measure }: Field, type: KeyType): boolean {
  if ((type >= KeyType.Num && type <= KeyType.Span) || type === KeyType.Boolean) return true;
  // A stored NaN is a key like any other, but nothing to measure.
  if (column.type.kind === 'float64' && measure !== undefined && measure !== Measure.Name)
    return (flags & KeyFlag.NullWords) !== 0;
  const { parsing, guess } = column;
  const isOfType = !!parsing && takesNullWords(parsing) && (parsing === guess || isNamed(column));
  return isOfType && (flags & KeyFlag.NullWords) !== 0;
}

/** The plans of a request's keys and other fields, but for where those lie in a record. */
export function fieldPlans(
  request: ScanRequest,
  schema: Schema,
  notationOf: (column: Column) => Notation,
): Required<Pick<ScanPlan, 'keys' | 'values'>> {
  const { keys = [], fields = [] } = request;
  const delimited = needsCollator(keys) ? KeyFlag.Delimited : 0;
  function planOf(field: Field, more: number): FieldPlan {
    const { descending, nullsFirst, flags = 0, limb, condition, column } = field;
    if (field.raw) return { type: isHidden(field) ? field.type : KeyType.Text, flags: 0 };
    const type = keyTypeAfterGuess(field);
    // A collator applies its own direction.
    const order =
      (descending && type !== KeyType.Locale ? KeyFlag.Descending : 0) |
      (nullsFirst ? KeyFlag.NullsFirst : 0);
    return {
      ...{ type, limb, condition, width: field.bucket?.width, notation: notationOf(column) },
      measure: isLeastNumber(field) ? Measure.LeastNumber : field.measure,
      cast: castOfField(field, columnOf(schema, field) ?? column, request),
      flags:
        (flags & ~KeyFlag.NullWords) | (skipsNullWords(field, type) ? KeyFlag.NullWords : 0) | order | more,
    };
  }
  return { keys: keys.map((key) => planOf(key, delimited)), values: fields.map((field) => planOf(field, 0)) };
}
