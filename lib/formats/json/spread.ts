// JSON objects that follow one another over several lines, as jq prints them.

import { ByteWriter, LF, QUOTE } from '../../base/bytes.js';
import type { ByteSource } from '../../io/source.js';

const [SPACE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from(' \\{}');

/** Each object on one line, without its white space. Its line breaks follow it, so that each starts on the line where it did. */
export async function* onOneLine(source: ByteSource): AsyncGenerator<Buffer> {
  const out = new ByteWriter();
  let [depth, owed, last] = [0, 0, LF];
  let [inString, isEscaped, followsSpace] = [false, false, false];
  for await (const piece of source.pieces()) {
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at];
      if (byte === LF && depth > 0 && !inString) owed++;
      else if (byte === LF) {
        // No string may span lines, so a record with an open one ends here, and is bad.
        [depth, inString] = [0, false];
        for (; owed >= 0; owed--) out.byte(LF);
        owed = 0;
      } else if (inString) {
        inString = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
        out.byte(byte);
      } else if (byte > SPACE) {
        inString = byte === QUOTE;
        depth += Number(byte === OPEN_OBJECT) - Number(byte === CLOSE_OBJECT);
        // White space between two words must stay, or they would become one.
        if (followsSpace && isWordByte(byte) && isWordByte(last)) out.byte(SPACE);
        out.byte((last = byte));
      }
      followsSpace = byte <= SPACE;
    }
    yield out.take();
  }
}

function isWordByte(byte: number): boolean {
  return !'"{}[]:,\n'.includes(String.fromCharCode(byte));
}
