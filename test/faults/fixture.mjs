// Small runs of every command that spill, with their inputs.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../support/command.mjs';

export function table(rows) {
  return `k,n\n${Array.from({ length: rows }, (_, i) => `${(i * 7919) % rows}${'-'.repeat(60)},${i}\n`).join('')}`;
}

/** Each replaces its own input. */
export const COMMANDS = [
  'sort --by k in.csv',
  'group --by k --agg sum:n in.csv',
  'join --on k in.csv in.csv',
  'join --on k --keep-order in.csv in.csv',
].map((command) => `${command} -o in.csv -S 64K -T tmp`);

export const folderFor = (t, input) => folderWith(t, { 'in.csv': input, 'tmp/.keep': '' });

export const targetOf = (folder) => readFileSync(join(folder, 'in.csv'), 'utf8');

/** What is in the folder that was not there at first. */
export const leftIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => !['in.csv', 'tmp', 'tmp/.keep'].includes(name));
