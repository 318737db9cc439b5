// How the column that is being read writes its numbers and its dates.

import { DAY_ORDER_SHIFT, DayOrder, DecimalMark } from '../../protocol';

export let decimalMark: i32 = DecimalMark.Unknown;
export let dayOrder: i32 = DayOrder.Unknown;

/** @inline */
export function markOf(notation: i32): i32 {
  return notation & ((1 << DAY_ORDER_SHIFT) - 1);
}

/** @inline */
export function setNotation(notation: i32): void {
  decimalMark = markOf(notation);
  dayOrder = notation >> DAY_ORDER_SHIFT;
}

/** @inline */
export function setDecimalMark(mark: i32): void {
  decimalMark = mark;
}
