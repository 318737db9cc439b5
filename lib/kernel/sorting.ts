// The tasks of a sort, as one thread runs them. WebAssembly hands back addresses as signed integers, hence each `>>> 0`.

import {
  BLOCK_WORDS,
  type Blocks,
  readBlocks,
  type ReadFault,
  writeBlocks,
  type WriteTask,
  type Written,
} from './blocks.js';
import type { DiffKernel } from './diffing.js';
import type { Exports } from './exports.js';
import { LIMB_SIZE } from './protocol.js';
import { setOutput, setReduction } from './settings.js';
import {
  type Arranged,
  type Arrangement,
  FRAMES,
  type Gathering,
  IN_MEMORY,
  type LoadedWindow,
  type MergeTask,
  type Partitions,
  type PartitionTask,
  type Reduction,
  type Results,
  type Segment,
  sizeOf,
  SLICE_WORDS,
  type Span,
  type Splitters,
  type WindowLoad,
} from './tasks.js';

/** Past this many slices, sorting their frames afresh is faster than playing them through a tree. */
const MAX_TREE_SLICES = 8;

export class SortKernel {
  readonly #exports: Exports;
  readonly #memory: WebAssembly.Memory;
  readonly #diffing: DiffKernel;

  constructor(exports: Exports, memory: WebAssembly.Memory, diffing: DiffKernel) {
    this.#diffing = diffing;
    this.#exports = exports;
    this.#memory = memory;
  }

  /** The sample is sorted, and has at least a frame for each partition. */
  pickSplitters({ start, count }: Splitters, sample: Segment): void {
    this.#exports.pickSplitters(start, count, sample.start, sample.count);
  }

  /** `work` has `sortWorkSize` bytes. */
  countPartitions({ start, end }: Span, splitters: Splitters, work: number): Partitions {
    this.#exports.useSplitters(splitters.start, splitters.count);
    this.#exports.countPartitions(start, end, work);
    return new Uint32Array(this.#memory.buffer, work, 2 * splitters.count).slice();
  }

  arrange(frames: Segment, { splitters, reduction }: Arrangement, work: number, out: number): Arranged {
    const kernel = this.#exports;
    const { start, end } = frames;
    const arranged = { ...frames, start: out, end: out + sizeOf(frames) };
    if (splitters) {
      const partitions = this.countPartitions(frames, splitters, work);
      kernel.dealFrames(start, end, work, out);
      return { partitions, ...arranged };
    }
    const last = kernel.lastIfSorted(start, end) >>> 0;
    setOutput(kernel, FRAMES);
    if (last) kernel.emitAll(out, start, end);
    else {
      kernel.beginSort(work);
      kernel.addToSort(start, end);
      kernel.finishSort(out, out);
    }
    const reduced = reduction ? this.shrink(arranged, reduction) : arranged;
    const dropped = frames.count - reduced.count;
    if (!last) return { dropped, ...reduced };
    return {
      dropped,
      last: dropped > 0 ? kernel.lastIfSorted(out, reduced.end) >>> 0 : last - start + out,
      ...reduced,
    };
  }

  /** Makes fewer of sorted frames, in place. */
  shrink({ start, end, count, largestFrame }: Segment, reduction: Reduction): Segment {
    const { foldSorted, foldedCount, trimSorted, trimmedCount } = this.#exports;
    setReduction(this.#exports, reduction);
    end = (reduction.summary ? foldSorted : trimSorted)(start, end) >>> 0;
    const dropped = (reduction.summary ? foldedCount : trimmedCount).value;
    // A tally that is folded gains its count.
    return { start, end, count: count - dropped, largestFrame: largestFrame + (dropped > 0 ? LIMB_SIZE : 0) };
  }

  write(task: WriteTask): Written {
    return writeBlocks(task, Buffer.from(this.#memory.buffer, task.start, task.size), this.#exports.checksum);
  }

  read(blocks: Blocks, out: number): ReadFault | undefined {
    return readBlocks(blocks, Buffer.from(this.#memory.buffer, out, blocks.size), this.#exports.checksum);
  }

  load({ start, end, kept, blocks, index }: WindowLoad): LoadedWindow {
    const kernel = this.#exports;
    setOutput(kernel, FRAMES);
    const keptEnd = kept ? kernel.emitAll(start, kept.start, kept.end) >>> 0 : start;
    const fault = blocks && this.read(blocks, keptEnd);
    if (fault) return { count: 0, largestFrame: 0, fault };
    const count = kernel.listFrames(start, end, index.start, index.end);
    return { count, largestFrame: kernel.largestListed.value };
  }

  merge(task: MergeTask): Segment {
    const { slices, work, out } = task;
    const kernel = this.#exports;
    setOutput(kernel, task.output);
    if (slices.length > MAX_TREE_SLICES * SLICE_WORDS) {
      kernel.beginSort(work);
      for (let at = 0; at < slices.length; at += SLICE_WORDS) kernel.addToSort(slices[at], slices[at + 2]);
      return this.#finished(task, kernel.finishSort(out, out));
    }
    kernel.beginMerge(work);
    for (let at = 0; at < slices.length; at += SLICE_WORDS) kernel.addToMerge(slices[at], slices[at + 1]);
    return this.#finished(task, kernel.finishMerge(out));
  }

  sortPartitions(task: PartitionTask): Results['partitions'] {
    const { places, tables, work, spare } = task;
    const kernel = this.#exports;
    const starts = new Uint32Array(places.length / 2);
    const words = tables.length / starts.length;
    for (let piece = 0, { input } = task; piece < starts.length; piece++) {
      const [fd, position] = [places[2 * piece], places[2 * piece + 1]];
      starts[piece] = fd === IN_MEMORY ? position : input;
      if (fd === IN_MEMORY) continue;
      const table = tables.subarray(piece * words, (piece + 1) * words);
      let size = 0;
      for (let at = 0; at < words; at += BLOCK_WORDS) size += table[at];
      const fault = this.read({ fd, position, table, size, isDeflated: false }, input);
      if (fault) return { fault };
      input += size;
    }
    let { out } = task;
    setOutput(kernel, task.output);
    for (let at = 0; at < words; at += BLOCK_WORDS) {
      kernel.beginSort(work);
      for (let piece = 0; piece < starts.length; piece++)
        kernel.addToSort(starts[piece], (starts[piece] += tables[piece * words + at]));
      out = kernel.finishSort(out, spare);
    }
    return this.#finished(task, out);
  }

  #finished(task: Gathering & { work: number }, end: number): Segment {
    const { out, count, largestFrame, reduction, equalPairs } = task;
    const segment = { start: out, end: end >>> 0, count, largestFrame };
    if (equalPairs) return this.#diffing.withoutEqualPairs(segment, equalPairs, task.work);
    return reduction ? this.shrink(segment, reduction) : segment;
  }
}
