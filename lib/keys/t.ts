import { any } from './any.js';
import { desc, nullable, orderedBy, struct } from './composites.js';
import { json } from './json.js';
import { boolean, bytes, date, float64, int32, int64, none, text } from './scalars.js';
import { writable } from './writable.js';

/** The types of keys and values. A value that does not fit its type is an error, never a coercion. */
export const t = Object.freeze({
  /** A string, in code point order. */
  text,
  /** A Buffer, in byte order. */
  bytes,
  boolean,
  int32,
  /** A bigint. */
  int64,
  /** A number. -0 sorts before 0, and NaN last. */
  float64,
  date,
  /** What JSON can hold. */
  json,
  /** What structuredClone can copy. For values only. `t.any<T>()` gives them a type, which is not checked. */
  any,
  /** No value at all. */
  none,
  struct,
  desc,
  nullable,
  writable,
  orderedBy,
});
