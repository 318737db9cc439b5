// Runs the expressions of `--where` and `--set` on one row after another, on any thread.

import { awaitedLater, isThenable } from '../base/async.js';
import { Mismatch } from '../base/errors.js';
import { type CellReader, FrameWriter } from '../kernel/frames.js';
import type { Assigned } from '../operators/filter/copier.js';
import { writeCell } from '../types/cells.js';
import type { ValueReader } from '../types/single-value.js';
import { compile, type Getter } from './compile.js';
import type { Expression } from './expression.js';
import { Scope, type Surroundings } from './scope.js';

interface Bound {
  evaluate: Getter;
  /** For `--set`. */
  result: Assigned | undefined;
}

/** Expressions, with each name bound to a column, to an earlier result or to a global. */
export class Evaluator {
  readonly scope: Scope;
  /** The number of the expression that ran last. */
  current = 0;
  readonly #bound: Bound[];

  constructor(reader: ValueReader, expressions: Expression[], surroundings: Surroundings) {
    const scope = (this.scope = new Scope(reader, surroundings));
    this.#bound = expressions.map((expression, i) => {
      const compiled = compile(expression, scope);
      // Only those of the first are sure to be tried before anything else that could fail.
      if (i === 0) scope.addConditions(compiled);
      return { evaluate: compiled.evaluate, result: scope.assign(expression, compiled, surroundings.types) };
    });
  }

  get assigned(): Assigned[] {
    return [...this.scope.results.values()];
  }

  /** Whether the row stays. If so, `assigned` has its results. Only the columns that are named are read. */
  admits(frame: CellReader): boolean {
    const bound = this.#bound;
    this.scope.enter(frame);
    for (let i = 0; i < bound.length; i++) {
      const { evaluate, result } = bound[(this.current = i)];
      const value = evaluate();
      if (typeof value === 'function' || (typeof value === 'object' && isThenable(value)))
        throw notAValue(value);
      if (result) result.value = checked(value === null || value !== value ? undefined : value);
      else if (!value) return false;
    }
    return true;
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
