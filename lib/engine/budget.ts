import { checkInteger, clamp, GiB, KiB, MiB, parseSize, type Size } from '../base/options.js';
import { addressSpaceLimit, openFilesLimit, usableMemory } from '../base/system.js';
import { heapLimit } from '../kernel/heap.js';
import { threadPolicy } from '../kernel/threads.js';

const LEAST_BUDGET = 64 * KiB;
const DEFAULT_BUDGET = 256 * MiB;

/** Segments start this small and double. The kernel is not optimized until it has run for a while. */
export const FIRST_SEGMENT = 256 * KiB;

/** Larger segments fall out of the processor's caches, and hold the event loop for too long. */
const MAX_SEGMENT = 4 * MiB;
const MAX_RANGE = 2 * MiB;

const ADDRESS_SPACE_PER_THREAD = 2 * GiB;
const MAX_THREADS = 64;

/** For a thread's event loop, and its share of those that files need. */
const DESCRIPTORS_PER_THREAD = 16;

/** Each takes a descriptor and holds a segment, and a few keep up with any disk. */
const MAX_WRITES = 4;

/** For the gaps that open between regions of different sizes. */
const MAX_GAPS = 8 * MiB;

/** For rows that only pass through. Nothing needs more of them at once, and these stay in the processor's cache. */
export const MAX_STREAMED = MiB;

/** A task in flight has an input, a work space and an output. */
export const REGIONS_PER_TASK = 3;

/** How a memory budget is divided. All sizes are in bytes. */
export interface Budget {
  total: number;
  threads: number;
  /** How many tasks may be in flight. With threads, one more waits so that none goes idle. */
  tasks: number;
  /** Twice as many in a merge, so that threads stay busy while this one writes output and cuts the next ranges. */
  mergeTasks: number;
  /** How many spills may be written at once. */
  writes: number;
  /** The frames of one sort task, with their index. */
  segment: number;
  /** The frames of one scan whose rows only pass through. */
  streamed: number;
  /** The frames of one merge task, with their index. */
  range: number;
  /** How many regions of a segment's size the scans take: those of their tasks, and one that each thread reads ahead. */
  scanRegions: number;
  /** What is left for sorted runs while input is read. */
  forRuns: number;
  /** What is left for runs in memory, and windows on those on disk, during a merge. */
  forMerge: number;
  /** The least that a merge reads of a run at once. */
  window: number;
}

/** The budget in bytes: the caller's, or the default, brought within what works. */
export function budgetBytes(memory?: Size): number {
  const wanted =
    memory === undefined ? Math.min(DEFAULT_BUDGET, usableMemory() / 4) : parseSize('memory', memory);
  // The other half of the heap is for records that are larger than the budget.
  return clamp(wanted, LEAST_BUDGET, heapLimit() / 2);
}

export function planBudget(memory?: Size, parallel = 1): Budget {
  checkInteger('parallel', parallel, 1);
  const total = budgetBytes(memory);
  const affordable = Math.min(
    total / threadPolicy.leastMemory,
    addressSpaceLimit() / ADDRESS_SPACE_PER_THREAD,
    openFilesLimit() / DESCRIPTORS_PER_THREAD,
    MAX_THREADS,
  );
  const threads = clamp(affordable, 1, parallel);
  const tasks = threads > 1 ? threads + 1 : 1;
  const mergeTasks = threads > 1 ? 2 * tasks : 1;
  // Tasks get at most half of the budget.
  const segment = clamp(total / Math.max(8, 2 * REGIONS_PER_TASK * tasks), 0, MAX_SEGMENT);
  const range = Math.min(segment, MAX_RANGE);
  const scanRegions = REGIONS_PER_TASK * tasks + (threads > 1 ? threads : 0);
  const usable = total - Math.min(total / 10, MAX_GAPS);
  return {
    total,
    threads,
    tasks,
    mergeTasks,
    writes: Math.min(threads, MAX_WRITES),
    segment,
    streamed: Math.min(segment, MAX_STREAMED),
    range,
    scanRegions,
    forRuns: usable - scanRegions * segment,
    forMerge: usable - (tasks + mergeTasks) * range,
    window: clamp(total / 1024, 4 * KiB, 64 * KiB),
  };
}
