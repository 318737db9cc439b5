// The typed chain. Each method checks its arguments, and adds one step to its plan.

import { type Duplex, type Readable, Writable } from 'node:stream';
import { WritableStream } from 'node:stream/web';
import { fileURLToPath } from 'node:url';
import type { Wait } from '../base/async.js';
import { optionError, show } from '../base/errors.js';
import { Handoff, type Producer } from '../base/handoff.js';
import type { Counters } from '../base/monitor.js';
import { checkChoice, checkFunction, checkInteger, checkOptions } from '../base/options.js';
import { planBudget } from '../engine/budget.js';
import { RESOURCE_OPTIONS, type ResourceOptions } from '../engine/workspace.js';
import { type ColumnInfo, explainPlan, runToObjects, schemaOfPlan } from '../exec/run.js';
import { type FolderOptions, runToFolder, toFolder } from '../exec/split.js';
import { runToBytes } from '../exec/write.js';
import { type InputFormat, OUTPUT_FORMATS, type OutputFormat } from '../formats/registry.js';
import { type TableOptions, TEXT_OPTIONS } from '../formats/text/options.js';
import { type CompressedExtension, parseFileFormat } from '../io/compression.js';
import type { Specs } from '../keys/key-spec.js';
import { KEY_OPTIONS, type KeyOptions } from '../keys/notation.js';
import type { ShuffleOptions } from '../keys/random.js';
import type { How } from '../operators/join/joining.js';
import { type Selection, SELECTION_OPTIONS } from '../operators/sort.js';
import { type Call, type Plan, stepsOf } from '../plan/nodes.js';
import {
  type DiffRequest,
  diffStep,
  type GroupRequest,
  type GroupsRequest,
  groupsStep,
  groupStep,
  type JoinRequest,
  joinStep,
  type SortRequest,
  sortStep,
  splitStep,
} from '../plan/steps.js';
import type { Callback, GivenKeys } from '../plan/user-code.js';
import type { Job } from '../program/define.js';
import { checkStageOptions, STAGE_OPTIONS, type StageOptions } from '../streams/stage.js';
import { parseSelect } from '../types/names.js';
import { fromStep, type ReadInput, readStep, throughStep } from './inputs.js';
import { type JobRequest, jobStep } from './job.js';
import { discardUnclaimed } from './single-use.js';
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
import { toFile, toReadable, toStream, type Writer } from './targets.js';

/** What a whole chain shares. The budget is divided evenly among the steps that sort. */
export interface FromOptions extends ResourceOptions, StageOptions {}

export interface ReadRowsOptions extends FromOptions, Omit<TableOptions, 'zeroTerminated'> {
  /** By default, that of the name or the content. */
  format?: InputFormat | undefined;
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
  format?: OutputFormat | undefined;
  /** For CSV: puts an apostrophe before text that a spreadsheet would run as a formula. */
  escapeFormulas?: boolean | undefined;
}

type Many<T> = Iterable<T> | AsyncIterable<T>;

const FROM_OPTIONS = [...RESOURCE_OPTIONS, ...STAGE_OPTIONS] as const;
const HOOK_OPTIONS = [...KEY_OPTIONS, 'encode', 'decode'] as const;

function callStep(
  op: Call['op'],
  input: Plan,
  callback: (row: never) => unknown,
  options: CallbackOptions,
): Call {
  checkFunction(`the callback of ${op}`, callback);
  checkOptions(op, options, ['concurrency']);
  return {
    op,
    input,
    callback: callback as Callback,
    concurrency: checkInteger('concurrency', options.concurrency ?? 1, 1),
  };
}

const WRITTEN_FORMATS = [...OUTPUT_FORMATS, 'lines'] as const;

/**
 * Rows that have yet to be read. Each method gives new `Rows`, and nothing runs until they are written or
 * iterated. Leaving a loop over them releases every file and thread.
 *
 * @example
 * for await (const sale of read<Sale>('sales.csv').sort({ by: 'amount:desc' })) console.log(sale.city);
 */
export class Rows<T = Row> implements AsyncIterable<T> {
  readonly #plan: Plan;

  private constructor(plan: unknown) {
    this.#plan = plan as Plan;
  }

  /** @internal */
  static of<T>(plan: Plan): Rows<T> {
    return new Rows(plan);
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
    return new Rows(callStep('filter', this.#plan, test, options));
  }

  /**
   * Replaces each row. The callback may be async.
   *
   * @example
   * sales.map(async (sale) => ({ ...sale, rate: await rateOn(sale.date) }), { concurrency: 8 });
   */
  map<Out>(callback: (row: T) => Out, options: CallbackOptions = {}): Rows<Awaited<Out>> {
    return new Rows(callStep('map', this.#plan, callback, options));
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
    return new Rows(callStep('flatMap', this.#plan, callback, options));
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
    const selected = parseSelect((fields as readonly Specs[]).flat()).map(({ field, alias = field }) => ({
      field,
      alias,
    }));
    return Rows.of({ op: 'project', input: this.#plan, selected });
  }

  /**
   * The first rows. The source is read no further than they need, and a sort keeps only those.
   *
   * @example
   * sales.sort({ by: 'amount:desc' }).take(10);
   */
  take(count: number): Rows<T> {
    checkInteger('the count of take', count, 0);
    return Rows.of({ op: 'limit', input: this.#plan, count });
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
    const request: Omit<SortRequest, 'compare'> = options;
    checkOptions('sort', request, [
      'by',
      ...SELECTION_OPTIONS,
      'reverse',
      'shuffle',
      'seed',
      ...HOOK_OPTIONS,
    ]);
    return Rows.of(sortStep(this.#plan, request));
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
    return Rows.of(groupStep(this.#plan, request));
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
    return Rows.of(groupsStep(this.#plan, request));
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
    return Rows.of(joinStep(this.#plan, Rows.#planOf(right), request));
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
    return Rows.of(diffStep(this.#plan, Rows.#planOf(newer), request));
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
    return Rows.of(transforms.length === 0 ? this.#plan : throughStep(this.#plan, transforms));
  }

  /**
   * Takes the rows through a job, and gives its results as objects. The job's `input` and `output` are not used.
   *
   * @example
   * clicks.run(sessionsJob, { params: { minutes: '30' } });
   */
  run<K, V, Accumulator, Out>(job: Job<T, K, V, Accumulator, Out>, options: JobRequest = {}): Rows<Out> {
    checkOptions('run', options, ['params', 'partitions']);
    return Rows.of(jobStep(this.#plan, job, options));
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
      const request = options as KeyOptions &
        FolderOptions & { by: GivenKeys; format?: string; escapeFormulas?: boolean };
      const path = folder instanceof URL ? fileURLToPath(folder) : folder;
      if (typeof path !== 'string' || path === '')
        throw optionError(`split takes the path of a folder, but got ${show(folder)}`);
      checkOptions('split', request, ['by', 'format', 'hive', 'overwrite', 'escapeFormulas', ...KEY_OPTIONS]);
      const plan = splitStep(this.#plan, request);
      const destination = {
        ...parseFileFormat('format', request.format, WRITTEN_FORMATS),
        hive: request.hive,
        escapeFormulas: request.escapeFormulas,
      };
      return toFolder(path, request, [], (files) => runToFolder(plan, destination, files));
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
    return toReadable(this.#writing('stream', options)).once('close', () => this.#discardStreams());
  }

  /**
   * All the rows, which must fit in memory.
   *
   * @example
   * const [best] = await sales.sort({ by: 'amount:desc', limit: 1 }).toArray();
   */
  async toArray(): Promise<T[]> {
    const all: T[] = [];
    await this.#ending(() => runToObjects(this.#plan, (row) => void all.push(row as T)));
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
    const produce: Producer<T> = (put) =>
      this.#ending(() => runToObjects(this.#plan, put as (row: unknown) => Wait, { signal: left.signal }));
    return new Handoff(produce, () => left.abort());
  }

  /** The steps that a run would take, one on each line, with their columns and types. It reads only the tops of files. */
  explain(): Promise<string> {
    return this.#ending(() => explainPlan(this.#plan));
  }

  /** The columns and their types. For JSON and objects, it reads the first 1,000 rows. */
  schema(): Promise<ColumnInfo[]> {
    return this.#ending(() => schemaOfPlan(this.#plan));
  }

  static #planOf(rows: Many<unknown>): Plan {
    return (rows instanceof Rows ? rows : from(rows)).#plan;
  }

  #discardStreams(): void {
    discardUnclaimed(stepsOf(this.#plan).flatMap((step) => ('streams' in step && step.streams) || []));
  }

  /** However early the work fails, the streams that the chain was given are released. */
  #ending<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().finally(() => this.#discardStreams());
  }

  #writing(owner: string, options: WriteRowsOptions, name?: string): Writer {
    checkOptions(owner, options, ['format', 'escapeFormulas']);
    if (options.format !== undefined) checkChoice('format', options.format, WRITTEN_FORMATS);
    const output = { ...options, name };
    return (write, signal, end) => runToBytes(this.#plan, output, write, { signal }, end);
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
  return Rows.of(readStep(input, { ...options }));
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
  return Rows.of(fromStep(items, { ...options }));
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
