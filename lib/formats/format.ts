// What a format provides. `registry.ts` lists them all.

import type { Monitor } from '../base/monitor.js';
import { KiB } from '../base/options.js';
import type { ObjectStream } from '../cells/object-sink.js';
import type { RowSink, RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { ByteSource, Write } from '../io/source.js';
import type { Field } from '../types/field.js';
import type { WriteOptions } from './options.js';
import type { ParquetCompression } from './parquet/codecs.js';
import type { TextFiles } from './text/files.js';
import type { OpenOptions, ReadHeader, TextInput } from './text/input.js';

/** The rows of one or more files. */
export interface FileSource extends RowSource {
  /** Nothing if all files are empty text. */
  readonly format: string | undefined;
  readonly options: OpenOptions;
  /** The first that is not empty, if they are text. */
  readonly text?: TextInput | undefined;
  /** For text that has no types: guesses those of some columns, or of all. It waits for no more than `rows` of a stream. */
  guess?(names?: string[], rows?: number): Promise<void>;
  /** For an open schema: whether the first rows seem to have a member. */
  hasMember?(path: string): Promise<boolean>;
  /** What else the files hold, for a person who looks at them. */
  readonly remarks?: string[];
  /** For a format that knows what parts of it hold: says in words which of them these conditions rule out. */
  skipped?(conditions: Field[]): Promise<string | undefined>;
  /** For a format whose records begin as JavaScript values: gives them without a scan. */
  objects?: ObjectStream;
}

/** Reads a format of text. The bytes are decoded first, and titles and comments are passed over. */
export interface TextReader {
  readHeader: ReadHeader;
  open(space: Workspace, files: TextFiles): FileSource | Promise<FileSource>;
}

/** Whole records of a file. The bookmark is plain JSON, and tells the format's reader how to begin there, unless that is the start. */
export interface FileRange {
  start: number;
  end: number;
  bookmark?: object;
}

/** A file that is to be cut into ranges of about `splitSize`. */
export interface Cutting {
  source: ByteSource;
  size: number;
  splitSize: number;
  options: OpenOptions;
  /** The job's own, which counts the bytes that lie in no range. */
  monitor: Monitor;
  open(): Promise<FileSource>;
}

/** How CSV is written. */
export interface CsvOutputOptions {
  /** One ASCII character. With it, every row is written anew. */
  delimiter?: string | undefined;
  /** Whether a first row names the columns. By default it does, unless the input had none. */
  header?: boolean | undefined;
  /** Starts the file with the mark by which Excel knows UTF-8. By default, CSV that keeps its format keeps its own. */
  bom?: boolean | undefined;
  /** Puts an apostrophe before text that a spreadsheet would run as a formula. By default, only under `bom`. */
  escapeFormulas?: boolean | undefined;
}

/** The terminal that an output goes to. */
export interface Screen {
  /** In cells. */
  width: number;
  hasColors: boolean;
}

/** Lets a sink have all its rows again, which a new sink then gets. */
export interface Repeat {
  /** Whether what was written is taken back first. Otherwise only the last sink may write. */
  readonly canRewind: boolean;
  /** What the sink before has left. */
  readonly findings?: unknown;
  ask(findings: unknown): void;
}

/** What a sink of files is made from. */
export interface SinkContext extends CsvOutputOptions {
  space: Workspace;
  write: Write;
  screen?: Screen | undefined;
  compression?: ParquetCompression | undefined;
  repeat?: Repeat | undefined;
  /** For a workbook: the name of its sheet. */
  sheet?: string | number | undefined;
  /** False if every input is empty, and so has not even a header. */
  hasInput: boolean;
  /** The input that the rows come from, if that is text and not empty. */
  source?: TextInput | undefined;
  /** The same, if the output keeps its format and dialect. */
  like?: TextInput | undefined;
  /** Whether the user chose the format. Otherwise an empty input gives an empty output. */
  isAskedFor?: boolean;
  /** Whether what stood above the header stays there. */
  keepsTitles?: boolean;
  /** The columns that the file's `K=VALUE` folders hold. */
  inFolders?: string[];
  /** The user has named words that stand for no value. */
  hasNulls?: boolean;
  /** Whether more rows go to other files, so that numbers which are all whole here must stay doubles. */
  isPart?: boolean;
  /** For a format that stores a schema: gets a text that is the same for files whose schemas are. */
  noteSchema?(schema: string): void;
}

/** A formatter passes on its items once they have this many bytes. */
export const FORMATTED_AT_ONCE = 64 * KiB;

/** Turns items into text or bytes as they come. Any call may give nothing yet. What it gives is the caller's. */
export interface Formatter {
  format(item: unknown): string | Uint8Array;
  /** Gives what it holds only to save time. */
  flush?(): string | Uint8Array;
  end(): string | Uint8Array;
}

export interface FileFormat {
  /** Without their dots. */
  extensions: string[];
  /** Whether text in a related format is right under its extensions too. */
  covers?(text: TextInput): boolean;

  /** Whether its cells are all text, so that writing it needs no types. */
  isUntyped?: boolean;

  /** A format that can be read has one of these two. */
  text?: TextReader;
  binary?: {
    /** What messages call it. */
    title: string;
    /** Matches a file's first five bytes, as Latin-1. */
    signature: RegExp;
    open(space: Workspace, sources: ByteSource[], options: OpenOptions): Promise<FileSource>;
  };
  /** Cuts a file for the tasks of a job. The ranges depend on nothing but its bytes and the split size. */
  splits?(space: Workspace, cutting: Cutting): AsyncGenerator<FileRange>;

  /** A format that can be written has one or both of these. A formatter needs no workspace and no look ahead. */
  sink?(context: SinkContext): RowSink;
  formatter?(options: WriteOptions): Formatter;
  /** For a format that stores a schema: rewrites files that were written apart, so that all have the same. */
  alignParts?(space: Workspace, paths: string[]): Promise<void>;
}
