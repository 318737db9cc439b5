// Writes the rows of a script's chain as bytes.

import { finished, Readable, type Writable } from 'node:stream';
import { promisify, types } from 'node:util';
import { awaitedLater, deferred, type Wait } from '../base/async.js';
import { COMMA, toLatin1 } from '../base/bytes.js';
import { Mismatch, usageError } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import type { Counters } from '../base/monitor.js';
import type { Place } from '../engine/places.js';
import { type Column, type RowSink, type RowWriter, type Table, tentative } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { writeCell } from '../formats/cells/values.js';
import { MemberTable } from '../formats/columns.js';
import {
  conversionFor,
  createSink,
  openFiles,
  OUTPUT_FORMATS,
  type OutputFormat,
  type OutputOptions,
} from '../formats/files.js';
import type { Formatter, WriteOptions } from '../formats/item-format.js';
import { createFormatter, type Format } from '../formats/items.js';
import { checkOutputName } from '../formats/output-name.js';
import { formatNamedBy } from '../formats/text/sniff.js';
import { openOutput } from '../io/file-output.js';
import { inPieces, type Write } from '../io/source.js';
import { ColumnType } from '../kernel/protocol.js';
import { checkHasMembers } from '../keys/json.js';
import { lateWriter, RowBuffer } from '../operators/output.js';
import { Spool } from '../engine/spool.js';
import { formatStep } from '../streams/format.js';
import { type Put, setAside } from './callbacks.js';
import type { Scope } from './chain.js';
import { finalItems, isTabular, type ItemRelation, itemSourceOf, type Relation } from './relation.js';
import { type InputFiles, writeTable } from './tables.js';

export const CHAIN_FORMATS = [...OUTPUT_FORMATS, 'lines'] as const;

export interface ChainOutput extends Pick<OutputOptions, 'name' | 'escapeFormulas' | 'inFolders'> {
  format?: OutputFormat;
  /** For one of several files, whose types must not depend on which items it has. */
  isPart?: boolean;
}

/** A format that the input already has converts nothing, so its records keep their bytes. */
export function outputOptionsOf(
  { format, name, escapeFormulas }: ChainOutput,
  input: InputFiles | undefined,
): OutputOptions {
  const { format: own, files } = input?.source ?? {};
  const isOwn = format === own && (format !== 'csv' || files?.first?.dialect.delimiter === COMMA);
  return { escapeFormulas, name: format ? undefined : name, to: isOwn ? undefined : format };
}

export interface ItemWriter {
  put: Put;
  flush(): Wait;
  end(): Wait;
}

function formatterWriter(format: Format, options: WriteOptions, write: Write): ItemWriter {
  const formatter = createFormatter(format, options);
  let current: Place;
  const placed: Formatter = {
    ready: formatter.ready,
    flush: formatter.flush,
    end: () => formatter.end(),
    format(item) {
      try {
        return formatter.format(item);
      } catch (error) {
        throw Mismatch.reported('row', error, current);
      }
    },
  };
  const step = formatStep(placed, { push: write, end() {}, abort() {} });
  return { put: (item, place) => ((current = place), step.push(item)), flush: step.flush, end: step.end };
}

/** Objects as rows of cells. Unless their `columns` are known, rows wait in a spool until all have shown theirs. */
function cellWriter(
  space: Workspace,
  sink: RowSink,
  { columns, input }: ItemRelation,
  decimalComma: boolean,
): ItemWriter {
  const members = new MemberTable(undefined);
  const columnOf = (name: string): Column => members.find(name) ?? members.add(name, name, toLatin1(name));
  columns?.forEach(columnOf);
  // A member most likely still has the type of the column that it is named after.
  const declared = new Map(
    input?.source.table.columns.map((column) => [column.name, tentative(column.declared)]),
  );
  const open = (): RowWriter =>
    sink.open({
      columns: members.columns.map((column) => ({
        ...column,
        decimalComma,
        declared: declared.get(column.name),
      })),
    });
  const rows = new RowBuffer(space, lateWriter(space, open, columns ? undefined : new Spool(space)));
  function put(item: unknown, place: Place): Wait {
    const out = rows.beginRow();
    let name: string | undefined;
    if (sink.form.fields) space.places.write(place, out);
    try {
      if (typeof item !== 'object' || item === null || Symbol.iterator in item)
        throw new Mismatch('an object', item);
      checkHasMembers(item);
      for (name of Object.keys(item)) {
        const column = columnOf(name);
        const value = (item as Record<string, unknown>)[name];
        if (typeof value === 'object' && types.isDate(value)) column.isDate = true;
        out.position(column.position);
        writeCell(value, out);
      }
    } catch (error) {
      out.cancelFrame();
      throw Mismatch.reported('row', name === undefined ? error : Mismatch.within(name, error), place);
    }
    return rows.endRow();
  }
  return { put, flush: () => rows.flush(), end: () => rows.end() };
}

function hasDecimalCommas({ columns }: Table): boolean {
  return columns.some(({ type }) => {
    try {
      return type?.() === ColumnType.CommaNumber;
    } catch {
      // A column whose type is in doubt has not been read.
      return false;
    }
  });
}

/** The files whose format items have by default. Lines have no columns, and strings are no rows of CSV. */
function formatSource({ input }: ItemRelation, first: unknown): InputFiles | undefined {
  const format = input?.source.format ?? 'lines';
  return format.endsWith('json') || (format !== 'lines' && typeof first !== 'string') ? input : undefined;
}

export interface ItemFormatting {
  format: OutputFormat;
  /** Whether items are written as rows of cells, under the names of their members. */
  hasColumns: boolean;
  input: InputFiles | undefined;
  options: OutputOptions;
}

/** The first item, if there is one, decides between lines and JSON, and between objects and arrays. */
export function itemFormatting(relation: ItemRelation, output: ChainOutput, first: unknown): ItemFormatting {
  const input = formatSource(relation, first);
  const { format: own, files } = input?.source ?? {};
  const options = outputOptionsOf(output, input);
  const fallback = typeof first === 'string' || Buffer.isBuffer(first) ? 'lines' : 'ndjson';
  const to = options.to ?? conversionFor(options.name, own ?? 'ndjson', files?.first?.dialect.delimiter);
  const format = to ?? own ?? formatNamedBy(output.name) ?? fallback;
  const isLines = format === 'lines' || (first === undefined && !input && format !== 'parquet');
  checkOutputName(options.name, isLines);
  const hasColumns = format !== 'lines' && !format.endsWith('json') && !Array.isArray(first);
  return { format, hasColumns, input, options: { ...options, to } };
}

export async function itemWriter(
  { space }: Scope,
  relation: ItemRelation,
  output: ChainOutput,
  write: Write,
  first?: unknown,
): Promise<ItemWriter> {
  const { format, hasColumns, input, options } = itemFormatting(relation, output, first);
  const { escapeFormulas, isPart, inFolders } = output;
  if (!hasColumns) return formatterWriter(format, { escapeFormulas }, write);
  if (isPart && format === 'parquet')
    return formatterWriter(format, { columns: relation.columns, inFolders }, write);
  const source = input?.source ?? (await openFiles(space, [], {}));
  const sink = createSink(space, source, options, write);
  return cellWriter(space, sink, relation, options.to === undefined && hasDecimalCommas(source.table));
}

async function writeItems(
  scope: Scope,
  relation: ItemRelation,
  output: ChainOutput,
  write: Write,
): Promise<void> {
  const { space } = scope;
  let writer: ItemWriter | undefined;
  /** Set while a write is under way, since the next must wait for it. */
  let writing = undefined as Wait;
  let scheduled: NodeJS.Immediate | undefined;

  function track(wait: Wait): Wait {
    return (writing = wait && awaitedLater(wait.then(() => void (writing = undefined))));
  }
  /** Runs when the event loop turns, so that the items of a slow source are not held back. */
  function flush(): void {
    scheduled = undefined;
    if (!writing) void track(space.use(async () => writer!.flush()));
  }
  const put: Put = (item, place) => {
    if (item === undefined) throw usageError('a row is undefined; a callback must return its result', place);
    if (writing) return writing.then(() => put(item, place));
    if (!writer)
      return itemWriter(scope, relation, output, write, item).then(
        (made) => ((writer = made), put(item, place)),
      );
    scheduled ??= setImmediate(flush);
    try {
      return track(writer.put(item, place));
    } catch (error) {
      return setAside(space, error);
    }
  };
  try {
    await finalItems(scope, relation)(put);
  } finally {
    clearImmediate(scheduled);
  }
  await writing;
  await (writer ?? (await itemWriter(scope, relation, output, write))).end();
}

/** Rows as items, for a sink that cannot take them from the kernel. */
export function asItems(scope: Scope, relation: Relation): ItemRelation {
  return relation.open ? { input: relation.input, items: itemSourceOf(scope, relation) } : relation;
}

export function writeRelation(
  scope: Scope,
  relation: Relation,
  output: ChainOutput,
  write: Write,
): Promise<void> {
  const checked: Write = (bytes) => (scope.space.checkOpen(), write(bytes));
  const isLines = relation.open && !isTabular(relation);
  if (relation.open && (output.format === undefined || (output.format === 'lines') === isLines))
    return writeTable(scope, relation, outputOptionsOf(output, relation.input), checked);
  return writeItems(scope, asItems(scope, relation), output, checked);
}

/** Runs a chain with a way to write its bytes. It takes one more signal, and a last step that an abort can cut short. */
export type Writing = (write: Write, signal?: AbortSignal, end?: () => Wait) => Promise<Counters>;

/** The file is replaced whole, or not at all. */
export async function toFile(path: string, writing: Writing): Promise<Counters> {
  const output = await openOutput(path, { mustBeRead: true });
  try {
    const counters = await writing(output.write);
    await output.commit();
    return counters;
  } finally {
    output.release();
  }
}

/** As `pipeline` would, it ends the stream or else destroys it, unless that is stdout or stderr. It leaves no listener on those. */
export async function toStream(stream: Writable, writing: Writing): Promise<Counters> {
  const isStandard = stream === process.stdout || stream === process.stderr;
  const failed = new AbortController();
  const ended = deferred();
  const unwatch = finished(stream, { readable: false }, (error) => {
    if (!error) return ended.resolve();
    failed.abort(error);
    ended.reject(error);
  });
  const put = promisify<Buffer, void>((bytes, done) => stream.write(bytes, done));
  try {
    return await writing(inPieces(put), failed.signal, () =>
      isStandard ? undefined : (stream.end(), ended.promise),
    );
  } catch (error) {
    if (!isStandard) stream.destroy(error as Error);
    throw error;
  } finally {
    // The event of an error that a write has reported is yet to come.
    if (isStandard) setImmediate(unwatch);
  }
}

export function toReadable(writing: Writing): Readable {
  const left = new AbortController();
  const pieces = new Handoff<Buffer>(
    async (put) => void (await writing(inPieces(put), left.signal)),
    () => left.abort(),
  );
  return Readable.from(pieces, { objectMode: false });
}
