import { type ByteReader, ByteWriter, hashBytes } from '../base/bytes.js';
import { optionError, show, usageError } from '../base/errors.js';
import type { DataInput, DataOutput } from './data-io.js';

/** An order that the bytes do not give. A key is loaded once, and then compared many times. */
export interface Order<Loaded = unknown> {
  /** Reads one value, and leaves `input` after it. */
  load(input: ByteReader): Loaded;
  compare(a: Loaded, b: Loaded): number;
}

/** How Java serializes a type's values. */
export interface JavaForm<T> {
  /** The Java class's full name, if it is known. */
  className: string | undefined;
  write(out: DataOutput, value: T): void;
  read(input: DataInput): T;
}

/**
 * How values become bytes. An encoding delimits itself, so fields can be joined. Unless the type has
 * an `order`, the byte order of its encodings is the order of its values.
 */
export interface Codec<T> {
  /** Throws a `Mismatch` if the value does not fit. */
  write(value: T, out: ByteWriter): void;
  read(input: ByteReader): T;
  /** The end of the encoding at `at`. `mask` is 0xff if its bytes are inverted, and otherwise 0. */
  endOf(bytes: Buffer, at: number, mask: number): number;
  order?: Order;
  /** Replaces the hash of the encoding. Values that are equal in order have the same hash. */
  hash?(value: T): number;
  /** What a raw comparator sees, if not the whole encoding. */
  content?(encoding: Buffer): Buffer;
  /** Why this cannot be part of a key. */
  keyProblem?: string;
  /** A struct's fields. */
  fields?: Record<string, Type<unknown>>;
  /** Set if Hadoop can hold the type's values. */
  java?: JavaForm<T>;
}

declare const valueType: unique symbol;

/** The type of a key or a value. Get one from `t`. */
export interface Type<T> {
  readonly name: string;
  /** For the compiler only. */
  readonly [valueType]?: T;
  /** @internal */
  readonly codec: Codec<T>;
}

/** The JavaScript type of a `Type`'s values. */
export type Infer<T> = T extends Type<infer Value> ? Value : never;

export function defineType<T>(name: string, codec: Codec<T>): Type<T> {
  return Object.freeze({ name, codec });
}

export function codecOf<T>(role: string, type: Type<T>): Codec<T> {
  if (typeof (type as Partial<Type<T>> | undefined)?.codec?.write === 'function') return type.codec;
  throw optionError(`${role} must be a type such as t.text, but is ${show(type)}`);
}

/** The sign of a user's comparison. A boolean would quietly give a wrong order. */
export function checkedOrder(result: unknown): number {
  if (typeof result === 'number' && !Number.isNaN(result)) return result;
  if (typeof result === 'bigint') return Number(result);
  throw usageError(
    `a comparator must return a negative number, zero or a positive number, but gave ${show(result)}`,
  );
}

/** The type's own order, or else that of its bytes. */
export function orderOf(codec: Codec<unknown>): Order {
  return (
    codec.order ??
    ({
      load: (input) => input.slice(codec.endOf(input.bytes, input.at, 0) - input.at),
      compare: Buffer.compare,
    } satisfies Order<Buffer>)
  );
}

const encoded = new ByteWriter();

export function hashOf<T>(codec: Codec<T>, value: T): number {
  if (codec.hash) return codec.hash(value);
  encoded.length = 0;
  codec.write(value, encoded);
  return hashBytes(encoded.bytes, 0, encoded.length);
}
