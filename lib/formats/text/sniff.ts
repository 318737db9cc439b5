// What the top of a file says about it.

import { CR, LF, QUOTE } from '../../base/bytes.js';
import type { ByteSource } from '../../io/source.js';
import { isJson } from '../../types/json.js';

/** How near the top a header must be. */
export const SNIFF_ROWS = 64;

/** Past this, a sample makes do with the rows that it has. */
export const SNIFF_BYTES = 1 << 20;

const STARTS_OBJECT = /^\{\s*["}]/;
const BEFORE_CELL = [...Buffer.from(',;\t| \r\n')];

/**
 * Where the sample ends, if `ahead` has all of it. It never depends on how much more has come. It ends
 * outside quotes, whichever the delimiter, unless those of its first row stay open for too long.
 */
export function sampleEnd(ahead: Buffer, wanted = SNIFF_ROWS, quote = QUOTE): number | undefined {
  let rowsEnd = 0;
  let quoted = false;
  const end = ahead.length - Number(ahead.at(-1) !== LF);
  for (let at = 0, rows = 0; at < end; at++) {
    if (at >= SNIFF_BYTES && rowsEnd > 0) return rowsEnd;
    if (ahead[at] === quote) {
      if (quoted && ahead[at + 1] === quote) at++;
      else quoted = !quoted && (at === 0 || BEFORE_CELL.includes(ahead[at - 1]));
    } else if (ahead[at] === LF || (ahead[at] === CR && ahead[at + 1] !== LF && ahead[at + 1] !== CR)) {
      if (quoted && at < SNIFF_BYTES) continue;
      rowsEnd = at + 1;
      if (++rows === wanted) return rowsEnd;
    }
  }
  return undefined;
}

/** The first rows, or the first bytes if those are very long. They stay unread. */
export async function peekSample(source: ByteSource, rows = SNIFF_ROWS): Promise<Buffer> {
  const ahead = await source.peek(
    (bytes) => bytes.length > SNIFF_BYTES || sampleEnd(bytes, rows) !== undefined,
  );
  return ahead.subarray(0, sampleEnd(ahead, rows) ?? SNIFF_BYTES);
}

/** The commonest, outside quoted cells. */
export function lineEndingOf(sample: Buffer): string {
  const counts = new Map([['\n', 0]]);
  const unquoted = sample.toString('latin1').replace(/(?<=^|[,;\t|\r\n])"[^"]*(?:""[^"]*)*"/g, '');
  for (const [ending] of unquoted.matchAll(/\r{0,2}\n|\r/g))
    counts.set(ending, (counts.get(ending) ?? 0) + 1);
  return [...counts].reduce((most, each) => (each[1] > most[1] ? each : most))[0];
}

/** The format of text, given the one that its name says. Both forms of JSON are often saved under the other's name. */
export async function sniffText(source: ByteSource, named: string | undefined): Promise<string> {
  if (named && !named.endsWith('json')) return named;
  const textOf = (sample: Buffer): string => sample.toString('latin1').trimStart();
  // One line may settle it, and then a slow stream is not held up.
  const first = textOf(await peekSample(source, 1));
  if (STARTS_OBJECT.test(first) || (named === 'ndjson' && !/^\[(?:\s*$|\s*\{)/.test(first))) return 'ndjson';
  if (/^[^[{]/.test(first)) return named ?? 'csv';
  const text = textOf(await peekSample(source));
  if (/^\[\s*(?:[-\d"[\]{]|true|false|null|$)/.test(text)) {
    const [, firstLine] = /^([^\n]*)\n\s*\S/.exec(text) ?? [];
    const hasLines = firstLine ? isJson(firstLine) : named === 'ndjson';
    return hasLines ? 'ndjson' : 'json';
  }
  return STARTS_OBJECT.test(text) ? 'ndjson' : (named ?? 'csv');
}
