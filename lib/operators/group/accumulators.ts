// Each aggregate's result for a group, from the group's totals and, where those are not enough, its tallies.
// These take any group. kernel/assembly/reduce/results.ts gives the same for ordinary ones, and faster.

import { ByteWriter, fromLatin1, type Latin1, NO_BYTES, sameBytes, toLatin1 } from '../../base/bytes.js';
import { limitError, show } from '../../base/errors.js';
import { formatSize } from '../../base/options.js';
import { type FrameReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import { ARRIVAL_SIZE, CellKind, JS_VALUE, MAX_CELL_SIZE } from '../../kernel/protocol.js';
import { beginArray } from '../../keys/any.js';
import {
  add,
  type Decimal,
  divide,
  multiply,
  NOUGHT,
  readDecimalKey,
  rootOfQuotient,
  formatExact,
  formatRounded,
  subtract,
  whole,
} from './decimal.js';
import type { Measured, Totals } from './totals.js';

/** How the items of a `Measure.List` make one cell. */
export interface ListForm {
  /** The source's limit for a record. */
  maxSize: number;
  begin(length: number, out: ByteWriter): void;
  separator: Buffer;
  end: Buffer;
}

export const JSON_LISTS: Omit<ListForm, 'maxSize'> = {
  begin: (_length, out) => out.utf8('['),
  separator: Buffer.from(','),
  end: Buffer.from(']'),
};

export const OBJECT_LISTS: Omit<ListForm, 'maxSize'> = {
  begin: (length, out) => (out.byte(JS_VALUE), beginArray(length, out)),
  separator: NO_BYTES,
  end: NO_BYTES,
};

/** What an accumulator sees of the group at hand. */
export interface GroupContext {
  totals: Totals;
  lists: ListForm;
  /** The group, for a message. */
  describe(): string;
}

export interface Accumulator {
  /**
   * Takes the tallies of its field in order, once the totals are complete. The value lies from `start` to the
   * end of the frame's key, and may come again in the next.
   */
  add?(tally: FrameReader, start: number, times: number): void;
  /** Writes the result as a cell, and is then ready for the next group. */
  finish(out: FrameWriter): void;
}

function writeNumber(formatting: string | undefined, out: FrameWriter): void {
  out.cell(formatting === undefined ? MISSING : { kind: CellKind.Number, bytes: formatting });
}

export function writeCount(count: number, out: FrameWriter): void {
  const cell = out.beginCell();
  out.wholeNumber(count);
  out.endCell(cell, CellKind.Number);
}

/** The tallies of a sum are the numbers that were too long for its limbs. */
export class Sum implements Accumulator {
  protected readonly totals: Totals;
  protected readonly measured: Measured;
  #long: Decimal | undefined;

  constructor({ totals }: GroupContext, measured: Measured) {
    this.totals = totals;
    this.measured = measured;
  }

  add(tally: FrameReader, start: number, times: number): void {
    this.addLong(readDecimalKey(tally, start), whole(times));
  }

  finish(out: FrameWriter): void {
    const count = this.totals.countOf(this.measured);
    if (count === 0) out.cell(MISSING);
    else this.write(count, out);
    this.#long = undefined;
  }

  protected addLong(value: Decimal, times: Decimal): void {
    this.#long = add(this.#long ?? NOUGHT, multiply(value, times));
  }

  protected sum(): Decimal {
    return add(this.totals.sumOf(this.measured), this.#long ?? NOUGHT);
  }

  protected write(_count: number, out: FrameWriter): void {
    writeNumber(formatExact(this.sum()), out);
  }
}

export class Mean extends Sum {
  protected override write(count: number, out: FrameWriter): void {
    writeNumber(formatRounded(divide(this.sum(), BigInt(count))), out);
  }
}

/** The sums are exact, so their difference loses nothing however close the values are. */
export class StandardDeviation extends Sum {
  #longSquares = NOUGHT;

  protected override addLong(value: Decimal, times: Decimal): void {
    super.addLong(value, times);
    this.#longSquares = add(this.#longSquares, multiply(multiply(value, value), times));
  }

  protected override write(count: number, out: FrameWriter): void {
    const sum = this.sum();
    const squares = add(this.totals.squaresOf(this.measured), this.#longSquares);
    const spread = subtract(multiply(squares, whole(count)), multiply(sum, sum));
    const pairs = BigInt(count) * BigInt(count - 1);
    writeNumber(count > 1 ? formatRounded(rootOfQuotient(spread, pairs)) : undefined, out);
    this.#longSquares = NOUGHT;
  }
}

/** The number that lies a fraction of the way from the least value to the greatest, by rank. */
export class Quantile implements Accumulator {
  readonly #totals: Totals;
  readonly #measured: Measured;
  readonly #numerator: number;
  readonly #scale: number;
  readonly #denominator: number;
  #seen = 0;
  /** The quantile's rank, from 0: its whole part, and the numerator of the rest. */
  #rank = 0;
  #excess = 0;
  #low = NOUGHT;
  #high = NOUGHT;

  /** The fraction is `numerator` × 10^-`scale`, and a double must hold its denominator's square. */
  constructor({ totals }: GroupContext, measured: Measured, numerator: number, scale: number) {
    this.#totals = totals;
    this.#measured = measured;
    this.#numerator = numerator;
    this.#scale = scale;
    this.#denominator = Number(`1e${scale}`);
  }

  add(tally: FrameReader, start: number, times: number): void {
    if (this.#seen === 0) this.#locate();
    const before = this.#seen;
    const after = (this.#seen += times);
    if (before <= this.#rank && this.#rank < after) this.#low = readDecimalKey(tally, start);
    if (this.#excess > 0 && before <= this.#rank + 1 && this.#rank + 1 < after)
      this.#high = readDecimalKey(tally, start);
  }

  finish(out: FrameWriter): void {
    writeNumber(this.#seen === 0 ? undefined : formatExact(this.#interpolated()), out);
    this.#seen = 0;
  }

  #locate(): void {
    const last = this.#totals.countOf(this.#measured) - 1;
    const denominator = this.#denominator;
    const rest = (last % denominator) * this.#numerator;
    this.#excess = rest % denominator;
    this.#rank = Math.floor(last / denominator) * this.#numerator + (rest - this.#excess) / denominator;
  }

  #interpolated(): Decimal {
    if (this.#excess === 0) return this.#low;
    const share = { units: BigInt(this.#excess), scale: this.#scale };
    return add(this.#low, multiply(subtract(this.#high, this.#low), share));
  }
}

export class DistinctCount implements Accumulator {
  #count = 0;
  readonly #last = new ByteWriter();

  add(tally: FrameReader, start: number): void {
    const last = this.#last;
    const length = tally.valueStart - start;
    if (length === last.length && sameBytes(last, 0, tally, start, length)) return;
    this.#count++;
    last.length = 0;
    last.appendFrom(tally, start, tally.valueStart);
  }

  finish(out: FrameWriter): void {
    writeCount(this.#count, out);
    this.#count = this.#last.length = 0;
  }
}

export class List implements Accumulator {
  readonly #group: GroupContext;
  readonly #measured: Measured;
  readonly #field: string;
  readonly #list = new ByteWriter();

  constructor(group: GroupContext, measured: Measured, field: string) {
    this.#group = group;
    this.#measured = measured;
    this.#field = field;
  }

  add(tally: FrameReader, start: number): void {
    const { lists, totals } = this.#group;
    const list = this.#list;
    if (list.length === 0) lists.begin(totals.countOf(this.#measured), list);
    else list.append(lists.separator);
    const maxSize = Math.min(lists.maxSize, MAX_CELL_SIZE);
    if (list.length + tally.valueStart - start - ARRIVAL_SIZE + lists.end.length > maxSize) {
      const problem = `the list of ${show(this.#field)} for ${this.#group.describe()} is longer than ${formatSize(maxSize)}`;
      throw limitError(problem, {
        field: this.#field,
        advice: 'group by more keys, or sort by them instead',
      });
    }
    list.appendFrom(tally, start + ARRIVAL_SIZE, tally.valueStart);
  }

  finish(out: FrameWriter): void {
    const { lists } = this.#group;
    const cell = out.beginCell();
    if (this.#list.length === 0) lists.begin(0, out);
    out.append(this.#list.take());
    out.append(lists.end);
    out.endCell(cell, CellKind.Compound);
  }
}

/** The key of text is its class, its bytes with 00 and 01 escaped, and an end. */
export function textOfKey(bytes: Buffer, start: number, end: number): Latin1 {
  const escaped = bytes.toString('latin1', start + 1, end - 1);
  // eslint-disable-next-line no-control-regex -- as above
  return escaped.replace(/\x01(.)/g, (_, code: string) => String.fromCharCode(code.charCodeAt(0) - 1));
}

/** The least text in a language's order, which only a collator knows. Of those that it calls equal, the least by bytes. */
export class CollatedLeast implements Accumulator {
  readonly #compare: (a: string, b: string) => number;
  #least: string | undefined;

  constructor(compare: (a: string, b: string) => number) {
    this.#compare = compare;
  }

  add({ bytes, valueStart }: FrameReader, start: number): void {
    const text = fromLatin1(textOfKey(bytes, start, valueStart));
    if (this.#least === undefined || this.#compare(text, this.#least) < 0) this.#least = text;
  }

  finish(out: FrameWriter): void {
    out.cell(this.#least === undefined ? MISSING : { kind: CellKind.Text, bytes: toLatin1(this.#least) });
    this.#least = undefined;
  }
}
