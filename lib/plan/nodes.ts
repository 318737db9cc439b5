// A plan says what to do, by names. It is never changed, and can be run any number of times.

import type { Message } from '../base/errors.js';
import type { MonitorOptions } from '../base/monitor.js';
import type { ObjectStream } from '../cells/object-sink.js';
import type { Places } from '../engine/places.js';
import type { RowSource } from '../engine/rows.js';
import type { Ordering, ResourceOptions, Workspace } from '../engine/workspace.js';
import type { Expression } from '../expressions/expression.js';
import type { FileSource } from '../formats/format.js';
import type { RejectsFile } from '../formats/rejects-file.js';
import type { Precedent } from '../formats/sinks.js';
import type { OpenOptions } from '../formats/text/input.js';
import type { ByteSource } from '../io/source.js';
import type { KeySpec } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { ShuffleOptions } from '../keys/random.js';
import type { Differences } from '../operators/diff/diffing.js';
import type { AggregateSpec } from '../operators/group/aggregates.js';
import type { JoinKind } from '../operators/join/joining.js';
import type { Reach } from '../operators/join/reach.js';
import type { Operator } from '../operators/operator.js';
import type { Selection, SortKeys } from '../operators/sort.js';
import type { StageOptions } from '../streams/stage.js';
import type { Selected } from '../types/names.js';
import type { NamedType } from '../types/named-types.js';
import type { Schema } from '../types/schema.js';
import type { Cursor } from './cursor.js';
import type { Callback, CheckedFold, RowCallback, StandardSchema } from './user-code.js';

/** What all steps of a run share. */
export interface Resources extends ResourceOptions, StageOptions {}

/** What only a chain can give besides. */
export interface ChainResources extends Resources, Pick<MonitorOptions, 'onReject'> {
  /** The path of a file for the bad records. */
  rejects?: string | undefined;
  after?: Cursor | undefined;
  /** For a branch: those of its tee. */
  places?: Places;
}

interface Source {
  /** Where two sources give an option, the earlier counts. */
  resources?: ChainResources;
  /** The caller's streams, which no run may leave open. */
  streams?: readonly unknown[];
}

export interface Read extends Source {
  op: 'read';
  sources(space: Workspace): ByteSource[];
  options: OpenOptions;
  /** Is called once the files are open, and their types are known. */
  watch?(source: FileSource): void;
}

/** Rows that are JavaScript values. Only a merge has more than one input. */
export interface Values extends Source {
  op: 'values';
  inputs(space: Workspace): ObjectStream[];
  name?: string;
}

export interface BranchNeeds {
  /** Of the budget. */
  shares: number;
  /** Whether its objects reach code that may change them, so that they must be its own. */
  copies: boolean;
}

/** The rows that a tee gives one of its branches. */
export interface Branch {
  op: 'branch';
  /** Waits for the other branches, and gives what this one has of the tee's run. */
  enter(needs: BranchNeeds): Promise<ChainResources>;
  /** Once `enter` has settled. */
  open(space: Workspace): {
    schema: Schema;
    precedent: Precedent | undefined;
    rows: RowSource | ObjectStream;
  };
  outputs: BranchOutputs;
}

/** How one branch writes files and folders beside the others. */
export interface BranchOutputs {
  /** Throws if the tee has another output at that path, within it or around it. */
  claim(path: string): void;
  /** Says that this branch has written its rows. It settles once all have, or have ended, and throws if one has failed. */
  allWritten(): Promise<void>;
}

/** `--where` and `--set`. */
export interface Evaluate {
  op: 'evaluate';
  input: Plan;
  expressions: Expression[];
}

/** How a callback is called. */
export interface Calling {
  callback: RowCallback;
  concurrency: number;
  ordered: boolean;
  onError: 'fail' | 'reject';
}

export interface Call extends Calling {
  op: 'filter' | 'map' | 'flatMap' | 'forEach';
  input: Plan;
}

/** Its callback gives an array, with a value for each of the names. */
export interface Assign extends Calling {
  op: 'set';
  input: Plan;
  names: string[];
}

/** Replaces each row by what a schema makes of it. */
export interface Validate {
  op: 'validate';
  input: Plan;
  validator: StandardSchema;
}

/** Changes some columns, and keeps the others. */
export interface Rename {
  op: 'rename';
  input: Plan;
  /** By the old name: the new one, or nothing for a column that is dropped. Those may go by a pattern. */
  names: Map<string, string | undefined>;
}

export interface Batch {
  op: 'batch';
  input: Plan;
  size: number;
}

/** Names the types of an output. Only a split may follow it. */
export interface Cast {
  op: 'cast';
  input: Plan;
  types: NamedType[];
}

/** Gives the rows that come after a cursor, or all without one. A `forEach` just before it gets cursors. */
export interface Resume {
  op: 'resume';
  input: Plan;
  after: Cursor | undefined;
  /** The run's own, which this step opens once it has checked the cursor. */
  rejects: RejectsFile | undefined;
  /** What a cursor knows the steps by. */
  signature: string;
  /** Why these steps can have no cursor, if they cannot. */
  obstacle: Message | undefined;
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
  within?: Reach;
}

export interface Diff extends Keyed {
  op: 'diff';
  right: Plan;
  on: KeySpec[][];
  /** Whether it gives a row for each cell that differs. */
  cells?: boolean;
  /** Is called as a run begins. */
  watch?(found: Differences): void;
}

/** A step whose operator says all about itself. */
export interface Apply extends Keyed {
  op: 'apply';
  operator: Operator;
}

/** Orders rows for a folder with a file for each key. It is always the last step. */
export interface Split extends Keyed {
  op: 'split';
  by: KeySpec[];
}

export type Plan =
  | Read
  | Values
  | Branch
  | Evaluate
  | Call
  | Assign
  | Validate
  | Rename
  | Batch
  | Cast
  | Resume
  | Through
  | Project
  | Limit
  | Sort
  | Group
  | Fold
  | Groups
  | Join
  | Diff
  | Apply
  | Split;

/** The steps of a plan, bound or not, each after its inputs. */
export function stepsOf<Step extends object>(step: Step): Step[] {
  const { input, right } = step as { input?: Step; right?: Step };
  return [...(input ? stepsOf(input) : []), ...(right ? stepsOf(right) : []), step];
}
