// The end of a chain that writes a folder, with a file for each key.

import fs from 'node:fs';
import { TAB } from '../base/bytes.js';
import { message, option, optionError } from '../base/errors.js';
import type { RowSink, RowSource } from '../engine/rows.js';
import type { OutputFormat, OutputOptions } from '../formats/files.js';
import { OutputFolder } from '../io/output-folder.js';
import type { Write } from '../io/source.js';
import { SplitFolder, type SplitLayout } from '../io/split-folder.js';
import { orderOfKeys } from '../keys/collation.js';
import { bucketOf, type KeyOptions, type KeySpec } from '../keys/key-spec.js';
import { split } from '../operators/split.js';
import type { Scope } from './chain.js';
import { type InputFiles, rowSourceOf, sinkOf, type TableRows } from './tables.js';
import type { FileFormat } from '../io/compression.js';

export interface FolderOptions {
  /** Writes `KEY=VALUE/part-00000.csv` in place of `VALUE.csv`. */
  hive?: boolean | undefined;
  /** Replaces a folder that exists, with all that it holds. */
  overwrite?: boolean | undefined;
}

/** Of files in a format, or else like the input. */
export function extensionOf(format: OutputFormat | undefined, input: InputFiles | undefined): string {
  const first = input?.source.files.first;
  const own =
    format ?? (first?.format === 'csv' && first.dialect.delimiter === TAB ? 'tsv' : input?.source.format);
  return own === undefined || own === 'lines' || own === 'table' ? 'txt' : own;
}

export interface Split extends Pick<FolderOptions, 'hive'>, Pick<FileFormat<OutputFormat>, 'compression'> {
  keys: KeySpec[];
  options: KeyOptions;
  files: SplitFolder;
}

/** Readers put a folder's value in place of any column of its name, so a time bucket must have its own. */
function partitionName(source: RowSource, { name, type, compute }: KeySpec): string {
  const column = compute ? name : (source.columnOf(name)?.name ?? name);
  return bucketOf(type) ? `${column}_${bucketOf(type)}` : column;
}

/** `extension` is asked for once the rows have been read. */
export async function splitRows(
  scope: Scope,
  source: RowSource,
  sinkFor: (write: Write) => RowSink,
  extension: () => string,
  { keys, options, files, hive, compression }: Split,
): Promise<void> {
  const space = scope.space.branch({ order: orderOfKeys(keys, options) });
  files.output.checkSpares(scope.inputs);
  let layout: SplitLayout | undefined;
  await split(space, source, sinkFor(files.write), {
    keys,
    options,
    beginFile(values, firstNew) {
      layout ??= {
        keys: hive ? keys.map((key) => partitionName(source, key)) : undefined,
        extension: extension() + compression,
      };
      return files.begin(values, firstNew, layout);
    },
  });
  await files.end();
}

export async function splitTable(
  scope: Scope,
  rows: TableRows,
  output: OutputOptions,
  request: Split,
): Promise<void> {
  const source = await rowSourceOf(scope, rows, request.options);
  const sinkFor = (write: Write): RowSink => sinkOf(scope, rows.input, output, write);
  await splitRows(scope, source, sinkFor, () => extensionOf(output.to, rows.input), request);
}

function isEmptyFolder(path: string): boolean {
  try {
    return fs.readdirSync(path).length === 0;
  } catch {
    // Opening the output says what is wrong, if anything is.
    return false;
  }
}

/** The folder appears whole, or not at all. It never replaces one that holds any of the `precious` paths. */
export async function toFolder<Result>(
  path: string,
  { overwrite = false }: FolderOptions,
  precious: string[],
  fill: (files: SplitFolder) => Promise<Result>,
): Promise<Result> {
  const replacesEmpty = !overwrite && isEmptyFolder(path);
  const output = await OutputFolder.open(path, overwrite || replacesEmpty, precious);
  const files = new SplitFolder(output);
  try {
    const result = await fill(files);
    if (replacesEmpty && !isEmptyFolder(path))
      throw optionError(
        message`${path} is no longer empty; choose another folder, or replace it with ${option('overwrite')}`,
      );
    output.commit({ marksSuccess: false });
    return result;
  } finally {
    await files.release();
    output.release();
  }
}
