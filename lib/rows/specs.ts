// Specs as the compiler reads them: what is wrong with a literal one, and which rows it gives. Each type parses the
// literal that it is given, since a union of every valid spelling is slow to compile. A plain `string` always passes.

/** A row whose fields are not known. */
export type Row = Record<string, unknown>;

/** What a function may give as a key. Values order as their type does, and empty ones come last. */
export type KeyValue = string | number | bigint | boolean | Date | Uint8Array | null | undefined;

/** What `desc` gives. */
export interface Descending<T, Value = KeyValue> {
  readonly key: (row: T) => Value;
  readonly descending: true;
}

/** Untyped rows give `unknown`, which is checked when the chain runs. */
type KeyResult<T> = string extends keyof T ? unknown : KeyValue;

type RowKey<T> = string | ((row: T) => KeyResult<T>) | Descending<T, KeyResult<T>>;

/** A spec such as `'ts:date:desc'`, a function of the row, `desc` of one, or a list of these. */
export type RowKeys<T> = RowKey<T> | readonly RowKey<T>[];

/** An aggregate of your own. It sees a group's rows by arrival, and must not be async. */
export interface RowFold<T, Accumulator> {
  init(key: Row): Accumulator;
  step(accumulator: NoInfer<Accumulator>, row: T): NoInfer<Accumulator>;
  /** By default, the result is the accumulator. */
  finish?: ((accumulator: NoInfer<Accumulator>, key: Row) => unknown) | undefined;
}

/** Nothing more if there is no mistake, and otherwise a member that names it in the compiler's message. */
export type Checked<Mistake> = [Mistake] extends [never] ? unknown : { mistake: Mistake };

// Text

export type Trimmed<S> = S extends ` ${infer Rest}`
  ? Trimmed<Rest>
  : S extends `${infer Rest} `
    ? Trimmed<Rest>
    : S;
export type Word<S> = Lowercase<Trimmed<S> & string>;

/** A string that the compiler cannot read: one that is no literal, or has an escape. */
type IsOpaque<S extends string> =
  Record<never, never> extends Record<S, true> ? true : S extends `${string}\\${string}` ? true : false;

/** Each spec in a string or a list, as a union. One that cannot be read is `string`. */
export type SpecsIn<Given> = Given extends readonly (infer Each)[]
  ? SpecsIn<Each>
  : Given extends string
    ? IsOpaque<Given> extends true
      ? string
      : Given extends `${infer First},${infer Rest}`
        ? First | SpecsIn<Trimmed<Rest>>
        : Given
    : never;

type KeyType = 'num' | 'date' | 'text' | 'nocase' | 'natural' | 'locale';
export type Span = `${bigint}${'s' | 'm' | 'h' | 'd'}`;
type Bin = `bin=${number}`;
type Bucket = 'year' | 'quarter' | 'month' | 'week' | 'day' | 'hour' | 'minute' | Span | Bin;
type JoinModifier = KeyType | 'asc' | 'desc' | 'nullsfirst' | 'nullslast';
type Modifier = JoinModifier | Bucket;

type WordsIn<S> = S extends `${infer First}:${infer Rest}` ? Word<First> | WordsIn<Rest> : Word<S>;

/** The spec without the modifiers at its end. */
export type FieldIn<S, Known = Modifier> = S extends `${infer Name}:${infer Rest}`
  ? [WordsIn<Rest>] extends [Known]
    ? Name
    : `${Name}:${FieldIn<Rest, Known> & string}`
  : S;

// Fields

type FieldsOf<T> = T extends unknown ? `${Extract<keyof T, string | number>}` : never;

type Member<T, Name> = T extends readonly (infer Each)[]
  ? Name extends keyof T
    ? T[Name]
    : Each | undefined
  : Name extends keyof T
    ? T[Name]
    : undefined;

type HasPath<T, Path> = unknown extends T
  ? true
  : Path extends FieldsOf<NonNullable<T>>
    ? true
    : Path extends `${infer Name}.${infer Rest}`
      ? Name extends FieldsOf<NonNullable<T>>
        ? HasPath<Member<T, Name>, Rest>
        : false
      : false;

export type ValueAt<T, Path> = unknown extends T
  ? T
  : Path extends FieldsOf<NonNullable<T>>
    ? Member<T, Path>
    : Path extends `${infer Name}.${infer Rest}`
      ? ValueAt<Member<T, Name>, Rest>
      : unknown;

type NullIfEmpty<Value> = unknown extends Value
  ? null
  : [Extract<Value, null | undefined>] extends [never]
    ? never
    : null;

/** In a row that an operator made, what was undefined is null. */
export type Shown<Value> = unknown extends Value ? Value : NonNullable<Value> | NullIfEmpty<Value>;

export type Flat<T> = { [Name in keyof T]: T[Name] } & {};

export type FieldMistake<T, Name> =
  HasPath<T, Name> extends true ? never : `there is no field ${Name & string}`;

// Keys

type KeyMistake<T, S, Known = Modifier> = S extends string
  ? string extends S
    ? never
    : true extends HasPath<T, S | FieldIn<S, Known> | FieldIn<S, Exclude<Known, Bucket>>>
      ? never
      : S extends `${infer Name}:${infer Rest}`
        ? HasPath<T, Name> extends true
          ? `${Exclude<WordsIn<Rest>, Known>} is not a modifier here`
          : FieldMistake<T, Name>
        : FieldMistake<T, S>
  : never;

export type KeysMistake<T, Given> = KeyMistake<T, SpecsIn<Given>>;

type BucketIn<T, S> = S extends `${string}:${infer Rest}`
  ? string extends keyof T
    ? Extract<WordsIn<Rest>, Bucket>
    : S extends keyof T
      ? never
      : Extract<WordsIn<Rest>, Bucket>
  : never;

type KeyField<T, S> = string extends keyof T ? FieldIn<S> : S extends keyof T ? S : FieldIn<S>;

/** A bucket has its field's name, unless another key has that field too. */
type KeyName<T, S, All> = [BucketIn<T, S>] extends [never]
  ? KeyField<T, S>
  : FieldIn<S> extends FieldIn<Exclude<All, S>>
    ? `${FieldIn<S> & string}_${BucketIn<T, S> extends `bin=${infer Width}` ? `bin${Width}` : BucketIn<T, S>}`
    : FieldIn<S>;

type NamedKeys<T, All> = string extends All
  ? Row
  : {
      [S in All & string as KeyName<T, S, All> & string]: [BucketIn<T, S>] extends [never]
        ? Shown<ValueAt<T, KeyField<T, S>>>
        : (BucketIn<T, S> extends Bin ? number : string) | NullIfEmpty<ValueAt<T, FieldIn<S>>>;
    };

/** Functions are named `key`, `key2` and so on. */
type ComputedKeys<List, Count extends unknown[] = [unknown]> = List extends readonly [
  infer First,
  ...infer Rest,
]
  ? First extends ((row: never) => infer Value) | Descending<never, infer Value>
    ? Record<Count extends [unknown] ? 'key' : `key${Count['length']}`, Shown<Value>> &
        ComputedKeys<Rest, [...Count, unknown]>
    : ComputedKeys<Rest, Count>
  : unknown;

export type KeyRow<T, By> = Flat<
  NamedKeys<T, SpecsIn<By>> &
    ComputedKeys<[By] extends [never] ? [] : By extends readonly unknown[] ? By : [By]>
>;

// select

/** The equals sign of `bin=` gives no name. */
export type OldName<S> = S extends `${infer New}=${infer Old}` ? (New extends `${string}:bin` ? S : Old) : S;

export type Pattern = `${string}*${string}`;

/** The names that a name or a pattern stands for. */
export type Matches<S> = S extends `${infer Before}*${infer After}`
  ? `${Before}${string}${Matches<After> & string}`
  : S;

/** The members that match any of the patterns. */
export type Matching<T, Patterns> = [Patterns] extends [never]
  ? unknown
  : string extends keyof T
    ? Row
    : { [Name in keyof T as Extract<Name, Matches<Patterns>>]: T[Name] };

export type SelectMistake<T, Given> =
  SpecsIn<Given> extends infer S
    ? S extends string
      ? string extends S
        ? never
        : S extends Pattern
          ? never
          : FieldMistake<T, OldName<S>>
      : never
    : never;

export type SelectedRow<T, Given> =
  string extends SpecsIn<Given>
    ? Row
    : Flat<
        {
          [S in Exclude<SpecsIn<Given>, Pattern> as S extends `${infer New}=${string}` ? New : S]: Shown<
            ValueAt<T, OldName<S>>
          >;
        } & Matching<T, Extract<SpecsIn<Given>, Pattern>>
      >;

// set, drop and rename

export type FieldName<T> = T extends unknown ? Extract<keyof T, string> : never;

/** As `Omit`, but for each case of a union, and with the known members of a type that has an index signature. */
export type DroppedRow<T, Names> = T extends unknown
  ? Flat<{ [Name in keyof T as string extends Name ? Name : Exclude<Name, Names>]: T[Name] }>
  : never;

export type AssignedRow<T, Columns> = T extends unknown
  ? Flat<
      DroppedRow<T, keyof Columns> & {
        [Name in keyof Columns]: Columns[Name] extends (...values: never[]) => infer Value
          ? Awaited<Value>
          : never;
      }
    >
  : never;

type NewName<Names, Old> = { [Name in keyof Names]: Names[Name] extends Old ? Name : never }[keyof Names];

export type RenamedRow<T, Names> = string extends keyof T
  ? Row
  : T extends unknown
    ? Flat<{ [Name in keyof T as Name extends Names[keyof Names] ? NewName<Names, Name> : Name]: T[Name] }>
    : never;

// types

type NamedType =
  | 'text'
  | 'num'
  | 'bool'
  | 'date'
  | 'int32'
  | 'int64'
  | 'float64'
  | 'timestamp'
  | 'binary'
  | `decimal(${string}`;

/** The comma of `decimal(12,2)` leaves a spec `2)`. */
type TypeMistake<T, S> = string extends S
  ? never
  : S extends `${infer Name}:${infer Type}`
    ? Type extends `${string}:${string}`
      ? never
      : Word<Type> extends NamedType
        ? Name extends '*'
          ? never
          : FieldMistake<T, Name>
        : `${Type} is not a type`
    : S extends `${number})`
      ? never
      : `${S & string} is not NAME:TYPE`;

export type TypesMistake<T, Given> =
  SpecsIn<Given> extends infer S ? (S extends string ? TypeMistake<T, S> : never) : never;

type TypeSpec<T> = `${FieldsOf<T> | '*'}:${string}`;

/**
 * For `read<T>`, where the compiler infers nothing once `T` is given, so that no literal can be parsed. These patterns check
 * the first and the last name of a string, and every name of a list.
 */
export type TypesOf<T> = unknown extends T
  ? unknown
  : string extends keyof T
    ? unknown
    : { types?: TypeSpec<T> | readonly TypeSpec<T>[] | undefined } & {
        types?:
          | `${'' | `${string},` | `${string}, `}${FieldsOf<T> | '*'}:${NamedType}`
          | readonly string[]
          | undefined;
      };

// group

type Numeric = 'sum' | 'mean' | 'median' | `p${number}`;
type Typed = 'min' | 'max' | 'distinct';
type Untyped = Numeric | 'count' | 'stddev' | 'first' | 'last' | 'list';

export type AggregateMistake<T, S> = S extends string
  ? string extends S
    ? never
    : OldName<S> extends `${infer Verb}:${infer Field}`
      ? Word<Verb> extends Typed
        ? KeyMistake<T, Field, Word<Verb> extends 'distinct' ? KeyType | Bucket : KeyType>
        : Word<Verb> extends Untyped
          ? KeyMistake<T, Field, never>
          : `${Verb} is not an aggregate`
      : Word<OldName<S>> extends 'count'
        ? never
        : `${S} is not an aggregate with its field, such as sum:amount`
  : never;

export type IsNamed<Agg> = Agg extends string | readonly unknown[] ? false : true;

type OrCount<Agg> = unknown extends Agg ? 'count' : Agg extends undefined ? 'count' : Agg;

export type AggMistake<T, Agg> = AggregateMistake<
  T,
  SpecsIn<IsNamed<Agg> extends true ? Agg[keyof Agg] : Agg>
>;

type Resulting<Verb, Value, HasType> = Verb extends 'count' | 'distinct'
  ? number
  : Verb extends 'list'
    ? (unknown extends Value ? Value : NonNullable<Value>)[]
    : Verb extends 'stddev'
      ? number | null
      : Verb extends 'first' | 'last' | (HasType extends true ? Typed : never)
        ? Shown<Value>
        : number | (unknown extends Value ? never : Extract<Value, bigint>) | NullIfEmpty<Value>;

export type AggregateValue<T, S> = string extends S
  ? unknown
  : OldName<S> extends `${infer Verb}:${infer Field}`
    ? Resulting<Word<Verb>, ValueAt<T, KeyField<T, Field>>, Field extends KeyField<T, Field> ? false : true>
    : number;

export type AggregateName<T, S> = S extends `${infer Name}=${OldName<S> & string}`
  ? Name
  : S extends `${infer Verb}:${infer Field}`
    ? `${Word<Verb>}_${KeyField<T, Field> & string}`
    : Word<S>;

type FoldValue<Fold> = Fold extends { finish: (...values: never[]) => infer Value }
  ? Value
  : Fold extends { step: (...values: never[]) => infer Value }
    ? Value
    : unknown;

export type AggregateRow<T, Agg> =
  IsNamed<Agg> extends true
    ? {
        -readonly [Name in keyof Agg]: Agg[Name] extends string
          ? AggregateValue<T, Agg[Name]>
          : FoldValue<Agg[Name]>;
      }
    : string extends SpecsIn<Agg>
      ? Row
      : { [S in SpecsIn<Agg> as AggregateName<T, S> & string]: AggregateValue<T, S> };

/** Without keys there is a row even for no input, in which any field is empty. */
export type GroupedRow<T, By, Agg> = Flat<
  KeyRow<T, By> & AggregateRow<[By] extends [never] ? Partial<T> : T, OrCount<Agg>>
>;

// join

export type LeftName<S> = S extends `${infer Name}=${string}` ? Trimmed<Name> : S;
type RightName<S> = Trimmed<OldName<S>>;

/** `infer` makes the compiler show the words, and not this type's name. */
export type JoinMistake<Left, Right, On> =
  SidesMistake<Left, Right, On> extends infer Mistake ? `${Mistake & string}` : never;

type SidesMistake<Left, Right, On> =
  | KeyMistake<Left, LeftName<SpecsIn<On>>, JoinModifier>
  | `on the right, ${KeyMistake<Right, RightName<SpecsIn<On>>, JoinModifier>}`;

type NullIf<How, Kinds> = How extends Kinds ? null : never;

/** A side of objects or JSON that has no rows shows no members, so the other side's rows then lack them. */
type OptionalIf<How, Kinds, Part> = [Extract<How, Kinds>] extends [never] ? Part : Partial<Part>;

type RightPart<Left, Right, Keys, How> = {
  [
    Name in keyof Right as Name extends Keys
      ? never
      : Name extends keyof Left
        ? `${Name & string}_right`
        : Name
  ]: Right[Name] | NullIf<How, 'left' | 'full'>;
};

type LeftPart<Left, Keys, How> = { [Name in keyof Left as Extract<Name, Keys>]: Left[Name] } & OptionalIf<
  How,
  'right' | 'full',
  { [Name in keyof Left as Exclude<Name, Keys>]: Left[Name] | NullIf<How, 'right' | 'full'> }
>;

export type JoinedRow<Left, Right, On, How> = [How] extends ['semi' | 'anti']
  ? Left
  : string extends keyof Left | keyof Right | SpecsIn<On>
    ? Left & Row
    : Flat<
        LeftPart<Left, FieldIn<LeftName<SpecsIn<On>>>, How> &
          OptionalIf<How, 'left' | 'full', RightPart<Left, Right, FieldIn<RightName<SpecsIn<On>>>, How>>
      >;

// diff

/** A field that only one side has is empty in the other's rows. */
export type DiffRow<Old, New> = Flat<
  { _diff: 'added' | 'removed' | 'changed'; _changed: string | null } & (string extends keyof Old | keyof New
    ? Row
    : { [Name in keyof Old & keyof New]: Old[Name] | New[Name] } & {
        [Name in Exclude<keyof Old, keyof New>]?: Old[Name] | null;
      } & { [Name in Exclude<keyof New, keyof Old>]?: New[Name] | null })
>;
