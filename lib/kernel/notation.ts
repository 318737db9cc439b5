// How a column writes its numbers and its dates, as the kernel takes that.

import { DAY_ORDER_SHIFT, DayOrder, DecimalMark } from './protocol.js';

export interface Notation {
  decimalMark?: DecimalMark | undefined;
  dayOrder?: DayOrder | undefined;
  timeZone?: string | undefined;
  /** One on each line. By default, `USUAL_DATE_PATTERNS`. */
  datePatterns?: string | undefined;
}

/** The spellings that have one meaning. */
export const USUAL_DATE_PATTERNS = [
  '%Y%_%m%_%d',
  '%Y%m%d',
  '%Y%m%d%H%M%S',
  '%Y-W%V-%u',
  '%YW%V%u',
  '%Y-%j',
  '%Y%_%m',
  '%Y',
  '%d%_%b%_%Y',
  '%b%_%d%_%Y',
  '%Y%_%b%_%d',
  '%a%_%d%_%b%_%Y',
  '%a%_%b%_%d%_%Y',
  '%b%_%Y',
].join('\n');

/** Whether the mark is settled, and not just likely. */
export function statesMark({ decimalMark }: Notation = {}): boolean {
  return decimalMark === DecimalMark.Point || decimalMark === DecimalMark.Comma;
}

/** The part of a notation that may differ between the fields of one scan. */
export function packNotation({
  decimalMark = DecimalMark.Unknown,
  dayOrder = DayOrder.Unknown,
}: Notation): number {
  return decimalMark | (dayOrder << DAY_ORDER_SHIFT);
}
