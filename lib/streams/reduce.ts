import { PassThrough, type Readable, type Transform } from 'node:stream';
import {
  awaitedLater,
  type Deferred,
  deferred,
  isThenable,
  shareEventLoop,
  type Wait,
} from '../base/async.js';
import { optionError, show, usageError } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { checkSchema, type Schema } from '../keys/schema.js';
import { BatchInlet, type Flow, type FrameBatch, wrongChunk } from './batch.js';
import { counterOf, type Params, type ReduceContext } from './context.js';
import { GroupReader } from './groups.js';
import { pullStep } from './pull.js';
import { Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';

/** A group's values, read as they are asked for. They can be read once, while the reducer runs. */
export interface Values<K, V> extends AsyncIterable<V> {
  /** Each value with its full key. */
  entries(): AsyncIterable<[K, V]>;
}

/** Yields any number of outputs for a group. `key` is the full key of its first record. */
export type GeneratorReducer<K, V, Out> = (
  key: K,
  values: Values<K, V>,
  context: ReduceContext<K>,
) => AsyncIterable<Out> | Iterable<Out>;

/** A synchronous reducer, and the faster kind. */
export interface FoldReducer<K, V, Accumulator, Out> {
  init(key: K, context: ReduceContext<K>): Accumulator;
  step(accumulator: Accumulator, value: V, context: ReduceContext<K>): Accumulator;
  /** Returns the group's output, or undefined for none. */
  finish(accumulator: Accumulator, key: K, context: ReduceContext<K>): Out | undefined;
}

export type Reducer<K, V, Accumulator, Out> =
  GeneratorReducer<K, V, Out> | FoldReducer<K, V, Accumulator, Out>;

export interface ReduceOptions extends StageOptions {
  /** Becomes `context.params`. */
  params?: Params | undefined;
  /** Emits a `PartitionOutput` for each partition in turn, in place of the outputs themselves. */
  perPartition?: boolean | undefined;
}

/** Takes a reducer's outputs. If it asks, it is told of every partition in turn, also of empty ones. */
export interface PartitionedStep<Out> extends Step<Out> {
  beginPartition?(partition: number): Wait;
}

/** One run of a reducer over all groups. */
class Reduction<K, V, Out> {
  readonly #batches: AsyncIterator<FrameBatch>;
  readonly #flow: Flow;
  readonly #next: PartitionedStep<Out>;
  readonly #reader: GroupReader<K, V>;
  readonly #context: { -readonly [Name in keyof ReduceContext<K>]: ReduceContext<K>[Name] };
  /** Whether the reader is on a record that has not been handed out. */
  #hasRecord = false;
  #loading: Promise<boolean> | undefined;

  constructor(flow: Flow, batches: AsyncIterator<FrameBatch>, params: Params, next: PartitionedStep<Out>) {
    const reader = new GroupReader<K, V>(flow);
    this.#flow = flow;
    this.#batches = batches;
    this.#next = next;
    this.#reader = reader;
    this.#context = {
      params,
      partition: -1,
      file: undefined,
      line: undefined,
      count: counterOf(flow.monitor),
      get key() {
        return reader.key();
      },
    };
  }

  begin(first: FrameBatch): void {
    this.#reader.load(first);
  }

  async fold<Accumulator>(fold: FoldReducer<K, V, Accumulator, Out>): Promise<void> {
    const reader = this.#reader;
    const context = this.#context;
    for (let more = reader.next() || (await this.#load()); more;) {
      if (reader.partition !== context.partition) await this.#enter(reader.partition);
      const key = reader.enterGroup();
      let accumulator = fold.init(key, context);
      do {
        accumulator = fold.step(accumulator, reader.value(), context);
        more = reader.next() || (await this.#load());
      } while (more && !reader.beginsGroup);

      const output = fold.finish(accumulator, key, context);
      if (isThenable(output) || isThenable(accumulator))
        throw usageError('a fold must not be async; use an async generator');
      const wait = output === undefined ? undefined : this.#push(output);
      if (wait) await wait;
    }
    await this.#enter(this.#flow.partitions - 1);
  }

  async generate(reducer: GeneratorReducer<K, V, Out>): Promise<void> {
    const reader = this.#reader;
    for (this.#hasRecord = reader.next() || (await this.#load()); this.#hasRecord;) {
      if (reader.partition !== this.#context.partition) await this.#enter(reader.partition);
      const group = { open: true };
      const outputs = reducer(reader.enterGroup(), this.#valuesOf(group), this.#context);
      if (typeof outputs !== 'object' || !(Symbol.asyncIterator in outputs || Symbol.iterator in outputs)) {
        void awaitedLater(Promise.resolve(outputs));
        throw usageError(
          'a reducer must be an async generator (async function*), or a fold { init, step, finish }',
        );
      }
      for await (const output of outputs) {
        const wait = this.#push(output);
        if (wait) await wait;
      }
      group.open = false;
      // The reducer may have asked for more values than it waited for.
      if (this.#loading) await this.#loading;
      while (!this.#hasRecord || !reader.beginsGroup) {
        this.#hasRecord = reader.next() || (await this.#load());
        if (!this.#hasRecord) break;
      }
    }
    await this.#enter(this.#flow.partitions - 1);
  }

  #valuesOf(group: { open: boolean }): Values<K, V> {
    const reader = this.#reader;
    let started = false;
    const iterate = <T>(read: () => T): AsyncIterator<T> => {
      if (started) throw usageError("a group's values can be read only once");
      started = true;
      return {
        next: async () => {
          if (!group.open) throw usageError("a group's values can be read only while its reducer runs");
          let more = true;
          while (more && group.open && (this.#loading || !(this.#hasRecord ||= reader.next())))
            more = await this.#loadForValues();
          if (!more || !group.open || reader.beginsGroup) return { done: true, value: undefined };
          this.#hasRecord = false;
          return { done: false, value: read() };
        },
      };
    };
    return {
      [Symbol.asyncIterator]: () => iterate(() => reader.value()),
      entries: () => ({
        [Symbol.asyncIterator]: () => iterate((): [K, V] => [reader.key(), reader.value()]),
      }),
    };
  }

  /** Calls of `next` may overlap. They wait for one load, and go on in the order they were made. */
  #loadForValues(): Promise<boolean> {
    return (this.#loading ??= this.#load().then((more) => {
      this.#loading = undefined;
      return (this.#hasRecord = more);
    }));
  }

  /** Moves to the first record of the next batch, and says whether there is one. */
  async #load(): Promise<boolean> {
    do {
      await shareEventLoop();
      const batch = await this.#batches.next();
      if (batch.done) return false;
      this.#reader.load(batch.value);
    } while (!this.#reader.next());
    return true;
  }

  async #enter(partition: number): Promise<void> {
    if (!this.#next.beginPartition) this.#context.partition = partition;
    while (this.#context.partition < partition) {
      this.#context.partition++;
      await this.#next.beginPartition?.(this.#context.partition);
    }
  }

  #push(output: Out): Wait {
    if (output === null || output === undefined)
      throw usageError(`a reducer cannot output ${show(output)}; wrap it in an object`);
    this.#flow.monitor.counters.reduceOut++;
    return this.#next.push(output);
  }
}

export function checkReducer(reducer: unknown): void {
  const { init, step, finish } = (reducer ?? {}) as Partial<FoldReducer<unknown, unknown, unknown, unknown>>;
  if (typeof reducer === 'function' || [init, step, finish].every((part) => typeof part === 'function'))
    return;
  throw optionError(
    `a reducer must be an async generator or a fold { init, step, finish }, but is ${show(reducer)}`,
  );
}

export function reduceStep<K, V, Accumulator, Out>(
  schema: Schema<K, V>,
  reducer: Reducer<K, V, Accumulator, Out>,
  { monitor, params = {} }: ReduceOptions,
  next: PartitionedStep<Out>,
): Step<FrameBatch> {
  checkSchema('reduceStream', schema);
  checkReducer(reducer);
  const inlet = new BatchInlet('reduceStream', 'mergeStream', monitor);

  async function* checked(batches: AsyncIterable<FrameBatch>): AsyncGenerator<FrameBatch> {
    for await (const batch of batches) {
      const { key, value } = inlet.accept(batch).schema;
      if (!batch.flow.sorted) throw wrongChunk('reduceStream', 'mergeStream', batch);
      if (key.name !== schema.key.name || value.name !== schema.value.name) {
        throw usageError(
          `reduceStream has a schema of ${schema.key.name} and ${schema.value.name}, but mapStream's is of ${key.name} and ${value.name}`,
        );
      }
      yield batch;
    }
  }

  return pullStep<FrameBatch>(async (input) => {
    const batches = checked(input);
    const first = await batches.next();
    if (first.done) return;
    const reduction = new Reduction<K, V, Out>(
      { ...inlet.flow!, schema: schema as Schema },
      batches,
      params,
      next,
    );
    reduction.begin(first.value);
    await (typeof reducer === 'function' ? reduction.generate(reducer) : reduction.fold(reducer));
  }, next);
}

/** Merged batches in, the reducer's outputs out. A group may be far larger than memory. */
export function reduceStream<K, V, Accumulator, Out>(
  schema: Schema<K, V>,
  reducer: Reducer<K, V, Accumulator, Out>,
  options: ReduceOptions = {},
): Transform {
  checkOptions('reduceStream', options, [...STAGE_OPTIONS, 'params', 'perPartition']);
  return new Stage<FrameBatch, unknown>('batches', 'items', options, (next) =>
    reduceStep(schema, reducer, options, options.perPartition ? partitionStreams(next) : next),
  );
}

/** One partition's outputs. Read it to its end, or destroy it, to get to the next. */
export interface PartitionOutput extends Readable {
  readonly partition: number;
}

/** Gives each partition's outputs a stream of their own, and passes on the streams. */
function partitionStreams<Out>(next: Step<PartitionOutput>): PartitionedStep<Out> {
  const open = new Set<PassThrough>();
  let current: PassThrough;
  let room: Deferred<void> | undefined;

  return {
    beginPartition(partition) {
      current?.end();
      const stream = (current = new PassThrough({ objectMode: true, highWaterMark: 4 }));
      const wake = (): void => void (stream === current && room?.resolve());
      open.add(stream);
      stream.on('drain', wake);
      stream.on('close', () => open.delete(stream) && wake());
      stream.on('error', (error) => next.abort(error));
      return next.push(Object.assign(stream, { partition }));
    },
    push: (output) => (current.destroyed || current.write(output) ? undefined : (room = deferred()).promise),
    end() {
      current?.end();
      return next.end();
    },
    abort(reason) {
      room?.reject(reason);
      for (const stream of open) stream.destroy(reason as Error);
      next.abort(reason);
    },
  };
}
