// A plan says what to do, by names. It is never changed, and can be run any number of times.

import type { Message } from '../base/errors.js';
import type { ObjectStream } from '../cells/object-sink.js';
import type { Ordering, ResourceOptions, Workspace } from '../engine/workspace.js';
import type { Expression } from '../expressions/expression.js';
import type { OpenOptions } from '../formats/text/input.js';
import type { ByteSource } from '../io/source.js';
import type { KeySpec } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { ShuffleOptions } from '../keys/random.js';
import type { Differences } from '../operators/diff/diffing.js';
import type { AggregateSpec } from '../operators/group/aggregates.js';
import type { JoinKind } from '../operators/join/joining.js';
import type { Selection, SortKeys } from '../operators/sort.js';
import type { StageOptions } from '../streams/stage.js';
import type { Selected } from '../types/names.js';
import type { Callback, CheckedFold } from './user-code.js';

/** What all steps of a run share. */
export interface Resources extends ResourceOptions, StageOptions {}

interface Source {
  /** Where two sources give an option, the earlier counts. */
  resources?: Resources;
  /** The caller's streams, which no run may leave open. */
  streams?: readonly unknown[];
}

export interface Read extends Source {
  op: 'read';
  sources(space: Workspace): ByteSource[];
  options: OpenOptions;
}

/** Rows that are JavaScript values. Only a merge has more than one input. */
export interface Values extends Source {
  op: 'values';
  inputs(space: Workspace): ObjectStream[];
  name?: string;
}

/** `--where` and `--set`. */
export interface Evaluate {
  op: 'evaluate';
  input: Plan;
  expressions: Expression[];
}

export interface Call {
  op: 'filter' | 'map' | 'flatMap';
  input: Plan;
  callback: Callback;
  concurrency: number;
}

/** A step on objects that the plan cannot look into. */
export interface Through extends Pick<Source, 'streams'> {
  op: 'through';
  input: Plan;
  name: string;
  /** Whether it needs a share of the budget. */
  sorts?: boolean;
  apply(space: Workspace, rows: ObjectStream): ObjectStream;
}

export interface Project {
  op: 'project';
  input: Plan;
  selected: Selected[];
}

export interface Limit {
  op: 'limit';
  input: Plan;
  count: number;
}

/** How rows that are not plain data pass through a sort. */
export interface Hooks {
  encode?: Callback;
  decode?: Callback;
}

interface Keyed {
  input: Plan;
  options: KeyOptions & Hooks;
}

export interface Sort extends Keyed, Omit<Selection, 'per'>, ShuffleOptions {
  op: 'sort';
  /** Inputs that are sorted already are only merged, or only checked. */
  mode?: 'merge' | 'check';
  per: KeySpec[];
  by: KeySpec[];
  /** Follows `by`: the type and direction of the whole row as a key. */
  whole?: Pick<KeySpec, 'type' | 'descending'> & { refusal?: Message };
  /** Whether the first key after `per` is in random order. */
  isRandom?: boolean;
  /** In place of `by`. */
  compare?(a: unknown, b: unknown): number;
  lines?: Pick<SortKeys, 'lineKeys' | 'reversesLines'> & Pick<Ordering, 'valueBreaksTies'>;
  fanIn?: number;
}

export interface Group extends Keyed {
  op: 'group';
  by: KeySpec[];
  aggregates: AggregateSpec[];
}

/** A group with aggregates of the user's own. */
export interface Fold extends Omit<Group, 'op'> {
  op: 'fold';
  folds: CheckedFold[];
  /** Of all its aggregates, in the user's order. */
  names: string[];
}

/** Gives `[key, rows]` for each group. */
export interface Groups extends Keyed {
  op: 'groups';
  by: KeySpec[];
  orderBy: KeySpec[];
}

export interface Join extends Keyed, JoinKind {
  op: 'join';
  right: Plan;
  /** Each is a left key and a right one. */
  on: KeySpec[][];
  time?: KeySpec[];
}

export interface Diff extends Keyed {
  op: 'diff';
  right: Plan;
  on: KeySpec[][];
  /** Is called as a run begins. */
  watch?(found: Differences): void;
}

/** Orders rows for a folder with a file for each key. It is always the last step. */
export interface Split extends Keyed {
  op: 'split';
  by: KeySpec[];
}

export type Plan =
  | Read
  | Values
  | Evaluate
  | Call
  | Through
  | Project
  | Limit
  | Sort
  | Group
  | Fold
  | Groups
  | Join
  | Diff
  | Split;

/** The steps of a plan, bound or not, each after its inputs. */
export function stepsOf<Step extends object>(step: Step): Step[] {
  const { input, right } = step as { input?: Step; right?: Step };
  return [...(input ? stepsOf(input) : []), ...(right ? stepsOf(right) : []), step];
}
