// Writes each key's rows to a file of their own. They are sorted first, so only one file is open at a time.

import type { Latin1 } from '../base/bytes.js';
import { GroupCursor } from '../engine/group-cursor.js';
import type { RowSink, RowSource, RowWriter, WrittenSchema } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { CellReader, FrameReader } from '../kernel/frames.js';
import { GROUP_LENGTH_SIZE, NULL_FIRST, NULL_LAST } from '../kernel/protocol.js';
import { FRAMES } from '../kernel/tasks.js';
import { orderOfKeys } from '../keys/collation.js';
import { needsCollator } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import { textOfCell } from '../types/cell-text.js';
import { type Field, labelOf } from '../types/field.js';
import { isNamed } from '../types/schema.js';
import { afterPreview, passThrough, RowBuffer } from './output.js';
import { sortIntoRuns, writeMerged } from './sort.js';

export interface SplitPlan {
  /** Each ends a group: a folder, or at last a file. */
  keys: Field[];
  options: KeyOptions;
  /** Whether the values name their files as a sink with types would write them, as 1.5 for 1,5. */
  typesNames?: boolean;
  /** Turns the sink to the next file. Its keys before `firstNew` are those of the last, however they are spelled. */
  beginFile(values: Latin1[], firstNew: number): Promise<void>;
}

/** Where the first `count` keys of a frame end. */
function endOfKeys({ keys }: SplitPlan, { view, keyStart, valueStart }: FrameReader, count: number): number {
  return (
    keyStart + (count && view.getUint32(valueStart - (keys.length - count + 1) * GROUP_LENGTH_SIZE, true))
  );
}

/** A number or a date is empty also if it is blank. Beside a `locale` key, each starts with its length. */
function isEmptyKey(plan: SplitPlan, frame: FrameReader, i: number): boolean {
  const lead = frame.bytes[endOfKeys(plan, frame, i) + (needsCollator(plan.keys) ? 4 : 0)];
  return lead === NULL_FIRST || lead === NULL_LAST;
}

/** One for each key: its groups are the frames in which the keys up to that one are equal. */
function cursorsOf(plan: SplitPlan): GroupCursor[] {
  return plan.keys.map((_, i) => {
    const order = orderOfKeys(plan.keys.slice(0, i + 1), plan.options);
    return new GroupCursor({ order, endOf: (frame) => endOfKeys(plan, frame, i + 1) });
  });
}

/** Takes sorted frames whose values start with their keys as they were spelled. */
function splitter(space: Workspace, plan: SplitPlan, open: () => RowWriter): RowWriter {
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
    const values = cursors.map(
      (_, i) => (frame.nextCell(), isEmptyKey(plan, frame, i) ? '' : textOfCell(frame)),
    );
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
  function open(schema?: WrittenSchema): RowWriter {
    const files = splitter(space, plan, () => sink.open(schema));
    // Every file must have the same types.
    const see = schema && sink.preview?.(schema, keys.length);
    return see ? afterPreview(space, see, files) : files;
  }
  const [form, writer] = passThrough(space, source, { ...sink, open }, false);
  const names = keys.map((key): Field => {
    const label = labelOf(key);
    const isCast = plan.typesNames || isNamed(key.column);
    if (!key.column.parsing) return label;
    return isCast && form.casts?.(key.column) ? { ...label, cast: 'strict' } : { ...label, isShown: false };
  });
  const runs = await sortIntoRuns(
    space,
    source,
    { ...form, isUnordered: true, fields: [...names, ...(form.fields ?? [])] },
    { keys },
  );
  await writeMerged(space, runs, {}, writer);
  await writer.end();
}
