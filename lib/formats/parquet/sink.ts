// Writes rows as Parquet. Unless every column has a type already, they wait in a spool until all have been seen.

import { clamp, KiB, MiB } from '../../base/options.js';
import type { Place } from '../../engine/places.js';
import type { RowSink, RowWriter, WrittenSchema } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { FRAME_HEADER, Payload } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { threadPolicy } from '../../kernel/threads.js';
import { PLACE_FIELD } from '../../types/field.js';
import type { SinkContext } from '../format.js';
import { FileAssembler, maxRowsOf, type WrittenColumn } from './encode.js';
import { loadWriter } from './library.js';
import { withoutFolderColumns } from './partitions.js';
import { signatureOf } from './schema.js';
import { invalidCellError, Survey } from './survey.js';
import type { FileFacts } from './table.js';
import type { Encoded } from './tasks.js';
import { runnersOf } from './threads.js';

/** A row group has this share of the budget, as cells. One fills while each thread encodes another. */
const GROUP_SHARES = 16;
const LEAST_GROUP = 64 * KiB;
const MAX_GROUP = 64 * MiB;

/** Encoding takes about this many times as long as scanning text of the same size. */
const COST_OF_ENCODING = 4;

/** How many cells come before a row's own. */
function leadingOf({ isUnplaced }: WrittenSchema): number {
  return isUnplaced ? 0 : 1;
}

/** `cell` is where the row's place lies, and `item` its number, should it have none. */
function placeOfRow(
  { places }: Workspace,
  schema: WrittenSchema,
  frame: CellReader,
  cell: number,
  item: number,
): Place {
  if (schema.isUnplaced) return { item, once: 'grouped' };
  return places.read(new CellReader(frame.bytes).seek(frame.start).seekCell(cell));
}

/** Cuts rows into groups. Where it cuts depends on the budget, but not on the threads. */
class GroupWriter {
  readonly #context: SinkContext;
  readonly #schema: WrittenSchema;
  readonly #columns: WrittenColumn[];
  readonly #file: FileAssembler;
  readonly #groupSize: number;
  readonly #maxRows: number;
  readonly #encoding: Promise<Encoded>[] = [];
  #rows = new FrameWriter(Buffer.allocUnsafeSlow(LEAST_GROUP));
  #groups = 0;
  #bytes = 0;

  constructor(context: SinkContext, schema: WrittenSchema, all: WrittenColumn[]) {
    const { columns, metadata = (schema.native as FileFacts | undefined)?.metadata } = withoutFolderColumns(
      all,
      context.inFolders,
    );
    context.noteSchema?.(JSON.stringify(columns.map(({ field }) => [field.name, signatureOf(field)])));
    this.#context = context;
    this.#schema = schema;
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
      leading: leadingOf(this.#schema),
    };
    const runners = runnersOf(
      space,
      'encode',
      COST_OF_ENCODING * (this.#bytes += task.frames.length) >= threadPolicy.leastInput,
    );
    const room = this.#encoding.length >= runners.length ? await this.#writeGroup() : undefined;
    this.#encoding.push(runners[this.#groups++ % runners.length].run('encode', task, task.frames));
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
      const place = placeOfRow(space, this.#schema, frame, frame.valueStart, this.#file.rows + group.row + 1);
      throw invalidCellError(this.#columns, group, place);
    }
    for (const piece of this.#file.add(group)) await write(piece);
    return room;
  }
}

export function parquetSink(context: SinkContext): RowSink {
  const { space, isPart } = context;
  const surveyOf = (schema: WrittenSchema): Survey => new Survey(schema, space.monitor, isPart);
  let previewed: Survey | undefined;

  function surveyor(survey: Survey, schema: WrittenSchema, skipped: number): (frames: Buffer) => void {
    let rows = 0;
    return (frames) => {
      const frame = new CellReader(frames);
      let cell = 0;
      const place = (): Place => placeOfRow(space, schema, frame, cell, rows);
      while (frame.next()) {
        rows++;
        for (let i = 0; i < skipped; i++) frame.nextCell();
        cell = frame.cellEnd;
        if (!schema.isUnplaced) frame.nextCell();
        survey.add(frame, place);
      }
    };
  }

  function open(schema: WrittenSchema = { columns: [] }): RowWriter {
    const { heap } = space.kernel;
    const survey = previewed ?? surveyOf(schema);
    const groupWriter = (): GroupWriter => new GroupWriter(context, schema, survey.columns);
    if (previewed || !survey.needsRows) {
      const groups = groupWriter();
      return { output: FRAMES, add: (rows) => groups.add(heap.slice(rows)), end: () => groups.end() };
    }
    const spool = new Spool(space);
    const see = surveyor(survey, schema, 0);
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
      casts: () => true,
      needsUtf8: true,
      fidelity: 'types',
    },
    preview(schema, skipped) {
      previewed = surveyOf(schema);
      return previewed.needsRows ? surveyor(previewed, schema, skipped) : undefined;
    },
    open,
  };
}
