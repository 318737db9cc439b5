import { ByteReader, ByteWriter, hashBytes } from '../base/bytes.js';
import { Mismatch, optionError, show, usageError } from '../base/errors.js';
import type { Schema } from './schema.js';
import { checkedOrder, type Order, orderOf } from './type.js';

/** A partitioned record's key starts with its partition, big-endian, so one sort orders by both. */
export const PARTITION_BYTES = 2;
export const MAX_PARTITIONS = 2 ** (8 * PARTITION_BYTES);

export type Partitioner<K = never> =
  | 'hash'
  /** Rising cut points, one fewer than the partitions. A key equal to a cut goes to the higher one. */
  | { range: readonly unknown[] }
  | ((key: K, partitions: number) => number);

/** Gives the partition of the key that `input` is at. */
export type Assign = (input: ByteReader) => number;

function byHash({ key, group, compareGroups }: Schema, partitions: number): Assign {
  const { hash } = group;
  if (hash && (group.order || !compareGroups))
    return (input) => (hash(group.read(input)) & 0x7fffffff) % partitions;
  if (group.order || compareGroups) {
    throw optionError(
      `hashing ${key.name} could split keys that its comparator calls equal; ` +
        'give the key class a hashCode method, or pass a partitioner',
    );
  }
  return ({ bytes, at }) => (hashBytes(bytes, at, group.endOf(bytes, at, 0)) & 0x7fffffff) % partitions;
}

/** The order of groups, by which a range never splits one. */
export function groupOrder(schema: Schema): Order {
  const { group, compareGroups } = schema;
  if (!compareGroups) return orderOf(group);
  return { load: (input) => group.read(input), compare: (a, b) => checkedOrder(compareGroups(a, b)) };
}

function byRange(schema: Schema, range: readonly unknown[]): Assign {
  const order = groupOrder(schema);
  const cuts = range.map((cut, i) => {
    const encoded = new ByteWriter();
    try {
      schema.group.write(cut, encoded);
    } catch (error) {
      throw Mismatch.reported(`range[${i}]`, error);
    }
    return order.load(new ByteReader(encoded.written()));
  });
  const fallen = cuts.findIndex((cut, i) => i > 0 && order.compare(cuts[i - 1], cut) > 0);
  if (fallen > 0)
    throw optionError(
      `range must be in key order, but ${show(range[fallen])} follows ${show(range[fallen - 1])}`,
    );

  return (input) => {
    const key = order.load(input);
    let low = 0;
    for (let high = cuts.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (order.compare(cuts[middle], key) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

export function assigner(schema: Schema, partitioner: Partitioner, partitions: number): Assign {
  if (partitioner === 'hash') return byHash(schema, partitions);
  if (typeof partitioner !== 'function') return byRange(schema, partitioner.range);
  return (input) => {
    const key = schema.key.codec.read(input);
    const partition = partitioner(key as never, partitions);
    if (Number.isInteger(partition) && partition >= 0 && partition < partitions) return partition;
    throw usageError(
      `the partitioner must return 0 to ${partitions - 1}, but gave ${show(partition)} for ${show(key)}`,
    );
  };
}

/** By partition, then by `order`. */
export function partitionedOrder(order: Order): Order<[number, unknown]> {
  return {
    load: (input) => [input.view.getUint16(input.advance(PARTITION_BYTES)), order.load(input)],
    compare: (a, b) => a[0] - b[0] || order.compare(a[1], b[1]),
  };
}
