import type { Transform } from 'node:stream';
import { types } from 'node:util';
import pLimit from 'p-limit';
import { after, awaitedLater, isThenable, shareEventLoop, type Wait } from '../base/async.js';
import { usageError } from '../base/errors.js';
import { Monitor } from '../base/monitor.js';
import { checkFunction, checkInteger, checkOptions } from '../base/options.js';
import { checkSchema, type Schema } from '../keys/schema.js';
import { type Flow, FrameBatch } from './batch.js';
import { type MapContext, mapContext, type Origin, type Params } from './context.js';
import { pushAll, Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';
import type { Workspace } from '../engine/workspace.js';
import { Collector, collectorFor, type Emit } from './collector.js';

/** Emits any number of records for an item. If it returns a promise, it may emit until that settles. */
export type Mapper<Item, K, V> = (item: Item, emit: Emit<K, V>, context: MapContext) => unknown;

export interface MapOptions extends StageOptions {
  /** How many calls of an async mapper may run at once. Records keep the order of the input. 1 by default. */
  concurrency?: number | undefined;
  /** Becomes `context.params`. */
  params?: Params | undefined;
}

/** What a job adds. */
interface TaskOptions {
  origin?: Origin;
  /** Given if the records go to a combiner: a workspace that lasts as long as the step. */
  combinesIn?: Workspace | undefined;
}

/** A mapper that emits little still lets timers and signals through this often. */
const ITEMS_PER_TURN = 1024;

class MapStep<Item, K, V> implements Step<Item> {
  protected readonly flow: Flow;
  protected readonly mapper: Mapper<Item, K, V>;
  protected readonly collector: Collector<K, V>;
  protected readonly context: MapContext;
  readonly #next: Step<FrameBatch>;
  readonly #isInJob: boolean;
  #count = 0;

  constructor(
    schema: Schema<K, V>,
    mapper: Mapper<Item, K, V>,
    options: MapOptions & TaskOptions,
    next: Step<FrameBatch>,
  ) {
    const { monitor = new Monitor(), params = {}, origin, combinesIn } = options;
    this.flow = { schema: schema as Schema, partitions: 1, monitor, sorted: false };
    this.mapper = mapper;
    this.collector = collectorFor(this.flow, combinesIn);
    this.#next = next;
    this.#isInJob = origin !== undefined;
    this.context = mapContext(monitor, params, origin ?? {}, () => this.send());
  }

  push(item: Item): Wait {
    const { collector } = this;
    const items = ++this.flow.monitor.counters.mapIn;
    this.begin(collector, item);
    collector.open = true;
    const result = this.mapper(item, collector.emit, this.context);
    if (isThenable(result)) return Promise.resolve(result).then(() => this.#finishItem(items));
    return this.#finishItem(items);
  }

  end(): Wait {
    // Even an empty batch tells the later stages the schema and the monitor.
    this.collector.seal();
    return after(this.send(), () => this.#next.end());
  }

  abort(reason: unknown): void {
    this.#next.abort(reason);
  }

  protected begin(collector: Collector<K, V>, item: Item): void {
    if (this.#isInJob) return;
    collector.item = item;
    collector.number = ++this.#count;
  }

  protected send(): Wait {
    return after(pushAll(this.collector.full.splice(0), this.#next), shareEventLoop);
  }

  #finishItem(items: number): Wait {
    this.collector.open = false;
    return this.collector.full.length > 0 || items % ITEMS_PER_TURN === 0 ? this.send() : undefined;
  }
}

/** Each call collects its own records, which join the rest when those of all earlier items have. */
class ConcurrentMapStep<Item, K, V> extends MapStep<Item, K, V> {
  readonly #limit = pLimit(1);
  /** For each item under way, when its records have been passed on. */
  readonly #delivered: Promise<void>[] = [];

  withConcurrency(concurrency: number): this {
    this.#limit.concurrency = concurrency;
    return this;
  }

  override push(item: Item): Wait {
    this.flow.monitor.counters.mapIn++;
    const previous = this.#delivered.at(-1);
    const own = new Collector<K, V>(this.flow);
    this.begin(own, item);
    const drain = async (): Promise<void> => {
      await previous;
      this.collector.absorb(own);
      await this.send();
    };
    const context = { ...this.context, drain };
    const mapped = this.#limit(async () => {
      own.open = true;
      await this.mapper(item, own.emit, context);
      own.open = false;
    });
    const delivered = awaitedLater(mapped.then(drain));
    // At once, and not when the items before it are done.
    delivered.catch((error: unknown) => this.abort(error));
    this.#delivered.push(delivered);
    // Some items wait their turn, so that one slow call does not idle the others.
    return this.#delivered.length > 2 * this.#limit.concurrency ? this.#delivered.shift() : undefined;
  }

  override async end(): Promise<void> {
    await this.#delivered.at(-1);
    await super.end();
  }

  override abort(reason: unknown): void {
    this.#limit.clearQueue();
    super.abort(reason);
  }
}

export function checkMapper(name: string, mapper: unknown): void {
  checkFunction(name, mapper);
  // Its body would never run, and the output would be empty.
  if (types.isGeneratorFunction(mapper))
    throw usageError(`${name} must call emit(key, value), and not be a generator`);
}

export function mapStep<Item, K, V>(
  schema: Schema<K, V>,
  mapper: Mapper<Item, K, V>,
  options: MapOptions & TaskOptions,
  next: Step<FrameBatch>,
): Step<Item> {
  const { concurrency = 1 } = options;
  checkSchema('mapStream', schema);
  checkMapper('the mapper', mapper);
  return checkInteger('concurrency', concurrency, 1) === 1
    ? new MapStep(schema, mapper, options, next)
    : new ConcurrentMapStep(schema, mapper, options, next).withConcurrency(concurrency);
}

/** Items in, batches of serialized records out. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- once Item is given, the compiler infers no other
export function mapStream<Item, K = any, V = any>(
  schema: Schema<K, V>,
  mapper: Mapper<Item, K, V>,
  options: MapOptions = {},
): Transform {
  checkOptions('mapStream', options, [...STAGE_OPTIONS, 'concurrency', 'params']);
  return new Stage<Item, FrameBatch>('items', 'batches', options, (next) =>
    mapStep(schema, mapper, options, next),
  );
}
