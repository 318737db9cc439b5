// The state of aggregates. What an accumulator gives is a cell that it can also take, so the partial
// results in spills are combined by the same code as records are.

import { MISSING } from '../../formats/text/rows.js';
import type { Cell, CellReader } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { add, compare, type Decimal, parseDecimal, spell } from './decimal.js';

/** One field's state, for every slot of a fold. */
export interface Accumulator {
  /** About how much memory it takes. */
  readonly size: number;
  reset(slot: number): void;
  /** The reader is on a cell that is not empty. */
  add(slot: number, cell: CellReader): void;
  result(slot: number): Cell;
}

const NUMBER_SIZE = 8;
const OBJECT_SIZE = 64;

/** A double holds every number of this many digits exactly, and keeps any two of them apart. */
const SHORT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: SHORT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const [MINUS, POINT, ZERO, NINE] = Buffer.from('-.09');

/** What `readShort` found: `units` × 10^-`scale`. */
const short = { units: 0.5, scale: 0 };

/** Reads a number that has few digits and no exponent, as nearly all do. */
function readShort({ bytes, cellStart, cellEnd }: CellReader): boolean {
  const negative = bytes[cellStart] === MINUS;
  const start = negative ? cellStart + 1 : cellStart;
  let units = 0;
  let point = cellEnd;
  for (let at = start; at < cellEnd; at++) {
    if (bytes[at] > NINE) return false;
    if (bytes[at] === POINT) point = at;
    else units = units * 10 + (bytes[at] - ZERO);
  }
  short.units = negative ? -units : units;
  short.scale = Math.max(0, cellEnd - point - 1);
  return cellEnd - start <= SHORT_DIGITS;
}

export function countOf({ kind, bytes }: Cell): number {
  return kind === CellKind.Count ? Number(bytes) : Number(bytes !== '');
}

export class Counts implements Accumulator {
  readonly #counts: number[] = [];

  get size(): number {
    return this.#counts.length * NUMBER_SIZE;
  }

  reset(slot: number): void {
    this.#counts[slot] = 0;
  }

  add(slot: number, cell: CellReader): void {
    this.#counts[slot] += cell.cellKind === CellKind.Count ? countOf(cell.cell()) : 1;
  }

  addOne(slot: number): void {
    this.#counts[slot]++;
  }

  result(slot: number): Cell {
    return { kind: CellKind.Count, bytes: String(this.#counts[slot]) };
  }
}

const NOTHING_ADDED = -1;

/** A sum is kept in a double for as long as that is exact. What does not fit goes into a bigint. */
export class Sums implements Accumulator {
  /** For each slot, its units and then its scale. */
  readonly #sums: number[] = [];
  readonly #long = new Map<number, Decimal>();
  #longestText = 0;

  get size(): number {
    return this.#sums.length * NUMBER_SIZE + this.#long.size * (2 * OBJECT_SIZE + this.#longestText);
  }

  reset(slot: number): void {
    this.#sums[2 * slot] = 0;
    this.#sums[2 * slot + 1] = NOTHING_ADDED;
    this.#long.delete(slot);
  }

  add(slot: number, cell: CellReader): void {
    const sums = this.#sums;
    const oldScale = Math.max(0, sums[2 * slot + 1]);
    if (readShort(cell)) {
      const scale = Math.max(oldScale, short.scale);
      const a = sums[2 * slot] * POWERS_OF_TEN[scale - oldScale];
      const b = short.units * POWERS_OF_TEN[scale - short.scale];
      if (Math.abs(a) + Math.abs(b) <= Number.MAX_SAFE_INTEGER) {
        sums[2 * slot] = a + b;
        sums[2 * slot + 1] = scale;
        return;
      }
    }
    const term = parseDecimal(cell.cellBytes());
    this.#longestText = Math.max(this.#longestText, cell.cellEnd - cell.cellStart, term.scale);
    this.#long.set(slot, add(this.#total(slot), term));
    sums[2 * slot] = sums[2 * slot + 1] = 0;
  }

  result(slot: number): Cell {
    if (this.#sums[2 * slot + 1] === NOTHING_ADDED) return MISSING;
    const { units, scale } = this.#long.has(slot)
      ? this.#total(slot)
      : { units: this.#sums[2 * slot], scale: this.#sums[2 * slot + 1] };
    return { kind: CellKind.Number, bytes: spell(units, scale) };
  }

  #total(slot: number): Decimal {
    const held = { units: BigInt(this.#sums[2 * slot]), scale: Math.max(0, this.#sums[2 * slot + 1]) };
    const long = this.#long.get(slot);
    return long ? add(long, held) : held;
  }
}

/** Keeps the last cell of each slot. */
export class Lasts implements Accumulator {
  size = 0;
  protected readonly cells: Cell[] = [];

  reset(slot: number): void {
    this.size += OBJECT_SIZE;
    this.cells[slot] = MISSING;
  }

  add(slot: number, cell: CellReader): void {
    this.size += cell.cellEnd - cell.cellStart - this.cells[slot].bytes.length;
    this.cells[slot] = cell.cell();
  }

  result(slot: number): Cell {
    return this.cells[slot];
  }
}

export class Firsts extends Lasts {
  override add(slot: number, cell: CellReader): void {
    if (this.cells[slot] === MISSING) super.add(slot, cell);
  }
}

/** Keeps the least number or, with a `sign` of -1, the greatest. */
export class Extremes extends Lasts {
  readonly #sign: number;
  /** The nearest double to each, which settles all but the closest calls. */
  readonly #nearest: number[] = [];

  constructor(sign: 1 | -1) {
    super();
    this.#sign = sign;
  }

  override reset(slot: number): void {
    super.reset(slot);
    this.#nearest[slot] = 0;
  }

  override add(slot: number, cell: CellReader): void {
    const kept = this.cells[slot];
    const nearest = readShort(cell) ? short.units / POWERS_OF_TEN[short.scale] : Number(cell.cellBytes());
    if (kept !== MISSING) {
      let order = nearest - this.#nearest[slot];
      if (!order)
        order =
          cell.cellBytes() === kept.bytes
            ? 0
            : compare(parseDecimal(cell.cellBytes()), parseDecimal(kept.bytes));
      if (this.#sign * order >= 0) return;
    }
    this.#nearest[slot] = nearest;
    super.add(slot, cell);
  }
}
