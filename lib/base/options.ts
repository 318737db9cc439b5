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
