// Chooses the type of each column that is written: the one that it was read with, or the first that holds all its values.

import { isUtf8 } from 'node:buffer';
import { fromLatin1 } from '../../base/bytes.js';
import { inputError, message, option, placeOf, show, type SpillwayError } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import type { Place } from '../../engine/places.js';
import type { CellReader } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { escapeName } from '../../keys/key-spec.js';
import { type DataType, isNumeric, isTemporal } from '../../types/data-type.js';
import { EARLY_ROWS } from '../../types/members.js';
import { memberNames } from '../../types/names.js';
import { type Column, isNamed, type Schema } from '../../types/schema.js';
import { type Value, valueIn } from '../../types/tree.js';
import { type InvalidCell, writable, type WrittenColumn } from './encode.js';
import {
  DATE,
  decimalType,
  type Field,
  type FieldType,
  mapScalars,
  scalarsOf,
  type ScalarType,
  STRING,
  timestampType,
} from './schema.js';
import { Kind, scalar, ValueStats } from './value-stats.js';
import { InvalidValue, parserOf } from './values.js';

const UNITS = ['MICROS', 'NANOS'] as const;

/** The forms in which a stored type can be written, the best first. */
function writableForms(stored: Field): Field[] {
  const field = writable(stored);
  if (!scalarsOf(field).some(({ type }) => type === 'INT96')) return [field];
  return UNITS.map((unit) =>
    mapScalars(field, (type) => (type.type === 'INT96' ? timestampType(unit, true) : type)),
  );
}

/** The types that Parquet has for one of ours, the best first. A number's type depends on its values. */
function scalarTypesOf(type: DataType): ScalarType[] {
  if (type.kind === 'decimal') return [decimalType(type.precision, type.scale)];
  const timestamps = UNITS.map((unit) => timestampType(unit, true));
  const types: Partial<Record<DataType['kind'], ScalarType[]>> = {
    text: [STRING],
    bool: [{ type: 'BOOLEAN' }],
    binary: [{ type: 'BYTE_ARRAY' }],
    int32: [{ type: 'INT32' }],
    int64: [{ type: 'INT64' }],
    float64: [{ type: 'DOUBLE' }],
    date: [DATE, ...timestamps],
    timestamp: timestamps,
  };
  return types[type.kind] ?? [];
}

/** The types that a column may have without a look at its values, the best first. */
function candidatesOf(column: Column): Field[] {
  const { name, type } = column;
  // The values show text and booleans well enough, and may be of other kinds.
  const isShown = !isNamed(column) && ['text', 'bool'].includes(type.kind);
  const general = isShown
    ? []
    : scalarTypesOf(type).map((each) => ({ ...scalar(each, isNamed(column)), name }));
  if (!type.native) return general;
  // A callback may have given values that the stored form cannot hold, such as instants for days.
  return [...writableForms(type.native as Field), ...(column.origin === 'inherited' ? general : [])];
}

function refusal(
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

export function invalidCellError(
  columns: WrittenColumn[],
  { column, text }: InvalidCell,
  place: Place,
): SpillwayError {
  const { field } = columns[column];
  const [name, value] = [field.name, fromLatin1(text)];
  if (!isUtf8(Buffer.from(text, 'latin1')))
    return refusal(
      name,
      value,
      'is not valid Unicode',
      place,
      message`correct it, since Parquet's text is UTF-8`,
    );
  return refusal(name, value, 'does not fit the type that the column has', place);
}

class ColumnSurvey {
  readonly column: Column;
  /** Whether its type is known without a look at its values. */
  readonly isSettled: boolean;
  readonly #isPart: boolean;
  /** A column of objects has a type only once it has had a value, so these wait until then. */
  #begun: { stats: ValueStats; candidates: [Field, (value: Value) => unknown][] } | undefined;

  constructor(column: Column, isPart: boolean) {
    const { type, origin } = (this.column = column);
    this.#isPart = isPart;
    this.isSettled =
      candidatesOf(column).length === 1 && (origin === 'named' || (origin === 'stored' && !!type.native));
  }

  get field(): FieldType & Pick<Field, 'isRequired' | 'id'> {
    const { stats, candidates } = this.#state;
    if (candidates.length > 0) return candidates[0][0];
    if (stats.isEmpty && this.column.type.kind === 'bool') return scalar({ type: 'BOOLEAN' });
    return stats.kinds === 0 && isNumeric(this.column.type) ? scalar({ type: 'DOUBLE' }) : stats.type;
  }

  tryPlain(cell: CellReader): boolean {
    return (
      cell.cellKind === CellKind.Missing ||
      (this.#state.candidates.length === 0 && this.#state.stats.tryPlain(cell))
    );
  }

  /** Says what is wrong with a value, if anything is. `'mixed'` is for one of another kind than the earlier. */
  add(value: Value): string | undefined {
    if (value.kind === CellKind.Missing) return undefined;
    const state = this.#state;
    const { stats } = state;
    const wasMixed = stats.isMixed;
    stats.add(value);
    if (state.candidates.length > 0)
      state.candidates = state.candidates.filter(([, parse]) => fits(parse, value));
    if (state.candidates.length > 0) return undefined;
    if (isNamed(this.column) && isTemporal(this.column.type))
      return 'is no date that a timestamp can hold beside the others';
    if (stats.isMixed) return wasMixed ? undefined : 'mixed';
    if (stats.kinds !== Kind.Number || stats.numberType) return undefined;
    return 'no number type of Parquet can hold exactly beside the others';
  }

  get #state(): { stats: ValueStats; candidates: [Field, (value: Value) => unknown][] } {
    const { column } = this;
    return (this.#begun ??= {
      stats: new ValueStats(!this.#isPart || column.type.kind === 'int64'),
      candidates: candidatesOf(column).map((field) => [field, parserOf({ ...field, isRequired: false })]),
    });
  }
}

function fits(parse: (value: Value) => unknown, value: Value): boolean {
  try {
    return (parse(value), true);
  } catch (error) {
    if (error instanceof InvalidValue) return false;
    throw error;
  }
}

export class Survey {
  readonly #schema: Schema;
  readonly #monitor: Monitor;
  readonly #columns: ColumnSurvey[];
  /** By position: the columns whose values are needed. */
  readonly #open: ColumnSurvey[][] = [];
  #rows = 0;

  constructor(schema: Schema, monitor: Monitor, isPart = false) {
    this.#schema = schema;
    this.#monitor = monitor;
    this.#columns = schema.columns.map((column) => new ColumnSurvey(column, isPart));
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
    return memberNames(this.#schema.columns).map(({ member, position }, i) => {
      const { field, column } = this.#columns[i];
      const isRequired = !!this.#schema.native && column.origin === 'stored' && field.isRequired;
      return {
        field: {
          ...field,
          name: fromLatin1(member),
          isRequired,
          id: this.#schema.native ? field.id : undefined,
        },
        position,
      };
    });
  }

  #report(name: string, value: string, problem: string, place: Place): void {
    if (problem !== 'mixed') throw refusal(name, value, problem, place);
    if (this.#rows > EARLY_ROWS) throw refusal(name, value, 'is of another type than those before it', place);
    this.#monitor.warn(
      'MIXED_COLUMN',
      `${placeOf(place)}the column ${show(name)} has values of several types, so it is written as text, or as JSON if any is nested`,
    );
  }
}
