// What a mapper's `emit` does with its records.

import { cloneBytes } from '../base/bytes.js';
import { show, SpillwayError, usageError } from '../base/errors.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameWriter } from '../kernel/frames.js';
import { FRAME_HEADER, NumberType } from '../kernel/protocol.js';
import { sizeOf } from '../kernel/tasks.js';
import { END, ESCAPE, isNumberOf, none, numberTypeOf, text } from '../keys/scalars.js';
import { type Schema, writeRecord } from '../keys/schema.js';
import type { Type } from '../keys/type.js';
import { BATCH_SIZE, type Flow, FrameBatch } from './batch.js';

export type Emit<K, V> = (key: K, value: V) => void;

export function lateEmitError(): SpillwayError {
  return usageError('emit was called after the mapper had finished; return or await its promise');
}

/** Serializes records as they are emitted, so the caller may reuse its objects. */
export class Collector<K, V> {
  /** Whether a mapper is running, so that it may emit. */
  open = false;
  readonly full: FrameBatch[] = [];
  protected readonly flow: Flow;
  protected readonly frames = new FrameWriter();
  /** The item that is being mapped, and its number. A job names its records itself, and sets neither. */
  item: unknown;
  number = 0;

  constructor(flow: Flow) {
    this.flow = flow;
  }

  emit: Emit<K, V> = (key, value) => {
    if (!this.open) throw lateEmitError();
    try {
      writeRecord(this.flow.schema, key, value, this.frames);
    } catch (error) {
      if (!(error instanceof SpillwayError) || this.number === 0) throw error;
      throw error.with({ advice: `it was emitted for item ${this.number}, ${show(this.item)}` });
    }
    this.flow.monitor.counters.mapOut++;
    if (this.frames.length >= BATCH_SIZE) this.seal();
  };

  seal(): void {
    const { count } = this.frames;
    this.full.push(new FrameBatch(this.flow, cloneBytes(this.frames.take()), count));
  }

  /** Takes over another's records, after its own. */
  absorb(other: Collector<K, V>): void {
    if (other.full.length > 0 && this.frames.count > 0) this.seal();
    for (const batch of other.full.splice(0)) this.full.push(batch);
    this.frames.count += other.frames.count;
    this.frames.append(other.frames.take());
    if (this.frames.length >= BATCH_SIZE) this.seal();
  }
}

const WAITING_RECORDS = 4096;

/**
 * For a combiner of numbers, which takes them as they are. Keys of text wait too, since encoding many at once
 * takes half the time. Records are still checked as they are emitted.
 */
class NumberCollector<K, V> extends Collector<K, V> {
  readonly #space: Workspace;
  readonly #keysAlone: Schema;
  // These are filled by index, since `push` and growth are slow enough to show.
  readonly #values = new Array<unknown>(WAITING_RECORDS).fill(0);
  readonly #texts = new Array<string>(WAITING_RECORDS).fill('');
  #count = 0;
  /** About what the texts will take as frames. */
  #textSize = 0;

  constructor(flow: Flow, type: NumberType, space: Workspace) {
    super(flow);
    this.#space = space;
    const { schema, monitor } = flow;
    const { counters } = monitor;
    this.#keysAlone = { ...schema, value: none as Type<unknown> };
    const hasTextKeys = schema.key.codec.write === text.codec.write;
    this.emit = (key, value) => {
      if (!this.open) throw lateEmitError();
      // Throws, and names the key or the value as at any other emit.
      if (!isNumberOf(type, value)) writeRecord(schema, key, value, this.frames);
      if (hasTextKeys && typeof key === 'string' && key.isWellFormed()) {
        this.#texts[this.#count] = key;
        this.#textSize += FRAME_HEADER + key.length;
      } else writeRecord(this.#keysAlone, key, undefined, this.frames);
      // An encoding would have made 0 of -0.
      this.#values[this.#count++] = type === NumberType.Int32 ? (value as number) | 0 : value;
      counters.mapOut++;
      if (this.#count === WAITING_RECORDS || this.#textSize + this.frames.length >= BATCH_SIZE) this.seal();
    };
  }

  override seal(): void {
    const frames =
      this.#textSize > 0 ? this.#framesOf(this.#texts.slice(0, this.#count)) : cloneBytes(this.frames.take());
    this.full.push(new FrameBatch(this.flow, frames, this.#count, this.#values.slice(0, this.#count)));
    this.#count = this.#textSize = 0;
  }

  #framesOf(texts: string[]): Buffer {
    this.#space.checkOpen();
    const { heap, local } = this.#space.kernel;
    const { length: count } = texts;
    const keys = this.#space.kernel.store(Buffer.from(`${texts.join('\0')}\0`));
    const out = heap.allocate(sizeOf(keys) + count * FRAME_HEADER);
    try {
      const { start, end } = keys;
      if (local.count(start, end, END) === count && local.count(start, end, ESCAPE) === 0)
        return cloneBytes(heap.slice({ start: out.start, end: local.frameKeys(keys, out.start) }));
    } finally {
      heap.free(out);
      heap.free(keys);
    }
    for (const key of texts) writeRecord(this.#keysAlone, key, undefined, this.frames);
    return cloneBytes(this.frames.take());
  }
}

/** `combinesIn` is given if the records go to a combiner. */
export function collectorFor<K, V>(flow: Flow, combinesIn: Workspace | undefined): Collector<K, V> {
  const type = numberTypeOf(flow.schema.value.codec);
  return combinesIn && type !== undefined ? new NumberCollector(flow, type, combinesIn) : new Collector(flow);
}
