// Gives rows of cells to a layout, as text.

import { awaitedLater } from '../../base/async.js';
import { KiB } from '../../base/options.js';
import type { RowForm, RowSink, RowWriter } from '../../engine/rows.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, Payload, POSITION_SIZE } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { Members } from '../../types/members.js';
import { type Column, isNamed, type Schema } from '../../types/schema.js';
import type { SinkContext } from '../format.js';
import type { Layout } from './layout.js';

const FLUSH_SIZE = 64 * KiB;

/** How long rows wait for more, which might widen their columns. */
const PAUSE_MS = 100;

export const TEXT_FORM: RowForm = { payload: Payload.Cells, casts: isNamed };

function textOf(cell: CellReader, { decimalComma }: Column): string {
  const text = cell.cellText();
  if (cell.cellKind === CellKind.Number) return decimalComma ? text.replace('.', ',') : text;
  if (cell.cellKind !== CellKind.Compound) return text;
  return text.startsWith('"') ? (JSON.parse(text) as string) : text === 'null' ? '' : text;
}

/** Gives a function that reads the cells of a row, in the order of the columns. */
export function textReader({ columns }: Schema): (frame: CellReader) => string[] {
  const numbers = new Map(columns.map(({ position }, i) => [position, i]));
  return (frame) => {
    const cells = columns.map(() => '');
    while (frame.nextValue()) {
      const number = numbers.get(frame.position);
      if (number !== undefined) cells[number] = textOf(frame, columns[number]);
    }
    return cells;
  };
}

/** As `textReader`, for cells that each follow their name. New names become columns. */
function namedReader(members: Members): (frame: CellReader) => string[] {
  return (frame) => {
    const cells = members.columns.map(() => '');
    while (frame.nextCell()) {
      const column = members.columnFor(frame.text(frame.cellStart + POSITION_SIZE, frame.cellEnd));
      cells[column.position] = (frame.nextCell(), textOf(frame, column));
    }
    return cells;
  };
}

/** `read` gives a row's cells. The schema's columns may grow as it does. */
export function textWriter(
  { space, write, source, screen }: SinkContext,
  layout: Layout,
  schema: Schema,
  read: (frame: CellReader) => string[],
): RowWriter {
  let written: Promise<void> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let hasRows = false;
  let named = 0;
  const put = (text: string): Promise<void> =>
    (written = awaitedLater(written.then(() => (text === '' ? undefined : write(Buffer.from(text))))));
  function addHeader(): void {
    if (!schema.headerless && named < (named = schema.columns.length))
      layout.add(
        schema.columns.map(({ name }) => name),
        true,
      );
  }
  if (screen) space.own(() => clearTimeout(timer));
  return {
    output: FRAMES,
    async add(rows) {
      let text = '';
      clearTimeout(timer);
      for (const frame = new CellReader(space.kernel.heap.slice(rows)); frame.next(); hasRows = true) {
        const cells = read(frame);
        addHeader();
        text += layout.add(cells, false);
        if (text.length < FLUSH_SIZE) continue;
        await put(text);
        text = '';
      }
      await put(text);
      if (layout.pause) timer = setTimeout(() => void put(layout.pause!()), PAUSE_MS);
    },
    end() {
      clearTimeout(timer);
      addHeader();
      return put(hasRows || source ? layout.end() : '');
    },
  };
}

/** On a screen, rows of JSON do not wait for the members that later ones may bring. */
export function textSink(context: SinkContext, newLayout: () => Layout): RowSink {
  let members: Members | undefined;
  return {
    form: TEXT_FORM,
    formFor({ namesCells, schema }) {
      if (!context.screen || !namesCells) return undefined;
      members = new Members({ columns: [], open: schema.open, place: schema.place });
      return [{ ...TEXT_FORM, isSelfNamed: true }, members];
    },
    open: (schema = { columns: [] }) =>
      textWriter(context, newLayout(), schema, members ? namedReader(members) : textReader(schema)),
  };
}
