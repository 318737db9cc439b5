// Groups whose rows go to JavaScript.

import { eventLoopSharer, type Wait } from '../base/async.js';
import { usageError } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import { asValue, MemberReader, objectReaderOf } from '../cells/object-reader.js';
import { BadRow, type ObjectStream } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { RowContext, RowForm, RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { CellReader } from '../kernel/frames.js';
import { Payload } from '../kernel/protocol.js';
import { FRAMES, type Span } from '../kernel/tasks.js';
import { columnOfKey } from '../operators/group/grouping.js';
import { sortIntoRuns, writeMerged } from '../operators/sort.js';
import { groupsOf } from '../operators/top.js';
import type { BoundFold, BoundGroups } from '../plan/bound.js';
import { guarded } from '../plan/user-code.js';
import { labelOf, PLACE_FIELD } from '../types/field.js';

/** Gives the rows one group after another. `key` comes with the first of each. */
export type GroupedRows = (put: (row: unknown, context: RowContext, key?: object) => Wait) => Promise<void>;

/** For a row that is one of many in a result. Once code had read a part of it, it could no longer be left out alone. */
export function isSetAsideFirst(space: Workspace, { invalid }: RowContext): boolean {
  if (!invalid || !space.monitor.takesRejects) return false;
  BadRow.of(invalid).report(space);
  return true;
}

/** Rows of files go through the sort as cells, and become objects only after it. */
export function groupedRows(
  trunk: Workspace,
  open: () => Promise<RowSource>,
  { sorting, keys, options }: BoundGroups | BoundFold,
  keepsCells: boolean,
): GroupedRows {
  return async (put) => {
    const source = await open();
    const space = trunk.branch(sorting.ordering);
    const reader = objectReaderOf(space, source, { keepsCells });
    const decoded = options.decode && guarded('decode', options.decode);
    const keyReader = new MemberReader({ columns: keys.map((key) => columnOfKey(key, keys)) }, {});
    const labels = keys.map((key) => (key.bucket ? labelOf(key) : asValue(key)));
    const form: RowForm = {
      payload: Payload.None,
      fields: [PLACE_FIELD, ...reader.fields, ...labels],
      needsUtf8: true,
    };
    const runs = await sortIntoRuns(space, source, form, sorting.plan);
    const cursor = groupsOf(sorting.plan.groupOrder);
    /** Whether the next row that is given is its group's first. */
    let owesKey = false;
    const share = eventLoopSharer();

    function putRow(frame: CellReader): Wait {
      frame.nextCell();
      const context: RowContext = space.places.read(frame);
      const row = reader.read(frame, context);
      if (isSetAsideFirst(space, context)) return undefined;
      // The copy throws for a key that does not fit its type.
      const key = owesKey ? { ...keyReader.readFields(frame, placeIn(context)) } : undefined;
      owesKey = false;
      return put(decoded ? decoded(placeIn(context), row) : row, context, key);
    }

    async function add(rows: Span): Promise<void> {
      for (cursor.load(space.kernel.heap.slice(rows)); cursor.next();) {
        owesKey ||= cursor.beginsGroup;
        if (cursor.beginsGroup) cursor.enter();
        const wait = putRow(cursor.frame) ?? share();
        if (wait) await wait;
      }
    }
    await writeMerged(space, runs, sorting.plan, { output: FRAMES, add, async end() {} });
  };
}

interface SortedRow {
  item: unknown;
  place: RowContext;
  key?: object;
}

/** A class without members, so that writing or sorting it is an error, and does not give `{}`. */
class GroupRows implements AsyncIterable<unknown> {
  #open: (() => AsyncIterator<unknown>) | undefined;

  constructor(open: () => AsyncIterator<unknown>) {
    this.#open = open;
  }

  [Symbol.asyncIterator](): AsyncIterator<unknown> {
    const open = this.#open;
    if (!open) throw usageError("a group's rows can be read only once");
    this.#open = undefined;
    return open();
  }
}

/** Gives `[key, rows]` for each group. Its rows can be read until the pair has been dealt with. */
export function lazyGroups(space: Workspace, items: GroupedRows): ObjectStream {
  return async (put) => {
    const rows = new Handoff<SortedRow>((putRow) =>
      space.use(() => items((item, place, key) => putRow({ item, place, key }))),
    );
    /** The latest row. A failure stays in it, so that a loop which swallows the error cannot hide it. */
    let latest = rows.next();
    /** The first row of the group that may be read. */
    let current: SortedRow | undefined;
    const isOf = (first: SortedRow, row?: SortedRow): row is SortedRow =>
      row === first || (!!row && !row.key);

    async function* rowsOf(first: SortedRow): AsyncGenerator<unknown> {
      for (
        let row: SortedRow | undefined = first;
        isOf(first, row);
        row = (await (latest = rows.next())).value
      ) {
        if (current === first) yield row.item;
        if (current !== first)
          throw usageError("a group's rows can be read only until the next group is asked for");
      }
    }

    try {
      for (let first; (first = (await latest).value);) {
        current = first;
        await put([first.key, new GroupRows(rowsOf.bind(undefined, first))], placeIn(first.place));
        current = undefined;
        while (isOf(first, (await latest).value)) latest = rows.next();
      }
    } finally {
      current = undefined;
      await rows.return();
    }
  };
}
