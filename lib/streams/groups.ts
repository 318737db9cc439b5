import { sameBytes } from '../base/bytes.js';
import { FrameReader } from '../kernel/frames.js';
import { groupOrder } from '../keys/partitioner.js';
import type { Order } from '../keys/type.js';
import { type Flow, type FrameBatch, keyOffset, partitionOf } from './batch.js';

/** Walks sorted records, batch after batch, and tells where groups begin. It decodes only when asked. */
export class GroupReader<K, V> {
  /** Whether the reader is on the first record of a group that has not been entered. */
  beginsGroup = false;
  partition = -1;
  readonly #flow: Flow;
  readonly #keyOffset: number;
  /** Unless groups are equal exactly when their bytes are. */
  readonly #order: Order | undefined;
  #frame = new FrameReader(Buffer.alloc(0));
  /** The current group's latest record. It stays behind when the reader meets the next group. */
  #current = this.#frame;
  #keyStart = 0;
  #valueStart = 0;
  // The current group: as the order loaded it, or as bytes in the batch where it began.
  #loaded: unknown;
  #groupBytes = this.#frame.bytes;
  #groupStart = 0;
  #groupLength = 0;

  constructor(flow: Flow) {
    const { schema } = flow;
    this.#flow = flow;
    this.#keyOffset = keyOffset(flow);
    this.#order = schema.group.order || schema.compareGroups ? groupOrder(schema) : undefined;
  }

  load(batch: FrameBatch): void {
    this.#frame = new FrameReader(batch.frames);
    this.#flow.monitor.counters.reduceIn += batch.length;
  }

  /** Moves to the next record of the batch, and says whether there is one. */
  next(): boolean {
    const frame = this.#frame;
    if (!frame.next()) return false;
    const partition = partitionOf(this.#flow, frame);
    const start = frame.keyStart + this.#keyOffset;
    this.beginsGroup = this.#order
      ? this.#beginsByOrder(this.#order, start, partition !== this.partition)
      : this.#beginsByBytes(start, partition !== this.partition);
    this.partition = partition;
    if (!this.beginsGroup) this.#keep();
    return true;
  }

  /** Makes the group that begins here the current one, and gives its first key. */
  enterGroup(): K {
    this.beginsGroup = false;
    this.#flow.monitor.counters.groups++;
    this.#keep();
    return this.key();
  }

  key(): K {
    return this.#flow.schema.key.codec.read(this.#current.from(this.#keyStart)) as K;
  }

  value(): V {
    return this.#flow.schema.value.codec.read(this.#current.from(this.#valueStart)) as V;
  }

  #keep(): void {
    this.#current = this.#frame;
    this.#keyStart = this.#frame.keyStart + this.#keyOffset;
    this.#valueStart = this.#frame.valueStart;
  }

  #beginsByOrder(order: Order, start: number, beginsPartition: boolean): boolean {
    const loaded = order.load(this.#frame.from(start));
    if (!beginsPartition) this.#flow.monitor.counters.groupingComparisons++;
    const begins = beginsPartition || order.compare(this.#loaded, loaded) !== 0;
    this.#loaded = loaded;
    return begins;
  }

  /** No encoding begins with another, so a key that starts with the group's bytes is in the group. */
  #beginsByBytes(start: number, beginsPartition: boolean): boolean {
    const { bytes, valueStart } = this.#frame;
    const fits = !beginsPartition && this.#groupLength <= valueStart - start;
    if (fits && sameBytes(this.#groupBytes, this.#groupStart, bytes, start, this.#groupLength)) return false;
    this.#groupBytes = bytes;
    this.#groupStart = start;
    this.#groupLength = this.#flow.schema.group.endOf(bytes, start, 0) - start;
    return true;
  }
}
