// How an operator's rows reach a sink: rows that it makes, and rows that it only passes on.

import type { Wait } from '../base/async.js';
import { KiB } from '../base/options.js';
import type { RowForm, RowInfo, RowSink, RowSource, RowWriter, WrittenSchema } from '../engine/rows.js';
import { Spool } from '../engine/spool.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameWriter } from '../kernel/frames.js';
import { Payload } from '../kernel/protocol.js';
import { FRAMES, sizeOf, type Span } from '../kernel/tasks.js';

/** Rows are written once they have this many bytes. */
const BUFFERED_BYTES = 128 * KiB;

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

/** Takes rows one at a time. */
export class RowBuffer {
  readonly #out = new FrameWriter();
  readonly #space: Workspace;
  readonly #writer: RowWriter;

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
    return this.#out.length >= BUFFERED_BYTES ? this.flush() : undefined;
  }

  /** Takes whole frames of rows. They are written with the next row. */
  addRows(frames: Buffer): void {
    this.#out.append(frames);
  }

  async end(): Promise<void> {
    await this.flush();
    await this.#writer.end();
  }

  flush(): Promise<void> {
    return writeBytes(this.#space, this.#writer, this.#out.take());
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
    const isGrowing = streams && source.namesCells;
    return [form, lateWriter(space, () => sink.open(schema), isGrowing ? new Spool(space) : undefined)];
  }
  // The scan formats each row, on any thread, while its cells are still in the cache.
  const writer = sink.open(schema);
  return [{ ...form, formatting: writer.formatting }, forFormattedRows(writer)];
}
