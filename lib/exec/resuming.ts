// Lowers a chain that gives cursors, or starts after one.
//
// The file of rejects must have exactly those up to a cursor. So the bad rows of the tail travel in line with the good
// ones, and are written as they reach the end. A head that runs again meets all its bad rows again, so those are
// written only as the run ends, beyond every cursor.

import { BadRow, type ObjectDemand, type ObjectStream } from '../cells/object-sink.js';
import type { RowContext, RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { Syntax } from '../kernel/protocol.js';
import {
  type Bound,
  type BoundRead,
  type BoundResume,
  type BoundStreaming,
  inputsOf,
} from '../plan/bound.js';
import type { CallContext } from '../plan/user-code.js';
import { calledOn } from './callbacks.js';
import { Cursors } from './cursors.js';
import { type Mark, type MarkedContext, markedParts, markedRecords, markedRows } from './marks.js';
import { checkedRows, demandBefore, isStreaming, streamedThrough } from './object-steps.js';

/** What `forEach` gives its callback. */
export interface LoadContext extends CallContext {
  /** The place after this row or batch. Store it in the same transaction, and give it as `after` to go on from there. */
  readonly cursor: string;
}

/** Most loads ask for no cursor, so it is made only when it is read. */
class LazyContext implements LoadContext {
  readonly file: string | undefined;
  readonly line: number;
  readonly signal: AbortSignal;
  readonly #cursors: Cursors;
  readonly #mark: Mark;
  readonly #rejected: number;

  constructor(context: RowContext, signal: AbortSignal, cursors: Cursors, rejected: number) {
    this.file = context.file;
    this.line = context.line ?? context.item!;
    this.signal = signal;
    this.#cursors = cursors;
    this.#mark = (context as MarkedContext).mark;
    this.#rejected = rejected;
  }

  get cursor(): string {
    return this.#cursors.at(this.#mark, this.#rejected);
  }
}

/** The files of text whose records the step gives as they are scanned. Elements of a JSON array may share a line. */
function textUnder(step: Bound): BoundRead | undefined {
  if (step.op === 'project' && !step.isObjects) return textUnder(step.input);
  if (step.op !== 'read') return undefined;
  const { text, schema, objectReader } = step.source;
  return text && text.dialect.syntax !== Syntax.JsonArray && (objectReader || !schema.open)
    ? step
    : undefined;
}

/** A batch that is taken apart again could only be made anew from its first row, so it belongs to the head. */
function splitOffTail(step: Bound, isTakenApart = false): [head: Bound, tail: BoundStreaming[]] {
  if (!isStreaming(step) || textUnder(step) || (step.op === 'batch' && isTakenApart)) return [step, []];
  const [head, tail] = splitOffTail(step.input, isTakenApart || step.op === 'flatMap');
  return [head, [...tail, step]];
}

/** The two ways to lower a head. */
export interface Lowering {
  sourceOf(space: Workspace, step: Bound): Promise<RowSource>;
  objectsOf(space: Workspace, step: Bound, demand: ObjectDemand): ObjectStream;
}

export function resumedObjects(
  space: Workspace,
  step: BoundResume,
  wanted: ObjectDemand,
  lowering: Lowering,
): ObjectStream {
  const { after, rejects: file } = step;
  const [head, tail] = splitOffTail(step.input);
  const read = textUnder(head);
  const cursors = new Cursors(step, read);
  const from = cursors.checkStart();
  file?.open(inputsOf(step), after?.rejects);
  if (read || cursors.obstacle) file?.release();

  const demand = tail.reduceRight((later, each) => demandBefore(each, later), {
    ...wanted,
    traces: true,
  } as ObjectDemand);
  let rows = read
    ? markedRecords(space, () => lowering.sourceOf(space, head), demand, after, from)
    : markedRows(lowering.objectsOf(space, head, demand), after);
  const { signal } = space.failure;
  const contextOf = (context: RowContext): LoadContext =>
    new LazyContext(context, signal, cursors, file?.size ?? 0);
  for (const each of tail) {
    if (each.op === 'forEach') rows = calledOn(space, checkedRows(rows), { ...each, contextOf });
    else rows = streamedThrough(space, each, rows, after !== undefined);
    if (each.op === 'flatMap') rows = markedParts(rows);
  }
  return (put) =>
    rows((row, context) => {
      if (!(row instanceof BadRow)) return put(row, context);
      if (file) file.inTurn(() => row.report(space));
      else row.report(space);
      return space.monitor.drained();
    });
}
