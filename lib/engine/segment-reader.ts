import type { Kernel } from '../kernel/kernel.js';
import { FRAMES, sizeOf, type Span } from '../kernel/tasks.js';

/** Gives the bytes of one segment after another, as a `StreamedRun` does. No segment is asked for until it is read. */
export class SegmentReader {
  readonly #kernel: Kernel;
  readonly #segments: AsyncGenerator<Span>;
  #unread: Span = { start: 0, end: 0 };

  /** No segment may be empty. */
  constructor(kernel: Kernel, segments: AsyncGenerator<Span>) {
    this.#kernel = kernel;
    this.#segments = segments;
  }

  async read(target: Span): Promise<number> {
    if (sizeOf(this.#unread) === 0) {
      const { done, value } = await this.#segments.next();
      if (done) return 0;
      this.#unread = { start: value.start, end: value.end };
    }
    const { start } = this.#unread;
    const size = Math.min(sizeOf(this.#unread), sizeOf(target));
    this.#kernel.local.emit({ start, end: (this.#unread.start += size) }, target.start, FRAMES);
    return size;
  }

  async close(): Promise<void> {
    await this.#segments.return(undefined);
  }
}
