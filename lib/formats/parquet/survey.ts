// Chooses the type of each column that is written: the one that it was read with, or the first that holds all its values.

import { isUtf8 } from 'node:buffer';
import { fromLatin1 } from '../../base/bytes.js';
import { inputError, message, option, placeOf, show, type SpillwayError } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import type { Place } from '../../engine/places.js';
import { type Column, EARLY_ROWS, type Table } from '../../engine/rows.js';
import type { CellReader } from '../../kernel/frames.js';
import { CellKind, ColumnType } from '../../kernel/protocol.js';
import { escapeName, looseName } from '../../keys/key-spec.js';
import { membersOf } from '../columns.js';
import { type Unfit, writable, type WrittenColumn } from './encode.js';
import { digitsOf, NOT_FINITE } from './numbers.js';
import {
  annotationOf,
  DATE,
  type Field,
  type FieldType,
  mapScalars,
  scalarsOf,
  type ScalarType,
  STRING,
  timestampType,
} from './schema.js';
import { Kind, scalar, Shape } from './shape.js';
import { Misfit, parserOf, type Value, valueIn } from './values.js';

const UNITS = ['MICROS', 'NANOS'] as const;

/** The forms in which a stored type can be written, the best first. */
function writableForms(stored: Field): Field[] {
  const field = writable(stored);
  if (!scalarsOf(field).some(({ type }) => type === 'INT96')) return [field];
  return UNITS.map((unit) =>
    mapScalars(field, (type) => (type.type === 'INT96' ? timestampType(unit, true) : type)),
  );
}

/** The types that a column may have without a look at its values, the best first. */
function candidatesOf({ name, declared, isDate }: Column, named: ColumnType | undefined): Field[] {
  const dates = [DATE, ...UNITS.map((unit) => timestampType(unit, true))].map((type): Field => ({
    kind: 'scalar',
    type,
    name,
  }));
  if (named === ColumnType.Text) return [{ ...scalar(STRING, true), name }];
  if (named !== undefined) return named === ColumnType.Date ? dates : [];
  return [...(declared ? writableForms(declared.stored as Field) : []), ...(isDate ? dates : [])];
}

/** What the first rows of CSV showed, for a column of which no value is left. */
function isOfNumbers({ type }: Column): boolean {
  try {
    return [ColumnType.PointNumber, ColumnType.CommaNumber].includes(type?.() ?? ColumnType.Text);
  } catch {
    // A column whose type is in doubt, or was not needed, has none.
    return false;
  }
}

function misfitError(
  name: string,
  value: string,
  problem: string,
  place: Place,
  advice = message`correct it, or write the column as text with ${option('types', `${escapeName(name)}:text`)}`,
): SpillwayError {
  return inputError(`the column ${show(name)} holds ${show(value)}, which ${problem}`, {
    ...place,
    field: name,
    value,
    advice,
  });
}

export function unfitError(columns: WrittenColumn[], { column, text }: Unfit, place: Place): SpillwayError {
  const { field } = columns[column];
  const [name, value] = [field.name, fromLatin1(text)];
  if (!isUtf8(Buffer.from(text, 'latin1')))
    return misfitError(
      name,
      value,
      'is not valid Unicode',
      place,
      message`correct it, since Parquet's text is UTF-8`,
    );
  if (field.kind !== 'scalar' || annotationOf(field.type)?.type !== 'STRING')
    return misfitError(name, value, 'does not fit the type that the column has', place);
  const [asNumbers, asText] = ['num', 'text'].map((type) => option('types', `${escapeName(name)}:${type}`));
  const problem = 'is not text, while the first row group has only text or nulls there';
  return misfitError(name, value, problem, place, message`settle its type with ${asNumbers} or ${asText}`);
}

class ColumnSurvey {
  readonly column: Column;
  /** Whether its type is known without a look at its values. */
  readonly isSettled: boolean;
  readonly #shape: Shape;
  readonly #named: ColumnType | undefined;
  readonly #needsZones: boolean;
  #candidates: [Field, (value: Value) => unknown][];
  #lacksZone = false;

  constructor(column: Column, named: ColumnType | undefined, { hasIntegers, tz }: SurveyOptions) {
    this.column = column;
    this.#named = named;
    this.#needsZones = tz !== undefined && named === ColumnType.Date;
    this.#shape = new Shape(hasIntegers?.(column) ?? true);
    const candidates = candidatesOf(column, named);
    this.#candidates = candidates.map((field) => [field, parserOf({ ...field, isRequired: false })]);
    this.isSettled = candidates.length === 1 && (named !== undefined || !column.declared!.isTentative);
  }

  get field(): FieldType & Pick<Field, 'isRequired' | 'id'> {
    if (this.#candidates.length > 0) return this.#candidates[0][0];
    const shape = this.#shape;
    const isNamedNumber = this.#named === ColumnType.Number;
    if (shape.kinds === 0 && (isNamedNumber || isOfNumbers(this.column)))
      return scalar({ type: 'DOUBLE' }, true);
    return isNamedNumber ? scalar(shape.numberType!, true) : shape.type;
  }

  tryPlain(cell: CellReader): boolean {
    return this.#candidates.length === 0 && this.#shape.tryPlain(cell);
  }

  /** Says what is wrong with a value, if anything is. `'mixed'` is for one of another kind than the earlier. */
  add(value: Value): string | undefined {
    if (value.kind === CellKind.Missing) return undefined;
    const shape = this.#shape;
    const wasMixed = shape.isMixed;
    if (
      this.#named === ColumnType.Number &&
      value.kind !== CellKind.Number &&
      !NOT_FINITE.test(value.bytes)
    ) {
      if (!digitsOf(value.bytes)) return 'is not a number';
      value = { kind: CellKind.Number, bytes: value.bytes };
    }
    shape.add(value);
    if (this.#candidates.length > 0 && this.#keepFitting(value)) return this.#checkZone(value);
    if (this.#named === ColumnType.Date)
      return 'is no date in ISO 8601 that a timestamp can hold beside the others';
    if (shape.isMixed) return wasMixed ? undefined : 'mixed';
    if (shape.kinds !== Kind.Number || shape.numberType) return undefined;
    return 'no number type of Parquet can hold exactly beside the others';
  }

  /** Only the kernel knows time zones, and it has read the dates of CSV, but not those of JSON. */
  #checkZone({ bytes }: Value): string | undefined {
    this.#lacksZone ||= this.#needsZones && !/:.*[-+Z]/.test(bytes);
    const isTimestamp = (this.#candidates[0][0] as { type: ScalarType }).type !== DATE;
    return this.#lacksZone && isTimestamp
      ? 'is among timestamps that do not all have a time and an offset'
      : undefined;
  }

  #keepFitting(value: Value): boolean {
    this.#candidates = this.#candidates.filter(([, parse]) => {
      try {
        return (parse(value), true);
      } catch (error) {
        if (error instanceof Misfit) return false;
        throw error;
      }
    });
    return this.#candidates.length > 0;
  }
}

export interface SurveyOptions {
  monitor?: Monitor;
  tz?: string;
  /** The types that the user has named. */
  types: [name: string, type: ColumnType][];
  /** Says which columns of whole numbers are integers. By default, all. */
  hasIntegers?(column: Column): boolean;
}

export class Survey {
  readonly #table: Table;
  readonly #monitor: Monitor | undefined;
  readonly #columns: ColumnSurvey[];
  /** By position: the columns whose values are needed. */
  readonly #open: ColumnSurvey[][] = [];
  #rows = 0;

  constructor(table: Table, options: SurveyOptions) {
    const { monitor, types } = options;
    this.#table = table;
    this.#monitor = monitor;
    const named = new Map(types.map(([name, type]) => [looseName(name), type]));
    this.#columns = table.columns.map(
      (column) => new ColumnSurvey(column, named.get(looseName(column.name)), options),
    );
    for (const each of this.#columns)
      if (!each.isSettled) (this.#open[each.column.position] ??= []).push(each);
  }

  get needsRows(): boolean {
    return this.#open.length > 0;
  }

  /** The frame is at the row's own cells. `place` is asked for only if it is needed. */
  add(frame: CellReader, place: () => Place): void {
    this.#rows++;
    while (frame.nextValue()) {
      const columns = this.#open[frame.position];
      for (let i = 0; columns && i < columns.length; i++) {
        if (columns[i].tryPlain(frame)) continue;
        const value = valueIn(frame);
        const problem = columns[i].add(value);
        if (problem) this.#report(columns[i].column.name, fromLatin1(value.bytes), problem, place());
      }
    }
  }

  /** A column stays REQUIRED only in the table that it was stored in. */
  get columns(): WrittenColumn[] {
    return membersOf(this.#table.columns).map(({ member, position }, i) => {
      const { field, column } = this.#columns[i];
      const isRequired = !!this.#table.stored && !column.declared?.isTentative && field.isRequired;
      return {
        field: { ...field, name: fromLatin1(member), isRequired, id: this.#table.stored && field.id },
        position,
      };
    });
  }

  #report(name: string, value: string, problem: string, place: Place): void {
    if (problem !== 'mixed') throw misfitError(name, value, problem, place);
    if (this.#rows > EARLY_ROWS)
      throw misfitError(name, value, 'is of another type than those before it', place);
    this.#monitor?.warn(
      'MIXED_COLUMN',
      `${placeOf(place)}the column ${show(name)} has values of several types, so it is written as text, or as JSON if any is nested`,
    );
  }
}
