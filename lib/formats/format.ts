// What a format provides. `registry.ts` lists them all.

import type { Monitor } from '../base/monitor.js';
import type { ObjectStream } from '../cells/object-sink.js';
import type { RowSink, RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { ByteSource, Write } from '../io/source.js';
import type { WriteOptions } from './options.js';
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

/** What a sink of files is made from. */
export interface SinkContext {
  space: Workspace;
  write: Write;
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
  escapeFormulas?: boolean;
  /** The columns that the file's `K=VALUE` folders hold. */
  inFolders?: string[];
  /** The user has named words that stand for no value. */
  hasNulls?: boolean;
  /** Whether more rows go to other files, so that numbers which are all whole here must stay doubles. */
  isPart?: boolean;
  /** For a format that stores a schema: gets a text that is the same for files whose schemas are. */
  noteSchema?(schema: string): void;
}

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
