// Checks on the options that users pass.

import { optionError, show } from './errors.js';

/** A number of bytes, or a string such as `'64M'`. Units are powers of 1024. */
export type Size = number | string;

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

const UNITS = 'bkmgtpezy';

export function parseSize(name: string, size: Size): number {
  if (typeof size === 'number' && size >= 0) return Math.floor(size);
  const match = /^(\d+(?:\.\d+)?) ?(?:b|([kmgtpezy])(?:i?b)?)?$/.exec(String(size).trim().toLowerCase());
  if (!match) throw optionError(`${name} must be a size such as 64M or 1G, but is ${show(size)}`);
  return Math.floor(Number(match[1]) * KiB ** UNITS.indexOf(match[2] ?? 'b'));
}

export function formatSize(bytes: number): string {
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return power
    ? `${Number((bytes / KiB ** power).toFixed(1))}${UNITS[power].toUpperCase()}`
    : `${bytes} bytes`;
}

export function checkInteger(name: string, value: number, least: number, greatest = Infinity): number {
  if (Number.isInteger(value) && value >= least && value <= greatest) return value;
  const range = greatest === Infinity ? `of at least ${least}` : `from ${least} to ${greatest}`;
  throw optionError(`${name} must be a whole number ${range}, but is ${show(value)}`);
}

export function checkChoice<Choice extends string>(
  name: string,
  value: string,
  choices: readonly Choice[],
): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  throw optionError(`${name} must be one of ${choices.join(', ')}, but is ${show(value)}`);
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw optionError(`${name} must be a function, but is ${show(value)}`);
}

export function clamp(value: number, least: number, greatest: number): number {
  return Math.max(least, Math.min(Math.floor(value), greatest));
}

/** How many insertions, deletions and substitutions turn one word into the other. */
function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, j) => j);
  for (let i = 0; i < from.length; i++) {
    const above = row;
    row = [i + 1];
    for (let j = 0; j < to.length; j++)
      row.push(Math.min(row[j] + 1, above[j + 1] + 1, above[j] + (from[i] === to[j] ? 0 : 1)));
  }
  return row[to.length];
}

/** Edits count against the longer name, or short names would be nearest to everything. */
function nearestName(name: string, names: readonly string[]): string {
  const distance = (other: string): number =>
    editDistance(name.toLowerCase(), other.toLowerCase()) / Math.max(name.length, other.length);
  return names.reduce((best, other) => (distance(other) < distance(best) ? other : best));
}

/** Fails to compile, and shows what is missing, unless `Names` has every option. */
type Complete<Options, Names> = [keyof Options] extends [Names]
  ? unknown
  : { missing: Exclude<keyof Options, Names> };

function unknownOptions(options: object, names: readonly string[]): string[] {
  return Object.entries(options)
    .filter(([name, value]) => value !== undefined && !names.includes(name))
    .map(([name]) => `the unknown option ${show(name)}; the nearest is ${nearestName(name, names)}`);
}

export function checkOptions<Options extends object, Name extends keyof Options & string>(
  owner: string,
  options: Options,
  names: readonly Name[] & Complete<Options, Name>,
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw optionError(
      `${owner} takes an object of options, as in { ${names[0]}: … }, but got ${show(options)}`,
    );
  const [unknown] = unknownOptions(options, names);
  if (unknown) throw optionError(`${owner} got ${unknown}`);
}

/** A server that makes the same call for each request is told once. */
const warned = new Set<string>();

/** For released functions, which must go on working for callers that pass more than they take. */
export function warnOfUnknown<Options extends object, Name extends keyof Options & string>(
  owner: string,
  options: Options | undefined,
  names: readonly Name[] & Complete<Options, Name>,
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) return;
  for (const unknown of unknownOptions(options, names)) {
    const message = `${owner} ignores ${unknown}`;
    if (!warned.has(message))
      process.emitWarning(message, { type: 'SpillwayWarning', code: 'SPILLWAY_UNKNOWN_OPTION' });
    warned.add(message);
  }
}
