import { Mismatch } from '../base/errors.js';
import { MAX_JSON_DEPTH } from '../kernel/protocol.js';
import { text } from './scalars.js';
import { defineType, type Type } from './type.js';

export function isPlainObject(value: object): value is Record<string, unknown> {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/**
 * Refuses an instance whose data a copy of its enumerable members would lose, such as a URL. An object
 * whose prototype has none above it is plain, though it may come from another realm.
 */
export function checkHasMembers(value: object): void {
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (!prototype || !Object.getPrototypeOf(prototype) || Object.keys(value).length > 0) return;
  const name = prototype.constructor?.name || 'a class';
  throw new Mismatch(
    'plain data',
    value,
    `an instance of ${name}, which has no enumerable property to copy; convert it to a string or a plain object`,
  );
}

export function tooDeep(value: unknown): Mismatch {
  return new Mismatch(`free of cycles and nested at most ${MAX_JSON_DEPTH} deep`, value);
}

/** Refuses what JSON.stringify would change or drop. A member that is undefined counts as absent. */
function checkJson(value: unknown, depth: number): void {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
    return;
  const isArray = Array.isArray(value);
  if (typeof value !== 'object' || !(isArray || isPlainObject(value))) {
    throw new Mismatch('a JSON value (t.any keeps others)', value);
  }
  if (depth >= MAX_JSON_DEPTH) throw tooDeep(value);
  for (const [name, member] of isArray ? value.entries() : Object.entries(value)) {
    try {
      if (isArray || member !== undefined) checkJson(member, depth + 1);
    } catch (error) {
      throw Mismatch.within(name, error);
    }
  }
}

/** As a key, it orders by its JSON text. */
export const json: Type<unknown> = defineType<unknown>('json', {
  ...text.codec,
  write(value, out) {
    checkJson(value, 0);
    text.codec.write(JSON.stringify(value), out);
  },
  read: (input): unknown => JSON.parse(text.codec.read(input)),
  hash: undefined,
});

/** For a value that must wait, since its maker may reuse it. Instances of classes are not copied. */
export function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype)
    return value;
  const copy: Record<string, unknown> = { ...value };
  for (const name in copy) if (typeof copy[name] === 'object') copy[name] = copyOf(copy[name]);
  return copy;
}
