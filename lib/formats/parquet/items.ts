// Parquet as objects, for `parseStream`, `formatStream` and jobs.

import { types } from 'node:util';
import { awaitedLater } from '../../base/async.js';
import { toLatin1 } from '../../base/bytes.js';
import { Mismatch } from '../../base/errors.js';
import { MiB } from '../../base/options.js';
import { batchesOf, type Column } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { checkHasMembers } from '../../keys/json.js';
import { listColumns, memberOf } from '../../keys/key-spec.js';
import { rowReader } from '../cells/items.js';
import { writeCell } from '../cells/values.js';
import { MemberTable } from '../columns.js';
import { parseTypes } from '../csv/types.js';
import type { Formatter, ItemFormat, Items, ReadOptions, WriteOptions } from '../item-format.js';
import { encodeGroup, type EncodeTask, FileAssembler, maxRowsOf, type WrittenColumn } from './encode.js';
import { type Footer, type Group, holdFile, readFooter } from './footer.js';
import { loadReader, loadWriter, writer } from './library.js';
import { withoutFolderColumns } from './partitions.js';
import { openParquet, type ParquetBookmark } from './source.js';
import { Survey, unfitError } from './survey.js';

/** In bytes of cells. A formatter has no budget to take a share of. */
const GROUP_SIZE = 8 * MiB;

function endOf({ chunks }: Group): number {
  return chunks.reduce((end, { start, size }) => Math.max(end, start + size), 0);
}

/** Cuts a file between its row groups, into ranges of at least `splitSize`. */
export async function* parquetRanges(
  space: Workspace,
  source: ByteSource,
  splitSize: number,
): AsyncGenerator<{ start: number; end: number; bookmark: ParquetBookmark }> {
  await loadReader();
  const file = await holdFile(space, source);
  let all: Footer;
  try {
    all = readFooter(file);
  } finally {
    file.close();
  }
  let [groups, start, end] = [[] as Group[], Infinity, 0];
  for (const group of all.groups) {
    groups.push(group);
    start = group.chunks.reduce((least, chunk) => Math.min(least, chunk.start), start);
    end = Math.max(end, endOf(group));
    if (end - start < splitSize && group !== all.groups.at(-1)) continue;
    yield { start, end, bookmark: { start, footer: { ...all, metadata: undefined, groups } } };
    [groups, start, end] = [[], Infinity, 0];
  }
}

async function* read(space: Workspace, bytes: ByteSource, options: ReadOptions): AsyncGenerator<Items> {
  const range = (options as { bookmark?: ParquetBookmark }).bookmark;
  const source = await openParquet(space, [bytes], options, range);
  const screen = await options.screen?.(space, source, options);
  const reader = rowReader(space, source, options);
  const scan = await source.scan({
    payload: Payload.None,
    fields: [...(screen?.fields ?? []), ...reader.fields],
  });
  for await (const { frames } of batchesOf(scan)) {
    const found: Items = { items: [], lines: [] };
    for (const frame = new CellReader(space.kernel.heap.slice(frames)); frame.next();) {
      if (screen && !screen.admits(frame)) continue;
      const item = reader.read(frame);
      screen?.complete(item, reader.place);
      found.items.push(item);
      found.lines.push(reader.place.item!);
    }
    yield found;
  }
}

/** The first row group settles the columns and their types. Numbers are doubles, so that the parts of a job agree. */
class ParquetFormatter implements Formatter {
  readonly ready = awaitedLater(loadWriter());
  readonly #options: WriteOptions;
  readonly #members = new MemberTable(undefined);
  readonly #withBigints = new Set<Column>();
  readonly #rows = new FrameWriter();
  /** Row groups that wait for the library. Where they end must not depend on when that has loaded. */
  readonly #full: EncodeTask[] = [];
  #settled: { columns: WrittenColumn[]; file: FileAssembler } | undefined;

  constructor(options: WriteOptions) {
    this.#options = options;
    parseTypes(options.types);
    for (const name of options.columns ?? []) this.#columnOf(name);
  }

  format(item: unknown): string | Uint8Array {
    if (typeof item !== 'object' || item === null || Symbol.iterator in item)
      throw new Mismatch('an object', item);
    checkHasMembers(item);
    const rows = this.#rows;
    rows.beginKey();
    rows.beginValue();
    for (const name of this.#options.columns ?? Object.keys(item)) {
      try {
        this.#writeMember(this.#columnOf(name), memberOf(item, name));
      } catch (error) {
        rows.cancelFrame();
        throw Mismatch.within(name, error);
      }
    }
    rows.endFrame();
    const isFull = rows.length >= GROUP_SIZE || rows.count >= maxRowsOf(this.#members.columns, GROUP_SIZE);
    if (isFull) this.#endGroup();
    return writer && this.#full.length > 0 ? Buffer.concat(this.#encodeGroups()) : '';
  }

  end(): Uint8Array {
    this.#endGroup();
    return Buffer.concat([...this.#encodeGroups(), this.#settled!.file.end()]);
  }

  #columnOf(name: string): Column {
    const members = this.#members;
    const column =
      members.find(name) ?? (this.#settled ? undefined : members.add(name, name, toLatin1(name)));
    if (column) return column;
    const names = listColumns(members.columns.map((each) => each.name));
    throw new Mismatch(
      `one of the first row group's members (${names}), unless the columns option lists them all`,
      name,
    );
  }

  #writeMember(column: Column, value: unknown): void {
    if (typeof value === 'bigint') this.#withBigints.add(column);
    else if (typeof value === 'object' && types.isDate(value)) column.isDate = true;
    this.#rows.position(column.position);
    writeCell(value, this.#rows);
  }

  #endGroup(): void {
    const { count: rows } = this.#rows;
    const frames = writer ? this.#rows.take() : Buffer.from(this.#rows.take());
    const { columns } = (this.#settled ??= this.#settle(frames));
    if (rows > 0) this.#full.push({ columns, frames, rows, leading: 0 });
  }

  #encodeGroups(): Buffer[] {
    const { columns, file } = this.#settled!;
    return this.#full.splice(0).flatMap((task) => {
      const group = encodeGroup(task);
      if (!('bytes' in group)) throw unfitError(columns, group, { item: file.rows + group.row + 1 });
      return file.add(group);
    });
  }

  #settle(frames: Buffer): { columns: WrittenColumn[]; file: FileAssembler } {
    const hasIntegers = (column: Column): boolean => this.#withBigints.has(column);
    const survey = new Survey(this.#members, { types: parseTypes(this.#options.types), hasIntegers });
    const frame = new CellReader(frames);
    for (let item = 1; frame.next(); item++) survey.add(frame, () => ({ item }));
    const { columns, metadata } = withoutFolderColumns(survey.columns, this.#options.inFolders);
    return { columns, file: new FileAssembler(columns, metadata) };
  }
}

export const parquet: ItemFormat = { read, createFormatter: (options) => new ParquetFormatter(options) };
