// Chooses the type of each column that is written: the one that it was read with, or the first that holds all its values.

import { isUtf8 } from 'node:buffer';
import { fromLatin1, type Latin1 } from '../../base/bytes.js';
import { inputError, message, placeOf, show, type SpillwayError } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import { asText } from '../../cells/problems.js';
import type { Place } from '../../engine/places.js';
import type { CellReader } from '../../kernel/frames.js';
import { Takes } from '../../kernel/parquet-protocol.js';
import { Cast, CellKind } from '../../kernel/protocol.js';
import { type DataType, isNumeric, isTemporal } from '../../types/data-type.js';
import { isDateGuess } from '../../types/guess.js';
import { memberNames } from '../../types/names.js';
import { type Column, isNamed, type Schema } from '../../types/schema.js';
import { type Value, valueIn } from '../../types/tree.js';
import {
  annotationOf,
  DATE,
  decimalType,
  type Field,
  type FieldType,
  isNullType,
  leavesOf,
  mapScalars,
  type ScalarType,
  STRING,
  timestampType,
} from './schema.js';
import { DateStats, Kind, scalar, ValueStats } from './value-stats.js';
import { InvalidValue, Shredder } from './values.js';

const UNITS = ['MICROS', 'NANOS'] as const;

export interface WrittenColumn {
  field: Field;
  /** Of its cell in a row. */
  position: number;
  /** Whether its guessed type did not hold, so that each cell is the text that the file had. */
  isWidened: boolean;
  /** A set of `Takes`: the cells that cannot change its type. */
  takes: number;
}

/** Decimals are written in a fixed number of bytes, and have the old annotation too. */
function writable(type: ScalarType): ScalarType {
  const annotation = annotationOf(type);
  if (annotation?.type !== 'DECIMAL') return type;
  const { precision, scale } = annotation;
  return type.type === 'BYTE_ARRAY'
    ? decimalType(precision, scale)
    : { ...type, converted_type: 'DECIMAL', precision, scale };
}

/** The forms in which a stored type can be written, the best first. */
function writableForms(stored: Field): Field[] {
  const field = mapScalars(stored, writable);
  if (!leavesOf(field).some(({ type }) => type.type === 'INT96')) return [field];
  return UNITS.map((unit) =>
    mapScalars(field, (type) => (type.type === 'INT96' ? timestampType(unit, true) : type)),
  );
}

/** The types that Parquet has for one of ours, the best first. A number's type depends on its values. */
function scalarTypesOf(type: DataType): ScalarType[] {
  if (type.kind === 'decimal') return [decimalType(type.precision, type.scale)];
  // A callback may put instants in a column of local times.
  const zones = type.isLocal ? [false, true] : [true];
  const timestamps = zones.flatMap((isUtc) => UNITS.map((unit) => timestampType(unit, isUtc)));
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
  // The values show text, booleans and guessed types well enough, and may be of other kinds.
  const isShown = !isNamed(column) && (['text', 'bool'].includes(type.kind) || !!column.parsing);
  const general = isShown
    ? []
    : scalarTypesOf(type).map((each) => ({ ...scalar(each, isNamed(column)), name }));
  if (!type.native) return general;
  // A callback may have given values that the stored form cannot hold, such as instants for days.
  return [...writableForms(type.native as Field), ...(column.origin === 'inherited' ? general : [])];
}

/** Whether the column's strings are dates if all look so: those of JSON and of objects, and those that a guess has made ISO 8601. */
function mayHaveDates({ type, origin, parsing, guess }: Column): boolean {
  if (parsing) return isDateGuess(parsing) || (origin === 'guessed' && (!guess || guess.most === 'nothing'));
  return type.kind === 'json' || (type.kind === 'text' && origin === 'stored' && !type.native);
}

function refusal(
  name: string,
  value: string,
  problem: string,
  place: Place,
  advice = message`correct it, or write the column as text with ${asText(name)}`,
): SpillwayError {
  return inputError(`the column ${show(name)} holds ${show(value)}, which ${problem}`, {
    ...place,
    field: name,
    value,
    advice,
  });
}

export function invalidCellError({ name }: Field, text: Latin1, place: Place): SpillwayError {
  const value = fromLatin1(text);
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

interface SurveyState {
  stats: ValueStats;
  dates: DateStats | undefined;
  candidates: [Field, Shredder][];
}

class ColumnSurvey {
  readonly column: Column;
  /** Whether its type is known without a look at its values. */
  readonly isSettled: boolean;
  readonly #isPart: boolean;
  /** A column of objects has a type only once it has had a value, so these wait until then. */
  #begun: SurveyState | undefined;

  constructor(column: Column, isPart: boolean) {
    const { type, origin } = (this.column = column);
    this.#isPart = isPart;
    this.isSettled =
      candidatesOf(column).length === 1 && (origin === 'named' || (origin === 'stored' && !!type.native));
  }

  get field(): FieldType & Pick<Field, 'isRequired' | 'id'> {
    const { stats, dates, candidates } = this.#begun ?? this.#firstState();
    const { type } = this.column;
    if (candidates.length > 0) return candidates[0][0];
    if (stats.isEmpty && (type.kind === 'bool' || isTemporal(type))) return scalar(scalarTypesOf(type)[0]);
    if (stats.kinds === Kind.Text && dates?.type) return scalar(dates.type);
    return stats.kinds === 0 && isNumeric(this.column.type) ? scalar({ type: 'DOUBLE' }) : stats.type;
  }

  /** Whether any value could still give it another type. */
  get isUndecided(): boolean {
    const state = this.#begun;
    return !this.isSettled && (!state || (state.candidates.length === 0 && state.stats.kinds === 0));
  }

  tryPlain(cell: CellReader): boolean {
    if (cell.cellKind === CellKind.Missing) return true;
    const { stats, dates, candidates } = this.#state;
    if (candidates.length > 0 || !stats.tryPlain(cell)) return false;
    if (dates?.isOpen && cell.cellKind === CellKind.Text) dates.add(cell.cellBytes());
    return true;
  }

  /** Says what is wrong with a value, if anything is. `'mixed'` is for one of another kind than the earlier. */
  add(value: Value): string | undefined {
    if (value.kind === CellKind.Missing) return undefined;
    const state = this.#state;
    const { stats } = state;
    const wasMixed = stats.isMixed;
    stats.add(value);
    if (value.kind === CellKind.Text && state.dates?.isOpen) state.dates.add(value.bytes);
    if (state.candidates.length > 0)
      state.candidates = state.candidates.filter(([, shredder]) => fits(shredder, value));
    if (state.candidates.length > 0) return undefined;
    if (isNamed(this.column) && isTemporal(this.column.type))
      return 'is no date that a timestamp can hold beside the others';
    if (stats.isMixed) return wasMixed ? undefined : 'mixed';
    if (stats.kinds !== Kind.Number || stats.numberType) return undefined;
    return 'no number type of Parquet can hold exactly beside the others';
  }

  get #state(): SurveyState {
    return (this.#begun ??= this.#firstState());
  }

  #firstState(): SurveyState {
    const { column } = this;
    return {
      stats: new ValueStats(!this.#isPart || column.type.kind === 'int64'),
      dates: !this.#isPart && mayHaveDates(column) ? new DateStats() : undefined,
      candidates: candidatesOf(column).map((field) => [field, new Shredder({ ...field, isRequired: false })]),
    };
  }
}

function fits(shredder: Shredder, value: Value): boolean {
  try {
    shredder.clear();
    return (shredder.add(value), true);
  } catch (error) {
    if (error instanceof InvalidValue) return false;
    throw error;
  }
}

export class Survey {
  readonly #schema: Schema;
  readonly #monitor: Monitor;
  readonly #isPart: boolean;
  #columns: ColumnSurvey[] = [];
  /** By position: the columns whose values are needed. */
  readonly #open: ColumnSurvey[][] = [];

  constructor(schema: Schema, monitor: Monitor, isPart = false) {
    this.#schema = schema;
    this.#monitor = monitor;
    this.#isPart = isPart;
    this.addNewColumns();
  }

  get needsRows(): boolean {
    return this.#open.length > 0 || !!this.#schema.open;
  }

  /** Takes in those that an open schema has gained, and says whether there are any. */
  addNewColumns(): boolean {
    const { columns } = this.#schema;
    if (columns.length === this.#columns.length) return false;
    const known = new Map(this.#columns.map((each) => [each.column.position, each]));
    this.#columns = columns.map((column) => {
      if (known.has(column.position)) return known.get(column.position)!;
      const added = new ColumnSurvey(column, this.#isPart);
      if (!added.isSettled) (this.#open[column.position] ??= []).push(added);
      return added;
    });
    return true;
  }

  /** The frame is at the row's own cells. `place` is asked for only if it is needed. */
  addRow(frame: CellReader, place: () => Place): void {
    while (frame.nextValue()) this.addCell(frame, frame.position, place);
  }

  addCell(cell: CellReader, position: number, place: () => Place): void {
    const columns = this.#open[position];
    const end = cell.cellKind === CellKind.Original ? cell.unwrap() : cell.cellEnd;
    for (let i = 0; columns && i < columns.length; i++) {
      if (columns[i].tryPlain(cell)) continue;
      const value = valueIn(cell);
      const problem = columns[i].add(value);
      if (problem) this.#report(columns[i].column.name, fromLatin1(value.bytes), problem, place());
    }
    cell.cellEnd = end;
  }

  /** As far as the values so far show. A column stays REQUIRED only in the table that it was stored in. */
  get columns(): WrittenColumn[] {
    const isStored = !!this.#schema.native;
    return memberNames(this.#columns.map(({ column }) => column)).map(({ member, position }, i) => {
      const { field, column, isUndecided } = this.#columns[i];
      const isRequired = isStored && column.origin === 'stored' && field.isRequired;
      const isText = field.kind === 'scalar' && field.type === STRING;
      const isWidened = isText && !!column.parsing && column.parsing.cast > Cast.NullableText;
      const others = (isText && field.takesAnyKind ? Takes.AnyScalar : 0) | (isWidened ? Takes.Originals : 0);
      return {
        field: { ...field, name: fromLatin1(member), isRequired, id: isStored ? field.id : undefined },
        takes: isUndecided || isNullType(field) ? Takes.Nothing : Takes.Plain | others,
        ...{ position, isWidened },
      };
    });
  }

  #report(name: string, value: string, problem: string, place: Place): void {
    if (problem !== 'mixed') throw refusal(name, value, problem, place);
    this.#monitor.warn(
      'MIXED_COLUMN',
      `${placeOf(place)}the column ${show(name)} has values of several types, so it is written as text, or as JSON if any is nested`,
    );
  }
}
