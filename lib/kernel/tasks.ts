// Tasks are plain data, so any thread can run one. Each reads and writes only the memory that it names.

import type { ReadFault, WriteTask, Written } from './blocks.js';
import type { FormatTask } from './tasks/format.js';
import { type LookupResult, type LookupTask, type MatchResult, type MatchTask } from './tasks/join.js';
import type { AbsorbTask, GroupRows, ResultsTask } from './tasks/reduce.js';
import type { LikelyRecords, ReadTask, ScanResult, ScanTask } from './tasks/scan.js';
import type { Arranged, LoadedWindow, LoadTask, MergeTask, PartitionTask, SortTask } from './tasks/sort.js';
import { type Converted, type Segment, type Span } from './tasks/span.js';

export * from './tasks/diff.js';
export * from './tasks/format.js';
export * from './tasks/join.js';
export * from './tasks/reduce.js';
export * from './tasks/scan.js';
export * from './tasks/sort.js';
export * from './tasks/span.js';

export type Task =
  | ScanTask
  | SortTask
  | LoadTask
  | MergeTask
  | PartitionTask
  | ReadTask
  | WriteTask
  | AbsorbTask
  | ResultsTask
  | MatchTask
  | LookupTask
  | FormatTask;

export interface Results {
  scan: ScanResult;
  sort: Arranged;
  load: LoadedWindow[];
  merge: Segment;
  partitions: Segment | { fault: ReadFault };
  /** Nothing if the range cannot be read whole. */
  read: LikelyRecords | undefined;
  write: Written;
  /** The frames that are left, which have closed up. */
  absorb: Span;
  results: GroupRows;
  match: MatchResult;
  lookup: LookupResult;
  format: Converted;
}
