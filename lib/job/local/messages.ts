// What the calling thread and a worker say to each other.

import type { FileStamp } from '../../io/file-stamp.js';
import type { Band } from '../bands.js';
import type { PackedError } from '../failures.js';
import type { Folder } from '../parts.js';
import type { Recipe } from '../program.js';
import type { Report } from '../reports.js';
import type { EncodedKey, SampleData } from '../sample.js';
import type { Settings } from '../settings.js';
import type { Piece } from '../splits.js';
import type { MapRun } from './shuffle.js';

export interface WorkerSetup {
  recipe: Recipe;
  /** With this worker's share of the resources. */
  settings: Settings;
  /** Without one, a worker asks for its output to be written. */
  folder: Folder | undefined;
  /** This worker's shuffle file. */
  fd: number | undefined;
  bandWidth: number;
}

/** A worker reads a file itself, and asks for the bytes of a stream. */
export interface MapOrder {
  task: number;
  name: string;
  /** A stream has none. */
  stamp: FileStamp | undefined;
  piece: Piece | undefined;
}

export type Order =
  | { op: 'map'; shift: MapOrder[] }
  | { op: 'divide'; runs: MapRun[]; cuts: EncodedKey[] }
  | { op: 'reduce'; runs: MapRun[]; band: Band };

export interface Outcome {
  runs?: MapRun[];
  sample?: SampleData;
}

/** At most one of each kind is open at a time. */
export type Question = 'read' | 'write';

export type ToWorker =
  | { kind: 'order'; order: Order }
  | { kind: 'answer'; question: Question; bytes: Uint8Array | void }
  | { kind: 'stop' };

export type FromWorker =
  | { kind: 'report'; report: Report }
  | { kind: 'read' }
  | { kind: 'write'; bytes: Uint8Array }
  | { kind: 'done'; outcome: Outcome }
  | { kind: 'failed'; error: PackedError };
