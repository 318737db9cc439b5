// Runs the expressions of `--where` and `--set` on rows. Only the columns that they name are read.

import { isUtf8 } from 'node:buffer';
import { awaitedLater, isThenable } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import {
  inputError,
  message,
  Mismatch,
  option,
  optionError,
  reasonOf,
  show,
  SpillwayError,
} from '../base/errors.js';
import type { Explain } from '../base/monitor.js';
import { type Declared, type Feed, type RowShape, traceFields } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { misfitError, valueOfCell, writeCell } from '../formats/cells/values.js';
import { columnsNamed, findColumn } from '../formats/columns.js';
import { eachFrame } from '../formats/objects/sink.js';
import { notUtf8 } from '../formats/problems.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { CellKind, ColumnType } from '../kernel/protocol.js';
import {
  holderOf,
  isNamed,
  type KeyOptions,
  type KeySpec,
  looseName,
  plainField,
  RECORD_FIELD,
  valueAt,
} from '../keys/key-spec.js';
import { type Assigned, filtered, type RowFilter } from '../operators/filter.js';
import type { Link, Scope } from './chain.js';
import { type Expression, type Getter, ROW, type Variable } from './expression.js';
import { rowSourceOf, type TableRows } from './tables.js';

interface Bound {
  expression: Expression;
  evaluate: Getter;
  /** For `--set`. */
  result?: Result;
}

/** A column that `--set` gives. */
interface Result extends Assigned {
  value: unknown;
}

/** Globals that records also have as members. One that a record lacks must be empty, and not this process's own. */
const HOST_OBJECT = /^(?:process|performance|navigator|crypto|console|global|\w+Storage)$/;

function asVariable(value: unknown): unknown {
  return value === null || value === '' || value !== value ? undefined : value;
}

/** Expressions, with each name bound to a column, to an earlier result or to a global. */
export class Evaluation {
  readonly fields: KeySpec[];
  /** By name, in the order of their first `--set`. */
  readonly results = new Map<string, Result>();
  readonly #space: Workspace;
  readonly #source: RowShape;
  readonly #options: KeyOptions;
  readonly #names: string[];
  readonly #columns: Set<string>;
  readonly #bound: Bound[];
  readonly #cellGetters = new Map<string, Getter>();
  readonly #withLongNumbers = new Set<string>();
  /** Whether a column that has been named has a decimal comma. */
  #hasComma = false;
  #frame = new CellReader(NO_BYTES);
  /** Where the current row's cell for each field starts. */
  readonly #starts: number[] = [];

  /** `options` say how the input spells its values, for messages. */
  constructor(space: Workspace, source: RowShape, expressions: Expression[], options: KeyOptions) {
    this.#space = space;
    this.#source = source;
    this.#options = options;
    this.#names = source.table.columns.map(({ name }) => name);
    this.#columns = new Set(this.#names);
    this.fields = traceFields(space.monitor);
    this.#bound = expressions.map((expression, i) => {
      const bound = this.#bind(expression);
      // Only those of the first are sure to be tried before anything else that could fail.
      if (i === 0) this.#addConditions(expression);
      return bound;
    });
  }

  /** Passes over the cells of `fields`, and says whether the row stays. A row that fails is set aside, or is an error. */
  admits(frame: CellReader): boolean {
    const starts = this.#starts;
    for (let i = 0; i < this.fields.length; i++) {
      starts[i] = frame.cellEnd;
      frame.nextCell();
    }
    const { cellEnd } = (this.#frame = frame);
    let i = 0;
    try {
      for (; i < this.#bound.length; i++) {
        const { evaluate, result } = this.#bound[i];
        const value = evaluate();
        if (typeof value === 'function' || isThenable(value)) throw notAValue(value);
        if (result) result.value = checked(asVariable(value));
        else if (!value) return false;
      }
      return true;
    } catch (cause) {
      return this.#fail(this.#bound[i].expression, cause);
    } finally {
      frame.cellEnd = cellEnd;
    }
  }

  /** The result that a key or a field names, and any path into it. */
  resultOf({ name, isNumbered }: KeySpec): [Result, path?: string] | undefined {
    if (this.results.size === 0) return undefined;
    if (isNumbered)
      name = [...this.#names, ...[...this.results.keys()].filter((each) => !this.#columns.has(each))][
        Number(name) - 1
      ];
    const result = this.results.get(this.#exactName(name));
    if (result) return [result];
    const names = [...this.results.keys()];
    const [holder, path] = (!this.#columns.has(name) && holderOf(names, name)) || [];
    return holder === undefined ? undefined : [this.results.get(names[holder])!, path];
  }

  #fail(expression: Expression, cause: unknown): false {
    const { places, monitor } = this.#space;
    const place = places.read(this.#frame.seekCell(this.#starts[0]));
    const isOfEmpty = cause instanceof TypeError && / of undefined/.test(cause.message);
    const advice = isOfEmpty ? 'an empty value is undefined, so write ?. in place of the dot' : undefined;
    const explain: Explain = () =>
      cause instanceof SpillwayError
        ? cause.with(place)
        : inputError(message`${option(expression.flag, expression.text)} failed: ${reasonOf(cause)}`, {
            ...place,
            cause,
            advice,
            rejectable: true,
          });
    if (!monitor.takesRejects) throw explain(NO_BYTES);
    monitor.reject(this.#source.asRejected(this.#frame.seekCell(this.#starts[1])).record, explain);
    return false;
  }

  /** The name as a column or a result has it. Only the columns of a header match loosely. */
  #exactName(name: string): string {
    if (this.#columns.has(name) || this.results.has(name)) return name;
    const known = [...new Set([...this.#names, ...this.results.keys()])];
    const [first, second] = this.#source.table.sparse ? [] : columnsNamed(known, name);
    return first === undefined || second !== undefined ? name : known[first];
  }

  #bind(expression: Expression): Bound {
    const { names, target } = expression;
    const evaluate = expression.compile({
      variable: (name, use) => this.#variable(name, use),
      member: (name, isNumeric) => this.#column(name, { isNumeric }),
      row: (isBare) => this.#row(isBare),
    });
    if (target === undefined) return { expression, evaluate };

    // As in City=city.toUpperCase(), another spelling of a column that is read names a new one.
    const isRespelled = names.some((used) => used !== target && looseName(used) === looseName(target));
    const name = isRespelled ? target : this.#exactName(target);
    const result: Result = this.results.get(name) ?? {
      name,
      value: undefined,
      write: (out) => writeCell(result.value, out),
    };
    result.decimalComma = this.#hasComma;
    this.results.set(name, result);
    return { expression, evaluate, result };
  }

  /** Gives nothing for a name that is left to JavaScript. */
  #variable(name: string, { isDeclared, mayBeGlobal, isNumeric }: Variable): Getter | undefined {
    const { sparse } = this.#source.table;
    const isGlobal = mayBeGlobal && name in globalThis && !(sparse && HOST_OBJECT.test(name));
    if (this.results.has(name) || this.#columns.has(name) || !(isGlobal || isDeclared))
      return this.#column(name, { isNumeric: isNumeric && !isDeclared });
    if (!sparse || name === 'undefined') return undefined;
    const member = this.#column(name, { isOptional: true });
    return isGlobal ? () => member() ?? Reflect.get(globalThis, name) : member;
  }

  /** A column that is itself named `row` wins where that is not indexed. */
  #row(isBare: boolean): Getter {
    const record = this.#source.itemOf && this.#cell(RECORD_FIELD, (cell) => this.#source.itemOf!(cell));
    if (isBare && !record && this.#columns.has(ROW)) return this.#column(ROW);
    const names = new Set([...(record ? [] : this.#names), ...this.results.keys()]);
    const getters = [...names].map((name) => [name, this.#column(name)] as const);
    return () => {
      const row = Object.create(null) as Record<string, unknown>;
      const whole = record?.();
      if (record && (typeof whole !== 'object' || Array.isArray(whole))) return whole;
      for (const [name, value] of Object.entries(whole ?? {})) row[name] = asVariable(value);
      for (const [name, get] of getters) row[name] = get();
      return isBare && ROW in row ? row[ROW] : row;
    };
  }

  /** Each has a field of its own, since the scan tries them in the order of the fields. A global ends them. */
  #addConditions({ conditions }: Expression): void {
    for (const [name, condition] of conditions) {
      const field = this.fields.find((each) => each.name === this.#exactName(name) && !each.isOptional);
      if (!field) return;
      this.fields.push({ ...field, condition });
    }
  }

  #column(given: string, { isOptional = false, isNumeric = false } = {}): Getter {
    const name = this.#exactName(given);
    const result = this.results.get(name);
    if (result) return () => result.value;
    if (!this.#source.table.sparse && !this.#columns.has(name))
      findColumn([...this.#names, ...this.results.keys()], name, {});
    const column = this.#source.columnOf(name);
    const readAs = column?.type?.();
    if (isNumeric && readAs === ColumnType.Text) this.#warnOfText(name);
    this.#hasComma ||= readAs === ColumnType.CommaNumber;
    if (!this.#cellGetters.has(name)) {
      const field = { ...plainField(name), isShown: true, isOptional, readAs };
      this.#cellGetters.set(
        name,
        this.#cell(field, (cell) => this.#valueOf(cell, name, readAs, column?.declared)),
      );
    }
    return this.#cellGetters.get(name)!;
  }

  /** JavaScript would quietly join it to a number, or find it neither less nor greater. */
  #warnOfText(name: string): void {
    if (this.#cellGetters.has(name)) return;
    const advice = message`to read it as numbers, give ${option('types', `${name}:num`)}, or else put quotes around what it is compared with`;
    this.#space.monitor.warn(
      'TEXT_AS_NUMBER',
      message`the column ${show(name)} is text, as its first 1,000 rows show, but is used as a number or a boolean; ${advice}`,
    );
  }

  /** JavaScript would quietly round it, or join it to a number. */
  #warnOfDigits(name: string, value: string): void {
    if (this.#withLongNumbers.has(name)) return;
    this.#withLongNumbers.add(name);
    this.#space.monitor.warn(
      'TEXT_AS_NUMBER',
      `the column ${show(name)} holds ${value}, which an expression gets as a string, since a number would round it; for arithmetic, pass it to Number()`,
    );
  }

  #cell(field: KeySpec, read: (cell: CellReader) => unknown): Getter {
    const known = field === RECORD_FIELD ? this.fields.indexOf(field) : -1;
    const index = known < 0 ? this.fields.push(field) - 1 : known;
    return () => read(this.#frame.seekCell(this.#starts[index]));
  }

  #valueOf(cell: CellReader, name: string, type: ColumnType | undefined, declared?: Declared): unknown {
    if (cell.cellStart === cell.cellEnd) return undefined;
    if (cell.cellKind === CellKind.Misfit) throw misfitError(cell, name, this.#options, {});
    if (declared?.decode) {
      const decoded = declared.decode(cell);
      if (typeof decoded === 'string' && cell.cellKind === CellKind.Number) this.#warnOfDigits(name, decoded);
      return asVariable(decoded);
    }
    const value = valueOfCell(cell, type);
    if (
      typeof value === 'string' &&
      value.includes('\ufffd') &&
      !isUtf8(cell.bytes.subarray(cell.cellStart, cell.cellEnd))
    )
      throw notUtf8({});
    return value;
  }
}

function notAValue(result: unknown): Error {
  if (!isThenable(result))
    return new Error('it gives a function; write only its body, with columns as variables');
  void awaitedLater(Promise.resolve(result));
  return new Error('it gives a promise, but must not be async');
}

const tried = new FrameWriter();

/** A result that cannot be written must fail with its expression, and not later. */
function checked(value: unknown): unknown {
  if (typeof value !== 'object' && typeof value !== 'symbol') return value;
  try {
    writeCell(value, tried);
    return value;
  } catch (error) {
    throw error instanceof Mismatch ? new Error(`its result ${error.message}`) : error;
  } finally {
    tried.clear();
  }
}

function filterOf(space: Workspace, evaluation: Evaluation): RowFilter {
  return {
    fields: evaluation.fields,
    assigned: [...evaluation.results.values()],
    writerOf(field) {
      const [result, path] = (isNamed(field) && evaluation.resultOf(field)) || [];
      return path === undefined ? result?.write : (out) => writeCell(valueAt(result!.value, path), out);
    },
    async visit(frames, keep) {
      await eachFrame(space, frames, (frame) => (evaluation.admits(frame) ? keep(frame.start) : undefined));
      return true;
    },
  };
}

/** The step that applies the expressions in turn. */
export function evaluating(expressions: Expression[]): Link<TableRows, TableRows> {
  function apply(scope: Scope, rows: TableRows): TableRows {
    const { files, format } = rows.input.source;
    if (expressions.length === 0 || !format) return rows;
    if (format === 'lines')
      throw optionError(
        message`lines have no columns for ${option(expressions[0].flag)}; name their format, as in ${option('format', 'csv')}`,
      );
    async function open(): Promise<Feed> {
      const source = await rowSourceOf(scope, rows);
      return filtered(
        scope.space,
        source,
        filterOf(scope.space, new Evaluation(scope.space, source, expressions, files.options)),
      );
    }
    return { input: rows.input, open };
  }
  return { apply };
}
