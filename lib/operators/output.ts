// How an operator's rows reach a sink: rows that it makes, and rows that it only passes on.

import type { Wait } from '../base/async.js';
import { KiB } from '../base/options.js';
import { Intake } from '../engine/intake.js';
import { mergeRuns } from '../engine/merge-passes.js';
import {
  batchesOf,
  countRead,
  type RowForm,
  type RowInfo,
  type RowSink,
  type RowSource,
  type RowWriter,
  type WrittenSchema,
} from '../engine/rows.js';
import { Spool } from '../engine/spool.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import { NUMBER_SIZE, Payload } from '../kernel/protocol.js';
import {
  type Converted,
  type FormatTask,
  type Formatting,
  formattingSize,
  FRAMES,
  sizeOf,
  type Span,
} from '../kernel/tasks.js';

/** Rows are written once they have this many bytes. */
const BUFFERED_BYTES = 128 * KiB;

/** How many times larger than its cells a thread's room for text is. */
const GROWTH = 2;

/** Formats the frames' rows or lays them out, as the writer wants. */
export async function writeFrames({ kernel }: Workspace, writer: RowWriter, frames: Span): Promise<void> {
  const { formatting, output } = writer;
  if (formatting) {
    for (const text of kernel.format(frames, formatting, output)) await writer.add(text);
  } else if (output === FRAMES) {
    await writer.add(frames);
  } else {
    const out = kernel.heap.allocate(sizeOf(frames));
    await writer.add({ start: out.start, end: kernel.local.emit(frames, out.start, output) });
    kernel.heap.free(out);
  }
}

async function writeBytes(space: Workspace, writer: RowWriter, frames: Buffer): Promise<void> {
  const region = space.kernel.store(frames);
  await writeFrames(space, writer, region).finally(() => space.kernel.heap.free(region));
  await space.checkpoint();
}

/** Rows that another thread is formatting. */
interface Pending {
  task: FormatTask;
  result: Promise<Converted>;
}

/** Takes rows one at a time. Other threads format them, if there are any. */
export class RowBuffer {
  readonly #out = new FrameWriter();
  readonly #space: Workspace;
  readonly #writer: RowWriter;
  readonly #pending: Pending[] = [];

  constructor(space: Workspace, writer: RowWriter) {
    this.#space = space;
    this.#writer = writer;
  }

  /** Gives the writer for the row's bytes or cells. */
  beginRow(): FrameWriter {
    this.#out.beginKey();
    this.#out.beginValue();
    return this.#out;
  }

  endRow(): Wait {
    this.#out.endFrame();
    return this.#out.length >= BUFFERED_BYTES ? this.#pass() : undefined;
  }

  /** Takes whole frames of rows. They are written with the next row. */
  addRows(frames: Buffer): void {
    this.#out.append(frames);
  }

  /** What `addFinished` takes. */
  get form(): Pick<FormatTask, 'output'> & { formatting: Formatting | undefined } {
    return { formatting: this.#writer.formatting, output: this.#writer.output };
  }

  /** Takes rows that are formatted or laid out as the writer wants. */
  async addFinished(rows: Span): Promise<void> {
    await this.flush();
    await this.#writer.add(rows);
  }

  async end(): Promise<void> {
    await this.flush();
    await this.#writer.end();
  }

  async flush(): Promise<void> {
    while (this.#pending.length > 0) await this.#writeOldest();
    await writeBytes(this.#space, this.#writer, this.#out.take());
  }

  async #pass(): Promise<void> {
    const { kernel, budget } = this.#space;
    const { formatting, output } = this.#writer;
    if (!formatting || !kernel.threads.isReady || this.#out.length > budget.range) return this.flush();
    const frames = kernel.store(this.#out.take());
    const work = kernel.heap.allocate(formattingSize(formatting) + GROWTH * sizeOf(frames));
    const task: FormatTask = { op: 'format', frames, formatting, output, work };
    this.#pending.push({ task, result: kernel.run(task) });
    while (this.#pending.length > budget.mergeTasks) await this.#writeOldest();
  }

  async #writeOldest(): Promise<void> {
    const { heap } = this.#space.kernel;
    const { task, result } = this.#pending.shift()!;
    const { made, stop } = await result;
    await this.#writer.add(made);
    await writeFrames(this.#space, this.#writer, { start: stop, end: task.frames.end });
    for (const region of [task.frames, task.work]) heap.free(region);
    await this.#space.checkpoint();
  }
}

/** For rows that are already formatted as the writer wants. */
export function forFormattedRows(writer: RowWriter): RowWriter {
  return { output: writer.output, add: (rows) => writer.add(rows), end: () => writer.end() };
}

/** Holds all rows back until `see` has seen them. */
export function afterPreview(space: Workspace, see: (frames: Buffer) => void, writer: RowWriter): RowWriter {
  const late = lateWriter(space, () => writer, new Spool(space));
  return { ...late, add: (rows) => (see(space.kernel.heap.slice(rows)), late.add(rows)) };
}

/** For a schema whose columns are known only once its source has been read. */
export function lateWriter(space: Workspace, open: () => RowWriter, spool: Spool | undefined): RowWriter {
  let writer: RowWriter | undefined;
  return {
    output: FRAMES,
    add: (rows) =>
      spool?.addAll(space.kernel.heap.slice(rows)) ?? writeFrames(space, (writer ??= open()), rows),
    async end() {
      writer ??= open();
      for (const frames of spool?.batches() ?? []) await writeBytes(space, writer, frames);
      spool?.clear();
      await writer.end();
    },
  };
}

/** Without a schema, the rows are the records themselves. */
function formOf(source: RowInfo, { form, takesNewColumns }: RowSink): [RowForm, WrittenSchema?] {
  if (form.payload !== Payload.Cells && source.keepsRecords && !source.holdsObjects) return [form];
  const isSelfNamed = source.namesCells && takesNewColumns;
  return [
    { ...form, payload: Payload.Cells, isSelfNamed },
    isSelfNamed ? { ...source.schema, columns: [] } : source.schema,
  ];
}

/**
 * For rows that leave unchanged: the form in which to read them, and a writer that takes that. They keep
 * their own bytes if they can. `streams` says that some are written before the last is read.
 */
export function passThrough(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  streams: boolean,
): [RowForm, RowWriter] {
  const [form, schema] = sink.formFor?.(source) ?? formOf(source, sink);
  if (!schema) return [form, sink.open()];
  if (schema.open && !form.isSelfNamed) {
    // A later object may change the type of a column, and not only add one.
    const isGrowing = streams && source.namesCells && (!sink.takesLateColumns || source.holdsObjects);
    return [form, lateWriter(space, () => sink.open(schema), isGrowing ? new Spool(space) : undefined)];
  }
  // The scan formats each row, on any thread, while its cells are still in the cache.
  const writer = sink.open(schema);
  return [{ ...form, formatting: writer.formatting }, forFormattedRows(writer)];
}

/** Takes rows that begin with a number, and writes them without it, in its order. */
export function inOrderOfNumbers(space: Workspace, writer: RowWriter): RowWriter {
  const intake = new Intake(space);
  return {
    output: FRAMES,
    add(rows) {
      const frames = space.kernel.heap.slice(rows);
      for (const frame = new FrameReader(frames); frame.next();) frame.extendKey(NUMBER_SIZE);
      return intake.addUncounted(frames);
    },
    async end() {
      for await (const frames of mergeRuns(space, await intake.finish()))
        await writeFrames(space, writer, frames);
      await writer.end();
    },
  };
}

/** All rows of a source, for a step that must know its columns before it reads them. */
export async function spooled(space: Workspace, source: RowSource, form: RowForm): Promise<Spool> {
  const spool = new Spool(space);
  for await (const { frames, records } of batchesOf(
    await source.scan({ ...form, capacity: space.budget.streamed }),
  )) {
    countRead(space.monitor, source, records);
    await spool.addAll(space.kernel.heap.slice(frames));
  }
  return spool;
}
