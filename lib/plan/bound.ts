// A bound plan belongs to one run. Its files are open, its names have their columns, and each step knows its schema.

import { fromLatin1 } from '../base/bytes.js';
import type { ObjectStream } from '../cells/object-sink.js';
import type { Place } from '../engine/places.js';
import type { RowSource } from '../engine/rows.js';
import type { Ordering } from '../engine/workspace.js';
import type { Evaluation } from '../expressions/evaluation.js';
import type { FileSource } from '../formats/format.js';
import type { Precedent } from '../formats/sinks.js';
import type { ByteSource } from '../io/source.js';
import type { KeyOptions } from '../keys/notation.js';
import type { Diffing } from '../operators/diff/diffing.js';
import type { Grouping } from '../operators/group/grouping.js';
import type { Joining } from '../operators/join/joining.js';
import type { BoundTableOperator, TableOperator } from '../operators/operator.js';
import type { Projection } from '../operators/project.js';
import type { SortPlan } from '../operators/sort.js';
import { isNumeric, isTemporal } from '../types/data-type.js';
import type { Field } from '../types/field.js';
import { memberNames } from '../types/names.js';
import { afterCast, type Column, inherited, inOrder, renamed, type Schema } from '../types/schema.js';
import type {
  Apply,
  Assign,
  Batch,
  Branch,
  Call,
  Cast,
  Rename,
  Resume,
  Validate,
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
import { stepsOf } from './nodes.js';

export interface BoundRows {
  schema: Schema;
  /** The files that the rows come from, which an output follows by default. */
  precedent: Precedent | undefined;
  /** Whether the step gives JavaScript values. Any other gives rows in the kernel. */
  isObjects: boolean;
  /** Set once binding has looked at some of those values. */
  peeked?: Peeked;
  /** Set once binding has run the step as far as its first rows, to find its columns. */
  started?: RowSource;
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

export type BoundRead = With<Read, { source: FileSource; opened: ByteSource[] }>;
export type BoundValues = With<Values, { opened: ObjectStream[] }>;
export type BoundCall = With<Call, { input: Bound }>;
export type BoundResume = With<Resume, { input: Bound }>;
/** The steps that take objects one at a time and in order, and hold back no more than a batch. */
export type BoundStreaming =
  | BoundCall
  | BoundProject
  | With<Assign, { input: Bound }>
  | With<Validate, { input: Bound }>
  | With<Rename, { input: Bound }>
  | With<Batch, { input: Bound }>;
export type BoundCast = With<Cast, { input: Bound }>;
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
  | With<Diff, { input: Bound; right: Bound; diffing: Diffing } & OwnOptions>
  | With<Apply, { input: Bound; operator: TableOperator; bound: BoundTableOperator } & OwnOptions>;

export type Bound =
  | BoundRead
  | BoundValues
  | With<Branch, { rows: RowSource | ObjectStream }>
  | With<Evaluate, { input: Bound; evaluation: Evaluation }>
  | BoundStreaming
  | BoundCast
  | BoundResume
  | With<Through, { input: Bound }>
  | BoundLimit
  | BoundSort
  | BoundGroups
  | BoundFold
  | BoundMaker
  | BoundSplit;

/** The files and streams that the step's rows come from. */
export function inputsOf(step: Bound): ByteSource[] {
  return stepsOf(step).flatMap((each) => (each.op === 'read' ? each.opened : []));
}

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
    decimalComma: columns[i].decimalComma ?? (decimalComma && !isNumeric(columns[i].type)),
  }));
  const { notation } = open ?? columns.find(({ type }) => !isTemporal(type)) ?? columns[0] ?? {};
  return {
    columns: inOrder(members),
    open: { origin: open?.origin === 'guessed' ? 'guessed' : 'stored', notation, decimalComma },
  };
}

/** The schema of the same rows as objects, while no callback has had the chance to change their members. */
export function schemaAsObjects({ schema, isObjects }: BoundRows): Schema {
  if (isObjects) return { ...schema, columns: schema.columns.map((column) => ({ ...column })) };
  const members = afterCallback(schema);
  return hasFixedColumns(schema) ? { columns: members.columns, headerless: schema.headerless } : members;
}

/** Whether all rows have the same columns. Lines and empty files have none. */
export function hasFixedColumns({ open, columns }: Schema): boolean {
  return !open && columns.length > 0;
}

/** Lines have no columns, so a step that needs some gets them as strings. */
export function withColumns(rows: Bound): Bound {
  return isLines(rows) && rows.precedent!.hasInput ? asObjects(rows) : rows;
}

/** The schema of rows that an operator has made. Until it has run, its new columns have the decimal mark of `read`. */
export function madeSchema(
  { columns, open, headerless }: Schema,
  once: Place['once'],
  read?: Schema,
): Schema {
  const hasComma = read?.columns.some(({ decimalComma }) => decimalComma) || undefined;
  const made = columns.map((column) => ({
    ...afterCast(column),
    decimalComma: column.decimalComma ?? hasComma,
  }));
  return { columns: inOrder(made), open, headerless, place: { once } };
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
