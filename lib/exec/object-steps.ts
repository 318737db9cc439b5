// The steps that take objects one at a time. A `BadRow` passes through each in its turn.

import { after } from '../base/async.js';
import { fromLatin1 } from '../base/bytes.js';
import { inputError, Mismatch, show } from '../base/errors.js';
import { Enough } from '../base/handoff.js';
import { BadRow, checked, type ObjectDemand, type ObjectStream } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { MemberSelection } from '../formats/member-selection.js';
import { setMember } from '../keys/paths.js';
import { renamerOf } from '../operators/members.js';
import { type Bound, type BoundProject, type BoundStreaming, hasFixedColumns } from '../plan/bound.js';
import type { Assign, Rename } from '../plan/nodes.js';
import { ExpectedMembers } from '../types/members.js';
import { isPattern, memberNames, type Selected } from '../types/names.js';
import type { Schema } from '../types/schema.js';
import { called, calledOn } from './callbacks.js';
import { shallowCopy } from './object-streams.js';
import { validated } from './validation.js';

const STREAMING = ['filter', 'map', 'flatMap', 'forEach', 'set', 'validate', 'rename', 'project', 'batch'];

export function isStreaming(step: Bound): step is BoundStreaming {
  return STREAMING.includes(step.op);
}

/** Lets `left.count` more rows through. It may be applied to one batch after another. */
export function taken(rows: ObjectStream, left: { count: number }): ObjectStream {
  return async (put) => {
    const enough = new Enough();
    const stop = (): never => {
      throw enough;
    };
    if (left.count === 0) return;
    try {
      await rows((row, context) =>
        row instanceof BadRow || --left.count > 0 ? put(row, context) : after(put(row, context), stop),
      );
    } catch (error) {
      if (error !== enough) throw error;
    }
  };
}

function asRecord(row: unknown, context: RowContext): object {
  if (typeof row === 'object' && row !== null && !Array.isArray(row)) return row;
  throw Mismatch.reported('row', new Mismatch('an object with named members', row), placeIn(context));
}

function membersOf({ columns }: Schema): string[] {
  return memberNames(columns).map(({ member }) => fromLatin1(member));
}

/** Fixed columns may be named in another case, or by number. Binding has found which are meant. */
function selectedMembers({ input, selected, projection, schema }: BoundProject): Selected[] {
  if (!hasFixedColumns(input.schema)) return selected;
  const [members, aliases] = [membersOf(input.schema), membersOf(schema)];
  return projection.fields.map(({ name, ref }, i) => ({
    field: ref.kind === 'column' ? [members[ref.index], ref.path ?? []].flat().join('.') : name,
    alias: aliases[i],
  }));
}

/** Each row as an object of the selected members. One that it lacks is null. */
function picked(rows: ObjectStream, selected: Selected[], mustOccur: boolean): ObjectStream {
  return async (put) => {
    const selection = new MemberSelection(selected);
    await rows((row, context) => {
      let members: unknown;
      try {
        members = row instanceof BadRow ? row : selection.pick(row);
      } catch (error) {
        members = BadRow.of(Mismatch.reported('row', error, placeIn(context)));
      }
      const { kept } = context;
      if (!kept) return put(members, context);
      const cells = selected.flatMap(({ field, alias = field }) =>
        kept.filter(({ name }) => name === field).map((cell) => ({ ...cell, name: alias })),
      );
      return put(members, { ...context, kept: cells });
    });
    if (mustOccur) selection.finish();
  };
}

function renamedMembers(rows: ObjectStream, names: Rename['names'], expected: ExpectedMembers): ObjectStream {
  const newName = renamerOf(names);

  function renamed(row: object, context: RowContext): object {
    const copy = {};
    expected.note(row);
    for (const member of Object.keys(row)) {
      const name = newName(member);
      if (name !== member) expected.unseen.delete(member);
      if (name === undefined) continue;
      if (Object.hasOwn(copy, name))
        throw inputError(`two members would be named ${show(name)}`, {
          ...placeIn(context),
          advice: 'drop the old one first',
        });
      if (context.hasInvalid)
        Object.defineProperty(copy, name, Object.getOwnPropertyDescriptor(row, member)!);
      else setMember(copy, name, (row as Record<string, unknown>)[member]);
    }
    return copy;
  }

  return async (put) => {
    await rows((row, context) => {
      if (row instanceof BadRow) return put(row, context);
      const kept = context.kept?.flatMap((cell) =>
        newName(cell.name) === undefined ? [] : { ...cell, name: newName(cell.name)! },
      );
      return put(renamed(asRecord(row, context), context), kept ? { ...context, kept } : context);
    });
    expected.finish();
  };
}

function assigned(space: Workspace, rows: ObjectStream, step: Omit<Assign, 'input'>): ObjectStream {
  const { names } = step;
  return called(space, rows, step, (put) => (values, row, context) => {
    const copy = shallowCopy(asRecord(row, context), context);
    for (let i = 0; i < names.length; i++) setMember(copy, names[i], (values as unknown[])[i]);
    const kept = context.kept?.filter(({ name }) => !names.includes(name));
    return put(copy, kept ? { ...context, kept } : context);
  });
}

export function checkedRows(rows: ObjectStream): ObjectStream {
  return (put) => rows((row, context) => put(checked(row, context), context));
}

/** A batch has the place of its first row. All else in its context is that of the latest row, good or bad. */
function batched(rows: ObjectStream, size: number): ObjectStream {
  return async (put) => {
    let batch: unknown[] = [];
    let [first, latest]: RowContext[] = [];
    let count = 0;
    function flush(): ReturnType<typeof put> {
      const context = {
        ...latest,
        ...placeIn(first),
        size: count,
        kept: undefined,
        original: undefined,
        hasInvalid: false,
      };
      const full = batch;
      [batch, count] = [[], 0];
      return put(full, context);
    }
    await checkedRows(rows)((row, context) => {
      latest = context;
      if (row instanceof BadRow) return put(row, context);
      if (batch.length === 0) first = context;
      count += context.size ?? 1;
      return batch.push(row) === size ? flush() : undefined;
    });
    if (batch.length > 0) await flush();
  };
}

/** What a step needs of its input's objects. */
export function demandBefore(step: BoundStreaming, later: ObjectDemand): ObjectDemand {
  const rejects = step.op === 'validate' || ('onError' in step && step.onError === 'reject');
  const makesOthers = step.op === 'batch' || step.op === 'flatMap';
  return {
    ...later,
    traces: true,
    originals: rejects || (later.originals && !makesOthers),
    keepsCells: later.keepsCells && step.op !== 'batch',
  };
}

/** `isPartial` says that some rows of the input were left out, so that a member may occur in none of the rest. */
export function streamedThrough(
  space: Workspace,
  step: BoundStreaming,
  rows: ObjectStream,
  isPartial: boolean,
): ObjectStream {
  const { input } = step;
  const mayLack = isPartial || input.op === 'filter' || input.op === 'limit' || hasFixedColumns(input.schema);
  switch (step.op) {
    case 'validate':
      return validated(
        space,
        rows,
        step.validator,
        input.op === 'read' && /^[ct]sv$/.test(input.precedent!.format),
      );
    case 'set':
      return assigned(space, rows, step);
    case 'project':
      return picked(rows, selectedMembers(step), !mayLack);
    case 'rename': {
      const isKnown = (name: string): boolean => input.schema.columns.some((column) => column.name === name);
      return renamedMembers(
        rows,
        step.names,
        new ExpectedMembers(
          mayLack ? [] : [...step.names.keys()].filter((name) => !isKnown(name) && !isPattern(name)),
        ),
      );
    }
    case 'batch':
      return batched(rows, step.size);
    default:
      return calledOn(space, rows, step);
  }
}
