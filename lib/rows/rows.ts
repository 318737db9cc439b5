// The typed chain. Each method checks its arguments, and adds one step to its plan.

import type { Duplex, Readable } from 'node:stream';
import { optionError, show } from '../base/errors.js';
import { Handoff, type Producer } from '../base/handoff.js';
import type { Counters } from '../base/monitor.js';
import { checkFunction, checkInteger, checkOptions } from '../base/options.js';
import { type ColumnInfo, schemaOfPlan } from '../exec/columns.js';
import type { LoadContext } from '../exec/resuming.js';
import { explainPlan, type LoadCounters, runForEach, runToObjects } from '../exec/run.js';
import { runTee } from '../exec/tee.js';
import type { Specs } from '../keys/key-spec.js';
import { KEY_OPTIONS } from '../keys/notation.js';
import { describeOperator } from '../operators/describe/describe.js';
import { explode } from '../operators/explode.js';
import { flatten } from '../operators/flatten.js';
import type { Aggregates } from '../operators/group/aggregates.js';
import type { How } from '../operators/join/joining.js';
import { pivotOperator, type PivotRequest } from '../operators/pivot.js';
import { round } from '../operators/round.js';
import { SELECTION_OPTIONS } from '../operators/sort.js';
import { unpivotOperator, type UnpivotRequest } from '../operators/unpivot.js';
import { windowOperator, type WindowRequest } from '../operators/window/operator.js';
import { type Plan, stepsOf } from '../plan/nodes.js';
import {
  applyStep,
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
} from '../plan/steps.js';
import { type CallContext, keysOf } from '../plan/user-code.js';
import type { Job } from '../program/define.js';
import { parseSelect } from '../types/names.js';
import { callStep, dropStep, renameStep, setStep } from './calls.js';
import { fromStep, throughStep } from './inputs.js';
import { type JobRequest, jobStep } from './job.js';
import type {
  CallbackOptions,
  DiffRowsOptions,
  GroupRowsOptions,
  GroupsOptions,
  JoinRowsOptions,
  SortRowsOptions,
  SplitRowsOptions,
  WriteRowsOptions,
} from './options.js';
import type {
  CellDiffRow,
  Description,
  ExplodedRow,
  FlatRow,
  PivotedRow,
  PivotOptions,
  UnpivotedRow,
  UnpivotOptions,
  WindowedRow,
  WindowMistake,
  WindowOptions,
} from './reports.js';
import { discardUnclaimed, releasingOnError } from './single-use.js';
import type {
  AggMistake,
  AssignedRow,
  Checked,
  DiffRow,
  DroppedRow,
  FieldMistake,
  FieldName,
  GroupedRow,
  JoinedRow,
  JoinMistake,
  KeyRow,
  KeysMistake,
  Matches,
  Pattern,
  RenamedRow,
  Row,
  RowKeys,
  SelectedRow,
  SelectMistake,
  TypesMistake,
} from './specs.js';
import { readableOf, splitInto, type Target, writeTo } from './targets.js';

export type Many<T> = Iterable<T> | AsyncIterable<T>;

type Callback<T, Result> = (row: T, context: CallContext) => Result;

const HOOK_OPTIONS = [...KEY_OPTIONS, 'encode', 'decode'] as const;

function streamsOf(plan: Plan): unknown[] {
  return stepsOf(plan).flatMap((step) => ('streams' in step && step.streams) || []);
}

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
  filter<Kept extends T>(
    test: (row: T, context: CallContext) => row is Kept,
    options?: CallbackOptions,
  ): Rows<Kept>;
  filter(test: Callback<T, unknown>, options?: CallbackOptions): Rows<T>;
  filter(test: Callback<T, unknown>, options: CallbackOptions = {}): Rows<T> {
    return this.#then((plan) => callStep('filter', plan, test, options));
  }

  /**
   * Replaces each row. The callback may be async.
   *
   * @example
   * sales.map(async (sale) => ({ ...sale, rate: await rateOn(sale.date) }), { concurrency: 8 });
   */
  map<Out>(callback: Callback<T, Out>, options: CallbackOptions = {}): Rows<Awaited<Out>> {
    return this.#then((plan) => callStep('map', plan, callback, options));
  }

  /**
   * Replaces each row by any number of rows: an array, a generator or an async one.
   *
   * @example
   * orders.flatMap(({ id, items }) => items.map((item) => ({ id, ...item })));
   */
  flatMap<Out>(
    callback: Callback<T, Many<Out> | PromiseLike<Many<Out>>>,
    options: CallbackOptions = {},
  ): Rows<Out> {
    return this.#then((plan) => callStep('flatMap', plan, callback, options));
  }

  /**
   * Adds or replaces columns, and leaves the others as they are. Each function gets the row as it came, and may be async.
   *
   * @example
   * sales.set({ net: (sale) => sale.amount * 0.8 });
   */
  set<Columns extends Record<string, Callback<T, unknown>>>(
    columns: Columns,
    options: CallbackOptions = {},
  ): Rows<AssignedRow<T, Columns>> {
    return this.#then((plan) => setStep(plan, columns, options));
  }

  /**
   * Leaves out columns. In a name, `*` matches any characters.
   *
   * @example
   * users.drop('password', 'token');
   */
  drop<const Names extends FieldName<T> | Pattern>(...names: Names[]): Rows<DroppedRow<T, Matches<Names>>> {
    return this.#then((plan) => dropStep(plan, names));
  }

  /**
   * Gives columns new names, in their places.
   *
   * @example
   * sales.rename({ total: 'amount' });
   */
  rename<const Names extends Record<string, FieldName<T>>>(names: Names): Rows<RenamedRow<T, Names>> {
    return this.#then((plan) => renameStep(plan, names));
  }

  /**
   * Arrays of this many rows. The last may have fewer.
   *
   * @example
   * await sales.batch(5000).forEach((some) => insert(some));
   */
  batch(size: number): Rows<T[]> {
    return this.#then((input) => ({ op: 'batch', input, size: checkInteger('the size of batch', size, 1) }));
  }

  /**
   * Picks, orders and renames fields, as `--select` does. Each may be a path, or have a `*`. One that a row lacks is null.
   *
   * @example
   * sales.select('city', 'total=amount');
   */
  select<const Fields extends readonly (string | readonly string[])[]>(
    ...fields: Fields & { [Each in keyof Fields]: Checked<SelectMistake<T, Fields[Each]>> }
  ): Rows<SelectedRow<T, Fields>> {
    return this.#then((input) => {
      const selected = parseSelect((fields as readonly Specs[]).flat());
      return {
        op: 'project',
        input,
        selected: selected.map(({ field, alias = field }) => ({ field, alias })),
      };
    });
  }

  /**
   * The first rows. The source is read no further than they need, and a sort keeps only those.
   *
   * @example
   * sales.sort({ by: 'amount:desc' }).take(10);
   */
  take(count: number): Rows<T> {
    return this.#then((input) => ({
      op: 'limit',
      input,
      count: checkInteger('the count of take', count, 0),
    }));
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
    return this.#then((plan) => {
      const request: Omit<SortRequest, 'compare'> = options;
      checkOptions('sort', request, [
        'by',
        ...SELECTION_OPTIONS,
        'reverse',
        'shuffle',
        'seed',
        ...HOOK_OPTIONS,
      ]);
      return sortStep(plan, request);
    });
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
    return this.#then((plan) => {
      const request: GroupRequest = options;
      checkOptions('group', request, ['by', 'agg', ...HOOK_OPTIONS]);
      return groupStep(plan, request);
    });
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
    return this.#then((plan) => {
      const request = options as GroupsRequest;
      checkOptions('groups', request, ['by', 'orderBy', ...HOOK_OPTIONS]);
      return groupsStep(plan, request);
    });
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
    return this.#then((plan) => {
      const request = options as JoinRequest;
      checkOptions('join', request, ['on', 'how', 'keepOrder', 'asof', 'within', ...KEY_OPTIONS]);
      return joinStep(plan, Rows.#planOf(right), request);
    }, right);
  }

  /**
   * Gives the rows that differ between these and newer ones, in key order, as `spillway diff` does.
   *
   * @example
   * read<User>('monday.csv').diff(read<User>('tuesday.csv'), { on: 'id' });
   */
  diff<New, const On extends string | object = never, const Cells extends boolean = false>(
    newer: Many<New>,
    options?: DiffRowsOptions<T | New, On, Cells> & Checked<JoinMistake<T, New, On>>,
  ): Rows<Cells extends true ? CellDiffRow<T, New, On> : DiffRow<T, New>>;
  diff(newer: Many<unknown>, options: object = {}): unknown {
    return this.#then((plan) => {
      const request: DiffRequest = options;
      checkOptions('diff', request, ['on', 'cells', ...KEY_OPTIONS]);
      return diffStep(plan, Rows.#planOf(newer), request);
    }, newer);
  }

  /**
   * Gives the exact figures of each column, or each path of nested objects, as `spillway describe` does.
   *
   * @example
   * console.table(await read('sales.csv').describe().toArray());
   */
  describe(): Rows<Description> {
    return this.#then((plan) => applyStep(applyStep(plan, flatten), describeOperator()));
  }

  /**
   * Adds a column for each function, as `spillway window` does. The rows are in the order of `per`, `by` and arrival.
   *
   * @example
   * sales.window({ per: 'city', by: 'date', agg: { total: 'sum:amount:running', week: 'mean:amount:7d' } });
   */
  window<
    const Agg extends Aggregates,
    const Per extends RowKeys<T> = never,
    const By extends RowKeys<T> = never,
  >(
    options: WindowOptions<T, Per, By, Agg> & Checked<KeysMistake<T, Per | By> | WindowMistake<T, Agg>>,
  ): Rows<WindowedRow<T, Agg>>;
  window(options: object): unknown {
    return this.#then((plan) => {
      const request: WindowRequest = options;
      checkOptions('window', request, ['per', 'by', 'agg', 'keepOrder', ...KEY_OPTIONS]);
      const keys = { per: keysOf('per', request.per), by: keysOf('by', request.by) };
      return applyStep(plan, windowOperator({ ...request, ...keys }), request);
    });
  }

  /**
   * Gives a row for each key of `by`, with a member for each value of `on`, as `spillway pivot` does.
   *
   * @example
   * sales.pivot({ by: 'city', on: 'date:month', agg: 'sum:amount' });
   */
  pivot<
    const On extends RowKeys<T>,
    const By extends RowKeys<T> = never,
    const Agg extends Aggregates = 'count',
  >(
    options: PivotOptions<T, By, On, Agg> & Checked<KeysMistake<T, By | On> | AggMistake<T, Agg>>,
  ): Rows<PivotedRow<T, By, Agg>>;
  pivot(options: object): unknown {
    return this.#then((plan) => {
      const request: PivotRequest = options;
      checkOptions('pivot', request, ['by', 'on', 'agg', ...KEY_OPTIONS]);
      const keys = { by: keysOf('by', request.by), on: keysOf('on', request.on) };
      return applyStep(plan, pivotOperator({ ...request, ...keys }), request);
    });
  }

  /**
   * Gives a row for each cell that is not empty, as `spillway unpivot` does.
   *
   * @example
   * wide.unpivot({ keep: 'city', into: ['month', 'amount'] });
   */
  unpivot<
    const Keep extends Specs = never,
    const Columns extends Specs = never,
    const Into extends Specs = 'name,value',
  >(
    options?: UnpivotOptions<Keep, Columns, Into> & Checked<SelectMistake<T, Keep | Columns>>,
  ): Rows<UnpivotedRow<T, Keep, Columns, Into>>;
  unpivot(options: UnpivotRequest = {}): unknown {
    return this.#then((plan) => {
      checkOptions('unpivot', options, ['keep', 'columns', 'into']);
      return applyStep(plan, unpivotOperator(options));
    });
  }

  /**
   * Gives a row for each element of an array, in the array's place. For an empty one, it gives one row with null.
   *
   * @example
   * orders.explode('items').flatten();
   */
  explode<const Path extends string>(
    path: Path & Checked<FieldMistake<T, Path>>,
  ): Rows<ExplodedRow<T, Path>> {
    return this.#then((plan) => applyStep(plan, explode(path)));
  }

  /**
   * Makes members such as `'addr.city'` of nested objects. Arrays stay values.
   *
   * @example
   * await read('users.ndjson').flatten().write('users.csv');
   */
  flatten(): Rows<FlatRow<T>> {
    return this.#then((plan) => applyStep(plan, flatten));
  }

  /**
   * Rounds all fractions to so many places, half away from zero.
   *
   * @example
   * sales.group({ by: 'city', agg: 'mean:amount' }).round(2);
   */
  round(places: number): Rows<T> {
    return this.#then((plan) => applyStep(plan, round(places)));
  }

  /**
   * Passes the rows, as objects, through the five stages or any other Transforms. Those have their own budgets, and
   * can be used once.
   *
   * @example
   * sales.through<Total>(mapStream(totals, mapper), spillSortStream(), mergeStream(), reduceStream(totals, reducer));
   */
  through<Out = Row>(...transforms: Duplex[]): Rows<Out> {
    return this.#then(
      (plan) => {
        for (const transform of transforms)
          if (typeof transform?.pipe !== 'function' || typeof transform.write !== 'function')
            throw optionError(`through takes Transform streams, but got ${show(transform)}`);
        return transforms.length === 0 ? plan : throughStep(plan, transforms);
      },
      ...transforms,
    );
  }

  /**
   * Takes the rows through a job, and gives its results as objects. The job's `input` and `output` are not used.
   *
   * @example
   * clicks.run(sessionsJob, { params: { minutes: '30' } });
   */
  run<K, V, Accumulator, Out>(job: Job<T, K, V, Accumulator, Out>, options: JobRequest = {}): Rows<Out> {
    return this.#then((plan) => {
      checkOptions('run', options, ['params', 'partitions']);
      return jobStep(plan, job, options);
    });
  }

  /**
   * Writes the rows, and gives the counters. A path is replaced whole, and compressed as its name says. A stream is
   * ended, unless it is stdout or stderr.
   *
   * @example
   * const { records } = await sales.write('sales.ndjson.gz');
   */
  write<const Types extends Specs = never>(
    target: Target,
    options?: WriteRowsOptions<Types> & Checked<TypesMistake<T, Types>>,
  ): Promise<Counters>;
  write(target: Target, options: WriteRowsOptions = {}): Promise<Counters> {
    return this.#ending(() => writeTo(this.#plan, target, options));
  }

  /**
   * Writes a file for each key, as `spillway split` does, and gives the counters. The folder appears whole.
   *
   * @example
   * await sales.split('by-month', { by: 'date:month', format: 'csv.gz' });
   */
  split<const By extends RowKeys<T>, const Types extends Specs = never>(
    folder: string | URL,
    options: SplitRowsOptions<T, By, Types> & Checked<KeysMistake<T, By> | TypesMistake<T, Types>>,
  ): Promise<Counters>;
  split(folder: string | URL, options: object): Promise<Counters> {
    return this.#ending(() => splitInto(this.#plan, folder, options));
  }

  /**
   * The rows as a stream of bytes.
   *
   * @example
   * await pipeline(sales.stream({ format: 'ndjson' }), createGzip(), response);
   */
  stream<const Types extends Specs = never>(
    options?: WriteRowsOptions<Types> & Checked<TypesMistake<T, Types>>,
  ): Readable;
  stream(options: WriteRowsOptions = {}): Readable {
    const streams = streamsOf(this.#plan);
    // A stream that is destroyed before its first read never runs the chain.
    return releasingOnError(streams, () => readableOf(this.#plan, options)).once('close', () =>
      discardUnclaimed(streams),
    );
  }

  /**
   * Calls a function for each row, awaits each call, and gives the counters.
   *
   * @example
   * await read('orders.csv', { after: saved }).batch(5000).forEach((orders, { cursor }) => insertAndSave(orders, cursor));
   */
  forEach(
    callback: (row: T, context: LoadContext) => unknown,
    options: Omit<CallbackOptions, 'ordered'> = {},
  ): Promise<LoadCounters> {
    return this.#ending(async () => runForEach(callStep('forEach', this.#plan, callback, options)));
  }

  /**
   * Reads the rows once for several chains, which share the budget, and gives their results. If one fails, all do.
   *
   * @example
   * const [, totals] = await sales.tee((all) => all.write('sales.parquet'), (all) => all.group({ by: 'city' }).toArray());
   */
  tee<Results extends unknown[]>(
    ...branches: { [Each in keyof Results]: (rows: Rows<T>) => Results[Each] }
  ): Promise<{ [Each in keyof Results]: Awaited<Results[Each]> }>;
  tee(...branches: ((rows: Rows<T>) => unknown)[]): Promise<unknown[]> {
    return this.#ending(async () => {
      if (branches.length === 0)
        throw optionError("tee needs a branch, such as (rows) => rows.write('all.csv')");
      for (const branch of branches) checkFunction('a branch of tee', branch);
      return runTee(
        this.#plan,
        branches.map((branch) => (source) => branch(Rows.of(source))),
      );
    });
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
    const produce: Producer<unknown> = (put, putAhead) =>
      this.#ending(() => runToObjects(this.#plan, put, { signal: left.signal }, putAhead));
    return new Handoff(produce, () => left.abort()) as Handoff<T>;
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
    return rows instanceof Rows ? rows.#plan : fromStep(rows, {});
  }

  /** Adds a step. If its arguments are wrong, the chain's streams are released, and so are those `given` to the step. */
  #then<Out>(step: (plan: Plan) => Plan, ...given: unknown[]): Rows<Out> {
    const others = given.flatMap((each) => (each instanceof Rows ? streamsOf(each.#plan) : [each]));
    return new Rows(releasingOnError([...streamsOf(this.#plan), ...others], () => step(this.#plan)));
  }

  /** However early the work fails, the streams that the chain was given are released. */
  #ending<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().finally(() => discardUnclaimed(streamsOf(this.#plan)));
  }
}
