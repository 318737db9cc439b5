// The figures of one column, from the tallies of its values in their order.

import { ByteWriter, sameBytes } from '../../base/bytes.js';
import { type Cell, type CellReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import { CELL_KIND_BITS, CellKind, CENSUS_TAIL_SIZE, Counted, REST_CLASS } from '../../kernel/protocol.js';
import { ANY, type DataType, isNumeric, isTemporal, NUM, TEXT, typeName } from '../../types/data-type.js';
import type { Column } from '../../types/schema.js';
import { textOfKey, writeCount } from '../group/accumulators.js';
import { add, type Decimal, formatExact, multiply, readDecimalKey, whole } from '../group/decimal.js';
import { ExactSum } from '../group/exact-sum.js';

const HALF: Decimal = { units: 5n, scale: 1 };
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;

const TYPES_BY_KIND = new Map<number, DataType>([
  [1 << CellKind.Text, TEXT],
  [1 << CellKind.Number, NUM],
  [1 << CellKind.Boolean, { kind: 'bool' }],
]);

/** A copy of one value of a `Measure.Census`. */
class Entry extends ByteWriter {
  keyLength = 0;

  get text(): string {
    const own = this.bytes.toString('latin1', this.keyLength, this.length - CENSUS_TAIL_SIZE);
    return (
      own ||
      (this.counted === Counted.Other ? textOfKey(this.bytes, 0, this.keyLength) : formatExact(this.value))
    );
  }

  get kind(): CellKind {
    return this.bytes[this.length - CENSUS_TAIL_SIZE] & ((1 << CELL_KIND_BITS) - 1);
  }

  get counted(): Counted {
    return this.bytes[this.length - 1];
  }

  /** A boolean counts as 1 or 0. */
  get value(): Decimal {
    return this.counted === Counted.Number ? readDecimalKey(this, 0) : whole(Number(/t/i.test(this.text)));
  }

  set(source: CellReader | Entry, start: number, keyLength: number, end: number): void {
    this.length = 0;
    this.keyLength = keyLength;
    this.appendFrom(source, start, end);
  }

  copy(other: Entry): void {
    this.set(other, 0, other.keyLength, other.length);
  }
}

export class Figures {
  /** Set if some values are dates or numbers that could be read in two ways, so that they have no order. */
  readonly #isAmbiguous: boolean;
  readonly #count: number;
  readonly #sum = new ExactSum();
  readonly #least = new Entry(0);
  readonly #latest = new Entry(0);
  readonly #top = new Entry(0);
  /** The values of the two ranks in the middle. */
  readonly #middle = [new Entry(0), new Entry(0)];
  #seen = 0;
  #distinct = 0;
  #times = 0;
  #topTimes = 0;
  /** A bit for each `CellKind`, and for each `Counted`, that a value has had. */
  #kinds = 0;
  #counted = 0;

  /** `count` is that of the values which are not empty. */
  constructor(count: number, isAmbiguous: boolean) {
    this.#isAmbiguous = isAmbiguous;
    this.#count = count;
  }

  /** The value lies from `start` to the end of the tally's key. */
  add(tally: CellReader, start: number, times: number): void {
    const { bytes, valueStart: end } = tally;
    const header = tally.view.getUint32(end - CENSUS_TAIL_SIZE, true);
    const keyLength = end - CENSUS_TAIL_SIZE - (header >>> CELL_KIND_BITS) - start;
    const latest = this.#latest;
    if (keyLength !== latest.keyLength || !sameBytes(latest, 0, tally, start, keyLength)) {
      this.#endValue();
      latest.set(tally, start, keyLength, end);
      if (this.#distinct++ === 0) this.#least.copy(latest);
    }
    this.#times += times;
    this.#kinds |= 1 << (header & ((1 << CELL_KIND_BITS) - 1));
    this.#counted |= 1 << bytes[end - 1];
    if (bytes[end - 1] === Counted.Number) this.#sum.add(tally, start, times);
  }

  /** Writes the cells from `type` to `top`. Only the values of a member of JSON show its type. */
  write(column: Column, isMember: boolean, rows: number, out: FrameWriter): void {
    this.#endValue();
    const type = this.#typeOf(column, isMember);
    const isNumbers = isNumeric(type);
    out.cell({ kind: CellKind.Text, bytes: typeName(type) });
    for (const count of [this.#count, rows - this.#count, this.#distinct]) writeCount(count, out);
    if (this.#count === 0) return;

    const hasOrder = !this.#isAmbiguous && (this.#kinds & (1 << CellKind.Compound)) === 0;
    for (const entry of [this.#least, this.#latest]) out.cell(hasOrder ? cellOf(entry, type, true) : MISSING);
    const isSummed = this.#counted === 1 << Counted.Number && (isNumbers || column.guess?.most === 'amounts');
    if (isSummed || type.kind === 'bool') this.#writeAverages(isSummed, out);
    else for (let i = 0; i < 2; i++) out.cell(MISSING);
    out.cell(cellOf(this.#top, type, false));
  }

  #endValue(): void {
    const [before, after] = [this.#seen, (this.#seen += this.#times)];
    const last = this.#count - 1;
    if (this.#times > this.#topTimes) {
      this.#topTimes = this.#times;
      this.#top.copy(this.#latest);
    }
    if (2 * before <= last && last < 2 * after) this.#middle[0].copy(this.#latest);
    if (2 * before <= last + 1 && last + 1 < 2 * after) this.#middle[1].copy(this.#latest);
    this.#times = 0;
  }

  #typeOf({ type }: Column, isMember: boolean): DataType {
    // A value that the guess did not see may be of no such type.
    if (!isMember) return this.#latest.length > 0 && this.#latest.bytes[0] === REST_CLASS ? TEXT : type;
    const own = TYPES_BY_KIND.get(this.#kinds) ?? ANY;
    return own === TEXT && (isTemporal(type) || type.kind === 'binary') ? type : own;
  }

  #writeAverages(isSummed: boolean, out: FrameWriter): void {
    if (isSummed) this.#sum.writeOver({ units: this.#count, scale: 0 }, out);
    else {
      // Of two values, the one that is not the most frequent has the rest.
      const trues = this.#top.value.units ? this.#topTimes : this.#count - this.#topTimes;
      out.cell({ kind: CellKind.Number, bytes: String(trues / this.#count) });
    }
    const [low, high] = this.#middle.map(({ value }) => value);
    out.cell({ kind: CellKind.Number, bytes: formatExact(multiply(add(low, high), HALF)) });
  }
}

/** As in `group`, the least and the greatest number are in their shortest form. */
function cellOf(entry: Entry, type: DataType, isExtreme: boolean): Cell {
  const { text, kind, counted } = entry;
  if (type.kind === 'bool') return { kind: CellKind.Boolean, bytes: String(entry.value.units > 0) };
  if (!isNumeric(type) || counted !== Counted.Number) return { kind, bytes: text };
  const keepsDigits = JSON_NUMBER.test(text) && (!isExtreme || type.kind === 'decimal' || /e/i.test(text));
  return { kind: CellKind.Number, bytes: keepsDigits ? text : formatExact(entry.value) };
}
