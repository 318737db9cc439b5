// The options of a chain's sources, steps and ends.

import type { MonitorOptions } from '../base/monitor.js';
import type { ResourceOptions } from '../engine/workspace.js';
import type { FolderOptions } from '../exec/split.js';
import type { CsvOutputOptions } from '../formats/format.js';
import type { InputFormat, OutputFormat } from '../formats/registry.js';
import type { TableOptions } from '../formats/text/options.js';
import type { ParquetCompression } from '../formats/parquet/codecs.js';
import type { CompressedExtension } from '../io/compression.js';
import type { Specs } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import type { ShuffleOptions } from '../keys/random.js';
import type { Selection } from '../operators/sort.js';
import type { StageOptions } from '../streams/stage.js';
import type { RowFold, RowKeys } from './specs.js';

/** What a whole chain shares. The budget is divided evenly among the steps that sort. */
export interface FromOptions extends ResourceOptions, StageOptions, Pick<MonitorOptions, 'onReject'> {
  /** A file for the bad records, each as a line of NDJSON: `{ file, line, error, record }`. */
  rejects?: string | URL | undefined;
}

export interface ReadRowsOptions<Types = Specs> extends FromOptions, Omit<TableOptions, 'zeroTerminated'> {
  /** By default, that of the name or the content. */
  format?: InputFormat | undefined;
  /** Types of columns, such as `'zip:text,qty:num,at:date'`. The others are guessed. */
  types?: Types | undefined;
  /** A cursor that `forEach` gave. The chain gives only the rows after it. Without one, it gives all. */
  after?: string | null | undefined;
  /** What to call a stream in messages. Its extension may give the format. */
  name?: string | undefined;
}

export interface CallbackOptions {
  /** How many calls of an async callback may run at once. 1 by default. */
  concurrency?: number | undefined;
  /** If false, rows may pass one whose call is slow. By default they keep their order. */
  ordered?: boolean | undefined;
  /** With `'reject'`, a row whose callback throws goes to the rejects. By default the chain fails. */
  onError?: 'fail' | 'reject' | undefined;
}

/** A sort gives plain copies of objects. With these, a class comes back as itself. */
interface HookOptions<T, Stored> {
  /** Gives the plain data to keep of a row. By default, its enumerable members. */
  encode?: ((row: T) => Stored) | undefined;
  /** Makes the row again. */
  decode?: ((stored: NoInfer<Stored>) => T) | undefined;
}

export interface SortRowsOptions<T, By, Per, Stored>
  extends KeyOptions, HookOptions<T, Stored>, ShuffleOptions, Omit<Selection, 'per'> {
  /** Without it, CSV is ordered by all its columns, and any other row is its own key. */
  by?: By | RowKeys<T> | undefined;
  /** With it, `limit` counts within each group of these keys, and they order the groups. */
  per?: Per | RowKeys<T> | undefined;
  /** Turns every key of `by` around. */
  reverse?: boolean | undefined;
}

export interface GroupRowsOptions<T, By, Agg, Accumulators, Stored>
  extends KeyOptions, HookOptions<T, Stored> {
  /** Without it, all rows are one group. */
  by?: By | RowKeys<T> | undefined;
  /** Specs such as `['count', 'sum:amount']`, or an object of specs and folds by name. `count` by default. */
  agg?:
    (Agg & (Specs | { [Name in keyof Accumulators]: string | RowFold<T, Accumulators[Name]> })) | undefined;
}

export interface GroupsOptions<T, By, OrderBy, Stored> extends KeyOptions, HookOptions<T, Stored> {
  by: By | RowKeys<T>;
  /** The order of each group's rows. By default, that of their arrival. */
  orderBy?: OrderBy | RowKeys<T> | undefined;
}

export interface JoinRowsOptions<T, On, Kind, Time> extends KeyOptions {
  /** `'user_id=id'` names the left's field and then the right's. A function gets the rows of both sides. */
  on?: On | RowKeys<T> | undefined;
  /** `inner` by default. `semi` and `anti` give the left rows that have a match, or none. */
  how?: Kind | undefined;
  /** Gives the rows in the left's order. They stream if the right side fits in memory. Not for `right` or `full`. */
  keepOrder?: boolean | undefined;
  /** A key of numbers or dates. Each left row matches the right row whose value is the greatest not above its own. */
  asof?: Time | RowKeys<T> | undefined;
  /** With `asof`: no match lies further back than this span, such as `'2h'`, or this number. */
  within?: string | number | undefined;
}

export interface DiffRowsOptions<T, On, Cells> extends KeyOptions {
  /** The keys that identify a row, as for `join`. Without them, whole rows are compared. */
  on?: On | RowKeys<T> | undefined;
  /** Gives a row for each cell that differs. It needs `on`. */
  cells?: Cells | undefined;
}

export interface SplitRowsOptions<T, By, Types>
  extends KeyOptions, FolderOptions, Omit<WriteRowsOptions<Types>, 'format'> {
  /** Several keys nest folders. */
  by: By | RowKeys<T>;
  /** As for `write`, and perhaps a compression, as in `'csv.gz'`. */
  format?:
    | WriteRowsOptions['format']
    | CompressedExtension
    | `${NonNullable<WriteRowsOptions['format']>}.${CompressedExtension}`;
}

export interface WriteRowsOptions<Types = Specs> extends CsvOutputOptions {
  /** By default, what the path's extension asks for, or else the input's format, or else NDJSON. */
  format?: OutputFormat | undefined;
  /** Types of the output's columns, such as `'id:int32,price:decimal(12,2)'`. */
  types?: Types | undefined;
  /** For Parquet: the codec of its pages. `'snappy'` by default. */
  compression?: ParquetCompression | undefined;
  /** For a workbook: the name of its sheet. */
  sheet?: string | undefined;
}
