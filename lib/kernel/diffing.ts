// The kernel's part of a diff, as one thread runs it. WebAssembly hands back addresses as signed integers, hence each `>>> 0`.

import type { Exports } from './exports.js';
import type { Converted, EqualPairs, RowKeying, Segment, Span } from './tasks.js';

export class DiffKernel {
  readonly #exports: Exports;
  readonly #memory: WebAssembly.Memory;

  constructor(exports: Exports, memory: WebAssembly.Memory) {
    this.#exports = exports;
    this.#memory = memory;
  }

  /** Works in place. `work` has the size of a sort's histogram. */
  withoutEqualPairs(sorted: Segment, pairs: EqualPairs, work: number): Segment {
    const { columns, positions, leadingCells, areAligned } = pairs;
    const kernel = this.#exports;
    new Uint32Array(this.#memory.buffer, work, columns.length).set(columns);
    kernel.setLeadingCells(leadingCells);
    kernel.setCompared(work, work + columns.byteLength, positions, areAligned);
    const end = kernel.dropEqualPairs(sorted.start, sorted.end) >>> 0;
    return { ...sorted, end, count: sorted.count - kernel.pairedCount.value };
  }

  /** The first frame with a cell whose text only JavaScript can tell, or their end. */
  firstDoubtful({ start, end }: Span, keying: RowKeying): number {
    this.#setKeying(keying);
    return this.#exports.firstDoubtful(start, end) >>> 0;
  }

  /** A frame that is doubtful must have the texts of its cells as its key. */
  keyRows({ start, end }: Span, keying: RowKeying, out: Span): Converted {
    const kernel = this.#exports;
    this.#setKeying(keying);
    const stop = kernel.keyRows(start, end, keying.side, out.start, out.end) >>> 0;
    return { made: { start: out.start, end: kernel.keyedEnd.value >>> 0 }, stop };
  }

  /** `positions` is the address of two words for each field of a key: its cell's position on each side. */
  restoreRows({ start, end }: Span, leadingCells: number, positions: number, out: Span): Converted {
    const kernel = this.#exports;
    kernel.setLeadingCells(leadingCells);
    const stop = kernel.restoreRows(start, end, positions, out.start, out.end) >>> 0;
    return { made: { start: out.start, end: kernel.restoredEnd.value >>> 0 }, stop };
  }

  #setKeying({ leadingCells, work, positions, count }: RowKeying): void {
    this.#exports.setLeadingCells(leadingCells);
    this.#exports.setRowColumns(work, positions, count);
  }
}
