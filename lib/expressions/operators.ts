// The operators that JavaScript would answer by accident. Each is made for two operands, and then takes their values.

import { inputError, message, option, show } from '../base/errors.js';
import { Look, Trait } from '../kernel/protocol.js';
import { hasLook } from '../types/guess.js';
import { compareDigits } from '../types/numbers.js';
import { type Conversions, isEmpty, spelledBoolean } from './conversions.js';
import { isNumberKind, mostOf } from './operand.js';

export type Binary<Result> = (a: unknown, b: unknown) => Result;

const NUMBER_LOOKS = (1 << Look.Number) | (1 << Look.Code) | (1 << Look.Amount);
const DIGIT = /\d/;

/** NaN if they have no order. */
function signOf(a: unknown, b: unknown): number {
  return (a as number) < (b as number)
    ? -1
    : (a as number) > (b as number)
      ? 1
      : (a as number) >= (b as number)
        ? 0
        : NaN;
}

/** For two strings whose numbers are one double. */
function exactSignOf(left: Conversions, right: Conversions, a: string, b: string): number {
  const [first, second] = [left.spelledDigits(a), right.spelledDigits(b)];
  return first && second ? compareDigits(first, second) : 0;
}

function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** Whether it is a literal that can be nothing but a date. */
export function isDateLiteral(side: Conversions): boolean {
  const { literal } = side.operand;
  return literal !== undefined && hasLook(side.traitsOf(literal), Look.Date);
}

function isStoredText({ operand }: Conversions): boolean {
  return operand.kind === 'string' && operand.literal === undefined;
}

/** Whether the two values are compared as instants. A Date and a number compare as in JavaScript. */
function areDates(left: Conversions, right: Conversions, a: unknown, b: unknown): boolean {
  if (isNumber(a) || isNumber(b)) return false;
  return (
    left.operand.kind === 'date' || right.operand.kind === 'date' || a instanceof Date || b instanceof Date
  );
}

/** Gives -1, 0 or 1, or NaN if a value is empty. Two strings that both spell numbers, or dates, order as those. */
export function order(left: Conversions, right: Conversions): Binary<number> {
  const sides = [left, right];
  const asNumbers: Binary<number> = (a, b) => {
    const sign = signOf(left.toNumber(a), right.toNumber(b));
    return sign === 0 && typeof a === 'string' && typeof b === 'string'
      ? exactSignOf(left, right, a, b)
      : sign;
  };
  const asDates: Binary<number> = (a, b) => signOf(left.toInstant(a), right.toInstant(b));
  const hasLiteral = sides.some(({ operand }) => operand.literal !== undefined);
  const isNumeric = sides.some(
    ({ operand }) => isNumberKind(operand) || (hasLiteral && mostOf(operand) === 'numbers'),
  );
  const isByText = sides.some(isStoredText);

  function ofStrings(a: string, b: string): number {
    if (isNumeric) return asNumbers(a, b);
    if (isByText) return signOf(a, b);
    if (sides.some(isDateLiteral)) return asDates(a, b);
    if (!DIGIT.test(a) || !DIGIT.test(b)) return signOf(a, b);
    const [first, second] = [left.traitsOf(a), right.traitsOf(b)];
    if (first & NUMBER_LOOKS && second & NUMBER_LOOKS) return asNumbers(a, b);
    const isDate = (side: Conversions, text: string, traits: number): boolean =>
      (traits & Trait.NeedsOrder) !== 0 || side.spelledInstant(text) !== undefined;
    return isDate(left, a, first) && isDate(right, b, second) ? asDates(a, b) : signOf(a, b);
  }

  return (a, b) => {
    if (typeof a === 'number' && typeof b === 'number') return signOf(a, b);
    if (a === undefined || a === null || b === undefined || b === null) return NaN;
    if (areDates(left, right, a, b)) return asDates(a, b);
    return typeof a === 'string' && typeof b === 'string' ? ofStrings(a, b) : asNumbers(a, b);
  };
}

/** Whether a literal stands for no value beside the other operand. */
function meansEmpty(side: Conversions, { operand }: Conversions): boolean {
  const { literal } = side.operand;
  return (
    literal !== undefined && !['string', 'text', 'any'].includes(operand.kind) && side.isNullWord(literal)
  );
}

/** Under `===`, a string equals a number or a boolean only if it is a literal, or its column is text by a guess. */
export function equality(left: Conversions, right: Conversions, isStrict: boolean): Binary<boolean> {
  const sides = [left, right];
  if (meansEmpty(left, right)) return (_a, b) => isEmpty(b);
  if (meansEmpty(right, left)) return (a) => isEmpty(a);
  const isNumeric = sides.some(({ operand }) => isNumberKind(operand));
  // The same text may mean two things in the columns of two files.
  const areReadAlike = !sides.every(
    ({ operand }) => operand.column && ['date', 'amount'].includes(operand.kind),
  );
  const hasDateLiteral = sides.some(isDateLiteral) && !sides.some(isStoredText);
  const instantOf = (side: Conversions, value: unknown): bigint | undefined =>
    value instanceof Date
      ? side.toInstant(value)
      : typeof value === 'string'
        ? side.spelledInstant(value)
        : undefined;

  function stringEquals({ operand, spelledNumber }: Conversions, text: string, other: unknown): boolean {
    if (isStrict && operand.literal === undefined && (operand.kind === 'any' || operand.kind === 'string'))
      return false;
    return typeof other === 'boolean'
      ? spelledBoolean(text) === other
      : isNumber(other) && signOf(spelledNumber(text), other) === 0;
  }

  return (a, b) => {
    if (a === b && (areReadAlike || typeof a !== 'string')) return true;
    if (isEmpty(a) || isEmpty(b)) return isEmpty(a) && isEmpty(b) && a === a && b === b;
    if (hasDateLiteral || areDates(left, right, a, b))
      return signOf(instantOf(left, a), instantOf(right, b)) === 0;
    if (typeof a === 'string' && typeof b === 'string')
      return (
        isNumeric &&
        signOf(left.spelledNumber(a), right.spelledNumber(b)) === 0 &&
        exactSignOf(left, right, a, b) === 0
      );
    if (typeof a === 'string' && typeof b !== 'object') return stringEquals(left, a, b);
    if (typeof b === 'string' && typeof a !== 'object') return stringEquals(right, b, a);
    return (!isStrict || (isNumber(a) && isNumber(b))) && a == b;
  };
}

/** An empty value adds nothing to a string, and makes a sum empty. */
export function addition(left: Conversions, right: Conversions): Binary<unknown> {
  const traitsOfMember = ({ operand, traitsOf }: Conversions, value: unknown): number =>
    typeof value === 'string' && operand.kind === 'any' && operand.column ? traitsOf(value) : 0;
  const isQuantity = (side: Conversions, value: unknown): boolean =>
    isNumberKind(side.operand) || isNumber(value) || hasLook(traitsOfMember(side, value), Look.Amount);
  /** A string of JSON says nothing of whether it is meant as a number. Two codes can only be joined. */
  const isInDoubt = (side: Conversions, value: unknown, other: unknown): boolean =>
    (traitsOfMember(side, value) & (isNumber(other) ? NUMBER_LOOKS : 1 << Look.Number)) !== 0;

  return (a, b) => {
    if (typeof a === 'number' && typeof b === 'number') return a + b;
    if (isQuantity(left, a) && isQuantity(right, b)) return sum(left.toNumber(a), right.toNumber(b));
    if (typeof a !== 'string' && typeof b !== 'string')
      return isEmpty(a) || isEmpty(b) ? undefined : sum(a, b);
    const [isLeft, isRight] = [isInDoubt(left, a, b), isInDoubt(right, b, a)];
    if ((isLeft && (isRight || isNumber(b))) || (isRight && isNumber(a))) {
      const { name } = (isLeft ? left : right).operand.column!;
      throw inputError(
        `the field ${show(name)} holds the string ${show(isLeft ? a : b)}, which + would join and not add`,
        {
          advice: message`to add it, give ${option('types', `${name}:num`)}; to join it, write a template`,
          rejectable: false,
        },
      );
    }
    return sum(orNothing(a), orNothing(b));
  };
}

function sum(a: unknown, b: unknown): unknown {
  return a !== a || b !== b ? NaN : (a as number) + (b as number);
}

export function orNothing(value: unknown): unknown {
  return isEmpty(value) ? '' : value;
}

export function orNull(value: unknown): unknown {
  return value !== value ? null : value;
}

export function orUndefined(value: unknown): unknown {
  return value !== value || (value instanceof Date && Number.isNaN(value.getTime())) ? undefined : value;
}

/** For a column that is tested by itself. The string "false" is never meant as true. */
export function truthOf(value: unknown): unknown {
  return typeof value === 'string' && value.length === 5 && value.toLowerCase() === 'false' ? false : value;
}
