// A stable merge sort of keys that have been decoded, which sorts a segment and merges a range alike.

type Compare = (a: unknown, b: unknown) => number;

export interface Sorted {
  /** The keys' positions, in their order. */
  positions: Uint32Array;
  comparisons: number;
}

export function positionsOf({ length }: unknown[]): Uint32Array {
  const positions = new Uint32Array(length);
  for (let i = 0; i < length; i++) positions[i] = i;
  return positions;
}

/** Merges two neighbouring runs, neither empty, of `from` into the same place of `to`. Gives how many comparisons that took. */
function mergePair(
  keys: unknown[],
  compare: Compare,
  from: Uint32Array,
  to: Uint32Array,
  start: number,
  middle: number,
  end: number,
): number {
  let left = start;
  let right = middle;
  let out = start;
  // Runs that are in order already, as those of sorted input are, take one comparison.
  const isTried = middle - start > 2;
  if (!isTried || compare(keys[from[middle - 1]], keys[from[middle]]) > 0) {
    for (let a = keys[from[left]], b = keys[from[right]]; ;) {
      if (compare(a, b) <= 0) {
        to[out++] = from[left++];
        if (left === middle) break;
        a = keys[from[left]];
      } else {
        to[out++] = from[right++];
        if (right === end) break;
        b = keys[from[right]];
      }
    }
  }
  const comparisons = out - start + Number(isTried);
  while (left < middle) to[out++] = from[left++];
  while (right < end) to[out++] = from[right++];
  return comparisons;
}

/** `bounds` has the start of each sorted run of keys, and then the end of the last. Without it, each key is a run. */
export function mergeSort(keys: unknown[], compare: Compare, bounds?: number[]): Sorted {
  const positions = positionsOf(keys);
  let comparisons = 0;

  /** Depth first, so that the keys of a small merge are still in the cache for the next. */
  function sortRuns(first: number, last: number, from: Uint32Array, to: Uint32Array): void {
    if (last - first < 2) return;
    const middle = (first + last) >>> 1;
    sortRuns(first, middle, to, from);
    sortRuns(middle, last, to, from);
    comparisons += bounds
      ? mergePair(keys, compare, from, to, bounds[first], bounds[middle], bounds[last])
      : mergePair(keys, compare, from, to, first, middle, last);
  }

  sortRuns(0, bounds ? bounds.length - 1 : keys.length, positions.slice(), positions);
  return { positions, comparisons };
}
