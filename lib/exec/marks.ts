// Gives each row the mark of its place, from which a cursor can be made, and leaves out the rows up to an earlier cursor.
//
// A chain is a head and then a tail of streaming steps. Marks count what the head gives, so the tail's callbacks may
// change between runs.

import type { Wait } from '../base/async.js';
import { optionError, withoutStack } from '../base/errors.js';
import { BadRow, type ObjectDemand, objectSink, type ObjectStream, type Put } from '../cells/object-sink.js';
import type { HeldReject } from '../engine/rejections.js';
import {
  mapInputs,
  type RowBatch,
  type RowContext,
  type RowSource,
  scannedBy,
  type TextStart,
} from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { cat } from '../operators/cat.js';
import type { Cursor } from '../plan/cursor.js';

/** Where the count of a mark begins. */
export interface Anchor extends TextStart {
  /** The count of the latest batch's last record, and the offset after it. */
  last: number;
  end: number;
}

export interface Mark extends Pick<Cursor, 'count' | 'digest' | 'parts'> {
  anchor: Anchor | undefined;
  /** For the row that the earlier run stopped within: the `parts` of its cursor that are yet to be left out. */
  taken: number[];
}

export type MarkedContext = RowContext & { mark: Mark };

const NONE: number[] = [];

/** Counts the rows of a head. Those up to the cursor go no further, but for one that was taken only in part. */
class Counter {
  anchor: Anchor | undefined;
  count = 0;
  digest = 0;
  /** How many more rows the cursor covers. */
  left: number;
  readonly #parts: number[];
  readonly #put: Put;

  constructor(cursor: Cursor | undefined, put: Put) {
    this.left = cursor?.count ?? 0;
    this.#parts = cursor?.parts ?? NONE;
    this.#put = put;
  }

  readonly put: Put = (row, context) => {
    const count = ++this.count;
    let taken = NONE;
    if (this.left > 0) {
      if (--this.left > 0 || this.#parts.length === 0) return undefined;
      taken = this.#parts;
    }
    (context as MarkedContext).mark = { anchor: this.anchor, count, digest: this.digest, parts: NONE, taken };
    return this.#put(row, context);
  };
}

/** The records of files of text, with the bad ones among them in their order. */
export function markedRecords(
  space: Workspace,
  open: () => Promise<RowSource>,
  demand: ObjectDemand,
  cursor: Cursor | undefined,
  from: TextStart | undefined,
): ObjectStream {
  return async (put) => {
    const counter = new Counter(cursor, put);
    let rejects: HeldReject[] = [];
    let reported = 0;
    const hasRejectBefore = (line: number): boolean =>
      reported < rejects.length && rejects[reported].place.line! < line;

    async function putRejectsBefore(line: number): Promise<void> {
      while (hasRejectBefore(line)) {
        const { place, explain, record, item } = rejects[reported++];
        await counter.put(
          new BadRow(
            withoutStack(() => explain(record)),
            { record, item },
          ),
          { ...place },
        );
      }
    }

    async function* anchored(batches: AsyncGenerator<RowBatch>): AsyncGenerator<RowBatch> {
      for await (const batch of batches) {
        const { input, at, layout } = batch.start!;
        [rejects, reported] = [batch.rejects!, 0];
        if (at || counter.anchor?.input !== input) counter.count = 0;
        const last = counter.count + batch.frames.count + rejects.length;
        counter.anchor = { input, at, layout, last, end: (at?.offset ?? 0) + batch.bytesRead };
        yield batch;
        await putRejectsBefore(Infinity);
      }
    }

    const source = await open();
    const watched = scannedBy(source, async (request) => {
      const scan = await source.scan({ ...request, holdsRejects: true, from });
      return { ...scan, inputs: mapInputs(scan.inputs, anchored) };
    });
    function putRow(row: unknown, context: RowContext): Wait {
      if (!hasRejectBefore(context.line!)) return counter.put(row, context);
      return putRejectsBefore(context.line!).then(() => counter.put(row, context));
    }
    await cat(space, watched, objectSink(space, putRow, { ...demand, traces: true }));
  };
}

/** The rows of any other head, which runs again from its start. */
export function markedRows(rows: ObjectStream, cursor: Cursor | undefined): ObjectStream {
  const otherRows = (): Error =>
    optionError(
      'the steps give other rows than when the cursor was made; undo the change, or start again without after',
    );
  return async (put) => {
    const counter = new Counter(cursor, put);
    await rows((row, context) => {
      // FNV-1a, with a row's number for a byte.
      counter.digest = Math.imul(counter.digest ^ (context.line ?? context.item ?? 0), 0x01000193) >>> 0;
      if (counter.left === 1 && counter.digest !== cursor!.digest) throw otherRows();
      // Several rows may share one context.
      return counter.put(row, { ...context });
    });
    if (counter.left > 0) throw otherRows();
  };
}

/** For the rows of a `flatMap`, which still have the mark of the row that they were made from. */
export function markedParts(rows: ObjectStream): ObjectStream {
  return (put) => {
    let whole: Mark | undefined;
    let count = 0;
    return rows((row, context) => {
      // A bad row is the last that is heard of its whole, so that mark is right for it.
      if (row instanceof BadRow) return put(row, context);
      const { mark } = context as MarkedContext;
      count = mark === whole ? count + 1 : 1;
      whole = mark;
      const [done = 0, ...deeper] = mark.taken;
      if (count < done || (count === done && deeper.length === 0)) return undefined;
      const own: Mark = { ...mark, parts: [...mark.parts, count], taken: count === done ? deeper : NONE };
      return put(row, { ...context, mark: own } as MarkedContext);
    });
  };
}
