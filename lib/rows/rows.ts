// The typed chain. Each method checks its arguments, and adds one link.

import { type Duplex, type Readable, Writable } from 'node:stream';
import { WritableStream } from 'node:stream/web';
import { fileURLToPath } from 'node:url';
import { optionError, show } from '../base/errors.js';
import { Handoff, type Producer } from '../base/handoff.js';
import type { Counters } from '../base/monitor.js';
import { checkChoice, checkFunction, checkInteger, checkOptions } from '../base/options.js';
import { planBudget } from '../engine/budget.js';
import { RESOURCE_OPTIONS, type ResourceOptions } from '../engine/workspace.js';
import { parseSelect } from '../formats/columns.js';
import { type TableOptions, TEXT_OPTIONS } from '../formats/text/options.js';
import { KEY_OPTIONS, type KeyOptions, type Specs } from '../keys/key-spec.js';
import type { How } from '../operators/join/joining.js';
import { type Selection, SELECTION_OPTIONS } from '../operators/sort.js';
import { checkStageOptions, STAGE_OPTIONS, type StageOptions } from '../streams/stage.js';
import {
  type Callback,
  type Calling,
  filtering,
  flatMapped,
  type ItemSource,
  mapped,
  Take,
} from './callbacks.js';
import type { Chain, Link, Scope } from './chain.js';
import { groupingBy, type GroupRequest, groupsBy, type GroupsRequest } from './grouping.js';
import { fromChain, passingThrough, readChain, type ReadInput } from './inputs.js';
import { CHAIN_FORMATS, toFile, toReadable, toStream, writeRelation, type Writing } from './output.js';
import { finalItems, itemSourceOf, type Relation, selectingFields, sift } from './relation.js';
import { discardUnclaimed } from './single-use.js';
import { sorting, type SortRequest } from './sorting.js';
import type {
  AggMistake,
  Checked,
  Descending,
  DiffRow,
  GroupedRow,
  JoinedRow,
  JoinMistake,
  KeyRow,
  KeysMistake,
  Row,
  RowFold,
  RowKeys,
  SelectedRow,
  SelectMistake,
} from './specs.js';
import type { ShuffleOptions } from '../keys/random.js';
import { diffingWith, type DiffRequest, joiningWith, type JoinRequest } from './sides.js';
import { splitChain, type SplitRequest } from './split-output.js';
import type { FolderOptions } from './splitting.js';
import type { CompressedExtension } from '../io/compression.js';
import type { Job } from '../program/define.js';
import { type JobRequest, runningJob } from './job.js';

/** What a whole chain shares. The budget is divided evenly among the steps that sort. */
export interface FromOptions extends ResourceOptions, StageOptions {}

export interface ReadRowsOptions extends FromOptions, Omit<TableOptions, 'zeroTerminated'> {
  /** For CSV: types of columns, such as `'zip:text,qty:num,at:date'`. The others are what their first 1,000 rows show. */
  types?: Specs | undefined;
  /** What to call a stream in messages. Its extension may give the format. */
  name?: string | undefined;
}

export interface CallbackOptions {
  /** How many calls of an async callback may run at once. Rows keep their order. 1 by default. */
  concurrency?: number | undefined;
}

/** A sort gives plain copies of objects. With these, a class comes back as itself. */
interface HookOptions<T, Stored> {
  /** Gives the plain data to keep of a row. By default, its enumerable members. */
  encode?: ((row: T) => Stored) | undefined;
  /** Makes the row again. */
  decode?: ((stored: NoInfer<Stored>) => T) | undefined;
}

interface SortRowsOptions<T, By, Per, Stored>
  extends KeyOptions, HookOptions<T, Stored>, ShuffleOptions, Omit<Selection, 'per'> {
  /** Without it, CSV is ordered by all its columns, and any other row is its own key. */
  by?: By | RowKeys<T> | undefined;
  /** With it, `limit` counts within each group of these keys, and they order the groups. */
  per?: Per | RowKeys<T> | undefined;
  /** Turns every key of `by` around. */
  reverse?: boolean | undefined;
}

interface GroupRowsOptions<T, By, Agg, Accumulators, Stored> extends KeyOptions, HookOptions<T, Stored> {
  /** Without it, all rows are one group. */
  by?: By | RowKeys<T> | undefined;
  /** Specs such as `['count', 'sum:amount']`, or an object of specs and folds by name. `count` by default. */
  agg?:
    (Agg & (Specs | { [Name in keyof Accumulators]: string | RowFold<T, Accumulators[Name]> })) | undefined;
}

interface GroupsOptions<T, By, OrderBy, Stored> extends KeyOptions, HookOptions<T, Stored> {
  by: By | RowKeys<T>;
  /** The order of each group's rows. By default, that of their arrival. */
  orderBy?: OrderBy | RowKeys<T> | undefined;
}

interface JoinRowsOptions<T, On, Kind, Time> extends KeyOptions {
  /** `'user_id=id'` names the left's field and then the right's. A function gets the rows of both sides. */
  on?: On | RowKeys<T> | undefined;
  /** `inner` by default. `semi` and `anti` give the left rows that have a match, or none. */
  how?: Kind | undefined;
  /** Gives the rows in the left's order. They stream if the right side fits in memory. Not for `right` or `full`. */
  keepOrder?: boolean | undefined;
  /** A key of numbers or dates. Each left row matches the right row whose value is the greatest not above its own. */
  asof?: Time | RowKeys<T> | undefined;
}

interface DiffRowsOptions<T, On> extends KeyOptions {
  /** The keys that identify a row, as for `join`. Without them, whole rows are compared. */
  on?: On | RowKeys<T> | undefined;
}

interface SplitRowsOptions<T, By>
  extends KeyOptions, FolderOptions, Pick<WriteRowsOptions, 'escapeFormulas'> {
  /** Several keys nest folders. */
  by: By | RowKeys<T>;
  /** As for `write`, and perhaps a compression, as in `'csv.gz'`. */
  format?:
    | WriteRowsOptions['format']
    | CompressedExtension
    | `${NonNullable<WriteRowsOptions['format']>}.${CompressedExtension}`;
}

export interface WriteRowsOptions {
  /** By default, what the path's extension asks for, or else the input's format, or else NDJSON. */
  format?: 'csv' | 'tsv' | 'ndjson' | 'json' | 'parquet' | 'table' | 'lines' | undefined;
  /** For CSV: puts an apostrophe before text that a spreadsheet would run as a formula. */
  escapeFormulas?: boolean | undefined;
}

type Many<T> = Iterable<T> | AsyncIterable<T>;

const FROM_OPTIONS = [...RESOURCE_OPTIONS, ...STAGE_OPTIONS] as const;
const HOOK_OPTIONS = [...KEY_OPTIONS, 'encode', 'decode'] as const;

function callingOf(owner: string, callback: (row: never) => unknown, options: CallbackOptions): Calling {
  checkFunction(`the callback of ${owner}`, callback);
  checkOptions(owner, options, ['concurrency']);
  return {
    owner,
    callback: callback as Callback,
    concurrency: checkInteger('concurrency', options.concurrency ?? 1, 1),
  };
}

/**
 * Rows that have yet to be read. Each method gives new `Rows`, and nothing runs until they are written or
 * iterated. Leaving a loop over them releases every file and thread.
 *
 * @example
 * for await (const sale of read<Sale>('sales.csv').sort({ by: 'amount:desc' })) console.log(sale.city);
 */
export class Rows<T = Row> implements AsyncIterable<T> {
  readonly #chain: Chain<Relation>;

  private constructor(chain: unknown) {
    this.#chain = chain as Chain<Relation>;
  }

  /** @internal */
  static of<T>(chain: Chain<Relation>): Rows<T> {
    return new Rows(chain);
  }

  /**
   * Keeps the rows that pass a test, which must not change them. Records of a file keep their bytes.
   *
   * @example
   * sales.filter((sale) => sale.amount > 100);
   */
  filter<Kept extends T>(test: (row: T) => row is Kept, options?: CallbackOptions): Rows<Kept>;
  filter(test: (row: T) => unknown, options?: CallbackOptions): Rows<T>;
  filter(test: (row: T) => unknown, options: CallbackOptions = {}): Rows<T> {
    const calling = callingOf('filter', test, options);
    return this.#pipe({
      hints: 'later',
      apply: (scope, rows) => sift(scope, rows, filtering(scope.space, calling)),
    });
  }

  /**
   * Replaces each row. The callback may be async.
   *
   * @example
   * sales.map(async (sale) => ({ ...sale, rate: await rateOn(sale.date) }), { concurrency: 8 });
   */
  map<Out>(callback: (row: T) => Out, options: CallbackOptions = {}): Rows<Awaited<Out>> {
    const calling = callingOf('map', callback, options);
    return this.#pipeItems(({ space }, items) => mapped(space, items, calling));
  }

  /**
   * Replaces each row by any number of rows: an array, a generator or an async one.
   *
   * @example
   * orders.flatMap(({ id, items }) => items.map((item) => ({ id, ...item })));
   */
  flatMap<Out>(
    callback: (row: T) => Many<Out> | PromiseLike<Many<Out>>,
    options: CallbackOptions = {},
  ): Rows<Out> {
    const calling = callingOf('flatMap', callback, options);
    return this.#pipeItems(({ space }, items) => flatMapped(space, items, calling));
  }

  /**
   * Picks, orders and renames fields, as `--select` does. Each may be a path. One that a row lacks is null.
   *
   * @example
   * sales.select('city', 'total=amount');
   */
  select<const Fields extends readonly (string | readonly string[])[]>(
    ...fields: Fields & { [Each in keyof Fields]: Checked<SelectMistake<T, Fields[Each]>> }
  ): Rows<SelectedRow<T, Fields>> {
    return this.#pipe(selectingFields(parseSelect((fields as readonly Specs[]).flat())));
  }

  /**
   * The first rows. The source is read no further than they need, and a sort keeps only those.
   *
   * @example
   * sales.sort({ by: 'amount:desc' }).take(10);
   */
  take(count: number): Rows<T> {
    checkInteger('the count of take', count, 0);
    return this.#pipe({
      hints: 'later',
      apply: (scope, rows) => rows.limited?.(count) ?? sift(scope, rows, new Take(count)),
    });
  }

  /**
   * Sorts as `spillway sort` does. Equal keys keep their order, and records of a file keep their bytes.
   *
   * @example
   * trips.sort({ by: [desc((trip) => trip.fare / trip.km), 'id'], per: 'city', limit: 3 });
   * trips.sort({ shuffle: true, seed: 7, limit: 1000 });
   */
  sort<const By extends RowKeys<T> = never, const Per extends RowKeys<T> = never, Stored = T>(
    options?: SortRowsOptions<T, By, Per, Stored> & Checked<KeysMistake<T, By | Per>>,
  ): Rows<T>;
  sort(options: object = {}): Rows<T> {
    const request: SortRequest = options;
    checkOptions('sort', request, [
      'by',
      ...SELECTION_OPTIONS,
      'reverse',
      'shuffle',
      'seed',
      ...HOOK_OPTIONS,
    ]);
    return this.#pipe(sorting({ ...request }));
  }

  /**
   * Gives a row for each key, in key order, as `spillway group` does. Keys that are functions are named `key`,
   * `key2` and so on.
   *
   * @example
   * sales.group({
   *   by: 'city',
   *   agg: { total: 'sum:amount', letters: { init: () => 0, step: (count, sale) => count + sale.product.length } },
   * });
   */
  group<const By extends RowKeys<T> = never, const Agg = unknown, Accumulators = Row, Stored = T>(
    options?: GroupRowsOptions<T, By, Agg, Accumulators, Stored> &
      Checked<KeysMistake<T, By> | AggMistake<T, Agg>>,
  ): Rows<GroupedRow<T, By, Agg>>;
  group(options: object = {}): unknown {
    const request: GroupRequest = options;
    checkOptions('group', request, ['by', 'agg', ...HOOK_OPTIONS]);
    return this.#pipe(groupingBy({ ...request }));
  }

  /**
   * Gives `[key, rows]` for each group, in key order. The rows are read as they are asked for, so a group may
   * exceed memory. They can be read once, until the next group is asked for.
   *
   * @example
   * for await (const [{ user }, rows] of clicks.groups({ by: 'user', orderBy: 'ts' }))
   *   for await (const click of rows) console.log(user, click.path);
   */
  groups<const By extends RowKeys<T>, const OrderBy extends RowKeys<T> = never, Stored = T>(
    options: GroupsOptions<T, By, OrderBy, Stored> & Checked<KeysMistake<T, By | OrderBy>>,
  ): Rows<[key: KeyRow<T, By>, rows: AsyncIterable<T>]>;
  groups(options: object): unknown {
    const request = options as GroupsRequest;
    checkOptions('groups', request, ['by', 'orderBy', ...HOOK_OPTIONS]);
    return this.#pipe(groupsBy({ ...request }));
  }

  /**
   * Joins as `spillway join` does. By default the rows are in key order, then left arrival, then right arrival.
   *
   * @example
   * sales.join(read<City>('cities.csv'), { on: 'city', how: 'left', keepOrder: true });
   * sales.join(read<Price>('prices.csv'), { on: 'product', asof: 'date=since' });
   */
  join<
    Right,
    const On extends string | object = never,
    const Kind extends How = 'inner',
    const Time extends string | object = never,
  >(
    right: Many<Right>,
    options: JoinRowsOptions<T | Right, On, Kind, Time> &
      ({ on: unknown } | { asof: unknown }) &
      Checked<JoinMistake<T, Right, On | Time>>,
  ): Rows<JoinedRow<T, Right, On, Kind>>;
  join(right: Many<unknown>, options: object): unknown {
    const request = options as JoinRequest;
    checkOptions('join', request, ['on', 'how', 'keepOrder', 'asof', ...KEY_OPTIONS]);
    return this.#pipe(joiningWith(Rows.#chainOf(right), { ...request }));
  }

  /**
   * Gives the rows that differ between these and newer ones, in key order, as `spillway diff` does.
   *
   * @example
   * read<User>('monday.csv').diff(read<User>('tuesday.csv'), { on: 'id' });
   */
  diff<New, const On extends string | object = never>(
    newer: Many<New>,
    options?: DiffRowsOptions<T | New, On> & Checked<JoinMistake<T, New, On>>,
  ): Rows<DiffRow<T, New>>;
  diff(newer: Many<unknown>, options: object = {}): unknown {
    const request: DiffRequest = options;
    checkOptions('diff', request, ['on', ...KEY_OPTIONS]);
    return this.#pipe(diffingWith(Rows.#chainOf(newer), { ...request }));
  }

  /**
   * Passes the rows, as objects, through the five stages or any other Transforms. Those have their own budgets, and
   * can be used once.
   *
   * @example
   * sales.through<Total>(mapStream(totals, mapper), spillSortStream(), mergeStream(), reduceStream(totals, reducer));
   */
  through<Out = Row>(...transforms: Duplex[]): Rows<Out> {
    for (const transform of transforms)
      if (typeof transform?.pipe !== 'function' || typeof transform.write !== 'function')
        throw optionError(`through takes Transform streams, but got ${show(transform)}`);
    return transforms.length === 0
      ? Rows.of(this.#chain)
      : this.#pipeItems(passingThrough(transforms), transforms);
  }

  /**
   * Takes the rows through a job, and gives its results as objects. The job's `input` and `output` are not used.
   *
   * @example
   * clicks.run(sessionsJob, { params: { minutes: '30' } });
   */
  run<K, V, Accumulator, Out>(job: Job<T, K, V, Accumulator, Out>, options: JobRequest = {}): Rows<Out> {
    checkOptions('run', options, ['params', 'partitions']);
    return this.#pipe(runningJob(job, options));
  }

  /**
   * Writes the rows, and gives the counters. A path is replaced whole, and compressed as its name says. A stream is
   * ended, unless it is stdout or stderr.
   *
   * @example
   * const { records } = await sales.write('sales.ndjson.gz');
   */
  write(
    target: string | URL | NodeJS.WritableStream | { getWriter(): unknown },
    options: WriteRowsOptions = {},
  ): Promise<Counters> {
    return this.#ending(async () => {
      const path = target instanceof URL ? fileURLToPath(target) : target;
      if (typeof path === 'string') return toFile(path, this.#writing('write', options, path));
      const stream = target instanceof WritableStream ? Writable.fromWeb(target) : (target as Writable);
      if (typeof stream?.write !== 'function')
        throw optionError(`write takes a path or a writable stream, but got ${show(target)}`);
      const name = (target as { path?: unknown }).path;
      return toStream(stream, (...ends) =>
        this.#writing('write', options, typeof name === 'string' ? name : undefined)(...ends),
      );
    });
  }

  /**
   * Writes a file for each key, as `spillway split` does, and gives the counters. The folder appears whole.
   *
   * @example
   * await sales.split('by-month', { by: 'date:month', format: 'csv.gz' });
   */
  split<const By extends RowKeys<T>>(
    folder: string | URL,
    options: SplitRowsOptions<T, By> & Checked<KeysMistake<T, By>>,
  ): Promise<Counters>;
  split(folder: string | URL, options: object): Promise<Counters> {
    return this.#ending(async () => {
      const request = options as SplitRequest;
      const path = folder instanceof URL ? fileURLToPath(folder) : folder;
      if (typeof path !== 'string' || path === '')
        throw optionError(`split takes the path of a folder, but got ${show(folder)}`);
      checkOptions('split', request, ['by', 'format', 'hive', 'overwrite', 'escapeFormulas', ...KEY_OPTIONS]);
      return splitChain(this.#chain, path, { ...request });
    });
  }

  /**
   * The rows as a stream of bytes.
   *
   * @example
   * await pipeline(sales.stream({ format: 'ndjson' }), createGzip(), response);
   */
  stream(options: WriteRowsOptions = {}): Readable {
    // A stream that is destroyed before its first read never runs the chain.
    return toReadable(this.#writing('stream', options)).once('close', () =>
      discardUnclaimed(this.#chain.parts.streams),
    );
  }

  /**
   * All the rows, which must fit in memory.
   *
   * @example
   * const [best] = await sales.sort({ by: 'amount:desc', limit: 1 }).toArray();
   */
  async toArray(): Promise<T[]> {
    const all: T[] = [];
    await this.#ending(() =>
      this.#chain.run((scope, rows) => finalItems(scope, rows)((row) => void all.push(row as T))),
    );
    return all;
  }

  /**
   * Runs the chain as far as its rows are asked for.
   *
   * @example
   * await pipeline(sales, formatStream('json'), process.stdout);
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<T> {
    const left = new AbortController();
    const produce: Producer<T> = async (put) =>
      void (await this.#ending(() =>
        this.#chain.run((scope, rows) => finalItems(scope, rows)((row) => put(row as T)), {
          signal: left.signal,
        }),
      ));
    return new Handoff(produce, () => left.abort());
  }

  static #chainOf(rows: Many<unknown>): Chain<Relation> {
    return (rows instanceof Rows ? rows : from(rows)).#chain;
  }

  #pipe<Out>(link: Link<Relation, Relation>): Rows<Out> {
    return new Rows(this.#chain.pipe(link));
  }

  #pipeItems<Out>(step: (scope: Scope, items: ItemSource) => ItemSource, streams?: Duplex[]): Rows<Out> {
    return this.#pipe({
      streams,
      apply: (scope, rows) => ({ input: rows.input, items: step(scope, itemSourceOf(scope, rows)) }),
    });
  }

  /** However early the work fails, the streams that the chain was given are released. */
  #ending<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().finally(() => discardUnclaimed(this.#chain.parts.streams));
  }

  #writing(owner: string, options: WriteRowsOptions, name?: string): Writing {
    checkOptions(owner, options, ['format', 'escapeFormulas']);
    if (options.format !== undefined) checkChoice('format', options.format, CHAIN_FORMATS);
    const output = { ...options, name };
    return (write, signal, end) =>
      this.#chain.run((scope, rows) => writeRelation(scope, rows, output, write).then(end), { signal });
  }
}

function checkResources(options: FromOptions): void {
  planBudget(options.memory, options.parallel);
  checkStageOptions(options);
}

/**
 * The records of CSV, TSV, NDJSON or JSON, read as the commands read them. `T` is your word for what they hold, and
 * is not checked. In CSV, a column of numbers gives numbers, and an empty cell gives null.
 *
 * @example
 * read<Flight>('flights.csv.gz', { nulls: ['NA'], memory: '256M' });
 */
export function read<T = Row>(
  input: ReadInput | readonly ReadInput[],
  options: ReadRowsOptions = {},
): Rows<T> {
  checkOptions('read', options, [
    'format',
    'types',
    'union',
    'name',
    ...TEXT_OPTIONS,
    ...KEY_OPTIONS,
    ...FROM_OPTIONS,
  ]);
  checkResources(options);
  return Rows.of(readChain(input, { ...options }));
}

/**
 * The items of an array, a generator, a stream, or any other iterable or async iterable.
 *
 * @example
 * from(database.query('SELECT * FROM clicks'), { memory: '64M' });
 */
export function from<T>(items: Many<T>, options: FromOptions = {}): Rows<T> {
  checkOptions('from', options, FROM_OPTIONS);
  checkResources(options);
  return Rows.of(fromChain(items, { ...options }));
}

/**
 * Turns the order of a key that is a function around. Empty values stay last.
 *
 * @example
 * trips.sort({ by: desc((trip) => trip.fare / trip.km) });
 */
export function desc<T, Value>(key: (row: T) => Value): Descending<T, Value> {
  if (typeof key === 'string')
    throw optionError(`desc takes a function; for a field, write ${show(`${key}:desc`)}`);
  checkFunction('the key of desc', key);
  return { key, descending: true };
}
