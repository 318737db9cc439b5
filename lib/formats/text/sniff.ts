// What the top of a file says about it.

import { CR, LF } from '../../base/bytes.js';
import type { TextFormat } from './options.js';

/** How near the top a header must be. */
const SAMPLE_ROWS = 64;

/** Past this, a sample makes do with the rows that it has. */
export const SAMPLE_BYTES = 1 << 20;

const EXTENSIONS: Record<string, TextFormat> = {
  csv: 'csv',
  tsv: 'tsv',
  tab: 'tsv',
  ndjson: 'ndjson',
  jsonl: 'ndjson',
};

const QUOTE = 0x22;
const BEFORE_CELL = [...Buffer.from(',;\t| \r\n')];

/**
 * Where the sample ends, if `ahead` has all of it. It never depends on how much more has come. It ends
 * outside quotes, whichever the delimiter, unless those of its first row stay open for too long.
 */
export function sampleEnd(ahead: Buffer): number | undefined {
  let rowsEnd = 0;
  let quoted = false;
  for (let at = 0, rows = 0; at < ahead.length - 1; at++) {
    if (at >= SAMPLE_BYTES && rowsEnd > 0) return rowsEnd;
    if (ahead[at] === QUOTE) {
      if (quoted && ahead[at + 1] === QUOTE) at++;
      else quoted = !quoted && (at === 0 || BEFORE_CELL.includes(ahead[at - 1]));
    } else if (ahead[at] === LF || (ahead[at] === CR && ahead[at + 1] !== LF)) {
      if (quoted && at < SAMPLE_BYTES) continue;
      rowsEnd = at + 1;
      if (++rows === SAMPLE_ROWS) return rowsEnd;
    }
  }
  return undefined;
}

/** The commonest, outside quoted cells. */
export function lineEndingOf(sample: Buffer): string {
  const counts = new Map([['\n', 0]]);
  const unquoted = sample.toString('latin1').replace(/(?<=^|[,;\t|\r\n])"[^"]*(?:""[^"]*)*"/g, '');
  for (const [ending] of unquoted.matchAll(/\r\n?|\n/g)) counts.set(ending, (counts.get(ending) ?? 0) + 1);
  return [...counts].reduce((most, each) => (each[1] > most[1] ? each : most))[0];
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function extensionOf(name = ''): string {
  return /\.(\w+)(?:\.gz)?$/.exec(name.toLowerCase())?.[1] ?? '';
}

export function namesFormat(name: string): boolean {
  return Object.hasOwn(EXTENSIONS, extensionOf(name)) || extensionOf(name) === 'json';
}

/** By the extension, or else by the content. A `.json` file often has one record on each line. */
export function formatOf(name: string | undefined, head: Buffer): TextFormat {
  const extension = extensionOf(name);
  if (Object.hasOwn(EXTENSIONS, extension)) return EXTENSIONS[extension];
  const text = head.toString('latin1', 0, SAMPLE_BYTES).trimStart();
  if (/^\[\s*(?:[-\d"[\]{]|true|false|null|$)/.test(text)) {
    const [, firstLine] = /^([^\n]*)\n\s*\S/.exec(text) ?? [];
    return firstLine && isJson(firstLine) ? 'ndjson' : 'json';
  }
  if (/^\{\s*["}]/.test(text)) return 'ndjson';
  return extension === 'json' ? 'json' : 'csv';
}
