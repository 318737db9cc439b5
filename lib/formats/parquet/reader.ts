// The rows of a table's files, in order. Several row groups are decoded at once, on the kernel's threads.

import { clamp, KiB } from '../../base/options.js';
import type { CellBatch } from '../../cells/batch.js';
import type { CellRequest } from '../../cells/source.js';
import type { Workspace } from '../../engine/workspace.js';
import { FrameWriter } from '../../kernel/frames.js';
import type { Schema } from '../../types/schema.js';
import { GroupDecoder, type Reading } from './decode.js';
import type { Group } from './footer.js';
import { selectionOf, withMembers } from './selection.js';
import type { Skippable } from './skipping.js';

/** Decoding takes about this many times as long as scanning text of the same size. */
const COST_OF_DECODING = 4;

/** A batch fills this share of a scan's capacity, which must also hold an index. */
const FILL = 0.75;
const [LEAST_BATCH, FIRST_BATCH] = [4 * KiB, 32 * KiB];

/** Each row group that is being decoded holds a page of each column. The other threads scan. */
const MAX_OPEN_GROUPS = 4;

export class TableReader {
  readonly #space: Workspace;
  readonly #schema: Schema;
  readonly #request: CellRequest;
  readonly #fullSize: number;
  #size: number;
  /** Nothing is read ahead until the first batch has proved too few, as it does not for a small limit. */
  #isWanted = false;

  constructor(space: Workspace, schema: Schema, request: CellRequest) {
    this.#space = space;
    this.#schema = schema;
    this.#request = request;
    this.#fullSize = Math.max(LEAST_BATCH, Math.floor(FILL * (request.capacity ?? space.budget.segment)));
    this.#size = Math.min(FIRST_BATCH, this.#fullSize) / 2;
  }

  /** The rows of these groups of one file, which has `size` bytes. */
  async *rowsOf(
    { held, footer, locations }: Skippable,
    groups: Group[],
    size: number,
  ): AsyncGenerator<CellBatch> {
    const { kernel, places, budget } = this.#space;
    const selection = selectionOf(this.#schema, this.#request, footer, locations);
    const reading: Reading = {
      ...selection,
      file: held,
      input: places.numberOf({ file: held.name, item: 1 }),
      nextSize: () => Math.floor((this.#size = Math.min(2 * this.#size, this.#fullSize))),
    };
    const bytesPerRow = size / groups.reduce((sum, { rows }) => sum + rows, 0);
    let unannounced = groups.reduce(
      (sum, { chunks }) => selection.leaves.reduce((own, { number }) => own + chunks[number].size, sum),
      0,
    );
    // A merge reads all its files at once.
    const ahead = (): number => Number(this.#isWanted && !this.#request.eager && kernel.threads.isReady);
    const open: GroupDecoder[] = [];
    const out = new FrameWriter();
    let [next, rowsRead, bytesRead] = [0, 0, 0];
    const openMore = (): void => {
      const most = ahead() ? clamp(budget.threads / 2, 1, MAX_OPEN_GROUPS) + Number(!!open[0]?.isDecoded) : 1;
      while (open.length < most && next < groups.length) {
        open.push(new GroupDecoder(this.#space, reading, groups[next++]));
        open.at(-1)!.decodeAhead(ahead());
      }
    };
    try {
      for (openMore(); open.length > 0; await open.shift()!.close(), openMore())
        for await (const [frames, rows] of open[0].batches(ahead)) {
          const before = bytesRead;
          bytesRead = Math.round((rowsRead += rows) * bytesPerRow);
          yield { frames: withMembers(frames, selection, out), bytesRead: bytesRead - before, hasMore: true };
          if (!this.#request.eager) kernel.expect(COST_OF_DECODING * unannounced);
          [unannounced, this.#isWanted] = [0, true];
          openMore();
        }
    } finally {
      for (const decoder of open) await decoder.close();
    }
  }
}
