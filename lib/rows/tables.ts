// The steps of a chain whose rows are in the kernel, as files gave them. The commands need no others.

import type { Feed, RowSink, RowSource, Table } from '../engine/rows.js';
import type { Ordering, Workspace } from '../engine/workspace.js';
import { madeRows, type Maker } from '../formats/cells/made.js';
import { cellSource } from '../formats/cells/source.js';
import { parseTypes } from '../formats/csv/types.js';
import { createSink, openFiles, type OutputOptions } from '../formats/files.js';
import type { OpenOptions } from '../formats/text/input.js';
import type { InputFormat } from '../formats/text/options.js';
import { formatNamedBy } from '../formats/text/sniff.js';
import type { FileSource } from '../formats/source.js';
import type { ByteSource, Write } from '../io/source.js';
import type { Spelling } from '../kernel/tasks.js';
import type { KeyOptions } from '../keys/key-spec.js';
import { cat } from '../operators/cat.js';
import { diff } from '../operators/diff/diff.js';
import type { Diffing } from '../operators/diff/diffing.js';
import { group } from '../operators/group/group.js';
import type { Grouping } from '../operators/group/grouping.js';
import { joinRows } from '../operators/join/join.js';
import type { Joining } from '../operators/join/joining.js';
import { sort, sortedFeed, type SortPlan } from '../operators/sort.js';
import { Chain, type ChainParts, type Link, type Scope } from './chain.js';

/** The files that rows were read from, whose format the output has by default. */
export interface InputFiles {
  source: FileSource;
  /** What their name says, should they be empty. */
  emptyFormat?: InputFormat;
}

/** The result of a step. The next one calls just one of its methods, once. */
export interface TableRows {
  input: InputFiles;
  open(): Promise<RowSource | Feed>;
  /** For an operator, which is faster at writing straight to the last sink. */
  operate?(sink: RowSink): Promise<void>;
}

export interface FileOptions extends OpenOptions {
  /** Whether a later step may ask for the types of columns, when it is too late to look at the first rows. */
  samplesTypes?: boolean;
}

/** `sourcesOf` is called for each run. */
export function reading(
  sourcesOf: (scope: Scope) => ByteSource[],
  options: FileOptions,
  parts?: Partial<ChainParts>,
): Chain<TableRows> {
  parseTypes(options.types);
  return new Chain<TableRows>(async (scope, hints) => {
    const sources = sourcesOf(scope);
    scope.own(() => sources.forEach((each) => each.close()));
    for (const { name } of sources) if (name !== undefined) scope.inputs.push(name);
    const source = await openFiles(scope.space, sources, { ...hints, ...options });
    if (options.samplesTypes) await source.sampleTypes();
    return { input: { source, emptyFormat: formatNamedBy(sources[0]?.name) }, open: async () => source };
  }, parts);
}

/** `options` apply only to rows that are fed, and say how this step reads their values. */
export async function rowSourceOf(
  { space }: Scope,
  rows: TableRows,
  options?: KeyOptions,
): Promise<RowSource> {
  const opened = await rows.open();
  return 'scan' in opened ? opened : cellSource(space, opened, rows.input.source, options);
}

export function sinkOf(
  { space }: Scope,
  { source, emptyFormat }: InputFiles,
  output: OutputOptions,
  write: Write,
): RowSink {
  return createSink(space, source, output, write, emptyFormat);
}

export async function writeTable(
  scope: Scope,
  rows: TableRows,
  output: OutputOptions,
  write: Write,
): Promise<void> {
  const sink = sinkOf(scope, rows.input, output, write);
  await (rows.operate ? rows.operate(sink) : cat(scope.space, await rowSourceOf(scope, rows), sink));
}

function madeBy(scope: Scope, input: InputFiles, once: Maker['once'], operate: Maker['operate']): TableRows {
  let spelling: Spelling | undefined;
  function spell(table: Table, frame: Buffer): Buffer {
    const to = input.source.format === 'parquet' ? 'ndjson' : undefined;
    spelling ??= sinkOf(scope, input, { to }, () => {}).open(table).spelling!;
    return scope.space.kernel.spelledText(frame, spelling, '\n');
  }
  const { table, files } = input.source;
  const typesKeys = once === 'joined' && !!table.sparse && files.options.types !== undefined;
  return { input, operate, open: () => madeRows(scope.space, { once, typesKeys, operate, spell }) };
}

export function groupTable(
  scope: Scope,
  rows: TableRows,
  grouping: Grouping,
  options?: KeyOptions,
): TableRows {
  return madeBy(scope, rows.input, 'grouped', async (sink) =>
    group(scope.space.branch(grouping.ordering), await rowSourceOf(scope, rows, options), sink, grouping),
  );
}

/** The output of two sides has the format of the first that is not empty. */
function firstInput(sides: TableRows[]): InputFiles {
  return (sides.find(({ input }) => input.source.format) ?? sides[0]).input;
}

export function joinTables(
  scope: Scope,
  sides: [TableRows, TableRows],
  joining: Joining,
  options?: KeyOptions,
): TableRows {
  return madeBy(scope, firstInput(sides), 'joined', async (sink) => {
    const left = await rowSourceOf(scope, sides[0], options);
    const right = await rowSourceOf(scope, sides[1], options);
    await joinRows(scope.space.branch(joining.ordering), left, right, sink, joining);
  });
}

export function diffTables(
  scope: Scope,
  sides: [TableRows, TableRows],
  diffing: Diffing,
  options?: KeyOptions,
): TableRows {
  const input = firstInput(sides);
  const made = madeBy(scope, input, 'compared', async (sink) => {
    const space = scope.space.branch(diffing.ordering);
    const sources = [
      await rowSourceOf(scope, sides[0], options),
      await rowSourceOf(scope, sides[1], options),
    ];
    await diff(space, sources, sink, diffing, (feed) => cellSource(space, feed, input.source));
  });
  async function operate(sink: RowSink): Promise<void> {
    if (!sink.form.typed || sides.every((side) => side.input.source.table.sparse)) return made.operate!(sink);
    // Cells get their types only once they have been compared as text.
    for (const side of sides) await side.input.source.sampleTypes();
    await cat(scope.space, await rowSourceOf(scope, made), sink);
  }
  return { ...made, operate };
}

export function sortTable(
  scope: Scope,
  rows: TableRows,
  ordering: Ordering,
  plan: SortPlan,
  options?: KeyOptions,
): TableRows {
  return {
    input: rows.input,
    open: async () => sortedFeed(scope.space.branch(ordering), await rowSourceOf(scope, rows, options), plan),
    operate: async (sink) =>
      sort(scope.space.branch(ordering), await rowSourceOf(scope, rows, options), sink, plan),
  };
}

/** A last step that is any operator. */
export function operating(
  ordering: Ordering,
  operate: (space: Workspace, source: RowSource, sink: RowSink) => Promise<void>,
): Link<TableRows, TableRows> {
  return {
    apply: (scope, rows) => ({
      ...rows,
      operate: async (sink) => operate(scope.space.branch(ordering), await rowSourceOf(scope, rows), sink),
    }),
  };
}
