// An exact sum of numbers that are given as keys. It needs a bigint only for what a double cannot hold.

import { type Bytes, POWERS_OF_TEN } from '../../base/bytes.js';
import type { FrameWriter } from '../../kernel/frames.js';
import {
  CellKind,
  LEAST_EXPONENT,
  LIMB_DIGITS,
  MAX_SHORT_NUMBER,
  TINY_CLASS,
  ZERO_CLASS,
} from '../../kernel/protocol.js';
import {
  add,
  type Decimal,
  formatExact,
  formatRounded,
  multiply,
  NOUGHT,
  quotient,
  readDecimalKey,
  whole,
} from './decimal.js';

/** As the sum's own parts, but its units are a bigint only if they must be. */
export interface Divisor {
  units: number | bigint;
  scale: number;
}

const SHORT_LIMIT = POWERS_OF_TEN[MAX_SHORT_NUMBER];

/** NaN for a result that would not be exact. */
function shifted(units: number, places: number): number {
  const result = units * POWERS_OF_TEN[places];
  return Math.abs(result) <= Number.MAX_SAFE_INTEGER ? result : NaN;
}

export class ExactSum {
  /** The sum is `#units` × 10^-`#scale`, plus `#long`. */
  #units = 0;
  #scale = 0;
  #long: Decimal | undefined;

  get value(): Decimal {
    return add({ units: BigInt(this.#units), scale: this.#scale }, this.#long ?? NOUGHT);
  }

  clear(): void {
    this.#units = this.#scale = 0;
    this.#long = undefined;
  }

  /** Adds the number whose key is at `start`, so many times. kernel/assembly/keys/decimal.ts has the key's layout. */
  add(key: Bytes, start: number, times: number): void {
    const { bytes } = key;
    const kind = bytes[start] - ZERO_CLASS;
    if (kind === 0) return;
    const inversion = kind < 0 ? 0xff : 0;
    let scale = TINY_CLASS + 1 - LEAST_EXPONENT - ZERO_CLASS - Math.abs(kind);
    let units = Math.abs(scale) > MAX_SHORT_NUMBER ? NaN : 0;
    for (let at = start + 1, more = 1; more && units < SHORT_LIMIT; at++, scale += 2) {
      const pair = bytes[at] ^ inversion;
      units = 100 * units + (pair >> 1);
      more = pair & 1;
    }
    if (!(units < SHORT_LIMIT)) units = NaN;
    const common = Math.max(scale, this.#scale);
    const term = shifted(units * times, common - scale);
    const sum = shifted(shifted(this.#units, common - this.#scale) + (kind < 0 ? -term : term), 0);
    if (Number.isNaN(sum)) return this.#addLong(multiply(readDecimalKey(key, start), whole(times)));
    this.#units = sum;
    this.#scale = common;
  }

  /** Writes it as a cell, with all its digits. */
  write(out: FrameWriter): void {
    const cell = out.beginCell();
    if (!this.#long && this.#scale <= LIMB_DIGITS && Math.abs(this.#units) < SHORT_LIMIT)
      out.decimal(this.#units, this.#scale);
    else out.latin1(formatExact(this.value));
    out.endCell(cell, CellKind.Number);
  }

  /** Writes the double that is nearest to the quotient. The divisor is not zero. */
  writeOver({ units, scale }: Divisor, out: FrameWriter): void {
    const cell = out.beginCell();
    const common = Math.max(scale, this.#scale);
    const divisor = typeof units === 'number' && !this.#long ? shifted(units, common - scale) : NaN;
    const short = shifted(this.#units, common - this.#scale) / divisor;
    if (Number.isNaN(short)) out.latin1(formatRounded(quotient(this.value, { units: BigInt(units), scale })));
    else out.number(short + 0);
    out.endCell(cell, CellKind.Number);
  }

  #addLong(term: Decimal): void {
    const sum = add(this.value, term);
    this.clear();
    // A moving sum is short again once the long terms have left its frame.
    while (sum.scale > 0 && sum.units % 10n === 0n) [sum.units, sum.scale] = [sum.units / 10n, sum.scale - 1];
    if (sum.scale > MAX_SHORT_NUMBER || Math.abs(Number(sum.units)) >= SHORT_LIMIT) this.#long = sum;
    else [this.#units, this.#scale] = [Number(sum.units), sum.scale];
  }
}
