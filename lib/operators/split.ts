// Writes each key's rows to a file of their own. They are sorted first, so only one file is open at a time.

import type { Latin1 } from '../base/bytes.js';
import { GroupCursor } from '../engine/group-cursor.js';
import type { RowSink, RowSource, RowWriter, Table } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { CellReader } from '../kernel/frames.js';
import { GROUP_LENGTH_SIZE } from '../kernel/protocol.js';
import { FRAMES } from '../kernel/tasks.js';
import { orderOfKeys } from '../keys/collation.js';
import { type KeyOptions, type KeySpec, spellingOf } from '../keys/key-spec.js';
import { passThrough, RowBuffer } from './output.js';
import { sortIntoRuns, writeMerged } from './sort.js';

export interface SplitPlan {
  keys: KeySpec[];
  options: KeyOptions;
  /** Turns the sink to the next file. Its keys before `firstNew` are those of the last, however they are spelled. */
  beginFile(values: Latin1[], firstNew: number): Promise<void>;
}

/** One for each key: its groups are the frames in which the keys up to that one are equal. */
function cursorsOf({ keys, options }: SplitPlan): GroupCursor[] {
  return keys.map((_, i) => {
    const fromEnd = (keys.length - i) * GROUP_LENGTH_SIZE;
    return new GroupCursor({
      order: orderOfKeys(keys.slice(0, i + 1), options),
      endOf: ({ view, keyStart, valueStart }) => keyStart + view.getUint32(valueStart - fromEnd, true),
    });
  });
}

/** Takes sorted frames whose values start with their keys as they were spelled. */
function splitter(space: Workspace, source: RowSource, plan: SplitPlan, open: () => RowWriter): RowWriter {
  const cursors = cursorsOf(plan);
  const innermost = cursors.at(-1)!;
  let rows: RowBuffer | undefined;

  function next(): boolean {
    let hasFrame = false;
    for (const cursor of cursors) hasFrame = cursor.next();
    return hasFrame;
  }

  async function beginFile(frame: CellReader): Promise<void> {
    const firstNew = cursors.findIndex(({ beginsGroup }) => beginsGroup);
    for (const cursor of cursors.slice(firstNew)) cursor.enter();
    const values = cursors.map(() => (frame.nextCell(), source.textOf(frame)));
    await rows?.end();
    await plan.beginFile(values, firstNew);
    rows = new RowBuffer(space, open());
  }

  return {
    output: FRAMES,
    async add(frames) {
      for (const cursor of cursors) cursor.load(space.kernel.heap.slice(frames));
      while (next()) {
        const { frame, beginsGroup } = innermost;
        if (beginsGroup) await beginFile(frame);
        else for (let i = 0; i < cursors.length; i++) frame.nextCell();
        rows!.beginRow().appendFrom(frame, frame.cellEnd, frame.end);
        const wait = rows!.endRow();
        if (wait) await wait;
      }
    },
    end: async () => rows?.end(),
  };
}

/** The sink is opened anew for each file. Rows keep their order of arrival and, if they can, their bytes. */
export async function split(
  space: Workspace,
  source: RowSource,
  sink: RowSink,
  plan: SplitPlan,
): Promise<void> {
  const { keys } = plan;
  const open = (table?: Table): RowWriter => splitter(space, source, plan, () => sink.open(table));
  const [form, writer] = passThrough(space, source, { ...sink, open }, false);
  const names = keys.map((key) => ({ ...spellingOf(key), isShown: false }));
  for (const key of keys.flatMap((each) => [each, each.asName ?? []].flat())) key.endsGroup = true;
  const runs = await sortIntoRuns(
    space,
    source,
    { ...form, isUnordered: true, fields: [...names, ...(form.fields ?? [])] },
    { keys },
  );
  await writeMerged(space, runs, {}, writer);
  await writer.end();
}
