// Reads the strings that meet in an expression as numbers, dates and booleans, in the notation of their column.

import { inputError, show } from '../base/errors.js';
import { badField } from '../cells/problems.js';
import type { Notation } from '../kernel/notation.js';
import { Look, Problem, Trait } from '../kernel/protocol.js';
import { TimeZone } from '../kernel/time-zone.js';
import { hasLook } from '../types/guess.js';
import { exactNumber } from '../types/json.js';
import { type Digits, digitsOf, SHORT_INTEGER } from '../types/numbers.js';
import { notationOfColumn } from '../types/schema.js';
import type { ValueReader } from '../types/single-value.js';
import type { Operand } from './operand.js';
import { ZonedDate } from './zoned-date.js';

const NANOS_PER_MS = 1_000_000n;

export function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || value === '' || value !== value;
}

/** Remembers the last result, since a literal is asked about for every row. */
function remembering<Result>(read: (text: string) => Result): (text: string) => Result {
  let last: string | undefined;
  let result: Result;
  return (text) => (text === last ? result : (result = read((last = text))));
}

/** For the values of one operand. */
export class Conversions {
  readonly operand: Operand;
  readonly traitsOf: (text: string) => number;
  /** Nothing if the text is not one. */
  readonly spelledNumber: (text: string) => number | bigint | undefined;
  readonly spelledDigits: (text: string) => Digits | undefined;
  readonly spelledInstant: (text: string) => bigint | undefined;
  readonly #notation: () => Notation;

  constructor(reader: ValueReader, operand: Operand, notation: () => Notation) {
    this.operand = operand;
    this.#notation = notation;
    this.traitsOf = remembering((text) => reader.traitsOf(text, notation()));
    this.spelledInstant = remembering((text) => reader.instantOf(text, notation()));
    // A literal may have JavaScript's point whatever the file has, and a long decimal that came as a string does.
    const digitsIn = (text: string): string | undefined =>
      (operand.kind === 'number' ? undefined : reader.numberOf(text, notation())) ??
      (operand.kind === 'number' || operand.literal !== undefined ? reader.numberOf(text, {}) : undefined);
    this.spelledDigits = (text) => digitsOf(digitsIn(text) ?? '');
    this.spelledNumber = remembering((text) => {
      if (SHORT_INTEGER.test(text)) return Number(text);
      const digits = digitsIn(text);
      return digits === undefined ? undefined : /^-?\d+$/.test(digits) ? exactNumber(digits) : Number(digits);
    });
  }

  isNullWord(text: string): boolean {
    return this.traitsOf(text) === 0 || hasLook(this.traitsOf(text), Look.NullWord);
  }

  /** A string becomes the number that it spells, or is bad input. An empty value is NaN. */
  toNumber(value: unknown): unknown {
    if (typeof value !== 'string') return value ?? NaN;
    const number = this.spelledNumber(value) ?? (this.isNullWord(value) ? NaN : undefined);
    if (number !== undefined) return number;
    if (hasLook(this.traitsOf(value), Look.Date))
      throw inputError(`${show(value)} is a date, but is used as a number`, {
        advice: 'pass it to new Date() for its milliseconds, or compare it with a date in quotes',
        rejectable: false,
      });
    throw this.#invalid(
      hasLook(this.traitsOf(value), Look.Number) ? Problem.AmbiguousNumber : Problem.NotANumber,
      value,
    );
  }

  /** Nothing for an empty value. A string that is no date is bad input. */
  toInstant(value: unknown): bigint | undefined {
    if (value instanceof Date)
      return Number.isNaN(value.getTime()) ? undefined : BigInt(value.getTime()) * NANOS_PER_MS;
    const text = String(value);
    const instant = this.spelledInstant(text);
    if (instant !== undefined || this.isNullWord(text)) return instant;
    throw this.#invalid(
      this.traitsOf(text) & Trait.NeedsOrder ? Problem.AmbiguousDate : Problem.NotADate,
      text,
    );
  }

  #invalid(problem: Problem, text: string): Error {
    return badField(problem, this.operand.column?.name, text, this.#notation(), {});
  }
}

/** As `--types NAME:bool` reads it. */
export function spelledBoolean(text: string): boolean | undefined {
  return (
    /^\s*(?:true|yes|t|1)\s*$/i.test(text) || (/^\s*(?:false|no|f|0)\s*$/i.test(text) ? false : undefined)
  );
}

/** What all expressions of a step share. */
export class Converter {
  readonly #reader: ValueReader;
  readonly #notation: Notation;
  readonly #zone: TimeZone | undefined;

  /** `notation` is that of the options. */
  constructor(reader: ValueReader, notation: Notation) {
    this.#reader = reader;
    this.#notation = notation;
    this.#zone = notation.timeZone === undefined ? undefined : new TimeZone(notation.timeZone);
  }

  /** An operand that is no column is read as the one `beside` it is. */
  of(operand: Operand, beside?: Operand): Conversions {
    const column = operand.column ?? beside?.column;
    let [known, guess, revision] = [
      undefined as Notation | undefined,
      column?.guess,
      column?.parsing?.revision,
    ];
    // A guess may come, or be revised, after the expression is compiled.
    const notation = (): Notation => {
      if (!column) return this.#notation;
      if (known && guess === column.guess && revision === column.parsing?.revision) return known;
      [guess, revision] = [column.guess, column.parsing?.revision];
      return (known = notationOfColumn(column, column.notation ?? this.#notation));
    };
    return new Conversions(this.#reader, operand, notation);
  }

  /** For the cell of a named date, which is ISO 8601. */
  namedDate(iso: string): Date {
    const time = Date.parse(iso);
    if (!iso.endsWith('Z')) return ZonedDate.onClock(time, this.#zone);
    return this.#zone ? new ZonedDate(time, this.#zone) : new Date(time);
  }

  /** `new Date`. A date that was given without a zone is in that of the options or in UTC, and its local methods are too. */
  dateMaker(first: Operand): (...given: unknown[]) => Date {
    const conversions = this.of(first);
    const zone = this.#zone;
    const at = (time: number): Date => (zone ? new ZonedDate(time, zone) : new Date(time));
    return (...given) => {
      if (given.length > 1) return ZonedDate.onClock(Date.UTC(...(given as [number])), zone);
      const [value] = given;
      if (typeof value !== 'string')
        return at(given.length === 0 ? Date.now() : Number(new Date((value ?? NaN) as number)));
      const traits = conversions.traitsOf(value);
      const instant =
        traits & Trait.NeedsOrder ? conversions.toInstant(value) : conversions.spelledInstant(value);
      if (instant === undefined) return at(Date.parse(value));
      const time = Number(
        (instant - (((instant % NANOS_PER_MS) + NANOS_PER_MS) % NANOS_PER_MS)) / NANOS_PER_MS,
      );
      return traits & Trait.Zone ? at(time) : new ZonedDate(time, zone);
    };
  }
}
