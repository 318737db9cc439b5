// A slab as one PLAIN page for each leaf. The kernel shreds the columns of plain scalars, and JavaScript any other.

import type { Place } from '../../engine/places.js';
import type { WrittenSchema } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { levelsBound, type PlainPage, type ShreddedColumn, shredWorkSize } from '../../kernel/parquet.js';
import { CellKind } from '../../kernel/protocol.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import { type Value, valueIn } from '../../types/tree.js';
import { scalarOf } from './scalars.js';
import { isJsonText, type Leaf, leavesOf } from './schema.js';
import { leadingOf, placeOfRow, type Slab } from './slabs.js';
import { invalidCellError, type Survey, type WrittenColumn } from './survey.js';
import { InvalidValue, type LeafValues, Shredder } from './values.js';

/** The room for PLAIN values: so many times the size of their cells, and this much for each column's levels. */
const GROWTH = 2;
const LEAST_PAGE = 32;

/** The columns that a pass writes, with what the kernel needs to know of them. */
export interface Layout {
  columns: WrittenColumn[];
  shredded: (ShreddedColumn | undefined)[];
  positions: number;
}

export function layoutOf(columns: WrittenColumn[]): Layout {
  return {
    columns,
    shredded: columns.map(({ field, position, takes }) =>
      field.kind === 'scalar'
        ? { ...scalarOf(field.type).stored, position, takes, isRequired: !!field.isRequired }
        : undefined,
    ),
    positions: columns.reduce((count, { position }) => Math.max(count, position + 1), 0),
  };
}

function valueOf(cell: CellReader, { field, isWidened }: WrittenColumn): Value {
  if (cell.cellKind === CellKind.Original) cell.unwrap(isWidened);
  // A file's own JSON stays as it is, even if that is null.
  return field.kind === 'scalar' && isJsonText(field) && !field.takesAnyKind ? cell.cell() : valueIn(cell);
}

export class ShreddedSlab {
  readonly rows: number;
  readonly layout: Layout;
  /** For each column: its page, if the kernel has made it. */
  readonly ofKernel: Promise<(PlainPage | undefined)[]>;
  readonly #space: Workspace;
  readonly #schema: WrittenSchema;
  readonly #slab: Slab;
  readonly #work: Span;
  /** Those that the pages lie in. */
  readonly #regions: Span[];

  /** Starts at once, perhaps on another thread. */
  constructor(space: Workspace, schema: WrittenSchema, slab: Slab, layout: Layout) {
    const { kernel } = space;
    const { frames, rows } = slab;
    const { shredded: columns, positions } = layout;
    const out = kernel.heap.allocate(
      GROWTH * sizeOf(frames) + LEAST_PAGE * columns.length + 2 * levelsBound(rows, 1),
    );
    this.rows = rows;
    this.layout = layout;
    this.#space = space;
    this.#schema = schema;
    this.#slab = slab;
    this.#work = kernel.heap.allocate(shredWorkSize({ frames, rows, positions }));
    this.#regions = [out];
    const [leading, work] = [leadingOf(schema), this.#work.start];
    this.ofKernel = kernel.run({ op: 'shred', frames, rows, leading, columns, positions, work, out });
  }

  /** Shows the survey every cell of a column. The kernel must be done. */
  showTo(survey: Survey, { position }: WrittenColumn): void {
    this.#eachCell(position, (cell, row) => survey.addCell(cell, position, () => this.#placeOf(row)));
  }

  /** The pages of a column that the kernel has left. */
  pagesOf(column: WrittenColumn): PlainPage[] {
    const shredder = new Shredder(column.field);
    let next = 0;
    const add = (value: Value | undefined): void => {
      try {
        shredder.add(value);
      } catch (error) {
        throw error instanceof InvalidValue
          ? invalidCellError(column.field, value?.bytes ?? '', this.#placeOf(next))
          : error;
      }
      next++;
    };
    this.#eachCell(column.position, (cell, row) => {
      while (next < row) add(undefined);
      add(valueOf(cell, column));
    });
    while (next < this.rows) add(undefined);
    return leavesOf(column.field).map((leaf, i) => this.#pageOf(leaf, shredder.leaves[i]));
  }

  /** Only the pages are needed afterwards. */
  releaseRows(): void {
    for (const region of [this.#slab.region, this.#work]) this.#space.kernel.heap.free(region);
  }

  releasePages(): void {
    for (const region of this.#regions.splice(0)) this.#space.kernel.heap.free(region);
  }

  #placeOf(row: number): Place {
    return placeOfRow(this.#space, this.#schema, this.#slab, row);
  }

  /** Follows the links that the kernel has left in its work space. */
  #eachCell(position: number, visit: (cell: CellReader, row: number) => void): void {
    const { heap } = this.#space.kernel;
    const { frames } = this.#slab;
    const wordAt = (address: number): number => heap.words[address / 4];
    const cell = new CellReader(heap.slice(frames));
    cell.end = sizeOf(frames);
    for (let link = wordAt(this.#work.start + 8 * position); link; link = wordAt(link + 8))
      visit(cell.seekCell(wordAt(link + 4) - frames.start), wordAt(link));
  }

  #pageOf({ maxDefinition, leastDefinitions }: Leaf, leaf: LeafValues): PlainPage {
    const { kernel } = this.#space;
    const { length: count } = leaf.definitions;
    const values = kernel.store(leaf.values.written());
    const room = kernel.heap.allocate(2 * levelsBound(count, maxDefinition));
    this.#regions.push(values, room);
    const levels = { start: room.start, end: room.start };
    for (const [bytes, greatest] of [
      [leaf.repetitions, leastDefinitions.length - 1],
      [leaf.definitions, maxDefinition],
    ] as const) {
      if (greatest === 0) continue;
      const stored = kernel.store(bytes.written());
      levels.end = kernel.local.parquet.putLevels(stored, greatest, levels.end);
      kernel.heap.free(stored);
    }
    return { levels, values, count, present: leaf.present };
  }
}
