// What a value looks like, for a guess at its column's type. ../../../types/guess.ts draws the conclusion.

import { DecimalMark, Look, Observation, Trait } from '../../protocol';
import { byteAt, COMMA, hasDigit, PLUS, POINT, skipDigits, SPACE } from '../bytes';
import { strippedEnd, stripUnit } from '../keys/amount';
import { hasZone, isEvident, isWholeDay, readDate, traitsOfOrder } from '../keys/date';
import { hasPoint, isCode, isSummable, placesOfPlain } from '../keys/decimal';
import { groupSeparator, markObservation, readWithMark } from '../keys/formatted-number';
import { decimalMark } from '../keys/notation';
import { isUsualNull, NOT_A_BOOLEAN, readTrueOrFalse, readYesOrNo } from '../keys/words';

/** Such as 1-Mar-26 and 1/2/26, and Wednesday, 30 September 2026 10:15:30.123456789 GMT+02:00. */
const LEAST_DATE: usize = 6;
const LONGEST_DATE: usize = 64;

/** Of the value that was looked at last. */
export let traits = 0;

/** Tries both marks, unless the user has named one. */
function lookOfNumber(start: usize, end: usize): Look {
  const isStated = decimalMark >= DecimalMark.Comma;
  const hasPointMark = decimalMark != DecimalMark.Comma && readWithMark(start, end, DecimalMark.Point);
  if (!hasPointMark && (decimalMark == DecimalMark.Point || !readWithMark(start, end, DecimalMark.Comma)))
    return Look.Text;
  if (!isSummable()) return Look.Text;
  if (isCode()) return Look.Code;

  const shown = markObservation;
  const separator = groupSeparator;
  const hasFraction = hasPoint();
  if (hasFraction || byteAt(start) != PLUS) traits |= Trait.Quantity;
  if (!isStated && shown == Observation.GuessedPoint) traits |= Trait.DoubtfulPoint;
  else if (!isStated && separator == COMMA && readWithMark(start, end, DecimalMark.Comma) && hasPoint())
    traits |= Trait.DoubtfulComma;
  else if (!hasFraction && (separator == SPACE || (separator == POINT && !isStated))) {
    if (separator == POINT) traits |= Trait.PointGroups;
    return Look.Grouped;
  } else if (shown) {
    const isPoint = shown == Observation.DecimalPoint || shown == Observation.GuessedPoint;
    traits |= (isPoint ? Trait.Point : Trait.Comma) | (hasFraction ? Trait.Fraction : 0);
  }
  return Look.Number;
}

function isDate(start: usize, end: usize): bool {
  if (end - start < LEAST_DATE || end - start > LONGEST_DATE || skipDigits(start, end) == end) return false;
  if (readDate(start, end) ? !isEvident : !(traits = traitsOfOrder(start, end))) return false;
  if (!isWholeDay()) traits |= Trait.Time;
  if (hasZone) traits |= Trait.Zone;
  return true;
}

function lookOfOther(start: usize, end: usize): Look {
  if (isUsualNull(start, end)) return Look.NullWord;
  if (readTrueOrFalse(start, end) != NOT_A_BOOLEAN) return Look.Boolean;
  if (readYesOrNo(start, end) != NOT_A_BOOLEAN) return Look.YesOrNo;
  if (!hasDigit(start, end)) return Look.Text;
  if (isDate(start, end)) return Look.Date;
  const look = lookOfNumber(start, end);
  if (look != Look.Text) return look;
  const stripped = stripUnit(start, end);
  if (stripped && lookOfNumber(stripped, strippedEnd) <= Look.Grouped) return Look.Amount;
  traits = 0;
  return Look.Text;
}

/** The text is not empty, and has no blanks around it. The notation is set. @inline */
export function lookOf(start: usize, end: usize): Look {
  const places = placesOfPlain(start, end);
  // A point before three digits may divide thousands.
  if (places < 0 || places == 3 || (places > 0 && decimalMark == DecimalMark.Comma)) {
    traits = 0;
    return lookOfOther(start, end);
  }
  traits = places ? Trait.Quantity | Trait.Fraction | Trait.Point : Trait.Quantity;
  return Look.Number;
}
