// Rows as objects.

import type { Wait } from '../../base/async.js';
import type { Place } from '../../engine/places.js';
import type { RowSink, RowWriter, Table } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { readValue } from '../../keys/any.js';
import { PLACE_FIELD } from '../../keys/key-spec.js';
import type { ShapeRegistry } from '../../keys/shapes.js';
import { setMember } from '../cells/items.js';
import { valueOfCell } from '../cells/values.js';

export const ITEMS_PER_TURN = 512;

export function copyOfCell(cell: CellReader, shapes: ShapeRegistry): unknown {
  return cell.cellKind === CellKind.Compound
    ? readValue(cell.from(cell.cellStart), shapes)
    : valueOfCell(cell);
}

/** Reads the item that a frame holds whole or, given their table, as cells. Each call makes a new copy. */
export function objectReader(
  shapes: ShapeRegistry,
  table?: Table,
  firstPosition = 0,
): (frame: CellReader) => unknown {
  if (!table) return (frame) => readValue(frame.from(frame.cellEnd), shapes);
  const names: string[] = [];
  for (const { name, position } of table.columns) names[firstPosition + position] = name;
  return (frame) => {
    const object: Record<string, unknown> = {};
    while (frame.nextValue()) {
      const name = names[frame.position];
      if (name === undefined) continue;
      const value = copyOfCell(frame, shapes);
      if (name !== '__proto__') object[name] = value;
      else setMember(object, name, value);
    }
    return object;
  };
}

export async function eachFrame(
  space: Workspace,
  frames: Buffer,
  visit: (frame: CellReader) => Wait,
): Promise<void> {
  const frame = new CellReader(frames);
  for (let count = 1; frame.next(); count++) {
    const wait = visit(frame);
    if (wait) await wait;
    if (count % ITEMS_PER_TURN === 0) await space.checkpoint();
  }
}

/** A writer that calls `visit` for each row. */
export function eachRow(space: Workspace, visit: (frame: CellReader) => Wait): RowWriter {
  return {
    output: FRAMES,
    add: (rows) => eachFrame(space, space.kernel.heap.slice(rows), visit),
    async end() {},
  };
}

/** For rows from sources of objects that share `shapes`. If it `traces`, they begin with their place. */
export function objectSink(
  space: Workspace,
  shapes: ShapeRegistry,
  put: (item: unknown, place?: Place) => Wait,
  traces = false,
): RowSink {
  return {
    form: { payload: Payload.Record, fields: traces ? [PLACE_FIELD] : undefined },
    open(table) {
      const itemOf = objectReader(shapes, table);
      return eachRow(space, (frame) => {
        const place = traces && frame.nextCell() ? space.places.read(frame) : undefined;
        return put(itemOf(frame), place);
      });
    },
  };
}
