// Divides a merge into ranges of keys. Each range is merged by a task of its own, and the results,
// one after another, are the whole merge. Equal keys are ordered by their run, so a cut may fall among
// them, and any input can be divided evenly.

import { INDEX_ENTRY } from '../kernel/protocol.js';
import type { Slice } from '../kernel/tasks.js';
import type { RunCursor } from './run-cursor.js';
import type { FrameSorter } from './sorters.js';

/** Frames `from` to `to - 1` of a window. */
interface Part {
  frames: Uint32Array;
  from: number;
  to: number;
}

export interface Range {
  slices: Slice[];
  count: number;
  size: number;
}

function sizeOf({ frames, from, to }: Part): number {
  return frames[to] - frames[from];
}

/** For each part, the position of its first frame that sorts after the pivot. */
function cutsAfter(sorter: FrameSorter, parts: Part[], pivotPart: number, pivotPosition: number): number[] {
  const pivot = parts[pivotPart].frames[pivotPosition];
  return parts.map(({ frames, from, to }, part) => {
    if (part === pivotPart) return pivotPosition + 1;
    // Trying the first frame first settles runs that lie wholly ahead, as those of sorted input do.
    for (let probe = from; from < to; probe = (from + to) >>> 1) {
      if ((sorter.compare(frames[probe], pivot) || part - pivotPart) < 0) from = probe + 1;
      else to = probe;
    }
    return from;
  });
}

function divide(parts: Part[], cuts: number[]): [Part[], Part[]] {
  const filled = (part: Part): boolean => part.from < part.to;
  return [
    parts.map(({ frames, from }, i) => ({ frames, from, to: cuts[i] })).filter(filled),
    parts.map(({ frames, to }, i) => ({ frames, from: cuts[i], to })).filter(filled),
  ];
}

/** Cuts at the middle of the largest part. Neither half is empty. */
function halve(sorter: FrameSorter, parts: Part[]): [Part[], Part[]] {
  const largest = parts.reduce((best, part, i) => (sizeOf(part) > sizeOf(parts[best]) ? i : best), 0);
  const cuts = cutsAfter(sorter, parts, largest, (parts[largest].from + parts[largest].to - 1) >>> 1);
  if (cuts.every((cut, i) => cut === parts[i].to)) cuts[largest]--;
  return divide(parts, cuts);
}

function rangeOf(parts: Part[]): Range {
  const range: Range = { slices: [], count: 0, size: 0 };
  for (const part of parts) {
    const { frames, from, to } = part;
    range.slices.push({ start: frames[from], last: frames[to - 1], end: frames[to] });
    range.count += to - from;
    range.size += sizeOf(part);
  }
  return range;
}

/**
 * Takes from the cursors every frame that nothing still unread can precede, as ranges of at most
 * `limit` bytes with their index. No cursor is empty.
 */
export function takeRanges(sorter: FrameSorter, cursors: RunCursor[], limit: number): Range[] {
  let parts = cursors.map(({ frames, next, count }): Part => ({ frames, from: next, to: count }));
  const lastOf = (i: number): number => parts[i].frames[parts[i].to - 1];
  let earliest = -1;
  cursors.forEach(({ complete }, i) => {
    if (!complete && (earliest < 0 || sorter.compare(lastOf(i), lastOf(earliest)) < 0)) earliest = i;
  });
  const cuts =
    earliest < 0 ? parts.map(({ to }) => to) : cutsAfter(sorter, parts, earliest, parts[earliest].to - 1);
  cursors.forEach((cursor, i) => (cursor.next = cuts[i]));
  [parts] = divide(parts, cuts);

  const ranges: Range[] = [];
  for (const pending = [parts]; pending.length > 0;) {
    parts = pending.pop()!;
    const range = rangeOf(parts);
    if (range.count === 1 || range.size + range.count * INDEX_ENTRY <= limit) ranges.push(range);
    else pending.push(...halve(sorter, parts).reverse());
  }
  return ranges;
}
