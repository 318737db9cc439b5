// The keys of a diff without keys of its own: all the columns that both sides have.

import type { Latin1 } from '../../base/bytes.js';
import { inputError, message, option } from '../../base/errors.js';
import {
  batchesOf,
  type Column,
  countRead,
  type FedBatch,
  type Feed,
  type RowSource,
  shapeOf,
} from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, KeyType, Payload } from '../../kernel/protocol.js';
import { type KeySpec, listColumns, PLACE_FIELD, plainField } from '../../keys/key-spec.js';
import { pairColumns, SIDES } from './columns.js';
import { hasTypedCells, mixesFormats } from './rows.js';

export interface KeyedSide {
  source: RowSource;
  keys: KeySpec[];
}

/** For each side, the columns that both have. Beside an empty input, those are all of its own. */
function sharedColumns(sides: RowSource[]): Column[][] {
  const isEmpty = sides.some(({ table }) => table.columns.length === 0);
  const shared = pairColumns(sides).filter((pair) => isEmpty || pair.every(Boolean));
  if (shared.length > 0 || isEmpty) return SIDES.map((side) => shared.flatMap((pair) => pair[side] ?? []));
  const [old, current] = sides.map(({ table }) => listColumns(table.columns.map(({ name }) => name)));
  throw inputError(`the two sides share no column: the old has ${old}, and the new has ${current}`, {
    advice: message`if they have no header, give ${option('header', false)}`,
  });
}

function keyedByColumns(source: RowSource, columns: Column[]): KeyedSide {
  const numbers = new Map(source.table.columns.map(({ position }, i) => [position, String(i + 1)]));
  const keyOf = ({ position }: Column): KeySpec => ({
    ...plainField(numbers.get(position)!, KeyType.Auto),
    isNumbered: true,
    isOptional: true,
  });
  return { source, keys: columns.map(keyOf) };
}

async function spooled(space: Workspace, source: RowSource, needsUtf8: boolean): Promise<Spool> {
  const spool = new Spool(space);
  const scan = await source.scan({
    payload: Payload.Cells,
    fields: [PLACE_FIELD],
    capacity: space.budget.streamed,
    needsUtf8,
  });
  for await (const { frames, records } of batchesOf(scan)) {
    countRead(space.monitor, source, records);
    await spool.addAll(space.kernel.heap.slice(frames));
  }
  return spool;
}

/** It holds only the cells that are not empty, so its size does not grow with the columns that a row lacks. */
const ROW_KEY: KeySpec = { ...plainField('\0row', KeyType.SparseRow), isOptional: true };

/** The spooled rows, with the text of their cells in `columns` as `ROW_KEY`. */
function keyedFeed(
  { budget }: Workspace,
  source: RowSource,
  spool: Spool,
  columns: Column[],
  readsJson: boolean,
): Feed {
  const numbers = new Map(columns.map(({ position }, i) => [position, i]));

  function writeRowKey(frame: CellReader, out: FrameWriter): void {
    // Of two members with one name, the last counts.
    const texts = new Map<number, Latin1>();
    for (frame.seek(frame.start).nextCell(); frame.nextValue();)
      if (numbers.has(frame.position))
        texts.set(numbers.get(frame.position)!, source.textOf(frame, readsJson));
    const cell = out.beginCell();
    for (const [number, bytes] of [...texts].sort(([a], [b]) => a - b)) {
      if (bytes === '') continue;
      out.uint32(number);
      out.cell({ kind: CellKind.Text, bytes });
    }
    out.endCell(cell, CellKind.Text);
  }

  async function* fed(fields: KeySpec[]): AsyncGenerator<FedBatch> {
    const out = new FrameWriter();
    for (const frames of spool.batches(budget.streamed)) {
      for (const frame = new CellReader(frames); frame.next(); out.endFrame()) {
        frame.nextCell();
        const row = frame.cellEnd;
        out.beginKey();
        for (const field of fields) {
          if (field === PLACE_FIELD) out.appendFrom(frame, frame.valueStart, row);
          else if (field.name === ROW_KEY.name) writeRowKey(frame, out);
          else out.cell(MISSING);
        }
        out.beginValue();
        out.appendFrom(frame, row, frame.end);
      }
      yield { frames: out.take(), bytesRead: 0 };
    }
  }
  return {
    ...shapeOf(source),
    columnOf: (name) => (name === ROW_KEY.name ? undefined : source.columnOf(name)),
    read: async ({ fields }) => ({ inputs: [fed(fields)], finish: async () => spool.clear() }),
  };
}

/** JSON shows its columns only at its end, and typed cells compare by their text, so such rows pass through a spool. */
export async function keyedByWholeRows(
  space: Workspace,
  sides: RowSource[],
  sourceOf: (feed: Feed) => RowSource,
): Promise<KeyedSide[]> {
  if (!sides.some(hasTypedCells))
    return sharedColumns(sides).map((columns, side) => keyedByColumns(sides[side], columns));
  const readsJson = mixesFormats(sides);
  const spools: Spool[] = [];
  for (const source of sides) spools.push(await spooled(space, source, readsJson));
  return sharedColumns(sides).map((columns, side) => ({
    source: sourceOf(keyedFeed(space, sides[side], spools[side], columns, readsJson)),
    keys: [{ ...ROW_KEY }],
  }));
}
