/** All that a comparison sort sees of the records. No two positions ever compare as equal. */
export interface Sortable {
  readonly length: number;
  compare(i: number, j: number): number;
  swap(i: number, j: number): void;
}

/** Puts positions 0 to `length - 1` in order. It need not be stable, since ties are already broken. */
export type Sorter = (items: Sortable) => void;

const INSERTION_LIMIT = 8;

function insertionSort(items: Sortable, start: number, end: number): void {
  for (let next = start + 1; next < end; next++) {
    for (let i = next; i > start && items.compare(i - 1, i) > 0; i--) items.swap(i - 1, i);
  }
}

function heapSort(items: Sortable, start: number, end: number): void {
  const siftDown = (parent: number, size: number): void => {
    for (let child = 2 * parent + 1; child < size; parent = child, child = 2 * parent + 1) {
      if (child + 1 < size && items.compare(start + child, start + child + 1) < 0) child++;
      if (items.compare(start + parent, start + child) >= 0) return;
      items.swap(start + parent, start + child);
    }
  };
  for (let parent = ((end - start) >> 1) - 1; parent >= 0; parent--) siftDown(parent, end - start);
  for (let size = end - start - 1; size > 0; size--) {
    items.swap(start, start + size);
    siftDown(0, size);
  }
}

/** Partitions around the median of three, and returns the pivot's final place. */
function partition(items: Sortable, start: number, end: number): number {
  const middle = (start + end) >>> 1;
  if (items.compare(middle, start) < 0) items.swap(middle, start);
  if (items.compare(end - 1, middle) < 0) {
    items.swap(end - 1, middle);
    if (items.compare(middle, start) < 0) items.swap(middle, start);
  }
  items.swap(start, middle);

  let low = start;
  let high = end;
  for (;;) {
    while (++low < end && items.compare(low, start) < 0);
    while (--high > start && items.compare(start, high) < 0);
    if (low >= high) break;
    items.swap(low, high);
  }
  items.swap(start, high);
  return high;
}

function sortRange(items: Sortable, start: number, end: number, depthLeft: number): void {
  if (end - start <= INSERTION_LIMIT) return insertionSort(items, start, end);
  if (depthLeft === 0) return heapSort(items, start, end);
  const pivot = partition(items, start, end);
  sortRange(items, start, pivot, depthLeft - 1);
  sortRange(items, pivot + 1, end, depthLeft - 1);
}

/** Quicksort, which turns to heapsort where its pivots are poor. It is O(n log n) on any input. */
export const quickSort: Sorter = (items) =>
  sortRange(items, 0, items.length, 2 * Math.ceil(Math.log2(items.length + 1)));
