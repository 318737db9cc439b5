// A member that keeps its name and its value through a callback keeps its cell too, so that 1.10 stays 1.10. Only the
// few cells that their values would not give back are remembered.

import { inspect } from 'node:util';
import { fromLatin1, type Latin1, toLatin1 } from '../base/bytes.js';
import { type Cell, type CellReader, type FrameWriter, MISSING } from '../kernel/frames.js';
import { Cast, CellKind, JS_VALUE, MAX_SHORT_NUMBER } from '../kernel/protocol.js';
import { readValue, writeValue } from '../keys/any.js';
import { writeBinary } from './binary.js';
import { cellOfValue, valueOfCell, writeCell } from './cells.js';
import type { Fidelity } from './field.js';
import { isDateGuess, type Parsing } from './guess.js';
import { stringifyJson } from './json.js';
import type { Column } from './schema.js';
import { type Value, valueOfJson } from './tree.js';

/** It is plain data. */
export interface KeptCell {
  name: string;
  /** What the member held. Objects may be changed in place, so those are kept as text. */
  snapshot: unknown;
  cell: Cell;
  /** For text whose type was guessed: what the file had. */
  raw?: Latin1;
}

const [MINUS, POINT, ZERO, NINE] = Buffer.from('-.09');

/** JSON that may differ from what its value gives: in a number, finite or not, in an escape, or in the order of members. */
const LOSSY_JSON =
  /\.\d*0[\s,\]}]|\d[eE][-+\d]+[\s,\]}]|\d[\d.]{15}|-0[\s,\]}]|0\.0{6}|\\[u/]|"\d+"\s*:|(?:NaN|Infinity)"/;

function snapshotOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  try {
    return `\0${value instanceof Date ? value.getTime() : stringifyJson(value)}`;
  } catch {
    // JSON has no word for it, as for a NaN in a list.
    return `\0${inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null })}`;
  }
}

export function keep(name: string, value: unknown, cell: Cell, raw?: Latin1): KeptCell {
  return { name, snapshot: snapshotOf(value), cell, raw };
}

/** Whether a cell of `CellKind.Number` is surely what JavaScript prints for its value. */
export function isShortest({ bytes, cellStart, cellEnd }: CellReader): boolean {
  if (cellEnd - cellStart > MAX_SHORT_NUMBER) return false;
  let point = 0;
  for (let at = cellStart; at < cellEnd; at++) {
    if (bytes[at] > NINE) return false;
    if (bytes[at] === POINT) point = at;
  }
  if (!point) return bytes[cellStart] !== MINUS || bytes[cellStart + 1] !== ZERO;
  return bytes[cellEnd - 1] !== ZERO && (cellEnd - point < 8 || bytes[point + 1] !== ZERO);
}

export function isLossyJson(json: string): boolean {
  return LOSSY_JSON.test(json);
}

/** JavaScript puts members with such names first. */
export function isIndex(name: string | undefined): boolean {
  return name !== undefined && name <= ':' && /^(?:0|[1-9]\d*)$/.test(name);
}

/** The cells of all members of a JSON object, if any needs keeping. */
export function keptOfJson(json: string, object: unknown, isLossy = false): KeptCell[] | undefined {
  if (
    !(isLossy || isLossyJson(json)) ||
    typeof object !== 'object' ||
    object === null ||
    Array.isArray(object)
  )
    return undefined;
  const { names, items } = valueOfJson(toLatin1(json));
  // Decoding a name would lose a lone surrogate.
  const byBytes = new Map(Object.keys(object).map((name) => [cellOfValue(name).bytes, name]));
  return names!.flatMap((key, i) => {
    const name = byBytes.get(key)!;
    const value = (object as Record<string, unknown>)[name];
    // Of two members with one name, the last counts. A null word has no cell.
    if (names!.lastIndexOf(key) > i) return [];
    return keepJson(name, value, items![i]);
  });
}

/** For a member that was read from this JSON. */
export function keepJson(name: string, value: unknown, { kind, bytes, source }: Value): KeptCell {
  if (value === null) return keep(name, value, MISSING);
  return keep(
    name,
    value,
    kind === CellKind.Text ? { kind: CellKind.Compound, bytes: source! } : { kind, bytes },
  );
}

/** The JSON that a nested member was read from, if its value would not give that back. */
export function keptTreeOf(all: KeptCell[] | undefined, name: string, value: unknown): Value | undefined {
  const { cell } = keptFor(all, name, value) ?? {};
  return cell?.kind === CellKind.Compound ? valueOfJson(cell.bytes) : undefined;
}

export function keptFor(all: KeptCell[] | undefined, name: string, value: unknown): KeptCell | undefined {
  const kept = all?.find((each) => each.name === name);
  return kept && Object.is(kept.snapshot, snapshotOf(value)) ? kept : undefined;
}

/** The object's members, in the order that the row had. */
export function namesOf(object: object, kept: KeptCell[] | undefined): string[] {
  const names = Object.keys(object);
  if (!kept || !isIndex(names[0])) return names;
  return [
    ...new Set([...kept.map(({ name }) => name).filter((name) => Object.hasOwn(object, name)), ...names]),
  ];
}

/** The value in a cell that `isJsValue`, and the cell that it had in its file. */
export function readJsValue(cell: CellReader): [value: unknown, kept?: KeptCell] {
  const value = valueOfCell(cell);
  return [value, cell.at < cell.cellEnd ? (readValue(cell) as KeptCell) : undefined];
}

/** The text of a value whose cell is text, as that of a Date is. */
function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (value === null || Number.isFinite(value)) return undefined;
  const { kind, bytes } = cellOfValue(value);
  return kind === CellKind.Text ? fromLatin1(bytes) : undefined;
}

/** Whether a guessed cast could take the value's text for something that it is not. */
function mayBeMiscast(value: unknown, parsing: Parsing): boolean {
  if (parsing.cast === Cast.Text) return value === '';
  const readsDatesAlike = isDateGuess(parsing) && parsing.dayOrder === undefined;
  return (
    parsing.cast < Cast.String && !(readsDatesAlike && typeof value === 'string' && /^[^#]*\d/.test(value))
  );
}

/** Writes the cell of a member. Throws a `Mismatch` for a value that the fidelity cannot keep. */
export function writeMember(
  value: unknown,
  kept: KeptCell | undefined,
  { parsing }: Column,
  fidelity: Fidelity | undefined,
  out: FrameWriter,
): void {
  if (fidelity === 'objects' || fidelity === 'item') {
    const cell = out.beginCell();
    if (fidelity === 'objects') out.byte(JS_VALUE);
    writeValue(value, out, undefined, 1);
    if (kept && fidelity === 'objects') writeValue(kept, out);
    out.endCell(cell, CellKind.Compound);
  } else if (kept) {
    out.cell(kept.raw === undefined ? kept.cell : { kind: CellKind.Text, bytes: kept.raw });
  } else if (fidelity === 'types' && value instanceof Uint8Array) {
    const cell = out.beginCell();
    writeBinary(value, out);
    out.endCell(cell, CellKind.Text);
  } else {
    const text = parsing && mayBeMiscast(value, parsing) ? textOf(value) : undefined;
    // As JSON, the text is safe from the cast that is meant for the file's own.
    if (text === undefined) writeCell(value, out);
    else out.cell({ kind: CellKind.Compound, bytes: toLatin1(JSON.stringify(text)) });
  }
}
