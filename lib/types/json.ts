// JSON text to values and back, without loss.

import { types } from 'node:util';
import type { Assembler } from 'stream-json/core/assembler.js';
import type { jsonParser, Token } from 'stream-json/core/parser.js';
import { Mismatch } from '../base/errors.js';
import type { CellReader } from '../kernel/frames.js';
import { MAX_JSON_DEPTH } from '../kernel/protocol.js';
import { checkHasMembers, tooDeep } from '../keys/json.js';

/** 2^53 has this many digits. */
const UNSAFE_DIGITS = 16;
const LONG_INTEGER = /(?:^|[:,[\s])-?\d{16,}(?![\d.eE])/;

function isDigit(byte: number): boolean {
  return byte >= 0x30 && byte <= 0x39;
}

/** A quick test for many records at once. It looks at few bytes, since any long run covers one of them. */
export function hasLongDigitRun(bytes: Buffer, start = 0, end = bytes.length): boolean {
  for (let probe = start + UNSAFE_DIGITS - 1; probe < end; probe += UNSAFE_DIGITS) {
    const last = probe;
    while (last - probe < UNSAFE_DIGITS && isDigit(bytes[probe])) probe--;
    if (last - probe === UNSAFE_DIGITS) return true;
  }
  return false;
}

/** A number, or a bigint for an integer that a number could not hold. */
export function exactNumber(text: string): number | bigint {
  const number = Number(text);
  return Number.isSafeInteger(number) || /[.eE]/.test(text) ? number : BigInt(text);
}

let tokens: { Assembler: typeof Assembler; jsonParser: typeof jsonParser } | undefined;

/** Must come before `parseJson`. A command that makes no JavaScript values does not wait for these modules. */
export async function loadJsonParser(): Promise<void> {
  tokens ??= {
    Assembler: (await import('stream-json/core/assembler.js')).Assembler,
    jsonParser: (await import('stream-json/core/parser.js')).jsonParser,
  };
}

/** JSON.parse shows no number's digits, so stream-json assembles what has a long integer. */
function assemble(text: string): unknown {
  const tokenize = tokens!.jsonParser({ streamValues: false, maxDepth: Infinity, maxPackedLength: Infinity });
  const assembler = new tokens!.Assembler();
  // The space ends a number that stands alone.
  for (const token of (tokenize(`${text} `) as { values: Token[] }).values) {
    assembler.consume(
      token.name === 'numberValue'
        ? { name: 'stringValue', value: exactNumber(token.value) as never }
        : token,
    );
  }
  return assembler.current;
}

/** Throws a SyntaxError as JSON.parse does. */
export function parseJson(text: string, mayHaveLongInteger = true): unknown {
  const value: unknown = JSON.parse(text);
  return mayHaveLongInteger && LONG_INTEGER.test(text) ? assemble(text) : value;
}

const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g;

/** For a record that the kernel has taken, which may have Python's NaN and Infinity. Gives it as strict JSON too. */
export function parseRecord(text: string, mayHaveLongInteger: boolean): [value: unknown, strict: string] {
  try {
    return [parseJson(text, mayHaveLongInteger), text];
  } catch {
    const rewritten = (infinite: (word: string) => string): string =>
      text.replace(STRING_OR_NOT_FINITE, (word) =>
        word[0] === '"' ? word : word === 'NaN' ? 'null' : infinite(word),
      );
    return [
      parseJson(rewritten((word) => word.replace('Infinity', '1e999'))),
      rewritten((word) => `"${word}"`),
    ];
  }
}

export function jsonOfCell(cell: CellReader, text = cell.cellText()): unknown {
  return parseJson(text, hasLongDigitRun(cell.bytes, cell.cellStart, cell.cellEnd));
}

/** Gives nothing for a member that JSON leaves out. */
function stringifyMember(name: string, value: unknown, depth: number): string | undefined {
  try {
    return stringifyExactly(name, value, depth + 1);
  } catch (error) {
    throw Mismatch.within(name, error);
  }
}

/** What JSON.stringify writes in the value's place: the result of its `toJSON`, and out of any box. */
export function jsonValueOf(name: string, given: unknown): unknown {
  const toJSON = (given as { toJSON?: (name: string) => unknown } | undefined)?.toJSON;
  const value = typeof toJSON === 'function' ? toJSON.call(given, name) : given;
  if (value === null && types.isDate(given)) throw new Mismatch('a valid Date', given);
  return typeof value === 'object' && types.isBoxedPrimitive(value) ? value!.valueOf() : value;
}

/** From Node 21 on, JSON.rawJSON wraps text that is to be written as it stands. */
const { isRawJSON } = JSON as { isRawJSON?: (value: unknown) => boolean };

/** Gives nothing for a value that JSON leaves out. */
export function stringifyExactly(name: string, given: unknown, depth: number): string | undefined {
  const value = jsonValueOf(name, given);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Mismatch('a finite number', value);
  if (typeof value !== 'object' || value === null || isRawJSON?.(value)) return JSON.stringify(value);
  if (depth >= MAX_JSON_DEPTH) throw tooDeep(value);
  if (Array.isArray(value))
    return `[${Array.from(value, (member, i) => stringifyMember(String(i), member, depth) ?? 'null').join(',')}]`;
  if (types.isMap(value) || types.isSet(value) || types.isPromise(value))
    throw new Mismatch('a JSON value', value);
  checkHasMembers(value);
  let members = '';
  for (const [key, member] of Object.entries(value)) {
    const text = stringifyMember(key, member, depth);
    if (text !== undefined) members += `${members && ','}${JSON.stringify(key)}:${text}`;
  }
  return `{${members}}`;
}

/** Whether each null and {} that JSON.stringify has written for the value is truly one. It may say no wrongly. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return typeof value !== 'function';
  if (depth >= MAX_JSON_DEPTH) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (Object.hasOwn(value, 'toJSON')) return false;
  if (prototype === Array.prototype) return (value as unknown[]).every((item) => isPlain(item, depth + 1));
  if (prototype === Date.prototype) return !Number.isNaN((value as Date).getTime());
  if (prototype !== Object.prototype) return false;
  for (const name in value) if (!isPlain((value as Record<string, unknown>)[name], depth + 1)) return false;
  return true;
}

/** As JSON.stringify, but it writes a bigint, and throws a `Mismatch` where that would write null or {}. */
export function stringifyJson(value: unknown): string {
  if (typeof value === 'function' || typeof value === 'symbol') throw new Mismatch('a JSON value', value);
  try {
    const text = JSON.stringify(value);
    if ((!text.includes('null') && !text.includes('{}')) || isPlain(value, 0)) return text;
  } catch {
    // A bigint or a cycle. Either shows again below.
  }
  return stringifyExactly('', value, 0) ?? 'null';
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
