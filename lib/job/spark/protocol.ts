// What node and the Scala program in scala/ say to each other. Nothing of the user's is ever an
// argument of a command: it all goes through pipes, as JSON or as bytes.
//
// The caller writes the driver a Plan on one line, and later an empty line that lets it commit. The
// driver answers with lines of `spillway:` and a DriverNews.
//
// An executor and its task exchange messages: | tag: u8 | length: u32 | bytes |. The task gets a Note of
// the Settings, a Note of its Order, its input, and an End. It sends its output, and then either an End
// with a TaskReport or a Failure with a PackedError.

import type { PackedError } from '../failures.js';
import type { Report } from '../reports.js';
import type { EncodedKey } from '../sample.js';
import type { Settings } from '../settings.js';
import type { Piece } from '../splits.js';

export interface Plan {
  /** The job and all that it imports, as one module. */
  script: string;
  settings: Settings;
  reduces: boolean;
  largestWholeFile: number;
  /** The extensions of files that are compressed, and so stay whole. */
  compressed: string[];
  /** Files of this machine's file system come listed. Any other name is a URI for Hadoop to list. */
  inputs: ({ name: string; uri: string; size: number } | { name: string })[];
  /** A folder that the caller will commit, or a URI for the driver to. */
  output: { staging: string } | { uri: string; overwrite: boolean };
}

export const NEWS_PREFIX = 'spillway:';

export interface DriverNews {
  report?: TaskReport;
  ready?: true;
  committed?: true;
  /** Of a task, when Spark has given up on it. */
  failure?: PackedError;
  /** Of Spark, or of a file system. */
  problem?: string;
}

export enum Tag {
  /** Bytes of a file, or whole frames. */
  Data,
  /** JSON. */
  Note,
  End,
  Failure,
}

export const MESSAGE_HEADER = 5;

export type Order =
  /** A file in, and a Note of each Piece out. */
  | { op: 'cut'; task: number; name: string; size: number }
  /** A split in. Out go a part, or frames and perhaps a Note of their sample. */
  | { op: 'map'; task: number; name: string; piece: Piece | null }
  /** Notes of samples in, and a Note of the cuts out. */
  | { op: 'choose'; task: number }
  /** Frames in, and the same with their partitions out. */
  | { op: 'divide'; task: number; cuts: EncodedKey[] }
  /** A partition's sorted frames in, and a part out. */
  | { op: 'reduce'; task: number };

export interface TaskReport extends Report {
  op: Order['op'];
  task: number;
}
