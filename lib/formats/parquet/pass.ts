// One pass over the rows. It writes them with the types that are known, or only checks that those hold. The survey sees
// the first slab, and then only what the kernel leaves, since no other cell could change a type.

import { awaitedLater } from '../../base/async.js';
import type { Place } from '../../engine/places.js';
import type { WrittenSchema } from '../../engine/rows.js';
import { CellReader } from '../../kernel/frames.js';
import { sizeOf } from '../../kernel/tasks.js';
import type { SinkContext } from '../format.js';
import { WRITTEN_CODECS } from './codecs.js';
import { FileEncoder } from './encode.js';
import { loadLibrary } from './library.js';
import { withoutFolderColumns } from './partitions.js';
import { signatureOf } from './schema.js';
import { type Layout, layoutOf, ShreddedSlab } from './shredding.js';
import { placeOfFrame, type Slab, SlabCutter } from './slabs.js';
import type { Survey, WrittenColumn } from './survey.js';
import type { FileFacts } from './table.js';

/** More slabs than this would only wait for the encoder, which takes one at a time. */
const MAX_SHREDDING = 3;

/** What is known of the types before a pass. */
export type Types = 'unseen' | 'doubtful' | 'certain';

/** Shows a survey the rows in frames. `skipped` cells come before those of the sink's form. */
export function surveyor(
  { space }: SinkContext,
  survey: Survey,
  schema: WrittenSchema,
  skipped = 0,
): (frames: Buffer) => void {
  let rows = 0;
  return (frames) => {
    const frame = new CellReader(frames);
    let cell = 0;
    const place = (): Place => placeOfFrame(space, schema, frame, cell, rows);
    survey.addNewColumns();
    while (frame.next()) {
      rows++;
      for (let i = 0; i < skipped; i++) frame.nextCell();
      cell = frame.cellEnd;
      if (!schema.isUnplaced) frame.nextCell();
      survey.addRow(frame, place);
    }
  };
}

/** Is the same for columns whose pages would be. */
function typesOf(columns: WrittenColumn[]): string {
  return JSON.stringify(columns.map(({ field, isWidened }) => [field.name, signatureOf(field), isWidened]));
}

export class Pass {
  readonly #context: SinkContext;
  readonly #schema: WrittenSchema;
  readonly #survey: Survey;
  readonly #cutter: SlabCutter;
  readonly #shredding: ShreddedSlab[] = [];
  #types: Types;
  #writes: boolean;
  #hasChanged = false;
  #layout: Layout | undefined;
  #metadata: FileFacts['metadata'];
  #encoder: FileEncoder | undefined;
  #encoding: Promise<void> | undefined;

  /** Unless the types are certain, it writes only if that can be taken back. */
  constructor(context: SinkContext, schema: WrittenSchema, survey: Survey, types: Types) {
    this.#context = context;
    this.#schema = schema;
    this.#survey = survey;
    this.#cutter = new SlabCutter(context.space.kernel.heap);
    this.#types = types;
    this.#writes = types === 'certain' || !!context.repeat?.canRewind;
  }

  async add(frames: Buffer): Promise<void> {
    const { kernel, budget } = this.#context.space;
    for (const slab of this.#cutter.add(frames)) {
      kernel.expect(sizeOf(slab.frames));
      this.#begin(slab);
      const most = kernel.threads.isReady ? Math.min(budget.threads, MAX_SHREDDING) : 0;
      while (this.#shredding.length > most) await this.#finishOldest();
    }
  }

  /** Gives what the next pass knows, or nothing if the file is written. */
  async end(): Promise<Types | undefined> {
    const last = this.#cutter.take();
    // The first slab is all there is.
    if (this.#types === 'unseen') this.#writes = true;
    if (last) this.#begin(last);
    while (this.#shredding.length > 0) await this.#finishOldest();
    await this.#encoding;
    this.#survey.addNewColumns();
    this.#revise();
    if (this.#writes) await (await this.#openEncoder()).end(this.#metadata);
    this.#encoder?.release();
    return this.#writes ? undefined : this.#hasChanged ? 'doubtful' : 'certain';
  }

  #begin(slab: Slab): void {
    const { space } = this.#context;
    if (this.#types === 'unseen') {
      surveyor(this.#context, this.#survey, this.#schema)(space.kernel.heap.slice(slab.frames));
      this.#types = 'doubtful';
    }
    if (this.#survey.addNewColumns() || !this.#layout) this.#revise();
    this.#shredding.push(new ShreddedSlab(space, this.#schema, slab, this.#layout!));
  }

  /** Takes the survey's columns. With other types than before, what was written is of no use. */
  #revise(): void {
    const { columns, metadata } = withoutFolderColumns(this.#survey.columns, this.#context.inFolders);
    if (this.#layout && typesOf(columns) !== typesOf(this.#layout.columns))
      [this.#hasChanged, this.#writes] = [true, false];
    this.#layout = layoutOf(columns);
    this.#metadata = metadata ?? (this.#schema.native as FileFacts | undefined)?.metadata;
  }

  async #finishOldest(): Promise<void> {
    const { space } = this.#context;
    const slab = this.#shredding.shift()!;
    const ofKernel = await slab.ofKernel;
    const left = this.#types === 'certain' ? [] : slab.layout.columns.filter((_, i) => !ofKernel[i]);
    for (const column of left) {
      slab.showTo(this.#survey, column);
      await space.checkpoint();
    }
    if (left.length > 0) this.#revise();
    const columns = this.#writes ? this.#layout!.columns : [];
    const pages = columns.flatMap((column, i) => ofKernel[i] ?? slab.pagesOf(column));
    slab.releaseRows();
    await this.#encoding;
    if (!this.#writes) slab.releasePages();
    else {
      const encoder = await this.#openEncoder();
      this.#encoding = awaitedLater(
        space.use(() => encoder.add(pages, slab.rows).then(() => slab.releasePages())),
      );
    }
    await space.checkpoint();
  }

  async #openEncoder(): Promise<FileEncoder> {
    if (this.#encoder) return this.#encoder;
    const { space, write, noteSchema, compression = 'snappy' } = this.#context;
    const fields = this.#layout!.columns.map(({ field }) => field);
    await loadLibrary();
    noteSchema?.(JSON.stringify(fields.map((field) => [field.name, signatureOf(field)])));
    return (this.#encoder = new FileEncoder(space, write, fields, WRITTEN_CODECS[compression]));
  }
}
