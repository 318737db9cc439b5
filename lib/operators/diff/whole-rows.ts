// The keys of a diff without keys of its own: all the columns that both sides have.

import { inputError, message, option } from '../../base/errors.js';
import type { CellBatch } from '../../cells/batch.js';
import { cellSource, type ReadCells } from '../../cells/source.js';
import { derivedFrom, type RowForm, type RowSource } from '../../engine/rows.js';
import type { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CELL_HEADER, CellKind, KeyType } from '../../kernel/protocol.js';
import { listColumns } from '../../keys/key-spec.js';
import { type Equality, isByText, narrowToText, textOfCell } from '../../types/cell-text.js';
import { allFields, type Field, fieldOf, unordered } from '../../types/field.js';
import { afterCast, type Column, isNamed, type Schema } from '../../types/schema.js';
import { ValueReader } from '../../types/single-value.js';
import { spooled } from '../output.js';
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

/** It holds only the cells that are not empty, so its size does not grow with the columns that a row lacks. */
const ROW_KEY: Field = { ...fieldOf('\0row', { kind: 'member' }), type: KeyType.SparseRow };

/** A column that both sides have. `start` is that of its cell in the current row, or 0. */
interface Compared {
  number: number;
  equality: Equality;
  byText: boolean;
  start: number;
}

/** The spooled rows, with the text of their cells as `ROW_KEY`. `compared` goes by position. */
function keyedRows(space: Workspace, source: RowSource, spool: Spool, compared: Compared[]): RowSource {
  const reader = ValueReader.ownedBy(space);
  const found: Compared[] = [];

  /** Gives how many of `found` are the row's, in the order of their numbers. Of two members with one name, the last counts. */
  function findCells(frame: CellReader): number {
    let [count, isSorted] = [0, true];
    for (frame.seek(frame.start).nextCell(); frame.nextValue();) {
      const column = compared[frame.position] as Compared | undefined;
      if (!column) continue;
      if (column.start === 0) {
        isSorted &&= count === 0 || found[count - 1].number < column.number;
        found[count++] = column;
      }
      column.start = frame.cellStart - CELL_HEADER;
    }
    if (isSorted) return count;
    found.length = count;
    return found.sort((a, b) => a.number - b.number).length;
  }

  function writeRowKey(frame: CellReader, out: FrameWriter): void {
    const key = out.beginCell();
    for (let i = 0, count = findCells(frame); i < count; found[i++].start = 0) {
      const { number, equality, byText, start } = found[i];
      const text =
        byText && narrowToText(frame.seekCell(start))
          ? undefined
          : textOfCell(frame.seekCell(start), equality, reader);
      if (text === undefined ? frame.cellEnd === frame.cellStart : text === '') continue;
      out.uint32(number);
      if (text !== undefined) out.cell({ kind: CellKind.Text, bytes: text });
      else {
        const cell = out.beginCell();
        out.appendFrom(frame, frame.cellStart, frame.cellEnd);
        out.endCell(cell, CellKind.Text);
      }
    }
    out.endCell(key, CellKind.Text);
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
    const compared: Compared[] = [];
    shared.forEach((pair, number) => {
      const equality = equalities[number][side];
      if (pair[side])
        compared[pair[side].position] = { number, equality, byText: isByText(equality), start: 0 };
    });
    return { source: keyedRows(space, sides[side], spools[side], compared), keys: [ROW_KEY] };
  });
}
