// Writes records that are put together from cells. Every string here holds bytes as Latin-1, so text in
// any encoding comes out as it went in.

import { toLatin1 } from '../../base/bytes.js';
import type { Cell } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';

/** The three bytes that the kernel makes of an escape such as \ud800, which are not UTF-8. */
const LONE_SURROGATE = /\xed[\xa0-\xbf][\x80-\xbf]/g;

export const MISSING: Cell = { kind: CellKind.Missing, bytes: '' };

function escapedSurrogate(bytes: string): string {
  return `\\u${(0xd000 | ((bytes.charCodeAt(1) & 0x3f) << 6) | (bytes.charCodeAt(2) & 0x3f)).toString(16)}`;
}

export function jsonString(bytes: string): string {
  const text = JSON.stringify(bytes);
  return text.includes('\xed') ? text.replace(LONE_SURROGATE, escapedSurrogate) : text;
}

/** On one line, even if it came from an indented array. */
export function jsonOf({ kind, bytes }: Cell): string {
  if (kind === CellKind.Missing) return 'null';
  if (kind === CellKind.Text) return jsonString(bytes);
  return bytes.includes('\n') || bytes.includes('\r') ? bytes.replace(/[\r\n][ \t\r\n]*/g, '') : bytes;
}

/** What a CSV cell holds for this value. */
export function plainOf(cell: Cell): string {
  if (cell.kind !== CellKind.Compound) return cell.bytes;
  const json = jsonOf(cell);
  if (json[0] !== '"') return json === 'null' ? '' : json;
  return json
    .slice(1, -1)
    .replace(/(?:\\u[\da-f]{4}|\\.)+/gi, (escapes) => toLatin1(JSON.parse(`"${escapes}"`) as string));
}
