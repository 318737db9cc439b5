// The tasks that put frames in order.

import type { Blocks, ReadFault } from '../blocks.js';
import { HISTOGRAM_SIZE, INDEX_ENTRY } from '../protocol.js';
import type { EqualPairs } from './diff.js';
import type { Output } from './format.js';
import type { Reduction } from './reduce.js';
import type { Segment, Span } from './span.js';

/** A table that assembly/partition.ts has made, for `count` partitions. */
export interface Splitters {
  start: number;
  count: number;
}

/** What a task does to frames that go into a sort: it deals them into partitions, or else sorts and reduces them. */
export interface Arrangement {
  splitters?: Splitters | undefined;
  reduction?: Reduction | undefined;
}

/** For each partition, the size of its frames and then their count. */
export type Partitions = Uint32Array;

export interface Arranged extends Segment {
  /** If the frames were dealt into partitions, and not sorted. */
  partitions?: Partitions | undefined;
  /** The address of the last frame, if they came in order. */
  last?: number | undefined;
  /** How many frames a reduction took away. */
  dropped?: number | undefined;
}

export interface SortTask {
  op: 'sort';
  frames: Segment;
  arrangement: Arrangement;
  /** `sortWorkSize` bytes. */
  work: number;
  /** `sortOutputSize` bytes. */
  out: number;
}

/** Enough for an index of the frames, or for a merge's two words for each slice. */
export function sortWorkSize(count: number, slices = 1): number {
  return HISTOGRAM_SIZE + (count + slices) * INDEX_ENTRY;
}

/** The radix sort borrows its output for a second index. */
export function sortOutputSize(bytes: number, count: number): number {
  return Math.max(bytes, count * INDEX_ENTRY);
}

/** Sorted frames, from the one at `start` through the one at `last`. */
export interface Slice extends Span {
  last: number;
}

/** Slices go in a message as three words each, since hundreds of small objects take long to copy. */
export const SLICE_WORDS = 3;

export function unpackSlices(packed: Uint32Array): Slice[] {
  const slices: Slice[] = [];
  for (let at = 0; at < packed.length; at += SLICE_WORDS)
    slices.push({ start: packed[at], last: packed[at + 1], end: packed[at + 2] });
  return slices;
}

/** Fills a merge's window on a run, and lists its frames. */
export interface WindowLoad extends Span {
  /** What the window starts with, unless that is in place. */
  kept?: Span;
  /** What follows `kept`, unless that is in place. */
  blocks?: Blocks;
  /** For the address of each whole frame, and then the end of the last. */
  index: Span;
}

export interface LoadedWindow {
  /** The whole frames, also those that the index has no room for. */
  count: number;
  largestFrame: number;
  fault?: ReadFault;
}

export interface LoadTask {
  op: 'load';
  windows: WindowLoad[];
}

/** How a task gives the frames that it has put in order. Only as `FRAMES` can they be reduced. */
export interface Finish {
  output: Output;
  reduction?: Reduction | undefined;
  /** Only for a last merge, which has all frames of each key. */
  equalPairs?: EqualPairs | undefined;
}

/** Frames from several places, which a task puts in order. */
export interface Gathering extends Finish, Pick<Segment, 'count' | 'largestFrame'> {
  out: number;
}

export interface MergeTask extends Gathering {
  op: 'merge';
  /** As `unpackSlices` reads them, in order of arrival, which breaks ties. */
  slices: Uint32Array;
  work: number;
}

/** As a descriptor: the position is an address in the kernel's memory. */
export const IN_MEMORY = -1;

/** Sorts some neighbouring partitions, each of which has a block in every piece. */
export interface PartitionTask extends Gathering {
  op: 'partitions';
  /** For each piece, in order of arrival: its descriptor, and the position of its first block. */
  places: Float64Array;
  /** For each piece, the table of its blocks. */
  tables: Int32Array;
  /** Room for the blocks that are in files. */
  input: number;
  /** `sortWorkSize` bytes for the largest partition, and then from `spare` on as much again for its index. */
  work: number;
  spare: number;
}

/** Where a frame gets its number by arrival: at the start of its value or, given a seed, in its key as a random rank. */
export interface Numbering {
  seed?: number;
  /** How many bytes of the key stay after the rank. */
  tail?: number;
}
