// What node and the Scala program in scala/ say to each other. Nothing of the user's is ever an argument of a
// command: it all goes through pipes. The Scala side parses only the Plan, since its JSON parser limits the length
// of a string. All else it passes on as bytes.
//
// A message is | kind: u8 | length: u32 | bytes |.
//
// The caller sends the driver a Note of the Plan and one of the Settings; a Data of the task's script;
// and an End. A second End lets it commit. The driver answers with lines of `spillway:` and a DriverNews.
//
// An executor sends its task a Note of the Settings, a Note of its Assignment, its input, and an End. The task sends
// its output, and then either an End with a TaskReport or a Failure with a PackedError.

import { ioError } from '../../base/errors.js';
import { writeFully } from '../../base/system.js';
import { fileSource } from '../../io/file-source.js';
import { STDIN } from '../../io/listing.js';
import type { MapWork } from '../../program/program.js';
import type { PackedError } from '../failures.js';
import type { Report } from '../reports.js';

/** A file of this machine's file system comes listed. Any other name is a URI for Hadoop to expand and list. */
export type PlannedInput = ({ uri: string; size: number } | { uri?: undefined; size?: undefined }) & {
  name: string;
  /** Which of the job's inputs it is. */
  input: number;
  largestWholeFile: number;
};

export interface Plan {
  /** For a job that reduces. */
  partitions: number | undefined;
  totalOrder: boolean;
  /** Ends the name of each part. */
  compression: string;
  /** The extensions of files that are compressed, and so stay whole. */
  compressed: string[];
  /** The rule of io/listing.ts, for inputs that only Hadoop can list. */
  listing: { skipped: string; success: string; allSkipped: string };
  inputs: PlannedInput[];
  /** A folder that the caller will commit, or a URI for the driver to. */
  output: { staging: string } | { uri: string; overwrite: boolean };
}

export const NEWS_PREFIX = 'spillway:';

export interface DriverNews {
  report?: TaskReport;
  /** These come last, in the order of the tasks. */
  rejections?: Report['rejections'];
  /** Every part is written, by this many tasks. */
  ready?: number;
  committed?: true;
  /** Of a task, when Spark has given up on it. */
  failure?: PackedError;
  /** Of Spark, or of a file system. */
  problem?: string;
}

export enum MessageKind {
  /** Bytes of a file. */
  Data,
  /** JSON. */
  Note,
  End,
  Failure,
  /** Sorted frames: | partition: u32 | map task: u32 | frames |. */
  Block,
  /** | start: u64 | end: u64 | the FileRange as JSON |. */
  Range,
  /** A Report's rejections as JSON. */
  Rejections,
}

export const BLOCK_HEADER = 8;
export const RANGE_HEADER = 16;

const MESSAGE_HEADER = 5;

export type Assignment =
  /** A file in, and each of its Ranges out. */
  | (MapWork & { op: 'cut'; name: string; size: number })
  /** A split in, after its Range if it has one. Out go a part, or Blocks and perhaps a Note of their sample. */
  | (MapWork & { op: 'map'; name: string; hasRange: boolean })
  /** Notes of samples in, and a Note of the cuts out. */
  | { op: 'choose'; task: number }
  /** That Note and a map task's Blocks in, and Blocks with their partitions out. */
  | { op: 'divide'; task: number }
  /** A partition's Blocks in, by map task and then as they were sent, and a part out. */
  | { op: 'reduce'; task: number };

export interface TaskReport extends Report {
  op: Assignment['op'];
  task: number;
}

/** Standard output is the job's to print on. */
const TO_EXECUTOR = 3;

const WATCH_MS = 500;

/** An executor that is killed cannot stop its task, which may by then be using neither pipe. */
export function endWithExecutor(): void {
  const executor = process.ppid;
  setInterval(() => process.ppid === executor || process.kill(process.pid, 'SIGKILL'), WATCH_MS).unref();
}

export function messageOf(kind: MessageKind, ...pieces: Uint8Array[]): Buffer {
  const message = Buffer.concat([Buffer.alloc(MESSAGE_HEADER, kind), ...pieces]);
  message.writeUInt32BE(message.length - MESSAGE_HEADER, 1);
  return message;
}

export function jsonBytes(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}

export function send(kind: MessageKind, ...pieces: Uint8Array[]): void {
  writeFully(TO_EXECUTOR, messageOf(kind, ...pieces));
}

/** The bytes of each message before the End. */
export async function* received(): AsyncGenerator<Buffer> {
  const source = fileSource(STDIN);
  async function take(size: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(size);
    for (let at = 0, count; at < size; at += count) {
      count = await source.read(bytes.subarray(at));
      if (count === 0) throw ioError("read the task's input", new Error('the executor has gone'));
    }
    return bytes;
  }
  for (let header; (header = await take(MESSAGE_HEADER))[0] !== MessageKind.End;)
    yield await take(header.readUInt32BE(1));
}
