// Formats one value of JSON. Each function claims its room, and returns 0 if there is none.

import { CellKind } from '../../protocol';
import { atMost, BACKSLASH, byteAt, char, copy, equalTo, peek, put, QUOTE, SPACE } from '../bytes';
import { ESCAPE_NAMES, ESCAPE_VALUES, NULL, putOneLine } from '../scan/json-syntax';
import { claim } from '../scratch';

const HEX_DIGITS = '0123456789abcdef';

/** Starts the three bytes that the kernel makes of a lone surrogate, and those of some real characters. */
const SURROGATE_LEAD: u32 = 0xed;

function putUnicodeEscape(out: usize, unit: u32): usize {
  out = put(put(out, BACKSLASH), char('u'));
  for (let shift = 12; shift >= 0; shift -= 4) out = put(out, HEX_DIGITS.charCodeAt((unit >> shift) & 0xf));
  return out;
}

/** As JSON.stringify writes it. */
function putEscape(out: usize, byte: u32): usize {
  for (let i = 0; i < ESCAPE_VALUES.length; i++) {
    if (byte == <u32>ESCAPE_VALUES.charCodeAt(i)) return put(put(out, BACKSLASH), ESCAPE_NAMES.charCodeAt(i));
  }
  return putUnicodeEscape(out, byte);
}

/** Room for the text as it stands is claimed. @inline */
function putString(out: usize, at: usize, end: usize): usize {
  out = put(out, QUOTE);
  while (true) {
    const bytes = v128.load(at);
    v128.store(out, bytes);
    const marks = v128.or(equalTo(bytes, QUOTE), equalTo(bytes, BACKSLASH));
    const others = v128.or(atMost(bytes, SPACE - 1), equalTo(bytes, SURROGATE_LEAD));
    const plain = <usize>ctz(i8x16.bitmask(v128.or(marks, others)) | (1 << 16));
    if (plain >= end - at) return put(out + (end - at), QUOTE);
    at += plain;
    out += plain;
    if (plain == 16) continue;

    if (!claim(out, end - at + 6)) return 0;
    const byte = byteAt(at++);
    if (byte != SURROGATE_LEAD) out = putEscape(out, byte);
    else if ((peek(at, end) & 0xe0) != 0xa0 || (peek(at + 1, end) & 0xc0) != 0x80) out = put(out, byte);
    else out = putUnicodeEscape(out, 0xd000 | ((byteAt(at++) & 0x3f) << 6) | (byteAt(at++) & 0x3f));
  }
}

/** @inline */
export function putJsonValue(out: usize, kind: i32, start: usize, end: usize): usize {
  if (!claim(out, end - start)) return 0;
  if (kind == CellKind.Text) return putString(out, start, end);
  if (kind == CellKind.Compound) return putOneLine(out, start, end);
  if (kind != CellKind.Missing) return copy(out, start, end - start);
  store<u32>(out, NULL);
  return out + 4;
}
