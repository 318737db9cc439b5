// Has other threads read a file, each a range of its own. Only the range before shows where a record starts, so each
// range overlaps that one, and its thread supposes that the first line to end after the overlap ends a record.

import { isUtf8 } from 'node:buffer';
import { awaitedLater } from '../../base/async.js';
import type { Workspace } from '../../engine/workspace.js';
import type { LikelyRecords, ReadTask } from '../../kernel/tasks.js';
import type { Chunk } from './chunks.js';
import type { TextInput } from './input.js';

/** As shares of a range. The overlap grows whenever a record is too long for it. */
const FIRST_OVERLAP = 1 / 256;
const MAX_OVERLAP = 1 / 4;
const OVERLAP_GROWTH = 4;

export class ReadAhead {
  readonly #space: Workspace;
  readonly #input: TextInput;
  readonly #checksUtf8: boolean;
  readonly #pending: { task: ReadTask; records: Promise<LikelyRecords | undefined> }[] = [];
  #overlap = FIRST_OVERLAP;
  /** Where the latest range ends in the file. */
  #end = 0;

  constructor(space: Workspace, input: TextInput, checksUtf8: boolean) {
    this.#space = space;
    this.#input = input;
    this.#checksUtf8 = checksUtf8;
  }

  /**
   * Gives the source's next chunk, and starts reads of `size` bytes for later ones. Gives nothing where the source must
   * be read in the usual way: at its end, for a long record, and after a failure, which that way then reports.
   */
  async next(size: number): Promise<Chunk | undefined> {
    this.#startReads(size);
    if (this.#pending.length === 0) return undefined;
    const [{ task, records }] = this.#pending;
    const likely = await records;
    const chunk = likely && this.#chunkOf(task, likely);
    if (!chunk) {
      this.#overlap *= OVERLAP_GROWTH;
      return void (await this.close());
    }
    this.#pending.shift();
    this.#input.source.skipTo(task.position + chunk.end - task.target.start);
    return chunk;
  }

  async close(): Promise<void> {
    this.#end = 0;
    for (const { task, records } of this.#pending.splice(0))
      await records.then(
        () => this.#space.kernel.heap.free(task.target),
        () => {},
      );
  }

  #startReads(size: number): void {
    const { kernel, budget } = this.#space;
    const { source, dialect } = this.#input;
    const { fd } = source;
    if (fd === undefined || !kernel.threads.isReady || this.#overlap > MAX_OVERLAP) return;
    while (this.#pending.length < budget.threads) {
      const end = Math.max(this.#end, source.offset);
      const overlap = Math.min(Math.ceil(size * this.#overlap), end - source.offset);
      const position = end - overlap;
      if (position + size >= source.size!) return;
      const target = kernel.heap.allocate(size);
      const from = target.start + overlap;
      const task: ReadTask = {
        op: 'read',
        fd,
        position,
        target,
        from,
        dialect,
        checksUtf8: this.#checksUtf8,
      };
      this.#pending.push({ task, records: awaitedLater(kernel.run(task)) });
      this.#end = position + size;
    }
  }

  #chunkOf({ target, position }: ReadTask, likely: LikelyRecords): Chunk | undefined {
    const { heap, local } = this.#space.kernel;
    const { source, dialect } = this.#input;
    if (source.offset < position) return undefined;
    const start = target.start + source.offset - position;
    const head = { start, end: likely.start };
    if (local.lastBoundary(dialect, head) === likely.start && likely.end > start)
      return { region: target, start, end: likely.end, isUtf8: likely.isUtf8 && isUtf8(heap.slice(head)) };
    const end = local.lastBoundary(dialect, { start, end: target.end });
    return end > start ? { region: target, start, end } : undefined;
  }
}
