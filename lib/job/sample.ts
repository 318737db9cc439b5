// Chooses the cuts of a total order from a sample of all map output. Each record draws a number from its
// position alone, and the lowest draws are kept. So samples can be joined in any order, with one result.

import { ByteReader, ByteWriter, hashBytes } from '../base/bytes.js';
import { clamp, KiB, MiB } from '../base/options.js';
import { FrameReader } from '../kernel/frames.js';
import { groupOrder, type Partitioner } from '../keys/partitioner.js';
import type { Schema } from '../keys/schema.js';
import type { FrameBatch } from '../streams/batch.js';

/** About 800 short keys, which balances a partition to within a few percent. */
const BYTES_PER_PARTITION = 64 * KiB;
const ENTRY_OVERHEAD = 64;

/** An encoded key as Latin-1 text, which is small in memory and easy to send. */
export type EncodedKey = string;

export interface SampleData {
  /** Every record that drew less than this is among the entries. */
  ceiling: number;
  entries: [draw: number, key: EncodedKey][];
}

export class Sample {
  readonly data: SampleData = { ceiling: 2 ** 32, entries: [] };
  readonly #capacity: number;
  #size = 0;

  constructor(partitions: number) {
    this.#capacity = clamp(partitions * BYTES_PER_PARTITION, MiB, 16 * MiB);
  }

  /** Takes the unpartitioned batches of the map task with this number, in their order. */
  collector(task: number): (batch: FrameBatch) => void {
    const position = new ByteWriter();
    position.uint32(task);
    position.uint32(0);
    let record = 0;
    return ({ frames }) => {
      for (const frame = new FrameReader(frames); frame.next();) {
        position.view.setUint32(4, record++);
        const draw = hashBytes(position.bytes, 0, position.length) >>> 0;
        if (draw < this.data.ceiling)
          this.#add(draw, frames.toString('latin1', frame.keyStart, frame.valueStart));
      }
    };
  }

  absorb({ ceiling, entries }: SampleData): void {
    this.data.ceiling = Math.min(this.data.ceiling, ceiling);
    for (const [draw, key] of entries) if (draw < this.data.ceiling) this.#add(draw, key);
  }

  trimmed(): SampleData {
    const { data } = this;
    data.entries.sort(([a], [b]) => a - b);
    let size = 0;
    const overflow = data.entries.find(
      ([, key], i) => (size += key.length + ENTRY_OVERHEAD) > this.#capacity && i > 0,
    );
    data.ceiling = Math.min(data.ceiling, overflow?.[0] ?? Infinity);
    data.entries = data.entries.filter(([draw]) => draw < data.ceiling);
    this.#size = 0;
    return data;
  }

  /** Rising, and fewer than the partitions. What a heavy key leaves is shared evenly among the rest. */
  cuts(schema: Schema, partitions: number): EncodedKey[] {
    const order = groupOrder(schema);
    const keys = this.trimmed()
      .entries.map(([, key]) => ({ key, loaded: order.load(readerOf(key)) }))
      .sort((a, b) => order.compare(a.loaded, b.loaded));
    const cuts: EncodedKey[] = [];
    for (let start = 0, i = 1; i < keys.length && cuts.length < partitions - 1; i++) {
      const share = (keys.length - start) / (partitions - cuts.length);
      if (i - start < share || order.compare(keys[i - 1].loaded, keys[i].loaded) === 0) continue;
      cuts.push(keys[i].key);
      start = i;
    }
    return cuts;
  }

  #add(draw: number, key: EncodedKey): void {
    this.data.entries.push([draw, key]);
    if ((this.#size += key.length + ENTRY_OVERHEAD) > this.#capacity) this.trimmed();
  }
}

function readerOf(key: EncodedKey): ByteReader {
  return new ByteReader(Buffer.from(key, 'latin1'));
}

/** With too few cuts, the partitions that have no keys lie before the last that has. */
export function rangePartitioner(schema: Schema, cuts: EncodedKey[], partitions: number): Partitioner {
  if (cuts.length === 0) return () => 0;
  const range = cuts.map((cut) => schema.group.read(readerOf(cut)));
  return { range: range.concat(new Array(partitions - 1 - cuts.length).fill(range.at(-1))) };
}
