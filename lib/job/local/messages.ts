// What the calling thread and a worker say to each other.

import type { FileRange } from '../../formats/format.js';
import type { FileStamp } from '../../io/file-stamp.js';
import type { Folder } from '../../io/output-folder.js';
import type { PartitionGroup } from '../../program/partitions.js';
import type { MapWork } from '../../program/program.js';
import type { Recipe } from '../engine.js';
import type { PackedError } from '../failures.js';
import type { Report } from '../reports.js';
import type { EncodedKey, SampleData } from '../sample.js';
import type { Settings } from '../settings.js';
import type { MapRun } from '../shuffle.js';

/** A worker's first message. */
export interface WorkerSetup {
  recipe: Recipe;
  /** With this worker's share of the resources. */
  settings: Settings;
  /** Without one, a worker asks for its output to be written. */
  folder: Folder | undefined;
  /** This worker's shuffle file. */
  fd: number | undefined;
  groupWidth: number;
}

/** A worker reads a file itself, and asks for the bytes of a stream. */
export interface MapAssignment extends MapWork {
  name: string;
  /** A stream has none. */
  stamp: FileStamp | undefined;
  range: FileRange | undefined;
}

export type Assignment =
  | { op: 'map'; splits: MapAssignment[] }
  | { op: 'divide'; runs: MapRun[]; cuts: EncodedKey[] }
  | { op: 'reduce'; runs: MapRun[]; group: PartitionGroup };

export interface Outcome {
  runs?: MapRun[];
  sample?: SampleData;
}

/** At most one of each kind is open at a time. */
export type Question = 'read' | 'write';

export type ToWorker =
  | { kind: 'assignment'; assignment: Assignment }
  | { kind: 'answer'; question: Question; bytes: Uint8Array | void }
  | { kind: 'stop' };

export type FromWorker =
  | { kind: 'report'; report: Report }
  | { kind: 'read' }
  | { kind: 'write'; bytes: Uint8Array }
  | { kind: 'done'; outcome: Outcome }
  | { kind: 'failed'; error: PackedError };
