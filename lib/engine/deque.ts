// A queue of byte strings that is open at both ends. Its middle is spilled, so it may be of any length.

import { ByteWriter, NO_BYTES } from '../base/bytes.js';
import { clamp, KiB } from '../base/options.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import type { DiskRun } from './runs.js';
import type { Workspace } from './workspace.js';

/** An entry has its length before and after it, so that either end can be found. */
const LENGTH_SIZE = 4;

const PAGES_IN_BUDGET = 256;
const LEAST_PAGE = 256;
const MAX_PAGE = 256 * KiB;

/** At each end. With more than one, going to and fro across the edge of a page touches no disk. */
const PAGES_KEPT = 2;

interface Page {
  /** Of its first entry. */
  start: number;
  writer?: FrameWriter | undefined;
  spill?: DiskRun | undefined;
}

export class Deque {
  length = 0;
  readonly #space: Workspace;
  readonly #pageSize: number;
  readonly #pages: Page[] = [{ start: 0, writer: new FrameWriter(LEAST_PAGE) }];
  /** The collector would free their memory only long after they were dropped. */
  readonly #spares: FrameWriter[] = [];
  /** For the first page and the last, since making one takes long. */
  readonly #readers = [new CellReader(NO_BYTES), new CellReader(NO_BYTES)];
  #entry = 0;

  constructor(space: Workspace) {
    this.#space = space;
    this.#pageSize = clamp(space.budget.total / PAGES_IN_BUDGET, LEAST_PAGE, MAX_PAGE);
  }

  /** Gives the writer for a new last entry. */
  begin(): FrameWriter {
    let out = this.#load(this.#pages[this.#pages.length - 1]);
    if (out.length >= this.#pageSize) this.#pages.push({ start: 0, writer: (out = this.#newWriter()) });
    this.#entry = out.advance(LENGTH_SIZE);
    return out;
  }

  end(out: ByteWriter): void {
    const at = out.advance(LENGTH_SIZE);
    const size = at - this.#entry - LENGTH_SIZE;
    out.view.setUint32(this.#entry, size, true);
    out.view.setUint32(at, size, true);
    this.length++;
  }

  /** The entry lies from the reader's `at` to its `end`, and its cells can be walked. It lasts until the next call. */
  first(): CellReader {
    const page = this.#pages[0];
    const writer = this.#load(page);
    return this.#entryAt(0, writer, page.start + LENGTH_SIZE, writer.view.getUint32(page.start, true));
  }

  last(): CellReader {
    const writer = this.#load(this.#pages[this.#pages.length - 1]);
    const end = writer.length - LENGTH_SIZE;
    const size = writer.view.getUint32(end, true);
    return this.#entryAt(1, writer, end - size, size);
  }

  shift(): void {
    const page = this.#pages[0];
    const writer = this.#load(page);
    page.start += writer.view.getUint32(page.start, true) + 2 * LENGTH_SIZE;
    if (--this.length === 0) page.start = writer.length = 0;
    else if (page.start === writer.length) this.#release(this.#pages.shift()!);
  }

  pop(): void {
    const page = this.#pages[this.#pages.length - 1];
    const writer = this.#load(page);
    writer.length -= writer.view.getUint32(writer.length - LENGTH_SIZE, true) + 2 * LENGTH_SIZE;
    if (--this.length === 0) page.start = writer.length = 0;
    else if (page.start === writer.length) this.#release(this.#pages.pop()!);
  }

  clear(): void {
    while (this.#pages.length > 1) this.#release(this.#pages.pop()!);
    const [page] = this.#pages;
    this.length = page.start = this.#load(page).length = 0;
  }

  /** Spills the pages that are far from both ends. Its owner calls it after each batch of rows. */
  async relieve(): Promise<void> {
    const { kernel, store } = this.#space;
    for (let i = this.#pages.length - 1 - PAGES_KEPT; i >= PAGES_KEPT && this.#pages[i].writer; i--) {
      const page = this.#pages[i];
      const region = kernel.store(page.writer!.written());
      this.#release(page);
      page.spill = await store.write([{ ...region, count: 0, largestFrame: 0 }]);
      kernel.heap.free(region);
    }
  }

  #entryAt(side: number, { bytes }: ByteWriter, start: number, size: number): CellReader {
    if (this.#readers[side].bytes !== bytes) this.#readers[side] = new CellReader(bytes);
    const reader = this.#readers[side];
    reader.at = reader.cellEnd = start;
    reader.end = start + size;
    return reader;
  }

  #newWriter(): FrameWriter {
    return this.#spares.pop() ?? new FrameWriter(this.#pageSize + LEAST_PAGE);
  }

  #release(page: Page): void {
    const { writer, spill } = page;
    writer?.clear();
    if (writer && writer.bytes.length <= 2 * MAX_PAGE) this.#spares.push(writer);
    spill?.release();
    page.writer = page.spill = undefined;
  }

  #load(page: Page): FrameWriter {
    return page.writer ?? this.#readBack(page);
  }

  #readBack(page: Page): FrameWriter {
    const { heap } = this.#space.kernel;
    const spill = page.spill!;
    const region = heap.allocate(spill.size);
    spill.read(region);
    this.#release(page);
    const writer = (page.writer = this.#newWriter());
    writer.append(heap.slice(region));
    heap.free(region);
    return writer;
  }
}
