// Adds members to JSON objects that lack them. Each member is two constants: its name, and its whole `"name":value`.

import { byteAt, COMMA, copy, peek, put, QUOTE, sameBytes } from '../bytes';
import { borrow } from '../scratch';
import { constantCount, endOfConstant, startOfConstant } from './constants';
import {
  CLOSE_OBJECT,
  OPEN_OBJECT,
  putUnescapedString,
  skipColon,
  skipName,
  skipSpace,
  skipValue,
} from './json-syntax';

/** The end of what `withConstants` gave. */
export let extendedEnd: usize = 0;

/** `spare` has room for any of the object's names. */
function hasMember(at: usize, end: usize, constant: u32, spare: usize): bool {
  const wanted = startOfConstant(constant);
  const length = endOfConstant(constant) - wanted;
  for (at = skipSpace(at + 1, end); peek(at, end) == QUOTE; at = skipSpace(skipSpace(at, end) + 1, end)) {
    const nameEnd = skipName(at, end);
    if (putUnescapedString(spare, at + 1, nameEnd - 1) - spare == length && sameBytes(spare, wanted, length))
      return true;
    at = skipValue(skipColon(nameEnd, end), end, 1);
  }
  return false;
}

/** Gives the start of a valid record, or of a copy with the members that it lacks. Returns 0 if there is no room. */
export function withConstants(start: usize, end: usize): usize {
  const open = skipSpace(start, end);
  extendedEnd = end;
  if (byteAt(open) != OPEN_OBJECT) return start;
  const spare = borrow(end - start);
  const extended = borrow(
    <u64>(end - start) + (startOfConstant(constantCount) - startOfConstant(0)) + constantCount,
  );
  if (!spare || !extended) return 0;
  let close = end - 1;
  while (byteAt(close) != CLOSE_OBJECT) close--;
  let hasMembers = skipSpace(open + 1, end) < close;
  let out: usize = 0;
  for (let i: u32 = 0; i < constantCount; i += 2) {
    if (hasMember(open, end, i, spare)) continue;
    if (!out) out = copy(extended, start, close - start);
    if (hasMembers) out = put(out, COMMA);
    out = copy(out, startOfConstant(i + 1), endOfConstant(i + 1) - startOfConstant(i + 1));
    hasMembers = true;
  }
  if (!out) return start;
  extendedEnd = copy(out, close, end - close);
  return extended;
}
