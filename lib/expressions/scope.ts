// What the names in expressions stand for, and their values in the current row.

import { isUtf8 } from 'node:buffer';
import { NO_BYTES } from '../base/bytes.js';
import { message, option, show } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import { asValue } from '../cells/object-reader.js';
import { invalidValue, notUtf8 } from '../cells/problems.js';
import { type ObjectReader, traceFields } from '../engine/rows.js';
import { CellReader } from '../kernel/frames.js';
import { Cast, CellKind } from '../kernel/protocol.js';
import { looseName } from '../keys/key-spec.js';
import type { Assigned } from '../operators/filter.js';
import { isTemporal } from '../types/data-type.js';
import { type Field, isHidden, resolve } from '../types/field.js';
import { type NamedType, withType } from '../types/named-types.js';
import { columnsNamed, findColumn } from '../types/names.js';
import { checkType, type Column, columnNamed, inherited, isNamed, type Schema } from '../types/schema.js';
import { decoderOf } from '../types/tree.js';
import { type Bindings, type Expression, type Getter, ROW, type Variable } from './expression.js';

/** Globals that records also have as members. One that a record lacks must be empty, and not this process's own. */
const HOST_OBJECT = /^(?:process|performance|navigator|crypto|console|global|\w+Storage)$/;

export function asVariable(value: unknown): unknown {
  return value === null || value === '' || value !== value ? undefined : value;
}

export class Scope implements Bindings {
  /** The columns that `--set` has given so far, in the order of their first. */
  readonly results = new Map<string, Assigned>();
  readonly #monitor: Monitor;
  readonly #schema: Schema;
  /** Of a closed schema. */
  readonly #columns: Set<string>;
  /** They begin with `traceFields`. */
  readonly #fields: Field[];
  readonly #getters = new Map<string, Getter>();
  /** Whether a column that has been named has a decimal comma. */
  #hasComma = false;
  #readsRecord = false;
  #record: Getter | undefined;
  #frame = new CellReader(NO_BYTES);
  /** Where the current row's cell for each field starts. */
  readonly #starts: number[] = [];

  constructor(monitor: Monitor, schema: Schema) {
    this.#monitor = monitor;
    this.#schema = schema;
    this.#columns = new Set(schema.open ? [] : schema.columns.map(({ name }) => name));
    this.#fields = traceFields(monitor);
  }

  /** Gives nothing for a name that is left to JavaScript. */
  variable(name: string, { isDeclared, mayBeGlobal, isNumeric }: Variable): Getter | undefined {
    const { open } = this.#schema;
    const isGlobal = mayBeGlobal && name in globalThis && !(open && HOST_OBJECT.test(name));
    if (this.results.has(name) || this.#columns.has(name) || !(isGlobal || isDeclared))
      return this.member(name, isNumeric && !isDeclared);
    if (!open || name === 'undefined') return undefined;
    const member = this.member(name, false, true);
    return isGlobal ? () => member() ?? Reflect.get(globalThis, name) : member;
  }

  member(given: string, isNumeric = false, isOptional = false): Getter {
    const name = this.#exactName(given);
    const result = this.results.get(name);
    if (result) return () => result.value;
    if (!this.#schema.open && !this.#columns.has(name))
      findColumn([...this.#columns, ...this.results.keys()], name, {});
    if (!this.#getters.has(name))
      this.#getters.set(name, this.#getterOf(resolve(this.#schema, name), isNumeric, isOptional));
    return this.#getters.get(name)!;
  }

  /** A column that is itself named `row` wins where that is not indexed. */
  row(isBare: boolean): Getter {
    if (isBare && this.#columns.has(ROW)) return this.member(ROW);
    this.#readsRecord = !!this.#schema.open;
    const getters = [...new Set([...this.#columns, ...this.results.keys()])].map(
      (name) => [name, this.member(name)] as const,
    );
    return () => {
      const row = Object.create(null) as Record<string, unknown>;
      const whole = this.#record?.();
      if (this.#record && (typeof whole !== 'object' || Array.isArray(whole))) return whole;
      for (const [name, value] of Object.entries(whole ?? {})) row[name] = asVariable(value);
      for (const [name, get] of getters) row[name] = get();
      return isBare && ROW in row ? row[ROW] : row;
    };
  }

  /** For `--set`: gives the column that holds its result, which later expressions then read. */
  assign({ names, target }: Expression, types: NamedType[]): Assigned | undefined {
    if (target === undefined) return undefined;
    // As in City=city.toUpperCase(), another spelling of a column that is read names a new one.
    const isVariant = names.some((used) => used !== target && looseName(used) === looseName(target));
    const name = isVariant ? target : this.#exactName(target);
    if (!this.results.has(name))
      this.results.set(name, { column: this.#columnFor(name, types), value: undefined });
    this.results.get(name)!.column.decimalComma = this.#hasComma;
    return this.results.get(name);
  }

  /** Each has a field of its own, since the scan tries them in the order of the fields. A global or a Date ends them. */
  addConditions({ conditions }: Expression): void {
    for (const [name, condition] of conditions) {
      const field = this.#fields.find((each) => each.name === this.#exactName(name) && !isHidden(each));
      if (
        !field ||
        (field.ref.kind === 'member' && field.ref.isOptional) ||
        (isNamed(field.column) && isTemporal(field.column.type))
      )
        return;
      this.#fields.push({ ...field, condition });
    }
  }

  /** Call it once, when all names are bound. `reader` is asked for only if an expression reads a whole record. */
  fieldsFor(reader: () => ObjectReader): Field[] {
    if (!this.#readsRecord) return this.#fields;
    const { fields, read } = reader();
    const before = this.#fields.length - 1;
    this.#record = () => read(this.cellAt(before), {});
    return [...this.#fields, ...fields];
  }

  /** The frame is at the first of the fields. */
  enter(frame: CellReader): void {
    this.#frame = frame;
    for (let i = 0; i < this.#fields.length; i++) {
      this.#starts[i] = frame.cellEnd;
      frame.nextCell();
    }
  }

  cellAt(field: number): CellReader {
    return this.#frame.seekCell(this.#starts[field]);
  }

  /** The name as a column or a result has it. Only the columns of a closed schema match loosely. */
  #exactName(name: string): string {
    if (this.#columns.has(name) || this.results.has(name) || this.#schema.open) return name;
    const known = [...new Set([...this.#columns, ...this.results.keys()])];
    const [first, second] = columnsNamed(known, name);
    return first === undefined || second !== undefined ? name : known[first];
  }

  /** A type that is named for a column of the input says how to read that, and a result may well have another. */
  #columnFor(name: string, types: NamedType[]): Column {
    const { columns, open } = this.#schema;
    const column = { ...columnNamed(name, 0), notation: (open ?? columns[0])?.notation };
    const replaced =
      this.#columns.has(name) || this.#getters.has(name) ? resolve(this.#schema, name).column : undefined;
    if (replaced) return isNamed(replaced) ? inherited(replaced) : column;
    const type = types.findLast(([named]) => looseName(named) === looseName(name))?.[1];
    return type ? withType(column, type) : column;
  }

  #getterOf(field: Field, isNumeric: boolean, isOptional: boolean): Getter {
    const { column } = field;
    const decode = decoderOf(column);
    const index =
      this.#fields.push(asValue(isOptional ? { ...field, ref: { kind: 'member', isOptional } } : field)) - 1;
    let hasWarned = false;
    checkType(column, this.#monitor);
    if (isNumeric && column.parsing?.cast === Cast.Text) this.#warnOfText(column);
    this.#hasComma ||= column.parsing?.cast === Cast.CommaNumber || !!column.decimalComma;
    return () => {
      const cell = this.cellAt(index);
      if (cell.cellStart === cell.cellEnd) return undefined;
      if (cell.cellKind === CellKind.Invalid) throw invalidValue(cell, column, {});
      const value = decode(cell);
      if (typeof value !== 'string') return asVariable(value);
      if (cell.cellKind === CellKind.Number && !hasWarned) hasWarned = this.#warnOfDigits(column, value);
      if (
        cell.cellKind === CellKind.Text &&
        value.includes('\ufffd') &&
        !isUtf8(cell.bytes.subarray(cell.cellStart, cell.cellEnd))
      )
        throw notUtf8({});
      return asVariable(value);
    };
  }

  /** JavaScript would quietly join it to a number, or find it neither less nor greater. */
  #warnOfText({ name }: Column): void {
    const advice = message`to read it as numbers, give ${option('types', `${name}:num`)}, or else put quotes around what it is compared with`;
    this.#monitor.warn(
      'TEXT_AS_NUMBER',
      message`the column ${show(name)} is text, as its first 1,000 rows show, but is used as a number or a boolean; ${advice}`,
    );
  }

  /** JavaScript would quietly round it, or join it to a number. */
  #warnOfDigits({ name }: Column, value: string): true {
    this.#monitor.warn(
      'TEXT_AS_NUMBER',
      `the column ${show(name)} holds ${value}, which an expression gets as a string, since a number would round it; for arithmetic, pass it to Number()`,
    );
    return true;
  }
}
