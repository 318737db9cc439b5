// Calls back into JavaScript. See ../host.ts.

/** The value that it is about lies from `start` to `end`. */
export declare function reportObservation(
  observation: i32,
  field: i32,
  recordStart: usize,
  start: usize,
  end: usize,
): void;

/** Writes the text without case to `out`, and returns its end. At most three times as long. */
export declare function foldCase(start: usize, end: usize, out: usize): usize;

/** The number that the text starts with, as C's `strtod` reads it; NaN if there is none. */
export declare function parseDouble(start: usize, end: usize): f64;

/** How many seconds the time zone is ahead of UTC at an instant. */
export declare function offsetAt(instant: f64): i32;

/** The same, when its clocks show this time. */
export declare function offsetOfWallTime(wallTime: f64): i32;

/** Writes a number as JavaScript formats it, in at most 25 bytes, and returns the end. */
export declare function putDouble(out: usize, value: f64): usize;

/** The double with the fewest digits that is nearest to the same float. */
export declare function shortestFloat(value: f64): f64;
