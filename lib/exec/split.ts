// Writes the rows of a plan to a folder, with a file for each key.

import fs from 'node:fs';
import { TAB } from '../base/bytes.js';
import { message, option, optionError } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import type { Workspace } from '../engine/workspace.js';
import { formatCalled } from '../formats/registry.js';
import { conversionFor, createSink, type Precedent } from '../formats/sinks.js';
import { OutputFolder } from '../io/output-folder.js';
import { SplitFolder, type SplitLayout } from '../io/split-folder.js';
import { KeyType } from '../kernel/protocol.js';
import { orderOfKeys } from '../keys/collation.js';
import { looseName, typeWordOf } from '../keys/key-spec.js';
import { projecting, projectionOf } from '../operators/project.js';
import { split } from '../operators/split.js';
import type { Bound, BoundSplit } from '../plan/bound.js';
import { type Resources, type Split, stepsOf } from '../plan/nodes.js';
import type { Field } from '../types/field.js';
import type { Selected } from '../types/names.js';
import { keyTypeOf } from '../types/schema.js';
import { operandOf } from './lower.js';
import { runPlan } from './run.js';
import { type Destination, demandOfOutput, writingOf } from './write.js';

export interface FolderOptions {
  /** Writes `KEY=VALUE/part-00000.csv` in place of `VALUE.csv`. */
  hive?: boolean | undefined;
  /** Replaces a folder that exists, with all that it holds. */
  overwrite?: boolean | undefined;
}

export interface FolderDestination extends Destination, Pick<FolderOptions, 'hive'> {
  /** An extension, with its dot. */
  compression: string;
  /** The columns to write. The keys need not be among them. */
  selected?: Selected[] | undefined;
}

function extensionOf({ format, text }: Precedent, to: string | undefined): string {
  const written = to ?? (format === 'csv' && text?.dialect.delimiter === TAB ? 'tsv' : format);
  return formatCalled(written).extensions[0] ?? 'txt';
}

/** Keys of these types are equal only if their values are. */
const EXACT_KEYS = [KeyType.Auto, KeyType.Text, KeyType.Natural];

/**
 * The name of a key's folders, and whether they hold the column of that name. Readers put a folder's value in place of
 * any column of its name, so a key that is not that column's whole value has a name of its own.
 */
function folderOf(key: Field, columns: Selected[]): { name: string; holdsColumn: boolean } {
  const isComputed = key.ref.kind === 'computed';
  const own = key.column.name;
  const isExact = !isComputed && (EXACT_KEYS.includes(key.type) || key.type === keyTypeOf(key.column));
  const wanted = isExact || isComputed ? own : `${own}_${typeWordOf(key.type)}`;
  const namesakeOf = (name: string): Selected | undefined =>
    columns.find(({ field, alias = field }) => looseName(alias) === looseName(name));
  const namesake = namesakeOf(wanted);
  if (isExact && namesake && looseName(namesake.field) === looseName(own))
    return { name: wanted, holdsColumn: true };
  let name = wanted;
  for (let count = 2; namesakeOf(name); count++) name = `${wanted}_${count}`;
  return { name, holdsColumn: false };
}

export function runToFolder(
  plan: Split,
  destination: FolderDestination,
  files: SplitFolder,
  resources?: Resources,
): Promise<Counters> {
  const { hive, compression, selected } = destination;

  async function finish(space: Workspace, bound: Bound): Promise<Counters> {
    const step = bound as BoundSplit;
    const { keys } = step;
    const { rows, precedent, options } = await writingOf(space, step.input, destination);
    const source = await operandOf(space, rows, keys, step);
    const inFolders: string[] = [];
    let layout: SplitLayout | undefined;
    // An open schema has its columns only once the rows have been read.
    function layOut(): SplitLayout {
      const columns = selected ?? source.schema.columns.map(({ name }) => ({ field: name }));
      const folders = hive ? keys.map((key) => folderOf(key, columns)) : undefined;
      for (const { name, holdsColumn } of folders ?? []) if (holdsColumn) inFolders.push(name);
      return {
        keys: folders?.map(({ name }) => name),
        extension: extensionOf(precedent, conversionFor(options, precedent)) + compression,
      };
    }
    files.output.checkSpares(
      stepsOf(bound).flatMap((each) => (each.op === 'read' ? each.names.flatMap((name) => name ?? []) : [])),
    );
    const sink = createSink(space, precedent, { ...options, inFolders }, files.write);
    await split(
      space.branch({ order: orderOfKeys(keys, step.options) }),
      source,
      selected ? projecting(sink, projectionOf(rows.schema, selected)) : sink,
      {
        ...{ keys, options: step.options, typesNames: hive },
        beginFile: (values, firstNew) => files.begin(values, firstNew, (layout ??= layOut())),
      },
    );
    await files.end();
    return space.monitor.counters;
  }
  return runPlan(plan, { resources, demand: demandOfOutput(destination), finish });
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
