// Rows as objects.

import type { Wait } from '../../base/async.js';
import type { RowSink, Table } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { readValue } from '../../keys/any.js';
import type { ShapeRegistry } from '../../keys/shapes.js';
import { exactNumber } from '../json/values.js';

const ITEMS_PER_TURN = 512;

export function valueOfCell(cell: CellReader, shapes: ShapeRegistry): unknown {
  if (cell.cellKind === CellKind.Compound) return readValue(cell.from(cell.cellStart), shapes);
  if (cell.cellKind === CellKind.Number) return exactNumber(cell.cellText());
  return cell.cellKind === CellKind.Missing ? null : cell.cellText();
}

/** Reads the item that a frame holds whole or, given their table, as cells. Each call makes a new copy. */
export function objectReader(
  shapes: ShapeRegistry,
  table?: Table,
  firstPosition = 0,
): (frame: CellReader) => unknown {
  if (!table) return (frame) => readValue(frame.from(frame.valueStart), shapes);
  const names: string[] = [];
  for (const { name, position } of table.columns) names[firstPosition + position] = name;
  return (frame) => {
    const object: Record<string, unknown> = {};
    while (frame.nextValue()) {
      const name = names[frame.position];
      if (name === undefined) continue;
      const value = valueOfCell(frame, shapes);
      if (name !== '__proto__') object[name] = value;
      else
        Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
    }
    return object;
  };
}

/** For rows from sources of objects that share `shapes`. */
export function objectSink(space: Workspace, shapes: ShapeRegistry, put: (item: unknown) => Wait): RowSink {
  return {
    form: { payload: Payload.Record },
    open(table) {
      const itemOf = objectReader(shapes, table);
      return {
        output: FRAMES,
        async add(rows) {
          const frame = new CellReader(space.kernel.heap.slice(rows));
          for (let count = 1; frame.next(); count++) {
            const wait = put(itemOf(frame));
            if (wait) await wait;
            if (count % ITEMS_PER_TURN === 0) await space.checkpoint();
          }
        },
        async end() {},
      };
    },
  };
}
