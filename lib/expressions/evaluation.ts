// Runs the expressions of `--where` and `--set` on rows. Only the columns that they name are read.

import { awaitedLater, isThenable } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import { inputError, message, Mismatch, option, reasonOf, SpillwayError } from '../base/errors.js';
import type { Explain } from '../base/monitor.js';
import { objectReaderOf } from '../cells/object-reader.js';
import { eachFrame } from '../cells/object-sink.js';
import type { RowInfo } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { type CellReader, FrameWriter } from '../kernel/frames.js';
import type { Specs } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { Assigned, RowFilter } from '../operators/filter.js';
import { writeCell } from '../types/cells.js';
import { parseTypes } from '../types/named-types.js';
import type { Schema } from '../types/schema.js';
import { compile, type Getter } from './compile.js';
import type { Expression } from './expression.js';
import { Scope } from './scope.js';

/** By the words of a TypeError. */
const ADVICE: [RegExp, string][] = [
  [
    / of undefined/,
    "an empty value is undefined, so write ?. in place of the dot, or row['a.b'] for a name that has one",
  ],
  [/mix BigInt/, 'an integer beyond 2^53 is a bigint, so write BigInt(id) % 2n, or Number(id) to round it'],
];

interface Bound {
  expression: Expression;
  evaluate: Getter;
  /** For `--set`. */
  result?: Assigned;
}

/** Expressions, with each name bound to a column, to an earlier result or to a global. */
export class Evaluation {
  readonly #space: Workspace;
  readonly #scope: Scope;
  readonly #bound: Bound[];
  #source!: RowInfo;

  /** The options are the input's, whose `types` may also name the columns that the expressions add. `laterNames` are for advice. */
  constructor(
    space: Workspace,
    schema: Schema,
    expressions: Expression[],
    options: KeyOptions & { types?: Specs | undefined },
    laterNames: string[] = [],
  ) {
    const scope = (this.#scope = new Scope(space, schema, options, laterNames));
    const types = parseTypes(options.types);
    this.#space = space;
    this.#bound = expressions.map((expression, i) => {
      const compiled = compile(expression, scope);
      // Only those of the first are sure to be tried before anything else that could fail.
      if (i === 0) scope.addConditions(compiled);
      return { expression, evaluate: compiled.evaluate, result: scope.assign(expression, compiled, types) };
    });
  }

  get assigned(): Assigned[] {
    return [...this.#scope.results.values()];
  }

  filterFor(source: RowInfo): RowFilter {
    this.#source = source;
    return {
      fields: this.#scope.fieldsFor(() => objectReaderOf(this.#space, source, {})),
      assigned: this.assigned,
      visit: async (frames, keep) => {
        await eachFrame(this.#space, frames, (frame) =>
          this.#admits(frame) ? keep(frame.start) : undefined,
        );
        return true;
      },
    };
  }

  /** A row that fails is set aside, or is an error. */
  #admits(frame: CellReader): boolean {
    this.#scope.enter(frame);
    let i = 0;
    try {
      for (; i < this.#bound.length; i++) {
        const { evaluate, result } = this.#bound[i];
        const value = evaluate();
        if (typeof value === 'function' || isThenable(value)) throw notAValue(value);
        if (result) result.value = checked(value === null || value !== value ? undefined : value);
        else if (!value) return false;
      }
      return true;
    } catch (cause) {
      return this.#fail(this.#bound[i].expression, cause);
    }
  }

  #fail(expression: Expression, cause: unknown): false {
    const { places, monitor } = this.#space;
    const place = places.read(this.#scope.cellAt(0));
    // The compiled code calls a function for each column.
    const reason = reasonOf(cause).replace(/\$+\d+\(\.\.\.\)/g, 'the value');
    const advice = cause instanceof TypeError ? ADVICE.find(([words]) => words.test(reason))?.[1] : undefined;
    const explain: Explain = () =>
      cause instanceof SpillwayError
        ? cause.with(place)
        : inputError(message`${option(expression.flag, expression.text)} failed: ${reason}`, {
            ...place,
            cause,
            advice,
            rejectable: true,
          });
    const isFatal = cause instanceof SpillwayError && cause.facts.details.rejectable === false;
    if (isFatal || !monitor.takesRejects) throw explain(NO_BYTES);
    const { record, item } = this.#source.asRejected(this.#scope.cellAt(1));
    monitor.reject(record, explain, item);
    return false;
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
