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
import { suffixOf } from '../keys/buckets.js';
import { looseName, typeWordOf } from '../keys/key-spec.js';
import { projecting, type Projection, projectionAfter, projectionOf } from '../operators/project.js';
import { split } from '../operators/split.js';
import { type Bound, type BoundSplit, inputsOf } from '../plan/bound.js';
import type { Resources, Split } from '../plan/nodes.js';
import type { Field } from '../types/field.js';
import { isPattern, type Selected } from '../types/names.js';
import { keyTypeOf, type Schema } from '../types/schema.js';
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
  /** The extension of the files' compression, with its dot, or nothing. */
  suffix: string;
  /** The columns to write. The keys need not be among them. */
  selected?: Selected[] | undefined;
  /** What becomes of those: by the old name, the new one, or nothing. */
  changes?: Map<string, string | undefined>;
}

/** The columns that the files have, unless those are all of the rows'. */
function projectionFor(
  schema: Schema,
  { selected, changes = new Map() }: FolderDestination,
): Projection | undefined {
  if (schema.open && (selected ? selected.some(({ field }) => isPattern(field)) : changes.size > 0))
    throw optionError(
      'split cannot drop, rename or match the members of JSON; do that in a cat before it, with then',
    );
  const picked = selected && projectionOf(schema, selected);
  if (changes.size === 0) return picked;
  const changed = projectionAfter(picked?.schema ?? schema, changes);
  if (!picked) return changed;
  const sources = new Map(picked.selected.map(({ field, alias = field }) => [alias, field]));
  return projectionOf(
    schema,
    changed.selected.map(({ field, alias = field }) => ({ field: sources.get(field) ?? field, alias })),
  );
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
  const wanted =
    isExact || isComputed ? own : `${own}_${key.bucket ? suffixOf(key.bucket) : typeWordOf(key)}`;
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
  const { hive, suffix } = destination;

  async function finish(space: Workspace, bound: Bound): Promise<Counters> {
    const step = bound as BoundSplit;
    const { keys } = step;
    const { rows, precedent, options } = await writingOf(space, step.input, destination);
    const source = await operandOf(space, rows, keys, step);
    const projection = projectionFor(rows.schema, destination);
    const inFolders: string[] = [];
    let layout: SplitLayout | undefined;
    // An open schema has its columns only once the rows have been read.
    function layOut(): SplitLayout {
      const columns = projection?.selected ?? source.schema.columns.map(({ name }) => ({ field: name }));
      const folders = hive ? keys.map((key) => folderOf(key, columns)) : undefined;
      for (const { name, holdsColumn } of folders ?? []) if (holdsColumn) inFolders.push(name);
      return {
        keys: folders?.map(({ name }) => name),
        extension: extensionOf(precedent, conversionFor(options, precedent)) + suffix,
      };
    }
    files.output.checkSpares(inputsOf(bound).flatMap(({ name }) => name ?? []));
    const sink = createSink(space, precedent, { ...options, inFolders }, files.write);
    await split(
      space.branch({ order: orderOfKeys(keys, step.options) }),
      source,
      projection ? projecting(sink, projection) : sink,
      {
        ...{ keys, options: step.options, typesNames: hive },
        beginFile: (values, firstNew) => files.begin(values, firstNew, (layout ??= layOut())),
      },
    );
    await files.end();
    return space.monitor.counters;
  }
  return runPlan(plan, { resources, writes: demandOfOutput(destination), finish });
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
