// Rows as JSON, straight into bytes. The text is that of `stringifyJson`, but for the cells that were kept.

import { type ByteWriter, codesOf, COMMA, QUOTE, ByteReader } from '../base/bytes.js';
import { CellKind } from '../kernel/protocol.js';
import { isPlainObject } from '../keys/json.js';
import { MemberWriter } from '../keys/layouts.js';
import { ShapeCache } from '../keys/shapes.js';
import { stringifyExactly, stringifyJson } from './json.js';
import { type KeptCell, keptFor, namesOf } from './kept.js';

const [OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('{}');

// eslint-disable-next-line no-control-regex -- JSON escapes control characters
const ESCAPED = /["\\\0-\x1f\ud800-\udfff]/;
const ESCAPED_CODES = codesOf(ESCAPED);

interface Row {
  out: ByteWriter;
  kept: KeptCell[] | undefined;
}

function isPlain(value: unknown): value is object {
  return (
    typeof value === 'object' &&
    value !== null &&
    (value as { toJSON?: unknown }).toJSON === undefined &&
    isPlainObject(value)
  );
}

function writeString(text: string, out: ByteWriter): void {
  const start = out.length;
  out.byte(QUOTE);
  if (out.tryShortText(text, ESCAPED_CODES)) return out.byte(QUOTE);
  if (ESCAPED.test(text)) {
    out.length = start;
    return out.utf8(JSON.stringify(text));
  }
  out.utf8(text);
  out.byte(QUOTE);
}

/** Gives false for a value that JSON leaves out. */
function writeMember(name: string, value: unknown, { out, kept }: Row): boolean {
  const cell = kept && keptFor(kept, name, value)?.cell;
  if (cell && cell.kind !== CellKind.Missing)
    out.latin1(cell.kind === CellKind.Text ? JSON.stringify(cell.bytes) : cell.bytes.replace(/[\r\n]/g, ' '));
  else if (typeof value === 'string') writeString(value, out);
  else if (Number.isFinite(value)) out.number(value as number);
  else if (value === null || typeof value === 'boolean') out.latin1(String(value));
  else {
    const isNested = isPlain(value) || (Array.isArray(value) && !('toJSON' in value));
    const json = isNested ? stringifyJson(value) : stringifyExactly(name, value, 1);
    if (json === undefined) return false;
    out.utf8(json);
  }
  return true;
}

/** Each member starts with a comma. */
const writers = new ShapeCache(
  (names) =>
    new MemberWriter<Row>(
      names,
      names.map((name) => {
        const label = new ByteReader(Buffer.from(`,${JSON.stringify(name)}:`));
        const { length } = label.bytes;
        return (value, row) => {
          const start = row.out.length;
          row.out.appendFrom(label, 0, length);
          if (!writeMember(name, value, row)) row.out.length = start;
        };
      }),
    ),
);

/** Throws a `Mismatch` for what JSON cannot hold, and may have written a part of the value by then. */
export function writeJson(value: unknown, kept: KeptCell[] | undefined, out: ByteWriter): void {
  if (!isPlain(value)) return out.utf8(stringifyJson(value));
  const start = out.length;
  writers.ofNames(namesOf(value, kept)).write(value, { out, kept });
  if (out.length === start) out.byte(COMMA);
  out.bytes[start] = OPEN_OBJECT;
  out.byte(CLOSE_OBJECT);
}
