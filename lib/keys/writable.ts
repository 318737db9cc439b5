import type { ByteReader } from '../base/bytes.js';
import { Mismatch, optionError, show, usageError } from '../base/errors.js';
import { type DataInput, type DataOutput, DataReader, DataWriter } from './data-io.js';
import { checkedOrder, defineType, type JavaForm, type Type } from './type.js';

/** A class that serializes itself, as Hadoop's `Writable` and `WritableComparable` do. */
export interface Writable {
  write(out: DataOutput): void;
  readFields(input: DataInput): void;
  /** Needed in a key. */
  compareTo?(other: this): number | bigint;
  /** Needed for the hash partitioner. Keys that compare as equal must have the same code. */
  hashCode?(): number;
}

/**
 * `| length: u32 | what write wrote |`. To read one, the class is constructed without arguments.
 * A static `javaClass` names the class's Java twin, for SequenceFiles.
 */
export function writable<T extends Writable>(Class: (new () => T) & { javaClass?: string }): Type<T> {
  const prototype = (Class as { prototype?: Partial<Writable> } | undefined)?.prototype;
  if (!prototype?.write || !prototype.readFields) {
    throw optionError(`t.writable needs a class with write and readFields methods, but got ${show(Class)}`);
  }

  const java: JavaForm<T> = {
    className: Class.javaClass,
    write(out, value) {
      if (!(value instanceof Class)) throw new Mismatch(`an instance of ${Class.name}`, value);
      value.write(out);
    },
    read(input) {
      const value = new Class();
      value.readFields(input);
      return value;
    },
  };

  function read(input: ByteReader): T {
    const end = input.uint32() + input.at;
    const value = java.read(new DataReader(input, end));
    if (input.at < end) throw usageError(`${Class.name}.readFields reads fewer bytes than write wrote`);
    return value;
  }

  function hash(value: T): number {
    const code = value.hashCode!();
    if (Number.isInteger(code)) return code | 0;
    throw usageError(`${Class.name}.hashCode must return an integer, but gave ${show(code)}`);
  }

  return defineType(`writable(${Class.name})`, {
    write(value, out) {
      const length = out.advance(4);
      java.write(new DataWriter(out), value);
      out.view.setUint32(length, out.length - length - 4);
    },
    read,
    java,
    // A type with an order is never inverted.
    endOf: (bytes, at) => at + 4 + bytes.readUInt32BE(at),
    order: { load: read, compare: (a: T, b: T) => checkedOrder(a.compareTo!(b)) },
    hash: prototype.hashCode && hash,
    content: (encoding) => encoding.subarray(4),
    keyProblem: prototype.compareTo
      ? undefined
      : `${Class.name} needs a compareTo method, or t.orderedBy around it`,
  });
}
