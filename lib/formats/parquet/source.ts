// One or more Parquet files as a source. It reads a row group at a time, and only the columns that are asked for.

import { clamp, KiB, MiB } from '../../base/options.js';
import type { CellBatch } from '../../cells/batch.js';
import { rowInCell } from '../../cells/made.js';
import { type CellRequest, cellSource } from '../../cells/source.js';
import { type Batches, DEFAULT_MAX_RECORD, mapInputs, totalSize } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { type CellReader, MISSING } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { threadPolicy } from '../../kernel/threads.js';
import { loadJsonParser } from '../../types/json.js';
import type { Schema } from '../../types/schema.js';
import type { FileSource } from '../format.js';
import { jsonFormatting } from '../json/sink.js';
import type { OpenOptions } from '../text/input.js';
import type { ColumnPlan, DecodeTask, Slot } from './decode.js';
import { type Footer, type Group, type HeldFile, holdFile, readFooter } from './footer.js';
import { loadReader } from './library.js';
import { columnsOf, type Location } from './partitions.js';
import { scalarsOf } from './schema.js';
import { TableBuilder } from './table.js';
import type { DecodedRows } from './tasks.js';
import { type Runner, runnersOf } from './threads.js';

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
  locations: (Location | undefined)[];
  source: ByteSource;
  kept: [HeldFile, Footer] | undefined;
}

/** The columns that a request reads, by position, and the cells of its keys. */
interface Selection extends Pick<DecodeTask, 'slots' | 'firstPosition'>, Pick<CellRequest, 'fidelity'> {
  positions: number[];
}

function selectionOf(
  { columns }: Schema,
  { fields, payload, firstPosition = 0, fidelity }: CellRequest,
): Selection {
  const isWhole = payload !== Payload.None || fields.some(({ ref }) => ref.kind === 'record');
  const numbers = new Map(isWhole ? columns.map((_, i) => [i, i]) : []);
  const slots = fields.map(({ ref }): Slot => {
    if (ref.kind === 'place' || ref.kind === 'record') return ref.kind;
    const { index, path } = ref.kind === 'column' ? ref : { index: -1, path: undefined };
    if (!numbers.has(index)) numbers.set(index, numbers.size);
    return { column: numbers.get(index)!, path };
  });
  return {
    positions: [...numbers.keys()],
    slots,
    fidelity,
    firstPosition: payload === Payload.None ? undefined : firstPosition,
  };
}

let groupsBegun = 0;

/** The rows of one row group, which a runner decodes one buffer ahead of the reader. */
class GroupStream {
  readonly #runner: Runner;
  readonly #rooms: Rooms;
  readonly #id = groupsBegun++;
  #next: Promise<DecodedRows> | undefined;

  constructor(runner: Runner, rooms: Rooms, task: DecodeTask) {
    this.#runner = runner;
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
    if (this.#next) void this.#runner.run('drop', this.#id);
  }

  #ask(task?: DecodeTask): Promise<DecodedRows> {
    const { spare, size, batchSize } = this.#rooms;
    const room = spare.pop() ?? Buffer.allocUnsafeSlow(size);
    return this.#runner.run('decode', { id: this.#id, task, room, batchSize }, room);
  }
}

/** The buffers that the rows of one file are decoded into. */
interface Rooms {
  spare: Uint8Array[];
  size: number;
  batchSize: number;
}

class PartReader {
  readonly #space: Workspace;
  readonly #hold: Holder;
  readonly #parts: Part[];
  readonly #schema: Schema;

  constructor(space: Workspace, hold: Holder, parts: Part[], schema: Schema) {
    this.#hold = hold;
    this.#space = space;
    this.#parts = parts;
    this.#schema = schema;
  }

  async read(request: CellRequest): Promise<Batches<CellBatch>> {
    const selection = selectionOf(this.#schema, request);
    const isLarge = COST_OF_DECODING * (totalSize(this.#parts) ?? 0) >= threadPolicy.leastInput;
    const runners = runnersOf(this.#space, 'decode', isLarge);
    const { total, streamed } = this.#space.budget;
    const batchSize = clamp(Math.min(request.capacity ?? streamed, streamed) / 2, 4 * KiB, BATCH_SIZE);
    // A merge reads all its files at once.
    const isAhead = isLarge && !request.eager;
    const ahead = isAhead ? Math.min(total / AHEAD_SHARES, MAX_AHEAD) / 2 : 0;
    const rooms = { spare: [], batchSize, size: Math.max(Math.floor(ahead), 2 * batchSize) };
    const inputs = mapInputs(this.#parts.entries(), ([i, part]) =>
      this.#rowsOf(part, selection, isAhead ? runners : [runners[i % runners.length]], rooms),
    );
    return { inputs, async finish() {} };
  }

  async *#rowsOf(
    part: Part,
    { positions, fidelity, ...layout }: Selection,
    runners: Runner[],
    rooms: Rooms,
  ): AsyncGenerator<CellBatch> {
    const { places } = this.#space;
    const held = part.kept?.[0] ?? (await this.#hold(part.source));
    const footer = part.kept?.[1] ?? readFooter(held);
    const { name, fd, base } = held;
    const { groups } = footer;
    const input = places.numberOf({ file: name, item: 1 });
    const bytesPerRow = part.size / groups.reduce((sum, { rows }) => sum + rows, 0);
    const marksJsonNulls = (position: number): boolean =>
      fidelity === 'types' && !this.#schema.columns[position]?.parsing;
    const begun: GroupStream[] = [];
    let [rowsRead, bytesRead] = [0, 0];
    try {
      for (let i = 0, next = 0; i < groups.length; i++, begun.shift()) {
        for (; next < Math.min(groups.length, i + runners.length); next++) {
          const group = groups[next];
          const columns = positions.map((position) =>
            columnPlan(part.locations[position], footer, group, marksJsonNulls(position)),
          );
          const task = {
            ...layout,
            file: { name, fd, base },
            input,
            columns,
            firstRow: group.firstRow,
            rows: group.rows,
          };
          begun.push(new GroupStream(runners[next % runners.length], rooms, task));
        }
        for await (const [frames, rows] of begun[0].batches()) {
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

function columnPlan(
  location: Location | undefined,
  { columns }: Footer,
  { chunks }: Group,
  marksJsonNulls: boolean,
): ColumnPlan {
  if (typeof location !== 'number') return { constant: location ?? MISSING };
  const stored = columns[location];
  const { firstLeaf, field } = stored;
  return { stored, chunks: chunks.slice(firstLeaf, firstLeaf + scalarsOf(field).length), marksJsonNulls };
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
  const locations = builder.add(name, footer, columnsOf(source, footer));
  const isPlainFile = source.file && source.size !== undefined && !range;
  if (isPlainFile) held.close();
  return { name, size, locations, source, kept: isPlainFile ? undefined : [held, footer] };
}

/** Reads every footer, so that files which do not go together are refused before any row is read. */
export async function openParquet(
  space: Workspace,
  sources: ByteSource[],
  options: OpenOptions,
): Promise<FileSource> {
  const range = options.bookmark as ParquetBookmark | undefined;
  await Promise.all([loadReader(), loadJsonParser()]);
  const builder = new TableBuilder(options);
  const hold = holderIn(space);
  const parts: Part[] = [];
  for (const source of sources) {
    parts.push(await partOf(hold, source, builder, range));
    await space.checkpoint();
  }
  const schema = builder.build({ file: parts.length === 1 ? parts[0].name : undefined });
  function asRejected(record: CellReader): { record: Buffer } {
    const text = space.kernel.formattedText(rowInCell(record), jsonFormatting(schema), '\n');
    // Only the mark of a JSON null puts a line feed within a row.
    return { record: Buffer.from(text.toString().replaceAll('\nnull', 'null')) };
  }
  const info = {
    schema,
    size: totalSize(parts),
    maxRecordSize: DEFAULT_MAX_RECORD,
    keepsRecords: false,
    asRejected,
  };
  const reader = new PartReader(space, hold, parts, schema);
  // Each column has its own notation, since a stored date is in none that the user names.
  const rows = cellSource(space, info, (request) => reader.read(request), { nulls: options.nulls });
  return { ...rows, format: 'parquet', options };
}
