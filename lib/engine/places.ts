// Where a row came from, in a cell that can travel with it. kernel/protocol/cells.ts has the layout.

import type { ErrorDetails } from '../base/errors.js';
import type { CellReader, FrameWriter } from '../kernel/frames.js';
import { CellKind, PLACE_SIZE } from '../kernel/protocol.js';

/** A line of a file, or the number of an item. */
export type Place = Pick<ErrorDetails, 'file' | 'line' | 'item' | 'once' | 'sheet'>;

const INPUT_OFFSET = 8;

/** Writes a line or an item of the input that has this number. */
function writePlace(number: number, input: number, out: FrameWriter): void {
  const cell = out.beginCell();
  const at = out.advance(PLACE_SIZE);
  out.view.setFloat64(at, number, true);
  out.view.setUint32(at + INPUT_OFFSET, input, true);
  out.endCell(cell, CellKind.Text);
}

/** Numbers the inputs of one run. */
export class Places {
  /** A place in each. */
  readonly #inputs: Place[] = [];
  readonly #numbers = new Map<string, number>();
  #latest = 0;

  write(place: Place, out: FrameWriter): void {
    writePlace(place.line ?? place.item!, this.numberOf(place), out);
  }

  read({ view, cellStart }: CellReader): Place {
    const { file, line, once, sheet } = this.#inputs[view.getUint32(cellStart + INPUT_OFFSET, true)];
    const number = view.getFloat64(cellStart, true);
    if (sheet) return { file, line: number, once, sheet };
    return line === undefined ? { file, item: number, once } : { file, line: number, once };
  }

  /** Gives a function that completes a cell which a scanner wrote. `start` is the place at which that scan began. */
  anchorAt(start: Place): (cell: CellReader) => void {
    const [first, input] = [start.line ?? start.item!, this.numberOf(start)];
    return ({ view, cellStart }) => {
      view.setFloat64(cellStart, first + view.getFloat64(cellStart, true), true);
      view.setUint32(cellStart + INPUT_OFFSET, input, true);
    };
  }

  numberOf(place: Place): number {
    const { file, line, once, sheet } = place;
    const latest = this.#inputs[this.#latest] as Place | undefined;
    if (
      latest &&
      latest.file === file &&
      latest.once === once &&
      latest.sheet === sheet &&
      !latest.line === !line
    )
      return this.#latest;
    const key = JSON.stringify([file, once, !line, sheet?.name]);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#inputs.push(place) - 1);
    return (this.#latest = this.#numbers.get(key)!);
  }
}

/** Only the place, of something that has one. */
export function placeIn({ file, line, item, once, sheet }: Place): Place {
  return sheet ? { file, line, once, sheet } : { file, line, item, once };
}
