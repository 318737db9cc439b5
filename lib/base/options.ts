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

/** How many insertions, deletions, substitutions and swaps of neighbours turn one word into the other. */
function editDistance(from: string, to: string): number {
  const rows = [Array.from({ length: to.length + 1 }, (_, j) => j)];
  for (let i = 0; i < from.length; i++) {
    const row = (rows[i + 1] = [i + 1]);
    for (let j = 0; j < to.length; j++) {
      const swap = from[i] === to[j - 1] && from[i - 1] === to[j] ? rows[i - 1][j - 1] + 1 : Infinity;
      row.push(Math.min(row[j] + 1, rows[i][j + 1] + 1, rows[i][j] + Number(from[i] !== to[j]), swap));
    }
  }
  return rows[from.length][to.length];
}

/** The name that was most likely meant, unless over a third of the longer of the two would have to change. */
function nearName(name: string, names: readonly string[]): string | undefined {
  const distance = (other: string): number =>
    editDistance(name.toLowerCase(), other.toLowerCase()) / Math.max(name.length, other.length);
  return names.filter((other) => distance(other) <= 1 / 3).sort((a, b) => distance(a) - distance(b))[0];
}

/** Fails to compile, and shows what is missing, unless `Names` has every option. */
type Complete<Options, Names> = [keyof Options] extends [Names]
  ? unknown
  : { missing: Exclude<keyof Options, Names> };

export function checkOptions<Options extends object, Name extends keyof Options & string>(
  owner: string,
  options: Options,
  names: readonly Name[] & Complete<Options, Name>,
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw optionError(
      `${owner} takes an object of options, as in { ${names[0]}: … }, but got ${show(options)}`,
    );
  const [unknown] =
    Object.entries(options).find(([name, value]) => value !== undefined && !names.includes(name as Name)) ??
    [];
  if (unknown === undefined) return;
  const near = nearName(unknown, names);
  const advice = near ? `did you mean ${near}?` : 'check its spelling, or leave it out';
  throw optionError(`${owner} has no option ${show(unknown)}; ${advice}`);
}
