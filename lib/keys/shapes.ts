// The names of an object's members. Records mostly have the same few shapes, so these are cached.

import { type ByteReader, type ByteWriter, sameBytes } from '../base/bytes.js';
import { KiB } from '../base/options.js';

export interface Shape {
  names: string[];
  /** The names as a JSON array. */
  text: string;
  bytes: Buffer;
  /** Makes an object, with a call of `read` for each member in turn. */
  build: Builder;
}

type Builder = (
  read: (input: ByteReader, registry?: ShapeRegistry) => unknown,
  input: ByteReader,
  registry?: ShapeRegistry,
) => object;

/** Compiling takes as long as building this many objects without it. */
const BUILT_BEFORE_COMPILING = 200;

/** A literal makes an object several times as fast as assignments by name do. Only a computed __proto__ is a member. */
function compiledBuilder(names: string[]): Builder {
  const members = names.map(
    (name) => `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: read(input, registry)`,
  );
  return new Function('read', 'input', 'registry', `return { ${members.join(', ')} };`) as Builder;
}

function newShape(names: string[], text: string): Shape {
  let built = 0;
  const build: Builder = (read, input, registry) => {
    if (++built === BUILT_BEFORE_COMPILING) shape.build = compiledBuilder(names);
    return Object.fromEntries(names.map((name) => [name, read(input, registry)]));
  };
  const shape = { names, text, bytes: Buffer.from(text), build };
  return shape;
}

const CACHED_SHAPE_BYTES = 4 * KiB;
const CACHE_SLOTS = 64;
const byNames = new Array<Shape | undefined>(CACHE_SLOTS);
const byBytes = new Array<Shape | undefined>(CACHE_SLOTS);

const MAX_NUMBERED = 1024;
const MAX_NUMBERED_BYTES = 256 * KiB;

/** A header from here up is a shape's number. Below, it is the length of the names that follow. */
const FIRST_NUMBER = 2 ** 30 - MAX_NUMBERED;

/** Numbers the shapes of one stream, whose objects then need not each carry their names. */
export class ShapeRegistry {
  readonly shapes: Shape[] = [];
  readonly #numbers = new Map<string, number>();
  #room = MAX_NUMBERED_BYTES;

  find(text: string): Shape | undefined {
    return this.shapes[this.#numbers.get(text) ?? this.shapes.length];
  }

  /** Nothing for a new shape once the registry is full. */
  numberOf(shape: Shape): number | undefined {
    const known = this.#numbers.get(shape.text);
    if (known !== undefined || this.shapes.length === MAX_NUMBERED || shape.bytes.length > this.#room)
      return known;
    this.#room -= shape.bytes.length;
    this.#numbers.set(shape.text, this.shapes.length);
    return this.shapes.push(shape) - 1;
  }
}

function shapeOf(
  names: string[],
  cache: (Shape | undefined)[],
  slot: number,
  registry?: ShapeRegistry,
): Shape {
  const text = JSON.stringify(names);
  const shape = registry?.find(text) ?? newShape(names, text);
  if (shape.bytes.length <= CACHED_SHAPE_BYTES) cache[slot] = shape;
  return shape;
}

function hasNames(shape: Shape | undefined, names: string[]): shape is Shape {
  if (shape?.names.length !== names.length) return false;
  for (let i = 0; i < names.length; i++) if (shape.names[i] !== names[i]) return false;
  return true;
}

/** What is written with a registry is shorter, and can be read only with that registry. */
export function writeShape(names: string[], out: ByteWriter, registry?: ShapeRegistry): void {
  const slot = (names.length * 7 + (names.length && names[0].length)) % CACHE_SLOTS;
  const cached = byNames[slot];
  const shape = hasNames(cached, names) ? cached : shapeOf(names, byNames, slot, registry);
  const number = registry?.numberOf(shape);
  if (number !== undefined) return out.uint32(FIRST_NUMBER + number);
  out.uint32(shape.bytes.length);
  out.append(shape.bytes);
}

export function readShape(input: ByteReader, registry?: ShapeRegistry): Shape {
  const header = input.uint32();
  if (header >= FIRST_NUMBER) return registry!.shapes[header - FIRST_NUMBER];
  const start = input.advance(header);
  const shape = byBytes[header % CACHE_SLOTS];
  if (shape?.bytes.length === header && sameBytes(shape.bytes, 0, input.bytes, start, header)) return shape;
  return shapeOf(
    JSON.parse(input.bytes.toString('utf8', start, input.at)) as string[],
    byBytes,
    header % CACHE_SLOTS,
  );
}
