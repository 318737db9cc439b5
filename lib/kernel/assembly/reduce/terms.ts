// A number as the limbs of a sum. It is read once, and never formatted.

import {
  CellKind,
  DecimalMark,
  KeyType,
  LIMB_DIGITS,
  LIMB_SIZE,
  Measure,
  Observation,
  Problem,
  SUM_LIMBS,
} from '../../protocol';
import { atMost, byteAt, MINUS, POINT, ZERO } from '../bytes';
import { clearUnit } from '../keys/amount';
import { digitsAt, isSummable, liesWithin, negative } from '../keys/decimal';
import { readBooleanNumber, readNum } from '../keys/named';
import { decimalMark, setNotation } from '../keys/notation';
import { Field, field } from '../scan/fields';
import { failAt, observeValue } from '../scan/record';
import { isNullWord } from '../scan/null-words';
import { fail } from '../scratch';

const BILLION: u64 = 1_000_000_000;

/** A limb holds several such terms. */
const MAX_UNIT_DIGITS = 15;
const DIGIT_ZEROS: u64 = 0x3030303030303030;

/** Eight digits, the first in the lowest byte. Each step joins neighbours. @inline */
function eightDigits(digits: u64): u64 {
  const pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return (fours * 10000 + (fours >> 32)) & 0xffffffff;
}

/**
 * Writes the usual number, with up to eight digits before and after a point, without a loop. It leaves any
 * other, and any whose meaning is in doubt, to `putAnyTerm`. The field need not be trimmed.
 * @inline
 */
export function putPlainTerm(limbs: usize, cell: Field): bool {
  const isNegative = byteAt(cell.start) == MINUS;
  const start = cell.start + <usize>isNegative;
  const length = <u32>(cell.end - start);
  const digits = i8x16.bitmask(atMost(i8x16.sub(v128.load(start), i8x16.splat(<i8>ZERO)), 9));
  const others = ~digits | (1 << min<u32>(length, 16));
  const whole = <u32>ctz(others);
  const hasPoint = whole < length;
  const places = length - whole - <u32>hasPoint;
  if (((whole - 1) | (places - <u32>(places > 0)) | ((length - 1) >> 1)) >= 8) return false;
  if (isNullWord(cell.start, cell.end)) return false;
  let observations: i32 = Observation.Present;
  if (hasPoint) {
    if (byteAt(start + whole) != POINT || <u32>ctz(others & (others - 1)) != length) return false;
    if (cell.kind != CellKind.Number) {
      setNotation(cell.notation);
      if (decimalMark == DecimalMark.Comma) return false;
      const isDoubtful = places == 3 && whole <= 3 && byteAt(start) != ZERO;
      if (isDoubtful && decimalMark == DecimalMark.LikelyComma) return false;
      observations |= isDoubtful ? Observation.GuessedPoint : Observation.DecimalPoint;
    }
  }
  // What is new about the field is left to be reported too.
  if (observations & ~cell.observations) return false;
  // Two shifts, since one of 64 bits would be none.
  const fraction = ~((u64.MAX_VALUE << (4 * places)) << (4 * places));
  const units = eightDigits((load<u64>(start) ^ DIGIT_ZEROS) << (64 - 8 * whole));
  const billionths = 10 * eightDigits((load<u64>(start + whole + 1) ^ DIGIT_ZEROS) & fraction);
  putLimbs(limbs, cell, isNegative, units, billionths, 0);
  return true;
}

/** Reads a field that is not empty into ../keys/decimal. Returns false, having failed, unless it can be summed. */
export function readSummable(i: i32): bool {
  const cell = field(i);
  clearUnit();
  const isRead =
    cell.type == KeyType.Boolean
      ? readBooleanNumber(cell.start, cell.end)
      : readNum(cell.start, cell.end, cell.kind);
  if (!isRead) return <bool>failAt(i);
  observeValue(i);
  return isSummable() || <bool>(fail(Problem.OutOfRange) | failAt(i));
}

export enum Term {
  Failed,
  Fits,
  TooLong,
}

/** Writes a field that is not empty to the limbs of a sum, if it fits them. */
export function putAnyTerm(limbs: usize, i: i32): Term {
  if (!readSummable(i)) return Term.Failed;
  if (!liesWithin(-2 * LIMB_DIGITS, MAX_UNIT_DIGITS)) return Term.TooLong;
  const billionths = digitsAt(-LIMB_DIGITS, LIMB_DIGITS);
  putLimbs(
    limbs,
    field(i),
    negative,
    digitsAt(0, MAX_UNIT_DIGITS),
    billionths,
    digitsAt(-2 * LIMB_DIGITS, LIMB_DIGITS),
  );
  return Term.Fits;
}

/** Writes the low digits of a product to its limb, and returns the carry. @inline */
function putProduct(limbs: usize, limb: usize, product: u64): u64 {
  store<f64>(limbs + limb * LIMB_SIZE, <f64>(<i64>(product % BILLION)));
  return product / BILLION;
}

/** Long multiplication, with a billion as the base. */
function putSquare(limbs: usize, units: u64, c: u64, d: u64): void {
  const a = units / BILLION;
  const b = units % BILLION;
  let carry = putProduct(limbs, 7, d * d);
  carry = putProduct(limbs, 6, carry + 2 * c * d);
  carry = putProduct(limbs, 5, carry + 2 * b * d + c * c);
  carry = putProduct(limbs, 4, carry + 2 * (a * d + b * c));
  carry = putProduct(limbs, 3, carry + 2 * a * c + b * b);
  carry = putProduct(limbs, 2, carry + 2 * a * b);
  putProduct(limbs, 0, putProduct(limbs, 1, carry + a * a));
}

/** @inline */
function putLimbs(limbs: usize, cell: Field, isNegative: bool, units: u64, billionths: u64, rest: u64): void {
  const factor = 1 - 2 * <i64>isNegative;
  store<f64>(limbs, <f64>(factor * <i64>units));
  store<f64>(limbs, <f64>(factor * <i64>billionths), LIMB_SIZE);
  store<f64>(limbs, <f64>(factor * <i64>rest), 2 * LIMB_SIZE);
  if (cell.measure == Measure.Squares) putSquare(limbs + SUM_LIMBS * LIMB_SIZE, units, billionths, rest);
}
