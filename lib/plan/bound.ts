// A bound plan belongs to one run. Its files are open, its names have their columns, and each step knows its schema.

import { fromLatin1 } from '../base/bytes.js';
import type { ObjectStream } from '../cells/object-sink.js';
import type { Ordering } from '../engine/workspace.js';
import type { Evaluation } from '../expressions/evaluation.js';
import type { FileSource } from '../formats/format.js';
import type { Precedent } from '../formats/sinks.js';
import type { KeyOptions } from '../keys/notation.js';
import type { Diffing } from '../operators/diff/diffing.js';
import type { Grouping } from '../operators/group/grouping.js';
import type { Joining } from '../operators/join/joining.js';
import type { Projection } from '../operators/project.js';
import type { SortPlan } from '../operators/sort.js';
import { isTemporal } from '../types/data-type.js';
import type { Field } from '../types/field.js';
import { memberNames } from '../types/names.js';
import { type Column, inherited, inOrder, renamed, type Schema } from '../types/schema.js';
import type {
  Call,
  Diff,
  Evaluate,
  Fold,
  Group,
  Groups,
  Join,
  Limit,
  Plan,
  Project,
  Read,
  Sort,
  Split,
  Through,
  Values,
} from './nodes.js';

export interface BoundRows {
  schema: Schema;
  /** The files that the rows come from, which an output follows by default. */
  precedent: Precedent | undefined;
  /** Whether the step gives JavaScript values. Any other gives rows in the kernel. */
  isObjects: boolean;
  /** Set once binding has looked at some of those values. */
  peeked?: Peeked;
}

/** A stream of objects that has begun. */
export interface Peeked {
  /** The first rows, at least up to one that `isEnough`. */
  first(isEnough: (row: unknown) => boolean): Promise<unknown[]>;
  /** All rows, from the first. */
  rows: ObjectStream;
}

/** The rows of a sort, and their order. */
export interface Sorting {
  plan: SortPlan;
  ordering: Ordering;
}

interface OwnOptions {
  /** How it reads the values of keys, where that is not as its input does. */
  reading: KeyOptions;
}

type With<Step extends Plan, Parts = unknown> = Omit<Step, 'input' | 'right'> & BoundRows & Parts;

export type BoundRead = With<Read, { source: FileSource; names: (string | undefined)[] }>;
export type BoundValues = With<Values, { opened: ObjectStream[] }>;
export type BoundCall = With<Call, { input: Bound }>;
export type BoundLimit = With<Limit, { input: Bound }>;
export type BoundProject = With<Project, { input: Bound; projection: Projection }>;
export type BoundSort = With<Sort, { input: Bound; sorting: Sorting } & OwnOptions>;
export type BoundGroups = With<Groups, { input: Bound; sorting: Sorting; keys: Field[] } & OwnOptions>;
export type BoundFold = With<Fold, { input: Bound; sorting: Sorting; keys: Field[] } & OwnOptions>;
export type BoundSplit = With<Split, { input: Bound; keys: Field[] } & OwnOptions>;
/** The steps that make rows of their own. */
export type BoundMaker =
  | With<Group, { input: Bound; grouping: Grouping } & OwnOptions>
  | With<Join, { input: Bound; right: Bound; joining: Joining } & OwnOptions>
  | With<Diff, { input: Bound; right: Bound; diffing: Diffing } & OwnOptions>;

export type Bound =
  | BoundRead
  | BoundValues
  | With<Evaluate, { input: Bound; evaluation: Evaluation }>
  | BoundCall
  | With<Through, { input: Bound }>
  | BoundProject
  | BoundLimit
  | BoundSort
  | BoundGroups
  | BoundFold
  | BoundMaker
  | BoundSplit;

/** Whether the rows are the lines of a file, in the kernel. */
export function isLines({ precedent, isObjects, schema }: BoundRows): boolean {
  return precedent?.format === 'lines' && !isObjects && !schema.open && schema.columns.length === 0;
}

/** The schema of what JavaScript gives back. A member most likely still has the type of the column that it is named after. */
export function afterCallback({ columns, open }: Schema): Schema {
  const decimalComma = open?.decimalComma || columns.some((column) => column.decimalComma);
  // The values may be others now, so their order needs a guess of its own.
  const members = memberNames(columns).map(({ member }, i): Column => ({
    ...renamed(inherited(columns[i]), fromLatin1(member)),
    guess: undefined,
    decimalComma: columns[i].decimalComma ?? decimalComma,
  }));
  const { notation } = open ?? columns.find(({ type }) => !isTemporal(type)) ?? columns[0] ?? {};
  return {
    columns: inOrder(members),
    open: { origin: open?.origin === 'guessed' ? 'guessed' : 'stored', notation, decimalComma },
  };
}

/** The same rows as JavaScript values. */
export function asObjects(input: Bound): Bound {
  const { precedent, schema, isObjects } = input;
  return isObjects
    ? input
    : {
        op: 'through',
        name: 'as objects',
        input,
        precedent,
        schema: afterCallback(schema),
        isObjects: true,
        apply: (_space, rows) => rows,
      };
}
