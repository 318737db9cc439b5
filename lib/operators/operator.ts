// What an operator with one input provides. A plan needs nothing else to run it, beside any other step.

import type { Wait } from '../base/async.js';
import type { Put } from '../cells/object-sink.js';
import type { RowContext, RowSink, RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { KeySpec } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { Field } from '../types/field.js';
import type { Schema } from '../types/schema.js';
import type { AggregateSpec } from './group/aggregates.js';

/** The rows that an operator is bound to. */
export interface Operand {
  schema: Schema;
  /** How values are read and ordered. */
  options: KeyOptions;
  /** Those of them that the input is not read with already. */
  reading: KeyOptions;
  keys(specs: KeySpec[]): Promise<Field[]>;
  aggregates(specs: AggregateSpec[]): Promise<[AggregateSpec, Field | undefined][]>;
}

export interface BoundTableOperator {
  schema: Schema;
  /** Set if the values decide the columns. A later step is then bound only once the operator has found them. */
  findsColumns?: boolean;
  /** Those of its fields that may be functions. */
  keys: Field[];
  write(space: Workspace, source: RowSource, sink: RowSink): Promise<void>;
}

interface Named {
  /** The step as a user would write it, for `--explain`. Cursors store a hash of these, so they must never change. */
  words: string[];
}

/** Takes rows of cells in the kernel, and writes new ones to a sink. */
export interface TableOperator extends Named {
  takes: 'cells';
  /** For messages about its rows, as in "once pivoted". */
  once: string;
  /** The fields that it reads. With `'all'`, every column needs its type. */
  reads: KeySpec[] | 'all';
  /** How many shares of the budget it needs. Without any, it may write rows before it has read the last. */
  sorts: number;
  bind(operand: Operand): Promise<BoundTableOperator>;
}

export interface BoundRowOperator {
  schema: Schema;
  /** It must not change the row. */
  apply(row: object, context: RowContext, put: Put): Wait;
  /** Reports what only the whole input can show. */
  finish?(): void;
}

/** Takes one object at a time, and gives any number for it. */
export interface RowOperator extends Named {
  takes: 'objects';
  /** Gives nothing if such rows would stay as they are. */
  bind(schema: Schema): BoundRowOperator | undefined;
}

export type Operator = TableOperator | RowOperator;

/** Words for a list of specs, if there are any. */
export function clause(word: string, items: string[]): string[] {
  return items.length > 0 ? [word, items.join(', ')] : [];
}

/** Calls `step` with each number below `count`, and makes a promise only if one of those calls must wait. */
export function inTurn(count: number, step: (i: number) => Wait, next = 0): Wait {
  while (next < count) {
    const wait = step(next++);
    if (wait) return wait.then(() => inTurn(count, step, next));
  }
}
