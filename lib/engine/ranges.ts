// Divides a merge into ranges of keys. Each range is merged by a task of its own, and the results,
// one after another, are the whole merge. Equal keys are ordered by their run, so a cut may fall among
// them, and any input can be divided evenly.

import type { Heap } from '../kernel/heap.js';
import { FRAME_HEADER, INDEX_ENTRY } from '../kernel/protocol.js';
import { SLICE_WORDS } from '../kernel/tasks.js';
import type { RunCursor } from './run-cursor.js';
import type { Comparator, FrameSorter } from './sorters.js';

/** For each window, a position in its index. The word of the heap there is the address of a frame. */
type Cut = number[];

export interface Range {
  slices: Uint32Array;
  count: number;
  size: number;
}

class Cutter {
  /** The store keeps a prefetch from being optimized away. */
  prefetched = 0;
  readonly #compare: Comparator;
  readonly #heap: Heap;
  readonly #limit: number;
  readonly #highs: Uint32Array;
  readonly #probes: Uint32Array;

  constructor(compare: Comparator, heap: Heap, limit: number, windows: number) {
    this.#highs = new Uint32Array(windows);
    this.#probes = new Uint32Array(windows);
    this.#compare = compare;
    this.#heap = heap;
    this.#limit = limit;
  }

  /** The cut before the first frames that sort after the pivot, which is at a position of one window. */
  after(from: Cut, to: Cut, pivotWindow: number, position: number): Cut {
    const { words: frames, bytes } = this.#heap;
    const pivot = frames[position];
    const lows = from.with(pivotWindow, position + 1);
    const highs = this.#highs;
    const probes = this.#probes;
    highs.set(to);
    highs[pivotWindow] = position + 1;
    // Trying the first frame first settles runs that lie wholly ahead, as those of sorted input do.
    probes.set(from);
    // The searches go in step, so that their frames can be prefetched together.
    for (let isOpen = true; isOpen;) {
      isOpen = false;
      for (let i = 0; i < lows.length; i++)
        if (lows[i] < highs[i]) this.prefetched = bytes[frames[probes[i]] + FRAME_HEADER];
      for (let i = 0; i < lows.length; i++) {
        if (lows[i] === highs[i]) continue;
        if ((this.#compare(frames[probes[i]], pivot) || i - pivotWindow) < 0) lows[i] = probes[i] + 1;
        else highs[i] = probes[i];
        probes[i] = (lows[i] + highs[i]) >>> 1;
        isOpen = true;
      }
    }
    return lows;
  }

  /** The ranges between two cuts. Too much is cut in two within its largest slice, and neither part is empty. */
  divide(from: Cut, last: Cut): Range[] {
    const frames = this.#heap.words;
    const ranges: Range[] = [];
    for (const ahead = [last]; ahead.length > 0;) {
      const to = ahead.at(-1)!;
      let [count, size, slices, largest] = [0, 0, 0, 0];
      for (let i = 0, largestSize = 0; i < from.length; i++) {
        if (from[i] === to[i]) continue;
        const sliceSize = frames[to[i]] - frames[from[i]];
        if (sliceSize > largestSize) [largest, largestSize] = [i, sliceSize];
        count += to[i] - from[i];
        size += sliceSize;
        slices++;
      }
      if (count === 1 || size + count * INDEX_ENTRY <= this.#limit) {
        ranges.push({ slices: this.#pack(from, to, slices), count, size });
        from = ahead.pop()!;
      } else {
        const middle = this.after(from, to, largest, (from[largest] + to[largest] - 1) >>> 1);
        if (middle.every((position, i) => position === to[i])) middle[largest]--;
        ahead.push(middle);
      }
    }
    return ranges;
  }

  #pack(from: Cut, to: Cut, count: number): Uint32Array {
    const frames = this.#heap.words;
    const slices = new Uint32Array(SLICE_WORDS * count);
    for (let i = 0, at = 0; i < from.length; i++) {
      if (from[i] === to[i]) continue;
      slices[at++] = frames[from[i]];
      slices[at++] = frames[to[i] - 1];
      slices[at++] = frames[to[i]];
    }
    return slices;
  }
}

/**
 * Takes from the cursors every frame that nothing still unread can precede, as ranges of at most
 * `limit` bytes with their index. No cursor is empty.
 */
export function takeRanges(sorter: FrameSorter, heap: Heap, cursors: RunCursor[], limit: number): Range[] {
  const compare = sorter.comparator();
  const cutter = new Cutter(compare, heap, limit, cursors.length);
  const from = cursors.map(({ next }) => next);
  const ends = cursors.map(({ end }) => end);
  const lastOf = (i: number): number => heap.words[ends[i] - 1];
  let earliest = -1;
  cursors.forEach(({ complete }, i) => {
    if (!complete && (earliest < 0 || compare(lastOf(i), lastOf(earliest)) < 0)) earliest = i;
  });
  const to = earliest < 0 ? ends : cutter.after(from, ends, earliest, ends[earliest] - 1);
  cursors.forEach((cursor, i) => (cursor.next = to[i]));
  return cutter.divide(from, to);
}
