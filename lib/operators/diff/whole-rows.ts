// The keys of a diff without keys of its own: all the columns that both sides have.

import type { Latin1 } from '../../base/bytes.js';
import { inputError, message, option } from '../../base/errors.js';
import type { CellBatch } from '../../cells/batch.js';
import { cellSource, type ReadCells } from '../../cells/source.js';
import { batchesOf, countRead, derivedFrom, type RowForm, type RowSource } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, KeyType } from '../../kernel/protocol.js';
import { listColumns } from '../../keys/key-spec.js';
import { type Equality, textOfCell } from '../../types/cell-text.js';
import { allFields, type Field, fieldOf, unordered } from '../../types/field.js';
import { afterCast, type Column, isNamed, type Schema } from '../../types/schema.js';
import { ValueReader } from '../../types/single-value.js';
import { type ColumnPair, equalitiesOf, hasTypedCells, mixesFormats, pairColumns, SIDES } from './columns.js';

export interface KeyedSide {
  source: RowSource;
  keys: Field[];
}

/** The columns that both sides have. Beside an empty input, those are all of the other's. */
function sharedColumns(sides: Schema[]): ColumnPair[] {
  const isEmpty = sides.some(({ columns }) => columns.length === 0);
  const shared = pairColumns(sides).filter((pair) => isEmpty || pair.every(Boolean));
  if (shared.length > 0 || isEmpty) return shared;
  const [old, current] = sides.map(({ columns }) => listColumns(columns.map(({ name }) => name)));
  throw inputError(`the two sides share no column: the old has ${old}, and the new has ${current}`, {
    advice: message`if they have no header, give ${option('header', false)}`,
  });
}

function keyedByColumns(source: RowSource, columns: (Column | undefined)[]): KeyedSide {
  const fields = new Map(allFields(source.schema).map((field) => [field.column, field]));
  return {
    source,
    keys: columns.flatMap((column) => (column ? unordered(fields.get(column)!, KeyType.Auto) : [])),
  };
}

async function spooled(space: Workspace, source: RowSource, form: RowForm): Promise<Spool> {
  const spool = new Spool(space);
  for await (const { frames, records } of batchesOf(
    await source.scan({ ...form, capacity: space.budget.streamed }),
  )) {
    countRead(space.monitor, source, records);
    await spool.addAll(space.kernel.heap.slice(frames));
  }
  return spool;
}

/** It holds only the cells that are not empty, so its size does not grow with the columns that a row lacks. */
const ROW_KEY: Field = { ...fieldOf('\0row', { kind: 'member' }), type: KeyType.SparseRow };

/** The spooled rows, with the text of their cells as `ROW_KEY`. `compared` has the number and the equality of each position. */
function keyedRows(
  space: Workspace,
  source: RowSource,
  spool: Spool,
  compared: Map<number, [number, Equality]>,
): RowSource {
  const reader = ValueReader.ownedBy(space);
  function writeRowKey(frame: CellReader, out: FrameWriter): void {
    // Of two members with one name, the last counts.
    const texts = new Map<number, Latin1>();
    for (frame.seek(frame.start).nextCell(); frame.nextValue();) {
      const [number, equality] = compared.get(frame.position) ?? [];
      if (equality) texts.set(number!, textOfCell(frame, equality, reader));
    }
    const cell = out.beginCell();
    for (const [number, bytes] of [...texts].sort(([a], [b]) => a - b)) {
      if (bytes === '') continue;
      out.uint32(number);
      out.cell({ kind: CellKind.Text, bytes });
    }
    out.endCell(cell, CellKind.Text);
  }

  async function* batches(fields: Field[]): AsyncGenerator<CellBatch> {
    const out = new FrameWriter();
    for (const frames of spool.batches(space.budget.streamed)) {
      for (const frame = new CellReader(frames); frame.next(); out.endFrame()) {
        frame.nextCell();
        const row = frame.cellEnd;
        out.beginKey();
        for (const { ref } of fields) {
          if (ref.kind === 'place') out.appendFrom(frame, frame.valueStart, row);
          else if (ref === ROW_KEY.ref) writeRowKey(frame, out);
          else out.cell(MISSING);
        }
        out.beginValue();
        out.appendFrom(frame, row, frame.end);
      }
      yield { frames: out.take(), bytesRead: 0 };
    }
  }
  const schema = { ...source.schema, columns: source.schema.columns.map(afterCast) };
  const read: ReadCells = async ({ fields }) => ({
    inputs: [batches(fields)],
    finish: async () => spool.clear(),
  });
  return cellSource(space, { ...derivedFrom(source), schema }, read);
}

/** JSON shows its columns only at its end, and typed cells need a text to compare by, so such rows pass through a spool. */
export async function keyedByWholeRows(
  space: Workspace,
  sides: RowSource[],
  form: RowForm,
): Promise<KeyedSide[]> {
  const schemas = sides.map(({ schema }) => schema);
  if (!schemas.some((schema) => hasTypedCells(schema) || schema.columns.some(isNamed))) {
    const shared = sharedColumns(schemas);
    return SIDES.map((side) =>
      keyedByColumns(
        sides[side],
        shared.map((pair) => pair[side]),
      ),
    );
  }
  const spools: Spool[] = [];
  for (const source of sides) spools.push(await spooled(space, source, form));
  const shared = sharedColumns(schemas);
  const equalities = shared.map((pair) => equalitiesOf(pair, mixesFormats(schemas)));
  return SIDES.map((side) => {
    const compared = new Map<number, [number, Equality]>();
    shared.forEach((pair, i) => pair[side] && compared.set(pair[side].position, [i, equalities[i][side]]));
    return { source: keyedRows(space, sides[side], spools[side], compared), keys: [ROW_KEY] };
  });
}
