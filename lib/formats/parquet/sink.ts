// Writes rows as Parquet. Unless every column has a type already, they wait in a spool until all have been seen.

import { clamp, KiB, MiB } from '../../base/options.js';
import type { Place } from '../../engine/places.js';
import type { RowSink, RowWriter, Table } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { FRAME_HEADER, Payload } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { threadPolicy } from '../../kernel/threads.js';
import { PLACE_FIELD } from '../../keys/key-spec.js';
import { parseTypes } from '../csv/types.js';
import type { SinkContext } from '../text/writer.js';
import { FileAssembler, maxRowsOf, type WrittenColumn } from './encode.js';
import { loadWriter } from './library.js';
import { withoutFolderColumns } from './partitions.js';
import { Survey, unfitError } from './survey.js';
import type { Encoded } from './tasks.js';
import { lanesOf } from './threads.js';

/** A row group has this share of the budget, as cells. One fills while each thread encodes another. */
const GROUP_SHARES = 16;
const LEAST_GROUP = 64 * KiB;
const MAX_GROUP = 64 * MiB;

/** Encoding takes about this many times as long as scanning text of the same size. */
const COST_OF_ENCODING = 4;

/** How many cells come before a row's own. */
function leadingOf({ isUnplaced }: Table): number {
  return isUnplaced ? 0 : 1;
}

/** `cell` is where the row's place lies, and `item` its number, should it have none. */
function placeIn({ places }: Workspace, table: Table, frame: CellReader, cell: number, item: number): Place {
  if (table.isUnplaced) return { item, once: 'grouped' };
  return places.read(new CellReader(frame.bytes).seek(frame.start).seekCell(cell));
}

/** Cuts rows into groups. Where it cuts depends on the budget, but not on the threads. */
class GroupWriter {
  readonly #context: SinkContext;
  readonly #table: Table;
  readonly #columns: WrittenColumn[];
  readonly #file: FileAssembler;
  readonly #groupSize: number;
  readonly #maxRows: number;
  readonly #encoding: Promise<Encoded>[] = [];
  #rows = new FrameWriter(Buffer.allocUnsafeSlow(LEAST_GROUP));
  #groups = 0;
  #bytes = 0;

  constructor(context: SinkContext, table: Table, all: WrittenColumn[]) {
    const { columns, metadata = table.stored?.metadata } = withoutFolderColumns(all, context.inFolders);
    this.#context = context;
    this.#table = table;
    this.#columns = columns;
    this.#file = new FileAssembler(columns, metadata);
    this.#groupSize = clamp(context.space.budget.total / GROUP_SHARES, LEAST_GROUP, MAX_GROUP);
    this.#maxRows = maxRowsOf(columns, this.#groupSize);
  }

  async add(frames: Buffer): Promise<void> {
    for (const frame = new CellReader(frames); frame.next();) {
      const rows = this.#rows;
      const isFull =
        rows.length + frame.end - frame.valueStart + FRAME_HEADER > this.#groupSize ||
        rows.count === this.#maxRows;
      if (isFull && rows.count > 0) await this.#endGroup();
      this.#copy(frame);
    }
  }

  async end(): Promise<void> {
    if (this.#rows.count > 0) await this.#endGroup();
    while (this.#encoding.length > 0) await this.#writeGroup();
    await loadWriter();
    await this.#context.write(this.#file.end());
  }

  #copy(frame: CellReader): void {
    const rows = this.#rows;
    rows.beginKey();
    rows.beginValue();
    rows.appendFrom(frame, frame.valueStart, frame.end);
    rows.endFrame();
  }

  async #endGroup(): Promise<void> {
    const { space } = this.#context;
    const task = {
      columns: this.#columns,
      frames: this.#rows.written(),
      rows: this.#rows.count,
      leading: leadingOf(this.#table),
    };
    const lanes = lanesOf(
      space,
      'encode',
      COST_OF_ENCODING * (this.#bytes += task.frames.length) >= threadPolicy.leastInput,
    );
    const room = this.#encoding.length >= lanes.length ? await this.#writeGroup() : undefined;
    this.#encoding.push(lanes[this.#groups++ % lanes.length].run('encode', task, task.frames));
    this.#rows = new FrameWriter(room ?? Buffer.allocUnsafeSlow(this.#groupSize));
    await space.checkpoint();
  }

  /** Gives the buffer that the group's rows were in. */
  async #writeGroup(): Promise<Buffer> {
    const { space, write } = this.#context;
    const { frames, group } = await this.#encoding.shift()!;
    const room = Buffer.from(frames.buffer);
    if (!('bytes' in group)) {
      const frame = new CellReader(room);
      for (let row = 0; row <= group.row; row++) frame.next();
      const place = placeIn(space, this.#table, frame, frame.valueStart, this.#file.rows + group.row + 1);
      throw unfitError(this.#columns, group, place);
    }
    for (const piece of this.#file.add(group)) await write(piece);
    return room;
  }
}

export function parquetSink(context: SinkContext): RowSink {
  const { space, types, tz } = context;
  const surveyOf = (table: Table): Survey =>
    new Survey(table, { monitor: space.monitor, tz, types: parseTypes(types) });
  let previewed: Survey | undefined;

  function surveyor(survey: Survey, table: Table, skipped: number): (frames: Buffer) => void {
    let rows = 0;
    return (frames) => {
      const frame = new CellReader(frames);
      let cell = 0;
      const place = (): Place => placeIn(space, table, frame, cell, rows);
      while (frame.next()) {
        rows++;
        for (let i = 0; i < skipped; i++) frame.nextCell();
        cell = frame.cellEnd;
        if (!table.isUnplaced) frame.nextCell();
        survey.add(frame, place);
      }
    };
  }

  function open(table: Table = { columns: [] }): RowWriter {
    const { heap } = space.kernel;
    const survey = previewed ?? surveyOf(table);
    const groupWriter = (): GroupWriter => new GroupWriter(context, table, survey.columns);
    if (previewed || !survey.needsRows) {
      const groups = groupWriter();
      return { output: FRAMES, add: (rows) => groups.add(heap.slice(rows)), end: () => groups.end() };
    }
    const spool = new Spool(space);
    const see = surveyor(survey, table, 0);
    return {
      output: FRAMES,
      add: async (rows) => (see(heap.slice(rows)), spool.addAll(heap.slice(rows))),
      async end() {
        const groups = groupWriter();
        for (const frames of spool.batches()) await groups.add(frames);
        spool.clear();
        await groups.end();
      },
    };
  }

  return {
    form: {
      payload: Payload.Cells,
      fields: [PLACE_FIELD],
      typed: () => true,
      needsUtf8: true,
      marksJsonNulls: true,
    },
    preview(table, skipped) {
      previewed = surveyOf(table);
      return previewed.needsRows ? surveyor(previewed, table, skipped) : undefined;
    },
    open,
  };
}
