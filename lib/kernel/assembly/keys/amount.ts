// Numbers with a currency or percent sign: $10.50, -$5, ($5.00), 10,5 € and 12%.

import { Problem } from '../../protocol';
import { byteAt, char, copy, hasDigit, peek } from '../bytes';
import { borrow, fail } from '../scratch';
import { spaceLength } from './formatted-number';

/** As in R$ and US$. */
const MAX_COUNTRY_LETTERS: usize = 3;

/** The bytes of the sign that `stripUnit` found. */
export let unit: u32 = 0;
export let strippedEnd: usize = 0;

/** @inline */
export function clearUnit(): void {
  unit = 0;
}

/** The length of the sign at `at`, or 0. The signs are $, %, U+00A2 to U+00A5, and U+20A0 to U+20BF. */
function signLength(at: usize, end: usize): usize {
  const lead = byteAt(at);
  if (lead == char('$') || lead == char('%')) return 1;
  if (lead == 0xc2) return peek(at + 1, end) - 0xa2 < 4 ? 2 : 0;
  return lead == 0xe2 && peek(at + 1, end) == 0x82 && peek(at + 2, end) >= 0xa0 ? 3 : 0;
}

/** Copies the text without its sign, and the space beside that. Returns the copy, which ends at `strippedEnd`, or 0. */
export function stripUnit(start: usize, end: usize): usize {
  let from = start;
  while (from < end && !signLength(from, end)) from++;
  if (from == end) return fail(Problem.NotANumber);
  const sign = byteAt(from);
  let to = from + signLength(from, end);
  const follows = hasDigit(start, from);
  if (follows == hasDigit(to, end) || (sign == char('%') && !follows)) return fail(Problem.NotANumber);
  if (sign == char('$'))
    while (from > start && to - from <= MAX_COUNTRY_LETTERS && byteAt(from - 1) - char('A') < 26) from--;
  unit = load<u32>(from) & (u32.MAX_VALUE >> (32 - 8 * <u32>(to - from)));

  if (!follows) to += spaceLength(to, end);
  for (let width: usize = 1; follows && width <= 3 && from - start > width; width++) {
    if (spaceLength(from - width, from) != width) continue;
    from -= width;
    break;
  }
  const stripped = borrow(end - start);
  if (stripped) strippedEnd = copy(copy(stripped, start, from - start), to, end - to);
  return stripped;
}
