// The end of a chain that writes a folder, with a file for each key.

import fs from 'node:fs';
import { TAB } from '../base/bytes.js';
import { message, option, optionError } from '../base/errors.js';
import type { RowSink, RowSource, Selected } from '../engine/rows.js';
import { parseSelect } from '../formats/columns.js';
import type { OutputFormat, OutputOptions } from '../formats/files.js';
import { OutputFolder } from '../io/output-folder.js';
import type { Write } from '../io/source.js';
import { SplitFolder, type SplitLayout } from '../io/split-folder.js';
import { KeyType } from '../kernel/protocol.js';
import { orderOfKeys } from '../keys/collation.js';
import { type KeyOptions, type KeySpec, looseName, typeWordOf } from '../keys/key-spec.js';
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

/** What is known of the files once the rows have been read. */
export interface SplitFiles {
  extension: string;
  columns: Selected[];
}

/** Keys of these types are equal only if their values are. */
const EXACT_KEYS = [KeyType.Auto, KeyType.Text, KeyType.Natural];

/**
 * The name of a key's folders, and whether they hold the column of that name. Readers put a folder's value in place of
 * any column of its name, so a key that is not that column's whole value has a name of its own.
 */
function folderOf(
  source: RowSource,
  key: KeySpec,
  columns: Selected[],
): { name: string; holdsColumn: boolean } {
  const own = key.compute ? key.name : (source.columnOf(key.name)?.name ?? key.name);
  const isExact = !key.compute && EXACT_KEYS.includes(key.type);
  const wanted = isExact || key.compute ? own : `${own}_${typeWordOf(key.type)}`;
  const columnNamed = (name: string): Selected | undefined =>
    columns.find(({ field, alias = field }) => looseName(alias) === looseName(name));
  const namesake = columnNamed(wanted);
  if (isExact && namesake && looseName(namesake.field) === looseName(own))
    return { name: wanted, holdsColumn: true };
  let name = wanted;
  for (let count = 2; columnNamed(name); count++) name = `${wanted}_${count}`;
  return { name, holdsColumn: false };
}

/** `sinkFor` also gets the columns that the folders hold, which are known by the time that a file is opened. */
export async function splitRows(
  scope: Scope,
  source: RowSource,
  sinkFor: (write: Write, inFolders: string[]) => RowSink,
  describe: () => SplitFiles,
  { keys, options, files, hive, compression }: Split,
): Promise<void> {
  const space = scope.space.branch({ order: orderOfKeys(keys, options) });
  const inFolders: string[] = [];
  let layout: SplitLayout | undefined;
  function layOut(): SplitLayout {
    const { extension, columns } = describe();
    const folders = hive ? keys.map((key) => folderOf(source, key, columns)) : undefined;
    for (const { name, holdsColumn } of folders ?? []) if (holdsColumn) inFolders.push(name);
    return { keys: folders?.map(({ name }) => name), extension: extension + compression };
  }
  files.output.checkSpares(scope.inputs);
  await split(space, source, sinkFor(files.write, inFolders), {
    keys,
    options,
    typesNames: hive,
    beginFile: (values, firstNew) => files.begin(values, firstNew, (layout ??= layOut())),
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
  const describe = (): SplitFiles => ({
    extension: extensionOf(output.to, rows.input),
    columns: output.select
      ? parseSelect(output.select)
      : source.table.columns.map(({ name }) => ({ field: name })),
  });
  await splitRows(
    scope,
    source,
    (write, inFolders) => sinkOf(scope, rows.input, { ...output, inFolders }, write),
    describe,
    request,
  );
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
