// Infers a type from values alone: the first that holds them all.

import { fromLatin1, type Latin1 } from '../../base/bytes.js';
import type { CellReader } from '../../kernel/frames.js';
import { CellKind, MAX_SHORT_NUMBER } from '../../kernel/protocol.js';
import { MAX_DECIMAL_DIGITS } from '../../types/data-type.js';
import { digitsOf, fitsDouble, NOT_FINITE, unscaled } from '../../types/numbers.js';
import { parseDay } from '../../types/time.js';
import type { Value } from '../../types/tree.js';
import {
  DATE,
  decimalType,
  type FieldType,
  JSON_TEXT,
  type ScalarType,
  STRING,
  timestampType,
} from './schema.js';

/** An object with more members is data rather than a struct, and one this deep is past what readers take. Both stay JSON. */
const MAX_MEMBERS = 1000;
const MAX_DEPTH = 30;

const [POINT, NINE] = Buffer.from('.9');

export enum Kind {
  Text = 1,
  Number = 2,
  Boolean = 4,
  List = 8,
  Struct = 16,
}

export function scalar(type: ScalarType, takesAnyKind = false): FieldType {
  return { kind: 'scalar', type, takesAnyKind };
}

const ISO_DATE =
  /^\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.(\d{1,9}))?)?(Z|[-+](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/;
const DAY_LENGTH = 10;
/** The whole years that 64 bits of nanoseconds reach. */
const [FIRST_NANO_YEAR, LAST_NANO_YEAR] = ['1678', '2262'];

/** Whether all strings so far are dates in ISO 8601, and which type holds them. */
export class DateStats {
  #areDates = true;
  #hasTime = false;
  #hasZone = false;
  #lacksZone = false;
  #needsNanos = false;
  #fitsNanos = true;

  get isOpen(): boolean {
    return this.#areDates;
  }

  add(text: Latin1): void {
    const parts = ISO_DATE.exec(text);
    if (!parts || parseDay(text.slice(0, DAY_LENGTH)) === undefined) return void (this.#areDates = false);
    const [, fraction = '', zone] = parts;
    this.#hasTime ||= text.length > DAY_LENGTH;
    this.#hasZone ||= zone !== undefined;
    this.#lacksZone ||= zone === undefined;
    this.#needsNanos ||= fraction.length > 6 && !fraction.endsWith('000'.slice(9 - fraction.length));
    this.#fitsNanos &&= text > FIRST_NANO_YEAR && text < LAST_NANO_YEAR;
  }

  get type(): ScalarType | undefined {
    if (!this.#areDates || this.#hasZone === this.#lacksZone || (this.#needsNanos && !this.#fitsNanos))
      return undefined;
    return this.#hasTime ? timestampType(this.#needsNanos ? 'NANOS' : 'MICROS', this.#hasZone) : DATE;
  }
}

/** What the values in one place of the rows have been. */
export class ValueStats {
  kinds = 0;
  /** Whether whole numbers are integers. In JavaScript they may only happen to be whole. */
  #isInteger: boolean;
  #isDouble = true;
  #hasWords = false;
  #scale = 0;
  #wholeDigits = 1;
  #item: ValueStats | undefined;
  readonly #members = new Map<Latin1, ValueStats>();
  readonly #depth: number;
  readonly #hasIntegers: boolean;

  constructor(hasIntegers: boolean, depth = 0) {
    this.#isInteger = this.#hasIntegers = hasIntegers;
    this.#depth = depth;
  }

  add({ kind, bytes, items, names }: Value): void {
    if (kind === CellKind.Number) this.#addNumber(bytes);
    else if (kind === CellKind.Boolean) this.kinds |= Kind.Boolean;
    else if (items) this.#addNested(items, names);
    else if (kind !== CellKind.Text) return;
    else if (NOT_FINITE.test(bytes)) this.#hasWords = true;
    else this.kinds |= Kind.Text;
  }

  /** Takes a cell that is like those before it and plain, without making a string of it. */
  tryPlain({ cellKind, bytes, cellStart, cellEnd }: CellReader): boolean {
    if (cellKind !== CellKind.Number) return cellKind === CellKind.Text && this.kinds === Kind.Text;
    if (this.kinds !== Kind.Number || cellEnd - cellStart > MAX_SHORT_NUMBER) return false;
    let point = cellEnd;
    for (let at = cellStart; at < cellEnd; at++) {
      if (bytes[at] > NINE) return false;
      if (bytes[at] === POINT) point = at;
    }
    this.#isInteger &&= point === cellEnd;
    this.#scale = Math.max(this.#scale, cellEnd - point - 1);
    this.#wholeDigits = Math.max(this.#wholeDigits, point - cellStart);
    return true;
  }

  get isEmpty(): boolean {
    return this.kinds === 0 && !this.#hasWords;
  }

  get isMixed(): boolean {
    // Words such as NaN are numbers only among numbers.
    const kinds = this.kinds | (this.#hasWords && !(this.kinds & Kind.Number) ? Kind.Text : 0);
    return (kinds & (kinds - 1)) !== 0;
  }

  get numberType(): ScalarType | undefined {
    if (this.#isInteger && !this.#hasWords) return { type: 'INT64' };
    if (this.#isDouble) return { type: 'DOUBLE' };
    if (this.#hasWords || this.#wholeDigits + this.#scale > MAX_DECIMAL_DIGITS) return undefined;
    return decimalType(MAX_DECIMAL_DIGITS, this.#scale);
  }

  /** What has no type of its own is JSON, or text if it is a column of scalars. */
  get type(): FieldType {
    const { kinds } = this;
    const { size } = this.#members;
    if (kinds === Kind.Number && this.numberType) return scalar(this.numberType);
    if (kinds === 0 || kinds === Kind.Text) return scalar(STRING);
    const only = this.#hasWords ? 0 : kinds;
    if (only === Kind.Boolean) return scalar({ type: 'BOOLEAN' });
    if (only === Kind.List && this.#item)
      return { kind: 'list', item: { ...this.#item.type, name: 'element' } };
    if (only === Kind.Struct && size > 0 && size <= MAX_MEMBERS) {
      const members = [...this.#members].map(([name, stats]) => ({ ...stats.type, name: fromLatin1(name) }));
      return { kind: 'struct', members };
    }
    return scalar(this.#depth === 0 && kinds < Kind.List ? STRING : JSON_TEXT, true);
  }

  #addNumber(text: string): void {
    this.kinds |= Kind.Number;
    const { digits, exponent } = digitsOf(text)!;
    this.#scale = Math.max(this.#scale, -exponent);
    this.#wholeDigits = Math.max(this.#wholeDigits, digits.length + exponent);
    this.#isDouble &&= fitsDouble(text);
    if (!this.#isInteger) return;
    const whole = /[.eE]/.test(text) ? undefined : unscaled(text, 19, 0);
    this.#isInteger = whole !== undefined && BigInt.asIntN(64, whole) === whole;
  }

  #addNested(items: Value[], names: Latin1[] | undefined): void {
    this.kinds |= names ? Kind.Struct : Kind.List;
    if (this.#depth === MAX_DEPTH || this.#members.size > MAX_MEMBERS) return;
    const within = (): ValueStats => new ValueStats(this.#hasIntegers, this.#depth + 1);
    if (!names) this.#item ??= within();
    items.forEach((item, i) => {
      let stats = names ? this.#members.get(names[i]) : this.#item;
      if (!stats) this.#members.set(names![i], (stats = within()));
      stats.add(item);
    });
  }
}
