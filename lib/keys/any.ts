// Any value that structuredClone can copy, as a tag and then its bytes. What JSON has is written here,
// at several times the speed of V8's serializer, which takes the rest. Without a registry of shapes,
// each value stands alone, and can be read on any thread.

import { types } from 'node:util';
import type { ByteReader, ByteWriter } from '../base/bytes.js';
import { Mismatch } from '../base/errors.js';
import { KiB } from '../base/options.js';
import { v8 } from '../base/system.js';
import { MAX_JSON_DEPTH } from '../kernel/protocol.js';
import { checkHasMembers, isPlainObject, tooDeep } from './json.js';
import { MemberWriter, ObjectBuilder } from './layouts.js';
import { ShapeCache } from './shapes.js';
import { defineType, type Type } from './type.js';

enum Tag {
  Undefined,
  Null,
  False,
  True,
  Int32,
  Float64,
  Date,
  Array,
  Object,
  String,
  Cloned,
  /** And above: a string of as many bytes as the tag is greater. */
  ShortString,
}

const CONSTANTS = [undefined, null, false, true];

function writeFloat(tag: Tag, value: number, out: ByteWriter): void {
  out.byte(tag);
  const at = out.advance(8);
  out.view.setFloat64(at, value);
}

/** The kinds of object whose contents V8's serializer keeps, though they are not members. */
const CLONED_WHOLE = [
  types.isDate,
  types.isRegExp,
  types.isArrayBufferView,
  types.isAnyArrayBuffer,
  types.isBoxedPrimitive,
  types.isNativeError,
];

/** V8's serializer writes any other instance as its enumerable members, also if it has none. */
function checkCloned(value: unknown, seen: Set<object>): void {
  if (typeof value !== 'object' || value === null || seen.has(value)) return;
  if (CLONED_WHOLE.some((isKind) => isKind(value))) return;
  seen.add(value);
  const isCollection = types.isMap(value) || types.isSet(value);
  if (!isCollection && !Array.isArray(value)) checkHasMembers(value);
  for (const [name, member] of Object.entries(isCollection ? [...value] : value)) {
    try {
      checkCloned(member, seen);
    } catch (error) {
      throw Mismatch.within(name, error);
    }
  }
}

function writeCloned(value: unknown, out: ByteWriter): void {
  let bytes: Buffer;
  try {
    bytes = v8().serialize(value);
  } catch {
    throw new Mismatch('data that structuredClone can copy', value);
  }
  checkCloned(value, new Set());
  out.byte(Tag.Cloned);
  out.uint32(bytes.length);
  out.append(bytes);
}

function writeString(value: string, out: ByteWriter): void {
  const tag = out.advance(1);
  if (out.tryShortText(value)) {
    out.bytes[tag] = Tag.ShortString + out.length - tag - 1;
  } else if (value.isWellFormed()) {
    out.bytes[tag] = Tag.String;
    const length = out.advance(4);
    out.utf8(value);
    out.view.setUint32(length, out.length - length - 4);
  } else {
    out.length = tag;
    writeCloned(value, out);
  }
}

function writeItems(
  items: unknown[],
  out: ByteWriter,
  shapes: ShapeRegistry | undefined,
  depth: number,
): void {
  if (depth >= MAX_JSON_DEPTH) throw tooDeep(items);
  let i = 0;
  try {
    for (; i < items.length; i++) writeValue(items[i], out, shapes, depth + 1);
  } catch (error) {
    throw Mismatch.within(i, error);
  }
}

interface Shape {
  /** The names as JSON strings, with commas between them. */
  text: string;
  writer: MemberWriter<{ out: ByteWriter; shapes: ShapeRegistry | undefined; depth: number }>;
  builder: ObjectBuilder<{ input: ByteReader; shapes: ShapeRegistry | undefined }>;
}

const knownShapes = new ShapeCache((names): Shape => ({
  text: JSON.stringify(names).slice(1, -1),
  writer: new MemberWriter(
    names,
    names.map(
      () =>
        (value, { out, shapes, depth }) =>
          writeValue(value, out, shapes, depth),
    ),
  ),
  builder: new ObjectBuilder(
    names,
    names.map(
      () =>
        ({ input, shapes }) =>
          readValue(input, shapes),
    ),
  ),
}));

const MAX_NUMBERED = 1024;
const MAX_NUMBERED_TEXT = 256 * KiB;

/** An object's header from here up is its shape's number. Below, it is the length of the names that follow. */
const FIRST_NUMBER = 2 ** 30 - MAX_NUMBERED;

/** Numbers the shapes of one stream, whose objects then need not each carry their names. */
export class ShapeRegistry {
  readonly shapes: Shape[] = [];
  readonly #numbers = new Map<string, number>();
  #room = MAX_NUMBERED_TEXT;

  /** Nothing for a new shape once the registry is full. */
  numberOf(shape: Shape): number | undefined {
    const known = this.#numbers.get(shape.text);
    if (known !== undefined || this.shapes.length === MAX_NUMBERED || shape.text.length > this.#room)
      return known;
    this.#room -= shape.text.length;
    this.#numbers.set(shape.text, this.shapes.length);
    return this.shapes.push(shape) - 1;
  }
}

function writeObject(
  object: object,
  out: ByteWriter,
  shapes: ShapeRegistry | undefined,
  depth: number,
): void {
  if (depth >= MAX_JSON_DEPTH) throw tooDeep(object);
  const shape = knownShapes.ofNames(Object.keys(object));
  const number = shapes?.numberOf(shape);
  out.byte(Tag.Object);
  const header = out.advance(4);
  if (number === undefined) out.utf8(shape.text);
  out.view.setUint32(header, number === undefined ? out.length - header - 4 : FIRST_NUMBER + number);
  shape.writer.write(object, { out, shapes, depth: depth + 1 });
}

function readObject(input: ByteReader, shapes: ShapeRegistry | undefined): object {
  const header = input.uint32();
  const shape =
    header >= FIRST_NUMBER
      ? shapes!.shapes[header - FIRST_NUMBER]
      : knownShapes.ofText(input, input.advance(header), input.at);
  return shape.builder.build({ input, shapes });
}

/** That many values must follow. */
export function beginArray(length: number, out: ByteWriter): void {
  out.byte(Tag.Array);
  out.uint32(length);
}

export function writeValue(value: unknown, out: ByteWriter, shapes?: ShapeRegistry, depth = 0): void {
  if (typeof value === 'string') return writeString(value, out);
  if (typeof value === 'number') {
    if (!Object.is(value | 0, value)) return writeFloat(Tag.Float64, value, out);
    out.byte(Tag.Int32);
    return out.uint32(value);
  }
  if (value === undefined || value === null || typeof value === 'boolean')
    return out.byte(CONSTANTS.indexOf(value));
  if (Array.isArray(value)) {
    beginArray(value.length, out);
    return writeItems(value, out, shapes, depth);
  }
  if (typeof value === 'object' && isPlainObject(value)) return writeObject(value, out, shapes, depth);
  return value instanceof Date ? writeFloat(Tag.Date, value.getTime(), out) : writeCloned(value, out);
}

export function readValue(input: ByteReader, shapes?: ShapeRegistry): unknown {
  const tag: Tag = input.byte();
  if (tag >= Tag.ShortString) return input.text(input.advance(tag - Tag.ShortString), input.at);
  switch (tag) {
    case Tag.Int32:
      return input.view.getInt32(input.advance(4));
    case Tag.Float64:
      return input.view.getFloat64(input.advance(8));
    case Tag.Date:
      return new Date(input.view.getFloat64(input.advance(8)));
    case Tag.String:
      return input.text(input.advance(input.uint32()), input.at);
    case Tag.Array: {
      const array = [];
      for (let left = input.uint32(); left > 0; left--) array.push(readValue(input, shapes));
      return array;
    }
    case Tag.Object:
      return readObject(input, shapes);
    case Tag.Cloned:
      // A Buffer in the result is a view of the bytes it came from, so those must be its own.
      return v8().deserialize(Buffer.from(input.slice(input.uint32())));
    default:
      return CONSTANTS[tag];
  }
}

const anyValue = defineType<unknown>('any', {
  write(value, out) {
    const length = out.advance(4);
    writeValue(value, out);
    out.view.setUint32(length, out.length - length - 4);
  },
  read(input) {
    input.at += 4;
    return readValue(input);
  },
  endOf: (bytes, at, mask) => at + 4 + ((bytes.readInt32BE(at) ^ (mask && -1)) >>> 0),
  keyProblem: 't.any has no order, so it is for values only',
});

/** Calling it only tells the compiler what the values are. */
export const any = Object.freeze(
  Object.defineProperties(() => anyValue, Object.getOwnPropertyDescriptors(anyValue)),
) as Type<unknown> & (<T>() => Type<T>);
