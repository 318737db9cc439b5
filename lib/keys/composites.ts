// Types that are made of other types.

import { ByteReader, ByteWriter } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import { checkFunction } from '../base/options.js';
import { MemberWriter, ObjectBuilder } from './layouts.js';
import { invertedCodecOf } from './scalars.js';
import {
  checkedOrder,
  type Codec,
  codecOf,
  defineType,
  hashOf,
  type Infer,
  type Order,
  orderOf,
  type Type,
} from './type.js';

/** Fields one after another. It orders by the first, then by the second, and so on. */
export function struct<Fields extends Record<string, Type<unknown>>>(
  fields: Fields,
): Type<{ [Name in keyof Fields]: Infer<Fields[Name]> }> {
  type Value = Record<string, unknown>;
  const names = Object.keys(fields);
  const codecs = names.map((name) => codecOf(`the field ${name}`, fields[name]));
  const builder = new ObjectBuilder(
    names,
    codecs.map(({ read }) => read),
  );
  const writer = new MemberWriter(
    names,
    codecs.map(({ write }) => write),
  );
  const hashable = codecs.some(({ hash }) => hash) && codecs.every(({ hash, order }) => hash ?? !order);

  const codec: Codec<Value> = {
    write(value, out) {
      if (typeof value !== 'object' || value === null)
        throw new Mismatch(`an object with ${names.join(', ')}`, value);
      writer.write(value, out);
    },
    read: (input) => builder.build(input) as Value,
    endOf(bytes, at, mask) {
      for (let i = 0; i < codecs.length; i++) at = codecs[i].endOf(bytes, at, mask);
      return at;
    },
    order: codecs.some(({ order }) => order) ? inTurn(codecs.map(orderOf)) : undefined,
    hash: hashable
      ? (value) =>
          codecs.reduce((hash, codec, i) => (Math.imul(hash, 31) + hashOf(codec, value[names[i]])) | 0, 0)
      : undefined,
    keyProblem: codecs.find(({ keyProblem }) => keyProblem)?.keyProblem,
    fields,
  };
  return defineType(`struct(${names.join(', ')})`, codec) as Type<never>;
}

/** Orders values that lie one after another by the first that differs. */
export function inTurn(orders: Order[]): Order<unknown[]> {
  return {
    load: (input) => orders.map((order) => order.load(input)),
    compare(a, b) {
      let result = 0;
      for (let i = 0; result === 0 && i < orders.length; i++) result = orders[i].compare(a[i], b[i]);
      return result;
    },
  };
}

/** The reverse order. No encoding begins with another, so inverting the bytes gives it. */
export function desc<T>(type: Type<T>): Type<T> {
  const codec = codecOf('the argument of t.desc', type);
  const name = `desc(${type.name})`;
  const fields =
    codec.fields &&
    Object.fromEntries(Object.entries(codec.fields).map(([key, field]) => [key, desc(field)]));
  if (fields) return defineType(name, struct(fields).codec as Codec<T>);

  const { order } = codec;
  if (order)
    return defineType(name, {
      ...codec,
      order: { load: order.load, compare: (a, b) => order.compare(b, a) },
    });

  const inverted = invertedCodecOf(codec);
  if (inverted) return defineType(name, { ...inverted, hash: codec.hash });

  const restored = new ByteWriter();
  let reader = new ByteReader(restored.bytes);
  return defineType(name, {
    write(value, out) {
      const start = out.length;
      codec.write(value, out);
      for (let at = start; at < out.length; at++) out.bytes[at] ^= 0xff;
    },
    read(input) {
      const length = codec.endOf(input.bytes, input.at, 0xff) - input.at;
      restored.reserve(length);
      for (let i = 0; i < length; i++) restored.bytes[i] = input.byte() ^ 0xff;
      if (reader.bytes !== restored.bytes) reader = new ByteReader(restored.bytes);
      reader.at = 0;
      return codec.read(reader);
    },
    endOf: (bytes, at, mask) => codec.endOf(bytes, at, mask ^ 0xff),
    hash: codec.hash,
    keyProblem: codec.keyProblem,
  });
}

const PRESENT = 0;
const ABSENT = 1;
const NOTHING = Symbol('absent');

/** Also null, which sorts last. Undefined is read back as null. */
export function nullable<T>(type: Type<T>): Type<T | null> {
  const codec = codecOf('the argument of t.nullable', type);
  const { order, hash } = codec;
  return defineType<T | null>(`nullable(${type.name})`, {
    write(value, out) {
      const absent = value === null || value === undefined;
      out.byte(absent ? ABSENT : PRESENT);
      if (!absent) codec.write(value, out);
    },
    read: (input) => (input.byte() === ABSENT ? null : codec.read(input)),
    endOf: (bytes, at, mask) => ((bytes[at] ^ mask) === ABSENT ? at + 1 : codec.endOf(bytes, at + 1, mask)),
    order: order && {
      load: (input) => (input.byte() === ABSENT ? NOTHING : order.load(input)),
      compare: (a, b) =>
        a === NOTHING || b === NOTHING ? Number(a === NOTHING) - Number(b === NOTHING) : order.compare(a, b),
    },
    hash: hash && ((value) => (value === null ? 0 : hash(value))),
    keyProblem: codec.keyProblem,
  });
}

/** The type, ordered by a comparator of its bytes. The buffers last only for the call. */
export function orderedBy<T>(type: Type<T>, rawCompare: (a: Buffer, b: Buffer) => number): Type<T> {
  const codec = codecOf('the first argument of t.orderedBy', type);
  checkFunction('the second argument of t.orderedBy', rawCompare);
  const order: Order<Buffer> = {
    load(input) {
      const encoding = input.slice(codec.endOf(input.bytes, input.at, 0) - input.at);
      return codec.content?.(encoding) ?? encoding;
    },
    compare: (a, b) => checkedOrder(rawCompare(a, b)),
  };
  // A class's hashCode is the user's to keep in step with the comparator. A built-in hash is not.
  const hash = codec.order && codec.hash;
  return defineType(`orderedBy(${type.name})`, {
    ...codec,
    order,
    hash,
    fields: undefined,
    keyProblem: undefined,
  });
}
