import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { Payload, Syntax } from '../../kernel/protocol.js';
import type { Dialect, ScanPlan } from '../../kernel/tasks.js';
import { fieldPlans, type KeyOptions, type KeySpec, spellings } from '../../keys/key-spec.js';
import { findColumn } from './columns.js';
import type { TextFormat, TextOptions } from './options.js';

/** A source whose format and dialect are known. */
export interface TextInput {
  /** At the first record. */
  source: ByteSource;
  format: TextFormat;
  dialect: Dialect;
  lineEnding: string;
  maxRecordSize: number;
  /** The line that the source is at. */
  line: number;
  /** These were read from above the first record, and are empty where the file has none. */
  bom: Buffer;
  titles: Buffer;
  header: Buffer;
  columns?: string[];
  /** The same as Latin-1, which keeps their bytes. */
  columnBytes?: string[];
  /** How many cells a CSV row has. */
  width?: number;
  /** The white space before the first element of a JSON array. */
  indent?: string;
}

/** What a reader must know to start at a record in the middle of a file. It is plain JSON. */
export type Bookmark = Omit<TextInput, 'source' | 'bom' | 'titles' | 'header'>;

export interface OpenOptions extends TextOptions {
  /** @internal The source starts here, and has no header. */
  bookmark?: Bookmark;
  /** By default, that of the source's name or content. */
  format?: TextFormat;
  /** Columns by which to know a CSV header. */
  names?: string[];
  zeroTerminated?: boolean;
}

export function isCsv({ dialect }: TextInput): boolean {
  return dialect.syntax === Syntax.Csv;
}

/** Passes over bytes that were peeked at. */
export function take(space: Workspace, input: TextInput, size: number): Buffer {
  const taken = input.source.take(size);
  for (let at = 0; (at = taken.indexOf(input.dialect.terminator, at) + 1) > 0;) input.line++;
  space.monitor.counters.bytesRead += taken.length;
  return Buffer.from(taken);
}

export function terminated(line: Buffer, { dialect, lineEnding }: TextInput): Buffer {
  return line.at(-1) === dialect.terminator ? line : Buffer.concat([line, Buffer.from(lineEnding)]);
}

/** A plan for the input, with its keys and further fields found by name. */
export function planScan(
  space: Workspace,
  input: TextInput,
  keys: KeySpec[] = [],
  values: KeySpec[] = [],
  options: KeyOptions = {},
): ScanPlan {
  const located = (fields: KeySpec[]): ScanPlan['keys'] =>
    fieldPlans(fields).map((field, i) => {
      const { name } = fields[i];
      return isCsv(input)
        ? { ...field, column: findColumn(input.columns, name, { file: input.source.name }) }
        : { ...field, path: name };
    });
  return {
    ...input.dialect,
    // One column has no delimiter to go by.
    ...spellings(options, input.width === 1 ? undefined : input.dialect.delimiter),
    keys: located(keys),
    values: located(values),
    payload: Payload.Record,
    width: input.width,
    maxRecordSize: input.maxRecordSize,
    skipsBadRecords: space.monitor.takesRejects,
  };
}
