// The names of an object's members. Records mostly have the same few shapes, so these are cached.

import { type ByteReader, type ByteWriter, sameBytes } from '../base/bytes.js';
import { KiB, MiB } from '../base/options.js';

export interface Shape {
  names: string[];
  /** The names as a JSON array. */
  bytes: Buffer;
  /** Assigning to a copy of it is safe even for a member named __proto__. */
  template: Record<string, unknown>;
  /** Its place in `numbered`, once it has one. */
  number?: number;
}

const CACHED_SHAPE_BYTES = 4 * KiB;
const CACHE_SLOTS = 64;
const byNames = new Array<Shape | undefined>(CACHE_SLOTS);
const byBytes = new Array<Shape | undefined>(CACHE_SLOTS);

/** Shapes that this thread writes as a number. They are kept for good, so there is a limit. */
const numbered: Shape[] = [];
const numberedByText = new Map<string, Shape>();
const MAX_NUMBERED = 1024;
let numberedRoom = MiB / 4;

/** A header from here up is a shape's number. Below, it is the length of the names that follow. */
const FIRST_NUMBER = 2 ** 30 - MAX_NUMBERED;

function shapeOf(names: string[], cache: (Shape | undefined)[], slot: number): Shape {
  const text = JSON.stringify(names);
  const shape = numberedByText.get(text) ?? {
    names,
    bytes: Buffer.from(text),
    template: Object.fromEntries(names.map((name) => [name, null])),
    number: undefined,
  };
  if (shape.bytes.length <= CACHED_SHAPE_BYTES) cache[slot] = shape;
  return shape;
}

function hasNames(shape: Shape | undefined, names: string[]): shape is Shape {
  if (shape?.names.length !== names.length) return false;
  for (let i = 0; i < names.length; i++) if (shape.names[i] !== names[i]) return false;
  return true;
}

function giveNumber(shape: Shape): void {
  if (numbered.length === MAX_NUMBERED || shape.bytes.length > numberedRoom) return;
  numberedRoom -= shape.bytes.length;
  shape.number = numbered.push(shape) - 1;
  numberedByText.set(shape.bytes.toString(), shape);
}

/** What is written as `local` is shorter, but only this thread can read it. */
export function writeShape(names: string[], out: ByteWriter, local: boolean): void {
  const slot = (names.length * 7 + (names.length && names[0].length)) % CACHE_SLOTS;
  const cached = byNames[slot];
  const shape = hasNames(cached, names) ? cached : shapeOf(names, byNames, slot);
  if (local && shape.number === undefined) giveNumber(shape);
  if (local && shape.number !== undefined) return out.uint32(FIRST_NUMBER + shape.number);
  out.uint32(shape.bytes.length);
  out.append(shape.bytes);
}

export function readShape(input: ByteReader): Shape {
  const header = input.uint32();
  if (header >= FIRST_NUMBER) return numbered[header - FIRST_NUMBER];
  const start = input.advance(header);
  const shape = byBytes[header % CACHE_SLOTS];
  if (shape?.bytes.length === header && sameBytes(shape.bytes, 0, input.bytes, start, header)) return shape;
  return shapeOf(
    JSON.parse(input.bytes.toString('utf8', start, input.at)) as string[],
    byBytes,
    header % CACHE_SLOTS,
  );
}
