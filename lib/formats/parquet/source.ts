// One or more Parquet files as a source. It reads a row group at a time, and only the columns that are asked for.

import { clamp, KiB, MiB } from '../../base/options.js';
import {
  type Column,
  type FedBatch,
  type Feed,
  type FeedRequest,
  mapInputs,
  type Table,
  totalSize,
} from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { type Cell, type CellReader, MISSING } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { threadPolicy } from '../../kernel/threads.js';
import {
  holderOf,
  isNamed,
  type KeySpec,
  PLACE_FIELD,
  plainField,
  RECORD_FIELD,
  settleNames,
  spellings,
} from '../../keys/key-spec.js';
import { rowInCell } from '../cells/made.js';
import { cellSource } from '../cells/source.js';
import { textOfCell } from '../cells/text.js';
import { columnsNamed, findColumn } from '../columns.js';
import type { FileSource } from '../source.js';
import { jsonSpelling } from '../json/sink.js';
import { loadJsonParser } from '../json/values.js';
import type { OpenOptions } from '../text/input.js';
import type { ColumnPlan, DecodeTask, Slot } from './decode.js';
import { type Footer, type Group, type HeldFile, holdFile, readFooter } from './footer.js';
import { loadReader } from './library.js';
import { columnsOf, type Origin } from './partitions.js';
import { type Field, scalarsOf } from './schema.js';
import { TableBuilder } from './table.js';
import type { DecodedRows } from './tasks.js';
import { type Lane, lanesOf } from './threads.js';
import { fieldAt } from './values.js';

/** Decoding takes about this many times as long as scanning text of the same size. */
const COST_OF_DECODING = 4;

/** Frames of this size stay in the processor's cache, and hold the event loop only briefly. */
const BATCH_SIZE = 256 * KiB;

/** Each thread may decode this share of the budget ahead, in two halves. */
const AHEAD_SHARES = 8;
const MAX_AHEAD = 16 * MiB;

/** One file of a table. It is open only while it is read, unless it had to be copied. */
interface Part {
  name: string | undefined;
  size: number;
  origins: (Origin | undefined)[];
  source: ByteSource;
  kept: [HeldFile, Footer] | undefined;
}

/** The columns that a request reads, by position, and the cells of its keys. */
interface Projection extends Pick<DecodeTask, 'slots' | 'firstPosition' | 'marksJsonNulls'> {
  positions: number[];
}

let groupsBegun = 0;

/** The rows of one row group, which a lane decodes one buffer ahead of the reader. */
class GroupStream {
  readonly #lane: Lane;
  readonly #rooms: Rooms;
  readonly #id = groupsBegun++;
  #next: Promise<DecodedRows> | undefined;

  constructor(lane: Lane, rooms: Rooms, task: DecodeTask) {
    this.#lane = lane;
    this.#rooms = rooms;
    this.#next = this.#ask(task);
  }

  async *batches(): AsyncGenerator<[frames: Buffer, rows: number]> {
    while (this.#next) {
      const { room, batches, isLast } = await this.#next;
      this.#next = isLast ? undefined : this.#ask();
      let start = 0;
      for (const { end, rows } of batches) {
        yield [Buffer.from(room.buffer, start, end - start), rows];
        start = end;
      }
      this.#rooms.spare.push(room);
    }
  }

  drop(): void {
    if (this.#next) void this.#lane.run('drop', this.#id);
  }

  #ask(task?: DecodeTask): Promise<DecodedRows> {
    const { spare, size, batchSize } = this.#rooms;
    const room = spare.pop() ?? Buffer.allocUnsafeSlow(size);
    return this.#lane.run('decode', { id: this.#id, task, room, batchSize }, room);
  }
}

/** The buffers that the rows of one file are decoded into. */
interface Rooms {
  spare: Uint8Array[];
  size: number;
  batchSize: number;
}

class ParquetFeed implements Feed {
  readonly keepsRecords = false;
  readonly textOf = textOfCell;
  readonly table: Table;
  readonly size: number | undefined;
  readonly name: string | undefined;
  readonly #space: Workspace;
  readonly #hold: Holder;
  readonly #parts: Part[];
  readonly #names: string[];

  constructor(space: Workspace, hold: Holder, parts: Part[], table: Table) {
    this.#hold = hold;
    this.#space = space;
    this.#parts = parts;
    this.table = table;
    this.size = totalSize(parts);
    this.name = parts.length === 1 ? parts[0].name : undefined;
    this.#names = table.columns.map(({ name }) => name);
  }

  columnOf(name: string): Column | undefined {
    const [position, path] = this.#find(plainField(name));
    return path === undefined ? this.table.columns[position] : undefined;
  }

  asRejected(record: CellReader): { record: Buffer } {
    const text = this.#space.kernel.spelledText(rowInCell(record), jsonSpelling(this.table), '\n');
    // Only `marksJsonNulls` puts a line feed within a row.
    return { record: Buffer.from(text.toString().replaceAll('\nnull', 'null')) };
  }

  async read(request: FeedRequest): ReturnType<Feed['read']> {
    const projection = this.#project(request);
    const isLarge = COST_OF_DECODING * (this.size ?? 0) >= threadPolicy.leastInput;
    const lanes = lanesOf(this.#space, 'decode', isLarge);
    const { total, streamed } = this.#space.budget;
    const batchSize = clamp(Math.min(request.capacity ?? streamed, streamed) / 2, 4 * KiB, BATCH_SIZE);
    // A merge reads all its files at once.
    const isAhead = isLarge && !request.eager;
    const ahead = isAhead ? Math.min(total / AHEAD_SHARES, MAX_AHEAD) / 2 : 0;
    const rooms = { spare: [], batchSize, size: Math.max(Math.floor(ahead), 2 * batchSize) };
    const inputs = mapInputs(this.#parts.entries(), ([i, part]) =>
      this.#rowsOf(part, projection, isAhead ? lanes : [lanes[i % lanes.length]], rooms),
    );
    return { inputs, async finish() {} };
  }

  /** The position of a field's column, and the path that is left. A table without columns has no rows, and gives -1. */
  #find({ name, isNumbered }: KeySpec): [position: number, path?: string] {
    const names = this.#names;
    if (isNumbered) return [Number(name) - 1];
    if (names.length === 0) return [-1];
    const holder = columnsNamed(names, name).length === 0 ? holderOf(names, name) : undefined;
    const declared = holder && this.table.columns[holder[0]].declared;
    if (declared && (declared.isTentative || fieldAt(declared.stored as Field, holder[1]))) return holder;
    return [findColumn(names, name, { file: this.name })];
  }

  #project({ fields, payload, firstPosition = 0, marksJsonNulls }: FeedRequest): Projection {
    settleNames(fields, (name) => columnsNamed(this.#names, name).length > 0);
    const isWhole = payload !== Payload.None || fields.includes(RECORD_FIELD);
    const numbers = new Map(isWhole ? this.#names.map((_, i) => [i, i]) : []);
    const slots = fields.map((field): Slot => {
      if (!isNamed(field)) return field === PLACE_FIELD ? 'place' : 'record';
      const [position, path] = this.#find(field);
      if (!numbers.has(position)) numbers.set(position, numbers.size);
      return { column: numbers.get(position)!, path };
    });
    return {
      positions: [...numbers.keys()],
      slots,
      marksJsonNulls,
      firstPosition: payload === Payload.None ? undefined : firstPosition,
    };
  }

  #planOf(origin: Origin | undefined, position: number, { columns }: Footer, { chunks }: Group): ColumnPlan {
    const asText = this.table.columns[position]?.type !== undefined;
    if (typeof origin !== 'number') return { constant: origin ? asCell(origin, asText) : MISSING };
    const stored = columns[origin];
    const { firstLeaf, field } = stored;
    return { stored, chunks: chunks.slice(firstLeaf, firstLeaf + scalarsOf(field).length), asText };
  }

  async *#rowsOf(
    part: Part,
    { positions, ...layout }: Projection,
    lanes: Lane[],
    rooms: Rooms,
  ): AsyncGenerator<FedBatch> {
    const { places, monitor } = this.#space;
    const held = part.kept?.[0] ?? (await this.#hold(part.source));
    const footer = part.kept?.[1] ?? readFooter(held);
    const { name, fd, base } = held;
    const { groups } = footer;
    const input = places.numberOf({ file: name, item: 1 });
    const bytesPerRow = part.size / groups.reduce((sum, { rows }) => sum + rows, 0);
    const begun: GroupStream[] = [];
    let [rowsRead, bytesRead] = [0, 0];
    try {
      for (let i = 0, next = 0; i < groups.length; i++, begun.shift()) {
        for (; next < Math.min(groups.length, i + lanes.length); next++) {
          const group = groups[next];
          const columns = positions.map((position) =>
            this.#planOf(part.origins[position], position, footer, group),
          );
          const task = {
            ...layout,
            file: { name, fd, base },
            input,
            columns,
            firstRow: group.firstRow,
            rows: group.rows,
          };
          begun.push(new GroupStream(lanes[next % lanes.length], rooms, task));
        }
        for await (const [frames, rows] of begun[0].batches()) {
          monitor.counters.records += rows;
          const before = bytesRead;
          bytesRead = Math.round((rowsRead += rows) * bytesPerRow);
          yield { frames, bytesRead: bytesRead - before };
        }
      }
      held.check();
    } finally {
      for (const stream of begun) stream.drop();
      held.close();
    }
  }
}

function asCell(cell: Cell, asText: boolean): Cell {
  return asText && cell.kind !== CellKind.Missing ? { ...cell, kind: CellKind.Text } : cell;
}

/** What a job's task must know to read some row groups from their bytes alone. It is plain JSON. */
export interface ParquetBookmark {
  /** Where in the file those bytes start. */
  start: number;
  footer: Footer;
}

/** Opens a file, which is closed with the workspace at the latest. */
type Holder = (source: ByteSource, base?: number) => Promise<HeldFile>;

function holderIn(space: Workspace): Holder {
  const open = new Set<HeldFile>();
  space.own(() => open.forEach((file) => open.delete(file) && file.close()));
  return async (source, base) => {
    const file = await holdFile(space, source, base);
    const close = (): void => void (open.delete(file) && file.close());
    open.add(file);
    try {
      space.checkOpen();
    } catch (error) {
      close();
      throw error;
    }
    return { ...file, close };
  };
}

async function partOf(
  hold: Holder,
  source: ByteSource,
  builder: TableBuilder,
  range: ParquetBookmark | undefined,
): Promise<Part> {
  const held = await hold(source, range?.start);
  const { name, size } = held;
  const footer = range?.footer ?? readFooter(held);
  const origins = builder.add(name, footer, columnsOf(source, footer));
  const isPlainFile = source.file && source.size !== undefined && !range;
  if (isPlainFile) held.close();
  return { name, size, origins, source, kept: isPlainFile ? undefined : [held, footer] };
}

/** Reads every footer, so that files which do not go together are refused before any row is read. */
export async function openParquet(
  space: Workspace,
  sources: ByteSource[],
  options: OpenOptions,
  range?: ParquetBookmark,
): Promise<FileSource> {
  await Promise.all([loadReader(), loadJsonParser()]);
  const builder = new TableBuilder(options);
  const hold = holderIn(space);
  const parts: Part[] = [];
  for (const source of sources) {
    parts.push(await partOf(hold, source, builder, range));
    await space.checkpoint();
  }
  const feed = new ParquetFeed(space, hold, parts, builder.build());
  const files = {
    format: 'parquet' as const,
    files: { first: undefined, options, name: feed.name },
    spelled: spellings(options),
    async sampleTypes() {},
    decimalMarkOf: () => undefined,
  };
  return { ...cellSource(space, feed, files, options), ...files };
}
