// The options of the steps that finish a report, and the rows that those give. specs.ts has the parts that they share.

import type { KeyOptions } from '../keys/notation.js';
import type {
  AggregateMistake,
  AggregateName,
  AggregateRow,
  AggregateValue,
  DroppedRow,
  FieldIn,
  FieldMistake,
  Flat,
  IsNamed,
  KeyRow,
  LeftName,
  Matches,
  OldName,
  Row,
  RowKeys,
  Shown,
  Span,
  SpecsIn,
  Trimmed,
  ValueAt,
  Word,
} from './specs.js';

// describe

/** The figures of one column. */
export interface Description {
  column: string;
  /** As the `types` option writes it. `json` stands for values that are nested or of several types. */
  type: string;
  /** The values that are not empty. */
  count: number;
  empty: number;
  distinct: number;
  min: unknown;
  max: unknown;
  mean: number | null;
  median: number | bigint | null;
  /** The most frequent value. Of several, the least. */
  top: unknown;
}

// window

export interface WindowOptions<T, Per, By, Agg> extends KeyOptions {
  /** The groups. Without it, all rows are one. */
  per?: Per | RowKeys<T> | undefined;
  /** The order within each group. A span is measured in its first key. */
  by?: By | RowKeys<T> | undefined;
  /** Specs such as `['rank', 'sum:amount:running']`, or an object of them by name. */
  agg: Agg;
  /** Gives the rows in their own order. */
  keepOrder?: boolean | undefined;
}

type Rank = 'row_number' | 'rank' | 'dense_rank';
type Frame = 'running' | `${bigint}rows` | Span;

/** A function as the spec without its last part, and that part: its frame or its distance. */
type Divided<S, Head extends string = ''> = S extends `${infer First}:${infer Rest}`
  ? Divided<Rest, `${Head}${First}:`>
  : Head extends `${infer Verb}:${infer Field}:`
    ? Word<S> extends (Word<Verb> extends 'lag' | 'lead' ? `${bigint}` : Frame)
      ? [Field extends '' ? Verb : `${Verb}:${Field}`, Word<S>]
      : [`${Head}${S & string}`, never]
    : [`${Head}${S & string}`, never];

type Bare<S> = Divided<OldName<S>>[0];
type Argument<S> = Divided<OldName<S>>[1];

type FunctionMistake<T, S> = S extends string
  ? string extends S
    ? never
    : Word<OldName<S>> extends Rank | `session:${Span}`
      ? never
      : Bare<S> extends `${'lag' | 'lead' | 'fill' | 'share'}:${infer Field}`
        ? FieldMistake<T, Field>
        : AggregateMistake<T, Bare<S>>
  : never;

export type WindowMistake<T, Agg> = FunctionMistake<
  T,
  SpecsIn<IsNamed<Agg> extends true ? Agg[keyof Agg] : Agg>
>;

type FunctionValue<T, S> = string extends S
  ? unknown
  : Word<OldName<S>> extends `session:${string}` | `share:${string}`
    ? number | null
    : Bare<S> extends `${'lag' | 'lead' | 'fill'}:${infer Field}`
      ? Shown<ValueAt<T, Field>> | null
      : AggregateValue<T, Bare<S>> | (Extract<Argument<S>, Span> extends never ? never : null);

type FunctionName<T, S> = S extends `${infer Name}=${OldName<S> & string}`
  ? Name
  : Word<S> extends `session:${string}`
    ? 'session'
    : [Argument<S>] extends [never]
      ? AggregateName<T, S>
      : `${AggregateName<T, Bare<S>> & string}_${Argument<S> & string}`;

type Functions<T, Agg> =
  IsNamed<Agg> extends true
    ? { -readonly [Name in keyof Agg]: FunctionValue<T, Agg[Name]> }
    : string extends SpecsIn<Agg>
      ? Row
      : { [S in SpecsIn<Agg> as FunctionName<T, S> & string]: FunctionValue<T, S> };

export type WindowedRow<T, Agg> = Flat<
  (string extends keyof Functions<T, Agg> ? T : DroppedRow<T, keyof Functions<T, Agg>>) & Functions<T, Agg>
>;

// pivot and unpivot

export interface PivotOptions<T, By, On, Agg> extends KeyOptions {
  /** The rows. Without it, there is one. */
  by?: By | RowKeys<T> | undefined;
  /** One key, whose values name the columns. */
  on: On | RowKeys<T>;
  /** The cells, as for `group`. `count` by default. */
  agg?: Agg | undefined;
}

type ValuesOf<T> = T[keyof T];

export type PivotedRow<T, By, Agg> = KeyRow<T, By> &
  Record<string, ValuesOf<AggregateRow<T, Agg>> | ValuesOf<KeyRow<T, By>> | null>;

export interface UnpivotOptions<Keep, Columns, Into> {
  /** The columns that each row repeats. In a name, `*` matches any characters. */
  keep?: Keep | undefined;
  /** In place of `keep`: the columns that give rows. */
  columns?: Columns | undefined;
  /** What to call the two new columns. `'name,value'` by default. */
  into?: Into | undefined;
}

type PairIn<Into> = Into extends readonly [string, string]
  ? Into
  : Into extends `${infer Name},${infer Value}`
    ? [Name, Trimmed<Value>]
    : [string, string];

type Unpivoted<T, Spread extends keyof T, Into extends readonly string[]> = Flat<
  Omit<T, Spread> & Record<Into[0], `${Spread & (string | number)}`> & Record<Into[1], NonNullable<T[Spread]>>
>;

export type UnpivotedRow<T, Keep, Columns, Into> = string extends keyof T | SpecsIn<Keep | Columns | Into>
  ? Row
  : Unpivoted<
      T,
      [Columns] extends [never]
        ? Exclude<keyof T, Matches<SpecsIn<Keep>>>
        : Extract<keyof T, Matches<SpecsIn<Columns>>>,
      PairIn<Into>
    >;

// explode and flatten

type Element<Value> = Value extends readonly (infer Each)[]
  ? Each | null
  : Value extends undefined
    ? null
    : Value;

export type ExplodedRow<T, Path> = T extends object
  ? {
      [Name in keyof T]: Name extends Path
        ? Element<T[Name]>
        : Path extends `${Name & string}.${infer Rest}`
          ? ExplodedRow<T[Name], Rest>
          : T[Name];
    }
  : T;

type Leaf = string | number | bigint | boolean | null | undefined | Iterable<unknown> | { toJSON(): unknown };

/** Each path with its value. Those within a member that may be empty may be absent. */
type Leaves<T, Prefix extends string, MayLack> = ValuesOf<{
  [Name in keyof T & string]-?:
    | (T[Name] extends Leaf
        ? never
        : Leaves<Exclude<T[Name], Leaf>, `${Prefix}${Name}.`, MayLack | Extract<T[Name], Leaf>>)
    | (unknown extends T[Name]
        ? [`${Prefix}${Name}`, unknown, true]
        : [Extract<T[Name], Leaf>] extends [never]
          ? never
          : [
              `${Prefix}${Name}`,
              Extract<T[Name], Leaf>,
              MayLack | Exclude<T[Name], Leaf> | Extract<T[Name], undefined>,
            ]);
}>;

type FromLeaves<All> = Flat<
  {
    [
      Each in All as Each extends [infer Path extends string, unknown, never] ? Path : never
    ]: Each extends unknown[] ? Each[1] : never;
  } & {
    [
      Each in All as Each extends [string, unknown, never]
        ? never
        : Each extends [infer Path extends string, ...unknown[]]
          ? Path
          : never
    ]?: Each extends unknown[] ? Each[1] : never;
  }
>;

export type FlatRow<T> = string extends keyof T ? Row : FromLeaves<Leaves<T, '', never>>;

// diff

/** The last three are null for a row that was added or removed. */
export type CellDiffRow<Old, New, On> = Flat<
  { _diff: 'added' | 'removed' | 'changed' } & KeyRow<
    Old | New,
    On extends object ? On : FieldIn<LeftName<SpecsIn<On>>>
  > & {
      column: string | null;
      old: unknown;
      new: unknown;
    }
>;
