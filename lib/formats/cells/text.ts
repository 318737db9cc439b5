// Values as text, in which equal values of any two formats are the same.

import { inspect } from 'node:util';
import { type Latin1, toLatin1 } from '../../base/bytes.js';
import { Mismatch } from '../../base/errors.js';
import { CellReader, FrameWriter } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { isJson } from '../text/sniff.js';
import { writeCell, writeText } from './values.js';

/** Commas and colons tell nothing that the order of these does not. */
export const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g;
const ESCAPES = /(?:\\u....|\\.)+/g;

function isNested(json: Latin1): boolean {
  return json[0] === '{' || json[0] === '[';
}

export function unquoted(string: Latin1): Latin1 {
  if (!string.includes('\\')) return string.slice(1, -1);
  return string.slice(1, -1).replace(ESCAPES, (escapes) => {
    const out = new FrameWriter();
    writeText(JSON.parse(`"${escapes}"`) as string, out);
    return out.written().toString('latin1');
  });
}

function objectOf(parts: string[]): string {
  const members = parts.flatMap((part, i) => (i % 2 === 0 ? `${part}:${parts[i + 1]}` : []));
  return `{${members.sort().join()}}`;
}

/** Valid JSON without its white space and needless escapes, and with members in order. Numbers keep their digits. */
function normalJson(json: Latin1): Latin1 {
  const open: string[][] = [[]];
  for (const [token] of json.matchAll(JSON_TOKEN)) {
    if (token === '[' || token === '{') {
      open.push([]);
      continue;
    }
    let part = token;
    if (token === ']') part = `[${open.pop()!.join()}]`;
    else if (token === '}') part = objectOf(open.pop()!);
    else if (token[0] === '"') part = JSON.stringify(unquoted(token));
    open.at(-1)!.push(part);
  }
  return open[0][0];
}

/** See `RowShape.textOf`. */
export function textOfCell(cell: CellReader, readsJson = false): Latin1 {
  let text = cell.cellBytes();
  if (cell.cellKind === CellKind.Compound) {
    if (text[0] !== '"') return text === 'null' ? '' : isNested(text) ? normalJson(text) : text;
    text = unquoted(text);
  }
  return readsJson && isNested(text) && isJson(text) ? normalJson(text) : text;
}

/** The text of the cell that the value would be in a file. */
export function textOfValue(value: unknown): Latin1 {
  const out = new FrameWriter();
  out.beginKey();
  out.beginValue();
  try {
    writeCell(value, out);
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    // What JSON cannot hold, such as a Map.
    return toLatin1(
      inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, sorted: true }),
    );
  }
  out.endFrame();
  const cell = new CellReader(out.written()).seek(0);
  return (cell.nextCell(), textOfCell(cell));
}
