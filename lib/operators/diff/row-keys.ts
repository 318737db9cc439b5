// The keys of whole rows, from their cells. The kernel makes them, and is told the texts that it cannot tell.

import type { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { CellKind, Likeness, UNSHARED } from '../../kernel/protocol.js';
import { type RowKeying, rowKeyingSize, type Span } from '../../kernel/tasks.js';
import { type Equality, likenessOf, textOfCell } from '../../types/cell-text.js';
import { ValueReader } from '../../types/single-value.js';

/** A column that both sides have. */
export interface Compared {
  number: number;
  equality: Equality;
}

/** Gives the spooled frames with keys. Each batch lasts until the next is asked for. `compared` goes by position. */
export function* keyedRows(
  space: Workspace,
  spool: Spool,
  compared: (Compared | undefined)[],
  { side, leadingCells, count }: Pick<RowKeying, 'side' | 'leadingCells' | 'count'>,
): Generator<Span> {
  const { kernel, budget } = space;
  const { heap, local } = kernel;
  const positions = compared.length;
  const work = heap.allocate(rowKeyingSize({ positions, count }));
  const keying = { side, leadingCells, count, positions, work: work.start };
  const reader = ValueReader.ownedBy(space);
  const out = new FrameWriter();

  function writeWithTexts(frame: CellReader): void {
    out.beginKey();
    for (let i = 0; i < leadingCells; i++) frame.nextCell();
    while (frame.nextValue()) {
      const column = compared[frame.position];
      if (!column) continue;
      out.position(frame.position);
      out.cell({ kind: CellKind.Text, bytes: textOfCell(frame, column.equality, reader) });
    }
    out.beginValue();
    out.appendFrom(frame, frame.valueStart, frame.end);
    out.endFrame();
  }

  /** Takes over the region, and gives one in which each doubtful frame has its texts. */
  function withTexts(region: Span): Span {
    const frame = new CellReader(heap.slice(region));
    for (let { start } = region; start < region.end; start = region.start + frame.end) {
      const doubtful = local.diffing.firstDoubtful({ start, end: region.end }, keying);
      if (start === region.start && doubtful === region.end) return region;
      out.appendFrom(frame, start - region.start, doubtful - region.start);
      if (doubtful === region.end) break;
      writeWithTexts(frame.seek(doubtful - region.start));
    }
    heap.free(region);
    return kernel.store(out.take());
  }

  const words = Array.from(compared, (column) =>
    column ? [column.number, likenessOf(column.equality)] : [UNSHARED, Likeness.None],
  );
  heap.words.set(words.flat(), work.start / Uint32Array.BYTES_PER_ELEMENT);
  for (const batch of spool.batches(budget.streamed)) {
    const region = withTexts(kernel.store(batch));
    yield* kernel.converted(region, (frames, keyed) => local.diffing.keyRows(frames, keying, keyed));
    heap.free(region);
  }
  heap.free(work);
  spool.clear();
}
