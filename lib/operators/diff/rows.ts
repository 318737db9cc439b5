// Compares two rows cell by cell, and writes those of a diff.

import type { Wait } from '../../base/async.js';
import { type Latin1, sameBytes } from '../../base/bytes.js';
import type { RowSink } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { type CellReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import { CELL_HEADER, CellKind, PLACE_SIZE } from '../../kernel/protocol.js';
import { type EqualPairs, MAX_PAIRED_POSITIONS } from '../../kernel/tasks.js';
import { type Equality, likenessOf, textOfCell } from '../../types/cell-text.js';
import type { Schema } from '../../types/schema.js';
import { ValueReader } from '../../types/single-value.js';
import { RowBuffer } from '../output.js';
import { DiffColumns, Side, SIDES } from './columns.js';
import type { Change, Differences, Diffing } from './diffing.js';

/** Whether each frame's value starts with its row's place: for the sink, or to name a key that a side has twice. */
export function needsPlaces(sink: RowSink, { on }: Diffing): boolean {
  return on.length > 0 || sink.form.fields !== undefined;
}

const PLACE_CELL = CELL_HEADER + PLACE_SIZE;

function afterCells(frame: CellReader, count: number): number {
  frame.seek(frame.start);
  for (let i = 0; i < count; i++) frame.nextCell();
  return frame.cellEnd;
}

/** The cells of one side's row, by their positions in the diff. */
class Cells {
  /** Those that the row has, in rising order. */
  readonly positions: number[] = [];
  /** Where each cell starts, or 0. */
  readonly starts: Uint32Array;
  readonly #positionOf: number[];
  readonly #leadingCells: number;

  constructor({ schema, positions }: DiffColumns, side: Side, leadingCells: number) {
    this.#leadingCells = leadingCells;
    this.starts = new Uint32Array(schema.columns.length);
    this.#positionOf = positions[side];
  }

  load(frame: CellReader): this {
    const { positions, starts } = this;
    let isSorted = true;
    while (positions.length > 0) starts[positions.pop()!] = 0;
    for (afterCells(frame, this.#leadingCells); frame.nextValue();) {
      const position = this.#positionOf[frame.position];
      if (position === undefined) continue;
      if (position < (positions.at(-1) ?? 0)) isSorted = false;
      if (!starts[position]) positions.push(position);
      starts[position] = frame.cellStart - CELL_HEADER;
    }
    if (!isSorted) positions.sort((a, b) => a - b);
    return this;
  }
}

export class DiffRows {
  readonly columns: DiffColumns;
  readonly #cells: Cells[];
  readonly #counts: Differences;
  readonly #rows: RowBuffer;
  readonly #keepsPlaces: boolean;
  readonly #reader: ValueReader;
  /** How many keys follow a row's place. Only a diff of cells has any. */
  readonly #labels: number;
  /** Those, and any place. */
  readonly #leadingCells: number;

  /** Both sides have been read, so their columns are known. */
  constructor(space: Workspace, sides: Schema[], sink: RowSink, diffing: Diffing) {
    const { on, cells, found } = diffing;
    this.columns = new DiffColumns(sides, diffing);
    this.#labels = cells ? on.length : 0;
    this.#leadingCells = this.#labels + Number(needsPlaces(sink, diffing));
    this.#cells = SIDES.map((side) => new Cells(this.columns, side, this.#leadingCells));
    this.#counts = found;
    this.#reader = ValueReader.ownedBy(space);
    this.#rows = new RowBuffer(space, sink.open(this.columns.written));
    this.#keepsPlaces = sink.form.fields !== undefined;
  }

  /** Lets the merge's threads leave out most rows in which `compare` would find no change. */
  equalPairs(): EqualPairs | undefined {
    const { positions, equalities, areAligned } = this.columns;
    const count = Math.max(...positions.map(({ length }) => length));
    if (count > MAX_PAIRED_POSITIONS) return undefined;
    const words = equalities.flatMap((pair, position) =>
      SIDES.flatMap((side) => [positions[side].indexOf(position), likenessOf(pair[side])]),
    );
    return {
      columns: Uint32Array.from(words),
      positions: count,
      leadingCells: this.#leadingCells,
      areAligned,
    };
  }

  /** Writes the new row if it differs from the old. */
  compare(old: CellReader, current: CellReader): Wait {
    const length = old.end - old.valueStart - PLACE_CELL;
    const isAlike = this.columns.areAligned && length === current.end - current.valueStart - PLACE_CELL;
    if (isAlike && sameBytes(old, old.end - length, current, current.end - length, length)) return undefined;
    const [before, after] = [this.#cells[Side.Old].load(old), this.#cells[Side.New].load(current)];
    const changed = [...after.positions, ...before.positions.filter((position) => !after.starts[position])]
      .filter((position) => this.columns.equalities[position] && !this.#isSame(old, current, position))
      .sort((a, b) => a - b);
    if (changed.length === 0) return undefined;
    if (this.#labels > 0) return this.#writeCells(old, current, changed);
    return this.write(
      'changed',
      current,
      changed.map((position) => this.columns.schema.columns[position].bytes).join(' '),
    );
  }

  write(change: Change, frame: CellReader, names: Latin1 = ''): Wait {
    const out = this.#begin(change, frame);
    this.#counts[change]++;
    if (this.#labels > 0) return this.#rows.endRow();
    const { positions, starts } = this.#cells[change === 'removed' ? Side.Old : Side.New].load(frame);
    out.cell(change === 'changed' ? { kind: CellKind.Text, bytes: names } : MISSING);
    positions.forEach((position, i) => {
      if (position !== positions[i - 1] + 1) out.position(position);
      out.copyCell(frame.seekCell(starts[position]));
    });
    return this.#rows.endRow();
  }

  /** For a message: what a row holds in some of its side's columns. */
  valuesIn(side: Side, frame: CellReader, own: number[]): Latin1[] {
    this.#cells[side].load(frame);
    return own.map((position) => this.#textAt(side, frame, this.columns.positions[side][position]));
  }

  end(): Promise<void> {
    return this.#rows.end();
  }

  #begin(change: Change, frame: CellReader): FrameWriter {
    const out = this.#rows.beginRow();
    if (this.#keepsPlaces) out.copyCell(frame.seekCell(frame.valueStart));
    out.cell({ kind: CellKind.Text, bytes: change });
    if (this.#labels > 0)
      out.appendFrom(frame, frame.valueStart + PLACE_CELL, afterCells(frame, this.#leadingCells));
    return out;
  }

  /** Both rows are loaded. */
  async #writeCells(old: CellReader, current: CellReader, changed: number[]): Promise<void> {
    this.#counts.changed++;
    for (const position of changed) {
      const out = this.#begin('changed', current);
      out.cell({ kind: CellKind.Text, bytes: this.columns.schema.columns[position].bytes });
      for (const [side, frame] of [old, current].entries()) {
        const start = this.#cells[side].starts[position];
        if (start) out.copyCell(frame.seekCell(start));
        else out.cell(MISSING);
      }
      await this.#rows.endRow();
    }
  }

  #isSame(old: CellReader, current: CellReader, position: number): boolean {
    const [start, otherStart] = [
      this.#cells[Side.Old].starts[position],
      this.#cells[Side.New].starts[position],
    ];
    const size = start && otherStart ? old.seekCell(start).cellEnd - start : 0;
    const isAsLong = size > 0 && size === current.seekCell(otherStart).cellEnd - otherStart;
    if (isAsLong && sameBytes(old, start, current, otherStart, size)) return true;
    const [before, after] = this.columns.equalities[position];
    return this.#textAt(Side.Old, old, position, before) === this.#textAt(Side.New, current, position, after);
  }

  #textAt(side: Side, frame: CellReader, position: number, equality?: Equality): Latin1 {
    const start = this.#cells[side].starts[position];
    return start ? textOfCell(frame.seekCell(start), equality, this.#reader) : '';
  }
}
