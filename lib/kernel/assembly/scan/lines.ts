// Lines, with keys at the positions that GNU sort's -k gives.

import { KeyFlag, Payload } from '../../protocol';
import { equalTo, find, findLineEnd, LF, skipBlanks, SPACE, TAB } from '../bytes';
import { putReversedLine } from '../output';
import { claim } from '../scratch';
import { Field, field, keyCount } from './fields';
import { admits, beginRecord, beginValue, endRecord, payload, putBytes, putGnuKeys } from './framer';
import { startsComment } from './record';

/** As an end column: the key runs to the end of the line. */
const LINE_END = u32.MAX_VALUE;

/** @inline */
function findBlank(start: usize, end: usize): usize {
  for (let at = start; at < end; at += 16) {
    const bytes = v128.load(at);
    const hits = i8x16.bitmask(
      v128.or(v128.or(equalTo(bytes, SPACE), equalTo(bytes, TAB)), equalTo(bytes, LF)),
    );
    if (hits) return min(at + ctz(hits), end);
  }
  return end;
}

/** Without a delimiter, a column is any blanks and the non-blanks after them. @inline */
function columnEnd(start: usize, end: usize, delimiter: i32): usize {
  return delimiter < 0 ? findBlank(skipBlanks(start, end), end) : find(start, end, delimiter);
}

/** @inline */
function skipColumns(at: usize, end: usize, columns: u32, delimiter: i32): usize {
  for (; columns; columns--) {
    at = columnEnd(at, end, delimiter) + <usize>(delimiter >= 0);
    if (at >= end) return end;
  }
  return at;
}

/** @inline */
function advance(at: usize, end: usize, offset: u32, skipsBlanks: i32): usize {
  if (skipsBlanks) at = skipBlanks(at, end);
  return at + min(<usize>offset, end - at);
}

/** @inline */
function locate(key: Field, line: usize, lineEnd: usize, delimiter: i32): void {
  const column = skipColumns(line, lineEnd, key.column, delimiter);
  key.start = advance(column, lineEnd, key.offset, key.flags & KeyFlag.SkipStartBlanks);
  let end = lineEnd;
  if (key.endColumn != LINE_END) {
    end = key.endColumn == key.column ? column : skipColumns(line, lineEnd, key.endColumn, delimiter);
    end = key.endOffset
      ? advance(end, lineEnd, key.endOffset, key.flags & KeyFlag.SkipEndBlanks)
      : columnEnd(end, lineEnd, delimiter);
  }
  key.end = max(key.start, end);
}

/** @inline */
function putLine(out: usize, start: usize, end: usize, terminator: u32): usize {
  if (payload == Payload.Record) return putBytes(out, start, end);
  return claim(out, end - start) ? putReversedLine(out, start, end - start, terminator) : 0;
}

/** Like every scanner, takes whole records and returns where it stopped. */
export function scanLines(at: usize, end: usize, terminator: u32, delimiter: i32): usize {
  for (let lineEnd = at; at < end; at = lineEnd + 1) {
    lineEnd = findLineEnd(at, end, terminator);
    if (startsComment(at, lineEnd)) continue;
    beginRecord(at);
    for (let i = 0; i < keyCount; i++) locate(field(i), at, lineEnd, delimiter);
    const keyEnd = admits(lineEnd) ? putGnuKeys() : 0;
    let valueEnd = beginValue(keyEnd);
    if (valueEnd && payload != Payload.None) valueEnd = putLine(valueEnd, at, lineEnd, terminator);
    if (!endRecord(keyEnd, valueEnd, lineEnd + 1)) return at;
  }
  return end;
}
