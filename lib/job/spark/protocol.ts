// What node and the Scala program in scala/ say to each other. Nothing of the user's is ever an
// argument of a command: it all goes through pipes, as JSON or as bytes.
//
// The caller writes the driver a Plan on one line, and later an empty line that lets it commit. The
// driver answers with lines of `spillway:` and a DriverNews.
//
// An executor and its task exchange messages: | kind: u8 | length: u32 | bytes |. The task gets a Note of
// the Settings, a Note of its Assignment, its input, and an End. It sends its output, and then either an End
// with a TaskReport or a Failure with a PackedError.

import { ioError } from '../../base/errors.js';
import { writeFully } from '../../base/system.js';
import { fileSource, STDIN } from '../../io/file-source.js';
import type { PackedError } from '../failures.js';
import type { Report } from '../reports.js';
import type { EncodedKey } from '../sample.js';
import type { Settings } from '../settings.js';
import type { FileRange } from '../splits.js';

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

export enum MessageKind {
  /** Bytes of a file, or whole frames. */
  Data,
  /** JSON. */
  Note,
  End,
  Failure,
}

export const MESSAGE_HEADER = 5;

export type Assignment =
  /** A file in, and a Note of each FileRange out. */
  | { op: 'cut'; task: number; name: string; size: number }
  /** A split in. Out go a part, or frames and perhaps a Note of their sample. */
  | { op: 'map'; task: number; name: string; range: FileRange | null }
  /** Notes of samples in, and a Note of the cuts out. */
  | { op: 'choose'; task: number }
  /** Frames in, and the same with their partitions out. */
  | { op: 'divide'; task: number; cuts: EncodedKey[] }
  /** A partition's sorted frames in, and a part out. */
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

export function send(kind: MessageKind, bytes: Uint8Array): void {
  const header = Buffer.alloc(MESSAGE_HEADER, kind);
  header.writeUInt32BE(bytes.length, 1);
  writeFully(TO_EXECUTOR, Buffer.concat([header, bytes]));
}

export function sendJson(kind: MessageKind, value: unknown): void {
  send(kind, Buffer.from(JSON.stringify(value)));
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
