// Finds what differs between two sources by sorting them together. A key's old rows come before its new.

import { after } from '../../base/async.js';
import { fromLatin1 } from '../../base/bytes.js';
import { inputError, message, option, placeName, show } from '../../base/errors.js';
import { GroupCursor } from '../../engine/group-cursor.js';
import { Intake } from '../../engine/intake.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import type { Place } from '../../engine/places.js';
import { type RowForm, type RowSink, type RowSource, totalSize } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import type { EqualPairs } from '../../kernel/tasks.js';
import { listColumns } from '../../keys/key-spec.js';
import { columnOf, labelOf, PLACE_FIELD } from '../../types/field.js';
import { isNamed } from '../../types/schema.js';
import { type KeyVisitor, visitKeys } from '../pairs.js';
import { type DiffColumns, mixesFormats, Side, SIDES } from './columns.js';
import type { Diffing } from './diffing.js';
import { DiffRows, needsPlaces } from './rows.js';
import { readWholeRows, type Restore } from './whole-rows.js';

const SIDE_NAMES = ['old', 'new'];

/** Where the key is the whole row, nothing is left to compare. */
const EQUAL_KEYS: EqualPairs = {
  columns: new Uint32Array(),
  positions: 0,
  leadingCells: 0,
  areAligned: true,
};

function sideOf({ bytes, valueStart }: CellReader): Side {
  return bytes[valueStart - 1];
}

function byKey({ places }: Workspace, sides: RowSource[], rows: DiffRows, { on }: Diffing): KeyVisitor {
  let count = 0;
  /** That of the key's new row, if it has an old one too. */
  let second: Place;
  const placeIn = (frame: CellReader): Place => places.read(frame.seekCell(frame.valueStart));

  function repeated(frame: CellReader, earlier: Place): Error {
    const side = sideOf(frame);
    const positions = on.map((pair) => pair[side]).map((key) => columnOf(sides[side].schema, key)?.position);
    const values = positions.includes(undefined) ? [] : rows.valuesIn(side, frame, positions as number[]);
    const key = ['the key', values.map((value) => show(fromLatin1(value))).join(', ')].join(' ').trim();
    return inputError(`${key} is also at ${placeName(earlier)}, on the ${SIDE_NAMES[side]} side`, {
      ...placeIn(frame),
      advice: message`add fields to ${option('on')} until each row has its own key, or leave it out to compare whole rows`,
    });
  }

  return {
    add(frame, first) {
      if (++count === 1) return undefined;
      if (count > 2) throw repeated(frame, second);
      if (sideOf(frame) === sideOf(first)) throw repeated(frame, placeIn(first));
      second = placeIn(frame);
      return rows.compare(first, frame);
    },
    endKey(first) {
      const isAlone = count === 1;
      count = 0;
      return isAlone ? rows.write(sideOf(first) === Side.Old ? 'removed' : 'added', first) : undefined;
    },
  };
}

/** Equal rows cancel each other in order of arrival, and the rest are written. */
function byWholeRows(space: Workspace, rows: DiffRows): KeyVisitor {
  /** The old rows after the first, which may differ from it in the columns that are not compared. */
  const repeats = new Spool(space);
  const counts = [0, 0];

  async function removeRepeats(cancelled: number): Promise<void> {
    let number = 1;
    for (const frames of repeats.batches())
      for (const frame = new CellReader(frames); frame.next();)
        if (number++ >= cancelled) await rows.write('removed', frame);
    repeats.clear();
  }

  return {
    add(frame) {
      const side = sideOf(frame);
      counts[side]++;
      if (side === Side.Old) return counts[side] > 1 ? repeats.add(frame) : undefined;
      return counts[side] > counts[Side.Old] ? rows.write('added', frame) : undefined;
    },
    endKey(first) {
      const [olds, news] = counts;
      counts[Side.Old] = counts[Side.New] = 0;
      const wait = news === 0 ? rows.write('removed', first) : undefined;
      if (olds < 2) return wait;
      return after(wait, () => (olds > news ? removeRepeats(news) : repeats.clear()));
    },
  };
}

async function readKeyed(
  intake: Intake,
  sides: RowSource[],
  form: RowForm,
  { on, cells }: Diffing,
): Promise<void> {
  for (const side of SIDES) {
    const keys = on.map((pair) => pair[side]);
    const fields = [...form.fields!, ...(cells ? keys.map(labelOf) : [])];
    // An empty key is one like any other.
    await intake.read(sides[side], { ...form, fields, keys, keySuffixes: [side, side] });
  }
}

function warnOfUnshared({ monitor }: Workspace, { unshared }: DiffColumns): void {
  const lists = SIDES.flatMap((side) =>
    unshared[side].length > 0 ? `only the ${SIDE_NAMES[side]} side has ${listColumns(unshared[side])}` : [],
  );
  if (lists.length > 0)
    monitor.warn('UNSHARED_COLUMNS', `some columns are not compared: ${lists.join(', and ')}`);
}

/** Writes the rows that differ, in key order. Text is compared as it came, so the sink gets no guessed types. */
export async function diff(
  space: Workspace,
  sides: RowSource[],
  sink: RowSink,
  diffing: Diffing,
): Promise<void> {
  const { on, keyOrder, found } = diffing;
  const needsUtf8 = sink.form.needsUtf8 || mixesFormats(sides.map(({ schema }) => schema));
  const form = {
    fields: needsPlaces(sink, diffing) ? [PLACE_FIELD] : [],
    payload: Payload.Cells,
    casts: isNamed,
    fidelity: sink.form.fidelity,
    needsUtf8,
  };
  const intake = new Intake(space, undefined, totalSize(sides));
  let restore: Restore | undefined;
  if (on.length > 0) await readKeyed(intake, sides, form, diffing);
  else restore = await readWholeRows(space, intake, sides, form);
  const runs = await intake.finish();

  const rows = new DiffRows(
    space,
    sides.map(({ schema }) => schema),
    sink,
    diffing,
  );
  // An empty input has no columns to lack.
  if (sides.every(({ schema }) => schema.columns.length > 0)) {
    found.unsharedColumns = rows.columns.unshared.flat().length;
    warnOfUnshared(space, rows.columns);
  }
  const comparer = on.length > 0 ? byKey(space, sides, rows, diffing) : byWholeRows(space, rows);
  const cursor = new GroupCursor({
    order: keyOrder,
    endOf: ({ valueStart }) => valueStart - 1,
    needsValue: true,
  });
  const segments = mergeRuns(space, runs, { equalPairs: on.length > 0 ? rows.equalPairs() : EQUAL_KEYS });
  for await (const frames of restore ? restore(segments) : segments)
    await visitKeys(space.kernel.heap.slice(frames), cursor, comparer);
  if (cursor.first) await comparer.endKey(cursor.first);
  found.isComplete = true;
  await rows.end();
}
