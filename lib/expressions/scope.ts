// What the names in expressions stand for, and their values in the current row.

import { isUtf8 } from 'node:buffer';
import { NO_BYTES } from '../base/bytes.js';
import { type Message, message, option, optionError, show } from '../base/errors.js';
import { asValue } from '../cells/object-reader.js';
import { invalidValue } from '../cells/problems.js';
import { type ObjectReader, traceFields } from '../engine/rows.js';
import { CellReader } from '../kernel/frames.js';
import type { Notation } from '../kernel/notation.js';
import { CellKind, KeyFlag } from '../kernel/protocol.js';
import { looseName } from '../keys/key-spec.js';
import type { Assigned } from '../operators/filter/copier.js';
import { isNumeric, isTemporal } from '../types/data-type.js';
import { type Field, resolve, withFlag } from '../types/field.js';
import type { Guess } from '../types/guess.js';
import { type NamedType, withType } from '../types/named-types.js';
import { checkNamesAreUtf8, columnsNamed, findColumn, notUtf8 } from '../types/names.js';
import { type Column, columnNamed, inherited, isNamed, type Schema } from '../types/schema.js';
import type { ValueReader } from '../types/single-value.js';
import { decoderOf } from '../types/tree.js';
import type { Binding, Bindings, Compiled, Getter } from './compile.js';
import { Converter, isEmpty } from './conversions.js';
import type { Expression } from './expression.js';
import { ANY_VALUE, type Operand, operandOf } from './operand.js';
import { ROW } from './syntax.js';

/** Globals that records also have as members. One that a record lacks must be empty, and not this process's own. */
const HOST_OBJECT = /^(?:process|performance|navigator|crypto|console|global|\w+Storage)$/;

function asVariable(value: unknown): unknown {
  return isEmpty(value) ? undefined : value;
}

/** All that binding depends on, beside the expressions. It is plain data. */
export interface Surroundings {
  schema: Schema;
  /** That of the input's options. */
  notation: Notation;
  /** The input's, which may also name the columns that the expressions add. */
  types: NamedType[];
  takesRejects: boolean;
  /** The names that only a later step has, for advice. */
  laterNames: string[];
}

export class Scope implements Bindings {
  /** The variables that can be nothing but columns. */
  readonly columnVariables = new Set<string>();
  /** The columns that are read. Their guesses may yet come, or be revised. */
  readonly read: Column[] = [];
  /** The columns that `--set` has given so far, in the order of their first. */
  readonly results = new Map<string, Assigned>();
  readonly converter: Converter;
  /** Whether an expression takes a record of an open schema as a whole. */
  readsRecord = false;
  readonly #schema: Schema;
  /** Of a closed schema. */
  readonly #columns: Set<string>;
  /** They begin with `traceFields`. */
  readonly #fields: Field[];
  readonly #bindings = new Map<string, Binding>();
  /** What is known of each of `results`. */
  readonly #operands = new Map<string, Operand>();
  readonly #laterNames: string[];
  /** Whether a column that has been named has a decimal comma. */
  #hasComma = false;
  #record: Getter | undefined;
  #frame = new CellReader(NO_BYTES);
  /** Where the current row's cell for each field starts. */
  readonly #starts: number[] = [];

  constructor(reader: ValueReader, { schema, notation, takesRejects, laterNames }: Surroundings) {
    this.converter = new Converter(reader, notation);
    this.#schema = schema;
    this.#laterNames = laterNames;
    this.#columns = new Set(schema.open ? [] : schema.columns.map(({ name }) => name));
    this.#fields = traceFields({ takesRejects });
  }

  variable(
    name: string,
    { isDeclared, mayBeGlobal }: { isDeclared: boolean; mayBeGlobal: boolean },
  ): Binding | undefined {
    const { open } = this.#schema;
    const isGlobal = mayBeGlobal && !(open && HOST_OBJECT.test(name));
    if (this.results.has(name) || this.#columns.has(name) || !(isGlobal || isDeclared)) {
      this.columnVariables.add(name);
      return this.member(name);
    }
    if (!open || name === 'undefined') return undefined;
    const { get } = this.member(name, true);
    return { kind: 'any', get: isGlobal ? () => get() ?? Reflect.get(globalThis, name) : get };
  }

  member(given: string, isOptional = false): Binding {
    const name = this.#exactName(given);
    const result = this.results.get(name);
    if (result) return { ...this.#operands.get(name)!, get: () => result.value };
    const advice = this.#adviceFor(name);
    if (!this.#schema.open && !this.#columns.has(name)) {
      if (advice) throw optionError(message`the input has no column ${show(name)}; ${advice}`);
      findColumn([...this.#columns, ...this.results.keys()], name, {});
    }
    if (!this.#bindings.has(name)) {
      const field = resolve(this.#schema, name);
      this.#bindings.set(
        name,
        this.#bind(this.#schema.open ? { ...field, ref: { kind: 'member', isOptional, advice } } : field),
      );
    }
    return this.#bindings.get(name)!;
  }

  dottedColumn([root, ...rest]: string[]): string | undefined {
    const name = this.#exactName(root);
    if (this.#schema.open || this.results.has(name)) return undefined;
    if (this.#columns.has(name) && this.member(name).kind === 'any') return undefined;
    return rest
      .map((_, i) => this.#exactName([root, ...rest.slice(0, i + 1)].join('.')))
      .findLast((each) => this.#columns.has(each));
  }

  /** In an open schema, it is an error if no record has the path, as for a member. */
  at(path: string[]): Operand {
    const root = this.#bindings.get(path[0])?.field;
    if (!root || this.results.has(path[0]) || !this.#schema.open || operandOf(root.column).kind !== 'any')
      return ANY_VALUE;
    const field = resolve(this.#schema, path.join('.'));
    const column = { ...field.column };
    this.read.push(column);
    this.#fields.push({ ...field, raw: 'text', onGuess: (guess) => (column.guess = guess) });
    return { kind: isNamed(column) && isNumeric(column.type) ? 'amount' : 'any', column };
  }

  /** A column that is itself named `row` wins where that is not indexed. */
  row(isBare: boolean): Binding {
    if (isBare && this.#columns.has(ROW)) return this.member(ROW);
    checkNamesAreUtf8(this.#schema.columns);
    this.readsRecord = !!this.#schema.open;
    const getters = [...new Set([...this.#columns, ...this.results.keys()])].map(
      (name) => [name, this.member(name).get] as const,
    );
    const get = (): unknown => {
      const row = Object.create(null) as Record<string, unknown>;
      const whole = this.#record?.();
      if (this.#record && (typeof whole !== 'object' || Array.isArray(whole))) return whole;
      for (const [name, value] of Object.entries(whole ?? {})) row[name] = asVariable(value);
      for (const [name, own] of getters) row[name] = own();
      return isBare && ROW in row ? row[ROW] : row;
    };
    return { kind: 'any', get };
  }

  /** For `--set`: gives the column that holds its result, which later expressions then read. */
  assign({ names, target }: Expression, { kind, column }: Operand, types: NamedType[]): Assigned | undefined {
    if (target === undefined) return undefined;
    // As in City=city.toUpperCase(), another spelling of a column that is read names a new one.
    const isVariant = names.some((used) => used !== target && looseName(used) === looseName(target));
    const name = isVariant ? target : this.#exactName(target);
    if (!this.results.has(name))
      this.results.set(name, { column: this.#columnFor(name, types), value: undefined });
    this.#operands.set(name, { kind: kind === 'string' && !column ? 'any' : kind, column });
    this.results.get(name)!.column.decimalComma = this.#hasComma;
    return this.results.get(name);
  }

  /** Each has a field of its own, since the scan tries them in the order of the fields. */
  addConditions({ conditions }: Compiled): void {
    for (const [{ field }, condition] of conditions)
      this.#fields.push({ ...withFlag(field!, KeyFlag.NullWords), condition, onGuess: undefined });
  }

  get conditions(): Field[] {
    return this.#fields.filter(({ condition }) => condition);
  }

  /** Call it once, when all names are bound. `reader` is asked for only if an expression reads a whole record. */
  fieldsFor(reader: () => ObjectReader): Field[] {
    if (!this.readsRecord) return this.#fields;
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
    const column = {
      ...columnNamed(name, 0),
      notation: (open ?? columns[0])?.notation,
      isAlias: !this.#columns.has(name),
    };
    const replaced =
      this.#columns.has(name) || this.#bindings.has(name) ? resolve(this.#schema, name).column : undefined;
    if (replaced) return isNamed(replaced) ? inherited(replaced) : column;
    const type = types.findLast(([named]) => looseName(named) === looseName(name))?.[1];
    return type ? withType(column, type) : column;
  }

  #adviceFor(name: string): Message | undefined {
    if (columnsNamed(this.#laterNames, name).length === 0) return undefined;
    return message`${option('where')} and ${option('set')} come before the step that makes it, so put them after, as in: then cat ${option('where')} ...`;
  }

  #bind(given: Field): Binding {
    const { ref } = given;
    const column = { ...given.column };
    this.read.push(column);
    const field = {
      ...asValue(given),
      onGuess: isNamed(column) ? undefined : (guess: Guess) => (column.guess = guess),
    };
    const index = this.#fields.push(field) - 1;
    const decodeOther = decoderOf(column);
    const isDate = isNamed(column) && isTemporal(column.type);
    const decode = (cell: CellReader): unknown =>
      isDate && cell.cellKind === CellKind.Text
        ? this.converter.namedDate(cell.cellText())
        : decodeOther(cell);
    this.#hasComma ||= !!column.decimalComma;
    const get = (): unknown => {
      const cell = this.cellAt(index);
      if (cell.isInvalid) throw invalidValue(cell, column, {});
      if (cell.cellKind === CellKind.Original) cell.unwrap();
      if (cell.cellStart === cell.cellEnd) return undefined;
      const value = decode(cell);
      const isDamaged =
        typeof value === 'string' && cell.cellKind === CellKind.Text && value.includes('\ufffd');
      if (isDamaged && !isUtf8(cell.bytes.subarray(cell.cellStart, cell.cellEnd))) throw notUtf8({});
      return asVariable(value);
    };
    return { ...operandOf(column), get, field: ref.kind === 'member' && ref.isOptional ? undefined : field };
  }
}
