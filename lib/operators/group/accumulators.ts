// The state of aggregates. What an accumulator gives is a cell that it can also take, so the partial
// results in spills are combined by the same code as records are.

import { type Cell, type CellReader, MISSING } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { add, compare, type Decimal, parseDecimal, spell } from './decimal.js';

/** A row of doubles for each slot. Accumulators share it, so that a group's state is one cache line. */
export class Numbers {
  #values = new Float64Array(0);
  #width = 0;
  #rows = 0;

  get size(): number {
    return this.#rows * this.#width * Float64Array.BYTES_PER_ELEMENT;
  }

  /** All columns come before the first row. */
  addColumn(): number {
    return this.#width++;
  }

  /** Makes sure that the slot has a row. */
  reach(slot: number): void {
    this.#rows = Math.max(this.#rows, slot + 1);
    if (this.#rows * this.#width <= this.#values.length) return;
    const old = this.#values;
    this.#values = new Float64Array(2 * this.#rows * this.#width);
    this.#values.set(old);
  }

  get(slot: number, column: number): number {
    return this.#values[slot * this.#width + column];
  }

  set(slot: number, column: number, value: number): void {
    this.#values[slot * this.#width + column] = value;
  }
}

/** One field's state, for every slot of a fold. */
export interface Accumulator {
  /** About how much memory it takes, besides its `Numbers`. */
  readonly size: number;
  reset(slot: number): void;
  /** The reader is on a cell that is not empty. */
  add(slot: number, cell: CellReader): void;
  result(slot: number): Cell;
}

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
  readonly size = 0;
  readonly #numbers: Numbers;
  readonly #count: number;

  constructor(numbers: Numbers) {
    this.#numbers = numbers;
    this.#count = numbers.addColumn();
  }

  reset(slot: number): void {
    this.#numbers.set(slot, this.#count, 0);
  }

  add(slot: number, cell: CellReader): void {
    this.increase(slot, cell.cellKind === CellKind.Count ? countOf(cell.cell()) : 1);
  }

  increase(slot: number, amount: number): void {
    this.#numbers.set(slot, this.#count, this.#numbers.get(slot, this.#count) + amount);
  }

  result(slot: number): Cell {
    return { kind: CellKind.Count, bytes: String(this.#numbers.get(slot, this.#count)) };
  }
}

const NOTHING_ADDED = -1;

/** A sum is kept in a double for as long as that is exact. What does not fit goes into a bigint. */
export class Sums implements Accumulator {
  readonly #numbers: Numbers;
  readonly #units: number;
  readonly #scale: number;
  readonly #long = new Map<number, Decimal>();
  #longestText = 0;

  constructor(numbers: Numbers) {
    this.#numbers = numbers;
    this.#units = numbers.addColumn();
    this.#scale = numbers.addColumn();
  }

  get size(): number {
    return this.#long.size * (2 * OBJECT_SIZE + this.#longestText);
  }

  reset(slot: number): void {
    this.#hold(slot, 0, NOTHING_ADDED);
    if (this.#long.size > 0) this.#long.delete(slot);
  }

  add(slot: number, cell: CellReader): void {
    const heldUnits = this.#numbers.get(slot, this.#units);
    const heldScale = Math.max(0, this.#numbers.get(slot, this.#scale) | 0);
    if (readShort(cell)) {
      const scale = Math.max(heldScale, short.scale);
      const a = heldUnits * POWERS_OF_TEN[scale - heldScale];
      const b = short.units * POWERS_OF_TEN[scale - short.scale];
      if (Math.abs(a) + Math.abs(b) <= Number.MAX_SAFE_INTEGER) return this.#hold(slot, a + b, scale);
    }
    const term = parseDecimal(cell.cellBytes());
    this.#longestText = Math.max(this.#longestText, cell.cellEnd - cell.cellStart, term.scale);
    this.#long.set(slot, add(this.#total(slot, heldUnits, heldScale), term));
    this.#hold(slot, 0, 0);
  }

  result(slot: number): Cell {
    const units = this.#numbers.get(slot, this.#units);
    const scale = this.#numbers.get(slot, this.#scale) | 0;
    if (scale === NOTHING_ADDED) return MISSING;
    const sum = this.#long.has(slot) ? this.#total(slot, units, scale) : { units, scale };
    return { kind: CellKind.Number, bytes: spell(sum.units, sum.scale) };
  }

  #hold(slot: number, units: number, scale: number): void {
    this.#numbers.set(slot, this.#units, units);
    this.#numbers.set(slot, this.#scale, scale);
  }

  #total(slot: number, units: number, scale: number): Decimal {
    const held = { units: BigInt(units), scale };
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
  readonly #numbers: Numbers;
  /** The nearest double, which settles all but the closest calls. NaN while there is no number. */
  readonly #nearest: number;
  readonly #sign: number;

  constructor(numbers: Numbers, sign: 1 | -1) {
    super();
    this.#numbers = numbers;
    this.#nearest = numbers.addColumn();
    this.#sign = sign;
  }

  override reset(slot: number): void {
    super.reset(slot);
    this.#numbers.set(slot, this.#nearest, NaN);
  }

  override add(slot: number, cell: CellReader): void {
    const nearest = readShort(cell) ? short.units / POWERS_OF_TEN[short.scale] : Number(cell.cellBytes());
    const kept = this.#numbers.get(slot, this.#nearest);
    const order = nearest === kept ? compare(cell.cellBytes(), this.cells[slot].bytes) : nearest - kept;
    if (this.#sign * order >= 0) return;
    this.#numbers.set(slot, this.#nearest, nearest);
    super.add(slot, cell);
  }
}
