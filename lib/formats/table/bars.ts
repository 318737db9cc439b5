// A table with a bar for its last column. The rows wait in a spool, since the longest bar sets the scale.

import { inputError, message, option, show } from '../../base/errors.js';
import { clamp } from '../../base/options.js';
import type { RowSink, RowWriter } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import { CellReader } from '../../kernel/frames.js';
import { FRAMES } from '../../kernel/tasks.js';
import { isNumeric } from '../../types/data-type.js';
import { isNamed } from '../../types/schema.js';
import type { Screen, SinkContext } from '../format.js';
import { AlignedTable } from './aligned.js';
import { Widths } from './layout.js';
import { FittedTable } from './screen.js';
import { TEXT_FORM, textReader, textWriter } from './sink.js';
import { GAP } from './text.js';

const EIGHTHS = ' ▏▎▍▌▋▊▉';
const USUAL_WIDTH = 40;
const LEAST_WIDTH = 10;

/** A negative value goes left from the place of zero, in a lighter shade. Any that is not zero shows. */
function barOf(value: number, least: number, greatest: number, width: number): string {
  const cellsOf = (size: number): number => (size / 2 / (greatest / 2 - least / 2)) * width;
  if (!value) return '';
  const zero = least < 0 ? Math.max(1, Math.round(cellsOf(-least))) : 0;
  if (value < 0) return '░'.repeat(Math.max(1, Math.round(cellsOf(-value)))).padStart(zero);
  const eighths = Math.max(1, Math.min(Math.round(8 * cellsOf(value)), 8 * (width - zero)));
  return (' '.repeat(zero) + '█'.repeat(eighths >> 3) + EIGHTHS[eighths % 8]).trimEnd();
}

export function barsSink(context: SinkContext): RowSink {
  const { space, screen } = context;
  return {
    form: { ...TEXT_FORM, casts: (column) => isNamed(column) || isNumeric(column.type) },
    open(schema = { columns: [] }) {
      const { columns } = schema;
      const textsOf = textReader(schema);
      const spool = new Spool(space);
      const measured = new Widths();
      let [least, greatest] = [0, 0];

      function valueOf(cells: string[]): number {
        const { name, decimalComma } = columns.at(-1)!;
        const text = cells.at(-1)!;
        const value = Number(decimalComma ? text.replace(',', '.') : text);
        if (Number.isFinite(value)) return value;
        throw inputError(`the last column, ${show(name)}, holds ${show(text)}, but a bar needs a number`, {
          advice: message`put a column of numbers last with ${option('select')}, or name its type with ${option('types', `${name}:num`)}`,
        });
      }

      function add(frames: Buffer): Promise<void> {
        for (const frame = new CellReader(frames); frame.next();) {
          const cells = textsOf(frame);
          measured.measure(cells, false);
          [least, greatest] = [Math.min(least, valueOf(cells)), Math.max(greatest, valueOf(cells))];
        }
        return spool.addAll(frames);
      }

      /** On a screen, the bars get what the columns leave. */
      function fittedWriter(screen: Screen): RowWriter {
        measured.measure(
          columns.map(({ name }) => name),
          true,
        );
        const wanted = measured.widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);
        const room = clamp(screen.width - GAP.length - LEAST_WIDTH, 1, wanted);
        const width = Math.max(1, screen.width - room - GAP.length);
        const table = new FittedTable(
          screen,
          room,
          (cells) => GAP + barOf(valueOf(cells), least, greatest, width),
        );
        return textWriter(context, table, schema, textsOf);
      }

      function withBar(frame: CellReader): string[] {
        const cells = textsOf(frame);
        return [...cells, barOf(valueOf(cells), least, greatest, USUAL_WIDTH)];
      }

      async function end(): Promise<void> {
        const writer = screen
          ? fittedWriter(screen)
          : textWriter(context, new AlignedTable(), schema, withBar);
        for (const frames of spool.batches()) {
          const region = space.kernel.store(frames);
          await writer.add(region).finally(() => space.kernel.heap.free(region));
        }
        spool.clear();
        await writer.end();
      }
      return { output: FRAMES, add: (rows) => add(space.kernel.heap.slice(rows)), end };
    },
  };
}
