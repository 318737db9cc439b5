import { NO_BYTES } from '../base/bytes.js';
import { GroupCursor, type GroupKey } from '../engine/group-cursor.js';
import { FrameReader } from '../kernel/frames.js';
import { groupOrder, partitionedOrder } from '../keys/partitioner.js';
import type { Order } from '../keys/type.js';
import { type Flow, type FrameBatch, keyOffset, partitionOf } from './batch.js';

/** The partition is the start of a frame's key, so no group spans two. */
function groupKeyOf(flow: Flow): GroupKey {
  const { schema, monitor } = flow;
  const offset = keyOffset(flow);
  const endOf: GroupKey['endOf'] =
    schema.group === schema.key.codec
      ? ({ valueStart }) => valueStart
      : ({ bytes, keyStart }) => schema.group.endOf(bytes, keyStart + offset, 0);
  if (!schema.group.order && !schema.compareGroups) return { endOf, isPrefixFree: true };
  const own = groupOrder(schema);
  const counted: Order = {
    load: (input) => own.load(input),
    compare: (a, b) => (monitor.counters.groupingComparisons++, own.compare(a, b)),
  };
  return { endOf, order: offset > 0 ? partitionedOrder(counted) : counted };
}

/** The groups of a reducer's records. It decodes only when asked. */
export class GroupReader<K, V> {
  partition = -1;
  readonly #flow: Flow;
  readonly #keyOffset: number;
  readonly #cursor: GroupCursor;
  /** The current group's latest record. It stays behind when the reader meets the next group. */
  #current = new FrameReader(NO_BYTES);
  #keyStart = 0;
  #valueStart = 0;

  constructor(flow: Flow) {
    this.#flow = flow;
    this.#keyOffset = keyOffset(flow);
    this.#cursor = new GroupCursor(groupKeyOf(flow));
  }

  /** Whether the reader is on the first record of a group that has not been entered. */
  get beginsGroup(): boolean {
    return this.#cursor.beginsGroup;
  }

  load(batch: FrameBatch): void {
    this.#cursor.load(batch.frames);
    this.#flow.monitor.counters.reduceIn += batch.length;
  }

  /** Moves to the next record of the batch, and says whether there is one. */
  next(): boolean {
    const cursor = this.#cursor;
    if (!cursor.next()) return false;
    if (cursor.beginsGroup) this.partition = partitionOf(this.#flow, cursor.frame);
    else this.#keep();
    return true;
  }

  /** Makes the group that begins here the current one, and gives its first key. */
  enterGroup(): K {
    this.#cursor.enter();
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
    const { frame } = this.#cursor;
    this.#current = frame;
    this.#keyStart = frame.keyStart + this.#keyOffset;
    this.#valueStart = frame.valueStart;
  }
}
