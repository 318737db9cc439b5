import { ByteWriter } from '../../base/bytes.js';
import { Mismatch } from '../../base/errors.js';
import type { DataInput, DataOutput } from '../data-io.js';
import type { Codec, Type } from '../type.js';

/** One of Hadoop's own Writables, over plain values. Its methods are for the fields of a class of yours. */
export interface WritableType<T> extends Type<T> {
  /** Writes the bytes that the Java class would. */
  write(out: DataOutput, value: T): void;
  read(input: DataInput): T;
  compare(a: T, b: T): number;
  hashCode(value: T): number;
}

interface JavaMethods<T> extends Pick<WritableType<T>, 'write' | 'read' | 'hashCode'> {
  /** A quick check, where a trial encoding would be slow. */
  fits?(value: unknown): boolean;
}

/**
 * A Writable has two encodings. In a sort it has `ordered`, whose byte order is Hadoop's order, so that
 * the radix sort applies. Java's own is only for files.
 */
export function defineWritable<T>(name: string, ordered: Codec<T>, java: JavaMethods<T>): WritableType<T> {
  const scratch = new ByteWriter();

  /** Puts the value's ordered encoding in `scratch` at `at`, and returns its end. */
  function encode(value: T, at = 0): number {
    scratch.length = at;
    try {
      ordered.write(value, scratch);
    } catch (error) {
      throw Mismatch.reported(name, error);
    }
    return scratch.length;
  }

  function write(out: DataOutput, value: T): void {
    scratch.length = 0;
    if (!java.fits?.(value)) ordered.write(value, scratch);
    java.write(out, value);
  }

  const { read, hashCode } = java;
  return Object.freeze({
    name,
    codec: { ...ordered, hash: hashCode, java: { className: `org.apache.hadoop.io.${name}`, write, read } },
    write,
    read,
    compare(a: T, b: T): number {
      const middle = encode(a);
      const end = encode(b, middle);
      return scratch.bytes.compare(scratch.bytes, middle, end, 0, middle);
    },
    hashCode(value: T): number {
      if (!java.fits?.(value)) encode(value);
      return hashCode(value);
    },
  });
}
